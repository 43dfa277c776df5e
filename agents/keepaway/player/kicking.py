"""Skills with the ball: holding and passing."""

import math

from keepaway.core.compiled import kernel
from keepaway.core.geometry import along, bearing, cross, dot, length, squared
from keepaway.learning.methods import LEARNED
from keepaway.learning.tactics import Tactics
from keepaway.player.adjustments import (
    AIM_ASIDE,
    AIM_INWARDS,
    ARRIVAL_SPEED,
    FAST_ENOUGH,
    HURRIED,
    LEAD_CYCLES,
    SPEED_PER_METRE,
    adjusted,
)
from keepaway.player.belief import UNSEEN, Belief
from keepaway.player.running import face
from keepaway.rcss.messages import KICK, Command
from keepaway.rcss.parameters import BALL_DECAY, BALL_SPEED_MAX, KICKABLE, MAX_POWER
from keepaway.rcss.rules import Rules, kick_rate

_SURELY_KICKABLE = KICKABLE - 0.02
_CLOSE = 0.55  # Near enough for a strong kick, and clear of the body.
_SHIELDED = 0.8
_THREATENING = 4.0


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
def _aim(belief: Belief, rules: Rules, tactics: Tactics, receiver: int) -> complex:
    """The path of a pass."""
    mate, ball = belief.players[receiver], belief.ball.pos
    path = mate.pos + mate.vel * adjusted(tactics, LEAD_CYCLES) - ball
    if tactics.policy != LEARNED:
        return path
    lane, nearest = along(path), -1.0 + 0j
    for index in range(rules.keepers, rules.players):
        direction = along(belief.players[index].pos - ball) * lane.conjugate()
        nearest = direction if direction.real > nearest.real else nearest
    aside = math.copysign(max(0.0, nearest.real), -nearest.imag) * adjusted(tactics, AIM_ASIDE)
    return path + lane * complex(0.0, aside) - mate.pos * adjusted(tactics, AIM_INWARDS)


@kernel
def pass_to(
    command: Command, belief: Belief, rules: Rules, tactics: Tactics, receiver: int, prepared: bool
) -> bool:
    """Kick the pass and return True; or, if it would be slow, first set the ball up."""
    pressure = squared(_pressure(belief, rules.keepers, rules.players))
    hurried = pressure > adjusted(tactics, HURRIED) ** -4.0
    path = _aim(belief, rules, tactics, receiver)
    direction, per_metre = along(path), 1.0 - BALL_DECAY + adjusted(tactics, SPEED_PER_METRE)
    wanted = min(adjusted(tactics, ARRIVAL_SPEED) + per_metre * length(path), BALL_SPEED_MAX)
    spare = _strongest(belief) ** 2 - cross(direction, belief.ball.vel) ** 2
    possible = dot(direction, belief.ball.vel) + math.sqrt(max(0.0, spare))
    if prepared or hurried or (spare > 0.0 and possible >= adjusted(tactics, FAST_ENOUGH) * wanted):
        _kick_to_velocity(command, belief, direction * min(wanted, max(possible, 0.0)))
        return True
    _place_ball(command, belief, belief.heading * _CLOSE)
    return False
