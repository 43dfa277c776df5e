"""How an option is declared: as a model's field, with its type, its default and an `Option`.

The command line, the Python API, experiment files and a run's identity all read that declaration.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator
from pydantic.fields import FieldInfo

# What an option has to do with results:
#   game     Runs that differ in it are never compared.
#   row      They are compared, and never pooled. The default, so that no new option is overlooked.
#   file     Likewise, by what it names and not by its name.
#   seed     They are pooled.
#   budget   They are compared only over the same span.
#   none     It leaves the results alone.
Role = Literal["game", "row", "file", "seed", "budget", "none"]


@dataclass(frozen=True)
class Option:
    metavar: str = ""
    help: str = ""
    default: str | None = None  # In words, if the field's own default does not say it.
    role: Role = "row"
    only_with: str | None = None  # Without this, it has no effect and is refused.
    alias: str | None = None


def option_of(field: FieldInfo) -> Option:
    return next((note for note in field.metadata if isinstance(note, Option)), Option())


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"should be a number, not {value}")
    return value


Number = BeforeValidator(_number)
Word = BeforeValidator(lambda value: str(value).strip().lower())
PathName = Annotated[
    str, BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value)
]
