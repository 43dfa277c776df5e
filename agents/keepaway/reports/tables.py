"""A study's measures as rows: for people, as CSV and as JSON."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

from keepaway.runs.identity import settings_in_role
from keepaway.studies.arms import Arm
from keepaway.studies.statistics import Estimate, Measures, Study

FORMAT = 2
_ESTIMATES = {
    "start": "Start (s)",
    "jump_start": "Jump-start (s)",
    "final": "Final (s)",
    "area": "Area (s·h)",
    "target_hours": "Target time (h)",
    "total_hours": "With source (h)",
    "target_speed_up": "Speed-up",
    "total_speed_up": "Speed-up with source",
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def printable(text: str) -> str:
    return "".join(
        letter if letter.isprintable() else "\N{REPLACEMENT CHARACTER}" for letter in text
    )


def caption(study: Study) -> str:
    text = f"Levels are mean hold times over {study.window:.3g} simulator h."
    text = " ".join([text, *map(printable, study.notes)])
    if any(measures.reached not in (None, len(measures.arm.trials)) for measures in study.measures):
        text += (
            " A trial that never reached it counts as its whole length, so ≥ and ≤ mark bounds."
            " There is no speed-up if that happened on both sides."
        )
    if any(len(measures.arm.trials) > 1 for measures in study.measures):
        text += " Brackets hold 95% bootstrap intervals over seeds."
    return text


def readable_rows(study: Study) -> list[list[str]]:
    """The headings, then a row for each arm. Columns with nothing to say are left out."""
    rows = [["Method", "Backend", "Source", "Seeds", "Reached", *_ESTIMATES.values()]]
    for measures in study.measures:
        arm, seeds = measures.arm, len(measures.arm.trials)
        rows.append(
            [
                printable(arm.name),
                printable(arm.backend),
                _source(arm),
                str(seeds),
                "" if measures.reached is None else f"{measures.reached}/{seeds}",
                *(_readable(measures, name) for name in _ESTIMATES),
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
    if name.endswith("hours") and measures.reached != len(measures.arm.trials):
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
    }


def as_json(studies: Sequence[Study]) -> str:
    results = [record for study in studies for record in _records(study)]
    return json.dumps({"format": FORMAT, "results": results}, indent=2) + "\n"


def as_csv(studies: Sequence[Study]) -> str:
    records = [record for study in studies for record in _records(study)]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(records[0])
    writer.writerows([_inert(value) for value in record.values()] for record in records)
    return text.getvalue()


def _inert(value: Any) -> Any:
    """A spreadsheet would run a name that starts like a formula."""
    return (
        f"'{value}"
        if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)
        else value
    )
