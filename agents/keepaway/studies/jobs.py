"""The runs that an experiment asks for."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from keepaway.core.digests import digest
from keepaway.core.errors import InputError
from keepaway.core.validation import suggest
from keepaway.learning.learners import import_learner, names_learner
from keepaway.learning.methods import FIXED_POLICIES, METHODS, SOURCE_SETTINGS
from keepaway.learning.tables.layers import ValueFunction
from keepaway.learning.transfer.mappings import NAMED_MAPPINGS, Mapping
from keepaway.runs.code import learner_code, own_code
from keepaway.runs.identity import Identity
from keepaway.runs.policy import choose_mapping, digest_mapping, rehearse
from keepaway.runs.settings import Learning, Settings
from keepaway.studies.experiment import MAX_TRIALS, Experiment, MethodEntry

SOURCE_FILE = "source.npz"
_OF_SOURCE = "source "  # Before the name of a setting that is swept in the source.


@dataclass(frozen=True)
class Job:
    """One run, with all that it needs and no path, so that any machine can do it."""

    settings: Settings
    source: "Job | None"
    mapping: Mapping | None
    is_source: bool
    code: str

    @cached_property
    def key(self) -> str:
        """Changes whenever the result could."""
        contents = {"policy": self.settings.policy or ""}
        if self.source and self.mapping:
            contents |= {"source": self.source.key, "mapping": digest_mapping(self.mapping)}
        identity = Identity(self.settings, contents, {})
        return digest(identity.trial, identity.budget, self.is_source, self.code)

    @property
    def source_hours(self) -> float:
        return (self.source.settings.hours or 0) + self.source.source_hours if self.source else 0.0


@dataclass(frozen=True)
class RowJobs:
    """One method with one choice of settings, over all seeds."""

    name: str
    jobs: list[Job]


def code_key(settings: Settings) -> str:
    """Of the code that a run would execute on this machine."""
    code = own_code(settings.backend)
    if settings.policy and names_learner(settings.policy):
        import_learner(settings.policy)
        code += learner_code(settings.policy.partition(":")[0])
    return code


def plan_rows(experiment: Experiment, path: Path) -> list[RowJobs]:
    """Whatever a trial would refuse is refused here, before anything is trained."""
    try:
        grids = [(entry, _grid(experiment, entry)) for entry in experiment.methods]
        rows = sum(math.prod(map(len, grid.values())) for _, grid in grids) * len(experiment.tasks)
        if rows * experiment.seeds > MAX_TRIALS:
            raise InputError(f"it asks for more than the limit of {MAX_TRIALS:,} trials")
        planner = _Planner(experiment, path.parent)
        planned = [
            row
            for task, (entry, grid) in itertools.product(experiment.tasks, grids)
            for row in planner.rows(task, entry, grid)
        ]
        _check_rows(experiment, planned)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return planned


def _grid(experiment: Experiment, entry: MethodEntry) -> dict[str, list[Any]]:
    """The values of each setting, and of `source_hours`."""
    if entry.method in METHODS:
        takes_source = bool(METHODS[entry.method].mapping)
    else:  # A user's learner can do without one, so it gets one only if the file speaks of it.
        speaks_of_source = "source" in experiment.model_fields_set or entry.source_tasks
        takes_source = entry.method not in FIXED_POLICIES and bool(speaks_of_source)
    lengths = entry.source_hours or (experiment.source.hours if takes_source else [0.0])
    if entry.source_tasks and not any(lengths):
        raise InputError(f"{entry.name or entry.method}: source_tasks would have no effect")
    grid = {} if entry.method in FIXED_POLICIES else dict(experiment.settings.swept)
    of_source = {_OF_SOURCE + name: values for name, values in experiment.source.swept.items()}
    return {"source_hours": lengths} | grid | entry.swept | (of_source if any(lengths) else {})


def _check_rows(experiment: Experiment, rows: list[RowJobs]) -> None:
    firsts = [row.jobs[0] for row in rows]
    labels = Counter(
        (job.settings.task, row.name, job.source_hours)
        for row, job in zip(rows, firsts, strict=True)
    )
    (_, name, _), count = labels.most_common(1)[0]
    if count > 1:
        raise InputError(f"{name!r} appears twice: give each method its own name")
    if "source" in experiment.model_fields_set and not any(job.source for job in firsts):
        raise InputError("[source] would have no effect: no method takes a source")
    if experiment.settings.swept and not any(job.settings.learn for job in firsts):
        raise InputError("[settings] would have no effect: no method learns")
    names = dict.fromkeys(row.name for row in rows)
    if experiment.baseline not in (None, *names):
        raise InputError(
            f"no row is called {experiment.baseline!r}; {suggest(str(experiment.baseline), names)}"
        )


class _Planner:
    def __init__(self, experiment: Experiment, folder: Path) -> None:
        self._experiment, self._folder = experiment, folder
        self._codes: dict[tuple[str, str | None], str] = {}

    def rows(self, task: str, entry: MethodEntry, grid: dict[str, list[Any]]) -> Iterator[RowJobs]:
        first = self._experiment.first_seed
        seen = set()
        for values in itertools.product(*grid.values()):
            chosen = dict(zip(grid, values, strict=True))
            hours = chosen.pop("source_hours")
            if not hours and any(grid["source_hours"]):  # What is for the rows with a source.
                chosen = {name: chosen[name] for name in chosen if name in Learning.model_fields}
                if repr(chosen) in seen:
                    continue
                seen.add(repr(chosen))
            varied = [f"{name} {_shown(chosen[name])}" for name in chosen if len(grid[name]) > 1]
            name = ", ".join([entry.name or entry.method, *varied])
            try:
                job = self._job(task, entry, chosen, hours)
            except InputError as error:
                raise InputError(f"{name} in {task}: {error}") from None
            yield RowJobs(name, [_seeded(job, first + n) for n in range(self._experiment.seeds)])

    def _job(self, task: str, entry: MethodEntry, chosen: dict[str, Any], hours: float) -> Job:
        experiment = self._experiment
        own = {name: value for name, value in chosen.items() if not name.startswith(_OF_SOURCE)}
        own["method" if entry.method in METHODS else "policy"] = entry.method
        own["learn"] = entry.method not in FIXED_POLICIES
        # [settings] is for every run, unless a method's table has taken a setting over.
        first: dict[str, Any] = {"method": "sarsa", **SOURCE_SETTINGS}
        for name, listed in experiment.settings.swept.items():
            first[name] = listed[0] if name in entry.swept else chosen.get(name)
        first |= {name.removeprefix(_OF_SOURCE): chosen[name] for name in chosen.keys() - own}
        between = own | {"mapping": None}
        if str(own.get("mapping")).lower() in NAMED_MAPPINGS:  # A file is for one pair of tasks.
            between = own
        source, q = None, None
        for link in (entry.source_tasks or experiment.source.tasks) if hours else ():
            if source and "policy" in own:
                raise InputError("it writes no Q file, so its sources cannot chain")
            common = experiment.common_settings(experiment.source.backend)
            values = common | (between if source else first) | {"task": link, "hours": hours}
            source, q = self._link(values, source, q, is_source=True)
        values = experiment.common_settings(experiment.backend) | own
        values |= {"task": task, "hours": experiment.hours}
        return self._link(values, source, q, is_source=False)[0]

    def _link(
        self,
        values: dict[str, Any],
        source: Job | None,
        q: ValueFunction | None,
        *,
        is_source: bool,
    ) -> tuple[Job, ValueFunction | None]:
        settings = Settings.check(values | {"source": source and SOURCE_FILE})
        mapping = choose_mapping(settings, q.task, self._folder) if q else None
        runs_with = settings.backend, settings.policy
        if runs_with not in self._codes:
            self._codes[runs_with] = code_key(settings)
        job = Job(settings, source, mapping, is_source, self._codes[runs_with])
        return job, rehearse(settings, q, mapping)


def _shown(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _seeded(job: Job, seed: int) -> Job:
    """Each seed has its own source, which all methods start from."""
    source = job.source and _seeded(job.source, seed)
    return replace(job, settings=job.settings.model_copy(update={"seed": seed}), source=source)
