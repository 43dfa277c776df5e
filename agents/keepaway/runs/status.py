"""How a run is going, for whoever shows it."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from keepaway.rcss.game import CYCLES_PER_SECOND
from keepaway.runs.checkpoint import Progress

_RECENT_MARKS = 10


class Status(NamedTuple):
    label: str
    done: float | None  # A share of the budget, if there is one.
    details: str


type Observer = Callable[[Status], None]


class Trend:
    """Figures over about the last simulator hour."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._marks = deque([self._counts()], maxlen=_RECENT_MARKS)

    def _counts(self) -> tuple[int, int, int, int]:
        now = self._progress
        return now.last_end, now.episodes, now.advised, now.decisions

    def mark(self) -> None:
        self._marks.append(self._counts())

    def _since(self) -> list[int]:
        return [now - then for now, then in zip(self._counts(), self._marks[0], strict=True)]

    @property
    def hold_cycles(self) -> float:
        cycles, episodes, _, _ = self._since()
        return cycles / max(1, episodes)

    def describe(self, cycles_per_second: float) -> str:
        _, episodes, advised, decisions = self._since()
        hold = f"{self.hold_cycles / CYCLES_PER_SECOND:.1f} s" if episodes else "-"
        advice = advised / max(1, decisions)
        return f"hold {hold}, advice {advice:.0%}, {cycles_per_second:,.0f} cycles/s"
