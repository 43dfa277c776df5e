"""Checkpoints: one atomic file from which a run carries on.

The settings, the counts and the value function open in every release. The `live_` arrays are the
simulator's memory: while their layout is unchanged, `sim` carries on in mid-episode, exactly.
Otherwise, as on a real server, the episode that was cut is played anew.
"""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from keepaway.core.archive import Arrays, load_archive, save_archive
from keepaway.core.errors import InputError
from keepaway.learning.qfile import pack, unpack
from keepaway.learning.values import ValueFunction
from keepaway.runs.policy import PreparedPolicy
from keepaway.runs.settings import Settings

FORMAT = 1
_KIND = "checkpoint"
_LIVE = "live_"


@dataclass
class Progress:
    """All that a run has counted."""

    episodes: int = 0
    last_end: int = 0  # The cycle in which the last whole episode ended.
    squares: int = 0  # The sum of the episodes' squared lengths.
    cycles: int = 0
    decisions: int = 0
    advised: int = 0
    overruled: int = 0
    tallied_at: int = 0
    play_seconds: float = 0.0
    restarts: int = 0
    faults: Counter[str] = field(default_factory=Counter)
    replay_files: int = 1
    replay_frames: int = 0  # In the last file.
    last_recorded: int = 0
    facts: dict[str, object] = field(default_factory=dict)  # For the run's record.
    sizes: dict[str, int] = field(default_factory=dict)


_PROGRESS = TypeAdapter(Progress)


@dataclass(frozen=True)
class Checkpoint:
    settings: Settings
    contents: dict[str, str]
    progress: Progress
    q: ValueFunction | None
    live: Arrays

    def save(self, path: Path) -> None:
        q_header, arrays = pack(self.q) if self.q else (None, {})
        header = {
            "settings": self.settings.model_dump(),
            "contents": self.contents,
            "progress": _PROGRESS.dump_python(self.progress, mode="json"),
            "q": q_header,
        }
        live = {_LIVE + name: array for name, array in self.live.items()}
        save_archive(path, _KIND, FORMAT, header, arrays | live)

    def check_continued_by(self, settings: Settings, keepers: PreparedPolicy) -> None:
        if keepers.learner:
            raise InputError(
                "a learner of your own cannot be resumed: its state is not in the checkpoint"
            )
        old, new, contents = (
            self.settings.model_dump(),
            settings.model_dump(),
            dict(keepers.contents),
        )
        changes = [
            f"{name} was {_shown(old[name])}, now {_shown(new[name])}"
            for name in old.keys()
            - {"hours", "episodes", "record", *(contents.keys() & self.contents.keys())}
            if old[name] != new[name]
        ]
        changes += [
            f"the {name} holds something else"
            for name in contents.keys() & self.contents.keys()
            if contents[name] != self.contents[name]
        ]
        if (
            settings.last_cycle < self.progress.cycles
            or settings.last_episode < self.progress.episodes
        ):
            changes.append("the budget is less than has been played")
        if changes:
            raise InputError(f"cannot resume with other settings: {'; '.join(sorted(changes))}")

    def restore(self, live: Arrays) -> bool:
        """Copy the saved memory into `live`, if it is laid out as it was."""
        same = live.keys() == self.live.keys() and all(
            (array.dtype, array.shape) == (self.live[name].dtype, self.live[name].shape)
            for name, array in live.items()
        )
        for name in live if same else ():
            live[name][...] = self.live[name]
        return same and bool(live)


def load_checkpoint(path: Path) -> Checkpoint:
    header, arrays = load_archive(path, _KIND, FORMAT)
    live = {
        name.removeprefix(_LIVE): array for name, array in arrays.items() if name.startswith(_LIVE)
    }
    try:
        return Checkpoint(
            Settings.check(header["settings"], path),
            dict(header["contents"]),
            _PROGRESS.validate_python(header["progress"]),
            unpack(header["q"], arrays, path) if header["q"] else None,
            live,
        )
    except (KeyError, TypeError, ValidationError):
        raise InputError(f"{path}: its header is damaged") from None


def _shown(value: Any) -> str:
    return "unset" if value is None else str(value)
