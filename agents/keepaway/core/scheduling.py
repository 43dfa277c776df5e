"""Hints to the system's scheduler. Only Linux takes them, and some sandboxes do not."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def _set_policy(policy: int) -> None:
    with suppress(OSError):
        os.sched_setscheduler(0, policy, os.sched_param(0))


@contextmanager
def without_preempting() -> Iterator[None]:
    """On waking, this thread lets whatever has the core go on. Its share of time is unchanged."""
    if sys.platform != "linux" or os.sched_getscheduler(0) != os.SCHED_OTHER:  # The user's choice.
        yield
        return
    _set_policy(os.SCHED_BATCH)
    try:
        yield
    finally:
        _set_policy(os.SCHED_OTHER)


def share_of_cores(index: int, shares: int) -> list[int]:
    if sys.platform != "linux":
        return []
    cores = sorted(os.sched_getaffinity(0))
    shares = min(shares, len(cores))
    return cores[index % shares :: shares]


def keep_to(cores: list[int]) -> None:
    """This thread moves there, and so do the processes that it then starts."""
    if cores:
        with suppress(OSError):
            os.sched_setaffinity(0, cores)


@contextmanager
def on_share_of_cores(index: int, shares: int) -> Iterator[None]:
    cores = share_of_cores(0, 1)
    keep_to(share_of_cores(index, shares))
    try:
        yield
    finally:
        keep_to(cores)
