"""Skills without the ball: facing, running and intercepting."""

import math

import numpy as np

from keepaway.core.compiled import kernel
from keepaway.core.geometry import bearing, clamp, length, squared
from keepaway.player.belief import Belief
from keepaway.rcss.messages import DASH, TURN, Command
from keepaway.rcss.parameters import (
    BALL_DECAY,
    DASH_POWER_RATE,
    KICKABLE,
    MAX_POWER,
    PLAYER_DECAY,
)
from keepaway.rcss.rules import Rules, dash_rate, inertia

_HORIZON = 40
# How far a player runs from rest, and how far a unit of speed carries it, by cycles.
_COAST = np.append(0.0, np.cumsum(np.cumprod([1.0] + [PLAYER_DECAY] * _HORIZON)))
_RUN = np.cumsum(_COAST) * (MAX_POWER * DASH_POWER_RATE)

_SURE_REACH = 0.9
_STRAIGHT_ENOUGH = 0.18  # The slope off its heading at which a runner turns.


@kernel
def turn_by(command: Command, belief: Belief, angle: float) -> None:
    command.kind, command.direction = TURN, clamp(angle * inertia(belief.vel), -180.0, 180.0)


@kernel
def face(command: Command, belief: Belief, point: complex) -> None:
    turn_by(
        command, belief, bearing((point - belief.pos - belief.vel) * belief.heading.conjugate())
    )


@kernel
def _dash(command: Command, power: float, direction: float) -> None:
    command.kind, command.power, command.direction = DASH, min(power, MAX_POWER), direction


@kernel
def go_to(command: Command, belief: Belief, point: complex, near_enough: float) -> None:
    """Run to `point`; once near enough, face the ball."""
    ahead = (point - belief.pos - belief.vel * _COAST[_HORIZON]) * belief.heading.conjugate()
    if squared(point - belief.pos) < near_enough * near_enough:
        face(command, belief, belief.ball.pos)
    elif ahead.real > 0.0 and abs(ahead.imag) < max(0.7, _STRAIGHT_ENOUGH * ahead.real):
        _dash(command, MAX_POWER, 0.0)
    else:
        turn_by(command, belief, bearing(ahead))


@kernel
def rolling_velocity(belief: Belief, rules: Rules) -> complex:
    """The ball's velocity, unless another player has it and will decide where it goes."""
    for index in range(rules.players):
        if squared(belief.players[index].pos - belief.ball.pos) < KICKABLE**2:
            return (
                0j if index != belief.index and squared(belief.ball.vel) < 1.0 else belief.ball.vel
            )
    return belief.ball.vel


@kernel
def first_to_ball(belief: Belief, velocity: complex, first: int, end: int) -> tuple[int, complex]:
    """Which of the players from `first` to before `end` reaches the ball first, and where."""
    ball, soonest = belief.ball.pos, first
    for cycles in range(_HORIZON):
        least = 1e9
        for index in range(first, end):
            distance = squared(belief.players[index].pos - ball)
            if distance < least:
                soonest, least = index, distance
        if least < (KICKABLE + _RUN[max(0, cycles - 1)]) ** 2:
            break
        ball += velocity
        velocity *= BALL_DECAY
    return soonest, ball


@kernel
def intercept(command: Command, belief: Belief, velocity: complex) -> None:
    """Meet the ball as early as possible: by a step aside, straight on, or after a turn."""
    to_body = belief.heading.conjugate()
    ball, velocity, drift = (
        (belief.ball.pos - belief.pos) * to_body,
        velocity * to_body,
        belief.vel * to_body,
    )
    offset = ball
    for cycles in range(1, _HORIZON):
        ball += velocity
        velocity *= BALL_DECAY
        offset = ball - drift * _COAST[cycles]
        run = _RUN[cycles] * belief.effort
        if squared(offset) > (run + _SURE_REACH) ** 2:
            continue
        distance, angle = length(offset), bearing(offset)
        gap, sideways_run = distance - _SURE_REACH, run * dash_rate(angle)
        if gap <= sideways_run and cycles <= 3:
            _dash(command, MAX_POWER * max(0.0, distance - 0.5) / sideways_run, angle)
            return
        if offset.real > 0.0 and abs(offset.imag) < _SURE_REACH:
            if offset.real - math.sqrt(_SURE_REACH**2 - offset.imag**2) <= run:
                _dash(command, MAX_POWER, angle if abs(angle) < 10.0 else 0.0)
                return
        if gap <= sideways_run:
            _dash(command, MAX_POWER, angle)
            return
        turns = 1 if abs(angle) * inertia(belief.vel) < 200.0 else 2
        if cycles > turns and gap <= _RUN[cycles - turns] * belief.effort:
            break
    if offset.real > 0.0 and abs(offset.imag) < _STRAIGHT_ENOUGH * offset.real:
        _dash(command, MAX_POWER, bearing(offset))
    else:
        turn_by(command, belief, bearing(offset))
