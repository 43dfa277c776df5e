"""Picking the best of each method's rows, on seeds that are not reported."""

from collections.abc import Sequence

from keepaway.studies.experiment import Tuning
from keepaway.studies.jobs import RowJobs
from keepaway.studies.statistics import Study


def best_rows(rows: Sequence[RowJobs], tried: Sequence[Study], tuning: Tuning) -> list[RowJobs]:
    """A group whose rows all failed is left out."""
    measured = {each.arm.row: each for study in tried for each in study.measures}
    best: dict[tuple[str, str], tuple[float, RowJobs]] = {}
    for number, row in enumerate(rows):
        game = str(row.jobs[0].identity.game)
        if measures := measured.get(number):
            score = float(measures.by_seed[row.entry.by or tuning.by].mean())
            if (row.group, game) not in best or score > best[row.group, game][0]:
                best[row.group, game] = score, row
    return [row for _, row in best.values()]
