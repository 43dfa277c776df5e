"""Which options each command takes, as keywords in Python and as flags on the command line.

Those that define a run are declared in `runs/settings.py`. The rest are declared here.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, StrictBool, model_validator
from pydantic import Field as Limits

from keepaway.core.errors import InputError
from keepaway.core.options import Number, Option
from keepaway.core.validation import suggest
from keepaway.learning.methods import SOURCE_HOURS
from keepaway.rcss.parameters import DEFAULT_PORT, LOOPBACK
from keepaway.runs.settings import BackendSettings, GameSettings, Hours, Learning, Settings
from keepaway.searches.plan import Plan
from keepaway.studies.experiment import Experiment, Yardsticks

PathLike = str | Path
_Count = Annotated[int, Limits(ge=1), Number]


class CommandOptions(Yardsticks):
    """How a command goes about its work."""

    out: Annotated[
        Annotated[Path, AfterValidator(Path.expanduser)] | None,
        Option("PATH", "Where to write.", "a new folder under runs/"),
    ] = None
    resume: Annotated[StrictBool, Option("", "Carry on the run in --out, as it was set.")] = False
    watch: Annotated[StrictBool, Option("", "Show the game in rcssmonitor.")] = False
    source_hours: Annotated[
        Hours | None, Option("H", "Of the source that is trained first.", f"{SOURCE_HOURS:g}")
    ] = None
    host: Annotated[str, Option("NAME", "The server's.")] = LOOPBACK
    port: Annotated[int, Number, Option("N", "The server's.")] = DEFAULT_PORT
    players: Annotated[_Count | None, Option("N", "How many are ours.", "the whole side")] = None
    kick_off: Annotated[
        StrictBool, Option("", "For takers: start the game once the keepers are there.")
    ] = False
    workers: Annotated[
        _Count | None, Option("N", "Games that are played at once.", "one for each core")
    ] = None
    scheduler: Annotated[str | None, Option("ADDRESS", "Of a Dask cluster.")] = None
    span: Annotated[
        Hours | None,
        Option("H", "Compare trials of any length over their first H hours.", "a table for each"),
    ] = None
    html: Annotated[StrictBool, Option("", "Write a page, and open no viewer.")] = False
    gif: Annotated[StrictBool, Option("", "Write a clip of one episode.")] = False
    episode: Annotated[_Count | None, Option("N", "Only this episode.")] = None
    observer: Callable[..., None] | None = None  # Only in Python: it is told of progress.

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.workers and self.scheduler:
            raise ValueError("workers would have no effect: the cluster has its own")
        return self


OPTIONS = (
    Plan.model_fields
    | Experiment.model_fields
    | Settings.model_fields
    | CommandOptions.model_fields
)


@dataclass(frozen=True)
class Command:
    options: tuple[str, ...]
    # Where they are not the options' own: values, and words for what the command works out itself.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    described: Mapping[str, str] = field(default_factory=dict)


_BUDGET = ("hours", "episodes", "seed", "out")
_BACKEND = (*BackendSettings.model_fields, "resume")
_SHOWN = ("record", "watch", "real_time")
_GAME = (*GameSettings.model_fields, *_SHOWN)
_KEEPERS = ("source", "mapping", "states", "rule", "parameters", "plain_python", "positioning")
_LEARNING = ("method", *_KEEPERS, *Learning.model_fields, "whole_rate")
_FILES_OWN = ("backend", "hours", "seeds", "baseline", "frozen_hours")

COMMANDS = {
    "run": Command(
        (*_BUDGET, *_BACKEND, *_GAME, "source_hours", *_LEARNING, "games"),
        {"hours": 10},
        {"method": "advice; in 3v2, sarsa", "source": "one is trained first"},
    ),
    "train": Command(
        (*_BUDGET, *_BACKEND, *_GAME, "policy", *_LEARNING, "frozen_hours", "games"), {"hours": 10}
    ),
    "evaluate": Command(
        ("policy", *_BUDGET, *_BACKEND, *_GAME, *_KEEPERS, "workers"),
        {"episodes": 1000, "policy": "hand"},
    ),
    "join": Command(
        ("host", "port", "players", "kick_off", "vision", "takers", "policy", *_BUDGET, *_LEARNING),
        described={"vision": "the server's; if given, any other is refused", "policy": "hand"},
    ),
    "serve": Command(("host", "port", *_BUDGET, "field", "vision", *_SHOWN)),
    "search": Command(
        (
            *Plan.model_fields,
            *GameSettings.model_fields,
            "policy",
            "positioning",
            "seed",
            "out",
            "resume",
            "workers",
            "scheduler",
        ),
        described={
            "policy": "hand; only for a search of takers",
            "positioning": "the policy's own, else hand",
        },
    ),
    "compare": Command(
        ("out", *_FILES_OWN, "keep_weights", "open_ports", "workers", "scheduler"),
        described=dict.fromkeys(_FILES_OWN, "the file's") | {"out": "runs/ and the file's name"},
    ),
    "report": Command(("out", "threshold", "baseline", "span")),
    "plot": Command(
        ("out", *GameSettings.model_fields), described={"out": "the Q file's name, as SVG"}
    ),
    "replay": Command(("html", "gif", "episode", "out"), described={"out": "beside the log"}),
}


def sort_options(command: str, options: Mapping[str, Any]) -> tuple[dict[str, Any], CommandOptions]:
    """The settings that were given, unchecked, and the rest. None counts as not given."""
    given = {name: value for name, value in options.items() if value is not None}
    taken = COMMANDS[command].options
    for name in sorted(given.keys() - {*taken, "observer"}):
        if name in OPTIONS:
            raise InputError(f"{command} takes no {name}")
        raise InputError(f"unknown option {name!r}; {suggest(name, taken)}")
    handling = {name: given.pop(name) for name in given.keys() & CommandOptions.model_fields.keys()}
    return given, CommandOptions.check(handling)
