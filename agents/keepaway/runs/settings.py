"""Everything that defines a run, checked."""

import math
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, StrictBool, model_validator
from pydantic import Field as Limits

from keepaway.backends.choice import DEFAULT_IMAGE, Backend, default_backend
from keepaway.learning.values import Tiling
from keepaway.rcss.game import CYCLES_PER_HOUR, Field, Game, Task, Vision

Method: TypeAlias = Literal["sarsa", "advice", "copy", "reuse", "prior", "tied"]

MAX_HOURS = 50_000  # The real server's clock is a 32-bit number.
MAX_EPISODES = 20_000_000
FOREVER = 1 << 62

_RANGES = re.compile(r"\d{1,9}(-\d{1,9})?(,\d{1,9}(-\d{1,9})?)*")


def episode_ranges(record: str) -> list[range]:
    """The episodes that a list such as `1-3,50` names."""
    bounds = [[int(number) for number in part.split("-")] for part in record.split(",")]
    return [range(numbers[0], numbers[-1] + 1) for numbers in bounds]


def _record(value: Any) -> str:
    text = re.sub(r"\s*([-,])\s*", r"\1", str(value).strip().lower())
    listed = _RANGES.fullmatch(text) and all(part and part[0] for part in episode_ranges(text))
    if not (listed or text in ("ends", "all", "none")):
        raise ValueError(f"give ends, all, none, or episodes such as 1-3,50; not {value!r}")
    return text


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"should be a number, not {value}")
    return value


_Number = BeforeValidator(_number)
Word = BeforeValidator(lambda value: str(value).strip().lower())
TaskName: TypeAlias = Annotated[str, BeforeValidator(lambda value: str(Task.parse(str(value))))]
FieldName: TypeAlias = Annotated[str, BeforeValidator(lambda value: str(Field.parse(str(value))))]
PathName: TypeAlias = Annotated[
    str, BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value)
]
Hours: TypeAlias = Annotated[float, Limits(gt=0, le=MAX_HOURS), _Number]
Seed: TypeAlias = Annotated[int, Limits(ge=0, lt=2**63), _Number]
Share: TypeAlias = Annotated[float, Limits(ge=0, le=1), _Number]
StepSize: TypeAlias = Annotated[float, Limits(gt=0), _Number]


class Learning(Tiling):
    """How keepers learn."""

    alpha: StepSize = 0.125
    epsilon: Share = 0.01
    trace_decay: Share = 0.0
    fade_hours: Hours | None = None
    shared: StrictBool = False

    @property
    def tiling(self) -> Tiling:
        return Tiling(**self.model_dump(include=set(Tiling.model_fields)))


class Settings(Learning):
    task: TaskName
    field: FieldName = str(Field())
    vision: Annotated[Vision, Word] = "360"
    backend: Annotated[Backend, Word] = Limits(default_factory=default_backend)
    real_time: bool = False
    image: str = DEFAULT_IMAGE
    seed: Seed = 0
    hours: Hours | None = None
    episodes: Annotated[int, Limits(gt=0, le=MAX_EPISODES), _Number] | None = None
    record: Annotated[str, BeforeValidator(_record)] = "ends"

    learn: bool = True
    method: Annotated[Method, Word] | None = None  # None when `policy` plays instead.
    policy: PathName | None = None
    source: PathName | None = None
    mapping: PathName | None = None

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.hours and self.episodes:
            raise ValueError("give hours or episodes, not both")
        if self.real_time and self.backend == "sim":
            raise ValueError("sim has no clock to run in real time: use --backend mock, or --watch")
        if self.method and self.policy:
            raise ValueError("give a method or a policy, not both")
        if self.method == "sarsa" and self.source:
            raise ValueError("sarsa uses no source: choose a transfer method, such as advice")
        if self.method not in (None, "sarsa", "tied") and not self.source:
            raise ValueError(f"{self.method} needs a source: give --source with a Q file")
        if self.mapping and not self.source:
            raise ValueError("a mapping needs a source: give --source with a Q file")
        return self

    @property
    def game(self) -> Game:
        return Game(Task.parse(self.task), Field.parse(self.field), self.vision)

    @property
    def last_cycle(self) -> int:
        return math.ceil(round(self.hours * CYCLES_PER_HOUR, 6)) if self.hours else FOREVER

    @property
    def last_episode(self) -> int:
        return self.episodes or FOREVER

    def changed(self, **changes: Any) -> Self:
        return self.check({**self.model_dump(), **changes})
