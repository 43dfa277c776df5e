"""One run: play until the budget is spent, saving as it goes, and restart a lost server."""

import logging
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from keepaway.backends.session import Session
from keepaway.backends.starting import open_session
from keepaway.backends.watching import Window
from keepaway.core.archive import Arrays
from keepaway.core.errors import InputError, KeepawayError, ServerLostError
from keepaway.core.records import as_array, view
from keepaway.experiments.checkpoint import Checkpoint, Progress, load_checkpoint
from keepaway.experiments.folder import CHECKPOINT, DECISIONS, EPISODES, SERVER_LOGS, Journals
from keepaway.experiments.interrupts import deferred_interrupts
from keepaway.experiments.keepers import Keepers
from keepaway.experiments.recording import Recorder
from keepaway.experiments.results import DECISIONS_HEADER, Run, write_record
from keepaway.experiments.settings import Settings
from keepaway.experiments.status import Observer, Status, Trend
from keepaway.learning.agent import Agent
from keepaway.learning.assembly import assemble, learned
from keepaway.learning.external import Learners
from keepaway.learning.qfile import FILE_NAME, save_q
from keepaway.rcss import kwy
from keepaway.rcss.game import CYCLES_PER_HOUR

CHECKPOINT_SECONDS = 30.0
MAX_RESTARTS = 3
_TALLY_CYCLES = CYCLES_PER_HOUR // 10
_STATUS_SECONDS = 0.1

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stage:
    """How a run is shown and connected. None of it changes the results."""

    observer: Observer | None = None
    watch: bool = False
    # For a game with other people's programs, which cannot be started again.
    session: Callable[[Agent], Session] | None = None
    facts: dict[str, object] = field(default_factory=dict)


def execute(settings: Settings, keepers: Keepers, folder: Path, stage: Stage) -> Run:
    """Play in a folder that the caller holds, from its checkpoint if it has one."""
    checkpoint = None
    if (folder / CHECKPOINT).exists():
        checkpoint = load_checkpoint(folder / CHECKPOINT)
        checkpoint.check_continued_by(settings, keepers)
        keepers = replace(
            keepers, policy=replace(keepers.policy, q=checkpoint.q or keepers.policy.q)
        )
    with ExitStack() as resources:
        window = resources.enter_context(closing(Window(settings.game))) if stage.watch else None
        runner = _Runner(settings, keepers, folder, stage, checkpoint, window)
        resources.callback(runner.journals.close)
        return runner.run()


class _Runner:
    def __init__(
        self,
        settings: Settings,
        keepers: Keepers,
        folder: Path,
        stage: Stage,
        checkpoint: Checkpoint | None,
        window: Window | None,
    ) -> None:
        self._settings, self._keepers, self._folder, self._stage = settings, keepers, folder, stage
        self._resumed, self._window = checkpoint, window
        self._progress = progress = checkpoint.progress if checkpoint else Progress()
        self._game, self._facts = settings.game, dict(stage.facts)
        self._agent = assemble(keepers.policy, self._game.task, settings.seed, progress.cycles)
        self._plan = view(self._agent.plans)
        tally = self._plan.tally
        tally.decisions, tally.advised, tally.overruled = (
            progress.decisions,
            progress.advised,
            progress.overruled,
        )
        self._learners = keepers.learner and Learners(
            keepers.learner, self._agent, self._game.task, settings.seed
        )
        self.journals = Journals(folder, progress.sizes)
        self._recorder, self._trend = Recorder(settings, progress, self.journals), Trend(progress)
        self._last_cycle, self._last_episode = settings.last_cycle, settings.last_episode
        self._live: Arrays = checkpoint.live if checkpoint else {}
        self._speed = 0.0

    def run(self) -> Run:
        for restarts_left in range(MAX_RESTARTS, -1, -1):
            if self._is_done():
                break
            session = self._open()
            with deferred_interrupts() as interrupts:
                try:
                    with session:
                        self._play(session, interrupts)
                except ServerLostError as error:
                    if self._recover(error, restarts_left):
                        continue
                if interrupts:
                    self._finish("interrupted")
            break
        with deferred_interrupts():
            return self._finish("done")

    def _open(self) -> Session:
        settings, progress = self._settings, self._progress
        if self._stage.session:
            return self._stage.session(self._agent)
        session = open_session(
            settings.backend,
            self._game,
            self._agent,
            settings.seed,
            time=progress.last_end,
            real_time=settings.real_time,
            image=settings.image,
            logs=self._folder / SERVER_LOGS,
        )
        agent = self._agent
        self._live = session.snapshot() and session.snapshot() | {
            "plans": as_array(agent.plans),
            "last_cells": agent.last_cells,
            "weight_traces": agent.weight_traces,
            "summed_traces": agent.summed_traces,
        }
        if self._resumed and self._resumed.restore(self._live):
            session.time = progress.cycles
        return session

    def _recover(self, error: ServerLostError, restarts_left: int) -> bool:
        """Save, and say whether to start another server."""
        self._recorder.cut_episode()
        if self._learners:
            self._learners.cut_episode()
        unlimited = not (self._settings.hours or self._settings.episodes)
        if self._stage.session and unlimited:
            _log.info("Stopping: %s.", error)
            return False
        if self._stage.session or not restarts_left:
            self._finish("failed")
            raise KeepawayError(f"{error}; the run so far is saved in {self._folder}")
        self._progress.restarts += 1
        self._save("running")
        _log.warning("Starting another server: %s.", error)
        return True

    def _is_done(self) -> bool:
        progress = self._progress
        return progress.cycles >= self._last_cycle or progress.episodes >= self._last_episode

    def _play(self, session: Session, interrupts: list[int]) -> None:
        progress, earlier_faults = self._progress, Counter(self._progress.faults)
        progress.cycles = first_cycle = session.time
        self._facts |= session.facts
        self._save("running")
        self.journals.append(EPISODES, "", kwy.format_header(self._game))
        began = saved = shown = time.monotonic()
        earlier_seconds = progress.play_seconds
        while not (interrupts or self._is_done()):
            try:
                self._advance(session)
            finally:
                progress.faults = earlier_faults + session.faults
            now = time.monotonic()
            if progress.cycles == first_cycle:
                began = now  # Play has yet to start.
            progress.play_seconds = earlier_seconds + now - began
            self._speed = (progress.cycles - first_cycle) / max(now - began, 1e-6)
            if now - saved >= CHECKPOINT_SECONDS:
                saved = now
                self._save("running")
            if now - shown >= _STATUS_SECONDS:
                shown = now
                self._show()

    def _advance(self, session: Session) -> None:
        progress, recorder = self._progress, self._recorder
        until, episodes = recorder.plan(self._trend.hold_cycles)
        watched = self._window is not None and self._window.is_open()
        frame = session.frame() if watched or recorder.is_recording else session.stop_framing()
        if self._window and watched:
            until = session.time + 1
            if frame:
                self._window.show(frame)
        until = min(until, self._last_cycle, progress.tallied_at + _TALLY_CYCLES)
        episodes = 1 if self._learners else min(episodes, self._last_episode - progress.episodes)
        ended = session.advance(until, episodes)
        while self._learners and session.waiting:
            ended = session.advance(until, episodes, self._learners.answer(session.time))
        if self._plan.diverged:
            raise InputError(f"the weights diverged: alpha {self._settings.alpha:g} is too large")
        if frame:
            recorder.add(frame, self._agent)
        progress.cycles = session.time
        if ended:
            self._log_episodes(ended)
        if progress.cycles >= progress.tallied_at + _TALLY_CYCLES:
            progress.tallied_at += _TALLY_CYCLES
            self._log_tally()

    def _log_episodes(self, ended: list[kwy.Episode]) -> None:
        progress = self._progress
        self.journals.append(
            EPISODES, kwy.format_rows(ended, progress.episodes + 1, progress.last_end)
        )
        self._recorder.end_episode(progress.last_end)
        progress.episodes += len(ended)
        for end, _ in ended:
            progress.squares += (end - progress.last_end) ** 2
            progress.last_end = end
        if self._learners:
            self._learners.end_episode(progress.last_end)

    def _count(self) -> tuple[int, int, int]:
        progress, tally = self._progress, self._plan.tally
        counts = int(tally.decisions), int(tally.advised), int(tally.overruled)
        progress.decisions, progress.advised, progress.overruled = counts
        return counts

    def _log_tally(self) -> None:
        row = ",".join(map(str, (self._progress.tallied_at, *self._count())))
        self.journals.append(DECISIONS, row + "\n", DECISIONS_HEADER)
        self._trend.mark()

    def _show(self) -> None:
        settings, progress = self._settings, self._progress
        if self._stage.observer:
            self._count()
            done = max(progress.cycles / self._last_cycle, progress.episodes / self._last_episode)
            label = f"{settings.task} {settings.method or settings.policy}"
            limited = settings.hours or settings.episodes
            details = self._trend.describe(self._speed)
            self._stage.observer(Status(label, min(done, 1.0) if limited else None, details))

    def _finish(self, status: str) -> Run:
        self._recorder.finish()
        run = self._save(status)
        self._show()
        for keeper, learner in enumerate(self._learners.members if self._learners else (), 1):
            if hasattr(learner, "save"):
                learner.save(self._folder / f"learner-{keeper}")
        return run

    def _save(self, status: str) -> Run:
        """Rows reach the disk before the checkpoint that counts them."""
        keepers, progress = self._keepers, self._progress
        self._count()
        self.journals.sync()
        progress.sizes = self.journals.sizes
        q = (
            learned(keepers.policy.q, self._agent)
            if keepers.policy.q and keepers.policy.rates.alpha
            else None
        )
        checkpoint = Checkpoint(self._settings, dict(keepers.contents), progress, q, self._live)
        checkpoint.save(self._folder / CHECKPOINT)
        if q:
            save_q(self._folder / FILE_NAME, q)
        return write_record(self._folder, self._settings, progress, status, self._facts)
