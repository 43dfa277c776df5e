"""Tactics: how one side plays without the ball, and the small network that may choose for it.

The network scores each option from the same few features, so it fits teams of any size.
"""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np

from keepaway.core.compiled import kernel
from keepaway.core.digests import digest
from keepaway.core.errors import InputError
from keepaway.core.records import Floats, Record, as_array
from keepaway.learning.methods import HAND_CODED, LEARNED

SKILLS, FEATURES, HIDDEN = 12, 16, 6
OPTIONS = 32  # A round number lets the processor score them in whole vectors.
_SIZES = {"skills": SKILLS, "direct": FEATURES, "outputs": HIDDEN, "hidden": HIDDEN * FEATURES}
WEIGHTS = sum(_SIZES.values())
_LARGEST = 1e4

Column = list[np.float32]  # One number for each option.


class Tactics(Record):
    policy: int
    skills: Annotated[list[float], SKILLS]  # Adjustments to the hand-coded skills; 0 for none.
    direct: Annotated[list[np.float32], FEATURES]
    outputs: Annotated[list[np.float32], HIDDEN]
    hidden: Annotated[list[list[np.float32]], HIDDEN, FEATURES]


class Options(Record):
    """Scratch for one decision."""

    features: Annotated[list[list[np.float32]], FEATURES, OPTIONS]
    scores: Annotated[list[np.float32], OPTIONS]
    # Where each option lies, for whoever works the features out.
    x: Annotated[list[np.float32], OPTIONS]
    y: Annotated[list[np.float32], OPTIONS]


@dataclass(frozen=True)
class Tactic:
    name: str
    policy: int = HAND_CODED
    weights: Floats | None = None

    @classmethod
    def learned(cls, name: str, weights: Any) -> Self:
        return cls(name, LEARNED, checked_weights(weights, name))

    @property
    def content(self) -> str:
        return self.name if self.weights is None else digest(self.weights.tobytes())

    def set_up(self, tactics: Tactics) -> None:
        tactics.policy = self.policy
        if self.weights is not None:
            parts = np.split(self.weights, np.cumsum(list(_SIZES.values()))[:-1])
            for name, part in zip(_SIZES, parts, strict=True):
                as_array(getattr(tactics, name)).flat[:] = part


def checked_weights(weights: Any, origin: object) -> Floats:
    if (
        np.shape(weights) != (WEIGHTS,)
        or weights.dtype != float
        or not all(abs(weights) < _LARGEST)
    ):
        raise InputError(f"{origin}: its tactics are not {WEIGHTS} moderate numbers")
    checked: Floats = weights
    return checked


def first_weights(rng: np.random.Generator) -> Floats:
    """They change nothing yet. The hidden units differ, so that a search can tell them apart."""
    weights = np.zeros(WEIGHTS)
    weights[-_SIZES["hidden"] :] = rng.normal(0, 0.5, _SIZES["hidden"])
    return weights


@kernel
def best_option(tactics: Tactics, options: Options, count: int) -> int:
    """Add the network's scores to those that `options` holds."""
    scores, features = options.scores, options.features
    for option in range(OPTIONS):
        scores[option] += _weighted(tactics.direct, features, option)
    for unit in range(HIDDEN):
        weights, output = tactics.hidden[unit], tactics.outputs[unit]
        for option in range(OPTIONS):
            scores[option] += output * max(np.float32(0), _weighted(weights, features, option))
    return highest(scores, count)


@kernel
def highest(scores: Column, count: int) -> int:
    best, most = 0, scores[0]
    for option in range(count):
        best, most = option if scores[option] > most else best, max(scores[option], most)
    return best


@kernel
def _weighted(weights: list[np.float32], features: list[Column], option: int) -> np.float32:
    total = np.float32(0)
    for feature in range(FEATURES):
        total += weights[feature] * features[feature][option]
    return total
