"""A process that removes a run's container, network and folder once the run has ended.

It learns that from its standard input, which closes even if the run is killed.
"""

import shutil
import signal
import sys
import time
from contextlib import suppress

import docker

_CREATION_SECONDS = 2


def _remove(name: str) -> None:
    engine = docker.from_env()
    with suppress(docker.errors.NotFound):
        engine.containers.get(name).remove(force=True)
    with suppress(docker.errors.NotFound):
        engine.networks.get(name).remove()


def main() -> None:
    name, folder = sys.argv[1:]
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    killed = not sys.stdin.readline()
    if killed:  # The engine may still be creating what the run last asked for.
        with suppress(docker.errors.APIError):
            _remove(name)
        time.sleep(_CREATION_SECONDS)
    _remove(name)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
