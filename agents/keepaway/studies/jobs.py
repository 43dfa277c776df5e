"""A job: one run of a study, which any machine can do."""

import functools
import json
import tempfile
import threading
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from keepaway.core.archive import Arrays
from keepaway.core.digests import digest
from keepaway.core.errors import InputError, KeepawayError
from keepaway.learning.methods import names_code
from keepaway.learning.rules.memory import recall
from keepaway.learning.rules.rule import Rule
from keepaway.learning.tables.qfile import load_q
from keepaway.learning.tables.value_function import Origin
from keepaway.learning.users.importing import import_code
from keepaway.learning.users.learners import mean_values
from keepaway.learning.users.sources import Source, SourceFunction
from keepaway.rcss.game import CYCLES_PER_HOUR
from keepaway.runs.checkpoint import load_checkpoint
from keepaway.runs.code import check_same_code, forget_modules, own_code, provide, users_code_key
from keepaway.runs.folder import CHECKPOINT
from keepaway.runs.identity import Identity
from keepaway.runs.inputs import Inputs
from keepaway.runs.policy import prepare_policy
from keepaway.runs.runner import RunContext, execute
from keepaway.runs.settings import Settings
from keepaway.studies.experiment import MethodEntry

SOURCE_FILE = "source.npz"
_users_modules = threading.Lock()  # The threads of a cluster's worker have only one set of them.

type Result = tuple[dict[str, Any], Arrays]


@dataclass(frozen=True)
class Job:
    """It holds what its files hold, and no path. Users' code goes by its name."""

    settings: Settings
    inputs: Inputs
    contents: dict[str, str]  # As `Identity.contents`, less a source that is still to be trained.
    source: Job | None
    is_source: bool
    keeps_weights: bool
    code: str
    source_hours: float | None  # None if only training will tell.

    @property
    def identity(self) -> Identity:
        trained = {"source": self.source.key} if self.source else {}
        return Identity(self.settings, self.contents | trained, {})

    @functools.cached_property
    def key(self) -> str:
        """Changes whenever the result could."""
        extras = self.keeps_weights, self.settings.frozen_hours
        return digest(self.identity.trial, self.identity.budget, extras, self.code)

    @property
    def users_code(self) -> list[str]:
        return _users_code(self.settings) + (self.source.users_code if self.source else [])

    def seeded(self, seed: int) -> Job:
        """Each seed has its own source, which all methods start from."""
        settings = self.settings.model_copy(update={"seed": seed})
        return replace(self, settings=settings, source=self.source and self.source.seeded(seed))


@dataclass(frozen=True)
class RowJobs:
    """One method with one choice of settings, over all seeds."""

    name: str
    jobs: list[Job]
    entry: MethodEntry
    group: str  # The rows of one group and one game are rivals in a tuning.

    def seeded(self, first: int, count: int) -> RowJobs:
        return replace(self, jobs=[self.jobs[0].seeded(first + n) for n in range(count)])


def _users_code(settings: Settings) -> list[str]:
    names = settings.policy, settings.rule, settings.source
    return [name for name in names if name and names_code(name)]


def code_key(settings: Settings) -> str:
    """Of the code that a run would execute on this machine."""
    for name in _users_code(settings):
        if name.startswith("__main__:"):
            raise InputError(f"a worker cannot import {name}: move it to a module of its own")
        import_code(name)
    return own_code(settings.backend) + "".join(map(users_code_key, _users_code(settings)))


def perform(
    job: Job, source: bytes | None, modules: dict[str, bytes], scratch: Path | None
) -> Result:
    """What a worker does. Everything comes and goes as values, so no disk is shared."""
    with _users_modules if job.users_code else nullcontext():
        provide(modules)
        return _play(job, source, scratch)


def _play(job: Job, source: bytes | None, scratch: Path | None) -> Result:
    settings, inputs = job.settings, job.inputs
    check_same_code(code_key(settings), job.code)
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        folder = Path(name)
        if job.source and source:
            (folder / SOURCE_FILE).write_bytes(source)
            forget_modules(job.source.users_code)
            inputs = replace(inputs, source=_trained_source(job.source, folder / SOURCE_FILE))
        forget_modules(_users_code(settings))
        if settings.method and settings.rule and names_code(settings.rule):
            inputs = replace(inputs, rule=_users_rule(settings.rule, job))
        facts: dict[str, object] = (
            {"source_settings": job.source.settings.stored()} if job.source else {}
        )
        run = execute(prepare_policy(settings, inputs), folder, RunContext(facts=facts))
        if job.is_source and not settings.method:
            _check_saved_whole(job, folder / CHECKPOINT)
        log = run.episodes
        arrays: Arrays = {
            "durations": (log.ends - log.starts).astype(np.int32),
            "went_out": log.went_out,
            "tallies": run.tallies,
            "frozen": run.frozen,
        }
        if job.keeps_weights:
            arrays["weights"] = np.fromfile(
                run.weights if settings.method else folder / CHECKPOINT, np.uint8
            )
        return {"run": run.record}, arrays


def _users_rule(name: str, job: Job) -> Rule:
    parameters = job.settings.parameters or {}
    rule = _rule(name, json.dumps(parameters), job.settings.plain_python, job.code)
    if rule.compiled:
        return rule
    forget_modules([name])  # It may keep things in its module, and compiling has run it once.
    return Rule.of(name, import_code(name), parameters, plain_python=True)


@functools.lru_cache(64)
def _rule(name: str, parameters: str, plain_python: bool, code: str) -> Rule:
    """Kept for a worker's next trial, since compiling takes a second."""
    return Rule.of(name, import_code(name), json.loads(parameters), plain_python)


def _check_saved_whole(job: Job, path: Path) -> None:
    name, beside_its_module = job.settings.name, _saved_learners(job, path).fingerprint()
    forget_modules([name])
    if _saved_learners(job, path).fingerprint() != beside_its_module:
        raise InputError(
            f"{name} gives other values once it is saved and loaded, so it cannot be a source:"
            " keep what it learns in self or in its own class, and not in a global"
        )


def _trained_source(job: Job, path: Path) -> Source:
    """A user's learner comes as its checkpoint."""
    return load_q(path) if job.settings.method else _saved_learners(job, path)


def _saved_learners(job: Job, path: Path) -> SourceFunction:
    checkpoint, task = load_checkpoint(path), job.settings.game.task
    if checkpoint.memory is None:
        raise KeepawayError(f"{job.settings.name} cannot be a source, since it cannot be pickled")
    learners = recall([], import_code(job.settings.name), checkpoint.memory)
    cycles = checkpoint.progress.cycles
    origin = Origin(cycles / CYCLES_PER_HOUR, job.identity.recipe(cycles, is_whole=True))
    return SourceFunction(job.settings.name, functools.partial(mean_values, learners), task, origin)
