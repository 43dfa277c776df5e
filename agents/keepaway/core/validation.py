"""Checking what users write, with one clear line for the first fault."""

import difflib
import re
import tomllib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from keepaway.core.errors import InputError
from keepaway.core.files import check_format, read_text

MAX_TOML_MEGABYTES = 2


def suggest(word: str, choices: Iterable[str]) -> str:
    names = list(choices)
    close = difflib.get_close_matches(word.lower(), names, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(names)}"


def refuse_unknown(keys: Iterable[str], known: Collection[str]) -> None:
    for key in keys:
        if key not in known:
            raise InputError(f"unknown key {key!r}; {suggest(key, known)}")


class Checked(BaseModel):
    """A frozen model that refuses unknown keys, NaN and infinity."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _name_the_right_key(cls, values: Any) -> Any:
        refuse_unknown(values if isinstance(values, Mapping) else (), cls.model_fields)
        return values

    @classmethod
    def check(cls, values: Mapping[str, Any], origin: object = None) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
        steps = [f"#{step + 1}" if isinstance(step, int) else step for step in fault["loc"]]
        cause = fault["msg"].removeprefix("Value error, ").replace("Field required", "is missing")
        if fault["type"] not in ("value_error", "missing"):
            cause = f"{cause.removeprefix('Input ')}, not {fault['input']!r:.60}"
        raise InputError(": ".join(str(part) for part in (origin, " ".join(steps), cause) if part))


def read_toml(path: Path, version: int) -> dict[str, Any]:
    """The file's keys, less its optional `format`."""
    text = read_text(path, MAX_TOML_MEGABYTES)
    try:
        values = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        # The line as Python shows it, since the fault may be a character that cannot be seen.
        at = re.search(r"at line (\d+)", str(error))
        line = f": {text.split(chr(10))[int(at[1]) - 1]!r:.60}" if at else ""
        raise InputError(f"{path}: not valid TOML: {error}{line}") from None
    check_format(path, values.pop("format", 1), version)
    return values
