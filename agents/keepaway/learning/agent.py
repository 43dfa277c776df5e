"""The passing policy in compiled form: it sees scenes and rewards, and no soccer."""

from typing import Annotated, NamedTuple

from keepaway.core.chance import Chance, pick
from keepaway.core.compiled import kernel, subroutine
from keepaway.core.records import Floats, Integers, Record, Singles
from keepaway.decisions.pending import BY_ADVICE, BY_POLICY, NO_INSTANCE, Decision, Decisions
from keepaway.decisions.rewards import NO_REWARD, PASSING, owed, settle
from keepaway.decisions.scene import Lineup, Scene, fill_state
from keepaway.learning.fixed import fixed_choice
from keepaway.learning.methods import IN_PYTHON, LEARNED
from keepaway.learning.rules.calling import FAILED, Hooks, Moment, call_at
from keepaway.learning.rules.situation import (
    ADDED_REWARD,
    INSTANCE,
    LEARNED_AS,
    NOTED_ACTION,
    REASON,
    Situation,
)
from keepaway.learning.tables.sarsa import Traces, follow_traces, nudge, replace_traces
from keepaway.learning.tables.tiles import Tiles, evaluate, value_at
from keepaway.learning.tactics import Tactics
from keepaway.rcss.game import CYCLES_PER_HOUR, MAX_SIDE

_DIVERGED = 1e6  # An error in cycles that no real episode explains.


class Tally(Record):
    """Of passing decisions."""

    decisions: int
    advised: int
    overruled: int


class AgentRecord(Record):
    """All of an agent but its tables."""

    passing: int  # Who answers.
    takers: int  # The place in `Agent.tactics` of this episode's.
    learning: bool
    cycles_before: int  # Of learning, before this run's first.
    alpha: float
    epsilon: float
    trace_decay: float
    fading_per_cycle: float  # α and ε are divided by 1 + this × the cycles of learning.
    everyone: Lineup
    chance: Chance
    chance_before_rule: Chance
    moment: Moment
    diverged: bool
    tally: Tally
    steps: Annotated[list[int], MAX_SIDE]  # Each keeper's decisions in this episode.
    last_actions: Annotated[list[int], MAX_SIDE]
    decisions: Decisions


class Agent(NamedTuple):
    records: list[AgentRecord]  # One.
    hooks: list[Hooks]  # One.
    tactics: list[Tactics]  # The keepers', and then those of each kind of takers in the mix.
    q: Tiles
    source: Tiles  # Q', with one output per instance; none unless the rule takes advice.
    target_actions: Integers  # By instance and source action.
    # The rule's own copies of the state and of Q(s, ·), and what it leaves for us.
    state: Floats
    offered: Floats
    notes: Floats
    last_cells: Integers  # By keeper.
    weight_traces: Singles  # By keeper; empty for λ = 0.
    summed_traces: Singles


@kernel
def answer_passing(agent: Agent, decision: Decision, scene: Scene) -> None:
    """Fill in the decision's state and, unless that is for Python to say, its action."""
    own = agent.records[0]
    policy = own.passing
    layout = fill_state(decision.state, scene, own.everyone)
    decision.variables, decision.valued_actions = layout.variables, 0
    decision.reason, decision.instance = BY_POLICY, NO_INSTANCE
    for rank in range(scene.mate_count):
        decision.mates[rank] = scene.mates[rank].player
    for rank in range(scene.taker_count):
        decision.takers[rank] = scene.takers[rank].player
    if policy == LEARNED:
        _choose_and_learn(agent, decision, scene)
    elif policy != IN_PYTHON:
        decision.action = fixed_choice(policy, decision.state, layout, decision.actions, own.chance)
    own.tally.decisions += 1


@kernel
def end_episode(agent: Agent, time: int, lost: bool) -> None:
    """An episode that was cut, and not `lost`, teaches nothing about its last decisions."""
    own = agent.records[0]
    for keeper in range(len(agent.last_cells) if own.passing == LEARNED else 0):
        reward = owed(own.decisions.rewards, PASSING, keeper, time)
        if reward != NO_REWARD:
            if lost:
                _apply_rule(agent, keeper, time, reward, lost)
            if own.alpha > 0.0:
                weight = 1.0 if lost and not agent.hooks[0].failed else 0.0
                _learn(agent, keeper, time, reward + agent.notes[ADDED_REWARD], weight, 0.0)
        own.steps[keeper] = 0
    settle(own.decisions.rewards, time, lost)
    own.decisions.open_count = 0
    own.takers = 1 + (pick(own.chance, len(agent.tactics) - 1) if len(agent.tactics) > 2 else 0)


@kernel
def _choose_and_learn(agent: Agent, decision: Decision, scene: Scene) -> None:
    """If the user's code has failed, the decision stays open, which stops the game."""
    own, q, keeper, time = agent.records[0], agent.q, decision.player, decision.time
    if agent.hooks[0].failed:
        return
    _describe(agent, decision, scene)
    action = _apply_rule(agent, keeper, time, max(0, decision.reward), agent.hooks[0].failed)
    if agent.hooks[0].failed:
        return
    decision.action, learned_as = action, _read_notes(agent, decision, action)
    own.steps[keeper] += 1
    if own.alpha > 0.0:
        if decision.reward != NO_REWARD:
            target = decision.reward + agent.notes[ADDED_REWARD] + q.values[0, learned_as]
            _learn(agent, keeper, time, target, 1.0, own.trace_decay)
        own.last_actions[keeper] = learned_as
        for term in range(q.cells.shape[0]):
            for variable in range(q.cells.shape[1]):
                agent.last_cells[keeper, term, variable] = q.cells[term, variable]


@kernel
def _describe(agent: Agent, decision: Decision, scene: Scene) -> None:
    """Work out Q and Q'."""
    q, hooks = agent.q, agent.hooks[0]
    evaluate(q, _learner_of(q, decision.player), scene)
    evaluate(agent.source, 0, scene)
    if hooks.source and call_at(hooks.source, ()) == FAILED:
        hooks.failed = True
    decision.valued_actions = len(agent.offered) if len(q.terms) else 0
    for action in range(len(agent.offered)):
        agent.offered[action] = decision.values[action] = q.values[0, action]
    for variable in range(len(agent.state)):
        agent.state[variable] = decision.state[variable]


@kernel
def _apply_rule(agent: Agent, keeper: int, time: int, reward: int, lost: bool) -> int:
    own, hooks = agent.records[0], agent.hooks[0]
    agent.notes[NOTED_ACTION], agent.notes[ADDED_REWARD] = FAILED, 0.0
    if hooks.failed:
        return FAILED
    moment = own.moment
    moment.keeper, moment.step, moment.reward = keeper, own.steps[keeper], reward
    moment.hours = (own.cycles_before + (time if own.learning else 0)) / CYCLES_PER_HOUR
    moment.epsilon, moment.learning, moment.lost = (
        own.epsilon * _fading(own, time),
        own.learning,
        lost,
    )
    now = Situation(
        agent.offered,
        agent.state,
        agent.source.states[: len(agent.target_actions)],
        agent.source.values,
        agent.target_actions,
        agent.notes,
        own.chance,
        moment.keeper,
        moment.step,
        moment.reward,
        moment.hours,
        moment.epsilon,
        moment.learning,
        moment.lost,
    )
    if not hooks.rule:
        return 0 if lost else now.epsilon_greedy()
    own.chance_before_rule.state = own.chance.state
    action: int = call_at(hooks.rule, (now, hooks.memory + keeper * hooks.memory_stride))
    hooks.failed = not 0 <= action < len(agent.last_cells)
    if hooks.failed:
        agent.notes[ADDED_REWARD] = 0.0  # It may be no number at all.
    return action


@kernel
def _read_notes(agent: Agent, decision: Decision, action: int) -> int:
    """Enter why the rule chose as it did, and return the action whose Q is to learn from it."""
    notes, values, tally = agent.notes, agent.q.values[0], agent.records[0].tally
    if notes[NOTED_ACTION] != action:
        return action
    decision.reason, decision.instance = int(notes[REASON]), int(notes[INSTANCE])
    if decision.reason == BY_ADVICE:
        tally.advised += 1
        best = values[0]
        for other in range(decision.actions):
            best = max(best, values[other])
        tally.overruled += values[action] < best
    return int(notes[LEARNED_AS]) if 0 <= notes[LEARNED_AS] < len(values) else action


@subroutine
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
def _learner_of(q: Tiles, keeper: int) -> int:
    return keeper if len(q.table) > 1 else 0


@kernel
def _fading(own: AgentRecord, time: int) -> float:
    return 1.0 / (1.0 + own.fading_per_cycle * (own.cycles_before + time))
