"""A value function as a sum of layers, with what its keepers need to play as they learned to."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from keepaway.core.errors import InputError
from keepaway.core.records import Floats, allocate
from keepaway.decisions.scene import Scene
from keepaway.learning.tables.layers import Layer
from keepaway.learning.tables.laying_out import lay_out
from keepaway.learning.tables.tiles import Tiles, evaluate_states
from keepaway.learning.transfer.mappings import Mapping
from keepaway.rcss.game import Task


@dataclass(frozen=True)
class Origin:
    """How a value function was learned."""

    hours: float | None = None  # In all, those of its sources included.
    recipe: str | None = None  # The same for those that differ only in their seeds.


@dataclass(frozen=True)
class Guidance:
    """The rule that it was learned with. Keepers who still take advice would play worse without."""

    rule: str
    parameters: dict[str, Any] = field(default_factory=dict)
    source: ValueFunction | str | None = None  # A function is known only by its name.
    mapping: Mapping | None = None
    cycles: int = 0  # Of learning, for a rule that changes with time.


@dataclass(frozen=True)
class ValueFunction:
    """Q(s, a) for one task, in cycles. The first layer is over the whole task."""

    task: Task
    layers: tuple[Layer, ...]
    untrained: tuple[int, ...] = ()  # Keepers who have learned nothing, as when others played them.
    origin: Origin = Origin()
    guidance: Guidance | None = None
    positioning: Floats | None = None  # The weights of their tactics, unless those are hand-coded.

    @property
    def learners(self) -> int:
        """One per keeper, or 1 if they share."""
        return len(self.layers[0].table)

    @property
    def actions(self) -> int:
        """The task's, or one more."""
        return int(self.layers[0].table.shape[2])

    def values(self, states: ArrayLike, keeper: int | None = None) -> Floats:
        """Q in cycles, by state and action: one keeper's, or the mean of all who were trained."""
        rows, task = np.asarray(states, float), self.task
        if rows.shape[-1:] != (task.variables,) or not np.isfinite(rows).all():
            raise InputError(
                f"a state of {task} is {task.variables} finite numbers, and these are {rows.shape}"
            )
        if keeper is not None and keeper not in range(task.keepers):
            raise InputError(f"the keepers of {task} are 0 to {task.keepers - 1}, not {keeper!r}")
        tiles = self._mean_tiles if keeper is None else self._team_tiles
        flat = np.array(rows.reshape(-1, task.variables), order="C")
        values, learner = np.empty((len(flat), task.keepers)), (keeper or 0) % len(tiles.table)
        # The scratch arrays are this call's own, since threads may share a value function.
        own = Tiles(
            tiles.terms, tiles.table, tiles.states.copy(), tiles.cells.copy(), tiles.values.copy()
        )
        evaluate_states(own, learner, allocate(Scene), task.keepers - 1, task.takers, flat, values)
        return values.reshape(*rows.shape[:-1], task.keepers)

    @cached_property
    def _mean_tiles(self) -> Tiles:
        return self.mean()._laid_out()

    @cached_property
    def _team_tiles(self) -> Tiles:
        return self.for_whole_team()._laid_out()

    def _laid_out(self) -> Tiles:
        instances = (instance for layer in self.layers for instance in layer.instances)
        if any(len(instance.watched) < self.task.takers for instance in instances):
            raise InputError(
                "this Q file reads its source at instances with their own states, which a state of"
                f" {self.task} does not determine"
            )
        return lay_out(self.layers, 1, self.actions)

    def mean(self) -> Self:
        """The mean of the trained keepers' values of the task's own actions, frozen: Q'."""
        real = self.task.keepers
        layers = tuple(
            replace(
                layer,
                table=self._mean_table(layer)[:, :, :real],
                mix=layer.mix[:, :real, :real],
                rate=0.0,
            )
            for layer in self.layers
        )
        return replace(self, layers=layers, untrained=(), guidance=None)

    def moved_towards(self, other: Self, share: float) -> Self:
        """`other` has the same layers."""
        layers = tuple(
            replace(own, table=own.table + np.float32(share) * (theirs.table - own.table))
            for own, theirs in zip(self.layers, other.layers, strict=True)
        )
        return replace(other, layers=layers)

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
