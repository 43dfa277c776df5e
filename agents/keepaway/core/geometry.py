"""Points and vectors are complex numbers; angles are in degrees, as on the server.

Multiplying by a unit vector rotates. Trigonometry is by table and polynomial, which is several
times faster than the C library's and the same on every machine.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from keepaway.core.compiled import kernel

# np.float64, or np.float32 for eight numbers at once. Any plain constant would make them double.
type Precision = Callable[[float], Any]

RADIANS_PER_DEGREE = math.pi / 180
DEGREES_PER_RADIAN = 180 / math.pi

# From -1024 to 1023 degrees, indexed by the low bits, which is quicker than a remainder.
_COMPASS = np.exp(1j * np.radians(np.roll(np.arange(-1024, 1024), 1024))).round(12)


@kernel
def clamp(value: float, low: float, high: float) -> float:
    return max(low, min(value, high))


@kernel
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@kernel
def cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@kernel
def squared(vector: complex) -> float:
    return vector.real * vector.real + vector.imag * vector.imag


@kernel
def length(vector: complex) -> float:
    return math.sqrt(squared(vector))


@kernel
def along(vector: complex) -> complex:
    """The unit vector in the same direction."""
    size = length(vector)
    return vector * (1.0 / size) if size > 1e-9 else 1.0 + 0.0j


@kernel
def limit(vector: complex, longest: float) -> complex:
    return vector if squared(vector) <= longest * longest else vector * (longest / length(vector))


@kernel
def rounded[Real: (float, np.float32)](value: Real) -> Real:
    """`round` would go through an integer, which costs more than the rounding."""
    whole: Real = np.rint(value)
    return whole


@kernel
def wrap(angle: float) -> float:
    """The same direction, within half a turn of zero."""
    return wrap_in(np.float64, angle)


@kernel
def wrap_in[Real: (float, np.float32)](real: Precision, angle: Real) -> Real:
    turns: Real = real(360) * rounded(angle * real(1 / 360))
    return angle - turns


@kernel
def compass(whole_degrees: int) -> complex:
    direction: complex = _COMPASS[whole_degrees & 2047]
    return direction


@kernel
def unit(angle: float) -> complex:
    whole = rounded(angle)
    rest = (angle - whole) * RADIANS_PER_DEGREE
    return compass(int(whole)) * complex(
        1.0 - 0.5 * rest * rest, rest - rest * rest * rest * (1 / 6)
    )


@kernel
def bearing(vector: complex) -> float:
    return bearing_in(np.float64, vector.real, vector.imag)


@kernel
def bearing_in[Real: (float, np.float32)](real: Precision, right: Real, down: Real) -> Real:
    """A direction, to 1e-6 degrees if the precision allows (Abramowitz and Stegun 4.4.49)."""
    x, y = abs(right), abs(down)
    slope = (x if x < y else y) / ((y if x < y else x) + real(1e-30))
    s2 = slope * slope
    s4 = s2 * s2
    s8 = s4 * s4
    low = (real(1) - real(0.3333314528) * s2) + (real(0.1999355085) - real(0.1420889944) * s2) * s4
    high = real(0.1065626393) - real(0.0752896400) * s2
    high += (real(0.0429096138) - real(0.0161657367) * s2) * s4
    angle: Real = (low + (high + real(0.0028662257) * s8) * s8) * (slope * real(DEGREES_PER_RADIAN))
    angle = real(90) - angle if x < y else angle
    angle = real(180) - angle if right < real(0) else angle
    return -angle if down < real(0) else angle
