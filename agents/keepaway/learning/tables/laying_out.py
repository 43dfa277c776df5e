"""Layers as the arrays that compiled code reads."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from keepaway.core.records import allocate, as_array, view
from keepaway.decisions.scene import set_lineup
from keepaway.learning.tables.layers import Layer
from keepaway.learning.tables.tiles import Term, Tiles


def rows_of(layers: Sequence[Layer]) -> list[slice]:
    ends = np.cumsum([0, *(layer.table.shape[1] * layer.table.shape[2] for layer in layers)])
    return [slice(start, end) for start, end in pairwise(ends)]


def lay_out(layers: Sequence[Layer], outputs: int, actions: int) -> Tiles:
    """Each layer's instances are dealt out evenly, in order, to the outputs."""
    spans = rows_of(layers)
    shape = (
        max((len(layer.table) for layer in layers), default=1),
        spans[-1].stop if layers else 0,
        max((layer.table.shape[-1] for layer in layers), default=0),
    )
    table = np.zeros(shape, np.float32)
    terms = allocate(Term, sum(len(layer.instances) for layer in layers))
    index = 0
    for layer, rows in zip(layers, spans, strict=True):
        learners, variables, own_actions, cells = layer.table.shape
        table[:, rows, :cells] = layer.table.reshape(learners, -1, cells)
        for place, (instance, mix) in enumerate(zip(layer.instances, layer.mix, strict=True)):
            term, index = view(terms, index), index + 1
            set_lineup(term.lineup, *instance)
            term.output = place * outputs // len(layer.instances)
            term.first_row, term.variables, term.actions = rows.start, variables, own_actions
            term.tilings, term.last_cell, term.rate = layer.tiling.tilings, cells - 1, layer.rate
            term.cells_per_metre = layer.tiling.cells_per_metre
            term.cells_per_degree = layer.tiling.cells_per_degree
            as_array(term.mix)[:actions, :own_actions] = mix
    most_variables = max((layer.task.variables for layer in layers), default=0)
    cells_by_term = np.zeros((len(terms), most_variables), np.int64)
    states = np.zeros(cells_by_term.shape)
    return Tiles(terms, table, states, cells_by_term, np.zeros((outputs, actions)))
