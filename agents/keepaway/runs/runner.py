"""One run: play until the budget is spent, saving as it goes, and restart a lost server."""

import logging
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from keepaway.backends.session import Session
from keepaway.backends.starting import compile_backend
from keepaway.backends.viewing.window import Window
from keepaway.core.archive import Arrays
from keepaway.core.errors import DivergedError, KeepawayError, ServerLostError
from keepaway.core.interrupts import deferred_interrupts
from keepaway.learning.agent import Agent
from keepaway.runs.checkpoint import Checkpoint, Progress, load_checkpoint
from keepaway.runs.folder import CHECKPOINT, SERVER_LOGS
from keepaway.runs.freezing import FrozenTests
from keepaway.runs.opening import open_games
from keepaway.runs.policy import PreparedPolicy
from keepaway.runs.recording import Recorder
from keepaway.runs.results import Run, mark_failed
from keepaway.runs.squad import Squad, seed_of_game
from keepaway.runs.status import Observer
from keepaway.runs.writer import RunWriter

CHECKPOINT_SECONDS = 30.0
MAX_RESTARTS = 3
_STATUS_SECONDS = 0.1
_CYCLES_WITH_PYTHON = 200  # At a time, so that a slow learner does not delay Ctrl-C.

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunContext:
    """How a run is shown and connected."""

    observer: Observer | None = None
    watch: bool = False
    workers: int | None = None  # For an evaluation that is played in blocks.
    # For a game with other people's programs, which cannot be started again.
    session: Callable[[Agent], Session] | None = None
    facts: dict[str, object] = field(default_factory=dict)


def execute(prepared: PreparedPolicy, folder: Path, context: RunContext) -> Run:
    """Play in a folder that the caller holds, from its checkpoint if it has one."""
    checkpoint, settings = None, prepared.identity.settings
    if (folder / CHECKPOINT).exists():
        checkpoint = load_checkpoint(folder / CHECKPOINT)
        checkpoint.check_continued_by(prepared)
        if checkpoint.q and prepared.policy.q:
            q = replace(checkpoint.q, guidance=prepared.policy.q.guidance)
            prepared = replace(prepared, policy=replace(prepared.policy, q=q))
    runner = _Runner(prepared, folder, context, checkpoint)
    with ExitStack() as resources:
        resources.callback(runner.writer.journals.close)
        if settings.frozen_hours:
            compile_backend("sim")
        if context.watch:
            if not context.session:
                compile_backend(settings.backend)  # rcssmonitor gives up on a silent server.
            runner.window = resources.enter_context(closing(Window(settings.game)))
        try:
            return runner.run()
        except Exception:
            with suppress(OSError):
                mark_failed(folder)
            raise


class _Runner:
    def __init__(
        self,
        prepared: PreparedPolicy,
        folder: Path,
        context: RunContext,
        resumed: Checkpoint | None,
    ) -> None:
        self._settings = settings = prepared.identity.settings
        self._folder, self._context, self._resumed = folder, context, resumed
        self._progress = progress = resumed.progress if resumed else Progress()
        progress.facts |= prepared.facts | context.facts
        self._live: Arrays = resumed.live if resumed else {}
        seeds = [seed_of_game(settings.seed, number) for number in range(settings.games)]
        self._policy, memory = prepared.policy, resumed.memory if resumed else None
        self._squad = squad = Squad(
            self._policy, settings.game.task, seeds, progress.cycles, memory
        )
        self.writer = RunWriter(prepared, squad, folder, progress)
        self._recorder = Recorder(prepared, progress, self.writer.journals)
        self._frozen = FrozenTests(
            settings, prepared.policy, squad.first, progress, self.writer.journals
        )
        self._last_cycle, self._last_episode = settings.last_cycle, settings.last_episode
        self._speed = 0.0
        self.window: Window | None = None

    def run(self) -> Run:
        restarts_left, goes_on = MAX_RESTARTS, not self._is_done()
        while goes_on:
            session = self._open()
            with deferred_interrupts() as interrupts:
                try:
                    with session:
                        self._play(session, interrupts)
                    goes_on = False
                except ServerLostError as error:
                    goes_on = self._recover(error, restarts_left)
                    restarts_left -= 1
                except Exception:
                    self._save_after_failure()
                    raise
                if interrupts:
                    self._finish("interrupted")
        with deferred_interrupts():
            return self._finish("done")

    def _open(self) -> Session:
        if self._context.session:
            return self._context.session(self._squad.first.agent)
        logs, workers = self._folder / SERVER_LOGS, self._context.workers
        session = open_games(
            self._settings, self._policy, self._squad, self._progress, logs, workers
        )
        self._live = session.snapshot()
        if self._resumed and self._resumed.restore(self._live):
            session.reload()
        return session

    def _recover(self, error: ServerLostError, restarts_left: int) -> bool:
        """Save, and say whether to start another server."""
        self._recorder.cut_episode()
        if self._context.session and not (self._settings.hours or self._settings.episodes):
            _log.info("Stopping: %s.", error)
            return False
        if self._context.session or not restarts_left:
            self._finish("failed")
            raise KeepawayError(f"{error}; the run so far is saved in {self._folder}")
        self._progress.restarts += 1
        self._save("running")
        _log.warning("Starting another server: %s.", error)
        return True

    def _save_after_failure(self) -> None:
        """What the user's code has learned is worth keeping, whatever went wrong."""
        squad = self._squad
        if (squad.first.calls_python or squad.failed) and not squad.has_diverged:
            try:
                self._finish("failed")
            except Exception as error:
                _log.warning("The run could not be saved whole: %r", error)

    def _is_done(self) -> bool:
        progress = self._progress
        return progress.cycles >= self._last_cycle or progress.episodes >= self._last_episode

    def _play(self, session: Session, interrupts: list[int]) -> None:
        progress = self._progress
        earlier_faults, earlier_seconds = Counter(progress.faults), progress.play_seconds
        progress.cycles = first_cycle = session.time
        progress.facts |= session.facts
        self.writer.begin(self._live)
        began = saved = shown = time.monotonic()
        while not (interrupts or self._is_done()):
            try:
                self._frozen.take_if_due()
                self._advance(session)
            finally:
                progress.facts |= session.facts
                if session.faults:
                    progress.faults = earlier_faults + session.faults
            now = time.monotonic()
            if progress.cycles == first_cycle:
                began = now  # Play has yet to start.
            progress.play_seconds = earlier_seconds + now - began
            self._speed = (progress.cycles - first_cycle) / max(now - began, 1e-6)
            if now - saved >= CHECKPOINT_SECONDS:
                saved = now
                self._save("running")
            if now - shown >= _STATUS_SECONDS and not self._is_done():
                shown = now
                self._show()

    def _advance(self, session: Session) -> None:
        progress, recorder, squad = self._progress, self._recorder, self._squad
        until, episodes = recorder.plan(self.writer.trend.hold_cycles, session)
        window = self.window if self.window and self.window.is_open() else None
        frame = None
        if window or recorder.is_recording:
            frame, until = session.frame(), session.time + 1
        else:
            session.stop_framing()
        if window and frame:
            window.show(frame)
        until = min(until, self._last_cycle, self.writer.next_tally, self._frozen.next_due)
        if squad.first.calls_python:
            until = min(until, session.time + _CYCLES_WITH_PYTHON)
        watched = session.watched
        ended = session.advance(until, min(episodes, self._last_episode - progress.episodes))
        if squad.has_diverged:
            raise DivergedError(
                f"the weights diverged: alpha {self._settings.alpha:g} is too large"
            )
        if frame and watched.time > frame.time:
            recorder.add(frame, watched)
        if ended and not session.is_watched_mid_episode:
            recorder.end_episode(progress.last_end)
        self.writer.enter(session.time, ended)
        if link := squad.failed:
            self._live = {}  # A decision is left open, so the episode is played anew.
            raise link.failure()

    def _show(self) -> None:
        if self._context.observer:
            self._context.observer(self.writer.status(self._speed))

    def _finish(self, status: str) -> Run:
        self._recorder.finish()
        if status == "done":
            self._frozen.take_if_due(is_last=True)
        if status != "failed":
            self._frozen.play_waiting()
        run = self._save(status)
        self._show()
        return run

    def _save(self, status: str) -> Run:
        return self.writer.save(status, self._live)
