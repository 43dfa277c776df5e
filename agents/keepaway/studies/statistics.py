"""A table of rows: its span, its baseline and its threshold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from keepaway.core.errors import InputError
from keepaway.core.validation import suggest
from keepaway.rcss.game import CYCLES_PER_HOUR
from keepaway.studies.arms import Arm, describe_game, tables
from keepaway.studies.differences import Difference, differences
from keepaway.studies.experiment import NO_YARDSTICKS, Yardsticks
from keepaway.studies.measures import Measured, Measures, measure
from keepaway.studies.thresholds import Threshold

THRESHOLD_HOURS = 30.0
_WINDOW_HOURS = 1.0


@dataclass(frozen=True)
class Study:
    """The arms of one game, over one span."""

    task: str
    game: Mapping[str, Any]
    hours: float
    window: float
    baseline: Arm | None
    threshold: float | None
    is_frozen: bool  # Whether the threshold and the times to it are those of frozen tests.
    measures: list[Measures]
    differences: list[Difference]
    failed: list[Arm]
    notes: list[str]  # How the baseline and the threshold were chosen, and what was left out.

    def p_of(self, arm: Arm) -> float | None:
        """Corrected, for its area beside the baseline's."""
        return self._against_baseline.get(id(arm))

    @cached_property
    def _against_baseline(self) -> dict[int, float]:
        return {
            id(own): each.corrected_p
            for each in self.differences
            for own, other in ((each.first, each.second), (each.second, each.first))
            if each.measure == "area" and other is self.baseline
        }

    @property
    def title(self) -> str:
        return f"{describe_game(self.game)}, {self.hours:.3g} h"


def study(
    arms: Sequence[Arm], asked: Yardsticks = NO_YARDSTICKS, hours: float | None = None
) -> list[Study]:
    """With `hours`, which every trial must cover, all are compared over their first so many."""
    names = dict.fromkeys(arm.name for arm in arms)
    if asked.baseline is not None and asked.baseline not in names:
        raise InputError(f"no row is called {asked.baseline!r}; {suggest(asked.baseline, names)}")
    studies = [_study(group, asked, hours) for group in tables(arms, any_span=bool(hours))]
    for arm in arms:
        if arm.failure and (own := [found for found in studies if found.game == arm.game]):
            own[0].failed.append(arm)
    return studies


def _study(arms: list[Arm], asked: Yardsticks, hours: float | None) -> Study:
    span, notes = hours or min(arm.hours for arm in arms), list[str]()
    window = min(_WINDOW_HOURS, span / 4)
    if max(trial.cycles for arm in arms for trial in arm.trials) > 1.01 * span * CYCLES_PER_HOUR:
        notes.append(f"Longer trials count only for their first {span:.3g} h.")
    game = min(arms, key=lambda arm: arm.is_bare_log).game
    at = min(THRESHOLD_HOURS, span)
    rows = [Measured.of(arm, span, window, at) for arm in arms]
    named = asked.baseline or _agreed(arms, "baseline", notes)
    rivals = [row for row in rows if row.arm.name == named]
    rivals = rivals or [row for row in rows if row.arm.is_plain_sarsa]
    is_frozen = all(row.frozen for row in rivals) and any(row.frozen for row in rivals or rows)
    rows = [row.judged(is_frozen) for row in rows]
    baseline = _baseline(
        [row for row in rows if any(row.arm is each.arm for each in rivals)], named, at, notes
    )
    given = asked.threshold or _agreed(arms, "threshold", notes)
    threshold = fixed = Threshold(given) if given else None
    if given:
        notes.append(f"The threshold is {given:.2f} s, as given.")
    elif baseline:
        threshold = Threshold(_level(baseline, at), baseline.curves, at)
        level = "frozen level" if is_frozen else "level"
        notes.append(
            f"The threshold is {threshold.seconds:.2f} s, the baseline's {level} at {at:.3g} h."
        )
    measures = []
    for row in rows:
        if baseline and row.arm.game != baseline.arm.game:
            notes.append(
                f"{row.arm.name} may have had other takers, so it is not set against the baseline."
            )
            measures.append(measure(row, None, fixed, []))
            continue
        if is_frozen and row.arm.learns and not row.frozen:
            notes.append(
                f"{row.arm.name} has no frozen tests, so its levels while learning stand in."
            )
        measures.append(measure(row, baseline, threshold, rows))
    tested = differences([(each.arm, each.by_seed) for each in measures])
    yardsticks = baseline.arm if baseline else None, threshold.seconds if threshold else None
    return Study(
        arms[0].task, game, span, window, *yardsticks, is_frozen, measures, tested, [], notes
    )


def _agreed(arms: list[Arm], name: str, notes: list[str]) -> Any:
    """What the arms' experiment files say, unless they disagree."""
    values = {getattr(arm.yardsticks, name) for arm in arms} - {None}
    if len(values) > 1:
        notes.append(f"The experiments' own {name}s differ, so none is used.")
    return values.pop() if len(values) == 1 else None


def _baseline(
    rivals: list[Measured], name: str | None, at: float, notes: list[str]
) -> Measured | None:
    best = max(rivals, key=lambda row: _level(row, at), default=None)
    if best:
        is_named = best.arm.name == name
        why = ", as named" if is_named else ""
        if len(rivals) > 1:
            why = f", the best at {at:.3g} h of {len(rivals)} rows"
            why += " of that name" if is_named else " of plain SARSA"
        notes.append(f"The baseline is {best.arm.name}{why}.")
    return best


def _level(row: Measured, at: float) -> float:
    return float(row.curves.level_at(at, row.curves.holds).mean())
