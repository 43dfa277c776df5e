"""The `keepaway` command as a process: its signals, its failures and its exit status."""

import gc
import os
import signal
import sys

import typer

from keepaway.cli.commands import app
from keepaway.core.errors import InputError, KeepawayError, is_users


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
    except KeyboardInterrupt, typer.Abort:
        status = 130
    except (KeepawayError, OSError) as error:
        if is_users(error):
            raise
        if isinstance(error, OSError) and error.filename:
            return _fail(1, f"{error.filename}: {error.strerror}")
        return _fail(2 if isinstance(error, InputError) else 1, error)
    return _fail(130, "interrupted; what was finished is saved") if status == 130 else status or 0


def main() -> None:
    # Nothing here multiplies large matrices, and idle BLAS threads spin on the server's core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(10_000)  # Collecting while Numba is imported only delays the start.
    for stop in (signal.SIGTERM, signal.SIGINT):  # A script's `&` starts us deaf to SIGINT.
        signal.signal(stop, signal.default_int_handler)
    status = dispatch(sys.argv[1:])
    gc.freeze()  # Collecting Numba's objects on the way out would take up to a second.
    sys.exit(status)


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
