"""The main job: train a source, learn the target with its help, compare, and report."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from keepaway.api.options import Options
from keepaway.api.outcomes import Outcome
from keepaway.api.playing import TRAINING_HOURS, Request
from keepaway.core.errors import InputError
from keepaway.learning.mappings import read_mapping
from keepaway.learning.qfile import FILE_NAME
from keepaway.rcss.game import Task
from keepaway.runs.folder import CHECKPOINT, SOURCE
from keepaway.runs.policy import SINGLE, choose_mapping, prepare_policy
from keepaway.runs.results import Run
from keepaway.runs.runner import RunContext, execute
from keepaway.runs.settings import Settings
from keepaway.studies.gathering import arm_of
from keepaway.studies.statistics import study

SOURCE_HOURS = 10.0
_SMALLEST = Task(3, 2)


def run(task: str, source_hours: float | None = None, **options: Unpack[Options]) -> Outcome:
    """Learn `task` by transfer, ε-Advice unless `method` says otherwise.

    The source, unless one is given, and the comparisons are played on `sim`.
    """
    method = options.get("method") or ("sarsa" if Task.parse(task) == _SMALLEST else "advice")
    trains_source = not options.get("source") and method != "sarsa"
    given = options.get("source") or (SOURCE if trains_source else None)
    request = Request.of(options, {"hours": TRAINING_HOURS}, task=task, method=method, source=given)
    settings, context = request.settings, request.context
    source = _source_settings(settings, source_hours) if trains_source else None
    keepers = None if source else prepare_policy(settings)
    with request.folder() as folder:
        if source:
            hours = _provide_source(source, source_hours, folder, context)
            settings = settings.changed(source=folder / SOURCE / FILE_NAME)
            context = replace(context, facts={"source_hours": hours})
        target = execute(settings, keepers or prepare_policy(settings), folder, context)
        rivals = [_aside(settings, method=None, policy="hand", learn=False)]
        if settings.method != "sarsa":
            rivals.insert(0, _aside(settings))
        runs = [target]
        runs += [
            _play_aside(rival, folder / str(rival.method or rival.policy), context)
            for rival in rivals
        ]
        if not all(played.mean_hold_seconds for played in runs):
            return Outcome(target, None, None)
        from keepaway.reports.page import write_report  # Matplotlib is slow to import.

        studies = study([arm_of(played) for played in runs])
        title = f"{settings.task} with {settings.method}"
        return Outcome(target, studies[0], write_report(studies, title, folder, with_files=False))


def _aside(settings: Settings, **changes: Any) -> Settings:
    plain = {
        "backend": "sim",
        "real_time": False,
        "method": "sarsa",
        "source": None,
        "mapping": None,
    }
    return settings.changed(**plain | {"record": "ends"} | changes)


def _source_settings(settings: Settings, hours: float | None) -> Settings:
    task = _SMALLEST
    if settings.mapping and settings.mapping != SINGLE:
        task = read_mapping(Path(settings.mapping).expanduser()).source
    choose_mapping(settings, task)  # Refuse a bad mapping now, and not after the source is trained.
    return _aside(
        settings, task=str(task), hours=SOURCE_HOURS if hours is None else hours, episodes=None
    )


def _provide_source(
    source: Settings, asked: float | None, folder: Path, context: RunContext
) -> float:
    """Return its hours. Once the target has started from it, it must never change."""
    if not (folder / CHECKPOINT).exists():
        _play_aside(source, folder / SOURCE, context)
    hours: float = Run.load(folder / SOURCE).record["budget"]["hours"]
    if asked not in (None, hours):
        raise InputError(f"cannot resume with other settings: source_hours was {hours:g}")
    return hours


def _play_aside(settings: Settings, folder: Path, context: RunContext) -> Run:
    folder.mkdir(exist_ok=True)
    return execute(settings, prepare_policy(settings), folder, RunContext(context.observer))
