"""A rule with its parameters, ready to be played."""

import inspect
import logging
from annotationlib import Format
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from numba.extending import is_jitted

from keepaway.core.errors import InputError, users_code
from keepaway.core.validation import suggest
from keepaway.learning.methods import RULES
from keepaway.learning.rules import built_in
from keepaway.learning.rules.compiling import (
    HOOKS,
    NotCompilableError,
    compile_built_in,
    compile_users,
)
from keepaway.learning.rules.memory import as_records
from keepaway.learning.rules.situation import Situation

_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


@dataclass(frozen=True)
class Rule:
    name: str  # One of RULES, or module:name.
    code: Any  # A function, or a class with `choose` or `shape`.
    parameters: Mapping[str, Any] = field(default_factory=dict)  # All of them, in order.
    plain_python: bool = False

    @classmethod
    def of(cls, name: str, code: Any, given: Mapping[str, Any], plain_python: bool = False) -> Self:
        """`code` is None for a built-in rule."""
        code = code or getattr(built_in, RULES[name])
        is_class = isinstance(code, type)
        if is_class and not (hasattr(code, "choose") or hasattr(code, "shape")):
            raise InputError(f"the rule {name} needs a choose method, a shape method, or both")
        if not (is_class or inspect.isfunction(code) or is_jitted(code)):
            raise InputError(f"the rule {name} must be a function or a class")
        parameters = bind_parameters(f"the rule {name}", code, given, skipped=int(not is_class))
        return cls(name, code, parameters, plain_python)

    def __getstate__(self) -> dict[str, Any]:
        """Compiled code belongs to one process."""
        return {name: value for name, value in vars(self).items() if name != "compiled"}

    @property
    def title(self) -> str:
        return f"the rule {self.name}"

    @property
    def is_class(self) -> bool:
        return isinstance(self.code, type)

    def members(self, keepers: int) -> list[Any]:
        """An object for each keeper, with `choose` or `shape`."""
        if not self.is_class:
            return [_Function(self.code, self.parameters)] * keepers
        with users_code(self.title):
            return [self.code(**self.parameters) for _ in range(keepers)]

    def freeze(self, members: list[Any]) -> None:
        """A rule needs no telling: its situation says that it is not learning."""

    def attributes(self, member: Any) -> Mapping[str, Any]:
        return vars(member) if self.is_class else self.parameters

    @cached_property
    def compiled(self) -> tuple[Any, Any] | None:
        """The function and the layout of its memory; or None if it runs in plain Python."""
        if self.plain_python:
            return None
        (member,) = self.members(1)
        try:
            layout = _layout(self, member)
            if self.name in RULES:
                return compile_built_in(self.code, layout), layout
            return compile_users(self.code, layout), layout
        except NotCompilableError as error:
            functions = [self.code, *(getattr(self.code, hook, None) for hook in HOOKS)]
            if any(map(is_jitted, functions)):  # Then compiling it is what the user asked for.
                with users_code(self.title):
                    raise
            logging.getLogger(__name__).warning(
                "The rule %s runs in plain Python, which is slower: %s", self.name, error
            )
            return None


def _layout(rule: Rule, member: Any) -> Any:
    try:
        return as_records([rule.attributes(member)]).dtype
    except TypeError as error:
        raise NotCompilableError(error) from None


class _Function:
    def __init__(self, function: Any, parameters: Mapping[str, Any]) -> None:
        self._function, self._parameters = getattr(function, "py_func", function), parameters

    def choose(self, now: Situation) -> Any:
        return self._function(now, **self._parameters)


def bind_parameters(
    title: str, code: Any, given: Mapping[str, Any], skipped: int
) -> dict[str, Any]:
    """Its parameters after the first `skipped`, each as given or else at its default."""
    listed = list(inspect.signature(code, annotation_format=Format.STRING).parameters.values())
    if len(listed) < skipped:
        raise InputError(f"{title} must take an argument, the situation")
    known = {each.name: each.default for each in listed[skipped:] if each.kind in _BY_NAME}
    if not any(each.kind == each.VAR_KEYWORD for each in listed):
        for name in sorted(given.keys() - known.keys()):
            hint = suggest(name, known) if known else "it takes none"
            raise InputError(f"{title} has no parameter {name!r}; {hint}")
    bound = known | {name: _like(known.get(name), title, name, given[name]) for name in given}
    for name, value in bound.items():
        if value is inspect.Parameter.empty:
            raise InputError(f"{title} needs its parameter {name}: give --param {name}=VALUE")
    return bound


def _like(default: Any, title: str, name: str, value: Any) -> Any:
    if type(default) is float and type(value) is int:
        return float(value)
    kinds = {bool: "true or false", int: "a number", float: "a number"}
    if type(default) in kinds and kinds[type(default)] != kinds.get(type(value)):
        raise InputError(f"{title} takes {kinds[type(default)]} for {name}, not {value!r}")
    return value
