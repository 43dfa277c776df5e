"""Game logs: written in version 5, read in versions 4 to 6."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from keepaway.core.errors import InputError
from keepaway.core.files import open_text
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
_NOTE = re.compile(r'\(msg \d+ 1 "\((.*)\)"\)')
_EPISODE = re.compile(r"episode (\d{1,12})")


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


@dataclass
class Clip:
    """One episode of a log."""

    number: int
    frames: list[Frame] = field(default_factory=list)
    notes: list[tuple[int, str]] = field(default_factory=list)  # After the frame with this index.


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


def format_note(time: int, note: str) -> str:
    """As a `msg` line, which other viewers ignore."""
    return f'(msg {time} 1 "({note})")\n'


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


class GameLog:
    """A text log, gzipped or not. Its attributes are known once its clips have been read."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.field, self.teams, self.version = Field(), ("keepers", "takers"), 5
        self.damaged_frames = 0  # They are left out, as is a last line that was cut short.

    def clips(self) -> Iterator[Clip]:
        """One at a time, since a whole log's frames would fill the memory."""
        with open_text(self._path, MAX_MEGABYTES) as file:
            lines = filter(None, map(str.strip, file))
            if (first := next(lines, "")) not in ("ULG4", "ULG5", "ULG6"):
                raise InputError(f"{self._path}: not a game log of version 4, 5 or 6")
            self.version, is_empty = int(first[-1]), True
            for clip in self._read(lines):
                if clip.frames:
                    is_empty = False
                    yield clip
        if is_empty:
            raise InputError(f"{self._path}: holds no frames")

    def _read(self, lines: Iterator[str]) -> Iterator[Clip]:
        clip, is_numbered, was_damaged = Clip(1), False, False
        for line in lines:
            self.damaged_frames += was_damaged
            frame = parse_show(line)
            # A server that is interrupted writes into its own line.
            was_damaged = not frame and line.startswith("(show")
            if frame:
                # The server's own logs mark no episodes, but each starts with the ball on its spot.
                if clip.frames and not is_numbered and _restarts(frame, clip, self.field):
                    yield clip
                    clip = Clip(clip.number + 1)
                clip.frames.append(frame)
            elif line.startswith("(server_param"):
                self.field = field_of(parse_parameters(line))
            elif teams := _TEAMS.match(line):
                self.teams = teams[1], teams[2]
            elif (note := _NOTE.fullmatch(line)) and (episode := _EPISODE.fullmatch(note[1])):
                yield clip
                clip, is_numbered = Clip(int(episode[1])), True
            elif note and clip.frames:
                clip.notes.append((len(clip.frames) - 1, note[1]))
        yield clip


def _restarts(frame: Frame, clip: Clip, region: Field) -> bool:
    on_spot = abs(frame.ball.pos - region.ball_start) < 1e-3 and frame.ball.vel == 0
    return on_spot and clip.frames[-1].ball != frame.ball
