"""Many `sim` matches, each played on to its next passing decision in one compiled call."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import numpy as np

from keepaway.backends.sim import Match, play
from keepaway.core.compiled import entry, kernel, specialise
from keepaway.core.records import Integers, Record
from keepaway.decisions.pending import HOLD, UNANSWERED, Decisions, next_open
from keepaway.decisions.rewards import ANYONE, PASSING
from keepaway.decisions.scene import MAX_VARIABLES
from keepaway.learning.agent import Agent, AgentRecord

_NEVER = 1 << 62
STEP, START_ANEW, STAND_STILL = range(3)


class EnvStep(Record):
    """What is asked of one match, and what came of it."""

    order: int
    action: int
    keeper: int
    reward: float
    hold_cycles: int
    lost: bool
    state: Annotated[list[np.float32], MAX_VARIABLES]
    high: Annotated[list[np.float32], MAX_VARIABLES]  # The state is clipped to it.


def stepper(
    matches: list[Match], records: list[AgentRecord], steps: list[EnvStep], blank: Agent
) -> Callable[[], None]:
    arguments = matches, records, steps, blank, np.zeros((1, 2), np.int64)
    return partial(specialise(step_all, *arguments), *arguments)


@entry
def step_all(
    matches: list[Match],
    records: list[AgentRecord],
    steps: list[EnvStep],
    blank: Agent,
    ended: Integers,
) -> None:
    """Each match has its own record. Agents that leave passing to Python can share all else."""
    # As constants, these would have `play` compiled a second time.
    until, episodes = int(np.int64(_NEVER)), int(np.int64(1))
    for index in range(len(matches)):
        match, step, decisions = matches[index : index + 1], steps[index], records[index].decisions
        if step.order == STAND_STILL:
            continue
        agent = Agent(records[index : index + 1], *blank[1:])
        starts_anew = step.order == START_ANEW
        # To start anew is to hold until the episode is lost, then play until someone decides.
        abandoning = starts_anew and match[0].players.waiting
        while True:
            _answer_next(decisions, HOLD if starts_anew else step.action)
            waiting = play(match, agent, ended, until, episodes)[2]
            abandoning = abandoning and waiting
            if not starts_anew or (waiting and not abandoning):
                break
        _report(step, decisions, match[0].world.time)


@kernel
def _answer_next(decisions: Decisions, action: int) -> None:
    keeper = next_open(decisions)
    if keeper != UNANSWERED:
        decisions.by_player[keeper].action = action


@kernel
def _report(step: EnvStep, decisions: Decisions, time: int) -> None:
    keeper, rewards = next_open(decisions), decisions.rewards
    step.lost = keeper == UNANSWERED
    if step.lost:
        step.reward, step.hold_cycles = rewards.final[PASSING][ANYONE], rewards.held
        return
    decision = decisions.by_player[keeper]
    step.keeper, step.hold_cycles = keeper, time - rewards.began
    step.reward = max(0, decision.team_reward)
    for variable in range(decision.variables):
        step.state[variable] = min(np.float32(decision.state[variable]), step.high[variable])
