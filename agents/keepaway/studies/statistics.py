"""The measures of transfer, each with a 95% bootstrap interval over seeds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from keepaway.core.errors import InputError
from keepaway.core.records import Floats
from keepaway.core.validation import suggest
from keepaway.rcss.game import CYCLES_PER_HOUR
from keepaway.studies.arms import Arm, describe_game, tables
from keepaway.studies.experiment import NO_YARDSTICKS, Yardsticks

THRESHOLD_HOURS = 30.0
_WINDOW_HOURS = 1.0
_STEPS_PER_WINDOW = 10
_MOST_POINTS = 300
_RESAMPLES = 2000


class Estimate(NamedTuple):
    """One seed gives no interval."""

    mean: float
    low: float | None = None
    high: float | None = None


class Band(NamedTuple):
    mean: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Measures:
    arm: Arm
    start: Estimate  # The level over the first window, in seconds.
    jump_start: Estimate | None  # That, less the baseline's.
    final: Estimate
    area: Estimate  # Under the curve of levels, in second-hours.
    reached: int | None  # How many trials reached the threshold. The others count as the budget.
    target_hours: Estimate | None
    total_hours: Estimate | None
    target_speed_up: Estimate | None
    total_speed_up: Estimate | None
    speed_up_bound: str  # "≥" or "≤" if trials on one side never reached the threshold.
    hours: Floats
    levels: Band
    advice: Band


@dataclass(frozen=True)
class Study:
    """The arms of one game, over one span."""

    task: str
    game: Mapping[str, Any]
    hours: float
    window: float
    baseline: Arm | None
    threshold: float | None
    measures: list[Measures]
    failed: list[Arm]
    notes: list[str]  # How the baseline and the threshold were chosen, and what was left out.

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
    baseline = _baseline(
        arms, asked.baseline or _agreed(arms, "baseline", notes), at, window, notes
    )
    given = threshold = asked.threshold or _agreed(arms, "threshold", notes)
    if given:
        notes.append(f"The threshold is {given:.2f} s, as given.")
    elif baseline:
        threshold = _level(baseline, at, window)
        notes.append(f"The threshold is {threshold:.2f} s, the baseline's level at {at:.3g} h.")
    measures = []
    for arm in arms:
        is_alike = not baseline or arm.game == baseline.game
        if not is_alike:
            notes.append(
                f"{arm.name} may have had other takers, so it is not set against the baseline."
            )
        yardsticks = (baseline, threshold) if is_alike else (None, given)
        measures.append(_measure(arm, *yardsticks, span, window))
    return Study(arms[0].task, game, span, window, baseline, threshold, measures, [], notes)


def _agreed(arms: list[Arm], name: str, notes: list[str]) -> Any:
    """What the arms' experiment files say, unless they disagree."""
    values = {getattr(arm.yardsticks, name) for arm in arms} - {None}
    if len(values) > 1:
        notes.append(f"The experiments' own {name}s differ, so none is used.")
    return values.pop() if len(values) == 1 else None


def _baseline(
    arms: list[Arm], name: str | None, at: float, window: float, notes: list[str]
) -> Arm | None:
    named = [arm for arm in arms if arm.name == name]
    rivals = named or [arm for arm in arms if arm.is_plain_sarsa]
    best = max(rivals, key=lambda arm: _level(arm, at, window), default=None)
    if best:
        why = ", as named" if named else ""
        if len(rivals) > 1:
            why = f", the best at {at:.3g} h of {len(rivals)} rows"
            why += " of that name" if named else " of plain SARSA"
        notes.append(f"The baseline is {best.name}{why}.")
    return best


def _level(arm: Arm, at: float, window: float) -> float:
    return float(_levels(arm, np.array([at]), window).mean())


def _levels(arm: Arm, hours: Floats, window: float) -> Floats:
    return np.array([trial.levels(hours, window) for trial in arm.trials])


def _grid(span: float, window: float, most: int = 100_000) -> Floats:
    steps = round((span - window) / window * _STEPS_PER_WINDOW)
    return np.linspace(window, span, min(steps + 1, most))


def _hours_to(arm: Arm, threshold: float, span: float, window: float) -> tuple[Floats, int]:
    hours = _grid(span, window)
    above = _levels(arm, hours, window) >= threshold
    reached = above.any(axis=1)
    return np.where(reached, hours[above.argmax(axis=1)], span), int(reached.sum())


def _measure(
    arm: Arm, baseline: Arm | None, threshold: float | None, span: float, window: float
) -> Measures:
    hours = _grid(span, window, _MOST_POINTS)
    levels = _levels(arm, hours, window)
    pieces = min(round(span / window), 100_000)
    piece = span / pieces
    areas = _levels(arm, np.linspace(piece, span, pieces), piece).sum(axis=1) * piece
    rival = baseline if baseline is not arm and arm.learns else None
    jump_start = reached = None
    if rival:
        jump_start = _estimate(_difference, levels[:, 0], _levels(rival, hours[:1], window)[:, 0])
    times: list[Estimate | None] = [None, None]
    speed_ups: list[Estimate | None] = [None, None]
    bound = ""
    if threshold is not None and arm.learns:
        target, reached = _hours_to(arm, threshold, span, window)
        spent = [target] if arm.source_hours is None else [target, target + arm.source_hours]
        times[: len(spent)] = (_estimate(np.mean, own) for own in spent)
        if rival:
            theirs, they_reached = _hours_to(rival, threshold, span, window)
            they_fell_short, fell_short = they_reached < len(theirs), reached < len(target)
            if not (they_fell_short and fell_short):  # One lower bound over another says nothing.
                speed_ups[: len(spent)] = (_estimate(_ratio, theirs, own) for own in spent)
                bound = "≥" if they_fell_short else "≤" if fell_short else ""
    advice = np.array([trial.advice_rates(hours, window) for trial in arm.trials])
    return Measures(
        arm=arm,
        start=_estimate(np.mean, levels[:, 0]),
        jump_start=jump_start,
        final=_estimate(np.mean, levels[:, -1]),
        area=_estimate(np.mean, areas),
        reached=reached,
        target_hours=times[0],
        total_hours=times[1],
        target_speed_up=speed_ups[0],
        total_speed_up=speed_ups[1],
        speed_up_bound=bound,
        hours=hours,
        levels=_band(levels),
        advice=_band(advice),
    )


def _difference(one: Floats, other: Floats, axis: int) -> Any:
    return one.mean(axis) - other.mean(axis)


def _ratio(one: Floats, other: Floats, axis: int) -> Any:
    return one.mean(axis) / other.mean(axis)


def _interval(statistic: Callable[..., Any], samples: Sequence[Floats]) -> Any:
    from scipy.stats import bootstrap  # Half a second that a single run need not pay.

    result = bootstrap(
        samples, statistic, n_resamples=_RESAMPLES, batch=250, axis=0, method="percentile", rng=0
    )
    return result.confidence_interval


def _estimate(statistic: Callable[..., Any], *samples: Floats) -> Estimate:
    mean = float(statistic(*samples, axis=0))
    if min(map(len, samples)) < 2:
        return Estimate(mean)
    return Estimate(mean, *map(float, _interval(statistic, samples)))


def _band(curves: Floats) -> Band:
    mean = curves.mean(axis=0)
    return Band(
        mean, *(_interval(np.mean, [curves]) if len(curves) > 1 and curves.any() else (mean, mean))
    )
