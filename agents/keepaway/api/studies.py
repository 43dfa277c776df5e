"""Many runs at once: comparing methods, and reporting on what has been played."""

import json
import logging
import math
from collections.abc import Sequence
from pathlib import Path

from keepaway.api.options import PathLike
from keepaway.api.outcomes import Comparison
from keepaway.backends.choice import Backend, check_available
from keepaway.backends.starting import compile_backend
from keepaway.core.archive import check_format
from keepaway.core.errors import InputError
from keepaway.core.files import read_text, write_text
from keepaway.reports.page import FILES, write_report
from keepaway.runs.folder import locked
from keepaway.runs.status import Observer
from keepaway.studies.experiment import ArmPlan, read_experiment
from keepaway.studies.gathering import gather
from keepaway.studies.statistics import Arm, study
from keepaway.studies.trials import TrialCache, do_missing

_INDEX = "study.json"
_FORMAT = 1


def compare(
    file: PathLike,
    *,
    out: PathLike | None = None,
    backend: Backend | None = None,
    hours: float | None = None,
    seeds: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    observer: Observer | None = None,
) -> Comparison:
    """Do the trials of an experiment file that `out` does not yet hold, and report on them all."""
    path = Path(file).expanduser()
    given = {"backend": backend, "hours": hours, "seeds": seeds}
    experiment, plans = read_experiment(path, **{k: v for k, v in given.items() if v is not None})
    if workers is not None and workers < 1:
        raise InputError(f"workers should be at least 1, not {workers}")
    with locked(out or Path("runs") / path.stem, path.stem) as folder:
        if (
            any(not entry.name.startswith(".") for entry in folder.iterdir())
            and not (folder / _INDEX).exists()
        ):
            raise InputError(f"{folder} already holds other files: choose another --out")
        logging.getLogger(__name__).info(
            "Backend: %s. Comparing into %s.", experiment.backend, folder
        )
        cache, jobs = TrialCache(folder), [job for plan in plans for job in plan.jobs]
        if not scheduler and not all(map(cache.has, jobs)):
            for used in {experiment.backend, experiment.source.backend}:
                check_available(used, experiment.image)
                compile_backend(used)  # Once, and not once in each worker.
        index = {
            "format": _FORMAT,
            "threshold": experiment.threshold,
            "arms": list(map(_entry, plans)),
        }
        write_text(folder / _INDEX, json.dumps(index, indent=1))
        do_missing(jobs, cache, workers, scheduler, observer)
        studies = study(*_shelved(folder))
        return Comparison(studies, write_report(studies, path.name, folder, with_files=True))


def report(
    paths: Sequence[PathLike], *, out: PathLike | None = None, threshold: float | None = None
) -> Comparison:
    """Report on run folders, `compare` folders, `.kwy` files, or folders of those."""
    if threshold is not None and not 0 < threshold < math.inf:
        raise InputError(f"the threshold should be a positive number of seconds, not {threshold}")
    arms: list[Arm] = []
    others = []
    for path in (Path(path).expanduser() for path in paths):
        if (path / _INDEX).exists():
            shelved, its_threshold = _shelved(path)
            arms, threshold = arms + shelved, threshold or its_threshold
        else:
            others.append(path)
    arms += gather(others)
    if not arms:
        raise InputError("there is nothing to report on")
    with locked(out, "report") as folder:
        names = {entry.name for entry in folder.iterdir()}
        # An earlier report may be drawn again, but nothing else is overwritten.
        if names & FILES and names != FILES:
            raise InputError(f"{folder} already holds results: choose another --out")
        studies = study(arms, threshold)
        return Comparison(studies, write_report(studies, "Keepaway", folder, with_files=True))


def _entry(plan: ArmPlan) -> dict[str, object]:
    first = plan.jobs[0]
    return {
        "task": first.settings.task,
        "name": plan.name,
        "backend": first.settings.backend,
        "source_hours": first.source_hours,
        "is_baseline": first.settings.method == "sarsa",
        "trials": {job.settings.seed: job.key for job in plan.jobs},
    }


def _shelved(folder: Path) -> tuple[list[Arm], float | None]:
    path, cache = folder / _INDEX, TrialCache(folder)
    try:
        index = json.loads(read_text(path, 64))
        check_format(path, index["format"], _FORMAT)
        arms = [
            Arm(**entry | {"trials": list(map(cache.trial, entry["trials"].values()))})
            for entry in index["arms"]
        ]
        return arms, index["threshold"]
    except (json.JSONDecodeError, KeyError, TypeError):
        raise InputError(f"{path}: damaged; run compare again") from None
