"""Gathering run folders and anyone's `.kwy` files into arms."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from keepaway.core.errors import InputError
from keepaway.rcss.logs.kwy import EpisodeLog, read_kwy
from keepaway.runs.folder import EPISODES, RECORD
from keepaway.runs.results import Run
from keepaway.runs.settings import Settings
from keepaway.studies.statistics import Arm, Trial

_UNKNOWN = "unknown"
_SAME_ARM_DESPITE = {"seed", "source", "record", "episodes", "hours"}


def arm_of(run: Run) -> Arm:
    record, log = run.record, _with_episodes(run.episodes, run.folder / EPISODES)
    try:
        name, source_hours = record["method"] or record["policy"], record.get("source_hours")
        # Rows may have been written since the last checkpoint.
        trial = Trial(log.ends - log.starts, max(record["cycles"], int(log.ends[-1])), run.tallies)
        hours = source_hours if record["source"] else 0.0
        return Arm(record["task"], name, record["backend"], [trial], hours, name == "sarsa")
    except (KeyError, TypeError):
        raise InputError(f"{run.folder / RECORD}: not a run's record") from None


def gather(paths: Sequence[Path]) -> list[Arm]:
    """Runs with the same settings make one arm, as do the `.kwy` files of one folder."""
    groups: dict[str, tuple[Path, Arm]] = {}
    for path in dict.fromkeys(path.expanduser().absolute() for path in paths):
        found = list(_arms_at(path))
        if not found:
            raise InputError(f"{path}: holds no run folder and no .kwy file")
        for key, place, arm in found:
            origin, known = groups.get(key, (place, replace(arm, trials=[])))
            groups[key] = origin, replace(known, trials=[*known.trials, *arm.trials])
    names = [(arm.task, arm.name) for _, arm in groups.values()]
    return [
        replace(arm, name=f"{arm.name} ({Path(*origin.parts[-2:])})")
        if names.count((arm.task, arm.name)) > 1
        else arm
        for origin, arm in groups.values()
    ]


def _arms_at(path: Path) -> Iterator[tuple[str, Path, Arm]]:
    """Each with the key of its group, and where it was found."""
    if (path / RECORD).exists():
        run = Run.load(path)
        keys = (Settings.model_fields.keys() - _SAME_ARM_DESPITE) | {"source_hours", "budget"}
        yield json.dumps([run.record.get(key) for key in sorted(keys)]), path, arm_of(run)
    elif path.is_dir():
        for entry in sorted(path.iterdir()):
            if (entry / RECORD).exists():
                yield from _arms_at(entry)
            elif entry.name.lower().endswith((".kwy", ".kwy.gz")):
                arm = _foreign(entry, path.name)
                yield f"{path} {arm.task}", path, arm
    else:
        yield str(path), path, _foreign(path, path.name.removesuffix(".gz").removesuffix(".kwy"))


def _foreign(path: Path, name: str) -> Arm:
    log = _with_episodes(read_kwy(path), path)
    durations = log.ends - log.starts
    return Arm(
        str(log.task or "Keepaway"), name, _UNKNOWN, [Trial(durations, int(durations.sum()))], None
    )


def _with_episodes(log: EpisodeLog, path: Path) -> EpisodeLog:
    if not log.hours:
        raise InputError(f"{path}: holds no episodes")
    return log
