"""Points and vectors are complex numbers; angles are in degrees, as on the server.

Multiplying by a unit vector rotates. Trigonometry is by table and polynomial, which is several
times faster than the C library's and the same on every machine.
"""

import math

import numpy as np

from keepaway.core.compiled import kernel

RADIANS_PER_DEGREE = math.pi / 180
DEGREES_PER_RADIAN = 180 / math.pi

# From -1024 to 1023 degrees, indexed by the low bits, which is quicker than a remainder.
_COMPASS = np.exp(1j * np.radians(np.roll(np.arange(-1024, 1024), 1024))).round(12)


@kernel
def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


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
    return vector if squared(vector) <= longest * longest else along(vector) * longest


@kernel
def wrap(angle: float) -> float:
    """The same direction, within half a turn of zero."""
    return angle - 360.0 * round(angle * (1.0 / 360.0))


@kernel
def compass(whole_degrees: int) -> complex:
    direction: complex = _COMPASS[whole_degrees & 2047]
    return direction


@kernel
def unit(angle: float) -> complex:
    whole = round(angle)
    rest = (angle - whole) * RADIANS_PER_DEGREE
    return compass(whole) * complex(1.0 - 0.5 * rest * rest, rest - rest * rest * rest * (1 / 6))


@kernel
def bearing(vector: complex) -> float:
    """The direction of `vector`, to 1e-6 degrees (Abramowitz and Stegun 4.4.49)."""
    x, y = abs(vector.real), abs(vector.imag)
    slope = (x if x < y else y) / ((y if x < y else x) + 1e-300)
    s2 = slope * slope
    s4 = s2 * s2
    low = (1.0 - 0.3333314528 * s2) + (0.1999355085 - 0.1420889944 * s2) * s4
    high = (0.1065626393 - 0.0752896400 * s2) + (0.0429096138 - 0.0161657367 * s2) * s4
    angle = (low + (high + 0.0028662257 * s4 * s4) * (s4 * s4)) * (slope * DEGREES_PER_RADIAN)
    angle = 90.0 - angle if x < y else angle
    angle = 180.0 - angle if vector.real < 0.0 else angle
    return -angle if vector.imag < 0.0 else angle
