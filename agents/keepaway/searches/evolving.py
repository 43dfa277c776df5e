"""CMA-ES over one side's tactics. Keepers also go on learning to pass, by SARSA."""

import math
import time
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

import numpy as np
from cmaes import CMA

from keepaway.core.digests import digest
from keepaway.core.interrupts import deferred_interrupts
from keepaway.core.records import Floats
from keepaway.learning import takers
from keepaway.learning.assembly import Policy
from keepaway.learning.tables import qfile
from keepaway.learning.tables.value_function import Origin, ValueFunction
from keepaway.learning.tactics import first_weights
from keepaway.runs.code import own_code
from keepaway.runs.runner import CHECKPOINT_SECONDS
from keepaway.runs.status import Observer, Status
from keepaway.searches.found import Found
from keepaway.searches.games import Games
from keepaway.searches.history import Generation, History
from keepaway.studies.pools import Pool

# Stretches of play, in lengths of a candidate's.
_MEASURE, _PRACTICE, _FIRST_PRACTICE, _LAST_MEASURE = 4, 16, 60, 40
_LAST_PRACTICES = 16
_STEADYING = 0.25  # SARSA's greedy policy jitters, so candidates play with a running mean of Q.
_AVERAGED_SHARE = 0.2  # Of the generations. Scores are noisy, so their centres wander.


class Search:
    def __init__(self, history: History, policy: Policy, folder: Path) -> None:
        self._history, self._policy, self._folder = history, policy, folder
        self._plan, self._settings = history.plan, history.identity.settings
        self._for_keepers, self._code = history.side == "keepers", own_code("sim")
        start = (policy.positioning if self._for_keepers else policy.takers[0]).weights
        if start is None:
            start = first_weights(np.random.default_rng(self._settings.seed))
        self._optimiser = CMA(
            start.copy(), self._plan.spread, population_size=self._plan.population
        )
        self._centres = [start]
        for generation in history.generations:
            self._learn_from(generation)

    def run(self, pool: Pool, observer: Observer | None) -> Found:
        history, saved = self._history, time.monotonic()
        history.save(self._folder)
        try:
            if self._for_keepers and not history.learning:
                first = self._practise(pool, None, self._centres[0], 0, _FIRST_PRACTICE)
                history.learning = history.steady = first.result()
            while len(history.generations) < self._plan.generations:
                self._play_generation(pool)
                if observer:
                    observer(self._status())
                if time.monotonic() - saved >= CHECKPOINT_SECONDS:
                    saved = time.monotonic()
                    history.save(self._folder)
        finally:
            with deferred_interrupts():
                history.save(self._folder)
        return self._finish(pool)

    def _games(self, q: ValueFunction | None) -> Games:
        policy = replace(self._policy, q=q or self._policy.q)
        return Games(self._history.side, self._settings.game, policy, self._code)

    def _practise(
        self,
        pool: Pool,
        q: ValueFunction | None,
        weights: Floats,
        place: int,
        lengths: float = _PRACTICE,
    ) -> Future[ValueFunction]:
        before = self._practised if q else 0.0
        return pool.executor.submit(
            self._games(q).practise, weights, self._seed(place), self._hours(lengths), before
        )

    def _seed(self, place: int) -> int:
        """Each game of each generation has its own."""
        entropy = self._settings.seed, len(self._centres), place
        return int(np.random.SeedSequence(entropy).generate_state(1)[0])

    def _hours(self, lengths: float) -> float:
        return lengths * self._plan.candidate_hours

    @property
    def _practised(self) -> float:
        return self._hours(_FIRST_PRACTICE + _PRACTICE * len(self._history.generations))

    def _play_generation(self, pool: Pool) -> None:
        history = self._history
        games, centre, submit = self._games(history.steady), self._centres[-1], pool.executor.submit
        self._optimiser.reseed_rng(self._seed(1))
        candidates = np.array(
            [self._optimiser.ask() for _ in range(self._plan.population)], np.float32
        )
        practice = history.learning and self._practise(pool, history.learning, centre, 2)
        measure = submit(games.hold_seconds, centre, self._seed(3), self._hours(_MEASURE))
        plays = [
            submit(games.hold_seconds, weights, self._seed(place), self._hours(1))
            for place, weights in enumerate(candidates, 4)
        ]
        generation = Generation(candidates, np.array([each.result() for each in (*plays, measure)]))
        q = practice.result() if practice else None
        with deferred_interrupts() as interrupts:
            history.generations.append(generation)
            if q and history.steady:
                history.learning, history.steady = q, history.steady.moved_towards(q, _STEADYING)
        if interrupts:
            raise KeyboardInterrupt
        self._learn_from(generation)

    def _learn_from(self, generation: Generation) -> None:
        costs = generation.holds[:-1] * (-1 if self._for_keepers else 1)
        self._optimiser.tell(list(zip(generation.candidates.astype(float), costs, strict=True)))
        self._centres.append(self._optimiser.mean.copy())

    def _status(self) -> Status:
        done = self._history.generations
        label = f"{self._settings.task} {self._history.side}"
        details = f"generation {len(done)}, hold {done[-1].holds[-1]:.1f} s"
        return Status(label, len(done) / self._plan.generations, details)

    def _finish(self, pool: Pool) -> Found:
        """This is left out of the checkpoint, so that a longer search goes on as if unbroken."""
        plan, submit = self._plan, pool.executor.submit
        weights: Floats = np.mean(
            self._centres[-math.ceil(_AVERAGED_SHARE * plan.generations) :], 0
        )
        hours = self._hours(plan.generations * (plan.population + _MEASURE))
        if q := self._history.learning:
            learning = q
            for done in range(_LAST_PRACTICES):
                learning = self._practise(pool, learning, weights, 4 + done).result()
                q = q.moved_towards(learning, 1 / max(1, done - _LAST_PRACTICES // 4))
            hours += self._practised + self._hours(_LAST_PRACTICES * _PRACTICE)
            origin = Origin(hours, digest(self._history.identity.row, plan.model_dump()))
            file = self._folder / qfile.FILE_NAME
            qfile.save_q(file, replace(q, positioning=weights, origin=origin))
        else:
            file = self._folder / takers.FILE_NAME
            takers.save_takers(file, weights)
        hold = submit(
            self._games(q).hold_seconds, weights, self._seed(3), self._hours(_LAST_MEASURE)
        ).result()
        return Found(self._folder, file, self._history.generations[0].holds[-1], hold, hours)
