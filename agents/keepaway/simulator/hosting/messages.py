"""The server's `sense_body`, `see` and `fullstate` messages as text, for protocols 8 to 19.

Each function writes one NUL-terminated message and returns its length.
"""

import numpy as np

from keepaway.core.compiled import subroutine
from keepaway.core.geometry import bearing, dot, unit, wrap
from keepaway.core.records import Bytes
from keepaway.rcss.landmarks import (
    FLAG_CODES,
    HALF_PITCH_LENGTH,
    HALF_PITCH_WIDTH,
    LINE_LETTERS,
)
from keepaway.rcss.messages import KEEPERS, NARROW, UNKNOWN_SIDE, WIDE, Percept, Sighting
from keepaway.rcss.protocol.text import write, write_byte, write_number
from keepaway.simulator.sensors import feel, observe_ball, observe_flag, observe_player, quantise
from keepaway.simulator.survey import FIRST_FLAG, Eye, take_bearings
from keepaway.simulator.world import Body, Player, World, mark_everyone

_GOAL = ord("g")
_OUTWARD = np.array([1, 1j, -1, -1j])  # Of each line.


@subroutine
def _labelled(out: Bytes, at: int, label: bytes, value: float, scale: int) -> int:
    return write_number(out, write(out, at, label), value, scale)


@subroutine
def _write_view(out: Bytes, at: int, player: Player) -> int:
    width = player.view_width
    return write(out, at, b"narrow" if width == NARROW else b"wide" if width == WIDE else b"normal")


@subroutine
def write_body(out: Bytes, world: World, index: int, version: int, felt: Percept) -> int:
    player = world.players[index]
    feel(player, bearing(player.body.vel), felt)
    at = _labelled(out, 0, b"(sense_body", float(world.time), 1)
    at = _write_view(out, write(out, at, b" (view_mode high "), player)
    at = _labelled(out, at, b") (stamina", player.stamina, 100)
    at = write_number(out, at, felt.effort, 1000)
    at = write(out, at, b" -1" if version >= 13 else b"")
    at = _labelled(out, at, b") (speed", felt.speed, 100)
    at = write_number(out, at, float(felt.speed_direction), 1)
    at = _labelled(out, at, b") (head_angle", float(felt.neck), 1)
    at = _labelled(out, at, b") (kick", float(player.kicks), 1)
    at = _labelled(out, at, b") (dash", float(player.dashes), 1)
    at = _labelled(out, at, b") (turn", float(player.turns), 1)
    at = _labelled(out, at, b") (say", float(player.says), 1)
    at = _labelled(out, at, b") (turn_neck", float(player.neck_turns), 1)
    at = _labelled(out, at, b") (catch 0) (move 0) (change_view", float(player.view_changes), 1)
    at = write(out, at, b") (change_focus 0)" if version >= 18 else b")")
    at = write(out, at, b" (arm (movable 0) (expires 0) (target 0 0) (count 0))")
    at = write(out, at, b" (focus (target none) (count 0)) (tackle (expires 0) (count 0))")
    if version >= 12:
        at = write(out, at, b" (collision (ball)" if felt.hit_ball else b" (collision")
        at = write(
            out, at, b" (player))" if felt.hit_player else b")" if felt.hit_ball else b" none)"
        )
    at = write(out, at, b" (foul (charged 0) (card none))" if version >= 14 else b"")
    return write(out, at, b" (focus_point 0 0))\0" if version >= 18 else b")\0")


@subroutine
def write_sight(
    out: Bytes, world: World, index: int, eye: Eye, teams: tuple[bytes, bytes], seen: Sighting
) -> int:
    """`teams` are the quoted names of both sides, and `seen` is scratch."""
    at = _labelled(out, 0, b"(see", float(world.time), 1)
    mark_everyone(world)
    take_bearings(world.survey, 0, FIRST_FLAG + len(FLAG_CODES), eye)
    for flag in range(len(FLAG_CODES)):
        code = FLAG_CODES[flag]
        in_view = observe_flag(seen, eye, world, flag)
        if seen.seen:
            at = write(out, at, b" ((" if in_view else b" ((G" if code & 255 == _GOAL else b" ((F")
            while in_view and code > 0:
                at, code = write_byte(out, at, code & 255), code >> 8
            at = write(out, _write_sighting(out, at, seen), b")")
    in_view = observe_ball(seen, eye, world)
    if seen.seen:
        at = write(out, at, b" ((b" if in_view else b" ((B")
        at = write(out, _write_sighting(out, at, seen), b")")
    for other in range(world.rules.players):
        if other != index:
            observe_player(seen, eye, world, other)
            if seen.seen:
                at = _write_player(out, at, seen, world.players[other], eye, teams)
    return write(out, _write_line(out, at, eye), b")\0")


@subroutine
def _write_sighting(out: Bytes, at: int, seen: Sighting) -> int:
    at = _labelled(out, at, b")", seen.distance, 10)
    at = write_number(out, at, float(seen.direction), 1)
    if seen.has_motion:
        at = write_number(out, at, seen.distance_change, 1000)
        at = write_number(out, at, seen.direction_change, 10)
    return at


@subroutine
def _write_player(
    out: Bytes, at: int, seen: Sighting, other: Player, eye: Eye, teams: tuple[bytes, bytes]
) -> int:
    if seen.side == UNKNOWN_SIDE:
        at = write(out, at, b" ((P")
    else:
        at = write(out, write(out, at, b" ((p "), teams[0] if seen.side == KEEPERS else teams[1])
    if seen.number > 0:
        at = write_number(out, at, float(seen.number), 1)
    at = _write_sighting(out, at, seen)
    if seen.has_motion:
        at = write_number(out, at, wrap(other.angle - eye.facing), 1)
        at = write_number(out, at, wrap(other.angle + other.neck - eye.facing), 1)
    return write(out, at, b")")


@subroutine
def _write_line(out: Bytes, at: int, eye: Eye) -> int:
    """The side line that the gaze meets. Play never leaves the pitch, so there is just one."""
    gaze, line, distance = unit(eye.facing), 0, 1e9
    for candidate in range(4):
        outward = _OUTWARD[candidate]
        gap = (HALF_PITCH_WIDTH if candidate % 2 else HALF_PITCH_LENGTH) - dot(eye.pos, outward)
        if 0.0 < gap < distance * dot(gaze, outward):
            line, distance = candidate, gap / dot(gaze, outward)
    to_normal = wrap(90.0 * line - eye.facing)
    at = write_byte(out, write(out, at, b" ((l "), LINE_LETTERS[line])
    at = _labelled(out, at, b")", quantise(distance, True), 10)
    at = write_number(out, at, to_normal - 90.0 if to_normal > 0.0 else to_normal + 90.0, 1)
    return write(out, at, b")")


@subroutine
def write_truth(out: Bytes, world: World, index: int, version: int) -> int:
    at = _labelled(out, 0, b"(fullstate", float(world.time), 1)
    at = _write_view(out, write(out, at, b" (pmode play_on) (vmode high "), world.players[index])
    at = write(
        out, at, b") (count 0 0 0 0 0 0 0 0 0)" if version >= 18 else b") (count 0 0 0 0 0 0 0 0)"
    )
    at = write(out, at, b" (arm (movable 0) (expires 0) (target 0 0) (count 0)) (score 0 0) ((b)")
    at = _write_motion(out, at, world.ball)
    for other in range(world.rules.players):
        player, keeps = world.players[other], other < world.rules.keepers
        number = other + 1 if keeps else other + 1 - world.rules.keepers
        at = _labelled(out, at, b") ((p l" if keeps else b") ((p r", float(number), 1)
        at = _write_motion(out, write(out, at, b" 0)"), player.body)
        at = write_number(out, write_number(out, at, player.angle, 1000), player.neck, 1000)
        at = write(out, at, b" (focus_point 0 0)" if version >= 18 else b"")
        at = _labelled(out, at, b" (stamina", player.stamina, 100)
        at = write_number(out, write_number(out, at, player.effort, 1000), player.recovery, 1000)
        at = write(out, at, b" -1)" if version >= 13 else b")")
    return write(out, at, b"))\0")


@subroutine
def _write_motion(out: Bytes, at: int, body: Body) -> int:
    for value in (body.pos.real, body.pos.imag, body.vel.real, body.vel.imag):
        at = write_number(out, at, value, 100_000)
    return at
