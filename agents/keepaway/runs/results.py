"""A finished run, as its folder records it."""

import json
import math
import platform
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np

from keepaway.core.errors import InputError
from keepaway.core.files import read_json, read_text, write_text
from keepaway.core.records import Floats, Integers
from keepaway.learning.tables.qfile import FILE_NAME
from keepaway.rcss.game import CYCLES_PER_HOUR, CYCLES_PER_SECOND
from keepaway.rcss.logs.kwy import EpisodeLog, read_kwy
from keepaway.runs.checkpoint import Progress
from keepaway.runs.folder import DECISIONS, EPISODES, FORMAT, FROZEN, RECORD
from keepaway.runs.identity import Identity
from keepaway.runs.migrations import first_identity
from keepaway.runs.settings import Settings

DECISIONS_HEADER = "cycle,decisions,advised,overruled\n"
FROZEN_HEADER = "cycle,test_cycles,episodes\n"
_DATAGRAM_FAULTS = ("lost", "out_of_turn", "damaged", "stranger")


@dataclass(frozen=True)
class Run:
    folder: Path
    record: dict[str, Any]  # As in run.json.

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        path = Path(folder).expanduser() / RECORD
        record = read_json(path, 1, FORMAT, InputError(f"{path}: not a run's record"))
        return cls(path.parent, record)

    @cached_property
    def episodes(self) -> EpisodeLog:
        return read_kwy(self.folder / EPISODES)

    @property
    def weights(self) -> Path:
        return self.folder / FILE_NAME

    @property
    def mean_hold_seconds(self) -> float | None:
        """None if no episode ended."""
        mean: float | None = self.record["mean_hold_seconds"]
        return mean

    @cached_property
    def tallies(self) -> Integers:
        """Rows of cycle, and the decisions, advised and overruled up to it."""
        tallies = np.vstack([[0, 0, 0, 0], self._rows(DECISIONS, DECISIONS_HEADER)])
        keys = "cycles", "decisions", "advice_taken", "advice_changed_action"
        last = [self.record[key] for key in keys]
        return np.vstack([tallies, last]) if last[0] > tallies[-1, 0] else tallies

    @cached_property
    def frozen(self) -> Floats:
        """A row for each frozen test: the hours of learning before it, and its hold in seconds."""
        at, cycles, episodes = self._rows(FROZEN, FROZEN_HEADER).T
        holds = cycles / np.maximum(1, episodes) / CYCLES_PER_SECOND
        return np.column_stack([at / CYCLES_PER_HOUR, holds])

    def _rows(self, name: str, header: str) -> Integers:
        path, zeros = self.folder / name, ",".join("0" for _ in header.split(","))
        rows = read_text(path, 64).split("\n")[1:-1] if path.exists() else []
        try:
            return np.loadtxt([zeros, *rows], np.int64, delimiter=",", ndmin=2)[1:]
        except ValueError:
            raise InputError(f"{path}: its rows are not {header.strip()}") from None


def identity_of(record: dict[str, Any], folder: Path) -> Identity:
    if record["format"] == 1:
        return first_identity(record, folder)
    values = {name: record.get(name) for name in Settings.model_fields} | record["budget"]
    values["backend"] = values["backend"].replace("joined", "rcssserver")
    return Identity(Settings.check(values), dict(record["contents"]), dict(record["recipes"]))


def mark_failed(folder: Path) -> None:
    """In place, since a full disk has no room for a new file."""
    with (folder / RECORD).open("r+b") as file:
        if (at := file.read().find(b'"status": "running"')) >= 0:
            file.seek(at)
            file.write(b'"status": "failed" ')


def write_record(folder: Path, identity: Identity, progress: Progress, status: str) -> Run:
    episodes, decisions = progress.episodes, progress.decisions
    settings = identity.settings.stored()
    record = {
        "format": FORMAT,
        "status": status,
        **{name: value for name, value in settings.items() if name not in identity.budget},
        "budget": identity.budget,
        "contents": identity.contents,
        "recipes": identity.recipes,
        "episodes": episodes,
        "cycles": progress.cycles,
        "play_seconds": round(progress.play_seconds, 6),
        "mean_hold_seconds": progress.last_end / episodes / CYCLES_PER_SECOND if episodes else None,
        "hold_error_seconds": _standard_error(progress) if episodes > 1 else None,
        "decisions": decisions,
        "advice_taken": progress.advised,
        "advice_changed_action": progress.overruled,
        "advice_rate": progress.advised / decisions if decisions else 0.0,
        "missed_cycles": progress.faults["missed_cycles"],
        "error_replies": progress.faults["error_replies"],
        "datagrams": {fault: progress.faults[fault] for fault in _DATAGRAM_FAULTS},
        "restarts": progress.restarts,
        "versions": {
            "python": platform.python_version(),
            **{name: version(name) for name in ("keepaway", "numpy", "numba")},
        },
        **progress.facts,
    }
    write_text(folder / RECORD, json.dumps(record, indent=2) + "\n")
    return Run(folder, record)


def _standard_error(progress: Progress) -> float:
    count = progress.episodes
    variance = (count * progress.squares - progress.last_end**2) / (count * (count - 1))
    return math.sqrt(variance / count) / CYCLES_PER_SECOND
