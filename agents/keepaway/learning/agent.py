"""The keepers' decision maker in compiled form: it sees scenes and rewards, and no soccer."""

from typing import Annotated, NamedTuple

from keepaway.core.chance import Chance, pick
from keepaway.core.compiled import kernel
from keepaway.core.records import Integers, Record, Singles
from keepaway.learning.choice import (
    BY_ADVICE,
    BY_POLICY,
    HOLD,
    Advice,
    Choice,
    best_advice,
    epsilon_advice,
    hand_coded,
)
from keepaway.learning.sarsa import Traces, follow_traces, nudge, replace_traces
from keepaway.learning.state import MAX_VARIABLES, Lineup, Scene, fill_state
from keepaway.learning.tiles import Tiles, evaluate, value_at
from keepaway.rcss.game import MAX_SIDE

ALWAYS_HOLD, RANDOM, HAND_CODED, LEARNED, EXTERNAL = range(5)
UNANSWERED = -1

_DIVERGED = 1e6  # An error in cycles that no real episode explains.


class Memory(Record):
    """A keeper's last decision of this episode."""

    exists: bool
    action: int
    time: int


class Tally(Record):
    decisions: int
    advised: int
    overruled: int


class Latest(Record):
    """The latest decision of any keeper, for replays and for learners written in Python."""

    time: int
    keeper: int
    action: int
    reason: int
    advised_action: int
    advised_value: float
    instance: int
    state: Annotated[list[float], MAX_VARIABLES]


class Plan(Record):
    policy: int
    alpha: float
    epsilon: float
    trace_decay: float
    fading_per_cycle: float  # α and ε are divided by 1 + this × time.
    everyone: Lineup
    chance: Chance
    diverged: bool
    tally: Tally
    latest: Latest
    memories: Annotated[list[Memory], MAX_SIDE]


class Agent(NamedTuple):
    plans: list[Plan]  # One.
    q: Tiles
    source: Tiles  # Q', with one output per instance; none without advice.
    target_actions: Integers  # By instance and source action.
    last_cells: Integers  # By keeper.
    weight_traces: Singles  # By keeper; empty for λ = 0.
    summed_traces: Singles


@kernel
def decide(agent: Agent, keeper: int, scene: Scene, time: int) -> int:
    """The action to take, or UNANSWERED if that is for a learner in Python to say."""
    plan = agent.plans[0]
    latest = plan.latest
    evaluate(agent.source, 0, scene)
    advice = best_advice(agent.source.values, agent.target_actions)
    if plan.policy == LEARNED:
        choice = _choose_and_learn(agent, keeper, scene, time, advice)
    else:
        choice = Choice(_fixed_choice(plan, scene), BY_POLICY, False)
    latest.time, latest.keeper = time, keeper
    latest.action, latest.reason = choice.action, choice.reason
    latest.advised_action, latest.advised_value, latest.instance = advice
    plan.tally.decisions += 1
    plan.tally.advised += choice.reason == BY_ADVICE
    plan.tally.overruled += choice.overruled
    return choice.action


@kernel
def end_episode(agent: Agent, time: int, lost: bool) -> None:
    """An episode that was cut, and not `lost`, teaches nothing about its last decisions."""
    plan = agent.plans[0]
    for keeper in range(len(agent.last_cells)):
        if plan.memories[keeper].exists:
            _learn(agent, keeper, time, 0.0, 1.0 if lost else 0.0, 0.0)
            plan.memories[keeper].exists = False


@kernel
def _fixed_choice(plan: Plan, scene: Scene) -> int:
    if plan.policy == ALWAYS_HOLD:
        return HOLD
    if plan.policy == RANDOM:
        return pick(plan.chance, scene.mate_count + 1)
    variables = fill_state(plan.latest.state, scene, plan.everyone)
    if plan.policy == HAND_CODED:
        return hand_coded(plan.latest.state, scene.mate_count, variables)
    return UNANSWERED


@kernel
def _choose_and_learn(agent: Agent, keeper: int, scene: Scene, time: int, advice: Advice) -> Choice:
    plan, q = agent.plans[0], agent.q
    evaluate(q, _learner_of(q, keeper), scene)
    choice = epsilon_advice(plan.epsilon * _fading(plan, time), q.values[0], advice, plan.chance)
    if plan.alpha > 0.0:
        memory = plan.memories[keeper]
        if memory.exists:
            _learn(agent, keeper, time, q.values[0, choice.action], 1.0, plan.trace_decay)
        memory.exists, memory.action, memory.time = True, choice.action, time
        for term in range(q.cells.shape[0]):
            for variable in range(q.cells.shape[1]):
                agent.last_cells[keeper, term, variable] = q.cells[term, variable]
    return choice


@kernel
def _learn(
    agent: Agent, keeper: int, time: int, next_value: float, weight: float, decay: float
) -> None:
    plan, q, cells = agent.plans[0], agent.q, agent.last_cells[keeper]
    memory, learner = plan.memories[keeper], _learner_of(q, keeper)
    reward = time - memory.time
    error = reward + next_value - value_at(q, learner, cells, memory.action)
    plan.diverged = plan.diverged or abs(error) * max(1.0, plan.alpha) > _DIVERGED
    step = 0.0 if plan.diverged else weight * plan.alpha * _fading(plan, time) * error
    if plan.trace_decay == 0.0:
        nudge(q, learner, cells, memory.action, step)
    else:
        traces = Traces(agent.weight_traces[keeper], agent.summed_traces[keeper])
        replace_traces(traces, q.terms, cells, memory.action)
        follow_traces(q.table[learner], traces, step, decay)


@kernel
def _learner_of(q: Tiles, keeper: int) -> int:
    return keeper if len(q.table) > 1 else 0


@kernel
def _fading(plan: Plan, time: int) -> float:
    return 1.0 / (1.0 + plan.fading_per_cycle * time)
