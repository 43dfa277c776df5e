"""One sentence on whether transfer helped in a single run."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from keepaway.studies.measures import Measures
from keepaway.studies.statistics import Study

_CLEAR = 2  # Standard errors over episodes.
# By whether transfer was clearly ahead (1), behind (-1) or neither: over the run, and at its end.
_OPENINGS = {
    (1, 1): "Transfer helped here",
    (1, 0): "Transfer helped here",
    (1, -1): "Transfer helped here at first, but hurt by the end",
    (0, 1): "Transfer helped here only by the end",
    (0, 0): "Transfer made no clear difference here",
    (-1, 1): "Transfer hurt here at first, but helped by the end",
}


def verdict(study: Study) -> str:
    """The study's first arm is the one in question."""
    target = study.measures[0]
    plain = next(each for each in study.measures if each.arm is study.baseline)
    if target is plain:
        return "No transfer was tried here: plain SARSA takes no source."
    name = "ε-Advice" if target.arm.name == "advice" else target.arm.name
    hours, window = study.hours, study.window
    whole, first, last = (
        _Lead.of(target, plain, *stretch)
        for stretch in ((hours, hours), (window, window), (hours, window))
    )
    opening = "No transfer was tried here:"
    if target.arm.source_task:
        source = f"{target.arm.source_hours:.3g} h of " if target.arm.source_hours else ""
        helped = _OPENINGS.get((whole.sign, last.sign), "Transfer hurt here")
        opening = f"{helped}: after {source}{target.arm.source_task},"
    return (
        f"{opening} {name} held the ball {whole} than plain SARSA"
        f" over {hours:.3g} h ({first} in the first {window:.2g} h, and {last} in the last)."
    )


@dataclass(frozen=True)
class _Lead:
    share: float
    sign: int  # 0 unless it is clear.

    @classmethod
    def of(cls, target: Measures, plain: Measures, at: float, window: float) -> Self:
        trials = [each.arm.trials[0] for each in (target, plain)]
        ours, theirs = (float(trial.levels(np.array([at]), window)[0]) for trial in trials)
        samples = [trial.last_holds(at, window) for trial in trials]
        if min(map(len, samples)) < 2:
            return cls(ours / theirs - 1, 0)
        error = math.sqrt(sum(holds.var(ddof=1) / len(holds) for holds in samples))
        return cls(
            ours / theirs - 1, int(np.sign(ours - theirs)) * (abs(ours - theirs) > _CLEAR * error)
        )

    def __str__(self) -> str:
        return f"{abs(self.share):.0%} {'longer' if self.share >= 0 else 'shorter'}"
