"""Rewards: the cycles since a player's last decision of the same kind, undiscounted.

Every learner and environment reads its rewards from here.
"""

from typing import Annotated

from keepaway.core.compiled import kernel
from keepaway.core.records import Record
from keepaway.rcss.game import MAX_PLAYERS

PASSING, POSITIONING, TAKING = range(3)
KINDS = 3

ANYONE = MAX_PLAYERS  # In place of a player: for one controller who decides for all.
NO_REWARD = -1  # Nothing has been decided yet in this episode.


class Rewards(Record):
    """Both tables are by kind, and then by player or ANYONE."""

    began: int  # The episode's first cycle.
    held: int  # The length of the last episode that was lost.
    decided_at: Annotated[list[list[int]], KINDS, ANYONE + 1]
    final: Annotated[list[list[int]], KINDS, ANYONE + 1]  # When the ball was last lost.


@kernel
def owed(rewards: Rewards, kind: int, player: int, time: int) -> int:
    since = rewards.decided_at[kind][player]
    return NO_REWARD if since == NO_REWARD else time - since


@kernel
def collect(rewards: Rewards, kind: int, player: int, time: int) -> int:
    reward = owed(rewards, kind, player, time)
    rewards.decided_at[kind][player] = time
    return reward


@kernel
def settle(rewards: Rewards, time: int, lost: bool) -> None:
    """End an episode. One that was cut, and not `lost`, has no final rewards."""
    for kind in range(KINDS):
        for player in range(ANYONE + 1):
            if lost and rewards.decided_at[kind][player] != NO_REWARD:
                rewards.final[kind][player] = owed(rewards, kind, player, time)
            rewards.decided_at[kind][player] = NO_REWARD
    if lost:
        rewards.held = time - rewards.began
    rewards.began = time
