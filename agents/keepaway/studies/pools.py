"""Where games run: on this machine's cores, or on a Dask cluster."""

import logging
import shutil
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple

from keepaway.core.errors import InputError, KeepawayError
from keepaway.core.workers import count_cores, worker_processes

_CONNECT_SECONDS = 10


class Pool(NamedTuple):
    executor: Executor
    room: int  # For this many trials at once.
    scratch: Path | None
    losses: tuple[type[BaseException], ...]  # Errors that are the pool's, and no trial's.


def open_pool(
    workers: int | None,
    scheduler: str | None,
    tasks: int,
    scratch: Path | None = None,
) -> AbstractContextManager[Pool]:
    """Local workers may use the folder `scratch`."""
    if scheduler:
        return _cluster(scheduler)
    return _cores(min(workers or count_cores(), tasks), scratch)


@contextmanager
def _cores(count: int, scratch: Path | None) -> Iterator[Pool]:
    if scratch:
        scratch.mkdir(exist_ok=True)
    try:
        with worker_processes(count) as executor:
            yield Pool(executor, 2 * count, scratch, (BrokenExecutor,))
    except BrokenExecutor:
        raise KeepawayError("a worker was killed; what was finished is kept") from None
    finally:
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _cluster(address: str) -> Iterator[Pool]:
    try:
        from distributed import Client
        from distributed.comm import CommClosedError
    except ImportError:
        raise InputError(
            "--scheduler needs Dask: run pip install '.[dask]' in the checkout"
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise InputError(f"no Dask scheduler answers at {address}") from None
    losses, chatter = (CancelledError, CommClosedError), logging.getLogger("distributed.client")
    chatter.addFilter(_never)  # It would repeat the one line below, with tracebacks.
    try:
        with client:
            try:
                yield Pool(client.get_executor(pure=False), 1024, None, losses)
            except Exception as error:
                if client.status == "running" and not isinstance(error, losses):
                    raise
                raise KeepawayError(
                    f"lost the Dask scheduler at {address}; what was finished is kept"
                ) from None
    finally:
        chatter.removeFilter(_never)


def _never(_: logging.LogRecord) -> bool:
    return False
