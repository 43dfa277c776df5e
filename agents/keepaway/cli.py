"""The `keepaway` command: thin over the Python API, which it imports only when it must."""

import gc
import os
import signal
import sys
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

import keepaway
from keepaway.cli_options import (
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
from keepaway.core.errors import InputError, KeepawayError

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
    from keepaway.reports.summaries import summarise
    from keepaway.reports.terminal import reporting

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
    from keepaway.reports.replays import show_replay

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
    from keepaway.reports.doctor import examine

    for subject, finding in examine():
        print(f"{subject:<14}{finding}")


def _fail(status: int, message: object) -> int:
    print("keepaway:", *str(message).split(), file=sys.stderr)
    return status


def dispatch(arguments: list[str]) -> int:
    """Run one command, and return its exit status."""
    arguments = _join_spaced_tasks(arguments)
    try:
        status = app(arguments or ["--help"], prog_name="keepaway", standalone_mode=False)
    except typer.TyperException as error:
        return _fail(2, getattr(error, "format_message", error.__str__)())
    except (KeyboardInterrupt, typer.Abort):
        status = 130
    except KeepawayError as error:
        return _fail(2 if isinstance(error, InputError) else 1, error)
    except OSError as error:
        return _fail(1, f"{error.filename}: {error.strerror}" if error.filename else error)
    return _fail(130, "interrupted; what was finished is saved") if status == 130 else status or 0


def main() -> None:
    # Nothing here multiplies large matrices, and idle BLAS threads spin on the server's core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(10_000)  # Collecting while Numba is imported only delays the start.
    for stop in (signal.SIGTERM, signal.SIGINT):  # A script's `&` starts us deaf to SIGINT.
        signal.signal(stop, signal.default_int_handler)
    sys.exit(dispatch(sys.argv[1:]))


def _join_spaced_tasks(arguments: list[str]) -> list[str]:
    """A shell splits an unquoted `4 vs 3`."""
    joined: list[str] = []
    for word in arguments:
        joined.append(word)
        if (
            len(joined) >= 3
            and joined[-2].lower() in ("v", "vs", "vs.")
            and (joined[-3] + word).isdigit()
        ):
            joined[-3:] = ["".join(joined[-3:])]
    return joined
