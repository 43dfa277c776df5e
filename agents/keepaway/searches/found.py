"""What a search returns."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Found:
    folder: Path
    file: Path  # A Q file with its positioning, or a takers file.
    hold_seconds_before: float
    hold_seconds: float  # On `sim`, with a seed that the search did not see.
    hours: float  # Of play, in all.
