"""A study's trials, curves and tests as CSV, with a column for every setting."""

import csv
import io
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from keepaway.studies.arms import Arm, Trial
from keepaway.studies.statistics import Study

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MOST_LEVELS = 300
_TEST_COLUMNS = (
    "table",
    "first",
    "first_source_hours",
    "second",
    "second_source_hours",
    "measure",
    "difference",
    "paired_seeds",
    "p",
    "corrected_p",
)


def trials_csv(studies: Sequence[Study]) -> str:
    records = []
    for study in studies:
        for measures in study.measures:
            for place, trial in enumerate(measures.arm.trials):
                own = {name: float(values[place]) for name, values in measures.by_seed.items()}
                start, final = trial.levels(np.array([study.window, study.hours]), study.window)
                is_frozen = study.is_frozen and measures.frozen is not None
                target, spent = (
                    own.get("target_hours"),
                    trial.settings.get("source_hours") or measures.arm.source_hours,
                )
                results = {
                    "played_episodes": len(trial.durations),
                    "start": start,
                    "final": final,
                    "frozen_start": own["start"] if is_frozen else None,
                    "frozen_final": own["final"] if is_frozen else None,
                    "frozen_area" if is_frozen else "area": own["area"],
                    "target_hours": target,
                    "total_hours": None if target is None or spent is None else target + spent,
                }
                records.append(_described(study, measures.arm, trial) | results)
    return as_csv(records)


def curves_csv(studies: Sequence[Study]) -> str:
    return as_csv(
        [
            described | {"curve": curve, "hour": hour, "hold_seconds": hold, "advice_rate": advice}
            for study in studies
            for measures in study.measures
            for trial in measures.arm.trials
            for described in [_described(study, measures.arm, trial)]
            for curve, hour, hold, advice in _points(study, trial)
        ]
    )


def _points(study: Study, trial: Trial) -> Iterator[tuple[str, float, float, float | None]]:
    """The windows of the learning curve do not overlap."""
    count = min(round(study.hours / study.window), _MOST_LEVELS)
    hours = np.linspace(study.window, study.hours, count)
    columns = hours, trial.levels(hours, study.window), trial.advice_rates(hours, study.window)
    for hour, hold, advice in zip(*columns, strict=True):
        yield "learning", hour, hold, advice
    for hour, hold in () if trial.frozen is None else trial.frozen:
        if hour <= study.hours:
            yield "frozen", hour, hold, None


def tests_csv(studies: Sequence[Study]) -> str:
    rows = (
        (study.title, first.name, first.source_hours, second.name, second.source_hours, *rest)
        for study in studies
        for first, second, *rest in study.differences
    )
    return as_csv([dict(zip(_TEST_COLUMNS, row, strict=True)) for row in rows], _TEST_COLUMNS)


def _described(study: Study, arm: Arm, trial: Trial) -> dict[str, Any]:
    return {
        "table": study.title,
        "row": arm.name,
        **arm.game,
        **trial.settings,
        "backend": arm.backend,
    }


def as_csv(records: Sequence[dict[str, Any]], columns: Sequence[str] = ()) -> str:
    names = list(dict.fromkeys([*columns, *(name for record in records for name in record)]))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, names))
    writer.writerows([_cell(record.get(name)) for name in names] for record in records)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return None if math.isnan(value) else float(value)
    # A spreadsheet would run a name that starts like a formula.
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value
