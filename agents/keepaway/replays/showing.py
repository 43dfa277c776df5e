"""Showing a game log: in an installed viewer, as one page, or as a GIF."""

import logging
import subprocess
from dataclasses import replace
from pathlib import Path

from keepaway.backends.programs import find_log_viewer
from keepaway.core.errors import InputError
from keepaway.core.files import MEGABYTE, write_text
from keepaway.rcss.logs.rcg import MAX_MEGABYTES, Clip, GameLog
from keepaway.replays.animation import MAX_FRAMES, write_gif
from keepaway.replays.packing import PackedEpisode
from keepaway.replays.page import describe_run, episode_log_of, replay_page
from keepaway.runs.folder import REPLAY, replay_files

_log = logging.getLogger(__name__)


def show_replay(
    path: Path, *, html: bool, gif: bool, episode: int | None, out: Path | None
) -> list[Path]:
    """Return the files written. A run folder's logs are shown as one."""
    logs = (replay_files(path) or [path / REPLAY]) if path.is_dir() else [path]
    if not (html or gif or out or episode is not None) and all(map(_open_viewer, logs)):
        return []
    gif = gif or (out is not None and out.suffix == ".gif")
    suffixes = [".gif"] * gif + [".html"] * (html or not gif)
    if out and (out.suffix not in suffixes or not out.parent.is_dir()):
        raise InputError(f"--out should be a {' or '.join(suffixes)} file in a folder that exists")
    stem = out.with_suffix("") if out else _default_stem(path, episode)
    written = [stem.with_name(stem.name + suffix) for suffix in suffixes]
    log, episodes, last = _read_all(logs, episode, path)
    for target in written:
        if target.suffix == ".gif":
            write_gif(log.field, last, target)
        else:
            write_text(target, replay_page(*describe_run(logs[0]), log, episodes))
    return written


def _read_all(
    paths: list[Path], episode: int | None, asked: Path
) -> tuple[GameLog, list[PackedEpisode], Clip]:
    """The last log, the chosen episodes, and the start of the last of those."""
    size = sum(path.stat().st_size for path in paths[1:])
    if episode is None and size > MAX_MEGABYTES * MEGABYTE:
        raise InputError(f"{asked}: its logs pass {MAX_MEGABYTES} MB: name one, or an --episode")
    episodes, numbers, rows = [], [], episode_log_of(paths[0])
    for path in paths:
        log = GameLog(path)
        for clip in log.clips():
            numbers.append(clip.number)
            if episode in (None, clip.number):
                episodes.append(PackedEpisode.of(clip, log.field, rows))
                last = replace(clip, frames=clip.frames[:MAX_FRAMES], notes=[])
        if log.damaged_frames:
            _log.warning("%s: damaged frames left out: %d.", path, log.damaged_frames)
    if not episodes:
        listed = ", ".join(map(str, numbers[:12])) + ", ..." * (len(numbers) > 12)
        raise InputError(f"{asked} has no episode {episode}: it has {listed}")
    return log, episodes, last


def _default_stem(path: Path, episode: int | None) -> Path:
    """Each choice of episodes has a name of its own, so that none overwrites another."""
    log = path / REPLAY if path.is_dir() else path
    name = log.name.removesuffix(".gz").removesuffix(".rcg")
    if episode is not None:
        name += f"-episode-{episode}"
    elif path.name == REPLAY and len(replay_files(path.parent)) > 1:
        name += "-1"
    return log.with_name(name)


def _open_viewer(path: Path) -> bool:
    log = GameLog(path)
    next(log.clips())
    if not (viewer := find_log_viewer(log.version)):
        return False
    shown = subprocess.run([viewer, path.absolute()], capture_output=True).returncode == 0
    if not shown:
        _log.warning("%s could not show it; is there a display?", viewer)
    return shown
