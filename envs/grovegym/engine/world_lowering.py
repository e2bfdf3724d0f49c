"""Teaches Numba a World class: in a kernel it is two pointers, and a field is a table look-up.

A tuple of arrays would do the same, but passes dozens of words to each kernel and compiles slowly.
"""

from collections.abc import Mapping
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

_TABLE_COLUMNS = 3  # is_shared, offset, length


class WorldType(types.Type):  # type: ignore[misc]
    def __init__(self, world: type, fields: Mapping[str, Any]) -> None:
        self.fields = fields
        super().__init__(f"{world.__module__}.{world.__qualname__}")


def make_compilable(world: type, fields: Mapping[str, Any]) -> None:
    """`fields` gives each name's position in the table, its dtype, and whether it is an array."""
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
        return types.Array(item, 1, "C") if world.fields[name].is_array else item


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
    start = builder.gep(builder.select(cgutils.is_true(builder, is_shared), shared, own), [offset])

    item = numba.from_dtype(field.dtype)
    if not field.is_array:
        return builder.bitcast(start, context.get_value_type(item))
    array = context.make_array(types.Array(item, 1, "C"))(context, builder)
    size = context.get_constant(types.intp, field.dtype.itemsize)
    populate_array(array, builder.bitcast(start, array.data.type), [length], [size], size, None)
    return array._getvalue()


register_model(WorldType)(_WorldModel)
infer_getattr(_WorldAttributes)
lower_getattr_generic(WorldType)(_get_field)
