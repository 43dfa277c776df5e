"""A study's measures as rows: for people, as CSV and as JSON."""

import json
from collections.abc import Sequence
from typing import Any

from keepaway.reports.tidy import as_csv
from keepaway.runs.identity import settings_in_role
from keepaway.studies.arms import Arm
from keepaway.studies.intervals import Estimate
from keepaway.studies.measures import Measures
from keepaway.studies.statistics import Study

FORMAT = 2
_ESTIMATES = {
    "start": "Start (s)",
    "jump_start": "Jump-start (s)",
    "final": "Final (s)",
    "area": "Area (s·h)",
    "frozen_start": "Frozen start (s)",
    "frozen_final": "Frozen final (s)",
    "target_hours": "Target time (h)",
    "total_hours": "With source (h)",
    "target_speed_up": "Speed-up",
    "total_speed_up": "Speed-up with source",
    "transfer_speed_up": "Due to transfer",
}
_NOT_WITH_FROZEN = ("jump_start", "area", "target_hours", "target_speed_up")


def printable(text: str) -> str:
    return "".join(
        letter if letter.isprintable() else "\N{REPLACEMENT CHARACTER}" for letter in text
    )


def caption(study: Study) -> str:
    text = (
        f"Start and Final are mean hold times while learning, over {study.window:.3g} simulator h."
    )
    if any(measures.frozen for measures in study.measures):
        text += " Frozen ones are tests on sim, with no learning or exploring."
    text = " ".join([text, *map(printable, study.notes)])
    timed = [measures for measures in study.measures if measures.target_hours]
    if timed:
        text += " Times run until a row's mean rises to it, and stays."
    if not all(measures.keeps_threshold for measures in timed):
        text += (
            " A row that ends below it counts as the whole span, so ≥ and ≤ mark bounds."
            " There is no speed-up if that happened on both sides."
        )
    if any(measures.transfer_speed_up for measures in timed):
        text += " Due to transfer is the speed-up, with source, over the same learner with none."
    if any(len(measures.arm.trials) > 1 for measures in study.measures):
        text += " Brackets hold 95% bootstrap intervals over seeds."
    if any(study.p_of(measures.arm) is not None for measures in study.measures):
        text += " p is for the area beside the baseline's, corrected for all tests in the table."
    return text


def readable_rows(study: Study) -> list[list[str]]:
    """The headings, then a row for each arm. Columns with nothing to say are left out."""
    shown = [name for name in _ESTIMATES if not (study.is_frozen and name in _NOT_WITH_FROZEN)]
    rows = [["Method", "Backend", "Source", "Seeds", *map(_ESTIMATES.__getitem__, shown), "p"]]
    for measures in study.measures:
        arm, seeds = measures.arm, len(measures.arm.trials)
        rows.append(
            [
                printable(arm.name),
                printable(arm.backend),
                _source(arm),
                str(seeds),
                *(_readable(measures, name) for name in shown),
                "" if (p := study.p_of(measures.arm)) is None else f"{p:.2g}",
            ]
        )
    for arm in study.failed:
        rows.append([printable(arm.name), printable(arm.backend), _source(arm), "failed"])
        rows[-1] += [""] * (len(rows[0]) - len(rows[-1]))
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return [list(row) for row in zip(*columns, strict=True)]


def _source(arm: Arm) -> str:
    hours = f"{arm.source_hours:.3g} h" if arm.source_hours else ""
    return printable(" ".join(filter(None, [arm.source_task, hours])))


def _readable(measures: Measures, name: str) -> str:
    estimate: Estimate | None = getattr(measures, name)
    if estimate is None:
        return ""
    bound = measures.speed_up_bound if name.endswith("speed_up") else ""
    if name == "transfer_speed_up":
        bound = measures.transfer_bound
    elif name.endswith("hours") and not measures.keeps_threshold:
        bound = "≥"
    places = 0 if abs(estimate.mean) >= 100 else 1 if abs(estimate.mean) >= 10 else 2
    mean, low, high = (f"{value or 0:.{places}f}" for value in estimate)
    return bound + mean + ("" if estimate.low is None else f" [{low}, {high}]")


def _records(study: Study) -> list[dict[str, Any]]:
    rows: list[tuple[Arm, Measures | None]] = [(each.arm, each) for each in study.measures]
    return [_record(study, *row) for row in rows + [(arm, None) for arm in study.failed]]


def _record(study: Study, arm: Arm, measures: Measures | None) -> dict[str, Any]:
    record = {
        "task": study.task,
        "method": arm.name,
        "backend": arm.backend,
        "source_hours": arm.source_hours,
        "hours": study.hours,
        "seeds": len(arm.trials),
        "window_hours": study.window,
        "threshold_seconds": study.threshold,
        "reached": measures and measures.reached,
    }
    for name in _ESTIMATES:
        values = getattr(measures, name, None) or (None, None, None)
        record |= zip((name, f"{name}_low", f"{name}_high"), values, strict=True)
    return record | {
        "speed_up_bound": (measures and measures.speed_up_bound) or None,
        "baseline": study.baseline and study.baseline.name,
        **{name: arm.game.get(name) for name in settings_in_role("game") if name != "task"},
        "source_task": arm.source_task,
        "failure": arm.failure,
        "threshold_curve": "frozen" if study.is_frozen else "learning",
        "transfer_bound": (measures and measures.transfer_bound) or None,
        "p": measures and study.p_of(measures.arm),
    }


def as_json(studies: Sequence[Study]) -> str:
    results = [record for study in studies for record in _records(study)]
    return json.dumps({"format": FORMAT, "results": results}, indent=2) + "\n"


def results_csv(studies: Sequence[Study]) -> str:
    return as_csv([record for study in studies for record in _records(study)])
