"""Teaches Numba a World class: in a kernel it is two pointers, and a field lies behind one.

A tuple of arrays would do the same, but passes dozens of words to each kernel and compiles slowly.
"""

import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)
from numba.np.arrayobj import populate_array

_TABLE_COLUMNS = 3  # is_shared, offset, length


class Field(NamedTuple):
    position: int  # in the table
    dtype: np.dtype[Any]
    is_array: bool
    is_shared: bool | None  # None, here and below: only the table knows
    offset: int | None


class _ForwardArray(types.Array):  # type: ignore[misc]
    """An index never counts from its end, which spares a test of every index's sign."""

    def __init__(self, item: Any) -> None:
        super().__init__(item, 1, "C", name=f"forward_array({item})")


class WorldType(types.Type):  # type: ignore[misc]
    def __init__(self, world: type, fields: Mapping[str, Field]) -> None:
        self.fields = fields
        super().__init__(f"{world.__module__}.{world.__qualname__}")


def make_compilable(world: type, fields: Mapping[str, Field]) -> None:
    type_callable(world)(lambda context: lambda own, shared: WorldType(world, fields))
    lower_builtin(world, types.Array, types.Array)(_construct)


class _WorldModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, world: WorldType) -> None:
        super().__init__(manager, world, [("own", types.voidptr), ("shared", types.voidptr)])


class _WorldAttributes(AttributeTemplate):  # type: ignore[misc]
    key = WorldType

    def generic_resolve(self, world: WorldType, name: str) -> Any:
        if name not in world.fields:
            return None
        item = numba.from_dtype(world.fields[name].dtype)
        return _ForwardArray(item) if world.fields[name].is_array else item


def _construct(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    world = cgutils.create_struct_proxy(signature.return_type)(context, builder)
    world.own, world.shared = (
        context.make_array(kind)(context, builder, argument).data
        for kind, argument in zip(signature.args, arguments, strict=True)
    )
    return world._getvalue()


def _get_field(context: Any, builder: Any, world: WorldType, value: Any, name: str) -> Any:
    field = world.fields[name]
    own, shared = builder.extract_value(value, 0), builder.extract_value(value, 1)
    table = builder.bitcast(shared, context.get_value_type(types.int64).as_pointer())
    is_shared, offset, length = (
        builder.load(cgutils.gep(builder, table, field.position * _TABLE_COLUMNS + column))
        for column in range(_TABLE_COLUMNS)
    )
    for load in (is_shared, offset, length):
        # The table never changes, so the optimiser may lift these out of loops.
        load.set_metadata("invariant.load", builder.module.add_metadata([]))
    if field.is_shared is not None:
        is_shared = is_shared.type(int(field.is_shared))
    if field.offset is not None:
        offset = offset.type(field.offset)
    start = builder.gep(builder.select(cgutils.is_true(builder, is_shared), shared, own), [offset])

    item = numba.from_dtype(field.dtype)
    if not field.is_array:
        return builder.bitcast(start, context.get_value_type(item))
    array = context.make_array(_ForwardArray(item))(context, builder)
    size = context.get_constant(types.intp, field.dtype.itemsize)
    populate_array(array, builder.bitcast(start, array.data.type), [length], [size], size, None)
    return array._getvalue()


def _with_unsigned_index(operation: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, index, *value = signature.args
        plain = signature.replace(args=(types.Array(array.dtype, 1, "C"), types.uintp, *value))
        unsigned = context.cast(builder, arguments[1], index, types.intp)
        return context.get_function(operation, plain)(
            builder, (arguments[0], unsigned, *arguments[2:])
        )

    return lower


def _copy_record(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Numba's own assignment can fall apart into single bytes."""
    array, index, record = signature.args
    target = context.get_function(operator.getitem, record(array, index))(builder, arguments[:2])
    size = context.get_constant(types.intp, record.size)
    cgutils.raw_memmove(builder, target, arguments[2], size, 1)
    return context.get_dummy_value()


register_model(_ForwardArray)(models.ArrayModel)
lower_builtin(operator.getitem, _ForwardArray, types.Integer)(
    _with_unsigned_index(operator.getitem)
)
lower_builtin(operator.setitem, _ForwardArray, types.Integer, types.Any)(
    _with_unsigned_index(operator.setitem)
)
lower_builtin(operator.setitem, _ForwardArray, types.Integer, types.Record)(_copy_record)
register_model(WorldType)(_WorldModel)
infer_getattr(_WorldAttributes)
lower_getattr_generic(WorldType)(_get_field)
