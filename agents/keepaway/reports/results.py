"""A study's measures as CSV and as JSON."""

import json
from collections.abc import Sequence
from typing import Any

from keepaway.reports.tidy import as_csv
from keepaway.runs.identity import settings_in_role
from keepaway.studies.arms import Arm
from keepaway.studies.measures import Measures
from keepaway.studies.statistics import Study

FORMAT = 2
_ESTIMATES = (
    "start",
    "jump_start",
    "final",
    "area",
    "frozen_start",
    "frozen_final",
    "target_hours",
    "total_hours",
    "target_speed_up",
    "total_speed_up",
    "transfer_speed_up",
)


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
