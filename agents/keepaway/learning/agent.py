"""The passing policy in compiled form: it sees scenes and rewards, and no soccer."""

from typing import Annotated, NamedTuple

from keepaway.core.chance import Chance
from keepaway.core.compiled import kernel
from keepaway.core.records import Integers, Record, Singles
from keepaway.decisions.pending import (
    BY_ADVICE,
    BY_POLICY,
    NO_INSTANCE,
    Decision,
    Decisions,
)
from keepaway.decisions.rewards import KINDS, NO_REWARD, PASSING, owed, settle
from keepaway.decisions.scene import Lineup, Scene, fill_state
from keepaway.learning.fixed import fixed_choice
from keepaway.learning.methods import IN_PYTHON, LEARNED
from keepaway.learning.rules import Situation, apply_rule, best_advice
from keepaway.learning.tables.sarsa import Traces, follow_traces, nudge, replace_traces
from keepaway.learning.tables.tiles import Tiles, evaluate, value_at
from keepaway.rcss.game import MAX_SIDE

_DIVERGED = 1e6  # An error in cycles that no real episode explains.


class Tally(Record):
    """Of passing decisions."""

    decisions: int
    advised: int
    overruled: int


class AgentRecord(Record):
    """All of an agent but its tables."""

    policies: Annotated[list[int], KINDS]
    rule: int
    alpha: float
    epsilon: float
    trace_decay: float
    fading_per_cycle: float  # α and ε are divided by 1 + this × time.
    everyone: Lineup
    chance: Chance
    diverged: bool
    tally: Tally
    last_actions: Annotated[list[int], MAX_SIDE]
    decisions: Decisions


class Agent(NamedTuple):
    records: list[AgentRecord]  # One.
    q: Tiles
    source: Tiles  # Q', with one output per instance; none unless the rule takes advice.
    target_actions: Integers  # By instance and source action.
    last_cells: Integers  # By keeper.
    weight_traces: Singles  # By keeper; empty for λ = 0.
    summed_traces: Singles


@kernel
def answer_passing(agent: Agent, decision: Decision, scene: Scene) -> None:
    """Fill in the decision's state and, unless that is for Python to say, its action."""
    own = agent.records[0]
    policy = own.policies[PASSING]
    layout = fill_state(decision.state, scene, own.everyone)
    decision.variables, decision.valued_actions = layout.variables, 0
    decision.reason, decision.instance = BY_POLICY, NO_INSTANCE
    evaluate(agent.source, 0, scene)
    if policy == LEARNED:
        _choose_and_learn(agent, decision, scene)
    elif policy == IN_PYTHON:
        advice = best_advice(agent.source.values, agent.target_actions)
        decision.advised_action, decision.advised_value, decision.instance = advice
    else:
        decision.action = fixed_choice(policy, decision.state, layout, decision.actions, own.chance)
    own.tally.decisions += 1


@kernel
def end_episode(agent: Agent, time: int, lost: bool) -> None:
    """An episode that was cut, and not `lost`, teaches nothing about its last decisions."""
    own = agent.records[0]
    for keeper in range(len(agent.last_cells) if _learns(own) else 0):
        reward = owed(own.decisions.rewards, PASSING, keeper, time)
        if reward != NO_REWARD:
            _learn(agent, keeper, time, float(reward), 1.0 if lost else 0.0, 0.0)
    settle(own.decisions.rewards, time, lost)
    own.decisions.open_count = 0


@kernel
def _choose_and_learn(agent: Agent, decision: Decision, scene: Scene) -> None:
    own, q, keeper, time = agent.records[0], agent.q, decision.player, decision.time
    evaluate(q, _learner_of(q, keeper), scene)
    now = Situation(
        q.values[0],
        q.states[0],
        agent.source.states[: len(agent.target_actions)],
        agent.source.values,
        agent.target_actions,
        time,
        own.epsilon * _fading(own, time),
        own.chance,
    )
    choice = apply_rule(own.rule, now)
    decision.action, decision.reason, decision.instance, overruled = choice
    decision.valued_actions = decision.actions
    for action in range(decision.actions):
        decision.values[action] = now.values[action]
    own.tally.advised += choice.reason == BY_ADVICE
    own.tally.overruled += overruled
    if _learns(own):
        if decision.reward != NO_REWARD:
            target = decision.reward + now.values[choice.action]
            _learn(agent, keeper, time, target, 1.0, own.trace_decay)
        own.last_actions[keeper] = choice.action
        for term in range(q.cells.shape[0]):
            for variable in range(q.cells.shape[1]):
                agent.last_cells[keeper, term, variable] = q.cells[term, variable]


@kernel
def _learn(
    agent: Agent, keeper: int, time: int, target: float, weight: float, decay: float
) -> None:
    """Move the value of a keeper's last decision towards `target`."""
    own, q, cells = agent.records[0], agent.q, agent.last_cells[keeper]
    action, learner = own.last_actions[keeper], _learner_of(q, keeper)
    error = target - value_at(q, learner, cells, action)
    own.diverged = own.diverged or abs(error) * max(1.0, own.alpha) > _DIVERGED
    step = 0.0 if own.diverged else weight * own.alpha * _fading(own, time) * error
    if own.trace_decay == 0.0:
        nudge(q, learner, cells, action, step)
    else:
        traces = Traces(agent.weight_traces[keeper], agent.summed_traces[keeper])
        replace_traces(traces, q.terms, cells, action)
        follow_traces(q.table[learner], traces, step, decay)


@kernel
def _learns(own: AgentRecord) -> bool:
    return own.policies[PASSING] == LEARNED and own.alpha > 0.0


@kernel
def _learner_of(q: Tiles, keeper: int) -> int:
    return keeper if len(q.table) > 1 else 0


@kernel
def _fading(own: AgentRecord, time: int) -> float:
    return 1.0 / (1.0 + own.fading_per_cycle * time)
