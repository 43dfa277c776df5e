"""A layer of a value function: a table that is read at instances of its own task."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from keepaway.learning.tables.tiling import Tiling
from keepaway.learning.transfer.mappings import Instance, whole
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
    def blank(
        cls, task: Task, tiling: Tiling, field: Field, learners: int, extra_actions: int = 0
    ) -> Self:
        """A table of zeros over the whole of `task`."""
        actions = task.keepers + extra_actions
        table = np.zeros((learners, task.variables, actions, tiling.cells(field)), np.float32)
        return cls(task, tiling, table, (whole(task),), np.eye(actions)[np.newaxis], 1.0)
