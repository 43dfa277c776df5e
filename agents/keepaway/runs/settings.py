"""Everything that defines a run. Each setting is declared here, and nowhere else."""

import math
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, StrictBool, StrictInt, model_validator
from pydantic import Field as Limits

from keepaway.backends.choice import DEFAULT_IMAGE, Backend, default_backend
from keepaway.core.options import Number, Option, PathName, Word, option_of
from keepaway.core.validation import Checked
from keepaway.learning.methods import METHODS, UNTUNED, Method, preset
from keepaway.learning.tables.tiling import Tiling
from keepaway.rcss.game import CYCLES_PER_HOUR, Field, Game, Task, Vision
from keepaway.runs.typed import read_method, read_parameters, read_record, read_rule, read_takers

MAX_HOURS = 50_000  # The real server's clock is a 32-bit number.
MAX_EPISODES = 20_000_000
MAX_GAMES = 16
FOREVER = 1 << 62

_TUNED = "the method's tuned value"

# What an option may be `only_with`: a test of the settings, and what to say if it fails.
_CONDITIONS: dict[str, tuple[Callable[[Mapping[str, Any]], object], str]] = {
    "learning": (lambda values: values.get("learn", True), "nothing is learned here"),
    "source": (lambda values: values.get("source"), "it needs a source: give --source"),
    "our takers": (
        lambda values: (values.get("our_players") or "takers").endswith("takers"),
        "the takers are not ours",
    ),
    "our keepers": (
        lambda values: (values.get("our_players") or "keepers").endswith("keepers"),
        "the keepers are not ours",
    ),
    "tied": (
        lambda values: str(values.get("method")).strip().lower() == "tied",
        "it is for the method tied",
    ),
    "docker": (lambda values: values.get("backend") == "docker", "it is for the backend docker"),
    "rcssserver": (
        lambda values: values.get("backend") == "rcssserver",
        "it is for the backend rcssserver",
    ),
}


TaskName = Annotated[str, BeforeValidator(lambda value: str(Task.parse(str(value))))]
Hours = Annotated[float, Limits(gt=0, le=MAX_HOURS), Number]
Seed = Annotated[int, Limits(ge=0, lt=2**63), Number]
_Share = Annotated[float, Limits(ge=0, le=1), Number]


class Learning(Tiling):
    """How keepers learn."""

    alpha: Annotated[
        float, Limits(gt=0), Number, Option("X", "The step size.", _TUNED, only_with="learning")
    ] = UNTUNED.alpha
    epsilon: Annotated[
        _Share, Option("X", "The chance of exploring.", _TUNED, only_with="learning")
    ] = UNTUNED.epsilon
    fade_hours: Annotated[
        float,
        Limits(ge=0, le=MAX_HOURS),
        Number,
        Option(
            "H",
            "Divide alpha and epsilon by 1 + hours played / H; 0 keeps them constant.",
            _TUNED,
            only_with="learning",
        ),
    ] = UNTUNED.fade_hours
    trace_decay: Annotated[
        _Share, Option("X", "Of eligibility traces.", only_with="learning", alias="--lambda")
    ] = 0.0
    shared: Annotated[
        StrictBool, Option("", "One value function for all keepers.", only_with="learning")
    ] = False

    @property
    def tiling(self) -> Tiling:
        return Tiling(**self.model_dump(include=set(Tiling.model_fields)))


class GameSettings(Checked):
    """What is played, besides the task."""

    field: Annotated[
        str,
        BeforeValidator(lambda value: str(Field.parse(str(value)))),
        Option("SIZE", "Metres, as 25 or 28x22.", role="game"),
    ] = str(Field())
    vision: Annotated[Vision, Word, Option("VIEW", "360, 90 or exact.", role="game")] = "360"
    takers: Annotated[
        str,
        BeforeValidator(read_takers),
        Option(
            "WHICH",
            "standard, chase, learned or a takers file. With a,b each episode has one of them.",
            role="game",
            only_with="our takers",
        ),
    ] = "standard"


class BackendSettings(Checked):
    """Where it is played."""

    open_ports: Annotated[
        StrictBool,
        Option(
            "",
            "Start rcssserver even where it cannot have a private network. Other hosts can then"
            " reach it.",
            role="none",
            only_with="rcssserver",
        ),
    ] = False
    backend: Annotated[
        Backend, Word, Option("NAME", "rcssserver, docker, mock or sim.", "rcssserver if installed")
    ] = Limits(default_factory=lambda values: default_backend(values.get("open_ports", False)))
    image: Annotated[str, Option("NAME", "The server's image.", only_with="docker")] = DEFAULT_IMAGE


class Settings(Learning, BackendSettings, GameSettings):
    task: Annotated[TaskName, Option(role="game")]
    # Which players are ours, if other people's programs play too.
    our_players: Annotated[str | None, Option(role="game")] = None
    real_time: Annotated[StrictBool, Option("", "Play ten cycles a second.")] = False
    seed: Annotated[Seed, Option("S", "Of all that is random.", role="seed")] = 0
    hours: Annotated[Hours | None, Option("H", "The budget in simulator hours.", role="budget")] = (
        None
    )
    episodes: Annotated[
        Annotated[int, Limits(gt=0, le=MAX_EPISODES), Number] | None,
        Option("N", "The budget in episodes.", role="budget"),
    ] = None
    record: Annotated[
        str,
        BeforeValidator(read_record),
        Option("WHICH", "Episodes for the replay: ends, all, none, or 1-3,50.", role="none"),
    ] = "ends"
    games: Annotated[
        int,
        Limits(ge=1, le=MAX_GAMES),
        Number,
        Option("N", "Games at once, which feed the same learners.", only_with="learning"),
    ] = 1
    whole_rate: Annotated[
        _Share,
        Option(
            "X", "For tied: the share of the step for the whole state's table.", only_with="tied"
        ),
    ] = 0.05
    frozen_hours: Annotated[
        float,
        Limits(ge=0, le=100),
        Number,
        Option(
            "H",
            "Test the policy so far on sim, with no learning or exploring, for H hours at a time.",
            role="none",
            only_with="learning",
        ),
    ] = 0.0

    learn: bool = True
    method: Annotated[
        Annotated[str, Word, AfterValidator(read_method)]
        | None,  # None when `policy` plays instead.
        Option("NAME", f"{', '.join(METHODS)}.", "advice with a source, else sarsa"),
    ] = None
    policy: Annotated[
        PathName | None,
        Option("NAME", "hold, random, hand or a Q file to play; or module:Class.", role="file"),
    ] = None
    rule: Annotated[
        Annotated[str, AfterValidator(read_rule)] | None,
        Option("NAME", "Your own, as module:name; or a built-in one.", "the method's", role="file"),
    ] = None
    parameters: Annotated[
        Annotated[dict[str, StrictBool | StrictInt | float | str], BeforeValidator(read_parameters)]
        | None,
        Option("NAME=VALUE", "For the rule or the learner. Repeat it for more.", alias="--param"),
    ] = None
    plain_python: Annotated[
        StrictBool, Option("", "Do not compile the rule, as for a debugger.", role="none")
    ] = False
    positioning: Annotated[
        PathName | None,
        Option(
            "WHICH",
            "Without the ball, keepers play by hand, or as those of a team's Q file do.",
            "the policy's or the source's own, else hand",
            role="file",
            only_with="our keepers",
        ),
    ] = None
    source: Annotated[
        PathName | None,
        Option("Q", "The source task's Q file, or module:function.", role="file"),
    ] = None
    mapping: Annotated[
        PathName | None,
        Option(
            "WHICH",
            "The source's instances: nearest (takers), all, single, or a mapping file.",
            "the method's",
            role="file",
            only_with="source",
        ),
    ] = None
    states: Annotated[
        Annotated[Literal["copied", "own"], Word] | None,
        Option(
            "HOW",
            "An instance's state: copied from the target's, or from its own players alone.",
            "the mapping file's, else copied",
            role="file",
            only_with="source",
        ),
    ] = None

    @model_validator(mode="before")
    @classmethod
    def _fill_in_the_methods_defaults(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        values = {name: value for name, value in given.items() if value is not None}
        name, task = str(values.get("method")).strip().lower(), Task.parse(str(values.get("task")))
        method = preset(name, str(task), has_source="source" in values)
        tuned = {name: getattr(method, name) for name in ("alpha", "epsilon", "fade_hours")}
        tuned["mapping"] = method.mapping or UNTUNED.mapping
        return cls.with_effect(tuned, values) | values

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.hours and self.episodes:
            raise ValueError("give hours or episodes, not both")
        if self.real_time and self.backend == "sim":
            raise ValueError("sim has no clock to run in real time: use --backend mock, or --watch")
        if self.games > 1:
            self._check_several_games()
        if self.method and self.policy:
            raise ValueError("give a method or a policy, not both")
        if self.source and not (self.preset.mapping or self.rule):
            raise ValueError(
                f"{self.method} uses no source: choose a transfer method, such as advice"
            )
        if self.method and self.preset.mapping and not self.source:
            raise ValueError(f"{self.method} needs a source: give --source with a Q file")
        for name in sorted(self.model_fields_set - self.effective().keys()):
            condition = str(option_of(Settings.model_fields[name]).only_with)
            raise ValueError(f"{name} would have no effect: {_CONDITIONS[condition][1]}")
        return self

    def _check_several_games(self) -> None:
        if self.policy:
            raise ValueError("a learner of your own follows one episode at a time: give one game")
        if self.real_time:
            raise ValueError("several games cannot keep real time: give one")
        if self.record not in ("ends", "none"):
            raise ValueError("only the first of several games is recorded: give ends or none")

    @classmethod
    def with_effect(cls, values: Mapping[str, Any], beside: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `values` that have an effect beside these other settings."""
        conditions = {name: option_of(cls.model_fields[name]).only_with for name in values}
        return {
            name: values[name]
            for name, condition in conditions.items()
            if not condition or _CONDITIONS[condition][0](beside)
        }

    def effective(self) -> dict[str, Any]:
        values = self.model_dump()
        return self.with_effect(values, values)

    def stored(self) -> dict[str, Any]:
        """Every setting, with None for those that have no effect."""
        return dict.fromkeys(Settings.model_fields) | self.effective()

    def changed(self, **changes: Any) -> Self:
        return self.check(self.effective() | changes)

    @property
    def name(self) -> str:
        """Of what plays."""
        return str(self.policy or self.rule or self.method)

    @property
    def preset(self) -> Method:
        return preset(self.method, self.task, has_source=bool(self.source))

    @property
    def game(self) -> Game:
        return Game(Task.parse(self.task), Field.parse(self.field), self.vision)

    @property
    def server_options(self) -> dict[str, Any]:
        return self.model_dump(include={"real_time", "image", "open_ports"})

    @property
    def last_cycle(self) -> int:
        return math.ceil(round(self.hours * CYCLES_PER_HOUR, 6)) if self.hours else FOREVER

    @property
    def last_episode(self) -> int:
        return self.episodes or FOREVER


def with_a_player(values: dict[str, Any]) -> dict[str, Any]:
    """The usual method, unless a method or a policy is named."""
    if values.get("method") or values.get("policy"):
        return values
    return values | {"method": "advice" if values.get("source") else "sarsa"}
