"""Finding trials in run folders, comparisons' folders and anyone's `.kwy` files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from keepaway.core.digests import digest
from keepaway.core.errors import InputError
from keepaway.rcss.logs.kwy import read_kwy
from keepaway.runs.folder import RECORD, SERVER_LOGS, SOURCE
from keepaway.runs.identity import Identity, settings_in_role
from keepaway.runs.results import Run, identity_of
from keepaway.studies.arms import Arm, Trial
from keepaway.studies.experiment import Yardsticks
from keepaway.studies.index import INDEX, damaged, read_index
from keepaway.studies.trials import TRIALS, TrialCache

_SEEDED_BACKENDS = ("sim", "mock")
_NO_COLUMNS = {"parameters", *settings_in_role("none")} - {"frozen_hours"}


@dataclass(frozen=True)
class FoundTrial:
    """One trial, as an arm of its own."""

    arm: Arm
    place: Path
    row: str  # The same for the trials of one row, whatever their budgets.
    identity: Identity | None = None  # None for a bare log.
    is_cut_short: bool = False
    is_in_comparison: bool = False

    @property
    def play(self) -> str:
        """The same for trials that repeat one another. The real server cannot be seeded."""
        if (
            self.identity
            and self.arm.backend in _SEEDED_BACKENDS
            and not self.identity.settings.our_players
        ):
            return digest(self.identity.trial)
        return digest(*(trial.durations.tobytes() for trial in self.arm.trials))


def find(paths: Sequence[Path], notes: list[str]) -> Iterator[FoundTrial]:
    seen: set[Path] = set()
    for path in paths:
        places = list(_places(path, set()))
        if not places:
            raise InputError(f"{path}: holds no run folder and no .kwy file")
        for place in places:
            if place.resolve() in seen:
                continue
            seen.add(place.resolve())
            if (place / INDEX).exists():
                yield from _in_comparison(place, notes)
            elif place.is_dir():
                yield found_run(Run.load(place))
            else:
                yield _found_log(place, place if place == path else place.parent)


def _places(path: Path, entered: set[Path]) -> Iterator[Path]:
    if not path.is_dir() or (path / INDEX).exists():
        yield path
    elif path.resolve() not in entered:
        entered.add(path.resolve())
        if is_run := (path / RECORD).exists():
            yield path
        for entry in sorted(path.iterdir()):
            if entry.name.startswith(".") or (is_run and entry.name in (SOURCE, SERVER_LOGS)):
                continue
            if entry.is_dir() or (not is_run and entry.name.lower().endswith((".kwy", ".kwy.gz"))):
                yield from _places(entry, entered)


def found_run(run: Run) -> FoundTrial:
    log, record = run.episodes, run.record
    try:
        # Rows may have been written since the last checkpoint.
        cycles = max(record["cycles"], int(log.ends.max(initial=0)))
        return _found(
            record, Trial(log.ends - log.starts, cycles, run.tallies, run.frozen), run.folder
        )
    except KeyError, TypeError, AttributeError:
        raise InputError(f"{run.folder / RECORD}: not a run's record") from None


def _found(record: dict[str, Any], trial: Trial, place: Path) -> FoundTrial:
    identity = identity_of(record, place)
    settings = identity.settings
    arm = Arm(
        identity.game,
        settings.name,
        record["backend"],
        [replace(trial, settings=_columns(identity, record) | dict(trial.settings))],
        source_hours=record.get("source_hours") if settings.source else 0.0,
        source_task=record.get("source_task"),
        is_plain_sarsa=settings.name == "sarsa",
        learns=settings.learn or bool(settings.our_players),
        episodes=settings.episodes,
        learner=settings.name,
    )
    is_whole = trial.cycles >= settings.last_cycle or len(trial.durations) >= settings.last_episode
    has_budget = any(identity.budget.values())
    return FoundTrial(arm, place, digest(identity.row), identity, has_budget and not is_whole)


def _columns(identity: Identity, record: dict[str, Any]) -> dict[str, Any]:
    """The source's own settings are known only in a comparison."""
    own, source = identity.settings.stored() | identity.game, record.get("source_settings", {})
    columns = {name: own[name] for name in own if name not in _NO_COLUMNS}
    columns |= {f"param_{name}": value for name, value in record.get("all_parameters", {}).items()}
    columns |= {f"source_{name}": source[name] for name in source if name not in _NO_COLUMNS}
    columns |= {
        f"source_param_{name}": value for name, value in (source.get("parameters") or {}).items()
    }
    return columns | {name: record.get(name) for name in ("source_task", "source_hours")}


def _found_log(path: Path, group: Path) -> FoundTrial:
    log = read_kwy(path)
    durations = log.ends - log.starts
    game = {"task": log.task and str(log.task), "field": log.field and str(log.field)}
    name = group.resolve().name.removesuffix(".gz").removesuffix(".kwy")
    arm = Arm(game, name, "unknown", [Trial(durations, int(durations.sum()))], None)
    return FoundTrial(arm, path, digest(str(group.resolve()), game))


def _in_comparison(folder: Path, notes: list[str]) -> Iterator[FoundTrial]:
    index = read_index(folder)
    # A report that was set aside lies inside the folder that holds its trials.
    cache = TrialCache(folder if (folder / TRIALS).exists() else folder.resolve().parent)
    try:
        yardsticks = Yardsticks.check({name: index.get(name) for name in Yardsticks.model_fields})
        for number, entry in enumerate(index["arms"]):
            name, hours = str(entry["name"]), entry["source_hours"] and float(entry["source_hours"])
            if entry.get("failure"):
                arm = Arm(
                    dict(entry["game"]), name, entry["backend"], [], hours, failure=entry["failure"]
                )
                yield FoundTrial(arm, folder, f"{folder} {number}")
                continue
            keys = [key for key in entry["trials"].values() if cache.has(key)]
            if len(keys) < len(entry["trials"]):
                notes.append(
                    f"{folder}: {name} has only {len(keys)} of its {len(entry['trials'])} trials."
                )
            for key in keys:
                header, arrays = cache.get(key)
                trial = Trial(
                    arrays["durations"],
                    header["run"]["cycles"],
                    arrays["tallies"],
                    arrays.get("frozen"),
                    {"q_file": entry.get("q_files", {}).get(key)},
                )
                found = _found(header["run"], trial, folder)
                spent = found.arm.source_hours if hours is None else hours
                arm = replace(
                    found.arm, name=name, source_hours=spent, yardsticks=yardsticks, row=number
                )
                yield replace(
                    found, arm=arm, row=digest(found.row, name, hours), is_in_comparison=True
                )
    except KeyError, TypeError, AttributeError:
        raise damaged(folder) from None
