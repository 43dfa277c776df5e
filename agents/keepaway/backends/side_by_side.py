"""Several games on real servers, each in a thread on its server's share of the cores.

No game then waits for another. Near the end of a budget, and while one is watched, they take turns.
"""

import time as wall
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from keepaway.backends.session import Session
from keepaway.backends.several import SeveralGames
from keepaway.core.scheduling import keep_to, share_of_cores, without_preempting
from keepaway.rcss.logs.kwy import Episode


class SideBySide(SeveralGames):
    def __init__(self, games: Sequence[Session], cycles_before: int) -> None:
        super().__init__(games, 1, cycles_before)
        self._shares = [share_of_cores(index, len(games)) for index in range(len(games))]
        self._threads = ThreadPoolExecutor(len(games))
        self._level_at = [game.time for game in games]  # Whoever fell behind need not catch up.

    def _next(self) -> int:
        played = [game.time - at for game, at in zip(self._games, self._level_at, strict=True)]
        return played.index(min(played))

    def _play(self, until: int, episodes: int, turn_ends: float, ended: list[Episode]) -> None:
        count = len(self._games)

        def has_room() -> bool:
            """For a cycle and an ending in every game, since all may be under way."""
            return self.time + count <= until and len(ended) + count <= episodes

        def play_alone(index: int) -> None:
            keep_to(self._shares[index])
            with without_preempting():
                while has_room() and not self.waiting and wall.monotonic() < turn_ends:
                    self._take_turn(index, until, ended)

        if self._is_framed or not has_room():
            super()._play(until, episodes, turn_ends, ended)
            return
        threads = [self._threads.submit(play_alone, index) for index in range(count)]
        wait(threads)  # All must have stopped before a failure closes their games.
        self._level_at = [game.time for game in self._games]
        for thread in threads:
            thread.result()

    def close(self) -> None:
        self._threads.shutdown()
        super().close()
