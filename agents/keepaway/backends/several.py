"""Several games as one session, for keepers who share their tables.

The games take turns in one thread, so learning needs no locks and a seed repeats a run. Servers
work meanwhile, each on its own core. The run's clock counts the cycles of all, and its episodes
follow one another in the order in which they ended.
"""

import time as wall
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from keepaway.backends.session import TURN_SECONDS, Session
from keepaway.backends.sharing_cores import CoreSharing
from keepaway.core.archive import Arrays
from keepaway.core.records import as_array
from keepaway.core.scheduling import takes_hints, without_preempting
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
        servers = [game.server_processes for game in games]
        self._sharing = CoreSharing(servers) if all(servers) and takes_hints() else None

    def _next(self) -> int:
        """It follows from the clocks alone, so it does not matter where play was paused."""
        turns = [game.time // self._turn_cycles for game in self._games]
        return turns.index(min(turns))

    # Otherwise each datagram wakes us, and halts the server that has more to send.
    @without_preempting()
    def advance(self, until: int, episodes: int) -> list[Episode]:
        turn_ends, ended = wall.monotonic() + TURN_SECONDS, list[Episode]()
        try:
            while self.time < until and len(ended) < episodes and wall.monotonic() < turn_ends:
                ended += self._take_turn(self._next(), until)
                if self.waiting:
                    break
        finally:
            self.faults = sum((game.faults for game in self._games), Counter())
        return ended

    def _take_turn(self, index: int, until: int) -> list[Episode]:
        game, ended = self._games[index], []
        if self._sharing:
            self._sharing.begin_turn(index)
        before = game.time
        self._learned_elsewhere[index][0] = self._cycles_before + self.time - before
        cycles = min(until - self.time, self._turn_cycles - before % self._turn_cycles)
        for end, ending in game.advance(before + cycles, 1):
            self._last_end += end - self._starts[index]
            self._starts[index] = end
            ended.append(Episode(int(self._last_end[0]), ending))
        self.time += game.time - before
        if index or not self._is_framed:  # A frame is taken before the players act.
            game.act()
        self.waiting = game.waiting
        return ended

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
