"""Blocks of an evaluation: each is some episodes on a game of its own, for any worker to play."""

import math
from collections import Counter, deque
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import NamedTuple

from keepaway.backends.session import TURN_SECONDS
from keepaway.backends.starting import open_session
from keepaway.core.errors import ServerLostError
from keepaway.core.records import Integers
from keepaway.core.workers import worker_processes
from keepaway.learning.assembly import Policy
from keepaway.rcss.logs.kwy import UNKNOWN
from keepaway.runs.settings import FOREVER, Settings
from keepaway.runs.squad import Squad, seed_of_game

_CYCLES_AT_A_TIME = 10_000


class Lap(NamedTuple):
    """An episode, apart from any clock."""

    cycles: int
    ending: int
    counts: Integers  # Of its decisions.


class PlayedBlock(NamedTuple):
    laps: list[Lap]
    faults: Counter[str]
    facts: dict[str, object]


class BlockSize(NamedTuple):
    """A block ends with the episode in which either is reached."""

    episodes: int
    cycles: int = FOREVER


@dataclass(frozen=True)
class Evaluation:
    settings: Settings
    policy: Policy
    logs: Path


class BlockGame:
    def __init__(self, evaluation: Evaluation, number: int) -> None:
        settings = evaluation.settings
        seed = seed_of_game(settings.seed, number)
        self._squad = Squad(evaluation.policy, settings.game.task, [seed])
        self.session = open_session(
            settings.backend,
            settings.game,
            self._squad.first.agent,
            seed,
            logs=evaluation.logs,
            **settings.server_options,
        )
        self._last_end, self._counted = 0, self._squad.count()

    def advance(self, cycles: int) -> Lap | None:
        """Play for up to so many cycles, or to the end of an episode."""
        ended = self.session.advance(self.session.time + min(cycles, _CYCLES_AT_A_TIME), 1)
        if link := self._squad.failed:
            raise link.failure()
        if not ended:
            return None
        ((end, ending),), counts = ended, self._squad.count()
        lap = Lap(end - self._last_end, ending, counts - self._counted)
        self._last_end, self._counted = end, counts
        return lap

    @property
    def age(self) -> int:
        """Of the episode that is under way."""
        return self.session.time - self._last_end

    def cut(self) -> Lap:
        """For an episode that outlasts the whole budget."""
        return Lap(FOREVER, UNKNOWN, self._counted)

    def close(self) -> None:
        self.session.close()


def play_block(
    evaluation: Evaluation, number: int, size: BlockSize, stop: Event | None
) -> PlayedBlock:
    laps, budget = list[Lap](), evaluation.settings.last_cycle
    with closing(BlockGame(evaluation, number)) as game:
        session = game.session
        while len(laps) < size.episodes and session.time - game.age < size.cycles:
            if session.time >= budget or (stop and stop.is_set()):
                laps.append(game.cut())
                break
            if lap := game.advance(budget - session.time):
                laps.append(lap)
    return PlayedBlock(laps, session.faults, session.facts)


class BlocksAhead:
    """The workers, and the episodes that they have played."""

    def __init__(
        self,
        evaluation: Evaluation,
        workers: int,
        size: BlockSize,
        first: int,
        resources: ExitStack,
    ) -> None:
        self._evaluation, self._workers, self._size, self._number = evaluation, workers, size, first
        self._orders = deque[Future[PlayedBlock]]()
        self.laps, self._to_skip = deque[Lap](), 0
        self._executor: Executor
        # Only `sim` leaves Python for long enough that threads will do.
        self._stop = Event() if evaluation.settings.backend == "sim" else None
        if self._stop:
            self._executor = resources.enter_context(ThreadPoolExecutor(workers))
            resources.callback(self._stop.set)
        else:
            self._executor = resources.enter_context(worker_processes(workers))

    def order(self, wanted_cycles: float, hold: float) -> None:
        """Keep every worker busy, as far as there is work."""
        each = min(self._size.episodes * hold, self._size.cycles)
        wanted = math.ceil((wanted_cycles + self._to_skip * hold) / each - 1e-9)
        while len(self._orders) < min(2 * self._workers, max(1, wanted)):
            self._orders.append(
                self._executor.submit(
                    play_block, self._evaluation, self._number, self._size, self._stop
                )
            )
            self._number += 1

    def collect(self) -> PlayedBlock | None:
        """The next block, if it comes within a turn."""
        if not wait([self._orders[0]], TURN_SECONDS).done:
            return None
        try:
            block = self._orders.popleft().result()
        except BrokenExecutor:
            raise ServerLostError("a worker was killed") from None
        self.laps.extend(block.laps)
        self.skip(0)
        return block

    def skip(self, episodes: int) -> None:
        self._to_skip += episodes
        while self._to_skip and self.laps:
            self.laps.popleft()
            self._to_skip -= 1
