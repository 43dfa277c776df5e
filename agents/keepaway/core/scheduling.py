"""Hints to the system's scheduler. Only Linux takes them, and some sandboxes do not."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def takes_hints() -> bool:
    """Not if the user has chosen a policy."""
    return sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER


def set_preempting(process: int, preempts: bool) -> None:
    """If not, on waking it lets whatever has the core go on. Its share of time is unchanged."""
    with suppress(OSError):
        policy = os.SCHED_OTHER if preempts else os.SCHED_BATCH
        os.sched_setscheduler(process, policy, os.sched_param(0))


@contextmanager
def without_preempting() -> Iterator[None]:
    """For this thread."""
    if not takes_hints():
        yield
        return
    set_preempting(0, False)
    try:
        yield
    finally:
        set_preempting(0, True)


def share_of_cores(index: int, shares: int) -> list[int]:
    if sys.platform != "linux":
        return []
    cores = sorted(os.sched_getaffinity(0))
    shares = min(shares, len(cores))
    return cores[index % shares :: shares]


def keep_to(cores: list[int]) -> None:
    """This thread moves there, and so do the processes that it then starts."""
    if cores:
        try:  # noqa: SIM105 (this runs in every cycle)
            os.sched_setaffinity(0, cores)
        except OSError:
            pass


@contextmanager
def on_share_of_cores(index: int, shares: int) -> Iterator[None]:
    cores = share_of_cores(0, 1)
    keep_to(share_of_cores(index, shares))
    try:
        yield
    finally:
        keep_to(cores)
