"""Many runs at once: comparing methods, and reporting on what has been played."""

import itertools
import logging
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from keepaway.api.options import CommandOptions, PathLike, sort_options
from keepaway.api.outcomes import Comparison
from keepaway.backends.choice import check_available
from keepaway.backends.starting import compile_backend
from keepaway.core.compiled import compile_apart
from keepaway.core.errors import DivergedError, InputError
from keepaway.core.files import numbered, replacing
from keepaway.reports.page import FILES, write_report
from keepaway.reports.verdict import verdict
from keepaway.runs.folder import DEFAULT_PARENT, REPORT, locked
from keepaway.studies.experiment import Experiment, Yardsticks, read_experiment
from keepaway.studies.gathering import gather
from keepaway.studies.index import INDEX, TUNING, WEIGHTS, is_of_another_file, q_file, write_index
from keepaway.studies.jobs import RowJobs
from keepaway.studies.planning import plan_rows
from keepaway.studies.statistics import study
from keepaway.studies.trials import TrialCache, do_missing
from keepaway.studies.tuning import best_rows

_REPORT_MARK = ".report"  # Written first, so that even half a report is known to be ours.
_EARLIER = "earlier-"

_log = logging.getLogger(__name__)


def compare(file: PathLike, **options: Any) -> Comparison:
    """Do the trials of an experiment file that `out` does not yet hold, and report on them all."""
    path = Path(file).expanduser()
    overrides, handling = sort_options("compare", options)
    if handling.baseline:
        overrides["baseline"] = handling.baseline
    experiment = read_experiment(path, **overrides)
    rows = plan_rows(experiment, path)
    with locked(handling.out or _default_folder(path), path.stem) as folder:
        names = {entry.name for entry in folder.iterdir() if not entry.name.startswith(".")}
        if names and not names & {INDEX, f"{_EARLIER}1"}:
            raise InputError(f"{folder} already holds other files: choose another --out")
        _log.info("Backend: %s. Comparing into %s.", experiment.backend, folder)
        cache = TrialCache(folder)
        if not handling.scheduler:
            _prepare_backends(experiment, rows, cache)
        if is_of_another_file(folder, path):
            _set_report_aside(folder)
        work = _Work(experiment, path, cache, handling)
        if tuning := experiment.tuning:
            if not (folder / INDEX).exists():
                write_index(folder, path, experiment, [], [])
            (folder / TUNING).mkdir(exist_ok=True)
            best = best_rows(rows, work.compare(rows, folder / TUNING).studies, tuning)
            rows = [row.seeded(experiment.first_seed, experiment.seeds) for row in best]
            _log.info(
                "The tuning is reported in %s. Now playing the best of each.", folder / TUNING
            )
            if not handling.scheduler:
                _prepare_backends(experiment, rows, cache)
        return work.compare(rows, folder)


@dataclass(frozen=True)
class _Work:
    experiment: Experiment
    file: Path
    cache: TrialCache
    handling: CommandOptions

    def compare(self, rows: list[RowJobs], folder: Path) -> Comparison:
        handling, yardsticks = self.handling, self._yardsticks(rows)
        write_index(folder, self.file, yardsticks, rows, [None] * len(rows))
        failures = do_missing(
            rows, self.cache, handling.workers, handling.scheduler, handling.observer
        )
        write_index(folder, self.file, yardsticks, rows, failures)
        self._write_weights(rows, folder)
        comparison = None
        if not all(failures):
            comparison = _report([folder], CommandOptions(), self.file.name, folder)
        # A step size that diverges is a result. Anything else is for the user to mend.
        for failure in failures:
            if failure and not (comparison and isinstance(failure, DivergedError)):
                if comparison:
                    _log.warning("The rows that did not fail are in %s.", comparison.report)
                raise failure
        assert comparison
        return comparison

    def _yardsticks(self, rows: list[RowJobs]) -> Yardsticks:
        """Under a tuning, the baseline may be named before it is known which of its rows wins."""
        asked = self.experiment.baseline
        names = {row.name for row in rows if asked in (row.name, row.group)}
        return Yardsticks(
            threshold=self.experiment.threshold, baseline=asked if len(names) != 1 else names.pop()
        )

    def _write_weights(self, rows: list[RowJobs], folder: Path) -> None:
        for row, job in [(each, job) for each in rows for job in each.jobs]:
            if job.keeps_weights and self.cache.has(job.key):
                (path := folder / q_file(row, job)).parent.mkdir(exist_ok=True)
                with replacing(path) as file:
                    file.write(self.cache.weights(job.key))


def _default_folder(file: Path) -> Path:
    folders = (DEFAULT_PARENT / name for name in numbered(file.stem))
    return next(folder for folder in folders if not is_of_another_file(folder, file))


def _prepare_backends(experiment: Experiment, rows: list[RowJobs], cache: TrialCache) -> None:
    missing = [job for row in rows for job in row.jobs if not cache.has(job.key)]
    backends = {each.settings.backend for job in missing for each in (job, job.source) if each}
    if any(job.settings.frozen_hours for job in missing):
        backends.add("sim")
    for used in backends:
        check_available(used, experiment.image, experiment.open_ports)
        compile_apart(partial(compile_backend, used))  # Once, and not once in each worker.


def _set_report_aside(folder: Path) -> None:
    names = (folder / f"{_EARLIER}{number}" for number in itertools.count(1))
    (aside := next(path for path in names if not path.exists())).mkdir()
    for name in (*FILES, INDEX, TUNING, WEIGHTS):
        if (folder / name).exists():
            (folder / name).rename(aside / name)
    _log.info("The report on another experiment file is now in %s.", aside)


def report(paths: PathLike | Iterable[PathLike], **options: Any) -> Comparison:
    """Report on run folders, `compare` folders, `.kwy` files, or folders of those."""
    _, handling = sort_options("report", options)
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    with locked(handling.out, "report") as folder:
        # An earlier report may be drawn again, but nothing else is overwritten.
        names = {entry.name for entry in folder.iterdir()}
        is_a_report = _REPORT_MARK in names or {REPORT, "results.json"} <= names <= FILES
        if names & FILES and not is_a_report:
            raise InputError(f"{folder} already holds results: choose another --out")
        places = [Path(path).expanduser() for path in listed]
        return _report(
            places,
            handling,
            ", ".join(place.resolve().name for place in places[:3]) + ", ..." * bool(places[3:]),
            folder,
            _REPORT_MARK,
        )


def _report(
    paths: list[Path], handling: CommandOptions, title: str, folder: Path, mark: str | None = None
) -> Comparison:
    arms, notes = gather(paths, handling.span)
    studies = study(arms, handling, handling.span)
    if mark:
        (folder / mark).touch()
    verdicts = list(map(verdict, studies))
    page = write_report(title, studies, verdicts, folder, notes=notes)
    return Comparison(studies, page, notes, verdicts)
