"""Laying value functions and settings out as the arrays of a compiled `Agent`, and back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from keepaway.core.chance import seed_chance
from keepaway.core.records import allocate, as_array, view
from keepaway.learning.agent import Agent, Plan
from keepaway.learning.mappings import whole
from keepaway.learning.state import MAX_VARIABLES, set_lineup
from keepaway.learning.tiles import Term, Tiles
from keepaway.learning.transfer import Advisor
from keepaway.learning.values import Layer, ValueFunction
from keepaway.rcss.game import CYCLES_PER_HOUR, Task

_AGENT_STREAM = 1


@dataclass(frozen=True)
class Rates:
    alpha: float = 0.0
    epsilon: float = 0.0
    trace_decay: float = 0.0
    fade_hours: float | None = None


@dataclass(frozen=True)
class Policy:
    """How keepers choose: one of the kinds in `agent`, and what that kind needs."""

    kind: int
    q: ValueFunction | None = None
    advisor: Advisor | None = None
    rates: Rates = Rates()


def assemble(policy: Policy, task: Task, seed: int, time: int = 0) -> Agent:
    plans = allocate(Plan)
    plan, rates = view(plans), policy.rates
    plan.policy, plan.alpha, plan.epsilon = policy.kind, rates.alpha, rates.epsilon
    plan.trace_decay, plan.latest.time = rates.trace_decay, -1
    plan.fading_per_cycle = 1 / (rates.fade_hours * CYCLES_PER_HOUR) if rates.fade_hours else 0.0
    set_lineup(plan.everyone, *whole(task))
    seed_chance(plan.chance, seed, _AGENT_STREAM, time)

    layers, advisor = policy.q.layers if policy.q else (), policy.advisor
    q = _lay_out(layers, 1, task.keepers)
    actions = advisor.target_actions if advisor else np.zeros((0, 0), np.int64)
    source = _lay_out(advisor.layers if advisor else (), *actions.shape)
    _, rows, cells = q.table.shape
    keepers = task.keepers if rates.trace_decay else 0
    widest = max((layer.tiling.tilings for layer in layers), default=0)
    return Agent(
        plans=plans,
        q=q,
        source=source,
        target_actions=actions,
        last_cells=np.zeros((task.keepers, *q.cells.shape), np.int64),
        weight_traces=np.zeros((keepers, rows, cells + widest), np.float32),
        summed_traces=np.zeros((keepers, rows, cells), np.float32),
    )


def learned(q: ValueFunction, agent: Agent) -> ValueFunction:
    """`q` with the tables that `agent` has made of it."""
    layers = []
    for layer, rows in zip(q.layers, _rows(q.layers), strict=True):
        learners, _, _, cells = layer.table.shape
        table = agent.q.table[:learners, rows, :cells].reshape(layer.table.shape).copy()
        layers.append(replace(layer, table=table))
    return replace(q, layers=tuple(layers))


def _rows(layers: Sequence[Layer]) -> list[slice]:
    ends = np.cumsum([0, *(layer.table.shape[1] * layer.table.shape[2] for layer in layers)])
    return [slice(start, end) for start, end in pairwise(ends)]


def _lay_out(layers: Sequence[Layer], outputs: int, actions: int) -> Tiles:
    """Each layer's instances are dealt out evenly, in order, to the outputs."""
    spans = _rows(layers)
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
    return Tiles(terms, table, np.zeros(MAX_VARIABLES), cells_by_term, np.zeros((outputs, actions)))
