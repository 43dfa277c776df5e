"""Reading the values of settings as users type them."""

import re
import tomllib
from pathlib import Path
from typing import Any

from keepaway.core.validation import suggest
from keepaway.learning.methods import METHODS, NAMED_TAKERS, RULES, names_code

MAX_MIX = 16
_RANGES = re.compile(r"\d{1,9}(-\d{1,9})?(,\d{1,9}(-\d{1,9})?)*")


def episode_ranges(record: str) -> list[range]:
    """The episodes that a list such as `1-3,50` names."""
    bounds = [[int(number) for number in part.split("-")] for part in record.split(",")]
    return [range(numbers[0], numbers[-1] + 1) for numbers in bounds]


def read_record(value: Any) -> str:
    text = re.sub(r"\s*([-,])\s*", r"\1", str(value).strip().lower())
    listed = _RANGES.fullmatch(text) and all(part and part[0] for part in episode_ranges(text))
    if not (listed or text in ("ends", "all", "none")):
        raise ValueError(f"give ends, all, none, or episodes such as 1-3,50; not {value!r}")
    return text


def read_method(name: str) -> str:
    if name not in METHODS:
        raise ValueError(f"there is no {name!r}; {suggest(name, METHODS)}")
    return name


def read_rule(name: str) -> str:
    if name.lower() not in RULES and not names_code(name):
        raise ValueError(f"there is no {name!r}, and it is no module:name; {suggest(name, RULES)}")
    return name if names_code(name) else name.lower()


def read_parameters(given: Any) -> Any:
    """From the command line they come as NAME=VALUE."""
    if not isinstance(given, list | tuple):
        return given
    parameters: dict[str, Any] = {}
    for pair in given:
        name, equals, text = (part.strip() for part in str(pair).partition("="))
        if not equals or name in parameters:
            raise ValueError(f"give each once, as NAME=VALUE; not {pair!r}")
        try:
            parameters[name] = tomllib.loads(f"value = {text.lower()}")["value"]
        except tomllib.TOMLDecodeError:
            parameters[name] = _number_or_word(text)
    return parameters


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def split_takers(text: str) -> list[str]:
    return [text] if Path(text).exists() else [name.strip() for name in text.split(",")]


def read_takers(given: Any) -> str:
    names = list(map(str, given)) if isinstance(given, list | tuple) else split_takers(str(given))
    if not (1 <= len(names) <= MAX_MIX and all(names)):
        raise ValueError(f"give 1 to {MAX_MIX} names or files, with commas between them")
    return ",".join(name.lower() if name.lower() in NAMED_TAKERS else name for name in names)
