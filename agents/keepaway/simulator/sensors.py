"""What a player senses: the numbers of the server's messages, quantised as it quantises them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keepaway.core.chance import Chance, uniform
from keepaway.core.compiled import kernel
from keepaway.core.geometry import DEGREES_PER_RADIAN, bearing, cross, dot, length, squared, wrap
from keepaway.core.records import Floats
from keepaway.rcss.landmarks import CENTRE_FLAG, FLAG_POSITIONS
from keepaway.rcss.messages import KEEPERS, TAKERS, UNKNOWN_SIDE, Percept, Sighting
from keepaway.rcss.parameters import QUANTIZE_STEP, QUANTIZE_STEP_LANDMARK, VISIBLE_DISTANCE
from keepaway.rcss.rules import half_view
from keepaway.simulator.world import Player, World

# Between these distances, ever more sightings come without motion and number.
_DETAIL_FAR, _DETAIL_TOO_FAR = 20.0, 40.0
_FARTHEST = 160
_BINS_PER_METRE = 32  # Fine enough that a bin holds at most one edge.


class Ruler(NamedTuple):
    """The distances that can be reported, so that quantising needs no logarithm."""

    step_at: NDArray[np.int16]
    upper_edges: Floats
    readings: Floats


def _ruler(step: float) -> Ruler:
    """Distances are rounded to `step` in their logarithm, then to 0.1 m."""
    levels = np.arange(round(math.log(0.01) / step), round(math.log(_FARTHEST) / step) + 3)
    readings = np.exp(levels * step).round(1)
    changes = np.flatnonzero(np.diff(readings))
    upper_edges = np.exp((levels[changes] + 0.5) * step).round(12)
    bins = np.arange(_FARTHEST * _BINS_PER_METRE) / _BINS_PER_METRE
    step_at = np.searchsorted(upper_edges, bins, side="right").astype(np.int16)
    return Ruler(step_at, upper_edges, np.append(readings[changes], readings[-1]))


_MOVING_RULER, _LANDMARK_RULER = _ruler(QUANTIZE_STEP), _ruler(QUANTIZE_STEP_LANDMARK)


class Eye(NamedTuple):
    pos: complex
    vel: complex
    facing: float
    half_cone: float


@kernel
def eye_of(player: Player, half_cone: float) -> Eye:
    return Eye(player.body.pos, player.body.vel, player.angle + player.neck, half_cone)


@kernel
def sense(world: World, index: int, percept: Percept) -> None:
    """Everything that one of our players is told in a cycle."""
    player = world.players[index]
    feel(player, percept)
    percept.body_time = world.time
    if world.rules.exact:
        _reveal(world, percept)
        percept.truth_time = world.time
    elif is_sight_due(player, player.view_width):
        _look(world, index, percept)
        percept.sight_time = world.time


@kernel
def is_sight_due(player: Player, interval: int) -> bool:
    """Count one tick of the player's visual clock."""
    player.cycles_unsighted += 1
    if player.cycles_unsighted < interval:
        return False
    player.cycles_unsighted = 0
    return True


@kernel
def feel(player: Player, percept: Percept) -> None:
    percept.effort = player.effort
    percept.speed = round(length(player.body.vel) * 100.0) * 0.01
    percept.speed_direction = int(wrap(bearing(player.body.vel) - player.angle - player.neck))
    percept.neck, percept.kicks = int(player.neck), player.kicks
    percept.hit_ball, percept.hit_player = player.hit_ball, player.hit_player


@kernel
def quantise(distance: float, landmark: bool) -> float:
    ruler = _LANDMARK_RULER if landmark else _MOVING_RULER
    step = ruler.step_at[min(int(distance * _BINS_PER_METRE), len(ruler.step_at) - 1)]
    reading: float = ruler.readings[step + (distance >= ruler.upper_edges[step])]
    return reading


@kernel
def observe(
    sighting: Sighting, eye: Eye, pos: complex, vel: complex, landmark: bool, chance: Chance
) -> bool:
    """Fill in how an object looks. True if it is in view, and not merely felt nearby."""
    offset = pos - eye.pos
    distance = length(offset)
    direction = wrap(bearing(offset) - eye.facing)
    in_view = abs(direction) < eye.half_cone
    sighting.seen = in_view | (distance <= VISIBLE_DISTANCE)
    sighting.distance, sighting.direction = quantise(distance, landmark), round(direction)
    blur = (sighting.distance - _DETAIL_FAR) * (1 / (_DETAIL_TOO_FAR - _DETAIL_FAR))
    sighting.has_motion = in_view & (uniform(chance) >= blur)
    relative = (vel - eye.vel) * (1.0 / (squared(offset) + 1e-12))
    sighting.distance_change = sighting.distance * round(dot(offset, relative) * 50.0) * 0.02
    sighting.direction_change = round(cross(offset, relative) * (DEGREES_PER_RADIAN * 10)) * 0.1
    return in_view


@kernel
def observe_player(sighting: Sighting, eye: Eye, world: World, index: int) -> None:
    body = world.players[index].body
    in_view = observe(sighting, eye, body.pos, body.vel, False, world.chance)
    side, first = (KEEPERS, 0) if index < world.rules.keepers else (TAKERS, world.rules.keepers)
    sighting.side = side if in_view else UNKNOWN_SIDE
    sighting.number = index - first + 1 if sighting.has_motion else 0


@kernel
def _look(world: World, index: int, percept: Percept) -> None:
    player = world.players[index]
    eye = eye_of(player, half_view(world.rules, player.view_width))
    percept.has_facing, percept.facing = True, round(wrap(eye.facing))
    percept.flag_pos = FLAG_POSITIONS[CENTRE_FLAG]
    if not observe(percept.flag, eye, percept.flag_pos, 0j, True, world.chance):
        percept.flag_pos = _nearest_flag_in_view(eye)
        percept.flag.seen = observe(percept.flag, eye, percept.flag_pos, 0j, True, world.chance)
    observe(percept.ball, eye, world.ball.pos, world.ball.vel, False, world.chance)
    count = 0
    for other in range(world.rules.players):
        if other != index:
            observe_player(percept.players[count], eye, world, other)
            count += percept.players[count].seen
    percept.player_count = count


@kernel
def _nearest_flag_in_view(eye: Eye) -> complex:
    nearest, least = 0j, 1e9
    for flag in FLAG_POSITIONS:
        offset = flag - eye.pos
        if squared(offset) < least and abs(wrap(bearing(offset) - eye.facing)) < eye.half_cone:
            nearest, least = flag, squared(offset)
    return nearest


@kernel
def _reveal(world: World, percept: Percept) -> None:
    percept.true_ball.pos, percept.true_ball.vel = world.ball.pos, world.ball.vel
    for index in range(world.rules.players):
        truth, player = percept.true_players[index], world.players[index]
        truth.pos, truth.vel, truth.body = player.body.pos, player.body.vel, player.angle
