"""Whether transfer helped, and by how much, in a sentence or two."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from keepaway.reports.tables import best_of, printable, readable, source_of
from keepaway.studies.measures import Measures
from keepaway.studies.statistics import Study

_CLEAR_ERRORS, _CLEAR_P = 2, 0.05  # Over the episodes of single runs; and over seeds.
# By whether transfer was clearly ahead (1), behind (-1) or neither: over the run, and at its end.
_OPENINGS = {
    (1, 1): "Transfer helped here",
    (1, 0): "Transfer helped here",
    (1, -1): "Transfer helped here at first, but hurt by the end",
    (0, 1): "Transfer helped here only by the end",
    (0, 0): "Transfer made no clear difference here",
    (-1, 1): "Transfer hurt here at first, but helped by the end",
}


def verdict(study: Study, target: Measures | None = None) -> str:
    """On `target`, or the best row with a source: beside itself without one, or the baseline."""
    helped = [each for each in study.measures if each.arm.source_task]
    if not (target or helped) or (target and not target.arm.source_task):
        return f"No transfer was tried here: {_without_transfer(study, target)}"
    target = target or best_of(helped)
    alone = [
        each
        for each in study.measures
        if (each.arm.learner, each.arm.source_hours) == (target.arm.learner, 0)
    ]
    rivals = alone or [each for each in study.measures if each.arm is study.baseline]
    name = f"after {source_of(target.arm)}, {_named(target)}"
    if not rivals or rivals[0] is target:
        return f"There is no baseline to judge transfer by: {name} {_ended(target)}."
    rival = best_of(rivals)
    whole, last = (_Lead.of(study, target, rival, measure) for measure in ("area", "final"))
    opening = _OPENINGS.get((whole.sign, last.sign), "Transfer hurt here")
    return f"{opening}: {name} held the ball {_leads(study, target, rival)}." + _how_soon(
        study, target
    )


def _named(row: Measures) -> str:
    """Quoted, if it could run into the sentence."""
    name = printable(row.arm.name)
    return f"“{name}”" if " " in name else name


def _without_transfer(study: Study, target: Measures | None) -> str:
    row = target or best_of(study.measures)
    lead = " was the best row, and" if not target and study.measures[1:] else ""
    return f"{_named(row)}{lead} {_ended(row)}."


def _ended(row: Measures) -> str:
    return f"ended with a hold time of {readable(row, 'frozen_final') or readable(row, 'final')} s"


def _leads(study: Study, target: Measures, rival: Measures) -> str:
    whole, first, last = (
        _Lead.of(study, target, rival, each) for each in ("area", "start", "final")
    )
    start = "before any training" if study.is_frozen else f"in the first {study.window:.2g} h"
    end = "at the end" if study.is_frozen else "in the last"
    return (
        f"{whole} than {_named(rival)} over {study.hours:.3g} h ({first} {start}, and {last} {end})"
    )


def _how_soon(study: Study, target: Measures) -> str:
    """One run's crossing is too much a matter of luck for a headline."""
    total, due = (readable(target, name) for name in ("total_speed_up", "transfer_speed_up"))
    if not (total and study.baseline and target.keeps_threshold and target.arm.trials[1:]):
        return ""
    return (
        f" With the source's hours counted, it reached {study.threshold:.3g} s with a speed-up of"
        f" {total} over the baseline" + (f", of which {due} is due to transfer." if due else ".")
    )


@dataclass(frozen=True)
class _Lead:
    share: float
    sign: int  # 0 unless it is clear.

    @classmethod
    def of(cls, study: Study, target: Measures, rival: Measures, measure: str) -> Self:
        ours, theirs = (float(each.by_seed[measure].mean()) for each in (target, rival))
        share = ours / max(theirs, 1e-9) - 1
        for test in study.differences:
            pair = {id(test.first), id(test.second)}
            if test.measure == measure and pair == {id(target.arm), id(rival.arm)}:
                return cls(share, int(np.sign(share)) * (test.corrected_p < _CLEAR_P))
        span = study.hours if measure == "area" else study.window
        samples = [each.arm.trials[0].last_holds(study.hours, span) for each in (target, rival)]
        if min(map(len, samples)) < 2:
            return cls(share, 0)
        error = math.sqrt(sum(holds.var(ddof=1) / len(holds) for holds in samples))
        is_clear = abs(share) * samples[1].mean() > _CLEAR_ERRORS * error
        return cls(share, int(np.sign(share)) * bool(is_clear))

    def __str__(self) -> str:
        return f"{abs(self.share):.0%} {'longer' if self.share >= 0 else 'shorter'}"
