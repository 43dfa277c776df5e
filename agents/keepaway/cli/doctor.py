"""What is installed, and how to get what is not."""

import platform
import shutil
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version

from keepaway.backends.choice import default_backend
from keepaway.backends.programs import MONITOR_HOME, find_server
from keepaway.backends.servers.docker import connect_engine
from keepaway.backends.servers.rcssserver import start_server
from keepaway.core.errors import KeepawayError
from keepaway.rcss.game import Game, Task

_EXTRAS = {"docker": ["docker"], "dask": ["distributed"], "envs": ["gymnasium", "pettingzoo"]}


def examine() -> Iterator[tuple[str, str]]:
    """Pairs of a subject and what was found."""
    yield "backend", f"{default_backend()} by default; sim and mock always work"
    yield "Python", f"{platform.python_version()}, {_versions('keepaway', 'numpy', 'numba')}"
    yield "rcssserver", _server()
    yield "rcssmonitor", shutil.which("rcssmonitor") or f"not on PATH: see {MONITOR_HOME}"
    yield "rcsslogplayer", shutil.which("rcsslogplayer") or "not on PATH; rcssmonitor does its job"
    for extra, packages in _EXTRAS.items():
        try:
            yield f"[{extra}]", _versions(*packages)
        except PackageNotFoundError:
            yield f"[{extra}]", f"not installed: run pip install '.[{extra}]' in the checkout"
    yield "containers", _engine()


def _versions(*packages: str) -> str:
    return ", ".join(f"{package} {version(package)}" for package in packages)


def _server() -> str:
    """Only starting it shows whether it can load its libraries."""
    try:
        server = start_server(Game(Task(3, 2)), real_time=False)
    except KeepawayError as error:
        return str(error)
    server.close()
    release = server.facts.get("server", "unknown version")
    return f"{find_server()} ({release}), runs in a private network"


def _engine() -> str:
    try:
        engine = connect_engine()
    except KeepawayError as error:
        return str(error)
    found = f"engine {engine.version().get('Version')} answers"
    engine.close()
    return found
