"""An evaluation spread over the cores, as one session.

Its episodes come in blocks, which workers play ahead. They are taken in order, never as they
finish, since short blocks finish first. On `sim` and `mock` a block has a fixed size and its own
seed, so it does not matter who plays it. Whatever is to be recorded is played here.
"""

import math
import time
from collections import Counter
from contextlib import ExitStack

from keepaway.backends.session import TURN_SECONDS, Session
from keepaway.rcss.logs.kwy import Episode
from keepaway.rcss.logs.rcg import Frame
from keepaway.runs.blocks import (
    BlockGame,
    BlocksAhead,
    BlockSize,
    Evaluation,
    Lap,
)
from keepaway.runs.checkpoint import Progress
from keepaway.runs.settings import FOREVER
from keepaway.runs.squad import Squad

_SEEDED_BLOCKS = {"sim": 250, "mock": 50}  # In episodes. To change one changes every seed's rows.
_REAL_BLOCK_CYCLES = 40_000  # Beside these, the second that a server takes to start is little.
_WORTH_SPREADING = 20_000  # Cycles.
_SHORTEST_HOLD = 30


class SpreadSession(Session):
    def __init__(
        self, evaluation: Evaluation, squad: Squad, progress: Progress, workers: int
    ) -> None:
        super().__init__(squad.first.agent, progress.last_end)
        self._evaluation, self._settings = evaluation, evaluation.settings
        self._squad, self._workers = squad, workers
        self._episodes, self._last_end = progress.episodes, progress.last_end
        self._block = _SEEDED_BLOCKS.get(self._settings.backend)
        self._here: BlockGame | None = None
        self._is_framed = False
        self._earlier_faults = Counter[str]()
        self._ahead: BlocksAhead | None = None
        self._resources = ExitStack()

    def advance(self, until: int, episodes: int) -> list[Episode]:
        self._spread_if_worth_it()
        can_leave = self._block or self.time == self._last_end
        if self._ahead and not self._is_framed and can_leave:
            self._close_here()
        ended: list[Episode] = []
        turn_ends = time.monotonic() + TURN_SECONDS
        while self.time < until and len(ended) < episodes and time.monotonic() < turn_ends:
            is_here = self._here or not self._ahead
            ended += self._play_here(until) if is_here else self._take_played(until)
        return ended

    def _take_played(self, until: int) -> list[Episode]:
        ahead = self._ahead
        assert ahead
        if not ahead.laps:
            ahead.order(self._expected_cycles(), self._hold)
            if block := ahead.collect():
                self._note(block.faults, block.facts)
            return []
        lap = ahead.laps[0]
        self.time = min(until, self._last_end + lap.cycles)
        if self.time < self._last_end + lap.cycles:
            return []
        ahead.skip(1)
        return [self._enter(lap)]

    def _enter(self, lap: Lap) -> Episode:
        self._episodes, self._last_end = self._episodes + 1, self._last_end + lap.cycles
        self._squad.add_to_count(lap.counts)
        return Episode(self._last_end, lap.ending)

    def _note(self, faults: Counter[str], facts: dict[str, object]) -> None:
        self._earlier_faults += faults
        self.faults, self.facts = self._earlier_faults.copy(), self.facts or facts

    @property
    def _hold(self) -> float:
        return max(_SHORTEST_HOLD, self.time / (self._episodes + 1))

    def _expected_cycles(self) -> float:
        settings = self._settings
        by_episodes = (settings.last_episode - self._episodes) * self._hold
        return min(settings.last_cycle - self.time, by_episodes)

    def _spread_if_worth_it(self) -> None:
        if self._ahead or self._workers == 1 or self._is_framed:
            return
        if (cycles := self._expected_cycles()) < _WORTH_SPREADING:
            return
        settings, workers = self._settings, self._workers
        if self._block:
            size, (first, played) = BlockSize(self._block), divmod(self._episodes, self._block)
        else:
            count = workers * math.ceil(cycles / (workers * _REAL_BLOCK_CYCLES))
            first, played = self._episodes + 1, 0
            size = BlockSize(FOREVER, math.ceil(cycles / count))
            if settings.episodes:
                size = BlockSize(math.ceil((settings.episodes - self._episodes) / count))
        self._ahead = BlocksAhead(self._evaluation, workers, size, first, self._resources)
        self._ahead.skip(played)

    def _play_here(self, until: int) -> list[Episode]:
        game = self._here or self._open_here()
        try:
            lap = game.advance(until - self.time)
        finally:
            if game.session.faults:
                self.faults = self._earlier_faults + game.session.faults
        ended = [self._enter(lap)] if lap else []
        self.time = self._last_end + game.age
        if lap and self._block:
            if self._ahead:
                self._ahead.skip(1)
            if self._episodes % self._block == 0:
                self._close_here()
        return ended

    def _open_here(self) -> BlockGame:
        """A seeded block is played again, up to the present."""
        number, played = divmod(self._episodes, self._block) if self._block else (self._episodes, 0)
        self._here = game = BlockGame(self._evaluation, number)
        self.facts = self.facts or game.session.facts
        while played:
            played -= bool(game.advance(FOREVER))
        while game.age < self.time - self._last_end:
            game.advance(self.time - self._last_end - game.age)
        return game

    def _close_here(self) -> None:
        game, self._here = self._here, None
        if game:
            game.close()
            self._note(game.session.faults, game.session.facts)

    @property
    def watched(self) -> Session:
        return self._here.session if self._here else self

    def frame(self) -> Frame | None:
        if not (self._here or self._block or self.time == self._last_end):
            return None
        self._is_framed = True
        return (self._here or self._open_here()).session.frame()

    def stop_framing(self) -> None:
        self._is_framed = False
        if self._here:
            self._here.session.stop_framing()

    def close(self) -> None:
        with self._resources:
            self._close_here()
