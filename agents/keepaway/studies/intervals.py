"""Means with 95% bootstrap intervals over seeds."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from keepaway.core.records import Floats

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


def estimate(statistic: Callable[..., Any], *samples: Floats) -> Estimate:
    """Each sample is by seed, and may hold a curve for each. `statistic` is given their means."""

    def of_seeds(*chosen: Any, axis: int) -> Any:
        pairs = zip(samples, chosen, strict=True)
        return statistic(
            *(own[seeds.astype(int)].mean(axis=seeds.ndim - 1) for own, seeds in pairs)
        )

    seeds = [np.arange(len(own), dtype=float) for own in samples]
    value = float(of_seeds(*seeds, axis=0))
    if min(map(len, samples)) < 2:
        return Estimate(value)
    return Estimate(value, *map(float, _interval(of_seeds, seeds)))


def mean_of(sample: Floats) -> Estimate:
    return estimate(lambda mean: mean, sample)


def band(curves: Floats) -> Band:
    mean = curves.mean(axis=0)
    has_spread = len(curves) > 1 and curves.any()
    return Band(mean, *(_interval(np.mean, [curves]) if has_spread else (mean, mean)))


def _interval(statistic: Callable[..., Any], samples: Sequence[Floats]) -> Any:
    from scipy.stats import bootstrap  # Half a second that a single run need not pay.

    result = bootstrap(
        samples, statistic, n_resamples=_RESAMPLES, batch=250, axis=0, method="percentile", rng=0
    )
    return result.confidence_interval
