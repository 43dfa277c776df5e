"""Showing a game log: in an installed viewer, as one page, or as a GIF."""

import json
import logging
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import Any

from keepaway.backends.programs import find_log_viewer
from keepaway.core.errors import InputError
from keepaway.core.files import write_text
from keepaway.rcss.logs.rcg import Clip, Frame, Replay, read_rcg
from keepaway.replays.animation import write_gif

_TEMPLATE = Path(__file__).with_name("replay.html")


def show_replay(
    path: Path, *, html: bool | None, gif: bool | None, episode: int | None, out: Path | None
) -> list[Path]:
    """Return the files written."""
    log = path.expanduser() / "replay.rcg" if path.expanduser().is_dir() else path.expanduser()
    replay = read_rcg(log)
    if episode is not None:
        replay = replace(replay, clips=_only(replay.clips, episode, log))
    if not (html or gif or out or episode) and _open_viewer(log):
        return []
    gif = gif or (out is not None and out.suffix == ".gif")
    suffixes = [".gif"] * bool(gif) + [".html"] * bool(html or not gif)
    if out and (out.suffix not in suffixes or not out.parent.is_dir()):
        raise InputError(f"--out should be a {' or '.join(suffixes)} file in a folder that exists")
    name = log.with_name(log.name.removesuffix(".gz"))
    written = [(out or name).with_suffix(suffix) for suffix in suffixes]
    for target in written:
        if target.suffix == ".gif":
            write_gif(replay.field, replay.clips[-1], target)
        else:
            write_text(target, _page(replay, str(path)))
    return written


def _only(clips: list[Clip], episode: int, log: Path) -> list[Clip]:
    if chosen := [clip for clip in clips if clip.number == episode]:
        return chosen
    numbers = ", ".join(str(clip.number) for clip in clips[:12]) + ", ..." * (len(clips) > 12)
    raise InputError(f"{log} has no episode {episode}: it has {numbers}")


def _open_viewer(log: Path) -> bool:
    if not (viewer := find_log_viewer()):
        return False
    shown = subprocess.run([viewer, log.absolute()], capture_output=True).returncode == 0
    if not shown:
        logging.getLogger(__name__).warning("%s could not show it; is there a display?", viewer)
    return shown


def _page(replay: Replay, title: str) -> str:
    data = {
        "title": title,
        "field": [replay.field.length, replay.field.width],
        "teams": replay.teams,
        "episodes": [
            {
                "number": clip.number,
                "frames": list(map(_frame, clip.frames)),
                "decisions": {time: made._asdict() for time, made in clip.decisions.items()},
            }
            for clip in replay.clips
        ],
    }
    # With no "<" in it, no name can end the script element that holds it.
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return _TEMPLATE.read_text("utf-8").replace("{{replay}}", text)


def _frame(frame: Frame) -> list[Any]:
    sides = (
        [
            [number, round(pose.pos.real, 2), round(pose.pos.imag, 2), round(pose.body)]
            for number, pose in side.items()
        ]
        for side in (frame.keepers, frame.takers)
    )
    return [frame.time, round(frame.ball.pos.real, 2), round(frame.ball.pos.imag, 2), *sides]
