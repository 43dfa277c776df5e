"""A study's measures as rows: for people, as CSV and as JSON."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

from keepaway.studies.statistics import Estimate, Measures, Study

FORMAT = 1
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
    if study.threshold is not None:
        text += f" The threshold is {study.threshold:.2f} s ({printable(study.threshold_origin)})."
        if any(measures.reached != len(measures.arm.trials) for measures in study.measures):
            text += " A trial that never reached it counts as its whole length; see ≥ and ≤."
    if any(len(measures.arm.trials) > 1 for measures in study.measures):
        text += " Brackets hold 95% bootstrap intervals over seeds."
    return text


def readable_rows(study: Study) -> list[list[str]]:
    """The headings, then a row for each arm. Columns with nothing to say are left out."""
    rows = [["Method", "Backend", "Source (h)", "Seeds", "Reached", *_ESTIMATES.values()]]
    for measures in study.measures:
        arm, seeds = measures.arm, len(measures.arm.trials)
        rows.append(
            [
                printable(arm.name),
                printable(arm.backend),
                f"{arm.source_hours:g}" if arm.source_hours else "",
                str(seeds),
                "" if measures.reached is None else f"{measures.reached}/{seeds}",
                *(_readable(measures, name) for name in _ESTIMATES),
            ]
        )
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return [list(row) for row in zip(*columns, strict=True)]


def _readable(measures: Measures, name: str) -> str:
    estimate: Estimate | None = getattr(measures, name)
    if estimate is None:
        return ""
    bound = ""
    if measures.reached != len(measures.arm.trials):
        bound = "≥" if name.endswith("hours") else "≤" if name.endswith("speed_up") else ""
    places = 0 if abs(estimate.mean) >= 100 else 1 if abs(estimate.mean) >= 10 else 2
    mean, low, high = (f"{value or 0:.{places}f}" for value in estimate)
    return bound + mean + ("" if estimate.low is None else f" [{low}, {high}]")


def _records(study: Study) -> list[dict[str, Any]]:
    records = []
    for measures in study.measures:
        arm = measures.arm
        record = {
            "task": study.task,
            "method": arm.name,
            "backend": arm.backend,
            "source_hours": arm.source_hours,
            "hours": arm.hours,
            "seeds": len(arm.trials),
            "window_hours": study.window,
            "threshold_seconds": study.threshold,
            "reached": measures.reached,
        }
        for name in _ESTIMATES:
            values = getattr(measures, name) or (None, None, None)
            record |= zip((name, f"{name}_low", f"{name}_high"), values, strict=True)
        records.append(record)
    return records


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
