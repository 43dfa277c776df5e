"""How the compiled loop calls a rule: by its address, so that no rule has the loop compiled anew.

A compiled rule takes a `Situation` and the address of its keeper's memory. A rule or a source in
plain Python takes nothing, and reads the agent's arrays itself.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from keepaway.core.records import Record

FAILED = -1  # In place of an action.


class Hooks(Record):
    """Addresses hold for one process, so these are never saved. 0 means that there is none."""

    rule: int
    memory: int
    memory_stride: int  # From one keeper's to the next.
    source: int
    tactics: int
    failed: bool


class Moment(Record):
    """The last fields of a `Situation`, in its order."""

    keeper: int
    step: int
    reward: float
    hours: float
    epsilon: float
    learning: bool
    lost: bool


@intrinsic  # type: ignore[untyped-decorator]
def call_at(_: Any, address: Any, arguments: Any) -> Any:
    """Call the C function at `address` with a tuple of arguments. It returns a whole number."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = [builder.extract_value(values[1], place) for place in range(len(arguments))]
        kind = ir.FunctionType(ir.IntType(64), [value.type for value in given])
        return builder.call(builder.inttoptr(values[0], kind.as_pointer()), given)

    return types.int64(types.int64, arguments), generate
