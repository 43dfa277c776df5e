"""An episode as the replay page holds it."""

import base64
import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from keepaway.rcss.game import Field
from keepaway.rcss.logs.kwy import EpisodeLog
from keepaway.rcss.logs.notes import parse_decisions, parse_spots
from keepaway.rcss.logs.rcg import Clip, Frame, Pose

_ABSENT = -32768
_ENDINGS = {"o": "ball out", "t": "taken"}
_CLEARLY_OUT = 0.6
_MISSED_FRAMES = 3  # Through a monitor, the real server may lose some at either end.


@dataclass(frozen=True)
class PackedEpisode:
    summary: dict[str, Any]  # For the menu. The page unpacks `play` only once it is chosen.
    play: dict[str, Any]

    @classmethod
    def of(cls, clip: Clip, field: Field, log: EpisodeLog | None) -> Self:
        """`log` has the true lengths and the endings, which no frame shows."""
        first, last = clip.frames[0], clip.frames[-1]
        shown, cycles, ending = last.time + 1 - first.time, None, None
        if log and 0 < clip.number <= len(log):
            logged = int(log.ends[clip.number - 1] - log.starts[clip.number - 1])
            if logged >= shown - 1:  # Or the log is of some other game.
                cycles = logged
                ending = _ENDINGS.get(str(log.endings[clip.number - 1]).lower(), "lost")
        is_whole = cycles is not None and cycles - shown <= _MISSED_FRAMES
        ball = _where_it_left(last.ball, field) if is_whole and ending == "ball out" else None
        shirts = [
            sorted({number for frame in clip.frames for number in getattr(frame, side)})
            for side in ("keepers", "takers")
        ]
        summary = {"number": clip.number, "shown": shown, "cycles": cycles, "ending": ending}
        play = {
            "start": first.time,
            "shirts": shirts,
            "frames": _packed(clip.frames, shirts),
            "exit": ball and [round(ball.real, 2), round(ball.imag, 2)],
            "decisions": [
                vars(made) | {"frame": frame} for frame, made in parse_decisions(clip.notes).items()
            ],
            "spots": [[frame, *spot] for frame, spot in parse_spots(clip.notes)],
        }
        return cls(summary | {"isWhole": is_whole}, play)


def _where_it_left(ball: Pose, field: Field) -> complex:
    """The referee moves the ball in the cycle in which it leaves, so this is an estimate."""
    x, y = (ball.pos + ball.vel).real, (ball.pos + ball.vel).imag
    if field.length / 2 - abs(x) < field.width / 2 - abs(y):
        return complex(math.copysign(max(abs(x), field.length / 2 + _CLEARLY_OUT), x), y)
    return complex(x, math.copysign(max(abs(y), field.width / 2 + _CLEARLY_OUT), y))


def _packed(frames: list[Frame], shirts: list[list[int]]) -> str:
    """By frame, 16-bit triples: the ball's x, y and the cycles that passed; then x, y and body."""

    def triple(pose: Pose | None) -> tuple[float, float, float]:
        return (100 * pose.pos.real, 100 * pose.pos.imag, pose.body) if pose else (_ABSENT, 0, 0)

    table = np.empty((len(frames), 1 + sum(map(len, shirts)), 3), np.float32)
    for row, frame in zip(table, frames, strict=True):
        poses = frame.ball, *map(frame.keepers.get, shirts[0]), *map(frame.takers.get, shirts[1])
        row[:] = list(map(triple, poses))
    table[:, 0, 2] = np.diff([frame.time for frame in frames], prepend=frames[0].time)
    return base64.b64encode(
        table.round().clip(_ABSENT, -_ABSENT - 1).astype("<i2").tobytes()
    ).decode()
