"""A server's `sense_body`, `see` and `fullstate` messages, read straight into a `Percept`.

A part of the percept is stamped with its cycle only once the whole message has been read, so a
damaged message is never acted on.
"""

from keepaway.core.compiled import subroutine
from keepaway.core.geometry import wrap
from keepaway.rcss.landmarks import CENTRE_FLAG, FLAG_CODES, FLAG_POSITIONS, LINE_LETTERS
from keepaway.rcss.messages import KEEPERS, TAKERS, UNKNOWN_SIDE, Percept, Sighting, Truth
from keepaway.rcss.protocol.text import (
    CLOSE,
    FAILED,
    NUL,
    OPEN,
    SPACE,
    after,
    find_group,
    has,
    peek,
    read_number,
    read_within,
)
from keepaway.rcss.rules import Rules

BODY, SIGHT, TRUTH, OTHER, STALE, BROKEN = range(6)

_FLAG, _GOAL, _LINE, _BALL, _NEAR_BALL, _PLAYER, _NEAR_PLAYER, _RIGHT = b"fglbBpPr"
_FARTHEST = 200.0


@subroutine
def read_message(percept: Percept, data: bytes, rules: Rules, team: bytes, side: int) -> int:
    """Read one datagram sent to a player of `side`, whose quoted name is `team`."""
    if len(data) < 3 or data[0] != OPEN or data[-2] != CLOSE or data[-1] != NUL:
        return BROKEN
    if has(data, 0, b"(sense_body "):
        kind, latest = BODY, percept.body_time
    elif has(data, 0, b"(see "):
        kind, latest = SIGHT, percept.sight_time
    elif has(data, 0, b"(fullstate "):
        kind, latest = TRUTH, percept.truth_time
    else:
        return OTHER
    clock, at = read_within(data, after(data, 0, SPACE), 0.0, 2.0**31)
    time = int(clock)
    if at >= FAILED:
        return BROKEN
    if time <= latest:
        return STALE
    if kind == BODY:
        at = _read_body(percept, data, at)
        percept.body_time = time if at < FAILED else -1
    elif kind == SIGHT:
        at = _read_sight(percept, data, at, team, side)
        percept.sight_time = time if at < FAILED else -1
    else:
        at = _read_truth(percept, data, at, rules)
        percept.truth_time = time if at < FAILED else -1
    return kind if at < FAILED else BROKEN


@subroutine
def _read_body(percept: Percept, data: bytes, at: int) -> int:
    _, at = read_number(data, find_group(data, at, b"(stamina"))
    percept.effort, at = read_within(data, at, 0.1, 2.0)
    percept.speed, at = read_within(data, find_group(data, at, b"(speed"), 0.0, 5.0)
    direction, at = read_within(data, at, -180.0, 180.0)
    neck, at = read_within(data, find_group(data, at, b"(head_angle"), -180.0, 180.0)
    kicks, at = read_number(data, find_group(data, at, b"(kick"))
    neck_turns, at = read_number(data, find_group(data, at, b"(turn_neck"))
    percept.speed_direction, percept.neck = int(direction), int(neck)
    percept.kicks, percept.neck_turns = int(kicks), int(neck_turns)
    at = find_group(data, at, b"(collision ")
    percept.hit_ball = has(data, at, b"(ball)")
    percept.hit_player = has(data, at, b"(player)") or has(data, at, b"(ball) (player)")
    return at


@subroutine
def _read_sight(percept: Percept, data: bytes, at: int, team: bytes, side: int) -> int:
    percept.flag.seen = percept.ball.seen = False
    percept.player_count = lines = flag_name = 0
    has_centre = False
    while has(data, at, b" (("):
        name = at + 3
        kind = peek(data, name)
        at = after(data, name, CLOSE)
        if kind in (_FLAG, _GOAL) and not has_centre:
            has_centre = has(data, name, b"f c)")
            if has_centre or not flag_name or read_number(data, at)[0] < percept.flag.distance:
                flag_name = name
                at = _read_sighting(percept.flag, data, at)
        elif kind in (_BALL, _NEAR_BALL):
            at = _read_sighting(percept.ball, data, at)
        elif kind in (_PLAYER, _NEAR_PLAYER) and percept.player_count < len(percept.players):
            player = percept.players[percept.player_count]
            percept.player_count += 1
            _read_identity(player, data, name + 1, team, side)
            at = _read_sighting(player, data, at)
        elif kind == _LINE:
            lines += 1
            at = _read_facing(percept, data, peek(data, name + 2), at)
        at = after(data, at, CLOSE)
    # Off the pitch a player sees two lines or none, and the angle means something else.
    percept.has_facing = lines == 1
    if flag_name:
        flag = CENTRE_FLAG if has_centre else _flag_named(data, flag_name)
        percept.flag.seen, percept.flag_pos = flag >= 0, FLAG_POSITIONS[flag]
    return at if at == len(data) - 2 else FAILED


@subroutine
def _read_sighting(sighting: Sighting, data: bytes, at: int) -> int:
    sighting.distance, at = read_within(data, at, 0.0, _FARTHEST)
    direction, at = read_within(data, at, -180.0, 180.0)
    sighting.direction, sighting.seen = int(direction), True
    # One further number alone is the direction of a pointing arm.
    sighting.distance_change, further = read_within(data, at, -20.0, 20.0)
    sighting.direction_change, further = read_within(data, further, -1e5, 1e5)
    sighting.has_motion = further < FAILED
    return at


@subroutine
def _read_identity(player: Sighting, data: bytes, at: int, team: bytes, side: int) -> None:
    player.side, player.number = UNKNOWN_SIDE, 0
    if peek(data, at) == SPACE:
        player.side = side if has(data, at + 1, team) else KEEPERS + TAKERS - side
        at += 1
        while peek(data, at) != SPACE and peek(data, at) != CLOSE and at < len(data):
            at += 1
        player.number = int(read_within(data, at, 1.0, 11.0)[0])


@subroutine
def _read_facing(percept: Percept, data: bytes, letter: int, at: int) -> int:
    _, at = read_number(data, at)
    angle, at = read_within(data, at, -90.0, 90.0)
    # A line at a grazing angle reads 0 from either side, but no gaze from the region grazes one.
    to_normal = angle - 90.0 if angle > 0.0 else angle + 90.0
    for line in range(len(LINE_LETTERS)):
        if LINE_LETTERS[line] == letter:
            percept.facing = int(wrap(90.0 * line - to_normal))
            return at
    return FAILED


@subroutine
def _flag_named(data: bytes, name: int) -> int:
    code = 0
    for place in range(min(8, after(data, name, CLOSE) - 1 - name)):
        code |= peek(data, name + place) << (8 * place)
    for flag in range(len(FLAG_CODES)):
        if FLAG_CODES[flag] == code:
            return flag
    return -1


@subroutine
def _read_truth(percept: Percept, data: bytes, at: int, rules: Rules) -> int:
    at = _read_motion(percept.true_ball, data, find_group(data, at, b"((b)"))
    player = find_group(data, at, b"((p ")
    while player < FAILED:
        first, end = 0, rules.keepers
        if peek(data, player) == _RIGHT:
            first, end = rules.keepers, rules.players
        number, at = read_within(data, player + 1, 1.0, 11.0)
        index = first + int(number) - 1
        if at < FAILED and index < end:
            truth = percept.true_players[index]
            at = _read_motion(truth, data, after(data, at, CLOSE))
            truth.body, at = read_within(data, at, -180.0, 180.0)
        player = find_group(data, at, b"((p ")
    return at


@subroutine
def _read_motion(truth: Truth, data: bytes, at: int) -> int:
    x, at = read_within(data, at, -_FARTHEST, _FARTHEST)
    y, at = read_within(data, at, -_FARTHEST, _FARTHEST)
    speed_x, at = read_within(data, at, -5.0, 5.0)
    speed_y, at = read_within(data, at, -5.0, 5.0)
    truth.pos, truth.vel = complex(x, y), complex(speed_x, speed_y)
    return at
