"""Choosing the episodes that go into `replay.rcg`, and writing them."""

from collections import deque
from dataclasses import dataclass, field

from keepaway.backends.session import Session
from keepaway.rcss.logs import rcg
from keepaway.runs.checkpoint import Progress
from keepaway.runs.folder import Journals, replay_name
from keepaway.runs.noting import notes_at
from keepaway.runs.policy import PreparedPolicy
from keepaway.runs.settings import FOREVER
from keepaway.runs.typed import episode_ranges

_AT_EACH_END = 3
_LONGEST_CLIP = 3000  # Unless episodes were chosen: a default replay stays small.
_SHORTEST_WINDOW = 400


@dataclass
class _Take:
    number: int
    start: int
    frames: list[str] = field(default_factory=list)
    clock_lead: int = 0  # Of the run's over the game's.


class Recorder:
    def __init__(self, prepared: PreparedPolicy, progress: Progress, journals: Journals) -> None:
        settings, self._policy = prepared.identity.settings, prepared.policy
        self._task, self._games = settings.game.task, settings.games
        self._progress, self._journals = progress, journals
        self._opening = rcg.format_opening(settings.game)
        self._take: _Take | None = None
        self._late: deque[_Take] = deque(maxlen=_AT_EACH_END)
        self._last_cycle = self._late_from = FOREVER
        self._longest = FOREVER
        if settings.record == "ends":
            last, count = settings.last_episode, _AT_EACH_END * self._games
            self._chosen = [range(1, count + 1), range(last - count + 1, last + 1)]
            self._last_cycle, self._longest = settings.last_cycle, _LONGEST_CLIP
        else:
            named = {"all": f"1-{FOREVER}", "none": "0"}
            self._chosen = episode_ranges(named.get(settings.record, settings.record))

    def plan(self, recent_hold: float, session: Session) -> tuple[int, int]:
        """How far play may go unwatched: until which cycle, and for how many endings."""
        time, number = self._progress.cycles, self._progress.episodes + 1
        if time < self._late_from:
            window = min(max(_SHORTEST_WINDOW, (_AT_EACH_END + 2) * recent_hold), _LONGEST_CLIP)
            self._late_from = self._last_cycle - int(window) * self._games
        wanted = self._is_chosen(number) or time >= self._late_from
        if wanted and not (self._take or session.is_watched_mid_episode):
            self._take = _Take(number, time)
        if self.is_recording:
            return time + 1, 1
        if wanted:
            return FOREVER, 1
        waits = [part.start - number for part in self._chosen if part.start > number]
        return self._late_from, min(waits, default=FOREVER)

    @property
    def is_recording(self) -> bool:
        return self._take is not None and len(self._take.frames) < self._longest

    def add(self, frame: rcg.Frame, game: Session) -> None:
        """Call this once the players have acted in the frame's cycle, before that is counted."""
        if not (self._take and self.is_recording):
            return
        if not self._take.frames:
            self._take.clock_lead = self._progress.cycles - frame.time
        time = frame.time + self._take.clock_lead
        notes = notes_at(frame.time, game, self._policy, self._task)
        show = rcg.format_show(frame._replace(time=time)) + "\n"
        self._take.frames.append(show + "".join(rcg.format_note(time, note) for note in notes))
        if len(self._take.frames) == rcg.MAX_FRAMES:
            self._write(self._take)
            self._take = None

    def end_episode(self, start: int) -> None:
        take, self._take = self._take, None
        if not take:
            return
        # Other games' episodes may have ended meanwhile.
        is_chosen, take.number = self._is_chosen(take.number), self._progress.episodes + 1
        if is_chosen:
            self._write(take)
        elif take.start == start or self._games > 1:
            self._late.append(take)

    def cut_episode(self) -> None:
        self._take = None

    def finish(self) -> None:
        """The last episode is usually cut short, so it is kept only for want of a whole one."""
        if self._take:
            self._take.number = self._progress.episodes + 1
        for take in self._late or filter(None, [self._take]):
            if take.number > self._progress.last_recorded:
                self._write(take)

    def _is_chosen(self, number: int) -> bool:
        return any(number in part for part in self._chosen)

    def _write(self, take: _Take) -> None:
        progress = self._progress
        if progress.replay_frames + len(take.frames) > rcg.MAX_FRAMES:
            progress.replay_files, progress.replay_frames = progress.replay_files + 1, 0
        progress.replay_frames += len(take.frames)
        progress.last_recorded = take.number
        if take.frames:
            text = rcg.format_note(take.start, f"episode {take.number}") + "".join(take.frames)
            self._journals.append(replay_name(progress.replay_files), text, self._opening)
