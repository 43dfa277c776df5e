"""Tile coding with one-dimensional tilings, evaluated over instances.

n evenly offset tilings of a variable equal a window of n adjacent weights on a grid of 1/n tile.
A table keeps, for each cell of that grid, the sum of its window. So reading a variable is one
look-up, and raising its n active weights raises the cells around it by a triangle.

A value function is a sum of terms. A term reads one table at the state of one instance, and mixes
that table's action values into the task's. Plain SARSA has one term; transfer adds more.
"""

from typing import Annotated, NamedTuple

import numpy as np

from keepaway.core.compiled import entry, kernel
from keepaway.core.geometry import clamp
from keepaway.core.prefetching import prefetch
from keepaway.core.records import Floats, Integers, Record, Singles
from keepaway.decisions.pending import MAX_VALUES
from keepaway.decisions.scene import Lineup, Scene, fill_state, scene_of
from keepaway.learning.tables.tiling import MAX_TILINGS, Tiling

_AT_ONCE = 3  # Actions, so that their reads wait for memory side by side.
_CACHED_VARIABLES = 30  # The tables of a larger task outgrow the processor's caches.
_CELLS_PER_LINE = 16
_USUAL_TILINGS = Tiling().tilings
# From the middle. To look these up is quicker than to convert integers.
_APART = abs(np.arange(-MAX_TILINGS, MAX_TILINGS, dtype=np.float32))


class Term(Record):
    lineup: Lineup
    output: int  # The row of `Tiles.values` that it adds to.
    first_row: int  # Its table's rows follow, by variable and then by action.
    variables: int
    actions: int
    tilings: int
    last_cell: int
    cells_per_metre: float
    cells_per_degree: float
    rate: float  # Its share of the step size; 0 for a frozen table.
    # By Q's action, then its own, and zero beyond those.
    mix: Annotated[list[list[float]], MAX_VALUES, MAX_VALUES + _AT_ONCE]


class Tiles(NamedTuple):
    terms: list[Term]
    table: Singles  # By learner, row and cell.
    states: Floats  # Of the latest evaluation, by term and variable.
    cells: Integers  # Likewise.
    values: Floats  # Of the latest evaluation, by output and action.


@kernel
def row_of(term: Term, variable: int, action: int) -> int:
    return term.first_row + variable * term.actions + action


@kernel
def evaluate(tiles: Tiles, learner: int, scene: Scene) -> None:
    """Fill `tiles.states`, `tiles.cells` and `tiles.values`."""
    outputs, actions = tiles.values.shape
    for output in range(outputs):
        for action in range(actions):
            tiles.values[output, action] = 0.0
    for index in range(len(tiles.terms)):
        term, state, cells = tiles.terms[index], tiles.states[index], tiles.cells[index]
        first_angle = fill_state(state, scene, term.lineup).angles
        per_metre, per_degree, last = term.cells_per_metre, term.cells_per_degree, term.last_cell
        for variable in range(term.variables):
            scale = per_metre if variable < first_angle else per_degree
            # Only 32-bit integers are converted in whole vectors.
            cells[variable] = np.int32(clamp(state[variable] * scale, 0.0, float(last)))
        for own in range(0, term.actions, _AT_ONCE):
            first, second, third = _read(tiles.table[learner], term, cells, own)
            for action in range(actions):
                mix, value = term.mix[action], tiles.values[term.output, action]
                value = value + mix[own] * first + mix[own + 1] * second + mix[own + 2] * third
                tiles.values[term.output, action] = value


@entry
def evaluate_states(
    tiles: Tiles,
    learner: int,
    scenes: list[Scene],
    mates: int,
    takers: int,
    states: Floats,
    values: Floats,
) -> None:
    for row in range(len(states)):
        scene_of(scenes[0], states[row], mates, takers)
        evaluate(tiles, learner, scenes[0])
        for action in range(values.shape[1]):
            values[row, action] = tiles.values[0, action]


@kernel
def value_at(tiles: Tiles, learner: int, cells: Integers, action: int) -> float:
    """The present value of an action in a state that was evaluated earlier."""
    value = 0.0
    for index in range(len(tiles.terms)):
        term = tiles.terms[index]
        for own in range(term.actions):
            if term.mix[action][own] != 0.0:
                read = _read(tiles.table[learner], term, cells[index], own)[0]
                value += term.mix[action][own] * read
    return value


@kernel
def _read(table: Singles, term: Term, cells: Integers, action: int) -> tuple[float, float, float]:
    """The values of this action and the next two. The last stands in for any beyond it."""
    first = second = third = np.float32(0)
    for variable in range(term.variables):
        cell = cells[variable]
        first += table[row_of(term, variable, action), cell]
        second += table[row_of(term, variable, min(action + 1, term.actions - 1)), cell]
        third += table[row_of(term, variable, min(action + 2, term.actions - 1)), cell]
    return float(first), float(second), float(third)


@kernel
def gradient(term: Term, action: int, own: int) -> float:
    """How much each active weight moves per unit of step: α is spread over the active tiles."""
    return term.rate * term.mix[action][own] / (term.variables * term.tilings)


@kernel
def raise_window(sums: Singles, term: Term, cell: int, amount: float) -> None:
    """Add `amount` to each weight that is active at `cell`."""
    # The first cell gains nothing, but with it the cells fill whole vectors.
    first, end = max(0, cell - term.tilings), min(term.last_cell + 1, cell + term.tilings)
    step, peak = np.float32(amount), np.float32(term.tilings)
    for offset in range(end - first):
        shared_tiles = peak - _APART[MAX_TILINGS + first + offset - cell]
        sums[first + offset] += step * shared_tiles


@kernel
def prefetch_window(
    table: Singles, term: Term, cells: Integers, variable: int, action: int
) -> None:
    if term.variables > max(_CACHED_VARIABLES, variable):
        for offset in range(-_USUAL_TILINGS, _USUAL_TILINGS + 1, _CELLS_PER_LINE):
            prefetch(table[row_of(term, variable, action)], cells[variable] + offset)
