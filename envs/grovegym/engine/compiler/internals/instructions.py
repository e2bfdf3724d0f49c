"""The machine instructions behind the functions that are marked `@instruction`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable


def register_instruction(function: Callable[..., Any], *parameters: int) -> None:
    typer, lower, argument_types = _INSTRUCTIONS[function.__name__]
    type_callable(function)(typer)
    lower_builtin(function, *argument_types)(partial(lower, *parameters))


def _vector_at(context: Any, builder: Any, kind: Any, place: Any, vector: Any) -> Any:
    """A pointer to several items. `place` is an array, and the index of the first."""
    array, first = context.make_array(kind)(context, builder, place[0]), place[1]
    if context.enable_boundscheck:
        for index in (first, builder.add(first, first.type(vector.count - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [first]), vector.as_pointer())


def _scale_bytes(lanes: int, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    floats, bytes_ = ir.VectorType(ir.FloatType(), lanes), ir.VectorType(ir.IntType(8), lanes)
    source = _vector_at(context, builder, signature.args[2], arguments[2:4], bytes_)
    values = builder.sitofp(builder.load(source, align=1), floats)
    top = builder.insert_element(
        floats(None), builder.sitofp(arguments[4], floats.element), ir.IntType(32)(0)
    )
    top = builder.shuffle_vector(top, top, ir.VectorType(ir.IntType(32), lanes)(None))
    capped = builder.select(builder.fcmp_ordered("<", values, top), values, top)
    builder.store(
        builder.fmul(capped, builder.fdiv(floats([1.0] * lanes), top)),
        _vector_at(context, builder, signature.args[0], arguments[:2], floats),
        align=4,
    )
    return context.get_dummy_value()


def _store_pixels(
    channels: int, count: int, context: Any, builder: Any, signature: Any, arguments: Any
) -> Any:
    """In parts of 16 bytes, which take one shuffle each. LLVM would build others byte by byte."""
    size, byte, word = channels * count, ir.IntType(8), ir.IntType(32)
    address = _vector_at(
        context, builder, signature.args[0], arguments[:2], ir.VectorType(byte, size)
    )
    address = builder.bitcast(address, cgutils.voidptr_t)
    colour = builder.trunc(arguments[2], word)
    source = builder.insert_element(ir.VectorType(word, 4)(None), colour, word(0))
    source = builder.bitcast(source, ir.VectorType(byte, 16))
    for start in range(0, size, 16):
        # Numba's processors are all little-endian, so red is the third byte.
        order = [channels - 1 - at % channels for at in range(start, min(start + 16, size))]
        part = builder.shuffle_vector(source, source, ir.VectorType(word, len(order))(order))
        place = builder.bitcast(builder.gep(address, [word(start)]), part.type.as_pointer())
        builder.store(part, place, align=1)
    return context.get_dummy_value()


def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    address = builder.bitcast(builder.gep(array.data, [index]), cgutils.voidptr_t)
    for_reading, keep_close, is_data = map(cgutils.int32_t, (0, 3, 1))
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] + [cgutils.int32_t] * 3)
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, for_reading, keep_close, is_data])
    return context.get_dummy_value()


def _choose(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    if_true, if_false = (
        context.cast(builder, arguments[at], signature.args[at], signature.return_type)
        for at in (1, 2)
    )
    chosen = builder.select(arguments[0], if_true, if_false)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


def _seldom(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """LLVM can merge no branch that holds a piece of assembly, even an empty one."""
    with builder.if_then(arguments[0], likely=False):
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
    return arguments[0]


def _expecting(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The guess goes through empty assembly, or LLVM would put the equal value in its place."""
    guess, value = arguments
    hidden = builder.asm(ir.FunctionType(guess.type, [guess.type]), "", "=r,0", [guess], False)
    result = cgutils.alloca_once_value(builder, hidden)
    with builder.if_then(builder.icmp_signed("!=", guess, value)):
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
        builder.store(value, result)
    return builder.load(result)


def _fetch_and_add(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    counter = builder.gep(array.data, [arguments[1]])
    return builder.atomic_rmw("add", counter, arguments[2], "monotonic")


def _check_in(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Calls the Python function. If that raises, so does every kernel up to the entry."""
    python = context.get_python_api(builder)
    lock = python.gil_ensure()
    name = context.insert_const_string(builder.module, "grovegym.engine.stopping")
    module = python.import_module(name)
    result = cgutils.alloca_once_value(builder, python.get_null_object())
    with builder.if_then(cgutils.is_not_null(builder, module)):
        builder.store(python.call_method(module, "raise_if_cancelled"), result)
    python.decref(module)
    python.decref(builder.load(result))
    python.gil_release(lock)
    with builder.if_then(cgutils.is_null(builder, builder.load(result)), likely=False):
        context.call_conv.return_exc(builder)
    return context.get_dummy_value()


# By the function's name: its result's type, its instructions, and its arguments' types.
_INSTRUCTIONS: dict[str, tuple[Callable[..., Any], Callable[..., Any], tuple[Any, ...]]] = {
    "scale_bytes": (
        lambda context: lambda out, at, source, start, top: types.void,
        _scale_bytes,
        (types.Array, types.Integer, types.Array, types.Integer, types.Integer),
    ),
    "store_pixels": (
        lambda context: lambda pixels, at, value: types.void,
        _store_pixels,
        (types.Array, types.int64, types.int64),
    ),
    "prefetch": (
        lambda context: lambda items, index: types.void,
        _prefetch,
        (types.Array, types.Integer),
    ),
    "choose": (
        lambda context: lambda condition, first, second: context.unify_types(first, second),
        _choose,
        (types.Boolean, types.Number, types.Number),
    ),
    "seldom": (lambda context: lambda condition: types.boolean, _seldom, (types.Boolean,)),
    "expecting": (lambda context: lambda guess, value: types.int64, _expecting, (types.int64,) * 2),
    "raise_if_cancelled": (lambda context: lambda: types.void, _check_in, ()),
    "fetch_and_add": (
        lambda context: lambda counters, index, amount: types.int64,
        _fetch_and_add,
        (types.Array, types.Integer, types.Integer),
    ),
}
