"""A run folder: held by one run at a time, and never overwritten."""

import fcntl
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from keepaway.core.errors import InputError
from keepaway.core.files import draft_of, naming, numbered

FORMAT = 2
EPISODES = "episodes.kwy"
DECISIONS = "decisions.csv"
FROZEN = "frozen.csv"
RECORD = "run.json"
CHECKPOINT = "checkpoint.npz"
REPLAY = "replay.rcg"
REPORT = "report.html"
JOB = "job.json"
SOURCE = "source"
SERVER_LOGS = "server"

DEFAULT_PARENT = Path("runs")
_REPLAY_NAME = re.compile(r"replay(?:-(\d+))?\.rcg(?:\.gz)?")


def replay_name(number: int) -> str:
    return REPLAY if number == 1 else f"replay-{number}.rcg"


def is_replay_name(name: str) -> bool:
    return bool(_REPLAY_NAME.fullmatch(name))


def replay_files(folder: Path) -> list[Path]:
    """In the order of play."""
    matches = filter(
        None, (_REPLAY_NAME.fullmatch(path.name) for path in sorted(folder.iterdir(), reverse=True))
    )
    by_number = {int(match[1] or 1): folder / match[0] for match in matches}
    return [by_number[number] for number in sorted(by_number)]


def fresh_folder(label: str) -> Path:
    """Make a folder under `runs/` that no other run has."""
    stem = f"{label}-{time.strftime('%Y%m%d-%H%M%S')}"
    names = numbered(stem)
    DEFAULT_PARENT.mkdir(exist_ok=True)
    while True:
        with suppress(FileExistsError):
            (path := DEFAULT_PARENT / next(names)).mkdir()
            return path


@contextmanager
def locked(out: str | Path | None, label: str) -> Iterator[Path]:
    """Make or open a folder, and keep others out of it. If it stays empty, leave no trace."""
    path = Path(out).expanduser() if out is not None else None
    existed = path is not None and path.exists()
    try:
        path = path or fresh_folder(label)
        path.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDONLY)
    except OSError as error:
        raise InputError(
            f"cannot use {path or DEFAULT_PARENT} as a folder: {error.strerror}"
        ) from None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise InputError(f"{path} is in use by another run") from None
    try:
        yield path
    finally:
        if not existed:
            with suppress(OSError):
                path.rmdir()
        os.close(descriptor)


@contextmanager
def run_folder(
    out: str | Path | None, label: str, *, resume: bool, can_resume: Callable[[Path], bool]
) -> Iterator[Path]:
    with locked(out, label) as path:
        # A run writes nothing else before its first checkpoint.
        early = {
            JOB,
            SOURCE,
            SERVER_LOGS,
            *(draft_of(path / name).name for name in (JOB, CHECKPOINT)),
        }
        names = {entry.name for entry in path.iterdir()}
        holds_run = CHECKPOINT in names or names <= early
        if names and not (resume and holds_run):
            advice = "add --resume, or " if holds_run and can_resume(path) else ""
            held = "a run" if holds_run else "files"
            raise InputError(f"{path} already holds {held}: {advice}choose another --out")
        yield path


class Journals:
    """A run's files that only grow. A checkpoint notes their sizes, and resuming cuts them back."""

    def __init__(self, folder: Path, sizes: Mapping[str, int]) -> None:
        self._folder, self.sizes = folder, dict(sizes)
        self._open: dict[str, BinaryIO] = {}
        for name in (EPISODES, DECISIONS, FROZEN):
            path = folder / name
            if (path.stat().st_size if path.exists() else 0) < sizes.get(name, 0):
                raise InputError(f"{path} is shorter than at the last checkpoint: cannot resume")
        for path in folder.iterdir():
            if path.name in sizes:
                os.truncate(path, min(sizes[path.name], path.stat().st_size))
            elif path.name in (EPISODES, DECISIONS, FROZEN) or (
                path.suffix == ".rcg" and is_replay_name(path.name)
            ):
                path.unlink()

    def append(self, name: str, text: str, opening: str = "") -> None:
        """`opening` goes first if the file is new."""
        if name not in self._open:
            self._open[name] = (self._folder / name).open("ab")
        file = self._open[name]
        with naming(self._folder / name):
            file.write((text if file.tell() else opening + text).encode())
            file.flush()
        self.sizes[name] = file.tell()

    def sync(self) -> None:
        for name, file in self._open.items():
            with naming(self._folder / name):
                os.fsync(file.fileno())
        self.close()

    def close(self) -> None:
        while self._open:
            with suppress(OSError):  # After a failed write, which has been reported.
                self._open.popitem()[1].close()
