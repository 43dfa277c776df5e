"""Many `sim` matches, each played on to its next decision in one compiled call."""

import numpy as np

from keepaway.backends.sim import Match, play
from keepaway.core.compiled import entry
from keepaway.core.records import Integers, Record
from keepaway.learning.agent import Agent, Plan
from keepaway.learning.choice import HOLD

_NEVER = 1 << 62


class Turn(Record):
    action: int
    starts_anew: bool
    began: int
    cycles: float
    hold_cycles: int
    lost: bool


@entry
def take_turns(
    matches: list[Match], plans: list[Plan], turns: list[Turn], blank: Agent, ended: Integers
) -> None:
    """Each match has its own plan. Agents that only ask questions can share all else."""
    # As constants, these would have `play` compiled a second time.
    until, episodes = int(np.int64(_NEVER)), int(np.int64(1))
    for index in range(len(matches)):
        match, turn = matches[index : index + 1], turns[index]
        agent = Agent(plans[index : index + 1], *blank[1:])
        time, waiting = match[0].world.time, match[0].team.waiting
        before, action = time, HOLD if turn.starts_anew else turn.action
        # To start anew is to hold until the episode is lost, then play until someone decides.
        abandoning = turn.starts_anew and waiting
        while True:
            if not waiting:
                turn.began = time
            time, _, waiting = play(match, agent, ended, until, episodes, action)
            abandoning = abandoning and waiting
            if not turn.starts_anew or (waiting and not abandoning):
                break
        turn.cycles = 0 if turn.starts_anew else time - before
        turn.hold_cycles, turn.lost = time - turn.began, not waiting
