"""Worlds whose fields are read in place, with no call, and whose arrays index only forwards."""

import operator
from collections.abc import Mapping
from functools import cache
from typing import Any

import numba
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

from grovegym.engine.compiler.layout import Field, WorldType, join, locate

_type_of = cache(numba.from_dtype)  # a record's takes a millisecond


class _ForwardArray(types.Array):  # type: ignore[misc]
    """An index never counts from its end, which spares a test of every index's sign."""

    def __init__(self, item: Any) -> None:
        super().__init__(item, 1, "C", name=f"forward_array({item})")


def register_world(world: type, fields: Mapping[str, Field]) -> None:
    type_callable(world)(lambda context: lambda own, shared: WorldType(world, fields))
    lower_builtin(world, types.Array, types.Array)(_construct)


class _WorldAttributes(AttributeTemplate):  # type: ignore[misc]
    key = WorldType

    def generic_resolve(self, world: WorldType, name: str) -> Any:
        if name not in world.fields:
            return None
        item = _type_of(world.fields[name].dtype)
        return _ForwardArray(item) if world.fields[name].is_array else item


def _construct(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    own, shared = (
        context.make_array(kind)(context, builder, argument).data
        for kind, argument in zip(signature.args, arguments, strict=True)
    )
    return join(builder, own, shared)


def _get_field(context: Any, builder: Any, world: WorldType, value: Any, name: str) -> Any:
    field = world.fields[name]
    start, length = locate(builder, value, field)
    item = _type_of(field.dtype)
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
infer_getattr(_WorldAttributes)
lower_getattr_generic(WorldType)(_get_field)
