"""A value function as a sum of layers, each a table that is read at instances of its own task."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from keepaway.learning.tables.tiling import Tiling
from keepaway.learning.transfer.mappings import Instance, Mapping, whole
from keepaway.rcss.game import Field, Task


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
class Origin:
    """How a value function was learned."""

    hours: float | None = None  # In all, those of its sources included.
    recipe: str | None = None  # The same for those that differ only in their seeds.


@dataclass(frozen=True)
class Guidance:
    """What a rule consults beside Q. Keepers who still take advice would play worse without it."""

    method: str  # Whose rule it is.
    source: "ValueFunction"
    mapping: Mapping


@dataclass(frozen=True)
class ValueFunction:
    """Q(s, a) for one task, in cycles. The first layer is over the whole task."""

    task: Task
    layers: tuple[Layer, ...]
    untrained: tuple[int, ...] = ()  # Keepers who have learned nothing, as when others played them.
    origin: Origin = Origin()
    guidance: Guidance | None = None

    @property
    def learners(self) -> int:
        """One per keeper, or 1 if they share."""
        return len(self.layers[0].table)

    def mean(self) -> Self:
        """The mean of the trained keepers' value functions, frozen: Q'."""
        layers = tuple(
            replace(layer, table=self._mean_table(layer), rate=0.0) for layer in self.layers
        )
        return replace(self, layers=layers, untrained=(), guidance=None)

    def for_whole_team(self) -> Self:
        """With that mean for each keeper who has learned nothing."""
        layers = tuple(replace(layer, table=layer.table.copy()) for layer in self.layers)
        for layer in layers:
            if len(layer.table) > 1:
                layer.table[list(self.untrained)] = self._mean_table(layer)
        return replace(self, layers=layers)

    def _mean_table(self, layer: Layer) -> NDArray[np.float32]:
        trained = [keeper for keeper in range(len(layer.table)) if keeper not in self.untrained]
        mean: NDArray[np.float32] = layer.table[trained or slice(None)].mean(0, keepdims=True)
        return mean
