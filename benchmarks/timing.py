"""Timing `keepaway` commands as whole processes."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from arena import KEEPAWAY


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # The peak of the largest process.


def time_commands(commands: Sequence[Sequence[object]], folder: Path) -> Timing:
    """Run them all at once, in `folder`."""
    began, megabytes = time.perf_counter(), 0.0
    processes = [
        subprocess.Popen([*KEEPAWAY, *map(str, command)], cwd=folder, stdout=subprocess.DEVNULL)
        for command in commands
    ]
    for process in processes:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode, megabytes = status, max(megabytes, usage.ru_maxrss / 1024)
        if status:
            raise subprocess.CalledProcessError(status, process.args)
    return Timing(time.perf_counter() - began, megabytes)


def timed(*commands: Sequence[object]) -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        return time_commands(commands, Path(folder))


def spread(values: Sequence[float], form: str) -> str:
    """The median, and the range."""
    middle = f"{statistics.median(values):{form}}"
    return f"{middle} ({min(values):{form}}-{max(values):{form}})" if values[1:] else middle
