"""Laying value functions and settings out as the arrays of a compiled `Agent`, and back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from keepaway.core.chance import seed_chance
from keepaway.core.records import allocate, as_array, view
from keepaway.decisions.desk import DecisionDesk
from keepaway.decisions.rewards import NO_REWARD
from keepaway.decisions.scene import set_lineup
from keepaway.learning.agent import Agent, AgentRecord
from keepaway.learning.methods import EPSILON_GREEDY, HAND_CODED
from keepaway.learning.tables.layers import Layer, ValueFunction
from keepaway.learning.tables.tiles import Term, Tiles
from keepaway.learning.transfer.mappings import whole
from keepaway.learning.transfer.starts import Advisor
from keepaway.rcss.game import CYCLES_PER_HOUR, Task

_AGENT_STREAM = 1


@dataclass(frozen=True)
class Rates:
    alpha: float = 0.0
    epsilon: float = 0.0
    trace_decay: float = 0.0
    fade_hours: float = 0.0


@dataclass(frozen=True)
class Policy:
    """Who answers each kind of decision, and what the passing policy needs."""

    passing: int
    q: ValueFunction | None = None
    advisor: Advisor | None = None
    rates: Rates = Rates()
    rule: int = EPSILON_GREEDY
    positioning: int = HAND_CODED
    taking: int = HAND_CODED


def desk_of(agent: Agent) -> DecisionDesk:
    return DecisionDesk(as_array(agent.records)["decisions"])


def assemble(policy: Policy, task: Task, seed: int, time: int = 0) -> Agent:
    records = allocate(AgentRecord)
    own, rates = view(records), policy.rates
    own.policies[:], own.rule = (policy.passing, policy.positioning, policy.taking), policy.rule
    own.alpha, own.epsilon, own.trace_decay = rates.alpha, rates.epsilon, rates.trace_decay
    own.fading_per_cycle = 1 / (rates.fade_hours * CYCLES_PER_HOUR) if rates.fade_hours else 0.0
    as_array(own.decisions.by_player)["time"] = -1
    as_array(own.decisions.rewards.decided_at)[:] = NO_REWARD
    set_lineup(own.everyone, *whole(task))
    seed_chance(own.chance, seed, _AGENT_STREAM, time)

    layers, advisor = policy.q.layers if policy.q else (), policy.advisor
    q = _lay_out(layers, 1, task.keepers)
    actions = advisor.target_actions if advisor else np.zeros((0, 0), np.int64)
    source = _lay_out(advisor.layers if advisor else (), *actions.shape)
    _, rows, cells = q.table.shape
    keepers = task.keepers if rates.trace_decay else 0
    widest = max((layer.tiling.tilings for layer in layers), default=0)
    return Agent(
        records=records,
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
    untrained = tuple(
        learner
        for learner in q.untrained
        if np.array_equal(layers[0].table[learner], q.layers[0].table[learner])
    )
    return replace(q, layers=tuple(layers), untrained=untrained)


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
    states = np.zeros(cells_by_term.shape)
    return Tiles(terms, table, states, cells_by_term, np.zeros((outputs, actions)))
