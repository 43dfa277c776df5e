"""A random generator (SplitMix64) small enough to live in a record, and so in a checkpoint."""

import numpy as np

from keepaway.core.compiled import kernel
from keepaway.core.geometry import compass
from keepaway.core.records import Record

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)


class Chance(Record):
    state: np.uint64


def seed_chance(chance: Chance, *entropy: int) -> None:
    chance.state = np.uint64(derived_seed(*entropy))


def derived_seed(*entropy: int) -> int:
    """Different `entropy` gives unrelated seeds, however alike the numbers are."""
    return int(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0])


@kernel
def uniform(chance: Chance) -> float:
    """A number in [0, 1)."""
    chance.state += _STEP
    bits = chance.state
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIX
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIX
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@kernel
def pick(chance: Chance, count: int) -> int:
    return int(uniform(chance) * count)


@kernel
def scatter(chance: Chance, radius: float) -> complex:
    """The server's noise: a uniform direction and a length uniform up to `radius`."""
    draw = uniform(chance) * 360.0
    direction = int(draw)
    return compass(direction) * ((draw - direction) * radius)
