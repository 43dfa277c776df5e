"""Doing an experiment's jobs on all cores or on a Dask cluster, and keeping the results."""

import os
import shutil
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import loky
import numpy as np

from keepaway.core.archive import Arrays, load_archive, save_archive
from keepaway.core.errors import InputError, KeepawayError
from keepaway.runs.policy import prepare_policy
from keepaway.runs.runner import RunContext, execute
from keepaway.runs.status import Observer, Status
from keepaway.studies.experiment import SOURCE_FILE, Job, code_key
from keepaway.studies.statistics import Trial

FORMAT = 1
_KIND = "trial"
_CONNECT_SECONDS = 10

_Outcome: TypeAlias = tuple[dict[str, Any], Arrays]


class TrialCache:
    """Finished trials, each filed under the key of its job."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "trials"

    def has(self, job: Job) -> bool:
        return self._path(job.key).exists()

    def put(self, job: Job, outcome: _Outcome) -> None:
        self.folder.mkdir(exist_ok=True)
        save_archive(self._path(job.key), _KIND, FORMAT, *outcome)

    def trial(self, key: str) -> Trial:
        header, arrays = load_archive(self._path(key), _KIND, FORMAT)
        return Trial(arrays["durations"], header["run"]["cycles"], arrays["tallies"])

    def weights(self, job: Job) -> bytes:
        return load_archive(self._path(job.key), _KIND, FORMAT)[1]["weights"].tobytes()

    def _path(self, key: str) -> Path:
        return self.folder / f"{Path(key).name}.npz"


def perform(job: Job, source: bytes | None, scratch: Path | None) -> _Outcome:
    """What a worker does. Everything comes and goes as values, so no disk is shared."""
    if code_key(job.settings) != job.code:
        raise KeepawayError("a worker has other code: install the same keepaway and Numba on all")
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        folder, settings = Path(name), job.settings
        if source and job.mapping:
            (folder / SOURCE_FILE).write_bytes(source)
            (folder / "mapping.toml").write_text(job.mapping)
            settings = settings.changed(
                source=folder / SOURCE_FILE, mapping=folder / "mapping.toml"
            )
        run = execute(job.settings, prepare_policy(settings), folder, RunContext())
        log = run.episodes
        arrays: Arrays = {
            "durations": (log.ends - log.starts).astype(np.int32),
            "went_out": log.went_out,
            "tallies": run.tallies,
        }
        if job.is_source:
            arrays["weights"] = np.fromfile(run.weights, np.uint8)
        return {"run": run.record}, arrays


def do_missing(
    jobs: Sequence[Job],
    cache: TrialCache,
    workers: int | None,
    scheduler: str | None,
    observer: Observer | None,
) -> None:
    """Sources go first, and each trial starts as soon as its own is done."""
    missing: dict[str, Job] = {}
    for job in jobs:
        _add_missing(job, cache, missing)
    if not missing:
        return
    scratch = None if scheduler else cache.folder.absolute().with_name(".scratch")
    pool = (
        _cluster(scheduler)
        if scheduler
        else _cores(min(workers or loky.cpu_count(), len(missing)), scratch)
    )
    with pool as (executor, room):
        waiting, running = dict(missing), dict[Future[_Outcome], Job]()
        while waiting or running:
            for job in _ready(waiting, cache, room - len(running)):
                source = cache.weights(job.source) if job.source else None
                running[executor.submit(perform, job, source, scratch)] = waiting.pop(job.key)
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                cache.put(running.pop(future), future.result())
            if observer:
                done = len(missing) - len(waiting) - len(running)
                observer(Status("trials", done / len(missing), f"{done} of {len(missing)}"))


def _add_missing(job: Job, cache: TrialCache, missing: dict[str, Job]) -> None:
    if job.key not in missing and not cache.has(job):
        if job.source:
            _add_missing(job.source, cache, missing)
        missing[job.key] = job


def _ready(waiting: dict[str, Job], cache: TrialCache, room: int) -> list[Job]:
    ready: list[Job] = []
    for job in waiting.values():
        if len(ready) >= room:
            break
        if not job.source or (job.source.key not in waiting and cache.has(job.source)):
            ready.append(job)
    return ready


@contextmanager
def _cores(count: int, scratch: Path | None) -> Iterator[tuple[Executor, int]]:
    if scratch:
        scratch.mkdir(exist_ok=True)
    executor = loky.ProcessPoolExecutor(count, initializer=_follow_parent, initargs=(os.getpid(),))
    try:
        yield executor, 2 * count
    except BrokenExecutor:
        raise KeepawayError("a worker was killed; finished trials are kept") from None
    finally:
        executor.shutdown(kill_workers=True)
        shutil.rmtree(scratch or "", ignore_errors=True)


def _follow_parent(parent: int) -> None:
    """A worker that outlived a killed parent would keep its server alive too."""

    def watch() -> None:
        while os.getppid() == parent:
            threading.Event().wait(0.5)
        os._exit(1)

    os.setpgrp()  # Ctrl-C is for the parent, which then stops the workers.
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask: run pip install '.[dask]' in the checkout"
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"no Dask scheduler answers at {address}") from None
    with client:
        yield client.get_executor(pure=False), 1024
