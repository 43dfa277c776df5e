"""The `keepaway` command: thin over the Python API, which it imports only when it must."""

import os
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import keepaway
from keepaway import cli_options as o
from keepaway.core.errors import InputError, KeepawayError

app = typer.Typer(
    help="Transfer learning in RoboCup Keepaway.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _call(function: str, context: typer.Context) -> None:
    """Call the API with the command's parameters, showing its progress and then its result."""
    from keepaway.reports.summaries import summarise
    from keepaway.reports.terminal import reporting

    with reporting() as observer:
        watched: dict[str, Any] = {} if function == "report" else {"observer": observer}
        result = getattr(keepaway, function)(**context.params, **watched)
    summarise(result)


# fmt: off
@app.command()
def run(
    context: typer.Context, task: o.TaskName, backend: o.Backend = None, hours: o.Hours = None,
    episodes: o.Episodes = None, seed: o.Seed = None, out: o.Out = None, resume: o.Resume = False,
    method: o.Method = None, source: o.Source = None, source_hours: o.SourceHours = None,
    mapping: o.Mapping = None, shared: o.Shared = False, field: o.Field = None,
    vision: o.Vision = None, record: o.Record = None, watch: o.Watch = False,
    real_time: o.RealTime = False, image: o.Image = None, alpha: o.Alpha = None,
    epsilon: o.Epsilon = None, trace_decay: o.TraceDecay = None, fade_hours: o.FadeHours = None,
    tilings: o.Tilings = None, tile_metres: o.TileMetres = None, tile_degrees: o.TileDegrees = None,
) -> None:
    """Train a 3v2 source, learn TASK with its advice for 10 hours, and report."""
    _call("run", context)


@app.command()
def train(
    context: typer.Context, task: o.TaskName, backend: o.Backend = None, hours: o.Hours = None,
    episodes: o.Episodes = None, seed: o.Seed = None, out: o.Out = None, resume: o.Resume = False,
    method: o.Method = None, policy: o.Learner = None, source: o.Source = None,
    mapping: o.Mapping = None, shared: o.Shared = False, field: o.Field = None,
    vision: o.Vision = None, record: o.Record = None, watch: o.Watch = False,
    real_time: o.RealTime = False, image: o.Image = None, alpha: o.Alpha = None,
    epsilon: o.Epsilon = None, trace_decay: o.TraceDecay = None, fade_hours: o.FadeHours = None,
    tilings: o.Tilings = None, tile_metres: o.TileMetres = None, tile_degrees: o.TileDegrees = None,
) -> None:
    """Learn TASK by one method, for 10 hours by default."""
    _call("train", context)


@app.command("eval")
def evaluate(
    context: typer.Context, task: o.TaskName, policy: o.Policy = "hand", backend: o.Backend = None,
    hours: o.Hours = None, episodes: o.Episodes = None, seed: o.Seed = None, out: o.Out = None,
    resume: o.Resume = False, source: o.Source = None, mapping: o.Mapping = None,
    field: o.Field = None, vision: o.Vision = None, record: o.Record = None,
    watch: o.Watch = False, real_time: o.RealTime = False, image: o.Image = None,
) -> None:
    """Measure a policy without learning, over 1,000 episodes by default."""
    _call("evaluate", context)


@app.command()
def join(
    context: typer.Context,
    side: Annotated[str, typer.Argument(metavar="SIDE", help="keepers or takers.")],
    task: o.TaskName, host: o.Host = "127.0.0.1", port: o.Port = 6000,
    players: Annotated[int | None, typer.Option(metavar="N", help="[the whole side]")] = None,
    kick_off: Annotated[bool, typer.Option("--kick-off", help="Takers start the game.")] = False,
    policy: o.Policy = None, method: o.Method = None, source: o.Source = None,
    mapping: o.Mapping = None, shared: o.Shared = False, hours: o.Hours = None,
    episodes: o.Episodes = None, seed: o.Seed = None, out: o.Out = None, alpha: o.Alpha = None,
    epsilon: o.Epsilon = None, trace_decay: o.TraceDecay = None, fade_hours: o.FadeHours = None,
    tilings: o.Tilings = None, tile_metres: o.TileMetres = None, tile_degrees: o.TileDegrees = None,
) -> None:
    """Play one side on a server that someone else started."""
    _call("join", context)


@app.command()
def serve(
    context: typer.Context, task: o.TaskName, host: o.Host = "127.0.0.1", port: o.Port = 6000,
    hours: o.Hours = None, episodes: o.Episodes = None, seed: o.Seed = None, out: o.Out = None,
    field: o.Field = None, vision: o.Vision = None, record: o.Record = None,
    watch: o.Watch = False, real_time: o.RealTime = False,
) -> None:
    """Run the mock server for anyone's clients."""
    _call("serve", context)
# fmt: on


@app.command()
def compare(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An experiment file.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="[runs/ and the file's name]")
    ] = None,
    backend: Annotated[str | None, typer.Option(metavar="NAME", help="[the file's]")] = None,
    hours: Annotated[float | None, typer.Option(metavar="H", help="[the file's]")] = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", help="[the file's]")] = None,
    workers: Annotated[int | None, typer.Option(metavar="N", help="[one for each core]")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Of a Dask cluster.")
    ] = None,
) -> None:
    """Run an experiment's missing trials, and report on them all."""
    _call("compare", context)


@app.command()
def report(
    context: typer.Context,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Run folders or .kwy files.")
    ],
    out: o.Out = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="[from plain SARSA]")
    ] = None,
) -> None:
    """Tabulate and plot finished runs."""
    _call("report", context)


@app.command()
def replay(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A run folder or an .rcg file.")],
    html: Annotated[bool, typer.Option("--html", help="Write a page, and open no viewer.")] = False,
    gif: Annotated[bool, typer.Option("--gif", help="Write a clip of one episode.")] = False,
    episode: Annotated[int | None, typer.Option(metavar="N", help="Only this episode.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="[beside the log]")] = None,
) -> None:
    """Watch a game log in a viewer, as a page, or as a GIF."""
    from keepaway.reports.replays import show_replay

    for written in show_replay(path, html=html, gif=gif, episode=episode, out=out):
        print(f"Wrote {written}")


@app.command()
def mapping(
    target: Annotated[str, typer.Argument(metavar="TARGET")],
    source: Annotated[str, typer.Argument(metavar="SOURCE")] = "3v2",
    single: Annotated[bool, typer.Option("--single", help="Only the nearest players.")] = False,
) -> None:
    """Print the instances of SOURCE in TARGET as a mapping file."""
    from keepaway.learning.mappings import format_mapping, full_mapping, single_mapping
    from keepaway.rcss.game import Task

    make = single_mapping if single else full_mapping
    print(format_mapping(make(Task.parse(target), Task.parse(source))), end="")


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
    signal.signal(signal.SIGTERM, signal.default_int_handler)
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
