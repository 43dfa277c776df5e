"""Pooling the trials that were found into rows, and saying what was left out."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from keepaway.core.errors import InputError
from keepaway.rcss.game import CYCLES_PER_HOUR
from keepaway.studies.arms import SAME_SPAN, Arm, tables
from keepaway.studies.finding import FoundTrial, find


def gather(paths: Sequence[Path], hours: float | None = None) -> tuple[list[Arm], list[str]]:
    """The rows, and notes for the reader. With `hours`, only trials that lasted so long count."""
    notes: list[str] = []
    by_row: dict[str, list[FoundTrial]] = defaultdict(list)
    for found in find(paths, notes):
        if found.arm.failure:
            notes.append(f"{found.arm.name} in {found.arm.task} failed: {found.arm.failure}.")
        elif not found.arm.trials[0].durations.any():
            notes.append(f"{found.place} holds no episodes, and is left out.")
            continue
        elif hours and found.arm.trials[0].cycles < round(hours * CYCLES_PER_HOUR):
            notes.append(f"{found.place} is left out: it has only {found.arm.hours:.3g} h.")
            continue
        by_row[found.row].append(found)
    rows = [
        _without_repeats(row, notes)
        for trials in by_row.values()
        for row in ([trials] if hours or trials[0].arm.failure else _by_budget(trials, notes))
    ]
    if not any(row[0].arm.trials for row in rows):
        raise InputError(" ".join(["there is nothing to report on.", *notes[:3]]).rstrip("."))
    return _named([_pooled(row) for row in rows], rows, hours), list(dict.fromkeys(notes))


def _by_budget(trials: list[FoundTrial], notes: list[str]) -> Iterable[list[FoundTrial]]:
    """A trial that was cut short would shorten the span of the whole ones beside it."""
    groups: dict[str, list[FoundTrial]] = defaultdict(list)
    for found in trials:
        groups[str(found.identity and found.identity.budget)].append(found)
    for group in groups.values():
        kept = [found for found in group if not found.is_cut_short]
        if not kept or not (kept[0].identity and any(kept[0].identity.budget.values())):
            kept = _longest(group)
        for found in group:
            stopped = f"{found.place} stopped at {found.arm.hours:.3g} h"
            if not any(found is other for other in kept):
                notes.append(f"{stopped}, short of the others in its row, and is left out.")
            elif found.is_cut_short:
                notes.append(f"{stopped}, short of its budget.")
        yield [replace(f, arm=replace(f.arm, episodes=None)) if f.is_cut_short else f for f in kept]


def _longest(group: list[FoundTrial]) -> list[FoundTrial]:
    """With no budget to go by: those nearly as long as any, in hours or in episodes."""
    hours = max(found.arm.hours for found in group)
    episodes = max(len(found.arm.trials[0].durations) for found in group)
    return [
        found
        for found in group
        if found.arm.hours >= SAME_SPAN * hours
        or len(found.arm.trials[0].durations) >= SAME_SPAN * episodes
    ]


def _without_repeats(row: list[FoundTrial], notes: list[str]) -> list[FoundTrial]:
    firsts: dict[str, FoundTrial] = {}
    for found in row:
        if (first := firsts.setdefault(found.play, found)) is not found:
            seed = f"seed {found.identity.settings.seed}" if found.identity else "the episodes"
            notes.append(
                f"{found.place} repeats {seed} of {first.place}, so they count as one seed."
            )
    return list(firsts.values())


def _pooled(row: list[FoundTrial]) -> Arm:
    """Sources with a budget in episodes differ in their hours."""
    known = [found.arm.source_hours for found in row if found.arm.source_hours is not None]
    hours = round(sum(known) / len(known), 6) if len(known) == len(row) else None
    trials = [trial for found in row for trial in found.arm.trials]
    return replace(row[0].arm, trials=trials, source_hours=hours)


def _named(arms: list[Arm], rows: list[list[FoundTrial]], hours: float | None) -> list[Arm]:
    """Rows of one table that share a name are told apart by the settings in which they differ."""
    firsts = {id(arm): row[0] for arm, row in zip(arms, rows, strict=True)}
    names = {}
    for table in tables(arms, any_span=bool(hours)):
        namesakes: dict[tuple[object, ...], list[Arm]] = defaultdict(list)
        for arm in table:
            # A comparison's rows are named for their settings already, but not for their sources.
            is_named = firsts[id(arm)].is_in_comparison
            namesakes[arm.name, is_named and arm.source_hours].append(arm)
        for alike in namesakes.values():
            for arm, detail in zip(
                alike, _details([firsts[id(arm)] for arm in alike]), strict=True
            ):
                names[id(arm)] = f"{arm.name} ({detail})" if len(alike) > 1 else arm.name
    return [replace(arm, name=names.get(id(arm), arm.name)) for arm in arms]


def _details(alike: list[FoundTrial]) -> list[str]:
    identities = [found.identity for found in alike if found.identity]
    if len(identities) == len(alike):
        rows = [identity.row for identity in identities]
        keys = dict.fromkeys(key for row in rows for key in row)
        differing = [key for key in keys if len({str(row.get(key)) for row in rows}) > 1]
        if "mapping" in differing and len({each.settings.states for each in identities}) > 1:
            differing.append("states")
        details = [
            ", ".join(f"{key} {each.shown(key)}" for key in differing) for each in identities
        ]
        if len(set(details)) == len(details):
            return details
    short = [str(Path(*found.place.resolve().parts[-2:])) for found in alike]
    return short if len(set(short)) == len(short) else [str(found.place) for found in alike]
