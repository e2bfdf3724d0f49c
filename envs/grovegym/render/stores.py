"""Writes several pixels in one instruction, which Numba would not do for three bytes a pixel."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from grovegym.engine.records import Bytes


def pixel_store(channels: int, count: int) -> Callable[[Bytes, int, int], None]:
    """A kernel that writes `count` pixels of one value, 0xRRGGBB or a grey, from a byte onwards."""

    def store(pixels: Bytes, at: int, value: int) -> None:
        pixels[at : at + channels * count] = list(int(value).to_bytes(8)[-channels:]) * count

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        at, value, length = arguments[1], arguments[2], channels * count
        if context.enable_boundscheck:
            for index in (at, builder.add(at, at.type(length - 1))):
                cgutils.do_boundscheck(context, builder, index, array.nitems)
        # Numba's processors are all little-endian, so red is the third byte.
        source = builder.bitcast(value, ir.VectorType(ir.IntType(8), 8))
        order = ir.VectorType(cgutils.int32_t, length)(list(range(channels))[::-1] * count)
        run = builder.shuffle_vector(source, source, order)
        address = builder.bitcast(builder.gep(array.data, [at]), run.type.as_pointer())
        builder.store(run, address, align=1)
        return context.get_dummy_value()

    type_callable(store)(lambda context: lambda pixels, at, value: types.void)
    lower_builtin(store, types.Array, types.int64, types.int64)(lower)
    return store
