"""What a taker does in each situation.

Without the ball it decides in every cycle. Of K keepers, action 0 goes for the ball, 1 + k closes
in along the lane to keeper k, and 1 + K + k marks keeper k.
"""

from keepaway.core.compiled import kernel
from keepaway.core.geometry import squared
from keepaway.decisions.rewards import TAKING
from keepaway.learning.methods import CHASE
from keepaway.learning.tactics import Options, Tactics
from keepaway.player.adjustments import MARKING_LEAD, MARKING_SLACK, adjusted
from keepaway.player.kicking import hold
from keepaway.player.mind import (
    NO_DECISION,
    NOBODY,
    OFF_BALL,
    ON_BALL,
    Mind,
    has_ball,
    mates_nearer,
)
from keepaway.player.positioning import closing_spot, marking_spot, most_open_keeper
from keepaway.player.running import first_to_ball, go_to, intercept, rolling_velocity
from keepaway.rcss.messages import Command
from keepaway.rcss.rules import Rules

GO_FOR_BALL = 0
_CHASERS = 2
_POUNCE = 3.0  # From this near, the second chaser too goes straight for the ball.


@kernel
def taking_actions(keepers: int) -> int:
    return 1 + 2 * keepers


@kernel
def assess_as_taker(mind: Mind, rules: Rules) -> int:
    if has_ball(mind.belief, rules.keepers, rules.players):
        mind.duty = ON_BALL
        return NO_DECISION
    mind.duty, mind.velocity, mind.holder = OFF_BALL, rolling_velocity(mind.belief, rules), NOBODY
    return TAKING


@kernel
def hand_coded_taking(mind: Mind, rules: Rules, tactics: Tactics, options: Options) -> int:
    """The nearest taker goes for the ball, and all but the next mark.

    The next closes in along a lane; or, to CHASE as the benchmark does, goes for the ball too.
    """
    belief = mind.belief
    rank = mates_nearer(belief, rules.keepers, rules.players)
    marks = rank >= _CHASERS
    if rank == 0 or (tactics.policy == CHASE and not marks):
        return GO_FOR_BALL
    find_holder(mind, rules)
    if marks or (squared(mind.meeting - belief.pos) > _POUNCE**2 and not _can_cut_off(mind)):
        keeper = most_open_keeper(belief, rules, tactics, mind.holder, mind.meeting, options)
        return 1 + keeper + (rules.keepers if marks else 0)
    return GO_FOR_BALL


@kernel
def take(command: Command, mind: Mind, rules: Rules, tactics: Tactics, action: int) -> None:
    belief = mind.belief
    if mind.duty == ON_BALL:
        hold(command, belief, 0, rules.keepers)
        return
    mind.last_taking = action
    if action == GO_FOR_BALL:
        intercept(command, belief, mind.velocity)
        return
    find_holder(mind, rules)
    marks = action > rules.keepers
    track = belief.players[action - 1 - (rules.keepers if marks else 0)]
    keeper = track.pos + track.vel * adjusted(tactics, MARKING_LEAD)
    if marks:
        spot = marking_spot(keeper, mind.meeting, tactics)
    else:
        spot = closing_spot(belief, keeper, mind.meeting, tactics)
    go_to(command, belief, spot, adjusted(tactics, MARKING_SLACK) if marks else 0.0)


@kernel
def find_holder(mind: Mind, rules: Rules) -> None:
    """Only when it is needed: a taker who goes for the ball does without."""
    if mind.holder == NOBODY:
        mind.holder, mind.meeting = first_to_ball(mind.belief, mind.velocity, 0, rules.keepers)


@kernel
def _can_cut_off(mind: Mind) -> bool:
    if mind.velocity == 0j:
        return False
    belief = mind.belief
    _, mine = first_to_ball(belief, mind.velocity, belief.index, belief.index + 1)
    return squared(mine - belief.ball.pos) < squared(mind.meeting - belief.ball.pos)
