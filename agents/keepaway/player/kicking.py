"""Skills with the ball: holding and passing."""

import math

from keepaway.core.compiled import kernel
from keepaway.core.geometry import along, bearing, cross, dot, length, squared
from keepaway.player.belief import UNSEEN, Belief
from keepaway.player.running import face
from keepaway.rcss.messages import KICK, Command
from keepaway.rcss.parameters import BALL_DECAY, BALL_SPEED_MAX, KICKABLE, MAX_POWER
from keepaway.rcss.rules import Rules, kick_rate

_SURELY_KICKABLE = KICKABLE - 0.02
_CLOSE = 0.55  # Near enough for a strong kick, and clear of the body.
_SHIELDED = 0.8
_THREATENING = 4.0
_ARRIVAL_SPEED = 1.6
_FAST_ENOUGH = 0.8  # The share of the wanted speed that is worth kicking at once.
_HURRIED = 2.5  # A taker this near leaves no time to set a pass up.
_LEAD_CYCLES = 1.5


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
def _pressure(belief: Belief, first: int, end: int) -> complex:
    """Towards these opponents as they will be next cycle; each counts by 1 / distance²."""
    pressure = 0j
    for index in range(first, end):
        track = belief.players[index]
        offset = track.pos + track.vel - belief.pos - belief.vel
        if track.age < UNSEEN and squared(offset) < _THREATENING**2:
            pressure += along(offset) * (1.0 / (squared(offset) + 0.1))
    return pressure


@kernel
def hold(command: Command, belief: Belief, first: int, end: int) -> None:
    """Keep the ball from the opponents `first` to before `end`, ready to be passed."""
    pressure, here = _pressure(belief, first, end), belief.pos + belief.vel
    if pressure != 0j:
        _place_ball(command, belief, along(pressure) * -_SHIELDED)
        return
    rolled = belief.ball.pos + belief.ball.vel - here
    if 0.45**2 < squared(rolled) < 0.7**2 and squared(belief.ball.vel) < 0.3**2:
        face(command, belief, here + rolled)
    else:
        _place_ball(command, belief, along(belief.ball.pos - here) * _CLOSE)


@kernel
def pass_to(command: Command, belief: Belief, rules: Rules, receiver: int, prepared: bool) -> bool:
    """Kick the pass and return True; or, if it would be slow, first set the ball up."""
    hurried = squared(_pressure(belief, rules.keepers, rules.players)) > _HURRIED**-4.0
    mate = belief.players[receiver]
    path = mate.pos + mate.vel * _LEAD_CYCLES - belief.ball.pos
    direction = along(path)
    wanted = min(_ARRIVAL_SPEED + (1.0 - BALL_DECAY) * length(path), BALL_SPEED_MAX)
    spare = _strongest(belief) ** 2 - cross(direction, belief.ball.vel) ** 2
    possible = dot(direction, belief.ball.vel) + math.sqrt(max(0.0, spare))
    if prepared or hurried or (spare > 0.0 and possible >= _FAST_ENOUGH * wanted):
        _kick_to_velocity(command, belief, direction * min(wanted, max(possible, 0.0)))
        return True
    _place_ball(command, belief, belief.heading * _CLOSE)
    return False
