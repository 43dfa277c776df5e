"""Several games as one session, for keepers who share their tables.

The games take turns in one thread, so a seed repeats a run. The run's clock counts the cycles of
all, and its episodes follow one another in the order in which they ended.
"""

import time as wall
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from threading import Lock

import numpy as np

from keepaway.backends.session import TURN_SECONDS, Session
from keepaway.core.archive import Arrays
from keepaway.core.records import as_array
from keepaway.core.scheduling import without_preempting
from keepaway.rcss.logs.kwy import Episode
from keepaway.rcss.logs.rcg import Frame


class SeveralGames(Session):
    """The first game is the one that is watched."""

    def __init__(self, games: Sequence[Session], turn_cycles: int, cycles_before: int) -> None:
        """`cycles_before` are those of learning before the run's first."""
        super().__init__(games[0].agent, games[0].time)
        self._games, self._turn_cycles, self._cycles_before = games, turn_cycles, cycles_before
        self._learned_elsewhere = [as_array(game.agent.records)["cycles_before"] for game in games]
        self._starts = np.full(len(games), self.time)  # Of each game's episode, on its own clock.
        self._last_end = np.array([self.time])
        self._is_framed = False
        self.facts = games[0].facts
        self._accounts = Lock()  # Turns overlap if the games are played side by side.

    def _next(self) -> int:
        """It follows from the clocks alone, so it does not matter where play was paused."""
        turns = [game.time // self._turn_cycles for game in self._games]
        return turns.index(min(turns))

    def advance(self, until: int, episodes: int) -> list[Episode]:
        self.waiting, ended = False, list[Episode]()
        try:
            self._play(until, episodes, wall.monotonic() + TURN_SECONDS, ended)
        finally:
            self.faults = sum((game.faults for game in self._games), Counter())
        return ended

    # Otherwise each datagram wakes us, and halts the server that has more to send.
    @without_preempting()
    def _play(self, until: int, episodes: int, turn_ends: float, ended: list[Episode]) -> None:
        while self.time < until and len(ended) < episodes and wall.monotonic() < turn_ends:
            self._take_turn(self._next(), until, ended)
            if self.waiting:
                break

    def _take_turn(self, index: int, until: int, ended: list[Episode]) -> None:
        game = self._games[index]
        before = game.time
        self._learned_elsewhere[index][0] = self._cycles_before + self.time - before
        cycles = min(until - self.time, self._turn_cycles - before % self._turn_cycles)
        own = game.advance(before + cycles, 1)
        with self._accounts:
            for end, ending in own:
                self._last_end += end - self._starts[index]
                self._starts[index] = end
                ended.append(Episode(int(self._last_end[0]), ending))
            self.time += game.time - before
        if index or not self._is_framed:  # A frame is taken before the players act.
            game.act()
        if game.waiting:
            self.waiting = True

    @property
    def watched(self) -> Session:
        return self._games[0]

    @property
    def is_watched_mid_episode(self) -> bool:
        return bool(self.watched.time > self._starts[0])

    def frame(self) -> Frame | None:
        self._is_framed = True
        return None if self._next() else self.watched.frame()

    def stop_framing(self) -> None:
        self._is_framed = False
        self.watched.stop_framing()

    def snapshot(self) -> Arrays:
        arrays = {
            f"game{index}_{name}": array
            for index, game in enumerate(self._games)
            for name, array in game.snapshot().items()
        }
        return arrays and arrays | {"starts": self._starts, "last_end": self._last_end}

    def reload(self) -> None:
        for game in self._games:
            game.reload()
        under_way = np.array([game.time for game in self._games]) - self._starts
        self.time = int(self._last_end[0] + under_way.sum())

    def close(self) -> None:
        with ExitStack() as games:
            for game in self._games:
                games.callback(game.close)
