"""A run folder: held by one run at a time, and never overwritten."""

import fcntl
import itertools
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from keepaway.core.errors import InputError
from keepaway.core.files import draft_of

EPISODES = "episodes.kwy"
DECISIONS = "decisions.csv"
RECORD = "run.json"
CHECKPOINT = "checkpoint.npz"
REPLAY = "replay.rcg"
REPORT = "report.html"
SOURCE = "source"
SERVER_LOGS = "server"

_DEFAULT_PARENT = Path("runs")


def replay_name(number: int) -> str:
    return REPLAY if number == 1 else f"replay-{number}.rcg"


def fresh_folder(label: str) -> Path:
    """Make a folder under `runs/` that no other run has."""
    stem = f"{label}-{time.strftime('%Y%m%d-%H%M%S')}"
    suffixes = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    _DEFAULT_PARENT.mkdir(exist_ok=True)
    while True:
        with suppress(FileExistsError):
            (path := _DEFAULT_PARENT / f"{stem}{next(suffixes)}").mkdir()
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
            f"cannot use {path or _DEFAULT_PARENT} as a folder: {error.strerror}"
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
def run_folder(out: str | Path | None, label: str, *, resume: bool) -> Iterator[Path]:
    if resume and out is None:
        raise InputError("--resume needs --out with the run's folder")
    with locked(out, label) as path:
        # A run writes nothing else before its first checkpoint.
        early = {SOURCE, SERVER_LOGS, draft_of(path / CHECKPOINT).name} if resume else set()
        has_checkpoint = (path / CHECKPOINT).exists()
        if {entry.name for entry in path.iterdir()} - early and not (resume and has_checkpoint):
            advice = (
                "add --resume, or choose another --out"
                if has_checkpoint
                else "choose another --out"
            )
            raise InputError(
                f"{path} already holds {'a run' if has_checkpoint else 'files'}: {advice}"
            )
        yield path


class Journals:
    """A run's files that only grow. A checkpoint notes their sizes, and resuming cuts them back."""

    def __init__(self, folder: Path, sizes: Mapping[str, int]) -> None:
        self._folder, self.sizes = folder, dict(sizes)
        self._open: dict[str, BinaryIO] = {}
        for name in (EPISODES, DECISIONS):
            path = folder / name
            if (path.stat().st_size if path.exists() else 0) < sizes.get(name, 0):
                raise InputError(f"{path} is shorter than at the last checkpoint: cannot resume")
        for path in folder.iterdir():
            if path.name in sizes:
                os.truncate(path, min(sizes[path.name], path.stat().st_size))
            elif path.name in (EPISODES, DECISIONS) or re.fullmatch(
                r"replay(-\d+)?\.rcg", path.name
            ):
                path.unlink()

    def append(self, name: str, text: str, opening: str = "") -> None:
        """`opening` goes first if the file is new."""
        if name not in self._open:
            self._open[name] = (self._folder / name).open("ab")
        file = self._open[name]
        file.write((text if file.tell() else opening + text).encode())
        file.flush()
        self.sizes[name] = file.tell()

    def sync(self) -> None:
        for file in self._open.values():
            os.fsync(file.fileno())
        self.close()

    def close(self) -> None:
        while self._open:
            with suppress(OSError):  # After a failed write, which has been reported.
                self._open.popitem()[1].close()
