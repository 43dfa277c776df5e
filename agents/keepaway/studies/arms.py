"""Trials, the rows that they make, and which rows may share a table.

A trial's level at a time is the mean hold time of the episodes that ended in the window before it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from keepaway.core.records import Floats, Integers
from keepaway.rcss.game import CYCLES_PER_HOUR, CYCLES_PER_SECOND
from keepaway.studies.experiment import NO_YARDSTICKS, Yardsticks

SAME_SPAN = 0.9  # Lengths within this ratio are compared, over the shorter.


@dataclass(frozen=True)
class Trial:
    durations: Integers  # Of each episode, in cycles.
    cycles: int
    tallies: Integers | None = None  # As `Run.tallies`.
    frozen: Floats | None = None  # As `Run.frozen`.
    settings: Mapping[str, Any] = field(default_factory=dict)  # All that is known, as columns.

    def levels(self, hours: Floats, window: float) -> Floats:
        """In seconds. Where no episode ended, how long the current one has lasted."""
        ends = np.append(0, np.cumsum(self.durations))
        first, last = (
            np.searchsorted(ends[1:], np.round(at * CYCLES_PER_HOUR), side="right")
            for at in (hours - window, hours)
        )
        means = (ends[last] - ends[first]) / np.maximum(1, last - first)
        cycles: Floats = np.where(last > first, means, hours * CYCLES_PER_HOUR - ends[last])
        return cycles / CYCLES_PER_SECOND

    def advice_rates(self, hours: Floats, window: float) -> Floats:
        if self.tallies is None:
            return np.zeros(len(hours))
        at = self.tallies[:, 0] / CYCLES_PER_HOUR
        decisions, advised = (
            np.interp(hours, at, counts) - np.interp(hours - window, at, counts)
            for counts in self.tallies[:, 1:3].T
        )
        rates: Floats = advised / np.maximum(decisions, 1)
        return rates

    def last_holds(self, hours: float, window: float) -> Floats:
        ends = np.cumsum(self.durations) / CYCLES_PER_HOUR
        return self.durations[(ends > hours - window) & (ends <= hours)] / CYCLES_PER_SECOND


@dataclass(frozen=True)
class Arm:
    """Trials that differ only in their seeds."""

    game: Mapping[str, Any]  # As `Identity.game`. A bare log tells only its task and its field.
    name: str
    backend: str
    trials: Sequence[Trial]
    source_hours: float | None = 0.0  # None if it is not known.
    source_task: str | None = None
    is_plain_sarsa: bool = False
    learns: bool = True
    episodes: int | None = None  # Its budget, if that was in episodes.
    yardsticks: Yardsticks = NO_YARDSTICKS  # Those of its experiment file.
    failure: str | None = None  # Then it has no trials.
    learner: str | None = None  # The same for a method with a source and without.
    row: int | None = None  # Its place in its comparison.

    @property
    def task(self) -> str:
        return str(self.game.get("task") or "Keepaway")

    @property
    def hours(self) -> float:
        return min(trial.cycles for trial in self.trials) / CYCLES_PER_HOUR

    def frozen_curves(self, span: float) -> tuple[Floats, Floats] | None:
        """The hours of its tests up to `span`, and the holds by trial, if they cover it."""
        tests = [
            trial.frozen for trial in self.trials if trial.frozen is not None and len(trial.frozen)
        ]
        if len(tests) < len(self.trials) or any(
            own[0, 0] > 0 or own[-1, 0] < SAME_SPAN * span for own in tests
        ):
            return None
        hours = np.append(tests[0][tests[0][:, 0] < span * (1 - 1e-3), 0], span)
        return hours, np.array([np.interp(hours, *own.T) for own in tests])

    @property
    def is_bare_log(self) -> bool:
        return "vision" not in self.game


def describe_game(game: Mapping[str, Any]) -> str:
    forms = {"task": "{}", "field": "{} m", "our_players": "others' players beside ours ({})"}
    known = sorted((name for name in game if game[name]), key=lambda name: name != "task")
    parts = [forms.get(name, f"{name} {{}}").format(game[name]) for name in known]
    return ", ".join(parts) or "Keepaway"


def tables(arms: Sequence[Arm], *, any_span: bool = False) -> list[list[Arm]]:
    """Arms of one game and one span. Each table keeps the order of `arms`, less the failed ones."""
    groups: list[list[Arm]] = []
    played = [arm for arm in arms if arm.trials]
    for arm in sorted(played, key=lambda arm: (arm.is_bare_log, -round(arm.hours, 6))):
        for group in groups:
            if _same_game(group[0], arm) and (any_span or _same_span(group[0], arm)):
                group.append(arm)
                break
        else:
            groups.append([arm])
    places = {id(arm): place for place, arm in enumerate(arms)}
    games = [arm.game for arm in arms]
    groups.sort(key=lambda group: games.index(group[0].game))
    return [sorted(group, key=lambda arm: places[id(arm)]) for group in groups]


def _same_game(first: Arm, arm: Arm) -> bool:
    """A bare log may stand beside runs of its task and field, though it is not measured by them."""
    if arm.is_bare_log and not first.is_bare_log:
        return all(value and first.game[name] == value for name, value in arm.game.items())
    return first.game == arm.game


def _same_span(first: Arm, arm: Arm) -> bool:
    shorter, longer = sorted((first.hours, arm.hours))
    return shorter >= SAME_SPAN * longer or (
        arm.episodes is not None and first.episodes == arm.episodes
    )
