"""What the functions that report return."""

from dataclasses import dataclass
from pathlib import Path

from keepaway.runs.results import Run
from keepaway.studies.statistics import Study


@dataclass(frozen=True)
class Outcome:
    """Of the main job. Without a finished episode there is no study and no report."""

    target: Run
    study: Study | None  # The target beside our best method, plain SARSA and the hand-coded policy.
    report: Path | None
    verdict: str | None  # Whether transfer helped, in a sentence.


@dataclass(frozen=True)
class Comparison:
    studies: list[Study]  # One for each game and span.
    report: Path
    notes: list[str]  # On trials that were left out, or that failed.
    verdicts: list[str]  # For each study, whether transfer helped.
