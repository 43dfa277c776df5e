"""The jobs that an experiment asks for."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from keepaway.core.errors import InputError
from keepaway.core.validation import suggest
from keepaway.learning.methods import METHODS, SOURCE_SETTINGS, names_code
from keepaway.learning.tables.value_function import ValueFunction
from keepaway.learning.transfer.mappings import NAMED_MAPPINGS
from keepaway.learning.users.importing import import_code
from keepaway.learning.users.learners import can_freeze, is_learner
from keepaway.learning.users.sources import Source as Trained
from keepaway.learning.users.sources import SourceFunction
from keepaway.runs.contents import identify
from keepaway.runs.inputs import Inputs, named_policies, read_inputs
from keepaway.runs.policy import build_policy
from keepaway.runs.settings import GameSettings, Learning, Settings, with_a_player
from keepaway.studies.experiment import MAX_TRIALS, PARAMETER, Experiment, MethodEntry, Source
from keepaway.studies.jobs import SOURCE_FILE, Job, RowJobs, code_key

_OF_SOURCE = "source "  # Before the name of a setting that is swept in the source.
_SOURCE_HOURS = "source_hours"
_UNKNOWN_HOURS = math.inf  # Of a source that is a file, or has a budget in episodes.
_GAME = GameSettings.model_fields.keys()


def plan_rows(experiment: Experiment, path: Path) -> list[RowJobs]:
    """With the seeds that are played first. Whatever a trial would refuse is refused here."""
    try:
        codes: dict[object, str] = {}
        entries = [_Entry(experiment, entry, path.parent, codes) for entry in experiment.methods]
        if sum(entry.trials for entry in entries) * len(experiment.tasks) > MAX_TRIALS:
            raise InputError(f"it asks for more than the limit of {MAX_TRIALS:,} trials")
        planned = [
            row for task in experiment.tasks for entry in entries for row in entry.rows(task)
        ]
        _check_rows(experiment, planned)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return planned


def _check_rows(experiment: Experiment, rows: list[RowJobs]) -> None:
    firsts = [row.jobs[0] for row in rows]
    labels = Counter(
        (str(job.identity.game), row.name, job.source_hours)
        for row, job in zip(rows, firsts, strict=True)
    )
    (_, name, _), count = labels.most_common(1)[0]
    if count > 1:
        raise InputError(f"{name!r} appears twice: give each method its own name")
    if "source" in experiment.model_fields_set and not any(job.settings.source for job in firsts):
        raise InputError("[source] would have no effect: no method takes a source")
    learner_options = experiment.settings.swept.keys() & Learning.model_fields.keys()
    if learner_options and not any(job.settings.learn for job in firsts):
        raise InputError("[settings] would have no effect: no method learns")
    names = dict.fromkeys(row.group if experiment.tuning else row.name for row in rows)
    if experiment.baseline not in (None, *names):
        raise InputError(
            f"no row is called {experiment.baseline!r}; {suggest(str(experiment.baseline), names)}"
        )


def _player(name: str | None, folder: Path) -> dict[str, Any]:
    """The settings that a `method` of the file stands for."""
    if name is None:
        return {}
    if name.lower() in METHODS:
        return {"method": name.lower()}
    if names_code(name):
        return {"policy" if is_learner(import_code(name)) else "rule": name}
    named = named_policies()
    if name.lower() not in named and not (folder / Path(name).expanduser()).exists():
        raise InputError(f"unknown method {name!r}; {suggest(name, [*METHODS, *named])}")
    return {"policy": name.lower() if name.lower() in named else name, "learn": False}


@dataclass(frozen=True)
class _Entry:
    """One of the file's methods."""

    experiment: Experiment
    written: MethodEntry
    folder: Path
    codes: dict[object, str]  # Shared, since digesting code is slow.

    @cached_property
    def player(self) -> dict[str, Any]:
        return _player(self.written.method, self.folder)

    @cached_property
    def source(self) -> Source:
        return self.experiment.source.beneath(self.written.source)

    @cached_property
    def grid(self) -> dict[str, list[Any]]:
        """The values of each setting, and of the source's hours."""
        experiment, lengths = self.experiment, self._source_lengths()
        common = experiment.swept | experiment.settings.swept
        if not self.player.get("learn", True):
            common = {name: common[name] for name in common if name not in Learning.model_fields}
        of_source = {_OF_SOURCE + name: values for name, values in self.source.swept.items()}
        of_source = of_source if any(lengths) else {}
        return {_SOURCE_HOURS: lengths} | common | self.written.swept | of_source

    @property
    def trials(self) -> int:
        """In each task. Tuning leaves one row for each game."""
        rows, tuning = math.prod(map(len, self.grid.values())), self.experiment.tuning
        if not tuning:
            return rows * self.experiment.seeds
        games = math.prod(len(self.grid[name]) for name in self.grid.keys() & _GAME)
        return rows * tuning.seeds + games * self.experiment.seeds

    def _source_lengths(self) -> list[float]:
        written, method = self.written, self.player.get("method")
        speaks = (
            "source" in self.experiment.model_fields_set or written.source_tasks or written.source
        )
        if method and "rule" not in written.swept:
            takes_source = bool(METHODS[method].mapping or written.source)
        else:  # Users' code can do without one, so it gets one only if the file speaks of it.
            needs = method and METHODS[method].mapping
            takes_source = bool(
                needs or written.source or (speaks and self.player.get("learn", True))
            )
        if self.source.swept.keys() & {"episodes", "file"}:
            if any(written.source_hours or ()):
                raise InputError(
                    f"{self._name}: its source has episodes or a file, and so no hours"
                )
            lengths = [_UNKNOWN_HOURS]
        else:
            lengths = self.source.hours
        lengths = written.source_hours or (lengths if takes_source else [0.0])
        if (written.source_tasks or written.source) and not any(lengths):
            unused = "source_tasks" if written.source_tasks else "its source"
            raise InputError(f"{self._name}: {unused} would have no effect")
        return lengths

    @property
    def _name(self) -> str:
        written = self.written
        rules = written.swept.get("rule", [])
        named = [self.player.get("method") or written.method, rules[0] if len(rules) == 1 else None]
        return written.name or " with ".join(map(str, filter(None, named)))

    def rows(self, task: str) -> Iterator[RowJobs]:
        grid, stage, seen = self.grid, self.experiment.tuning or self.experiment, set()
        for values in itertools.product(*grid.values()):
            chosen = dict(zip(grid, values, strict=True))
            hours = chosen.pop(_SOURCE_HOURS)
            if not hours and any(grid[_SOURCE_HOURS]):  # What is for the rows with a source.
                chosen = {name: chosen[name] for name in chosen if not _needs_source(name)}
                if repr(chosen) in seen:
                    continue
                seen.add(repr(chosen))
            # A game names a table, and not a row.
            varied = [name for name in chosen if len(grid[name]) > 1 and name not in _GAME]
            details = (f"{name.replace(PARAMETER, '')} {_shown(chosen[name])}" for name in varied)
            name = ", ".join(filter(None, [self._name, *details]))
            try:
                job = self._job(task, chosen, hours)
            except InputError as error:
                raise InputError(f"{name} in {task}: {error}") from None
            yield RowJobs(name, [job], self.written, self._name).seeded(
                stage.first_seed, stage.seeds
            )

    def _job(self, task: str, chosen: dict[str, Any], hours: float) -> Job:
        own = {
            name: chosen[name] for name in chosen if not name.startswith(_OF_SOURCE)
        } | self.player
        of_source = {
            name.removeprefix(_OF_SOURCE): chosen[name]
            for name in chosen
            if name.startswith(_OF_SOURCE)
        }
        source, trained = None, None
        if "file" in of_source:
            own["source"] = of_source["file"]
        elif hours:
            source, trained = self._chain(own, of_source, hours)
        values = self.experiment.common_settings(self.experiment.backend) | own
        values |= {"task": task, "hours": self.experiment.hours}
        policy = own.get("policy")
        if not policy or (names_code(policy) and can_freeze(import_code(policy))):
            values["frozen_hours"] = self.experiment.test_hours
        return self._link(values, source, trained, is_source=False)[0]

    def _chain(
        self, own: dict[str, Any], of_source: dict[str, Any], hours: float
    ) -> tuple[Job | None, Trained | None]:
        """The first task is learned as the source's table says, and later ones as the target is."""
        player = _player(str(of_source.pop("method", "sarsa")), self.folder)
        if not player.get("learn", True):
            raise InputError("a source's method must learn: give a Q file as its file")
        first = player | (SOURCE_SETTINGS if player == {"method": "sarsa"} else {})
        # [settings] is for every run, unless a method's table has taken a setting over.
        for name, listed in self.experiment.settings.swept.items():
            first[name] = listed[0] if name in self.written.swept else own.get(name)
        first |= {name: own[name] for name in own.keys() & _GAME} | of_source
        between = own | {name: first[name] for name in first.keys() & {*_GAME, "episodes"}}
        if (
            str(own.get("mapping")).lower() not in NAMED_MAPPINGS
        ):  # A file is for one pair of tasks.
            between["mapping"] = None
        common = self.experiment.common_settings(self.source.backend)
        common["hours"] = None if hours == _UNKNOWN_HOURS else hours
        source, trained = None, None
        for task in self.written.source_tasks or self.source.tasks:
            if source and "policy" in own:
                raise InputError("it writes no Q file, so its sources cannot chain")
            values = common | (between if source else first) | {"task": task}
            source, trained = self._link(values, source, trained, is_source=True)
        return source, trained

    def _link(
        self,
        values: dict[str, Any],
        source: Job | None,
        trained: Trained | None,
        *,
        is_source: bool,
    ) -> tuple[Job, Trained | None]:
        """The job, and a stand-in for what it will have learned."""
        settings = _settings(values | ({"source": SOURCE_FILE} if source else {}))
        inputs = read_inputs(settings, Inputs(source=trained), self.folder)
        policy = build_policy(settings, inputs)
        runs_with = settings.backend, settings.policy, settings.rule, settings.source
        if runs_with not in self.codes:
            self.codes[runs_with] = code_key(settings)
        carried = replace(
            inputs,
            policy=_unless_code(inputs.policy),
            rule=None,
            source=None if source else _unless_code(inputs.source),
        )
        hours = inputs.source.origin.hours if inputs.source else 0.0
        if source:
            spent = source.settings.hours, source.source_hours
            hours = None if None in spent else sum(filter(None, spent))
        contents = dict(identify(settings, inputs).contents)
        keeps = is_source or bool(self.experiment.keep_weights and settings.method)
        job = Job(
            settings, carried, contents, source, is_source, keeps, self.codes[runs_with], hours
        )
        if not is_source:
            return job, None
        if policy.q:
            return job, replace(policy.q, positioning=policy.positioning.weights)
        if not hasattr(inputs.policy, "values"):
            raise InputError(f"to be a source, {settings.name} needs a method values(states)")
        task = settings.game.task
        return job, SourceFunction(
            settings.name, lambda rows: np.zeros((len(rows), task.keepers)), task
        )


def _settings(values: dict[str, Any]) -> Settings:
    named = [name for name in values if name.startswith(PARAMETER)]
    parameters = {name.removeprefix(PARAMETER): values.pop(name) for name in named}
    return Settings.check(with_a_player(values) | {"parameters": parameters or None})


def _needs_source(name: str) -> bool:
    return name.startswith(_OF_SOURCE) or name in ("mapping", "states")


def _unless_code(given: object) -> ValueFunction | None:
    return given if isinstance(given, ValueFunction) else None


def _shown(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
