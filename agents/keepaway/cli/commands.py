"""The commands: thin over the Python API, which they import only when they must."""

from pathlib import Path
from typing import Annotated, Any

import typer

import keepaway
from keepaway.api.options import sort_options
from keepaway.cli.options import with_options
from keepaway.core.errors import InputError

app = typer.Typer(
    help="Transfer learning in RoboCup Keepaway.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
TaskName = Annotated[str, typer.Argument(metavar="TASK", help="3v2 to 11v11.")]
SideName = Annotated[str, typer.Argument(metavar="SIDE", help="keepers or takers.")]


def _call(function: str, *arguments: object, **options: object) -> None:
    """Call the API, showing its progress and then its result."""
    from keepaway.cli.summaries import summarise
    from keepaway.cli.terminal import reporting

    with reporting() as observer:
        result = getattr(keepaway, function)(*arguments, **options, observer=observer)
    summarise(result)


@app.command()
@with_options
def run(task: TaskName, **options: Any) -> None:
    """Train a source, learn TASK with its advice, and report."""
    _call("run", task, **options)


@app.command()
@with_options
def train(task: TaskName, **options: Any) -> None:
    """Learn TASK by one method."""
    _call("train", task, **options)


@app.command("eval")
@with_options
def evaluate(task: TaskName, **options: Any) -> None:
    """Measure a policy without learning."""
    _call("evaluate", task, **options)


@app.command()
@with_options
def search(side: SideName, task: TaskName, **options: Any) -> None:
    """Learn how one side plays without the ball."""
    _call("search", side, task, **options)


@app.command()
@with_options
def join(side: SideName, task: TaskName, **options: Any) -> None:
    """Play one side on a server that someone else started."""
    _call("join", side, task, **options)


@app.command()
@with_options
def serve(task: TaskName, **options: Any) -> None:
    """Run the mock server for anyone's clients."""
    _call("serve", task, **options)


@app.command()
@with_options
def compare(file: Annotated[Path, typer.Argument(metavar="FILE")], **options: Any) -> None:
    """Run an experiment file's missing trials, and report."""
    _call("compare", file, **options)


@app.command()
@with_options
def report(paths: Annotated[list[Path], typer.Argument(metavar="PATH...")], **options: Any) -> None:
    """Tabulate and plot run folders or .kwy files."""
    _call("report", paths, **options)


@app.command()
@with_options
def plot(q: Annotated[str, typer.Argument(metavar="Q")], **options: Any) -> None:
    """Draw what a Q file has learned, by variable and action."""
    _call("plot", q, **options)


@app.command()
@with_options
def replay(path: Annotated[Path, typer.Argument(metavar="PATH")], **options: Any) -> None:
    """Watch a run folder or an .rcg file."""
    from keepaway.replays.showing import show_replay

    chosen = sort_options("replay", options)[1].model_dump(include=set(options))
    for written in show_replay(path.expanduser(), **chosen):
        print(f"Wrote {written}")


@app.command()
def mapping(
    target: Annotated[str, typer.Argument(metavar="TARGET")],
    source: Annotated[str, typer.Argument(metavar="SOURCE")] = "3v2",
    every: Annotated[bool, typer.Option("--all", help="Every choice of takers.")] = False,
    single: Annotated[bool, typer.Option("--single", help="Only the nearest players.")] = False,
    own: Annotated[bool, typer.Option("--own", help="States from their own players.")] = False,
) -> None:
    """Print the instances of SOURCE in TARGET, with the nearest takers, as a mapping file."""
    from keepaway.learning.transfer.mappings import format_mapping, named_mapping
    from keepaway.rcss.game import Task

    if every and single:
        raise InputError("give --all or --single, not both")
    name = "all" if every else "single" if single else "nearest"
    found = named_mapping(name, Task.parse(target), Task.parse(source), "own" if own else "copied")
    print(format_mapping(found), end="")


@app.command()
def doctor() -> None:
    """Say what is installed, and how to get what is not."""
    from keepaway.cli.doctor import examine

    for subject, finding in examine():
        print(f"{subject:<14}{finding}")
