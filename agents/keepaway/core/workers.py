"""Worker processes that never outlive their parent."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

import loky


def count_cores() -> int:
    return int(loky.cpu_count())


@contextmanager
def worker_processes(count: int) -> Iterator[Executor]:
    # Or NumPy and the like, in a user's code, would take every core in every worker.
    threads = os.environ.get("OMP_NUM_THREADS", str(max(1, count_cores() // count)))
    executor = loky.ProcessPoolExecutor(
        count, initializer=_follow_parent, initargs=(os.getpid(),), env={"OMP_NUM_THREADS": threads}
    )
    try:
        yield executor
    finally:
        executor.shutdown(kill_workers=True)


def _follow_parent(parent: int) -> None:
    """A worker that outlived a killed parent would keep its server alive too."""

    def watch() -> None:
        while os.getppid() == parent:
            threading.Event().wait(0.5)
        os._exit(1)

    os.setpgrp()  # Ctrl-C is for the parent, which then stops the workers.
    threading.Thread(target=watch, daemon=True).start()
