"""What a rule's or a learner's objects, one for each keeper, remember.

Attributes that are all numbers and arrays are kept as arrays. Compiled code can work on those, and
they are safe to load. Anything else is pickled.
"""

import pickle
from collections.abc import Mapping, Sequence
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from keepaway.core.archive import Arrays

_PICKLED = "(pickled)"


def as_records(members: Sequence[Mapping[str, Any]]) -> NDArray[Any]:
    """A record for each keeper. Raises TypeError, with the reason, if they do not fit."""
    columns = {}
    for name, value in members[0].items():
        values: list[Any] = [member.get(name) for member in members]
        is_plain = all(
            isinstance(each, int | float | str | np.generic | np.ndarray) for each in values
        )
        if not is_plain or len({np.shape(each) for each in values}) > 1:
            raise TypeError(f"{name} is a {type(value).__name__}, and no number or fixed array")
        columns[name] = np.array(values)
    if any(member.keys() != columns.keys() for member in members):
        raise TypeError("its keepers have different attributes")
    layout = np.dtype([(name, each.dtype, each.shape[1:]) for name, each in columns.items()], True)
    if layout.hasobject:
        raise TypeError("it holds an array of objects")
    records = np.zeros(len(members), layout)
    for name, column in columns.items():
        records[name] = column
    return records


def update_from(members: Sequence[Any], columns: Mapping[str, NDArray[Any]]) -> None:
    for name, column in columns.items():
        for member, value in zip(members, column, strict=True):
            setattr(member, name, value.copy() if value.ndim else value.item())


def columns_of(records: NDArray[Any]) -> Arrays:
    return {name: records[name] for name in records.dtype.names or ()}


def shared_by(kind: type) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(kind).items()
        if not (name.startswith(("__", "_abc_")) or hasattr(value, "__get__"))
    }


def share(kind: type, shared: Mapping[str, Any]) -> None:
    for name, value in shared.items():
        setattr(kind, name, value)


def remember(members: Sequence[Any], kind: type) -> Arrays:
    """`kind` is the user's class, whose own attributes all keepers share."""
    shared = shared_by(kind)
    try:
        if not shared:
            return columns_of(as_records([vars(member) for member in members]))
    except TypeError:
        pass
    return {_PICKLED: np.frombuffer(cloudpickle.dumps((members, shared)), np.uint8)}


def recall(members: list[Any], kind: type, memory: Arrays) -> list[Any]:
    """New `members`, brought to where the remembered ones were."""
    if _PICKLED not in memory:
        update_from(members, memory)
        return members
    remembered, shared = pickle.loads(memory[_PICKLED].tobytes())
    share(kind, shared)
    return list(remembered)
