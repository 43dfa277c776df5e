"""Frozen tests: the policy so far, played on `sim` with no learning and no exploring."""

import itertools
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace

from keepaway.backends.playing_out import play_out
from keepaway.core.chance import derived_seed
from keepaway.learning.assembly import Policy, Rates, learned
from keepaway.learning.linking import Link
from keepaway.learning.rules.stand_ins import StandIns
from keepaway.rcss.game import CYCLES_PER_HOUR
from keepaway.runs.checkpoint import Progress
from keepaway.runs.folder import FROZEN, Journals
from keepaway.runs.results import FROZEN_HEADER
from keepaway.runs.settings import FOREVER, Settings

_FIRST_HOURS = (0, 0.1, 0.25, 0.5, 0.75)
_EACH_DECADE = (1, 1.5, 2, 3, 4, 5.5, 7.5)
_TEST_STREAM = 2


def _test_times() -> Iterator[int]:
    later = (hours * 10**decade for decade in itertools.count() for hours in _EACH_DECADE)
    return (round(hours * CYCLES_PER_HOUR) for hours in itertools.chain(_FIRST_HOURS, later))


class FrozenTests:
    """Each has a copy of the policy and a seed of its own, so the run goes on as it would have."""

    def __init__(
        self, settings: Settings, policy: Policy, link: Link, progress: Progress, journals: Journals
    ) -> None:
        self._settings, self._policy, self._link = settings, policy, link
        self._progress, self._journals = progress, journals
        self._waiting: list[tuple[int, Policy, StandIns | None]] = []
        self.next_due = self._after(max(progress.frozen_at, progress.cycles - 1))

    def _after(self, time: int) -> int:
        if not self._settings.frozen_hours:
            return FOREVER
        return next(due for due in _test_times() if due > time)

    def take_if_due(self, *, is_last: bool = False) -> None:
        time, policy = self._progress.cycles, self._policy
        is_new = self._settings.frozen_hours and time > self._progress.frozen_at
        if not (is_new and (is_last or time >= self.next_due)):
            return
        q, cycles = policy.q and learned(policy.q, self._link.agent), policy.cycles_before + time
        frozen = replace(policy, q=q, rates=Rates(), learning=False, cycles_before=cycles)
        self._waiting.append((time, frozen, self._link.stand_ins()))
        self._progress.frozen_at, self.next_due = time, self._after(time)
        if self._settings.backend == "sim":  # A server would not wait.
            self.play_waiting()

    def play_waiting(self) -> None:
        settings = self._settings
        cycles = round(settings.frozen_hours * CYCLES_PER_HOUR)
        while self._waiting:
            time, policy, stand_ins = self._waiting.pop(0)
            seed = derived_seed(settings.seed, _TEST_STREAM, time)
            with stand_ins.frozen() if stand_ins else nullcontext() as members:
                episodes = len(play_out(settings.game, policy, seed, cycles, members).ends)
            self._journals.append(FROZEN, f"{time},{cycles},{episodes}\n", FROZEN_HEADER)
