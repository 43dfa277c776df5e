"""The numbers that pass between a player and the server, whether or not as text."""

from typing import Annotated

from keepaway.core.records import Record
from keepaway.rcss.game import MAX_PLAYERS

UNKNOWN_SIDE, KEEPERS, TAKERS = 0, 1, 2
WAIT, DASH, TURN, KICK = 0, 1, 2, 3
# Each view is also the number of cycles between two sights.
SAME_VIEW, NARROW, NORMAL, WIDE = 0, 1, 2, 3


class Sighting(Record):
    """One object of a `see` message."""

    distance: float
    direction: int
    distance_change: float
    direction_change: float
    side: int
    number: int  # 0 when the player is too far to tell.
    has_motion: bool
    seen: bool


class Truth(Record):
    """One object of a `fullstate` message."""

    pos: complex
    vel: complex
    body: float


class Percept(Record):
    """A player's latest messages. Each part counts only in the cycle that it is stamped with."""

    body_time: int
    effort: float
    speed: float
    speed_direction: int
    neck: int
    kicks: int
    neck_turns: int
    hit_ball: bool
    hit_player: bool

    sight_time: int
    has_facing: bool
    facing: int  # The direction of gaze, which the angle to a side line gives away.
    flag: Sighting  # The centre flag if it is in view, else the nearest.
    flag_pos: complex
    ball: Sighting
    player_count: int
    players: Annotated[list[Sighting], MAX_PLAYERS]

    truth_time: int
    true_ball: Truth
    true_players: Annotated[list[Truth], MAX_PLAYERS]


class Command(Record):
    """All that a player does in one cycle."""

    kind: int
    power: float
    direction: float  # Of a dash or a kick, from the body's; or the moment of a turn.
    neck: float
    view_width: int
