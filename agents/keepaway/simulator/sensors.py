"""What a player senses: the numbers of the server's messages, quantised as it quantises them."""

import math
from typing import NamedTuple

import numpy as np

from keepaway.core.chance import uniform
from keepaway.core.compiled import kernel
from keepaway.core.geometry import (
    length,
    rounded,
    wrap,
)
from keepaway.core.records import Floats
from keepaway.rcss.landmarks import CENTRE_FLAG, FLAG_POSITIONS
from keepaway.rcss.messages import KEEPERS, TAKERS, UNKNOWN_SIDE, Percept, Sighting
from keepaway.rcss.parameters import QUANTIZE_STEP, QUANTIZE_STEP_LANDMARK, VISIBLE_DISTANCE
from keepaway.rcss.rules import half_view
from keepaway.simulator.survey import FIRST_FLAG, Eye, Survey, take_bearings, take_courses
from keepaway.simulator.world import Player, World, mark_everyone

# Between these distances, ever more sightings come without motion and number.
_DETAIL_FAR, _DETAIL_TOO_FAR = 20.0, 40.0
_NEAREST, _FARTHEST = (int(np.float32(metres).view(np.int32)) for metres in (2**-6, 160))


class Ruler(NamedTuple):
    """The distances that can be reported, so that quantising needs no logarithm.

    A number's leading bits are nearly its logarithm. They pick a bin that holds at most one edge.
    """

    dropped_bits: int
    edges: Floats  # By bin.
    readings: Floats  # By bin: below its edge, and above.


def _ruler(step: float) -> Ruler:
    """Distances are rounded to `step` in their logarithm, then to 0.1 m."""
    dropped = np.finfo(np.float32).nmant + math.floor(math.log2(step))
    bins = np.arange(_NEAREST, _FARTHEST, 1 << dropped, dtype=np.int32).view(np.float32)
    levels = np.arange(round(math.log(0.01) / step), round(math.log(bins[-1]) / step) + 3)
    readings = np.exp(levels * step).round(1)
    edges = np.exp((levels + 0.5) * step).round(12)
    level = np.searchsorted(edges, bins, side="right")
    return Ruler(dropped, edges[level], np.column_stack([readings[level], readings[level + 1]]))


_MOVING_RULER, _LANDMARK_RULER = _ruler(QUANTIZE_STEP), _ruler(QUANTIZE_STEP_LANDMARK)


@kernel
def eye_of(player: Player, half_cone: float) -> Eye:
    return Eye(player.body.pos, player.body.vel, player.angle + player.neck, half_cone)


@kernel
def sense(world: World, percepts: list[Percept]) -> None:
    """Everything that our players are told in a cycle."""
    mark_everyone(world)
    take_courses(world.survey, world.rules.players)
    for index in range(world.rules.players):
        feel(world.players[index], float(world.survey.courses[index]), percepts[index])
        percepts[index].body_time = world.time
    for index in range(world.rules.players):
        player, percept = world.players[index], percepts[index]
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
def feel(player: Player, course: float, percept: Percept) -> None:
    """`course` is the direction in which the player moves."""
    percept.effort = player.effort
    percept.speed = rounded(length(player.body.vel) * 100.0) * 0.01
    percept.speed_direction = int(wrap(course - player.angle - player.neck))
    percept.neck, percept.kicks = int(player.neck), player.kicks
    percept.hit_ball, percept.hit_player = player.hit_ball, player.hit_player


@kernel
def quantise(distance: float, landmark: bool) -> float:
    ruler = _LANDMARK_RULER if landmark else _MOVING_RULER
    bits = max(0, int(np.float32(distance).view(np.int32)) - _NEAREST)
    at = min(bits >> ruler.dropped_bits, len(ruler.edges) - 1)
    reading: float = ruler.readings[at, int(distance >= ruler.edges[at])]
    return reading


@kernel
def _observe(sighting: Sighting, eye: Eye, world: World, place: int, landmark: bool) -> bool:
    """Fill in how a surveyed object looks. True if it is in view, and not merely felt nearby."""
    survey = world.survey
    distance, direction = float(survey.distances[place]), float(survey.directions[place])
    in_view = (eye.half_cone > 180.0) | (abs(direction) < eye.half_cone)
    sighting.seen = in_view | (distance <= VISIBLE_DISTANCE)
    sighting.distance, sighting.direction = quantise(distance, landmark), round(direction)
    blur = (sighting.distance - _DETAIL_FAR) * (1 / (_DETAIL_TOO_FAR - _DETAIL_FAR))
    sighting.has_motion = in_view and (blur <= 0.0 or uniform(world.chance) >= blur)
    sighting.distance_change = sighting.distance * float(survey.recessions[place]) * 0.02
    sighting.direction_change = float(survey.turnings[place]) * 0.1
    return in_view


@kernel
def observe_flag(sighting: Sighting, eye: Eye, world: World, flag: int) -> bool:
    return _observe(sighting, eye, world, FIRST_FLAG + flag, True)


@kernel
def observe_ball(sighting: Sighting, eye: Eye, world: World) -> bool:
    return _observe(sighting, eye, world, world.rules.players, False)


@kernel
def observe_player(sighting: Sighting, eye: Eye, world: World, index: int) -> None:
    in_view = _observe(sighting, eye, world, index, False)
    side, first = (KEEPERS, 0) if index < world.rules.keepers else (TAKERS, world.rules.keepers)
    sighting.side = side if in_view else UNKNOWN_SIDE
    sighting.number = (index - first + 1) * sighting.has_motion


@kernel
def _look(world: World, index: int, percept: Percept) -> None:
    player = world.players[index]
    eye = eye_of(player, half_view(world.rules, player.view_width))
    percept.has_facing, percept.facing = True, round(wrap(eye.facing))
    take_bearings(world.survey, 0, world.rules.players + 1, eye)
    flag = _flag_to_go_by(world.survey, eye)
    percept.flag_pos = FLAG_POSITIONS[flag]
    percept.flag.seen = observe_flag(percept.flag, eye, world, flag)
    observe_ball(percept.ball, eye, world)
    if eye.half_cone > 180.0:  # With a constant, the test of each direction is compiled out.
        _observe_others(percept, Eye(eye.pos, eye.vel, eye.facing, 360.0), world, index)
    else:
        _observe_others(percept, eye, world, index)
        _drop_unseen(percept)


@kernel
def _observe_others(percept: Percept, eye: Eye, world: World, index: int) -> None:
    """Leaving gaps for the unseen lets the processor work on several sightings at once."""
    for other in range(index):
        observe_player(percept.players[other], eye, world, other)
    for other in range(index + 1, world.rules.players):
        observe_player(percept.players[other - 1], eye, world, other)
    percept.player_count = world.rules.players - 1


@kernel
def _drop_unseen(percept: Percept) -> None:
    count = 0
    for place in range(percept.player_count):
        if count < place:
            percept.players[count] = percept.players[place]
        count += percept.players[place].seen
    percept.player_count = count


@kernel
def _flag_to_go_by(survey: Survey, eye: Eye) -> int:
    """The centre's if it is in view, or else the nearest that is."""
    take_bearings(survey, FIRST_FLAG, CENTRE_FLAG + 1, eye)
    nearest, least = CENTRE_FLAG, 1e9
    if eye.half_cone <= 180.0 and abs(survey.directions[FIRST_FLAG + nearest]) >= eye.half_cone:
        take_bearings(survey, FIRST_FLAG, len(FLAG_POSITIONS), eye)
        for flag in range(len(FLAG_POSITIONS)):
            at = FIRST_FLAG + flag
            if survey.distances[at] < least and abs(survey.directions[at]) < eye.half_cone:
                nearest, least = flag, float(survey.distances[at])
    return nearest


@kernel
def _reveal(world: World, percept: Percept) -> None:
    percept.true_ball.pos, percept.true_ball.vel = world.ball.pos, world.ball.vel
    for index in range(world.rules.players):
        truth, player = percept.true_players[index], world.players[index]
        truth.pos, truth.vel, truth.body = player.body.pos, player.body.vel, player.angle
