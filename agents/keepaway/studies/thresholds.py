"""How soon a row reaches a level, and keeps it."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from keepaway.core.records import Floats
from keepaway.studies.intervals import Estimate, estimate

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Curves:
    hours: Floats
    holds: Floats  # By seed, and then by those hours.

    def level_at(self, hours: float, holds: Floats) -> Any:
        """For any number of curves at once."""
        places = np.arange(len(self.hours))
        return holds @ np.maximum(0, 1 - abs(places - np.interp(hours, self.hours, places)))

    def keeps(self, holds: Floats, threshold: Any) -> Any:
        return holds[..., -1] >= threshold - _ROUNDING

    def hours_to_keep(self, holds: Floats, threshold: Any) -> Any:
        """When each curve rises to the threshold for the last time; or else the whole span."""
        excess = holds - np.asarray(threshold)[..., np.newaxis]
        below, last = excess < -_ROUNDING, len(self.hours) - 1
        before = last - below[..., ::-1].argmax(axis=-1)
        after = np.minimum(before + 1, last)
        low, high = (
            np.take_along_axis(excess, at[..., np.newaxis], -1)[..., 0] for at in (before, after)
        )
        share = -low / np.maximum(high - low, _ROUNDING)
        crossing = self.hours[before] + share * (self.hours[after] - self.hours[before])
        return np.where(below.any(axis=-1), crossing, self.hours[0])


@dataclass(frozen=True)
class Threshold:
    """A given level, or the baseline's at some hour, which is then as uncertain as the rest."""

    seconds: float
    baseline: Curves | None = None
    hours: float = 0.0

    def is_kept_by(self, own: Curves) -> bool:
        return bool(own.keeps(own.holds.mean(axis=0), self.seconds))

    def bound_for(self, own: Curves) -> str:
        """Its time is only a bound if it falls short, or is there before its curve begins."""
        if not self.is_kept_by(own):
            return "≥"
        return "≤" * bool(0 < own.hours[0] == own.hours_to_keep(own.holds.mean(0), self.seconds))

    def hours_for(self, own: Curves, spent: float) -> Estimate:
        return self._estimate(lambda hours: hours + spent, own)

    def speed_up(self, rival: Curves, own: Curves, spent: float) -> Estimate | None:
        """None if it can be had in no time at all."""
        with np.errstate(divide="ignore", invalid="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            found = self._estimate(lambda theirs, ours: theirs / (ours + spent), rival, own)
        return found if np.isfinite([value or 0 for value in found]).all() else None

    def _estimate(self, combine: Any, *rows: Curves) -> Estimate:
        """The baseline's seeds are drawn once, for the threshold and for its own time alike."""
        drawn = list({id(each): each for each in (*rows, self.baseline) if each}.values())

        def statistic(*means: Floats) -> Any:
            of = {id(each): mean for each, mean in zip(drawn, means, strict=True)}
            level = self.seconds
            if self.baseline:
                level = self.baseline.level_at(self.hours, of[id(self.baseline)])
            return combine(*(each.hours_to_keep(of[id(each)], level) for each in rows))

        return estimate(statistic, *(each.holds for each in drawn))
