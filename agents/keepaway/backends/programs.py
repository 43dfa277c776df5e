"""Finding the RoboCup programs that the user has installed."""

import os
import shutil
from pathlib import Path

from keepaway.core.errors import InputError

SERVER_HOME = "https://github.com/rcsoccersim/rcssserver"
MONITOR_HOME = "https://github.com/rcsoccersim/rcssmonitor"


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


def find_log_viewer() -> str | None:
    return shutil.which("rcsslogplayer") or shutil.which("rcssmonitor")
