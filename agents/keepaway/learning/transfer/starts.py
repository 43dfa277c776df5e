"""Starts: which layers the target's value function begins with. And Q' for rules to consult."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from keepaway.learning.methods import Start
from keepaway.learning.tables.layers import Layer
from keepaway.learning.tables.tiling import Tiling
from keepaway.learning.tables.value_function import ValueFunction
from keepaway.learning.transfer.mappings import Instance, Mapping, check_count
from keepaway.learning.users.sources import Source, SourceFunction
from keepaway.rcss.game import Field, StateLayout, Task


@dataclass(frozen=True)
class Advisor:
    """Q' at each instance of a mapping. Each layer lists its terms instance by instance."""

    layers: tuple[Layer, ...]
    instances: tuple[Instance, ...]
    function: SourceFunction | None = None  # Then the layers only gather the instances' states.


def advisor(source: Source, mapping: Mapping) -> Advisor:
    if isinstance(source, SourceFunction):
        blank = Layer.blank(source.task, Tiling(tilings=1), Field(), 1)
        return replace(advisor(ValueFunction(source.task, (blank,)), mapping), function=source)
    layers = tuple(
        replace(
            layer,
            instances=_within(mapping, layer),
            mix=np.tile(layer.mix, (len(mapping.instances), 1, 1)),
        )
        for layer in source.mean().layers
    )
    return Advisor(layers, mapping.instances)


def starting_layers(
    start: Start, blank: Layer, source: ValueFunction | None, mapping: Mapping | None
) -> tuple[Layer, ...]:
    """`tied` then adds its tables to those of a prior."""
    layers: tuple[Layer, ...] = (blank,)
    if source and mapping and start == "copy":
        layers = (
            carry_on(blank, source) if source.task == blank.task else copy(blank, source, mapping)
        )
    elif source and mapping:
        layers = prior(blank, source, mapping)
    return layers


def copy(blank: Layer, source: ValueFunction, mapping: Mapping) -> tuple[Layer, ...]:
    """Weight copying (Taylor, Stone and Liu 2007) through a mapping of one instance."""
    (instance,) = mapping.instances
    first, *borrowed = source.mean().layers
    variables = _source_variables(mapping.target, mapping.source, instance)
    table = first.table[:, variables][:, :, _source_actions(mapping.target, instance)]
    copied = _retiled(blank, table, first.tiling)
    return (copied, *(_mean_over(mapping, layer) for layer in borrowed))


def carry_on(blank: Layer, source: ValueFunction) -> tuple[Layer, ...]:
    """A warm start in the same task. Each keeper keeps its own tables, unless all now share."""
    own = source.for_whole_team() if len(blank.table) > 1 else source.mean()
    layers = [
        replace(
            layer,
            table=np.broadcast_to(layer.table, (len(blank.table), *layer.table.shape[1:])).copy(),
            rate=before.rate,
        )
        if before.rate
        else layer
        for layer, before in zip(own.layers, source.layers, strict=True)
    ]
    first = layers[0]
    retiled = _retiled(blank, first.table[:, :, : blank.task.keepers], first.tiling)
    return (replace(retiled, rate=first.rate), *layers[1:])


def _retiled(blank: Layer, table: NDArray[np.float32], tiling: Tiling) -> Layer:
    """The source may have been tiled otherwise, or trained on another field."""
    angles = blank.task.layout.angles
    middles = np.arange(blank.table.shape[-1]) + 0.5
    copied = np.empty_like(blank.table)
    for rows, stretch in (
        (slice(angles), tiling.cells_per_metre / blank.tiling.cells_per_metre),
        (slice(angles, None), tiling.cells_per_degree / blank.tiling.cells_per_degree),
    ):
        cells = (middles * stretch).astype(int)
        copied[:, rows] = table[:, rows].take(cells, axis=-1, mode="clip")
    return replace(blank, table=copied)


def prior(blank: Layer, source: ValueFunction, mapping: Mapping) -> tuple[Layer, ...]:
    """A learned term on the frozen mean of Q' over the instances that contain each action.

    With a mapping of one instance this is Q-value reuse (Taylor, Stone and Liu 2007).
    """
    return (blank, *(_mean_over(mapping, layer) for layer in source.mean().layers))


def _within(mapping: Mapping, layer: Layer) -> tuple[Instance, ...]:
    """A source layer's instances in terms of the target's players."""
    check_count(len(mapping.instances) * len(layer.instances), "the chain of sources")
    return tuple(
        Instance(
            tuple(outer.mates[mate] for mate in inner.mates),
            tuple(outer.takers[taker] for taker in inner.takers),
            # What watched the whole source task watches whatever stands for that.
            outer.watched
            if len(inner.watched) == mapping.source.takers
            else tuple(outer.takers[taker] for taker in inner.watched),
        )
        for outer in mapping.instances
        for inner in layer.instances
    )


def _mean_over(mapping: Mapping, layer: Layer) -> Layer:
    """A source layer as a layer of the target. An instance that arises twice is read once."""
    shares = np.zeros((len(mapping.instances), mapping.target.keepers, mapping.source.keepers))
    for share, instance in zip(shares, mapping.instances, strict=True):
        share[instance.actions, range(mapping.source.keepers)] = 1
    shares[:, ~shares.any(axis=(0, 2)), -1] = 1  # A pass in no instance takes the last one's role.
    if layer.table.shape[2] == 1:  # It values the state alone, and so must favour no action.
        shares[:] = 1
    shares /= shares.sum(axis=(0, 2), keepdims=True)
    instances = _within(mapping, layer)
    mixes = (share @ mix for share in shares for mix in layer.mix)
    merged: dict[Instance, NDArray[np.float64]] = defaultdict(lambda: np.zeros(()))
    for instance, mix in zip(instances, mixes, strict=True):
        merged[instance] = merged[instance] + mix
    return replace(layer, instances=tuple(merged), mix=np.array(list(merged.values())))


def _roles(count: int, chosen: tuple[int, ...]) -> list[int]:
    """The source player that each target player stands for; the last, if it was not chosen."""
    return [chosen.index(rank) if rank in chosen else len(chosen) - 1 for rank in range(count)]


def _source_actions(target: Task, instance: Instance) -> list[int]:
    return [0, *(role + 1 for role in _roles(target.keepers - 1, instance.mates))]


def _source_variables(target: Task, source: Task, instance: Instance) -> list[int]:
    mates = np.array(_roles(target.keepers - 1, instance.mates))
    takers = np.array(_roles(target.takers, instance.takers))
    variables = [0] * target.variables
    for block in StateLayout._fields[:-1]:
        roles = takers if block.startswith("takers") else mates
        start = getattr(target.layout, block)
        variables[start : start + len(roles)] = getattr(source.layout, block) + roles
    return variables
