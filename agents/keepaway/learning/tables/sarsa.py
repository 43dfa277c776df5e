"""Linear SARSA(λ) over macro-actions, undiscounted (Stone, Sutton and Kuhlmann 2005)."""

from typing import NamedTuple

import numpy as np

from keepaway.core.compiled import kernel
from keepaway.core.records import Integers, Singles
from keepaway.learning.tables.tiles import (
    Term,
    Tiles,
    gradient,
    prefetch_window,
    raise_window,
    row_of,
)

_AHEAD = 8  # Variables. A processor drops hints that come all at once.
_NEGLIGIBLE = np.float32(1e-12)  # Decaying further would reach slow subnormal numbers.


class Traces(NamedTuple):
    """One keeper's traces by row and cell: of each weight, and summed as tables are."""

    weights: Singles
    sums: Singles


@kernel
def nudge(tiles: Tiles, learner: int, cells: Integers, action: int, step: float) -> None:
    """The update for λ = 0: move only the weights of the last decision."""
    for index in range(len(tiles.terms)):
        term = tiles.terms[index]
        for own in range(term.actions):
            amount = step * gradient(term, action, own)
            for variable in range(term.variables if amount != 0.0 else 0):
                prefetch_window(tiles.table[learner], term, cells[index], variable + _AHEAD, own)
                row = tiles.table[learner, row_of(term, variable, own)]
                raise_window(row, term, cells[index, variable], amount)


@kernel
def replace_traces(traces: Traces, terms: list[Term], cells: Integers, action: int) -> None:
    """Reset the traces of the active tiles: to their gradient for `action`, else to zero."""
    for index in range(len(terms)):
        term = terms[index]
        for variable in range(term.variables if term.rate != 0.0 else 0):
            for own in range(term.actions):
                _clear_window(traces, term, row_of(term, variable, own), cells[index, variable])
    for index in range(len(terms)):
        term = terms[index]
        for own in range(term.actions):
            amount = gradient(term, action, own)
            for variable in range(term.variables if amount != 0.0 else 0):
                row, cell = row_of(term, variable, own), cells[index, variable]
                raise_window(traces.sums[row], term, cell, amount)
                for weight in range(cell, cell + term.tilings):
                    traces.weights[row, weight] += amount


@kernel
def _clear_window(traces: Traces, term: Term, row: int, cell: int) -> None:
    """A cell's sum covers the weights from its own on, so it loses a running part of the window."""
    weights, sums = traces.weights[row], traces.sums[row]
    lost = 0.0
    for offset in range(term.tilings):
        lost += weights[cell + offset]
        if cell + offset - term.tilings + 1 >= 0:
            sums[cell + offset - term.tilings + 1] -= lost
    for offset in range(term.tilings):
        lost -= weights[cell + offset]
        weights[cell + offset] = 0.0
        if cell + offset + 1 <= term.last_cell:
            sums[cell + offset + 1] -= lost


@kernel
def follow_traces(table: Singles, traces: Traces, step: float, decay: float) -> None:
    """Move every weight by its trace, then let the traces decay."""
    amount, factor, zero = np.float32(step), np.float32(decay), np.float32(0.0)
    for row in range(table.shape[0]):
        values, sums, weights = table[row], traces.sums[row], traces.weights[row]
        for cell in range(len(values)):
            values[cell] += amount * sums[cell]
            sums[cell] = sums[cell] * factor if abs(sums[cell]) > _NEGLIGIBLE else zero
        for cell in range(len(weights)):
            weights[cell] = weights[cell] * factor if abs(weights[cell]) > _NEGLIGIBLE else zero
