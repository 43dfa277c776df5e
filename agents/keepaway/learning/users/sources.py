"""Q' as any Python function from instances' states to their action values."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from keepaway.core.digests import digest
from keepaway.core.errors import InputError, users_code
from keepaway.core.records import Floats
from keepaway.learning.tables.value_function import Origin, ValueFunction
from keepaway.rcss.game import Task

_PROBES = 16


@dataclass(frozen=True)
class SourceFunction:
    name: str
    function: Callable[[Floats], Any]
    task: Task
    origin: Origin = field(default_factory=Origin)

    @property
    def title(self) -> str:
        return f"the source {self.name}"

    def values(self, states: Floats) -> Floats:
        with users_code(self.title):
            values = np.asarray(self.function(states), float)
        if values.shape != (len(states), self.task.keepers) or not np.isfinite(values).all():
            raise InputError(
                f"{self.title} must give {self.task.keepers} finite values for each of"
                f" {len(states)} states of {self.task}, and gave {values!r:.60} of shape"
                f" {values.shape}"
            )
        return values

    def fingerprint(self) -> str:
        """By its answers, since a network's weights are not in its code."""
        states = np.random.default_rng(0).uniform(0, 20, (_PROBES, self.task.variables))
        return digest(self.values(states).astype(np.float32).tobytes())


type Source = ValueFunction | SourceFunction
