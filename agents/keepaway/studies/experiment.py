"""An experiment file, and the trials that it asks for."""

import hashlib
import inspect
import itertools
import json
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias, TypeVar, get_args

from pydantic import BeforeValidator, model_validator
from pydantic import Field as Limits

from keepaway.backends.choice import DEFAULT_IMAGE, Backend, default_backend
from keepaway.core.compiled import sources_key
from keepaway.core.errors import InputError
from keepaway.core.validation import Checked, read_toml, suggest
from keepaway.learning.external import import_learner
from keepaway.learning.mappings import format_mapping
from keepaway.rcss.game import Field, Vision
from keepaway.runs.policy import (
    FIXED_POLICIES,
    SINGLE,
    choose_mapping,
    names_learner,
    prepare_policy,
)
from keepaway.runs.settings import (
    FieldName,
    Hours,
    Learning,
    Method,
    Seed,
    Settings,
    Share,
    StepSize,
    TaskName,
    Word,
)

FORMAT = 1
MAX_TRIALS = 100_000
SOURCE_FILE = "source.npz"

_Item = TypeVar("_Item")
_Some: TypeAlias = Annotated[
    list[_Item],
    Limits(min_length=1),
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
]
_SourceHours: TypeAlias = Annotated[float, Limits(ge=0)]
_LEARNING = set(Learning.model_fields)


class _Source(Learning):
    tasks: _Some[TaskName] = Limits(default=["3v2"])  # More than one is a chain, smallest first.
    hours: _Some[Hours] = Limits(default=[10.0])
    backend: Annotated[Backend, Word] = "sim"


class _Variant(Learning):
    method: str
    name: str | None = None
    mapping: str | None = None
    source_tasks: _Some[TaskName] | None = None
    source_hours: _Some[_SourceHours] | None = None
    alpha: _Some[StepSize] | None = None  # type: ignore[assignment]
    epsilon: _Some[Share] | None = None  # type: ignore[assignment]

    @model_validator(mode="after")
    def _check_method(self) -> Self:
        known = [*get_args(Method), *FIXED_POLICIES]
        if self.method not in known and not names_learner(self.method):
            raise ValueError(f"unknown method {self.method!r}; {suggest(self.method, known)}")
        return self


def _as_variant(value: Any) -> Any:
    return {"method": value} if isinstance(value, str) else value


class Experiment(Checked):
    tasks: _Some[TaskName]
    methods: _Some[Annotated[_Variant, BeforeValidator(_as_variant)]]
    seeds: Annotated[int, Limits(ge=1, le=MAX_TRIALS)] = 10
    first_seed: Seed = 1
    hours: Hours = 30.0
    backend: Annotated[Backend, Word] = Limits(default_factory=default_backend)
    image: str = DEFAULT_IMAGE
    field: FieldName = str(Field())
    vision: Annotated[Vision, Word] = "360"
    threshold: Annotated[float, Limits(gt=0)] | None = None
    settings: Learning = Learning()
    source: _Source = _Source()


@dataclass(frozen=True)
class Job:
    """One run, with all that it needs and no path, so that any machine can do it."""

    settings: Settings
    source: "Job | None" = None
    mapping: str | None = None  # The text of a mapping file.
    is_source: bool = False
    code: str = ""

    @cached_property
    def key(self) -> str:
        """Changes whenever the result could."""
        parts = [self.settings.model_dump(), self.source and self.source.key, self.mapping]
        text = json.dumps([*parts, self.is_source, self.code], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:24]

    @property
    def source_hours(self) -> float:
        return (self.source.settings.hours or 0) + self.source.source_hours if self.source else 0.0


@dataclass(frozen=True)
class ArmPlan:
    """One method with one choice of settings, over all seeds."""

    name: str
    jobs: list[Job]


def read_experiment(path: Path, **overrides: Any) -> tuple[Experiment, list[ArmPlan]]:
    experiment = Experiment.check(read_toml(path, FORMAT) | overrides, path)
    arms: list[ArmPlan] = []
    try:
        for task, variant in itertools.product(experiment.tasks, experiment.methods):
            arms += _arms(experiment, task, variant, path.parent, len(arms))
        labels = Counter(
            (arm.jobs[0].settings.task, arm.name, arm.jobs[0].source_hours) for arm in arms
        )
        if (commonest := labels.most_common(1)[0])[1] > 1:
            raise InputError(f"{commonest[0][1]!r} appears twice: give each method its own name")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return experiment, arms


def code_key(settings: Settings) -> str:
    """Of the code that a run would execute on this machine."""
    uncompiled: list[Any] = [prepare_policy]
    if settings.policy and names_learner(settings.policy):
        uncompiled.append(import_learner(settings.policy))
    texts = b"".join(Path(inspect.getfile(code)).read_bytes() for code in uncompiled)
    return sources_key() + hashlib.sha256(texts).hexdigest()


def _arms(
    experiment: Experiment, task: str, variant: _Variant, folder: Path, so_far: int
) -> list[ArmPlan]:
    transfers = variant.method in get_args(Method) and variant.method != "sarsa"
    lengths = variant.source_hours or (experiment.source.hours if transfers else [0.0])
    grid = {
        "alpha": variant.alpha or [experiment.settings.alpha],
        "epsilon": variant.epsilon or [experiment.settings.epsilon],
    }
    count = so_far + len(lengths) * len(grid["alpha"]) * len(grid["epsilon"])
    if count * experiment.seeds > MAX_TRIALS:
        raise InputError(f"it asks for more than the limit of {MAX_TRIALS:,} trials")
    arms = []
    for hours, *values in itertools.product(lengths, *grid.values()):
        chosen = dict(zip(grid, values, strict=True))
        varied = [f"{key} {value:g}" for key, value in chosen.items() if len(grid[key]) > 1]
        job = _job(experiment, task, variant, chosen, hours, folder)
        seeds = range(experiment.first_seed, experiment.first_seed + experiment.seeds)
        name = ", ".join([variant.name or variant.method, *varied])
        arms.append(ArmPlan(name, [_seeded(job, seed) for seed in seeds]))
    return arms


def _job(
    experiment: Experiment,
    task: str,
    variant: _Variant,
    chosen: dict[str, float],
    source_hours: float,
    folder: Path,
) -> Job:
    common = experiment.model_dump(include={"field", "vision", "image"}) | {"record": "none"}
    common |= experiment.settings.model_dump()
    own = common | variant.model_dump(include=_LEARNING, exclude_unset=True) | chosen
    own["method" if variant.method in get_args(Method) else "policy"] = variant.method
    own["learn"] = variant.method not in FIXED_POLICIES
    first = common | experiment.source.model_dump(include=_LEARNING, exclude_unset=True)
    first["method"] = "sarsa"
    source = None
    for link in (variant.source_tasks or experiment.source.tasks) if source_hours else ():
        if source and "policy" in own:
            raise InputError(f"{variant.method} writes no Q file, so its sources cannot chain")
        values = (own if source else first) | {"task": link, "hours": source_hours}
        source = _link(values | {"backend": experiment.source.backend}, source, is_source=True)
    if variant.mapping:
        own["mapping"] = SINGLE if variant.mapping == SINGLE else str(folder / variant.mapping)
    values = own | {"task": task, "hours": experiment.hours, "backend": experiment.backend}
    return _link(values, source, is_source=False)


def _link(values: dict[str, Any], source: Job | None, *, is_source: bool) -> Job:
    settings = Settings.check(values | {"source": source and SOURCE_FILE})
    mapping = (
        format_mapping(choose_mapping(settings, source.settings.game.task)) if source else None
    )
    return Job(settings.changed(mapping=None), source, mapping, is_source, code_key(settings))


def _seeded(job: Job, seed: int) -> Job:
    """Each seed has its own source, which all methods start from."""
    source = job.source and _seeded(job.source, seed)
    settings = job.settings.model_copy(update={"seed": seed})
    return Job(settings, source, job.mapping, job.is_source, job.code)
