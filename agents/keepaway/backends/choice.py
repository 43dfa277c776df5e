"""The backends' names, and which one to use."""

from typing import Literal, TypeAlias

from keepaway.backends.programs import find_server, has_server

Backend: TypeAlias = Literal["sim", "mock", "rcssserver", "docker"]

DEFAULT_IMAGE = "ghcr.io/marcusleg/rcssserver:19.0.0"


def default_backend() -> Backend:
    return "rcssserver" if has_server() else "sim"


def check_available(backend: Backend, image: str) -> None:
    """Fail before any work is done. A backend is never swapped for another."""
    if backend == "rcssserver":
        find_server()
    elif backend == "docker":
        from keepaway.backends.servers.docker import engine_with

        engine_with(image).close()
