"""The backends' names, and which one to use."""

import logging
from functools import cache
from typing import Literal

from keepaway.backends.programs import (
    NO_PRIVATE_NETWORK,
    find_server,
    has_private_network,
    has_server,
)
from keepaway.core.errors import InputError

Backend = Literal["sim", "mock", "rcssserver", "docker"]

DEFAULT_IMAGE = "ghcr.io/marcusleg/rcssserver:19.0.0"


def default_backend(open_ports: bool = False) -> Backend:
    if open_ports:
        return "rcssserver"
    if has_server() and not has_private_network():
        _explain_sim()
        return "sim"
    return "rcssserver" if has_server() else "sim"


@cache
def _explain_sim() -> None:
    logging.getLogger(__name__).warning("The default backend is sim: %s.", NO_PRIVATE_NETWORK)


def check_available(backend: Backend, image: str, open_ports: bool) -> None:
    """Fail before any work is done. A backend is never swapped for another."""
    if backend == "rcssserver":
        find_server()
        if not (open_ports or has_private_network()):
            raise InputError(NO_PRIVATE_NETWORK)
    elif backend == "docker":
        from keepaway.backends.servers.docker import engine_with

        engine_with(image).close()
