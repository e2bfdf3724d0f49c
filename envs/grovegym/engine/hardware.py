"""What the processor can do and Numba cannot ask for."""

from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable
from numpy.typing import NDArray

from grovegym.engine.records import Array

Number = TypeVar("Number", int, float)

LANES = 8
CACHE_LINE = 64  # bytes


def scale_bytes(
    out: NDArray[np.float32], at: int, source: Array[int], start: int, top: int
) -> None:
    """Writes LANES int8s from `source[start]` to `out[at]` as shares of `top`, capped at 1."""
    capped = np.minimum(np.asarray(source[start : start + LANES]), top)
    out[at : at + LANES] = capped * np.float32(1 / top)


def _lower_scale_bytes(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    def vector_at(position: int, item: Any) -> Any:
        array = context.make_array(signature.args[position])(context, builder, arguments[position])
        first = arguments[position + 1]
        if context.enable_boundscheck:
            for index in (first, builder.add(first, first.type(LANES - 1))):
                cgutils.do_boundscheck(context, builder, index, array.nitems)
        return builder.bitcast(
            builder.gep(array.data, [first]), ir.VectorType(item, LANES).as_pointer()
        )

    floats = ir.VectorType(ir.FloatType(), LANES)
    values = builder.sitofp(builder.load(vector_at(2, ir.IntType(8)), align=1), floats)
    top = builder.insert_element(
        floats(None), builder.sitofp(arguments[4], floats.element), ir.IntType(32)(0)
    )
    top = builder.shuffle_vector(top, top, ir.VectorType(ir.IntType(32), LANES)(None))
    capped = builder.select(builder.fcmp_ordered("<", values, top), values, top)
    builder.store(
        builder.fmul(capped, builder.fdiv(floats([1.0] * LANES), top)),
        vector_at(0, floats.element),
        align=4,
    )
    return context.get_dummy_value()


type_callable(scale_bytes)(lambda context: lambda out, at, source, start, top: types.void)
lower_builtin(scale_bytes, types.Array, types.Integer, types.Array, types.Integer, types.Integer)(
    _lower_scale_bytes
)


def prefetch(items: Array[Any], index: int) -> None:
    """Starts to load an item into the cache. It changes nothing, and any index is safe."""


def _lower_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    address = builder.bitcast(builder.gep(array.data, [index]), cgutils.voidptr_t)
    for_reading, keep_close, is_data = map(cgutils.int32_t, (0, 3, 1))
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] + [cgutils.int32_t] * 3)
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, for_reading, keep_close, is_data])
    return context.get_dummy_value()


type_callable(prefetch)(lambda context: lambda items, index: types.void)
lower_builtin(prefetch, types.Array, types.Integer)(_lower_prefetch)


def choose(condition: bool, if_true: Number, if_false: Number) -> Number:
    """A conditional with no branch, for a condition that the processor could not predict."""
    return if_true if condition else if_false


def _lower_choose(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    if_true, if_false = (
        context.cast(builder, arguments[at], signature.args[at], signature.return_type)
        for at in (1, 2)
    )
    chosen = builder.select(arguments[0], if_true, if_false)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


type_callable(choose)(
    lambda context: lambda condition, if_true, if_false: context.unify_types(if_true, if_false)
)
lower_builtin(choose, types.Boolean, types.Number, types.Number)(_lower_choose)


def fetch_and_add(counters: NDArray[np.int64], index: int, amount: int) -> int:
    """Returns the old value. Compiled, it is one step that no other thread can come between."""
    counters[index] += amount
    return int(counters[index] - amount)


def _lower_fetch_and_add(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    counter = builder.gep(array.data, [arguments[1]])
    return builder.atomic_rmw("add", counter, arguments[2], "monotonic")


type_callable(fetch_and_add)(lambda context: lambda counters, index, amount: types.int64)
lower_builtin(fetch_and_add, types.Array, types.Integer, types.Integer)(_lower_fetch_and_add)
