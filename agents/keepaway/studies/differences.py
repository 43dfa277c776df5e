"""Tests of the differences between a table's rows."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from keepaway.core.records import Floats
from keepaway.studies.arms import Arm

TESTED = ("start", "final", "area")


class Difference(NamedTuple):
    """The first row's mean, less the second's."""

    first: Arm
    second: Arm
    measure: str
    difference: float
    paired_seeds: int  # 0 for Welch's test, which is for rows that share fewer than two seeds.
    p: float
    corrected_p: float = math.nan  # By Holm's method, for all the tests of its table.


def differences(rows: Sequence[tuple[Arm, Mapping[str, Floats]]]) -> list[Difference]:
    """Two-sided t-tests of every pair of rows. Each row has its measures by seed."""
    several = [(arm, values, _places(arm)) for arm, values in rows if len(arm.trials) > 1]
    found, statistics = [], []
    for (first, ours, our_seeds), (second, theirs, their_seeds) in itertools.combinations(
        several, 2
    ):
        shared = [(our_seeds[seed], their_seeds[seed]) for seed in our_seeds if seed in their_seeds]
        pairs = np.array(shared).T if len(shared) > 1 else None
        for name in TESTED:
            samples = [ours[name], theirs[name]]
            if pairs is not None:
                samples = [ours[name][pairs[0]] - theirs[name][pairs[1]]]
            difference = samples[0].mean() - sum(other.mean() for other in samples[1:])
            found.append(
                Difference(first, second, name, difference, len(shared) * (pairs is not None), 1.0)
            )
            statistics.append(_student(difference, samples))
    if not found:
        return []
    from scipy.stats import t  # Half a second that a single run need not pay.

    chances = 2 * t.sf(*np.array(statistics).T)
    return [
        each._replace(p=float(p), corrected_p=float(corrected))
        for each, p, corrected in zip(found, chances, holm(chances), strict=True)
    ]


def holm(chances: Floats) -> Floats:
    order, corrected = np.argsort(chances), np.empty_like(chances)
    corrected[order] = np.maximum.accumulate(chances[order] * np.arange(len(chances), 0, -1))
    return np.minimum(corrected, 1.0)


def _student(difference: float, samples: list[Floats]) -> tuple[float, float]:
    """|t|, and its degrees of freedom (Welch and Satterthwaite)."""
    squares = [own.var(ddof=1) / len(own) for own in samples]
    if not sum(squares):
        return math.inf if difference else 0.0, 1.0
    spread = sum(square**2 / (len(own) - 1) for square, own in zip(squares, samples, strict=True))
    return abs(difference) / math.sqrt(sum(squares)), sum(squares) ** 2 / spread


def _places(arm: Arm) -> dict[int, int]:
    """By seed. Runs on a real server may all have the same one, which then pairs nothing."""
    places = {trial.settings.get("seed"): place for place, trial in enumerate(arm.trials)}
    return {
        seed: places[seed] for seed in places if seed is not None and len(places) == len(arm.trials)
    }
