"""Holding Ctrl-C and SIGTERM back until the work is at a point where it can stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def deferred_interrupts() -> Iterator[list[int]]:
    """Yield the signals caught so far. A third one is not held back, in case a learner hangs."""
    caught: list[int] = []

    def catch(number: int, _: object) -> None:
        caught.append(number)
        if len(caught) >= 3:
            raise KeyboardInterrupt

    in_charge = threading.current_thread() is threading.main_thread()
    # Under nohup, a hang-up is ignored and must stay so.
    wanted = [stop for stop in STOP_SIGNALS if stop != signal.SIGHUP or not _ignored(stop)]
    before = {stop: signal.signal(stop, catch) for stop in wanted if in_charge}
    try:
        yield caught
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)
    if caught:
        raise KeyboardInterrupt


def _ignored(number: int) -> bool:
    return signal.getsignal(number) == signal.SIG_IGN
