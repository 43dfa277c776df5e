"""Checkpoints: one atomic file from which a run carries on.

The settings, the counts and the value function open in every release. The `live_` arrays are the
simulator's memory: while their layout is unchanged, `sim` carries on in mid-episode, exactly.
Otherwise, as on a real server, the episode that was cut is played anew.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from keepaway.core.archive import Arrays, load_archive, save_archive, with_prefix
from keepaway.core.digests import digest
from keepaway.core.errors import InputError
from keepaway.learning.methods import names_code
from keepaway.learning.tables.qfile import pack, unpack
from keepaway.learning.tables.value_function import ValueFunction
from keepaway.runs.identity import Identity
from keepaway.runs.migrations import first_digest, upgraded_checkpoint
from keepaway.runs.policy import PreparedPolicy
from keepaway.runs.settings import Settings

FORMAT = 2
_KIND = "checkpoint"
_LIVE, _MEMORY = "live_", "memory_"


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
    frozen_at: int = -1  # The cycle of the latest frozen test.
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
    identity: Identity
    progress: Progress
    q: ValueFunction | None
    live: Arrays
    memory: Arrays | None  # The rule's or the learner's; None if it could not be saved.

    @property
    def why_not_resumable(self) -> str | None:
        settings = self.identity.settings
        if settings.our_players:
            return "a game with other people's programs cannot be resumed"
        if self.memory is None:
            name = settings.rule or settings.policy
            return f"{name} cannot be resumed: its state is not in the checkpoint"
        return None

    def save(self, path: Path) -> None:
        q_header, arrays = pack(self.q) if self.q else (None, {})
        header = {
            "settings": self.identity.settings.stored(),
            "contents": self.identity.contents,
            "progress": _PROGRESS.dump_python(self.progress, mode="json"),
            "q": q_header,
            "live": _seal(self.live),
            "has_memory": self.memory is not None,
        }
        live = {_LIVE + name: array for name, array in self.live.items()}
        memory = {_MEMORY + name: array for name, array in (self.memory or {}).items()}
        save_archive(path, _KIND, FORMAT, header, arrays | live | memory)

    def check_continued_by(self, prepared: PreparedPolicy) -> None:
        old, new = self.identity, prepared.identity
        if self.why_not_resumable:
            raise InputError(self.why_not_resumable)
        if prepared.mapping and old.contents.get("mapping") == first_digest(prepared.mapping):
            old = replace(old, contents={**old.contents, "mapping": new.contents["mapping"]})
        changes, budget, played = new.changes_from(old), new.settings, self.progress
        if budget.last_cycle < played.cycles or budget.last_episode < played.episodes:
            changes.append("the budget is less than has been played")
        if changes:
            raise InputError(f"cannot resume with other settings: {'; '.join(changes)}")
        if self.q and self.q.task != new.settings.game.task:
            raise InputError("cannot resume: the checkpoint's tables are not those of its task")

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
    live, memory = with_prefix(arrays, _LIVE), with_prefix(arrays, _MEMORY)
    try:
        if header["format"] == 1:
            header, live = upgraded_checkpoint(header), {}  # Its memory was laid out otherwise.
        elif header["live"] != _seal(live):
            raise InputError(f"{path}: has been edited or damaged, and cannot be resumed")
        has_memory = header.get("has_memory", not names_code(header["settings"]["policy"] or ""))
        return Checkpoint(
            Identity(Settings.check(header["settings"], path), dict(header["contents"]), {}),
            _PROGRESS.validate_python(header["progress"]),
            unpack(header["q"], arrays, path) if header["q"] else None,
            live,
            memory if has_memory else None,
        )
    except KeyError, TypeError, ValidationError:
        raise InputError(f"{path}: its header is damaged") from None


def _seal(live: Arrays) -> str:
    """Compiled code takes indices from these arrays unchecked, so they must be as we wrote them."""
    fields = (field for name in sorted(live) for field in _fields(live[name]))
    return digest(*(field.tobytes() for field in fields))


def _fields(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """The padding between a record's fields is not stored faithfully."""
    for name in array.dtype.names or ():
        yield from _fields(array[name])
    if not array.dtype.names:
        yield array
