"""The tables that `tied` adds: few weights, which every decision trains."""

from dataclasses import replace

import numpy as np

from keepaway.learning.tables.layers import Layer
from keepaway.learning.tables.tiling import Tiling
from keepaway.learning.transfer.mappings import whole
from keepaway.rcss.game import Field, Task

_BASELINE_RATE = 1.8
_WIDER_METRES, _WIDER_DEGREES = 2.5, 2.0
_CENTRING, _MOST_CENTRING = 1.2, 0.33
_ONE_TILE = Tiling(tilings=1, tile_metres=100, tile_degrees=180)


def tied(layers: tuple[Layer, ...], field: Field, whole_rate: float) -> tuple[Layer, ...]:
    first, *borrowed = layers
    task, learners = first.task, len(first.table)
    coarse = first.tiling.widened(_WIDER_METRES, _WIDER_DEGREES)
    added = _baseline, _passes, _centring
    return (
        replace(first, rate=whole_rate),
        *borrowed,
        *(make(task, coarse, field, learners) for make in added),
    )


def _baseline(task: Task, tiling: Tiling, field: Field, learners: int) -> Layer:
    """All actions share it, so it takes up what the state is worth and leaves their order alone."""
    blank = Layer.blank(task, tiling, field, learners)
    mix = np.ones((1, task.keepers, 1))
    return replace(blank, table=blank.table[:, :, :1], mix=mix, rate=_BASELINE_RATE)


def _passes(task: Task, tiling: Tiling, field: Field, learners: int) -> Layer:
    """It values the holder and the takers with one team-mate at a time."""
    mates = task.keepers - 1
    mix = np.zeros((mates, task.keepers, 2))
    mix[:, 0, 0] = 1 / mates
    mix[range(mates), range(1, task.keepers), 1] = 1
    instances = tuple(whole(task)._replace(mates=(mate,)) for mate in range(mates))
    blank = Layer.blank(Task(2, task.takers), tiling, field, learners)
    return replace(blank, instances=instances, mix=mix)


def _centring(task: Task, tiling: Tiling, field: Field, learners: int) -> Layer:
    """One value for holding and one for passing, which move against the error.

    Wide tiles overlap so much that each pass's luck would shift all passes against holding, and a
    shift of a few cycles spoils the timing. This takes most of it back.
    """
    mix = np.zeros((1, task.keepers, 2))
    mix[0, 0, 0] = mix[0, 1:, 1] = 1
    smallest = Task(2, 1)
    blank = Layer.blank(smallest, _ONE_TILE, field, learners)
    return replace(
        blank,
        mix=mix,
        rate=_centring_rate(tiling, field),
        instances=(whole(task)._replace(mates=(0,), takers=(0,)),),
    )


def _centring_rate(tiling: Tiling, field: Field) -> float:
    """More than the tiles' overlap would diverge. That is least if states fill the whole field."""
    share = min(1.0, tiling.tile_metres / max(field.length, field.width))
    return -min(_MOST_CENTRING, _CENTRING * (share - share**2 / 3))


def refitted(layers: tuple[Layer, ...], field: Field) -> tuple[Layer, ...]:
    """For carrying on with `tied` tables, if that is what these are, on another field."""
    *rest, last = layers
    if last.rate >= 0 or not rest:
        return layers
    return (*rest, replace(last, rate=_centring_rate(rest[-1].tiling, field)))
