"""The options that commands share. None means the default of `Settings`, which the help repeats."""

from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


TaskName: TypeAlias = Annotated[str, typer.Argument(metavar="TASK", help="3v2 to 11v11.")]
Backend: TypeAlias = Annotated[
    str | None,
    _option("NAME", "rcssserver, docker, mock or sim. [rcssserver if installed, else sim]"),
]
Image: TypeAlias = Annotated[str | None, _option("NAME", "The server's image, for docker.")]
Field: TypeAlias = Annotated[str | None, _option("SIZE", "Metres, as 25 or 28x22. [25]")]
Vision: TypeAlias = Annotated[str | None, _option("VIEW", "360, 90 or exact. [360]")]
RealTime: TypeAlias = Annotated[bool, _option("", "Ten cycles a second.", "--real-time")]
Hours: TypeAlias = Annotated[float | None, _option("H", "The budget in simulator hours.")]
Episodes: TypeAlias = Annotated[int | None, _option("N", "The budget in episodes.")]
Seed: TypeAlias = Annotated[int | None, _option("S", "[0]")]
Out: TypeAlias = Annotated[Path | None, _option("DIR", "[a new folder under runs/]")]
Resume: TypeAlias = Annotated[bool, _option("", "Carry on the run in --out.", "--resume")]
Record: TypeAlias = Annotated[
    str | None, _option("WHICH", "Episodes for the replay: ends, all, none, or as 1-3,50. [ends]")
]
Watch: TypeAlias = Annotated[bool, _option("", "Show the game in rcssmonitor.", "--watch")]

Policy: TypeAlias = Annotated[
    str | None, _option("NAME", "hold, random, hand, a Q file, or module:Class. [hand]")
]
Learner: TypeAlias = Annotated[str | None, _option("module:Class", "A learner of your own.")]
Method: TypeAlias = Annotated[
    str | None, _option("NAME", "sarsa, advice, copy, reuse, prior or tied. [advice with a source]")
]
Source: TypeAlias = Annotated[str | None, _option("Q", "The source task's Q file.")]
SourceHours: TypeAlias = Annotated[float | None, _option("H", "Of the source that it trains. [10]")]
Mapping: TypeAlias = Annotated[
    str | None, _option("FILE", "A mapping file, or single. [every instance]")
]
Shared: TypeAlias = Annotated[bool, _option("", "One value function for all keepers.", "--shared")]
Alpha: TypeAlias = Annotated[float | None, _option("X", "The step size. [0.125]")]
Epsilon: TypeAlias = Annotated[float | None, _option("X", "The chance of exploring. [0.01]")]
TraceDecay: TypeAlias = Annotated[float | None, _option("X", "[0]", "--lambda", "--trace-decay")]
FadeHours: TypeAlias = Annotated[
    float | None, _option("H", "Divide alpha and epsilon by 1 + hours played / H.")
]
Tilings: TypeAlias = Annotated[int | None, _option("N", "For each variable. [32]")]
TileMetres: TypeAlias = Annotated[float | None, _option("X", "The width of a tile. [3]")]
TileDegrees: TypeAlias = Annotated[float | None, _option("X", "The width of a tile. [10]")]

Host: TypeAlias = Annotated[str, _option("NAME", "[127.0.0.1]")]
Port: TypeAlias = Annotated[int, _option("N", "[6000]")]
