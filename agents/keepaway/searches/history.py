"""A search's checkpoint: every candidate with its score, from which the optimiser is rebuilt."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from keepaway.core.archive import Arrays, load_archive, save_archive, with_prefix
from keepaway.core.errors import InputError
from keepaway.core.files import write_text
from keepaway.core.records import Floats, Singles
from keepaway.learning.tables.qfile import pack, unpack
from keepaway.learning.tables.value_function import ValueFunction
from keepaway.learning.tactics import WEIGHTS
from keepaway.runs.folder import CHECKPOINT
from keepaway.runs.identity import Identity
from keepaway.runs.settings import Settings
from keepaway.searches.plan import Plan

FORMAT = 1
GENERATIONS = "generations.csv"
_KIND = "search's checkpoint"
_VALUE_FUNCTIONS = ("learning", "steady")


class Generation(NamedTuple):
    candidates: Singles
    holds: Floats  # In seconds: each candidate's, and last that of the weights they varied.


@dataclass
class History:
    side: str
    identity: Identity
    plan: Plan
    # The keepers' passing, if they are the ones who learn: as SARSA has it, and its recent mean.
    learning: ValueFunction | None = None
    steady: ValueFunction | None = None
    generations: list[Generation] = field(default_factory=list)

    def save(self, folder: Path) -> None:
        header: dict[str, Any] = {
            "side": self.side,
            "settings": self.identity.settings.stored(),
            "contents": self.identity.contents,
            "plan": self.plan.model_dump(),
        }
        arrays: Arrays = {}
        for name in _VALUE_FUNCTIONS:
            header[name], own = pack(q) if (q := getattr(self, name)) else (None, {})
            arrays |= {f"{name}_{key}": array for key, array in own.items()}
        for name in Generation._fields:
            arrays[name] = np.array([getattr(each, name) for each in self.generations])
        save_archive(folder / CHECKPOINT, _KIND, FORMAT, header, arrays)
        rows = (
            f"{number},{holds[-1]:.2f},{np.median(holds[:-1]):.2f}\n"
            for number, (_, holds) in enumerate(self.generations, 1)
        )
        write_text(
            folder / GENERATIONS, "generation,hold_seconds,median_candidate\n" + "".join(rows)
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / CHECKPOINT
        header, arrays = load_archive(path, _KIND, FORMAT)
        try:
            plan, settings = (
                Plan.check(header["plan"], path),
                Settings.check(header["settings"], path),
            )
            learning, steady = (
                header[name] and unpack(header[name], with_prefix(arrays, f"{name}_"), path)
                for name in _VALUE_FUNCTIONS
            )
            candidates, holds = arrays["candidates"], arrays["holds"]
            if len(candidates) != len(holds):
                raise TypeError
            generations = list(map(Generation, candidates, holds, strict=True))
            shapes = (plan.population, WEIGHTS), (plan.population + 1,)
            if any((each.candidates.shape, each.holds.shape) != shapes for each in generations):
                raise TypeError
            identity = Identity(settings, dict(header["contents"]), {})
            return cls(header["side"], identity, plan, learning, steady, generations)
        except KeyError, TypeError:
            raise InputError(f"{path}: its header is damaged") from None

    def check_continued_by(self, new: History) -> None:
        changes = new.identity.changes_from(self.identity)
        before, now = ({"side": each.side, **each.plan.model_dump()} for each in (self, new))
        changes += [
            f"{name} was {before[name]}, now {now[name]}"
            for name in before
            if name != "generations" and before[name] != now[name]
        ]
        if new.plan.generations < len(self.generations):
            changes.append("the budget is less than has been played")
        if changes:
            raise InputError(f"cannot resume with other settings: {'; '.join(changes)}")
