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
# By cycles: how far a unit of speed carries the ball and a player, and a player's run from rest.
_ROLL = np.append(0.0, np.cumsum(np.cumprod([1.0] + [BALL_DECAY] * _HORIZON)))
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
    for index in range(rules.players if squared(belief.ball.vel) < 1.0 else 0):
        if squared(belief.players[index].pos - belief.ball.pos) < KICKABLE**2:
            return 0j if index != belief.index else belief.ball.vel
    return belief.ball.vel


@kernel
def _nearest_to(belief: Belief, point: complex, first: int, end: int) -> tuple[int, float]:
    nearest, least = first, 1e9
    for index in range(first, end):
        distance = squared(belief.players[index].pos - point)
        nearest, least = index if distance < least else nearest, min(distance, least)
    return nearest, least


@kernel
def first_to_ball(belief: Belief, velocity: complex, first: int, end: int) -> tuple[int, complex]:
    """Which of the players from `first` to before `end` reaches the ball first, and where."""
    for cycles in range(_HORIZON):
        ball = belief.ball.pos + velocity * _ROLL[cycles]
        soonest, least = _nearest_to(belief, ball, first, end)
        if velocity == 0j or least < (KICKABLE + _RUN[max(0, cycles - 1)]) ** 2:
            break
    return soonest, ball


@kernel
def intercept(command: Command, belief: Belief, velocity: complex) -> None:
    """Meet the ball as early as possible: by a step aside, straight on, or after a turn."""
    to_body = belief.heading.conjugate()
    ball = offset = (belief.ball.pos - belief.pos) * to_body
    velocity, drift = velocity * to_body, belief.vel * to_body
    for cycles in range(1, _HORIZON):
        offset = ball + velocity * _ROLL[cycles] - drift * _COAST[cycles]
        run = _RUN[cycles] * belief.effort
        if squared(offset) > (run + _SURE_REACH) ** 2:
            continue
        distance, angle = length(offset), bearing(offset)
        gap, sideways_run = distance - _SURE_REACH, run * dash_rate(angle)
        if gap <= sideways_run and cycles <= 3:
            _dash(command, MAX_POWER * max(0.0, distance - 0.5) / sideways_run, angle)
            return
        leeway = _SURE_REACH**2 - offset.imag**2
        if offset.real > 0.0 and leeway > 0.0 and offset.real - math.sqrt(leeway) <= run:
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
