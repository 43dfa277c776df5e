"""The measures of transfer for one row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from keepaway.core.records import Floats
from keepaway.studies.arms import Arm
from keepaway.studies.intervals import Band, Estimate, band, estimate, mean_of
from keepaway.studies.thresholds import Curves, Threshold

_STEPS_PER_WINDOW = 10
_MOST_POINTS = 300


@dataclass(frozen=True)
class Measured:
    """A row's curves over a table's span."""

    arm: Arm
    window: float
    learning: Curves
    frozen: Curves | None
    curves: Curves  # The one of those that it is judged by.

    @classmethod
    def of(cls, arm: Arm, span: float, window: float, at: float) -> Self:
        """`at` is the hour whose level may set a threshold."""
        steps = round((span - window) / window * _STEPS_PER_WINDOW)
        hours = np.union1d(np.linspace(window, span, min(steps + 1, _MOST_POINTS)), [at])
        learning = Curves(hours, np.array([trial.levels(hours, window) for trial in arm.trials]))
        tests = arm.frozen_curves(span)
        return cls(arm, window, learning, Curves(*tests) if tests else None, learning)

    def judged(self, is_frozen: bool) -> Self:
        return replace(self, curves=self.frozen) if is_frozen and self.frozen else self

    def areas(self) -> Floats:
        span = self.learning.hours[-1]
        pieces = min(round(span / self.window), 100_000)
        ends = np.linspace(span / pieces, span, pieces)
        return np.array([trial.levels(ends, ends[0]).sum() * ends[0] for trial in self.arm.trials])


@dataclass(frozen=True)
class Measures:
    arm: Arm
    start: Estimate  # The level over the first window, in seconds.
    jump_start: Estimate | None  # That, less the baseline's.
    final: Estimate
    area: Estimate  # Under the curve of levels, in second-hours.
    frozen_start: Estimate | None  # With no training in the task.
    frozen_final: Estimate | None
    hours: Floats
    levels: Band
    advice: Band
    frozen_hours: Floats | None
    frozen: Band | None
    by_seed: dict[str, Floats]  # From the curves that it is judged by.
    reached: int | None = None  # How many trials ended at the threshold or above.
    keeps_threshold: bool = False  # If their mean does not, its hours are the whole span.
    hours_bound: str = ""
    target_hours: Estimate | None = None
    total_hours: Estimate | None = None
    target_speed_up: Estimate | None = None
    total_speed_up: Estimate | None = None
    speed_up_bound: str = ""  # "≥" or "≤" if either side's time is a bound.
    transfer_speed_up: Estimate | None = None  # In total time, over itself with no source.
    transfer_bound: str = ""


def measure(
    row: Measured,
    baseline: Measured | None,
    threshold: Threshold | None,
    others: Sequence[Measured],
) -> Measures:
    arm, (hours, levels), frozen = row.arm, (row.learning.hours, row.learning.holds), row.frozen
    rival = baseline if baseline is not row and arm.learns else None
    judged, areas = row.curves, row.areas()
    measures = Measures(
        arm=arm,
        start=mean_of(levels[:, 0]),
        jump_start=estimate(np.subtract, levels[:, 0], rival.learning.holds[:, 0])
        if rival
        else None,
        final=mean_of(levels[:, -1]),
        area=mean_of(areas),
        frozen_start=mean_of(frozen.holds[:, 0]) if frozen else None,
        frozen_final=mean_of(frozen.holds[:, -1]) if frozen else None,
        hours=hours,
        levels=band(levels),
        advice=band(np.array([trial.advice_rates(hours, row.window) for trial in arm.trials])),
        frozen_hours=frozen.hours if frozen else None,
        frozen=band(frozen.holds) if frozen else None,
        by_seed={
            "start": judged.holds[:, 0],
            "final": judged.holds[:, -1],
            "area": np.asarray(np.trapezoid(judged.holds, judged.hours))
            if judged is frozen
            else areas,
            "early": judged.holds @ _by_doubling(judged.hours),
        },
    )
    return _timed(measures, row, rival, threshold, others) if threshold and arm.learns else measures


def _by_doubling(hours: Floats) -> Floats:
    """Weights for a mean in which each doubling of the time counts alike."""
    spans: Floats = np.gradient(np.log(hours + hours[-1] / _MOST_POINTS))
    return spans / float(spans.sum())


def _timed(
    measures: Measures,
    row: Measured,
    rival: Measured | None,
    threshold: Threshold,
    others: Sequence[Measured],
) -> Measures:
    own, spent = row.curves, row.arm.source_hours
    keeps = own.keeps(own.holds, threshold.seconds)
    by_seed = np.where(keeps, own.hours_to_keep(own.holds, threshold.seconds), np.nan)
    measures = replace(
        measures,
        by_seed=measures.by_seed | {"target_hours": by_seed},
        reached=int(keeps.sum()),
        keeps_threshold=threshold.is_kept_by(own),
        hours_bound=threshold.bound_for(own),
        target_hours=threshold.hours_for(own, 0),
        total_hours=None if spent is None else threshold.hours_for(own, spent),
    )
    if rival:
        target, bound = _speed_up(threshold, rival, own, 0)
        total, _ = _speed_up(threshold, rival, own, spent)
        measures = replace(
            measures, target_speed_up=target, total_speed_up=total, speed_up_bound=bound
        )
    alone = [
        other
        for other in others
        if (other.arm.learner, other.arm.backend, other.arm.source_hours)
        == (row.arm.learner, row.arm.backend, 0)
    ]
    if alone and spent:
        soonest = min(alone, key=lambda other: threshold.hours_for(other.curves, 0).mean)
        due, bound = _speed_up(threshold, soonest, own, spent)
        measures = replace(measures, transfer_speed_up=due, transfer_bound=bound)
    return measures


def _speed_up(
    threshold: Threshold, rival: Measured, own: Curves, spent: float | None
) -> tuple[Estimate | None, str]:
    theirs, ours = threshold.bound_for(rival.curves), threshold.bound_for(own)
    if theirs and theirs == ours:  # One bound over another of its kind says nothing.
        return None, ""
    found = None if spent is None else threshold.speed_up(rival.curves, own, spent)
    return found, theirs or {"≥": "≤", "≤": "≥", "": ""}[ours]
