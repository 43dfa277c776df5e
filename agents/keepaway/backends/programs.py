"""Finding the RoboCup programs that the user has installed."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from keepaway.core.errors import InputError

SERVER_HOME = "https://github.com/rcsoccersim/rcssserver"
MONITOR_HOME = "https://github.com/rcsoccersim/rcssmonitor"
SUPERVISOR = Path(__file__).parent / "servers" / "supervisor.py"
NO_PRIVATE_NETWORK = (
    "this system gives rcssserver no private network, so other hosts could join it or move its"
    " players; add --open-ports to start it all the same"
)


@cache
def has_private_network() -> bool:
    """Whether the server's supervisor can make one."""
    return not subprocess.run([sys.executable, "-IS", SUPERVISOR], capture_output=True).returncode


def has_server() -> bool:
    return bool(os.environ.get("RCSSSERVER") or shutil.which("rcssserver"))


def find_server() -> Path:
    named = os.environ.get("RCSSSERVER")
    if found := shutil.which(named or "rcssserver"):
        return Path(found).absolute()
    if named:
        raise InputError(f"$RCSSSERVER is {named!r}, which is not a program that can be run")
    raise InputError(
        f"rcssserver is not on PATH or in $RCSSSERVER: install it from {SERVER_HOME},"
        " or use --backend sim"
    )


def find_monitor() -> str:
    if found := shutil.which("rcssmonitor"):
        return found
    raise InputError(f"--watch needs rcssmonitor on PATH: install it from {MONITOR_HOME}")


def find_log_viewer(version: int) -> str | None:
    """rcsslogplayer reads logs up to version 5."""
    return (shutil.which("rcsslogplayer") if version <= 5 else None) or shutil.which("rcssmonitor")
