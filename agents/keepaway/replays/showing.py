"""Showing a game log: in an installed viewer, as one page, or as a GIF."""

import json
import logging
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import Any

from keepaway.backends.programs import find_log_viewer
from keepaway.core.errors import InputError
from keepaway.core.files import MEGABYTE, write_text
from keepaway.rcss.logs.rcg import MAX_MEGABYTES, Clip, Frame, Replay, read_rcg
from keepaway.replays.animation import write_gif
from keepaway.runs.folder import REPLAY, replay_files

_TEMPLATE = Path(__file__).with_name("replay.html")

_log = logging.getLogger(__name__)


def show_replay(
    path: Path, *, html: bool, gif: bool, episode: int | None, out: Path | None
) -> list[Path]:
    """Return the files written. A run folder's logs are shown as one."""
    logs = (replay_files(path) or [path / REPLAY]) if path.is_dir() else [path]
    replay = _read_all(logs, episode, path)
    if not (html or gif or out or episode is not None) and all(
        _open_viewer(log, replay.version) for log in logs
    ):
        return []
    gif = gif or (out is not None and out.suffix == ".gif")
    suffixes = [".gif"] * gif + [".html"] * (html or not gif)
    if out and (out.suffix not in suffixes or not out.parent.is_dir()):
        raise InputError(f"--out should be a {' or '.join(suffixes)} file in a folder that exists")
    stem = out.with_suffix("") if out else _default_stem(path, episode)
    written = [stem.with_name(stem.name + suffix) for suffix in suffixes]
    for target in written:
        if target.suffix == ".gif":
            write_gif(replay.field, replay.clips[-1], target)
        else:
            write_text(target, _page(replay, str(path)))
    return written


def _read_all(logs: list[Path], episode: int | None, path: Path) -> Replay:
    size = sum(log.stat().st_size for log in logs[1:])
    if episode is None and size > MAX_MEGABYTES * MEGABYTE:
        raise InputError(f"{path}: its logs pass {MAX_MEGABYTES} MB: name one, or an --episode")
    clips: list[Clip] = []
    numbers: list[int] = []
    for log in logs:
        replay = read_rcg(log)
        if replay.damaged_frames:
            _log.warning("%s: damaged frames left out: %d.", log, replay.damaged_frames)
        numbers += [clip.number for clip in replay.clips]
        clips += [clip for clip in replay.clips if episode in (None, clip.number)]
    if not clips:
        listed = ", ".join(map(str, numbers[:12])) + ", ..." * (len(numbers) > 12)
        raise InputError(f"{path} has no episode {episode}: it has {listed}")
    return replace(replay, clips=clips)


def _default_stem(path: Path, episode: int | None) -> Path:
    """Each choice of episodes has a name of its own, so that none overwrites another."""
    log = path / REPLAY if path.is_dir() else path
    name = log.name.removesuffix(".gz").removesuffix(".rcg")
    if episode is not None:
        name += f"-episode-{episode}"
    elif path.name == REPLAY and len(replay_files(path.parent)) > 1:
        name += "-1"
    return log.with_name(name)


def _open_viewer(log: Path, version: int) -> bool:
    if not (viewer := find_log_viewer(version)):
        return False
    shown = subprocess.run([viewer, log.absolute()], capture_output=True).returncode == 0
    if not shown:
        _log.warning("%s could not show it; is there a display?", viewer)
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
