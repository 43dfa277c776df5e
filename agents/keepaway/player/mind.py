"""What a player carries from one cycle to the next, and from a decision to its action."""

from keepaway.core.compiled import kernel
from keepaway.core.geometry import squared
from keepaway.core.records import Record
from keepaway.player.belief import UNSEEN, Belief
from keepaway.player.kicking import can_kick
from keepaway.rcss.rules import Rules

NOBODY = NO_DECISION = -1
SEARCH, ON_BALL, INTERCEPT, OFF_BALL = range(4)


class Mind(Record):
    belief: Belief
    duty: int
    deciding: int  # The kind of this cycle's decision, or NO_DECISION.
    velocity: complex  # At which the ball is expected to roll on.
    holder: int  # The keeper who reaches it first,
    meeting: complex  # and where.
    receiver: int  # Of the pass that is being set up, or NOBODY.
    has_spot: bool
    spot: complex  # Where it is getting open.
    last_taking: int


@kernel
def mates_nearer(belief: Belief, first: int, end: int) -> int:
    """How many of these players are nearer the ball than this one."""
    mine, count = squared(belief.pos - belief.ball.pos), 0
    for index in range(first, end):
        track = belief.players[index]
        count += track.age < UNSEEN and squared(track.pos - belief.ball.pos) < mine
    return count


@kernel
def has_ball(belief: Belief, first: int, end: int) -> bool:
    """Of team-mates who can both kick only the nearer does, since their kicks would add up."""
    return can_kick(belief) and mates_nearer(belief, first, end) == 0


@kernel
def fill_view(state: list[float], belief: Belief, rules: Rules) -> int:
    """The state of a player off the ball, and how many variables it has.

    It is pairs of x and y: the ball, its velocity, this player, and then every player by index.
    """
    for place, point in enumerate((belief.ball.pos, belief.ball.vel, belief.pos)):
        state[2 * place], state[2 * place + 1] = point.real, point.imag
    for index in range(rules.players):
        point = belief.players[index].pos
        state[6 + 2 * index], state[7 + 2 * index] = point.real, point.imag
    return view_size(rules.players)


@kernel
def view_size(players: int) -> int:
    return 6 + 2 * players
