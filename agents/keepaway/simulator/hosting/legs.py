"""The two-legged dash of rcssserver 19, which our own players do without."""

from keepaway.core.chance import uniform
from keepaway.core.compiled import subroutine
from keepaway.core.geometry import DEGREES_PER_RADIAN, clamp, compass, unit, wrap
from keepaway.rcss.parameters import DASH_POWER_RATE, EXTRA_STAMINA, MAX_POWER, PLAYER_SIZE
from keepaway.rcss.protocol.commands import LEFT, RIGHT, Leg
from keepaway.rcss.rules import dash_rate
from keepaway.simulator.world import Player, World


@subroutine
def dash_on_two_legs(world: World, player: Player, legs: list[Leg]) -> None:
    """The body takes the mean of the legs' pushes, and turns by their difference."""
    wanted = (_power(legs[LEFT]) + _power(legs[RIGHT])) * 0.5
    spent = min(wanted, player.stamina + EXTRA_STAMINA)
    rate = player.effort * DASH_POWER_RATE * spent / max(wanted, 1e-9)
    left, right = _push(legs[LEFT]) * rate, _push(legs[RIGHT]) * rate
    player.body.push = player.heading * (left + right) * 0.5
    player.stamina = max(0.0, player.stamina - spent)
    player.dashes += 1
    if legs[LEFT].dashes:  # As on the server, the right leg alone does not turn it.
        error = 1.0 + world.player_rand * (2.0 * uniform(world.chance) - 1.0)
        turn = (left - right).real / (2 * PLAYER_SIZE) * DEGREES_PER_RADIAN
        player.angle = wrap(player.angle + error * turn)
        player.heading = unit(player.angle)


@subroutine
def _power(leg: Leg) -> float:
    return clamp(leg.power, 0.0, MAX_POWER) if leg.dashes else 0.0


@subroutine
def _push(leg: Leg) -> complex:
    """From the body's direction."""
    direction = round(clamp(leg.direction, -180.0, 180.0))
    return compass(direction) * (_power(leg) * dash_rate(float(direction)))
