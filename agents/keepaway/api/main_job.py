"""The main job: train a source, learn the target with its help, compare, and report."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from keepaway.api.options import CommandOptions
from keepaway.api.outcomes import Outcome
from keepaway.api.requests import Request, requested
from keepaway.backends.starting import compile_backend
from keepaway.core.compiled import compile_apart
from keepaway.core.errors import InputError
from keepaway.learning.methods import BEST_METHOD, SOURCE_HOURS, SOURCE_SETTINGS, names_code
from keepaway.learning.tables.qfile import FILE_NAME
from keepaway.rcss.game import CYCLES_PER_HOUR, Task
from keepaway.replays.page import early_and_late
from keepaway.reports.verdict import verdict
from keepaway.runs.checkpoint import load_checkpoint
from keepaway.runs.folder import CHECKPOINT, SOURCE
from keepaway.runs.identity import Identity, settings_in_role
from keepaway.runs.inputs import NOTHING, USUAL_SOURCE, Inputs, read_inputs, source_task
from keepaway.runs.job import MainJob, read_job, write_job
from keepaway.runs.policy import build_policy, prepare_policy
from keepaway.runs.results import Run
from keepaway.runs.runner import RunContext, execute
from keepaway.runs.settings import Learning, Settings
from keepaway.studies.finding import found_run
from keepaway.studies.statistics import study

# Each method keeps its own tuned rates. The rest of the learner is the same for all.
_SAME_LEARNER = Learning.model_fields.keys() - SOURCE_SETTINGS.keys()


def run(task: str, source_hours: float | None = None, **options: Any) -> Outcome:
    """Learn `task` by transfer, ε-Advice unless `method` says otherwise.

    The source, unless one is given, and the comparisons are played on `sim`.
    """
    values, handling = requested("run", options | {"source_hours": source_hours})
    is_smallest = Task.parse(task) == USUAL_SOURCE and not values.get("source")
    values.setdefault("method", "sarsa" if is_smallest else "advice")
    trains_source = _trains_source(values, handling, options.get("source"))
    if trains_source:
        values["source"] = SOURCE
    elif source_hours is not None:
        raise InputError("source_hours would have no effect: no source is trained here")
    request = Request.of(values | {"task": task, "learn": True}, handling)
    settings = request.settings
    source = _source_settings(settings, request.given) if trains_source else None
    prepared = None if source else prepare_policy(settings, request.given)
    with request.folder() as folder:
        for backend in {"sim", settings.backend}:
            compile_apart(partial(compile_backend, backend))
        if source:
            _provide_source(source, request, folder)
            settings = settings.changed(source=folder / SOURCE / FILE_NAME)
        prepared = prepared or prepare_policy(settings, request.given)
        target = execute(prepared, folder, request.context)
        hours = target.record["cycles"] / CYCLES_PER_HOUR
        alike = Inputs(positioning=prepared.policy.positioning)
        rivals = [
            _play_aside(rival, hours, folder / rival.name, request, alike)
            for rival in _rivals(settings, prepared.policy.positioning.name)
        ]
        if not all(played.mean_hold_seconds for played in (target, *rivals)):
            return Outcome(target, None, None, None)
        from keepaway.reports.page import write_report  # Matplotlib is slow to import.

        (found,) = study([found_run(played).arm for played in (target, *rivals)], hours=hours)
        title, sentence = f"{settings.task} with {settings.name}", verdict(found, found.measures[0])
        report = write_report(title, [found], [sentence], folder, replays=early_and_late(folder))
        return Outcome(target, found, report, sentence)


def _trains_source(values: dict[str, Any], handling: CommandOptions, given: object) -> bool:
    if given is not None or str(values["method"]).strip().lower() == "sarsa":
        return False
    if handling.resume and handling.out and (handling.out / CHECKPOINT).exists():
        return (handling.out / SOURCE).exists()
    return True


def _aside(settings: Settings, **own: Any) -> Settings:
    """The same game, seed and learner, on `sim`."""
    shared = settings.model_dump(include={*settings_in_role("game", "seed"), *_SAME_LEARNER})
    return Settings.check(Settings.with_effect(shared, own) | {"backend": "sim"} | own)


def _rivals(settings: Settings, positioning: str) -> list[Settings]:
    """They differ only in how they pass."""
    passing: list[dict[str, Any]] = [{"policy": "hand", "learn": False}]
    if settings.name != "sarsa":
        passing.insert(0, {"method": "sarsa"})
    if settings.source and not names_code(settings.source) and settings.name != BEST_METHOD:
        passing.insert(0, {"method": BEST_METHOD, "source": settings.source})
    return [_aside(settings, positioning=positioning, **own) for own in passing]


def _source_settings(settings: Settings, given: Inputs) -> Settings:
    task, positioning = str(source_task(settings)), settings.positioning
    source = _aside(settings, task=task, method="sarsa", positioning=positioning, **SOURCE_SETTINGS)
    # Refuse a bad mapping or rule now, and not after the source is trained.
    untrained = build_policy(source, read_inputs(source)).q
    build_policy(settings, read_inputs(settings, replace(given, source=untrained)))
    return source


def _provide_source(source: Settings, request: Request, folder: Path) -> None:
    """Once the target has started from it, it must never change."""
    asked, job = request.handling.source_hours, read_job(folder)
    if (folder / CHECKPOINT).exists():
        hours = Run.load(folder / SOURCE).record["budget"]["hours"]
        if asked not in (None, hours):
            raise InputError(f"cannot resume with other settings: source_hours was {hours:g}")
        return
    hours = asked or (job.source_hours if job else SOURCE_HOURS)
    if job:
        changes = Identity(request.settings, {}, {}).changes_from(Identity(job.settings, {}, {}))
        if changes:
            raise InputError(f"cannot resume with other settings: {'; '.join(changes)}")
    elif not asked and (folder / SOURCE / CHECKPOINT).exists():  # Format 1 has no job file.
        hours = load_checkpoint(folder / SOURCE / CHECKPOINT).identity.settings.hours
    write_job(folder, MainJob(settings=request.settings, source_hours=hours))
    _play_aside(source, hours, folder / SOURCE, request)


def _play_aside(
    settings: Settings, hours: float, folder: Path, request: Request, given: Inputs = NOTHING
) -> Run:
    """One that has begun keeps the rates that it began with, and what it has played."""
    if (folder / CHECKPOINT).exists():
        checkpoint = load_checkpoint(folder / CHECKPOINT)
        began = checkpoint.identity.settings.effective()
        settings = settings.changed(**{name: began.get(name) for name in SOURCE_SETTINGS})
        hours = max(hours, checkpoint.progress.cycles / CYCLES_PER_HOUR)
    folder.mkdir(exist_ok=True)
    prepared = prepare_policy(settings.changed(hours=hours), given)
    return execute(prepared, folder, RunContext(request.handling.observer))
