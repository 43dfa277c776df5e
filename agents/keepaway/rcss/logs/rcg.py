"""Game logs: written in version 5, read in versions 4 to 6.

Our logs carry two notes as `msg` lines, which other viewers ignore: `(episode NUMBER)` before an
episode's first frame, and `(decision KEEPER ACTION REASON INSTANCE VALUE...)` after a frame.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from keepaway.core.errors import InputError
from keepaway.core.files import read_text
from keepaway.rcss.game import MAX_SIDE, Field, Game
from keepaway.rcss.parameters import (
    STAMINA_MAX,
    field_of,
    format_parameters,
    keepaway_options,
    parse_parameters,
)

MAX_MEGABYTES = 512
MAX_FRAMES = 60_000  # In one file that we write. The viewers keep about 65,000.

_ABSENT = "0 0 -99 0 0 0 0"  # Far out of the picture.
_UNRECORDED = f"(v h 0) (s {STAMINA_MAX:g} 1 1 -1) (c 0 0 0 0 0 0 0 0 0 0 0)"

_NUMBER = r" (-?\d{1,9}(?:\.\d*)?(?:e-\d+)?)"
_BALL = re.compile(rf"\(show (\d{{1,12}}) .*?\(\(b\){_NUMBER * 4}\)")
_PLAYER = re.compile(rf"\(\(([lr]) (\d\d?)\) -?\d+ 0x[0-9a-f]+{_NUMBER * 6}")
_TEAMS = re.compile(r"\(team \d+ (\S+) (\S+)")
_EPISODE = re.compile(r'\(msg \d+ 1 "\(episode (\d{1,12})\)')
_DECISION = re.compile(
    rf'\(msg \d+ 1 "\(decision (\d\d?) (\d\d?) (\w+) (\d{{1,9}})((?:{_NUMBER})*)\)'
)


class Pose(NamedTuple):
    pos: complex
    vel: complex
    body: float = 0.0
    neck: float = 0.0


class Frame(NamedTuple):
    """The true state in one cycle. Players are keyed by their numbers."""

    time: int
    ball: Pose
    keepers: dict[int, Pose]
    takers: dict[int, Pose]


class Decision(NamedTuple):
    keeper: int
    action: int  # 0 holds; k passes to the k-th nearest team-mate.
    reason: str  # policy, explore or advice.
    instance: int  # Which instance advised, counted from 1; else 0.
    values: tuple[float, ...]


@dataclass
class Clip:
    """One episode of a log."""

    number: int
    frames: list[Frame] = field(default_factory=list)
    decisions: dict[int, Decision] = field(default_factory=dict)  # By the frame's time.


@dataclass
class Replay:
    field: Field
    teams: tuple[str, str]
    clips: list[Clip]
    version: int = 5
    damaged_frames: int = 0  # They are left out.


def format_opening(game: Game) -> str:
    parameters = format_parameters("server_param", keepaway_options(game))
    return f"ULG5\n{parameters}\n(playmode 0 play_on)\n(team 0 keepers takers 0 0)\n"


def format_show(frame: Frame, preamble: str = "") -> str:
    """A frame as logs hold it. Monitors get the play mode and the teams as `preamble`."""
    parts = [f"(show {frame.time} {preamble}((b) {_motion(frame.ball)})"]
    for side, players in (("l", frame.keepers), ("r", frame.takers)):
        for number in range(1, MAX_SIDE + 1):  # The viewers refuse a frame with fewer.
            pose = players.get(number)
            state = f"0x1 {_motion(pose)} {pose.body:.1f} {pose.neck:.0f}" if pose else _ABSENT
            parts.append(f"(({side} {number}) 0 {state} {_UNRECORDED})")
    return " ".join(parts) + ")"


def _motion(pose: Pose) -> str:
    return f"{pose.pos.real:.3f} {pose.pos.imag:.3f} {pose.vel.real:.3f} {pose.vel.imag:.3f}"


def format_episode(time: int, number: int) -> str:
    return f'(msg {time} 1 "(episode {number})")'


def format_decision(time: int, decision: Decision) -> str:
    keeper, action, reason, instance, values = decision
    listed = "".join(f" {value:.2f}" for value in values)
    return f'(msg {time} 1 "(decision {keeper} {action} {reason} {instance}{listed})")'


def parse_show(line: str) -> Frame | None:
    """None if the line is not a whole `show`. Players who are not connected are left out."""
    ball = _BALL.match(line)
    if not ball or line.count("(") != line.count(")") or "(msg" in line:
        return None
    frame = Frame(int(ball[1]), _pose(*ball.groups()[1:]), {}, {})
    for side, number, *numbers in _PLAYER.findall(line):
        (frame.keepers if side == "l" else frame.takers)[int(number)] = _pose(*numbers)
    return frame


def _pose(*texts: str) -> Pose:
    x, y, speed_x, speed_y, *angles = map(float, texts)
    return Pose(complex(x, y), complex(speed_x, speed_y), *angles)


def read_rcg(path: Path) -> Replay:
    """Read a text log, gzipped or not. A last line that was cut short is left out."""
    first, *lines = read_text(path, MAX_MEGABYTES).strip().split("\n")
    if first.strip() not in ("ULG4", "ULG5", "ULG6"):
        raise InputError(f"{path}: not a game log of version 4, 5 or 6")
    replay = Replay(Field(), ("keepers", "takers"), [], int(first.strip()[-1]))
    clips, numbered = replay.clips, False
    for row, line in enumerate(map(str.strip, lines), 2):
        if frame := parse_show(line):
            # The server's own logs mark no episodes, but each starts with the ball on its spot.
            if not clips or (not numbered and _restarts(frame, clips[-1], replay.field)):
                clips.append(Clip(len(clips) + 1))
            clips[-1].frames.append(frame)
        elif line.startswith("(show") and row <= len(lines):
            replay.damaged_frames += 1  # A server that is interrupted writes into its own line.
        elif line.startswith("(server_param"):
            replay.field = field_of(parse_parameters(line))
        elif teams := _TEAMS.match(line):
            replay.teams = teams[1], teams[2]
        elif episode := _EPISODE.match(line):
            clips.append(Clip(int(episode[1])))
            numbered = True
        elif (note := _DECISION.match(line)) and clips and clips[-1].frames:
            values = tuple(map(float, note[5].split()))
            decision = Decision(int(note[1]), int(note[2]), note[3], int(note[4]), values)
            clips[-1].decisions[clips[-1].frames[-1].time] = decision
    replay.clips = [clip for clip in clips if clip.frames]
    if not replay.clips:
        raise InputError(f"{path}: holds no frames")
    return replay


def _restarts(frame: Frame, clip: Clip, region: Field) -> bool:
    on_spot = abs(frame.ball.pos - region.ball_start) < 1e-3 and frame.ball.vel == 0
    return on_spot and clip.frames[-1].ball != frame.ball
