"""Running commands, and calling compiled kernels."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import numba
import numpy as np
import psutil

from keepaway.backends.network.udp import bound_socket
from keepaway.cli import dispatch
from keepaway.player.datagrams import receive
from keepaway.rcss.parameters import LOOPBACK

ROOT = Path(__file__).parent.parent
KEEPAWAY = [sys.executable, "-m", "keepaway"]
# The command line, saving far more often than it does for users.
EAGER = "import keepaway.cli as c, keepaway.runs.runner as r; r.CHECKPOINT_SECONDS = 0.05; c.main()"


@cache
def compiled(kernel):
    return numba.njit(kernel)


def received(clients, data):
    """The kind of a datagram for the first member. It comes as an array, as from a socket."""
    return compiled(receive)(clients, 0, np.frombuffer(bytearray(data), np.uint8))[0]


def command(*arguments):
    """Run a command in this process, and return its exit status."""
    return dispatch(list(map(str, arguments)))


@contextmanager
def started(*arguments, **options):
    process = subprocess.Popen(
        [*KEEPAWAY, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )
    with process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition, seconds=150):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def rows(folder, name="episodes.kwy"):
    path = Path(folder) / name
    lines = path.read_text().splitlines() if path.exists() else []
    return [line for line in lines if not line.startswith("#")]


def record(folder):
    return json.loads((Path(folder) / "run.json").read_text())


def assert_consecutive(folder):
    end = 0
    for number, row in enumerate(rows(folder), 1):
        episode, start, stop, cycles = map(int, row.split()[:4])
        assert (episode, start, cycles) == (number, end, stop - end)
        end = stop
    assert len(rows(folder)) == record(folder)["episodes"] > 0


def servers_of(pid):
    """The rcssservers that a process has started, and that are running."""
    servers = []
    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            servers += [child] * (not is_gone(child) and child.name() == "rcssserver")
    return servers


def server_of(pid):
    return next(iter(servers_of(pid)), None)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def results(folder):
    return json.loads(Path(folder, "results.json").read_text())["results"]


def free_port():
    with bound_socket((LOOPBACK, 0)) as udp:
        return udp.getsockname()[1]
