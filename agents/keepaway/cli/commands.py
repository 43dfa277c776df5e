"""The commands: thin over the Python API, which they import only when they must."""

from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

import keepaway
from keepaway.cli.options import (
    ADDRESS,
    BACKEND,
    BUDGET,
    GAME,
    LEARNING,
    OUT,
    POLICY,
    SOURCE,
    option,
    with_options,
)

app = typer.Typer(
    help="Transfer learning in RoboCup Keepaway.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
TaskName: TypeAlias = Annotated[str, typer.Argument(metavar="TASK", help="3v2 to 11v11.")]


def _call(function: str, *arguments: object, **options: object) -> None:
    """Call the API, showing its progress and then its result."""
    from keepaway.cli.summaries import summarise
    from keepaway.cli.terminal import reporting

    with reporting() as observer:
        options["observer"] = None if function == "report" else observer
        given = {name: value for name, value in options.items() if value is not None}
        result = getattr(keepaway, function)(*arguments, **given)
    summarise(result)


@app.command()
@with_options(
    *BUDGET, *BACKEND, *GAME, *LEARNING, option("source_hours", float, "H", "Of the source. [10]")
)
def run(task: TaskName, **options: Any) -> None:
    """Train a source, learn TASK with its advice, and report. [10 hours]"""
    _call("run", task, **options)


@app.command()
@with_options(
    *BUDGET, *BACKEND, *GAME, *LEARNING, option("policy", str, "module:Class", "Your own learner.")
)
def train(task: TaskName, **options: Any) -> None:
    """Learn TASK by one method. [10 hours; advice with a source, else sarsa]"""
    _call("train", task, **options)


@app.command("eval")
@with_options(POLICY, *BUDGET, *BACKEND, *GAME, *SOURCE)
def evaluate(task: TaskName, **options: Any) -> None:
    """Measure a policy without learning. [1,000 episodes]"""
    _call("evaluate", task, **options)


@app.command()
@with_options(
    *ADDRESS,
    option("players", int, "N", "[the whole side]"),
    option("kick_off", bool, "", "For takers: start the game once the keepers are there."),
    option("vision", str, "VIEW", "Refuse a server that gives another."),
    POLICY,
    *BUDGET,
    *LEARNING,
)
def join(
    side: Annotated[str, typer.Argument(metavar="SIDE", help="keepers or takers.")],
    task: TaskName,
    **options: Any,
) -> None:
    """Play one side on a server that someone else started."""
    _call("join", side, task, **options)


@app.command()
@with_options(*ADDRESS, *BUDGET, *GAME)
def serve(task: TaskName, **options: Any) -> None:
    """Run the mock server for anyone's clients."""
    _call("serve", task, **options)


@app.command()
@with_options(
    option("out", Path, "DIR", "[runs/ and the file's name]"),
    option("backend", str, "NAME", "[the file's]"),
    option("hours", float, "H", "[the file's]"),
    option("seeds", int, "N", "[the file's]"),
    option("workers", int, "N", "[one for each core]"),
    option("scheduler", str, "ADDRESS", "Of a Dask cluster."),
)
def compare(file: Annotated[Path, typer.Argument(metavar="FILE")], **options: Any) -> None:
    """Run an experiment file's missing trials, and report."""
    _call("compare", file, **options)


@app.command()
@with_options(OUT, option("threshold", float, "SECONDS", "[from plain SARSA]"))
def report(paths: Annotated[list[Path], typer.Argument(metavar="PATH...")], **options: Any) -> None:
    """Tabulate and plot run folders or .kwy files."""
    _call("report", paths, **options)


@app.command()
@with_options(
    option("html", bool, "", "Write a page, and open no viewer."),
    option("gif", bool, "", "Write a clip of one episode."),
    option("episode", int, "N", "Only this episode."),
    option("out", Path, "FILE", "[beside the log]"),
)
def replay(path: Annotated[Path, typer.Argument(metavar="PATH")], **options: Any) -> None:
    """Watch a run folder or an .rcg file."""
    from keepaway.replays.showing import show_replay

    for written in show_replay(path, **options):
        print(f"Wrote {written}")


@app.command()
def mapping(
    target: Annotated[str, typer.Argument(metavar="TARGET")],
    source: Annotated[str, typer.Argument(metavar="SOURCE")] = "3v2",
    single: Annotated[bool, typer.Option("--single", help="Only the nearest players.")] = False,
) -> None:
    """Print the instances of SOURCE in TARGET as a mapping file."""
    from keepaway.learning.mappings import format_mapping, named_mapping
    from keepaway.rcss.game import Task

    name = "single" if single else "nearest"
    print(format_mapping(named_mapping(name, Task.parse(target), Task.parse(source))), end="")


@app.command()
def doctor() -> None:
    """Say what is installed, and how to get what is not."""
    from keepaway.cli.doctor import examine

    for subject, finding in examine():
        print(f"{subject:<14}{finding}")
