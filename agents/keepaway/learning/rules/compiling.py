"""Compiling a rule to a function that the compiled loop can call."""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import ir
from numba.core.errors import NumbaError
from numba.extending import intrinsic, is_jitted

from keepaway.core.chance import Chance
from keepaway.core.compiled import callback, kernel
from keepaway.core.records import allocate, as_array
from keepaway.learning.rules.calling import FAILED
from keepaway.learning.rules.situation import ADDED_REWARD, Situation

HOOKS = ("choose", "shape", "end")
_RETURNS = {"choose": types.Integer, "shape": types.Integer | types.Float, "end": types.Type}


class NotCompilableError(Exception):
    """Says why, and where in the user's code."""


@cache
def compile_built_in(code: Any, memory: np.dtype[Any]) -> Any:
    return _compile(code, memory, lambda _, function, __: kernel(function), code.__name__)


def compile_users(code: Any, memory: np.dtype[Any]) -> Any:
    """Never cached, since Numba freezes the globals that a rule reads."""
    return _compile(code, memory, _checked, None)


def _compile(
    code: Any, memory: np.dtype[Any], prepare: Callable[..., Any], cached_as: str | None
) -> Any:
    """A class's `self` is a record, and so are a function's parameters."""
    now, own = _situation_type(), numba.from_dtype(memory)
    if isinstance(code, type):
        hooks = [name for name in HOOKS if hasattr(code, name)]
        calling = _calling_class(
            **{name: prepare(name, getattr(code, name), (own, now)) for name in hooks}
        )
    else:
        calling = _calling_function(prepare("choose", code, (now, *map(own.typeof, own.fields))))
    return callback(calling, types.int64(now, own), cached_as)


@intrinsic  # type: ignore[untyped-decorator]
def _as_tuple(_: Any, record: Any) -> Any:
    kind = types.Tuple(list(map(record.typeof, record.fields)))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        fields = [
            context.get_getattr(record, name)(context, builder, record, values[0], name)
            for name in record.fields
        ]
        return context.make_tuple(builder, kind, fields)

    return kind(record), generate


def _calling_function(choose: Any) -> Callable[..., int]:
    def call(now: Situation, parameters: Any) -> int:
        arguments = (now,) + _as_tuple(parameters)  # noqa: RUF005 (Numba unpacks no tuple here)
        try:
            return 0 if now.lost else int(choose(*arguments))
        except Exception:
            return FAILED

    return call


@kernel
def _choose_as_usual(_: Any, now: Situation) -> int:
    return now.epsilon_greedy()


@kernel
def _nothing(_: Any, now: Situation) -> float:
    return 0.0


def _calling_class(
    choose: Any = _choose_as_usual, shape: Any = _nothing, end: Any = _nothing
) -> Callable[..., int]:
    def call(now: Situation, own: Any) -> int:
        try:
            now.notes[ADDED_REWARD] = shape(own, now)
            if not math.isfinite(now.notes[ADDED_REWARD]):
                return FAILED
            if not now.lost:
                return int(choose(own, now))
            end(own, now)
        except Exception:
            return FAILED
        return 0

    return call


def _checked(hook: str, function: Any, arguments: tuple[Any, ...]) -> Any:
    """Compiled so that it does what it would in Python, or not at all."""
    try:
        compiled = numba.njit(
            function.py_func if is_jitted(function) else function, boundscheck=True
        )
        compiled.compile(arguments)
    except Exception as error:  # Numba raises many kinds for what it does not support.
        raise NotCompilableError(_briefly(error)) from error
    (result,) = compiled.overloads.values()
    if not isinstance(result.signature.return_type, _RETURNS[hook]):
        raise NotCompilableError(f"{hook} may return {result.signature.return_type}")
    _refuse_truncation(result.type_annotation)
    return compiled


def _refuse_truncation(typed: Any) -> None:
    ranks: dict[type, int] = {types.Boolean: 0, types.Integer: 1, types.Float: 2}
    for block in typed.blocks.values():
        for setting in block.find_insts(ir.SetAttr):
            owner, value = typed.typemap[setting.target.name], typed.typemap[setting.value.name]
            if not isinstance(owner, types.Record):
                continue
            field = owner.typeof(setting.attr)
            if ranks.get(type(types.unliteral(value)), 0) > ranks.get(type(field), 2):
                raise NotCompilableError(
                    f"line {setting.loc.line} puts a {value} in {setting.attr}, which began as"
                    f" {field}: start it as 0.0"
                )


def _briefly(error: Exception) -> str:
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    lines = [
        line for line in text.splitlines() if line.strip() and not line.startswith("Failed in")
    ]
    place = re.search(r'File "(.*)", line (\d+)', text) if isinstance(error, NumbaError) else None
    cause = lines[0].strip()[:160] if lines else type(error).__name__
    return f"{place[1]}, line {place[2]}: {cause}" if place else cause


def _situation_type() -> Any:
    row, table, chance = np.zeros(1), np.zeros((1, 1)), as_array(allocate(Chance))[0]
    arrays = row, row, table, table, table.astype(np.int64), row
    return numba.typeof(Situation(*arrays, chance, 0, 0, 0.0, 0.0, 0.0, True, True))
