"""One sentence on whether transfer helped in a single run."""

import math

from keepaway.studies.statistics import Measures, Study

_CLEAR = 2  # Standard errors over episodes.
# By whether transfer was clearly ahead (1), behind (-1) or neither, at the start and at the end.
_OPENINGS = {
    (1, 1): "Transfer helped here",
    (1, 0): "Transfer helped here at the start, and made no clear difference by the end",
    (1, -1): "Transfer helped here at the start, but hurt by the end",
    (0, 1): "Transfer helped here by the end",
    (0, 0): "Transfer made no clear difference here",
    (-1, 1): "Transfer hurt here at the start, but helped by the end",
}


def verdict(study: Study) -> str:
    """The study's first arm is the one in question."""
    target = study.measures[0]
    plain = next(each for each in study.measures if each.arm is study.baseline)
    if target is plain:
        return "No transfer was tried here: plain SARSA takes no source."
    name = target.arm.name.replace("advice", "ε-Advice")
    signs = tuple(_sign(target, plain, at, study.window) for at in (study.window, study.hours))
    source = f"{target.arm.source_hours:.3g} h of " if target.arm.source_hours else ""
    return (
        f"{_OPENINGS.get((signs[0], signs[1]), 'Transfer hurt here')}:"
        f" after {source}{target.arm.source_task}, {name} held the ball"
        f" {_change(target.start.mean, plain.start.mean)} than plain SARSA in the first"
        f" {study.window:.2g} h, and {_change(target.final.mean, plain.final.mean)} in the last."
    )


def _sign(target: Measures, plain: Measures, at: float, window: float) -> int:
    ours, theirs = (each.arm.trials[0].last_holds(at, window) for each in (target, plain))
    if min(len(ours), len(theirs)) < 2:
        return 0
    error = math.sqrt(ours.var(ddof=1) / len(ours) + theirs.var(ddof=1) / len(theirs))
    lead = ours.mean() - theirs.mean()
    return int(lead > _CLEAR * error) - int(lead < -_CLEAR * error)


def _change(ours: float, theirs: float) -> str:
    return f"{abs(ours / theirs - 1):.0%} {'longer' if ours >= theirs else 'shorter'}"
