"""`study.json`: which of a comparison's trials belong to which row."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from keepaway.core.digests import digest
from keepaway.core.errors import InputError
from keepaway.core.files import read_json, write_text
from keepaway.studies.experiment import Yardsticks
from keepaway.studies.jobs import Job, RowJobs

INDEX = "study.json"
WEIGHTS = "weights"
TUNING = "tuning"
FORMAT = 2


def write_index(
    folder: Path,
    file: Path,
    yardsticks: Yardsticks,
    rows: Sequence[RowJobs],
    failures: Sequence[BaseException | None],
) -> None:
    arms = [
        {
            "name": row.name,
            "game": row.jobs[0].identity.game,
            "backend": row.jobs[0].settings.backend,
            "source_hours": row.jobs[0].source_hours,
            "failure": failure and (str(failure) or type(failure).__name__),
            "trials": {job.settings.seed: job.key for job in row.jobs},
            "q_files": {job.key: q_file(row, job) for job in row.jobs if job.keeps_weights},
        }
        for row, failure in zip(rows, failures, strict=True)
    ]
    index = {"format": FORMAT, **_marks(file), "arms": arms}
    index |= yardsticks.model_dump(include=set(Yardsticks.model_fields))
    write_text(folder / INDEX, json.dumps(index, indent=1))


def q_file(row: RowJobs, job: Job) -> str:
    """Within the comparison's folder. The key keeps apart those of an edited experiment."""
    name = re.sub(r"[^a-zA-Z0-9]+", "-", row.group)[:40].strip("-")
    return f"{WEIGHTS}/{job.settings.task}-{name}-seed-{job.settings.seed}-{job.key[:8]}.npz"


def read_index(folder: Path) -> dict[str, Any]:
    return read_json(folder / INDEX, 64, FORMAT, damaged(folder))


def damaged(folder: Path) -> InputError:
    return InputError(f"{folder / INDEX}: damaged; remove it, and run compare again")


def is_of_another_file(folder: Path, file: Path) -> bool:
    """The same file may have been edited, or moved, but not both. Format 1 does not say."""
    if not (folder / INDEX).exists():
        return False
    index = read_index(folder)
    return all(index.get(name) != mark for name, mark in _marks(file).items())


def _marks(file: Path) -> dict[str, str]:
    """A digest of its place, since a folder may be shared and a path is private."""
    return {"file_place": digest(str(file.resolve())), "file_content": digest(file.read_bytes())}
