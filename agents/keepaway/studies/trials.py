"""Doing an experiment's jobs, and keeping the results."""

from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path

from keepaway.core.archive import load_archive, save_archive
from keepaway.core.errors import DivergedError
from keepaway.runs.code import users_modules
from keepaway.runs.status import Observer, Status
from keepaway.studies.jobs import Job, Result, RowJobs, perform
from keepaway.studies.pools import Pool, open_pool

FORMAT = 1
TRIALS = "trials"
_KIND = "trial"


class TrialCache:
    """Finished trials, each filed under the key of its job."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / TRIALS

    def has(self, key: str) -> bool:
        return self.path(key).exists()

    def put(self, key: str, outcome: Result) -> None:
        self.folder.mkdir(exist_ok=True)
        save_archive(self.path(key), _KIND, FORMAT, *outcome)

    def get(self, key: str) -> Result:
        return load_archive(self.path(key), _KIND, FORMAT)

    def weights(self, key: str) -> bytes:
        return self.get(key)[1]["weights"].tobytes()

    def path(self, key: str) -> Path:
        return self.folder / f"{Path(key).name}.npz"


def do_missing(
    rows: Sequence[RowJobs],
    cache: TrialCache,
    workers: int | None,
    scheduler: str | None,
    observer: Observer | None,
) -> list[BaseException | None]:
    """Return why each row failed, if it did. A failure stops its own row and no other."""
    schedule = _Schedule(rows, cache)
    if schedule.waiting:
        scratch = cache.folder.absolute().with_name(".scratch")
        with open_pool(workers, scheduler, len(schedule.waiting), scratch) as pool:
            schedule.work(pool, observer)
    return schedule.failures


class _Schedule:
    """Sources go first, and each trial starts as soon as its own is done."""

    def __init__(self, rows: Sequence[RowJobs], cache: TrialCache) -> None:
        self._cache = cache
        self.failures: list[BaseException | None] = [None] * len(rows)
        self.waiting: dict[str, Job] = {}
        names = {name for row in rows for name in row.jobs[0].users_code}
        self._modules = dict(item for name in names for item in users_modules(name).items())
        self._needed_by: dict[str, set[int]] = {}
        for index, row in enumerate(rows):
            for job in row.jobs:
                self._add(job, index)

    def _add(self, job: Job, row: int) -> None:
        if not self._cache.has(job.key):
            if job.source:
                self._add(job.source, row)
            self.waiting.setdefault(job.key, job)
            self._needed_by.setdefault(job.key, set()).add(row)

    def work(self, pool: Pool, observer: Observer | None) -> None:
        total, running = len(self.waiting), dict[Future[Result], Job]()
        while self.waiting or running:
            for job in self._ready(pool.room - len(running)):
                source = self._cache.weights(job.source.key) if job.source else None
                future = pool.executor.submit(perform, job, source, self._modules, pool.scratch)
                running[future] = self.waiting.pop(job.key)
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, error = running.pop(future), future.exception()
                if isinstance(error, pool.losses):
                    raise error
                if error:
                    self._fail(job, error)
                else:
                    self._cache.put(job.key, future.result())
            if observer:
                done = total - len(self.waiting) - len(running)
                observer(Status("trials", done / total, f"{done} of {total}"))

    def _ready(self, room: int) -> list[Job]:
        ready: list[Job] = []
        for job in self.waiting.values():
            if len(ready) >= room:
                break
            source = job.source
            if not source or (source.key not in self.waiting and self._cache.has(source.key)):
                ready.append(job)
        return ready

    def _fail(self, job: Job, error: BaseException) -> None:
        if job.is_source and isinstance(error, DivergedError):
            error = DivergedError(f"in its source, {error}")
        for row in self._needed_by[job.key]:
            self.failures[row] = self.failures[row] or error
        self.waiting = {
            key: other
            for key, other in self.waiting.items()
            if not all(self.failures[row] for row in self._needed_by[key])
        }
