"""A cycle's decisions. Players pose them all, and act once each has its action.

Compiled policies answer at once. What they leave UNANSWERED is for Python.
"""

from typing import Annotated

from keepaway.core.compiled import kernel
from keepaway.core.records import Record
from keepaway.decisions.rewards import ANYONE, Rewards, collect
from keepaway.decisions.scene import MAX_VARIABLES
from keepaway.rcss.game import MAX_PLAYERS, MAX_SIDE

HOLD = 0  # Action k passes to the k-th nearest team-mate.
MAX_VALUES = MAX_SIDE + 1  # Q may have one action more than the task.
UNANSWERED = -1
NO_INSTANCE = -1
BY_POLICY, BY_EXPLORING, BY_ADVICE = range(3)
REASONS = ("policy", "explore", "advice")


class Decision(Record):
    """A player has at most one in a cycle."""

    time: int
    kind: int
    player: int
    actions: int  # How many there are to choose from.
    variables: int
    reward: int
    team_reward: int  # The cycles since anyone's last decision of this kind.
    action: int
    state: Annotated[list[float], MAX_VARIABLES]
    spot: complex  # Where a positioning decision sends the keeper.
    # What the passing policy saw in it:
    mates: Annotated[list[int], MAX_SIDE]  # Players, nearest first.
    takers: Annotated[list[int], MAX_SIDE]
    reason: int
    instance: int  # The one that advised, or NO_INSTANCE.
    valued_actions: int
    values: Annotated[list[float], MAX_VALUES]


class Decisions(Record):
    rewards: Rewards
    open_count: int
    open: Annotated[list[int], MAX_PLAYERS]  # The players whose decisions were left to Python.
    by_player: Annotated[list[Decision], MAX_PLAYERS]


@kernel
def pose(decisions: Decisions, kind: int, player: int, actions: int, time: int) -> Decision:
    decision = decisions.by_player[player]
    decision.time, decision.kind, decision.player = time, kind, player
    decision.actions, decision.action = actions, UNANSWERED
    decision.reward = collect(decisions.rewards, kind, player, time)
    decision.team_reward = collect(decisions.rewards, kind, ANYONE, time)
    return decision


@kernel
def leave_open(decisions: Decisions, player: int) -> None:
    decisions.open[decisions.open_count] = player
    decisions.open_count += 1


@kernel
def next_open(decisions: Decisions) -> int:
    """The first player who still waits for Python, or UNANSWERED if nobody does."""
    for place in range(decisions.open_count):
        if decisions.by_player[decisions.open[place]].action == UNANSWERED:
            return decisions.open[place]
    return UNANSWERED
