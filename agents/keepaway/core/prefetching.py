"""Asking the processor for memory ahead of its use."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_READ, _KEEP_CLOSE, _DATA = (ir.IntType(32)(flag) for flag in (0, 3, 1))


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, row: Any, index: Any) -> Any:
    """A hint that `row[index]` is about to be used. An index beyond the row does no harm."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first = context.make_array(row)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(first, [values[1]]), cgutils.voidptr_t)
        given = [address, _READ, _KEEP_CLOSE, _DATA]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in given])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), given
        )

    return types.void(row, types.int64), generate
