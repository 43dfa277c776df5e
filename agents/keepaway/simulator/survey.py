"""How objects lie from one point, worked out eight at once in single precision."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy import float32 as single

from keepaway.core.compiled import kernel
from keepaway.core.geometry import DEGREES_PER_RADIAN, bearing_in, rounded, wrap_in
from keepaway.core.records import Record
from keepaway.rcss.landmarks import FLAG_POSITIONS

_LANES = 8
FIRST_FLAG = 24  # The players come first, and then the ball.
_PLACES = FIRST_FLAG + 56


class Survey(Record):
    """The objects that were marked, and how each looks from the latest eye."""

    x: Annotated[list[single], _PLACES]
    y: Annotated[list[single], _PLACES]
    vel_x: Annotated[list[single], _PLACES]
    vel_y: Annotated[list[single], _PLACES]
    courses: Annotated[list[single], _PLACES]
    distances: Annotated[list[single], _PLACES]
    directions: Annotated[list[single], _PLACES]
    recessions: Annotated[list[single], _PLACES]  # In fiftieths of the distance.
    turnings: Annotated[list[single], _PLACES]  # In tenths of a degree.


class Eye(NamedTuple):
    pos: complex
    vel: complex
    facing: float
    half_cone: float


@kernel
def mark(survey: Survey, place: int, pos: complex, vel: complex) -> None:
    survey.x[place], survey.y[place] = single(pos.real), single(pos.imag)
    survey.vel_x[place], survey.vel_y[place] = single(vel.real), single(vel.imag)


def mark_flags(survey: Survey) -> None:
    flags = slice(FIRST_FLAG, FIRST_FLAG + len(FLAG_POSITIONS))
    survey.x[flags], survey.y[flags] = FLAG_POSITIONS.real, FLAG_POSITIONS.imag


@kernel
def take_courses(survey: Survey, count: int) -> None:
    for first in range(0, count, _LANES):
        for lane in range(_LANES):
            at = first + lane
            survey.courses[at] = bearing_in(single, survey.vel_x[at], survey.vel_y[at])


@kernel
def take_bearings(survey: Survey, start: int, count: int, eye: Eye) -> None:
    for first in range(start, start + count, _LANES):
        for lane in range(_LANES):
            at = first + lane
            x, y = survey.x[at] - single(eye.pos.real), survey.y[at] - single(eye.pos.imag)
            square = x * x + y * y
            survey.distances[at] = np.sqrt(square)
            survey.directions[at] = wrap_in(single, bearing_in(single, x, y) - single(eye.facing))
            scale = single(1) / (square + single(1e-12))
            vel_x = (survey.vel_x[at] - single(eye.vel.real)) * scale
            vel_y = (survey.vel_y[at] - single(eye.vel.imag)) * scale
            survey.recessions[at] = rounded((x * vel_x + y * vel_y) * single(50))
            survey.turnings[at] = rounded((x * vel_y - y * vel_x) * single(DEGREES_PER_RADIAN * 10))
