"""A value function as a sum of layers, each a table that is read at instances of its own task."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field as Limits

from keepaway.core.validation import Checked
from keepaway.learning.mappings import Instance, whole
from keepaway.rcss.game import Field, Task


class Tiling(Checked):
    tilings: Annotated[int, Limits(ge=1, le=64)] = 32
    tile_metres: Annotated[float, Limits(ge=1, le=100)] = 3.0
    tile_degrees: Annotated[float, Limits(ge=2, le=180)] = 10.0

    @property
    def cells_per_metre(self) -> float:
        return self.tilings / self.tile_metres

    @property
    def cells_per_degree(self) -> float:
        return self.tilings / self.tile_degrees

    def widened(self, factor: float) -> Self:
        metres, degrees = self.tile_metres * factor, self.tile_degrees * factor
        return self.model_copy(
            update={"tile_metres": min(metres, 100), "tile_degrees": min(degrees, 180)}
        )

    def cells(self, field: Field) -> int:
        diagonal = math.hypot(field.length, field.width)
        return 1 + int(max(diagonal * self.cells_per_metre, 180 * self.cells_per_degree))


@dataclass(frozen=True)
class Layer:
    task: Task
    tiling: Tiling
    table: NDArray[np.float32]  # By learner, variable, action and cell.
    instances: tuple[Instance, ...]
    mix: NDArray[np.float64]  # By instance, the value function's action, and the layer's own.
    rate: float  # Its share of the step size; 0 if it is frozen.

    @classmethod
    def blank(cls, task: Task, tiling: Tiling, field: Field, learners: int) -> Self:
        """A table of zeros over the whole of `task`."""
        table = np.zeros((learners, task.variables, task.keepers, tiling.cells(field)), np.float32)
        return cls(task, tiling, table, (whole(task),), np.eye(task.keepers)[np.newaxis], 1.0)


@dataclass(frozen=True)
class ValueFunction:
    """Q(s, a) for one task, in cycles. The first layer is over the whole task."""

    task: Task
    layers: tuple[Layer, ...]

    @property
    def learners(self) -> int:
        """One per keeper, or 1 if they share."""
        return len(self.layers[0].table)

    def mean(self) -> Self:
        """The mean of the keepers' value functions, frozen: Q'."""
        layers = tuple(
            replace(layer, table=layer.table.mean(axis=0, keepdims=True), rate=0.0)
            for layer in self.layers
        )
        return replace(self, layers=layers)
