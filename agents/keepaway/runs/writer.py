"""A run's bookkeeping: its counts, its growing files, its checkpoint and its record."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from keepaway.core.archive import Arrays
from keepaway.learning.assembly import learned
from keepaway.learning.tables.qfile import FILE_NAME, save_q
from keepaway.learning.tables.value_function import Origin, ValueFunction
from keepaway.learning.users.learners import LearnerRule
from keepaway.rcss.game import CYCLES_PER_HOUR
from keepaway.rcss.logs import kwy
from keepaway.runs.checkpoint import Checkpoint, Progress
from keepaway.runs.folder import CHECKPOINT, DECISIONS, EPISODES, Journals
from keepaway.runs.policy import PreparedPolicy
from keepaway.runs.results import DECISIONS_HEADER, Run, write_record
from keepaway.runs.squad import Squad
from keepaway.runs.status import Status, Trend

_TALLY_CYCLES = CYCLES_PER_HOUR // 10


class RunWriter:
    def __init__(
        self, prepared: PreparedPolicy, squad: Squad, folder: Path, progress: Progress
    ) -> None:
        self._prepared, self._settings = prepared, prepared.identity.settings
        self._squad, self._folder, self._progress = squad, folder, progress
        self._can_remember = True
        squad.add_to_count(np.array([progress.decisions, progress.advised, progress.overruled]))
        self.journals, self.trend = Journals(folder, progress.sizes), Trend(progress)

    @property
    def next_tally(self) -> int:
        return self._progress.tallied_at + _TALLY_CYCLES

    def begin(self, live: Arrays) -> None:
        """The checkpoint comes first, so that a run killed at any moment can be resumed."""
        self.save("running", live)
        self.journals.append(EPISODES, "", kwy.format_header(self._settings.game))

    def enter(self, time: int, ended: list[kwy.Episode]) -> None:
        progress = self._progress
        progress.cycles = time
        if ended:
            self.journals.append(
                EPISODES, kwy.format_rows(ended, progress.episodes + 1, progress.last_end)
            )
            progress.episodes += len(ended)
            for end, _ in ended:
                progress.squares += (end - progress.last_end) ** 2
                progress.last_end = end
        if time >= self.next_tally:
            progress.tallied_at = self.next_tally
            row = ",".join(map(str, (progress.tallied_at, *self._count())))
            self.journals.append(DECISIONS, row + "\n", DECISIONS_HEADER)
            self.trend.mark()

    def _count(self) -> list[int]:
        progress, counts = self._progress, list(map(int, self._squad.count()))
        progress.decisions, progress.advised, progress.overruled = counts
        return counts

    def status(self, cycles_per_second: float) -> Status:
        settings, progress = self._settings, self._progress
        self._count()
        done = None
        if settings.hours:
            done = min(1.0, progress.cycles / settings.last_cycle)
        elif settings.episodes:
            done = progress.episodes / settings.episodes
        label = f"{settings.task} {settings.name}"
        return Status(label, done, self.trend.describe(cycles_per_second))

    def save(self, status: str, live: Arrays) -> Run:
        """A user's learner writes its own files first, so that `done` means that it has."""
        if isinstance(rule := self._prepared.policy.rule, LearnerRule) and self._progress.cycles:
            try:
                rule.save(self._squad.first.members, self._folder)
            except Exception:
                self._save("failed", live)
                raise
        return self._save(status, live)

    def _save(self, status: str, live: Arrays) -> Run:
        """Rows reach the disk before the checkpoint that counts them."""
        identity, progress = self._prepared.identity, self._progress
        self._count()
        self.journals.sync()
        progress.sizes = self.journals.sizes
        q = self._learned(is_whole=status == "done")
        Checkpoint(identity, progress, q, live, self._memory()).save(self._folder / CHECKPOINT)
        if q:
            save_q(self._folder / FILE_NAME, q)
        return write_record(self._folder, identity, progress, status)

    def _memory(self) -> Arrays | None:
        try:
            return self._squad.memory() if self._can_remember else None
        except Exception as error:  # Pickling runs the user's code, which may raise anything.
            self._can_remember = False
            logging.getLogger(__name__).warning(
                "%s cannot be pickled, so this run cannot be resumed: %r",
                self._settings.name,
                error,
            )
            return None

    def _learned(self, *, is_whole: bool) -> ValueFunction | None:
        policy, cycles = self._prepared.policy, self._progress.cycles
        if not (policy.q and policy.rates.alpha):
            return None
        earlier = self._progress.facts.get("source_hours", 0.0)
        hours = earlier + cycles / CYCLES_PER_HOUR if isinstance(earlier, float) else None
        origin = Origin(hours, self._prepared.identity.recipe(cycles, is_whole=is_whole))
        guidance = policy.q.guidance and replace(
            policy.q.guidance, cycles=policy.cycles_before + cycles
        )
        q = learned(policy.q, self._squad.first.agent)
        return replace(q, origin=origin, guidance=guidance, positioning=policy.positioning.weights)
