"""How large a search is."""

from typing import Annotated, Self

from pydantic import Field as Limits
from pydantic import model_validator

from keepaway.core.options import Number, Option
from keepaway.core.validation import Checked

MAX_CANDIDATES = 500_000


class Plan(Checked):
    generations: Annotated[int, Limits(ge=1), Number, Option("N", "The budget.")] = 60
    population: Annotated[int, Limits(ge=4), Number, Option("N", "Candidates in each.")] = 48
    candidate_hours: Annotated[
        float, Limits(ge=0.001, le=100), Number, Option("H", "For which each candidate plays.")
    ] = 0.25
    spread: Annotated[
        float, Limits(gt=0, le=10), Number, Option("X", "Of the first candidates' weights.")
    ] = 0.4

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.generations * self.population > MAX_CANDIDATES:
            raise ValueError(f"a search has at most {MAX_CANDIDATES:,} candidates in all")
        return self
