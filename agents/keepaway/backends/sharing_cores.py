"""How one client and several servers share the cores.

With as many servers as cores, the client is best run on the core of the server that waits for it,
and left there in peace. That is twice as slow if other work wants the cores too. So each manner
is timed now and then, and the quickest is kept. Play is the same in all of them.
"""

import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from statistics import median
from typing import NamedTuple

from keepaway.core.scheduling import keep_to, set_preempting, share_of_cores

_STARTING_SECONDS = 1.0  # Joining and recording would spoil a trial.
_TRIAL_SECONDS = 0.1
_KEPT_SECONDS = 4.0
_TRIALS_REMEMBERED = 5  # A checkpoint, or any stall, spoils one.


class Manner(NamedTuple):
    servers_preempt: bool  # A server wakes to poll many times in a cycle.
    client_follows: bool


_MANNERS = (Manner(True, False), Manner(False, False), Manner(False, True))


class CoreSharing:
    def __init__(self, servers: Sequence[Sequence[int]]) -> None:
        """`servers` holds each one's process ids."""
        self._processes = [process for server in servers for process in server]
        self._shares = [share_of_cores(index, len(servers)) for index in range(len(servers))]
        self._all_cores = share_of_cores(0, 1)
        self._manner = _MANNERS[0]
        self._plan = self._try_and_keep()

    def begin_turn(self, server: int) -> None:
        next(self._plan)
        if self._manner.client_follows:
            keep_to(self._shares[server])
            keep_to(self._all_cores)  # To go there is enough, and the user's code may want more.

    def _try_and_keep(self) -> Iterator[None]:
        """It yields for each turn."""
        rates = {manner: deque[float](maxlen=_TRIALS_REMEMBERED) for manner in _MANNERS}
        yield from self._play(_MANNERS[0], _STARTING_SECONDS)
        while True:
            for manner in _MANNERS:
                rates[manner].append((yield from self._play(manner, _TRIAL_SECONDS)))
            yield from self._play(max(rates, key=lambda each: median(rates[each])), _KEPT_SECONDS)

    def _play(self, manner: Manner, seconds: float) -> Generator[None, None, float]:
        """It returns the turns a second."""
        self._manner = manner
        for process in self._processes:
            set_preempting(process, manner.servers_preempt)
        began, turns = time.monotonic(), 0
        while (taken := time.monotonic() - began) < seconds:
            turns += 1
            yield
        return turns / taken
