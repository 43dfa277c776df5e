"""`job.json`: what `run` was asked for, kept from before its target has a checkpoint."""

import json
from pathlib import Path

from keepaway.core.errors import InputError
from keepaway.core.files import read_json, write_text
from keepaway.core.validation import Checked
from keepaway.runs.folder import JOB
from keepaway.runs.settings import Hours, Settings

FORMAT = 1


class MainJob(Checked):
    settings: Settings
    source_hours: Hours


def write_job(folder: Path, job: MainJob) -> None:
    values = {"format": FORMAT, "settings": job.settings.stored(), "source_hours": job.source_hours}
    write_text(folder / JOB, json.dumps(values, indent=2) + "\n")


def read_job(folder: Path) -> MainJob | None:
    if not (path := folder / JOB).exists():
        return None
    values = read_json(path, 1, FORMAT, InputError(f"{path}: damaged"))
    del values["format"]
    return MainJob.check(values, path)
