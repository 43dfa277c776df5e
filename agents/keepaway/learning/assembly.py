"""Laying value functions and settings out as the arrays of a compiled `Agent`, and back."""

from dataclasses import dataclass, replace

import numpy as np

from keepaway.core.chance import seed_chance
from keepaway.core.records import allocate, as_array, view
from keepaway.decisions.desk import DecisionDesk
from keepaway.decisions.rewards import NO_REWARD
from keepaway.decisions.scene import set_lineup
from keepaway.learning.agent import Agent, AgentRecord
from keepaway.learning.rules.calling import Hooks
from keepaway.learning.rules.rule import Rule
from keepaway.learning.rules.situation import NOTES
from keepaway.learning.tables.laying_out import lay_out, rows_of
from keepaway.learning.tables.value_function import ValueFunction
from keepaway.learning.tactics import Tactic, Tactics
from keepaway.learning.transfer.mappings import whole
from keepaway.learning.transfer.starts import Advisor
from keepaway.rcss.game import CYCLES_PER_HOUR, Task

_AGENT_STREAM = 1
HAND_POSITIONING = Tactic("hand")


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
    rule: Rule | None = None  # ε-greedy needs none. Any other needs a `Link` to the agent.
    learning: bool = False
    cycles_before: int = 0  # Of learning.
    positioning: Tactic = HAND_POSITIONING
    takers: tuple[Tactic, ...] = (Tactic("standard"),)  # Each episode has one of them.


def desk_of(agent: Agent) -> DecisionDesk:
    return DecisionDesk(as_array(agent.records)["decisions"])


def seed_agent(own: AgentRecord, seed: int, time: int = 0) -> None:
    seed_chance(own.chance, seed, _AGENT_STREAM, time)


def assemble(policy: Policy, task: Task, seed: int, time: int = 0) -> Agent:
    records = allocate(AgentRecord)
    own, rates = view(records), policy.rates
    own.passing, own.takers = policy.passing, 1
    own.learning, own.cycles_before = policy.learning, policy.cycles_before
    own.alpha, own.epsilon, own.trace_decay = rates.alpha, rates.epsilon, rates.trace_decay
    own.fading_per_cycle = 1 / (rates.fade_hours * CYCLES_PER_HOUR) if rates.fade_hours else 0.0
    as_array(own.decisions.by_player)["time"] = -1
    as_array(own.decisions.rewards.decided_at)[:] = NO_REWARD
    set_lineup(own.everyone, *whole(task))
    seed_agent(own, seed, time)

    tactics = allocate(Tactics, 1 + len(policy.takers))
    for place, tactic in enumerate((policy.positioning, *policy.takers)):
        tactic.set_up(view(tactics, place))

    layers, advisor = policy.q.layers if policy.q else (), policy.advisor
    q = lay_out(layers, 1, policy.q.actions if policy.q else task.keepers)
    actions = np.zeros((0, 0), np.int64)
    if advisor:
        actions = np.array([instance.actions for instance in advisor.instances])
    source = lay_out(advisor.layers if advisor else (), *actions.shape)
    _, rows, cells = q.table.shape
    keepers = task.keepers if rates.trace_decay else 0
    widest = max((layer.tiling.tilings for layer in layers), default=0)
    return Agent(
        records=records,
        hooks=allocate(Hooks),
        tactics=tactics,
        q=q,
        source=source,
        target_actions=actions,
        state=np.zeros(task.variables),
        offered=np.zeros(q.values.shape[1]),
        notes=np.zeros(NOTES),
        last_cells=np.zeros((task.keepers, *q.cells.shape), np.int64),
        weight_traces=np.zeros((keepers, rows, cells + widest), np.float32),
        summed_traces=np.zeros((keepers, rows, cells), np.float32),
    )


def learned(q: ValueFunction, agent: Agent) -> ValueFunction:
    """`q` with the tables that `agent` has made of it."""
    layers = []
    for layer, rows in zip(q.layers, rows_of(q.layers), strict=True):
        learners, _, _, cells = layer.table.shape
        table = agent.q.table[:learners, rows, :cells].reshape(layer.table.shape).copy()
        layers.append(replace(layer, table=table))
    untrained = tuple(
        learner
        for learner in q.untrained
        if np.array_equal(layers[0].table[learner], q.layers[0].table[learner])
    )
    return replace(q, layers=tuple(layers), untrained=untrained)
