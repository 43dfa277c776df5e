"""State that compiled code shares with Python, declared as annotated classes.

A `Record` subclass is never instantiated. It describes a NumPy structured type, which compiled
code passes as one pointer and a checkpoint saves as one array. `Annotated[list[T], n]` is a
fixed array of n.
"""

import math
from functools import cache
from typing import Annotated, Any, cast, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import DTypeLike, NDArray

type Floats = NDArray[np.float64]
type Singles = NDArray[np.float32]
type Integers = NDArray[np.int64]
type Bytes = NDArray[np.uint8]

_CACHE_LINE = 64


class Record:
    """Base of the record layouts."""


def allocate[Layout: Record](layout: type[Layout], count: int = 1) -> list[Layout]:
    """An array of zeroed records, to hand to compiled code."""
    return cast(list[Layout], aligned_zeros((count,), _dtype(cast(type, layout))))


def aligned_zeros(shape: tuple[int, ...], kind: DTypeLike) -> NDArray[Any]:
    """They begin at a cache line: to store a vector across two lines is slow."""
    size = math.prod(shape) * np.dtype(kind).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, kind, memory, -memory.ctypes.data % _CACHE_LINE)


def view[Layout: Record](records: list[Layout], index: int = 0) -> Layout:
    """One record of an array, with fields that Python can read and write as attributes."""
    return cast(Layout, as_array(records).view(np.recarray)[index])


def as_array(field: object) -> NDArray[Any]:
    """The NumPy array that a record's list field, or a list of records, really is."""
    return np.asarray(field)


@cache
def _dtype(layout: type) -> np.dtype[Any]:
    if not issubclass(layout, Record):
        return np.dtype(np.int64 if layout is int else layout)
    fields = []
    for name, hint in get_type_hints(layout, include_extras=True).items():
        element, *shape = get_args(hint) if get_origin(hint) is Annotated else (hint,)
        for _ in shape:
            (element,) = get_args(element)
        fields.append((name, _dtype(element), tuple(shape)))
    return np.dtype(fields, align=True)
