"""Compiles through Numba's public and extension APIs alone, and so on any version of it."""

from collections.abc import Callable, Mapping
from functools import cache
from types import FunctionType
from typing import Any

import numba
from llvmlite import ir
from numba import carray, types
from numba.extending import intrinsic, overload, overload_attribute

from grovegym.engine.compiler.digest import CodeDigest
from grovegym.engine.compiler.layout import Field, WorldType, join, locate
from grovegym.engine.compiler.notices import Compilation, announce

_OPTIONS = {"error_model": "numpy"}  # no fastmath: results must match the originals to the last bit


def register_kernel(function: Callable[..., Any], always_inline: bool) -> None:
    options = _OPTIONS | {"forceinline": always_inline}
    overload(function, jit_options=options, strict=False)(
        lambda *given, **named: _named_after_code(function)
    )


def _named_after_code(function: Any) -> Any:
    """Or else loops cached by two processes could hold different closures under one symbol."""
    if not function.__closure__:
        return function
    copy = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    copy.__qualname__ = f"{function.__name__}_{CodeDigest(function)}"
    return copy


def register_instruction(function: Callable[..., Any], *parameters: int) -> None:
    """Each is compiled as it is written, except one that is atomic and one that calls Python."""
    if function.__name__ == "fetch_and_add":
        overload(function, strict=False)(lambda counters, index, amount: _fetch_and_add)
    elif function.__name__ == "raise_if_cancelled":
        overload(function)(lambda: _in_python(function))
    else:
        register_kernel(function, always_inline=True)


def _in_python(function: Callable[[], None]) -> Callable[[], None]:
    def call() -> None:
        with numba.objmode():
            function()

    return call


def _fetch_and_add(counters: Any, index: int, amount: int) -> Any:
    return _add_atomically(counters[index:].ctypes.data, amount)


@intrinsic  # type: ignore[untyped-decorator]
def _add_atomically(typing_context: Any, address: Any, amount: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        counter = builder.inttoptr(arguments[0], ir.IntType(64).as_pointer())
        return builder.atomic_rmw("add", counter, arguments[1], "monotonic")

    return types.int64(types.uintp, types.int64), emit


def register_world(world: type, fields: Mapping[str, Field]) -> None:
    def emit(context: Any, builder: Any, signature: Any, addresses: Any) -> Any:
        pointer = context.get_value_type(types.voidptr)
        return join(builder, *(builder.inttoptr(address, pointer) for address in addresses))

    signature = WorldType(world, fields)(types.uintp, types.uintp)
    at = intrinsic(lambda typing_context, own, shared: (signature, emit))

    def construct(own: Any, shared: Any) -> Any:
        return at(own.ctypes.data, shared.ctypes.data)

    overload(world, strict=False)(lambda own, shared: construct)
    for name in fields:
        _register_field(name)


@cache
def _register_field(name: str) -> None:
    """Once for all the worlds that have a field of this name."""
    overload_attribute(WorldType, name, strict=False)(
        lambda world: _field_reader(world, name) if name in world.fields else None
    )


def _field_reader(world_type: WorldType, name: str) -> Callable[[Any], Any]:
    field = world_type.fields[name]
    item = numba.from_dtype(field.dtype)
    start_type = types.CPointer(item) if field.is_array else item
    signature = types.Tuple([start_type, types.int64])(world_type)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start, length = locate(builder, arguments[0], field)
        start = builder.bitcast(start, context.get_value_type(start_type))
        return context.make_tuple(builder, signature.return_type, [start, length])

    find = intrinsic(lambda typing_context, world: (signature, emit))

    def read_array(world: Any) -> Any:
        start, length = find(world)
        return carray(start, length)

    def read_record(world: Any) -> Any:
        return find(world)[0]

    reader = read_array if field.is_array else read_record
    reader.__qualname__ = f"read_{name}"  # its symbol, which must differ from other fields'
    return reader


def entry(function: Callable[..., Any], compilation: Compilation) -> Any:
    files = compilation.files
    dispatcher = numba.njit(nogil=True, cache=files is not None, **_OPTIONS)(function)
    sealed = 0  # how many signatures the checksum covers

    def call(*arguments: Any) -> Any:
        nonlocal sealed
        if not (sealed or (files and files.was_whole)):
            announce(compilation)
        try:
            result = dispatcher(*arguments)
        except OSError:  # from writing the cache: the code is compiled, and has not yet run
            return dispatcher(*arguments)
        if len(dispatcher.signatures) > sealed:
            sealed = len(dispatcher.signatures)
            if files and dispatcher.stats.cache_misses:
                files.seal()
        return result

    return call
