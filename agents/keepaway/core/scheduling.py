"""Hints to the system's scheduler."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def without_preempting() -> Iterator[None]:
    """On waking, this thread lets whatever has the core go on. Its share of time is unchanged."""
    if sys.platform != "linux" or os.sched_getscheduler(0) != os.SCHED_OTHER:
        yield
        return
    with suppress(OSError):  # Some sandboxes take no hints.
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    try:
        yield
    finally:
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))


@contextmanager
def on_share_of_cores(index: int, shares: int) -> Iterator[None]:
    """A process that is started inside this keeps to that share of our cores."""
    if sys.platform != "linux":
        yield
        return
    cores = sorted(os.sched_getaffinity(0))
    shares = min(shares, len(cores))
    with suppress(OSError):
        os.sched_setaffinity(0, cores[index % shares :: shares])
    try:
        yield
    finally:
        with suppress(OSError):
            os.sched_setaffinity(0, cores)
