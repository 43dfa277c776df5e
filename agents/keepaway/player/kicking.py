"""Skills with the ball: holding and passing."""

import math

from keepaway.core.compiled import kernel
from keepaway.core.geometry import along, bearing, compass, cross, dot, length, squared
from keepaway.player.belief import UNSEEN, Belief
from keepaway.player.running import face
from keepaway.rcss.messages import KICK, Command
from keepaway.rcss.parameters import BALL_DECAY, BALL_SPEED_MAX, KICKABLE, MAX_POWER
from keepaway.rcss.rules import Rules, is_inside, kick_rate

_SURELY_KICKABLE = KICKABLE - 0.02
_CLOSE = 0.55  # Near enough for a strong kick, and clear of the body.
_SHIELDED = 0.75
_THREATENING = 4.0
_ARRIVAL_SPEED = 1.7
_FAST_ENOUGH = 0.8


@kernel
def can_kick(belief: Belief) -> bool:
    return squared(belief.ball.pos - belief.pos) < _SURELY_KICKABLE**2


@kernel
def _strongest(belief: Belief) -> float:
    return MAX_POWER * kick_rate(belief.ball.pos - belief.pos, belief.heading)


@kernel
def _kick_to_velocity(command: Command, belief: Belief, velocity: complex) -> None:
    push = velocity - belief.ball.vel
    command.kind, command.direction = KICK, bearing(push * belief.heading.conjugate())
    command.power = MAX_POWER * min(1.0, length(push) / _strongest(belief))


@kernel
def _place_ball(command: Command, belief: Belief, offset: complex) -> None:
    """Put the ball at `offset` from where the player will be."""
    _kick_to_velocity(command, belief, belief.pos + belief.vel + offset - belief.ball.pos)


@kernel
def _nearest(belief: Belief, first: int, end: int) -> complex:
    """Where the nearest of these players will be next cycle, relative to this one."""
    nearest = 100.0 + 0j
    for index in range(first, end):
        track = belief.players[index]
        offset = track.pos + track.vel - belief.pos - belief.vel
        if track.age < UNSEEN and squared(offset) < squared(nearest):
            nearest = offset
    return nearest


@kernel
def hold(command: Command, belief: Belief, rules: Rules, first: int, end: int) -> None:
    """Keep the ball from the opponents `first` to before `end`, ready to be passed."""
    threat = _nearest(belief, first, end)
    here = belief.pos + belief.vel
    if squared(threat) < _THREATENING**2:
        offset = along(threat) * -_SHIELDED
        _place_ball(command, belief, offset)
        return
    rolled = belief.ball.pos + belief.ball.vel - here
    if 0.45**2 < squared(rolled) < 0.7**2 and squared(belief.ball.vel) < 0.3**2:
        face(command, belief, here + rolled)
    else:
        _place_ball(command, belief, along(belief.ball.pos - here) * _CLOSE)


@kernel
def pass_to(command: Command, belief: Belief, target: complex, must_go: bool) -> bool:
    """Kick the pass and return True; or, if it would be slow, first set the ball up."""
    path = target - belief.ball.pos
    direction = along(path)
    wanted = min(_ARRIVAL_SPEED + (1.0 - BALL_DECAY) * length(path), BALL_SPEED_MAX)
    spare = _strongest(belief) ** 2 - cross(direction, belief.ball.vel) ** 2
    possible = dot(direction, belief.ball.vel) + math.sqrt(max(0.0, spare))
    if must_go or (spare > 0.0 and possible >= _FAST_ENOUGH * wanted):
        _kick_to_velocity(command, belief, direction * min(wanted, max(possible, 0.0)))
        return True
    _place_ball(command, belief, belief.heading * _CLOSE)
    return False
