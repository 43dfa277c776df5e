"""An experiment file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, StrictBool, model_validator
from pydantic import Field as Limits

from keepaway.backends.choice import Backend
from keepaway.core.errors import InputError
from keepaway.core.options import Number, Option, Word
from keepaway.core.validation import Checked, read_toml, refuse_unknown
from keepaway.learning.methods import SOURCE_HOURS
from keepaway.runs.settings import (
    MAX_HOURS,
    BackendSettings,
    GameSettings,
    Hours,
    Learning,
    Seed,
    Settings,
    TaskName,
)

FORMAT = 1
MAX_TRIALS = 100_000
_TESTS_IN_A_TRIAL, _SHORTEST_TEST = 30, 0.1

_Item = TypeVar("_Item")
_Some = Annotated[
    list[_Item],
    Limits(min_length=1),
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
]


Criterion = Annotated[Literal["area", "early", "final"], Word]
_GAME = tuple(GameSettings.model_fields)
PARAMETER = "parameters."  # Before the name of one in `Sweep.swept`.


class Sweep(Checked):
    """A table that also holds settings, each with one value or a list. `Settings` checks those."""

    SETTINGS: ClassVar[tuple[str, ...]] = (*Learning.model_fields, *_GAME, "positioning")
    swept: dict[str, _Some[Any]] = Limits(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _set_the_settings_apart(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        refuse_unknown(values, [*cls.model_fields.keys() - {"swept"}, *cls.SETTINGS])
        swept = {name: value for name, value in values.items() if name in cls.SETTINGS}
        rest = {name: values[name] for name in values.keys() - swept}
        if not isinstance(parameters := swept.pop("parameters", {}), Mapping):
            raise ValueError("parameters is a table, such as { psi = [0.5, 1] }")
        return rest | {"swept": swept | {PARAMETER + name: parameters[name] for name in parameters}}


class Source(Sweep):
    SETTINGS = (*Sweep.SETTINGS, "method", "whole_rate", "parameters", "episodes", "file")
    tasks: _Some[TaskName] = Limits(default=["3v2"])  # More than one is a chain, smallest first.
    hours: _Some[Hours] = Limits(default=[SOURCE_HOURS])
    backend: Annotated[Backend, Word] = "sim"

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        given = self.model_fields_set - {"swept"} | self.swept.keys()
        if "file" in given and len(given) > 1:
            raise ValueError(f"{min(given - {'file'})} would have no effect: a file is not trained")
        if {"hours", "episodes"} <= given:
            raise ValueError("give hours or episodes, not both")
        return self

    def beneath(self, own: Source | None) -> Source:
        """With what a method's own table says in its place."""
        if not own or "file" in self.swept | own.swept:
            return own or self
        given = {name: getattr(own, name) for name in own.model_fields_set}
        swept = {
            name: self.swept[name]
            for name in self.swept
            if name != "episodes" or "hours" not in given
        }
        return self.model_copy(update=given | {"swept": swept | own.swept})


class Tuning(Checked):
    """On which seeds, and by what, the best of each method's rows is picked."""

    seeds: Annotated[int, Limits(ge=1, le=MAX_TRIALS), Number] = 3
    first_seed: Seed = 1000
    by: Criterion = "area"


class MethodEntry(Sweep):
    SETTINGS = (
        *Sweep.SETTINGS,
        "mapping",
        "states",
        "whole_rate",
        "rule",
        "parameters",
        "plain_python",
    )
    method: Annotated[str, AfterValidator(str.strip)] | None = None
    name: str | None = None
    by: Criterion | None = None  # In place of the tuning's.
    source: Source | None = None
    source_tasks: _Some[TaskName] | None = None
    source_hours: _Some[Annotated[float, Limits(ge=0, le=MAX_HOURS), Number]] | None = None

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if not (self.method or "rule" in self.swept):
            raise ValueError("method is missing")
        return self


class Yardsticks(Checked):
    """What a table's rows are measured against."""

    threshold: Annotated[
        Annotated[float, Limits(gt=0), Number] | None,
        Option("SECONDS", "The level to reach.", "the baseline's at 30 hours"),
    ] = None
    baseline: Annotated[
        str | None, Option("NAME", "The row to compare with.", "the best plain SARSA")
    ] = None


NO_YARDSTICKS = Yardsticks()


class Experiment(Yardsticks, BackendSettings, Sweep):
    SETTINGS = _GAME
    tasks: _Some[TaskName]
    methods: _Some[
        Annotated[
            MethodEntry,
            BeforeValidator(lambda value: {"method": value} if isinstance(value, str) else value),
        ]
    ]
    seeds: Annotated[int, Limits(ge=1, le=MAX_TRIALS), Number, Option("N", "For each row.")] = 10
    first_seed: Seed = 1
    hours: Hours = 30.0
    settings: Sweep = Sweep()
    source: Source = Source()
    tuning: Tuning | None = None
    frozen_hours: Annotated[float, Limits(ge=0, le=100), Number] | None = None
    keep_weights: Annotated[StrictBool, Option("", "Write each trial's Q file too.")] = False

    @model_validator(mode="after")
    def _check_tuning(self) -> Self:
        if not (tuning := self.tuning):
            if any(entry.by for entry in self.methods):
                raise ValueError("by would have no effect without [tuning]")
        elif -tuning.seeds < tuning.first_seed - self.first_seed < self.seeds:
            raise ValueError("the seeds of [tuning] must be other than those that are reported")
        return self

    @property
    def test_hours(self) -> float:
        """Of each frozen test."""
        usual = min(1.0, max(self.hours / _TESTS_IN_A_TRIAL, _SHORTEST_TEST))
        return usual if self.frozen_hours is None else self.frozen_hours

    def common_settings(self, backend: Backend) -> dict[str, Any]:
        """Those that all its runs on `backend` share."""
        values = self.model_dump(include=set(BackendSettings.model_fields))
        values |= {"backend": backend, "record": "none"}
        return Settings.with_effect(values, values)


def read_experiment(path: Path, **overrides: Any) -> Experiment:
    written = read_toml(path, FORMAT)
    experiment = Experiment.check(written | overrides, path)
    # Another --backend may leave the file's image unused, as whoever gives it expects.
    given = overrides if "backend" in overrides else written | overrides
    used = experiment.common_settings(experiment.backend)
    for entry in experiment.methods:
        used |= experiment.common_settings(experiment.source.beneath(entry.source).backend)
    for name in given.keys() & BackendSettings.model_fields.keys() - used.keys():
        raise InputError(f"{path}: {name} would have no effect on the backend {experiment.backend}")
    return experiment
