"""The measures of transfer, each with a 95% bootstrap interval over seeds.

A trial's level at a time is the mean hold time of the episodes that ended in the window before it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from keepaway.core.records import Floats, Integers
from keepaway.rcss.game import CYCLES_PER_HOUR, CYCLES_PER_SECOND

THRESHOLD_HOURS = 30.0
_WINDOW_HOURS = 1.0
_STEPS_PER_WINDOW = 10
_MOST_POINTS = 300
_RESAMPLES = 2000


@dataclass(frozen=True)
class Trial:
    durations: Integers  # Of each episode, in cycles.
    cycles: int
    tallies: Integers | None = None  # As `Run.tallies`.

    def levels(self, hours: Floats, window: float) -> Floats:
        """In seconds. Where no episode ended, how long the current one has lasted."""
        ends = np.append(0, np.cumsum(self.durations))
        first, last = (
            np.searchsorted(ends[1:], np.round(at * CYCLES_PER_HOUR), side="right")
            for at in (hours - window, hours)
        )
        means = (ends[last] - ends[first]) / np.maximum(1, last - first)
        cycles: Floats = np.where(last > first, means, hours * CYCLES_PER_HOUR - ends[last])
        return cycles / CYCLES_PER_SECOND

    def advice_rates(self, hours: Floats, window: float) -> Floats:
        if self.tallies is None:
            return np.zeros(len(hours))
        at = self.tallies[:, 0] / CYCLES_PER_HOUR
        decisions, advised = (
            np.interp(hours, at, counts) - np.interp(hours - window, at, counts)
            for counts in self.tallies[:, 1:3].T
        )
        rates: Floats = advised / np.maximum(decisions, 1)
        return rates

    def last_holds(self, hours: float, window: float) -> Floats:
        ends = np.cumsum(self.durations) / CYCLES_PER_HOUR
        return self.durations[(ends > hours - window) & (ends <= hours)] / CYCLES_PER_SECOND


@dataclass(frozen=True)
class Arm:
    """Trials that differ only in their seeds."""

    task: str
    name: str
    backend: str
    trials: Sequence[Trial]
    source_hours: float | None = 0.0  # None if it is not known.
    is_baseline: bool = False

    @property
    def hours(self) -> float:
        return min(trial.cycles for trial in self.trials) / CYCLES_PER_HOUR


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
    hours: Floats
    levels: Band
    advice: Band


@dataclass(frozen=True)
class Study:
    """The arms of one task."""

    task: str
    window: float
    threshold: float | None
    threshold_origin: str
    measures: list[Measures]


def study(arms: Sequence[Arm], threshold: float | None = None) -> list[Study]:
    tasks = dict.fromkeys(arm.task for arm in arms)
    return [_study([arm for arm in arms if arm.task == task], threshold) for task in tasks]


def _study(arms: list[Arm], threshold: float | None) -> Study:
    window = min(_WINDOW_HOURS, min(arm.hours for arm in arms) / 4)
    baseline, origin = next((arm for arm in arms if arm.is_baseline), None), "as given"
    if threshold is None and baseline:
        at = min(THRESHOLD_HOURS, baseline.hours)
        threshold = float(_levels(baseline, np.array([at]), window).mean())
        origin = f"the level of {baseline.name} at {at:.3g} h"
    measures = [_measure(arm, baseline, threshold, window) for arm in arms]
    return Study(arms[0].task, window, threshold, origin, measures)


def _levels(arm: Arm, hours: Floats, window: float) -> Floats:
    return np.array([trial.levels(hours, window) for trial in arm.trials])


def _grid(arm: Arm, window: float, most: int = 100_000) -> Floats:
    steps = round((arm.hours - window) / window * _STEPS_PER_WINDOW)
    return np.linspace(window, arm.hours, min(steps + 1, most))


def _hours_to(arm: Arm, threshold: float, window: float) -> tuple[Floats, int]:
    hours = _grid(arm, window)
    above = _levels(arm, hours, window) >= threshold
    reached = above.any(axis=1)
    return np.where(reached, hours[above.argmax(axis=1)], arm.hours), int(reached.sum())


def _measure(arm: Arm, baseline: Arm | None, threshold: float | None, window: float) -> Measures:
    hours = _grid(arm, window, _MOST_POINTS)
    levels = _levels(arm, hours, window)
    pieces = min(round(arm.hours / window), 100_000)
    piece = arm.hours / pieces
    areas = _levels(arm, np.linspace(piece, arm.hours, pieces), piece).sum(axis=1) * piece
    rival = baseline if baseline is not arm else None
    jump_start = reached = None
    if rival:
        jump_start = _estimate(_difference, levels[:, 0], _levels(rival, hours[:1], window)[:, 0])
    times: list[Estimate | None] = [None, None]
    speed_ups: list[Estimate | None] = [None, None]
    if threshold is not None:
        target, reached = _hours_to(arm, threshold, window)
        spent = [target] if arm.source_hours is None else [target, target + arm.source_hours]
        for place, own in enumerate(spent):
            times[place] = _estimate(np.mean, own)
            if rival:
                speed_ups[place] = _estimate(_ratio, _hours_to(rival, threshold, window)[0], own)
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
