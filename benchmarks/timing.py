"""Timing `keepaway` commands as whole processes."""

import os
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from arena import KEEPAWAY


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # The peak of the largest process.


def time_commands(commands: Sequence[Sequence[object]], folder: Path) -> Timing:
    """Run them all at once, in `folder`."""
    began, megabytes = time.perf_counter(), 0.0
    processes = [_start(command, folder) for command in commands]
    for process in processes:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode, megabytes = status, max(megabytes, usage.ru_maxrss / 1024)
        if status:
            raise subprocess.CalledProcessError(status, process.args)
    return Timing(time.perf_counter() - began, megabytes)


def time_in_turns(turns: Sequence[tuple[Sequence[object], float]], folder: Path) -> list[float]:
    """Each command runs for its seconds while the rest are paused, so all meet the same drift."""
    processes: dict[int, subprocess.Popen[bytes]] = {}
    taken = [0.0] * len(turns)
    try:
        while not processes or any(each.returncode is None for each in processes.values()):
            for index, (command, seconds) in enumerate(turns):
                began = time.perf_counter()
                if index not in processes:
                    processes[index] = _start(command, folder)
                if processes[index].returncode is None:
                    _take_turn(processes[index], seconds)
                    taken[index] += time.perf_counter() - began
    finally:
        for process in processes.values():
            if process.returncode is None:
                _signal_all(process, signal.SIGCONT)
                process.terminate()
    return taken


def _take_turn(process: subprocess.Popen[bytes], seconds: float) -> None:
    _signal_all(process, signal.SIGCONT)
    try:
        if process.wait(seconds):
            raise subprocess.CalledProcessError(process.returncode, process.args)
    except subprocess.TimeoutExpired:
        _signal_all(process, signal.SIGSTOP)


def _signal_all(process: subprocess.Popen[bytes], number: int) -> None:
    root = psutil.Process(process.pid)
    for each in root, *root.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            each.send_signal(number)


def _start(command: Sequence[object], folder: Path) -> subprocess.Popen[bytes]:
    return subprocess.Popen([*KEEPAWAY, *map(str, command)], cwd=folder, stdout=subprocess.DEVNULL)


def timed(*commands: Sequence[object]) -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        return time_commands(commands, Path(folder))


def spread(values: Sequence[float], form: str) -> str:
    """The median, and the range."""
    middle = f"{statistics.median(values):{form}}"
    return f"{middle} ({min(values):{form}}-{max(values):{form}})" if values[1:] else middle
