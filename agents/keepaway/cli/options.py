"""The options that commands share, in groups. One that is not given is left to the API."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer


def option(name: str, kind: type, metavar: str, text: str, *flags: str) -> Parameter:
    flags = (*flags, f"--{name.replace('_', '-')}")
    details = typer.Option(*flags, metavar=metavar, help=text, show_default=False)
    annotation: Any = Annotated[kind | None, details]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def with_options(*options: Parameter) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Have Typer pass these to the command's `**options`."""

    def extend(command: Callable[..., None]) -> Callable[..., None]:
        *arguments, _ = signature(command).parameters.values()
        command.__signature__ = Signature([*arguments, *options])  # type: ignore[attr-defined]
        return command

    return extend


OUT = option("out", Path, "DIR", "[a new folder under runs/]")
BUDGET = (
    option("hours", float, "H", "The budget in simulator hours."),
    option("episodes", int, "N", "The budget in episodes."),
    option("seed", int, "S", "[0]"),
    OUT,
)
BACKEND = (
    option("backend", str, "NAME", "rcssserver, docker, mock or sim. [rcssserver if installed]"),
    option("image", str, "NAME", "The server's image, for docker."),
    option("resume", bool, "", "Carry on the run in --out."),
)
GAME = (
    option("field", str, "SIZE", "Metres, as 25 or 28x22. [25]"),
    option("vision", str, "VIEW", "360, 90 or exact. [360]"),
    option("record", str, "WHICH", "Episodes for the replay: ends, all, none, or 1-3,50. [ends]"),
    option("watch", bool, "", "Show the game in rcssmonitor."),
    option("real_time", bool, "", "Play ten cycles a second."),
)
ADDRESS = (option("host", str, "NAME", "[127.0.0.1]"), option("port", int, "N", "[6000]"))
POLICY = option("policy", str, "NAME", "hold, random, hand, a Q file, or module:Class. [hand]")
SOURCE = (
    option("source", str, "Q", "The source task's Q file."),
    option("mapping", str, "FILE", "A mapping file, or single."),
)
LEARNING = (
    option("method", str, "NAME", "sarsa, advice, copy, reuse, prior or tied."),
    *SOURCE,
    option("shared", bool, "", "One value function for all keepers."),
    option("alpha", float, "X", "The step size. [0.125]"),
    option("epsilon", float, "X", "The chance of exploring. [0.01]"),
    option("trace_decay", float, "X", "[0]", "--lambda"),
    option("fade_hours", float, "H", "Divide alpha and epsilon by 1 + hours played / H."),
    option("tilings", int, "N", "For each variable. [32]"),
    option("tile_metres", float, "X", "The width of a tile. [3]"),
    option("tile_degrees", float, "X", "The width of a tile. [10]"),
)
