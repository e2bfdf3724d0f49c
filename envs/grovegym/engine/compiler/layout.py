"""A World in compiled code: two pointers, with each field behind one of them.

A tuple of arrays would do the same, but passes dozens of words to each kernel and compiles slowly.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, register_model

_TABLE_COLUMNS = 3  # is_shared, offset, length


class Field(NamedTuple):
    position: int  # in the table
    dtype: np.dtype[Any]
    is_array: bool
    is_shared: bool | None  # None, here and below: only the table knows
    offset: int | None


class WorldType(types.Type):  # type: ignore[misc]
    def __init__(self, world: type, fields: Mapping[str, Field]) -> None:
        self.fields = fields
        super().__init__(f"{world.__module__}.{world.__qualname__}")


class _WorldModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, world: WorldType) -> None:
        super().__init__(manager, world, [("own", types.voidptr), ("shared", types.voidptr)])


register_model(WorldType)(_WorldModel)


def join(builder: Any, own: Any, shared: Any) -> Any:
    """Emits a world, from pointers to its two blocks of memory."""
    empty = ir.LiteralStructType([own.type, shared.type])(None)
    return builder.insert_value(builder.insert_value(empty, own, 0), shared, 1)


def locate(builder: Any, world: Any, field: Field) -> tuple[Any, Any]:
    """Emits a pointer to a field's first byte, and its length in items."""
    word = ir.IntType(64)
    own, shared = builder.extract_value(world, 0), builder.extract_value(world, 1)
    table = builder.bitcast(shared, word.as_pointer())
    is_shared, offset, length = (
        builder.load(builder.gep(table, [word(field.position * _TABLE_COLUMNS + column)]))
        for column in range(_TABLE_COLUMNS)
    )
    for load in (is_shared, offset, length):
        # The table never changes, so the optimiser may lift these out of loops.
        load.set_metadata("invariant.load", builder.module.add_metadata([]))
    if field.is_shared is not None:
        is_shared = word(int(field.is_shared))
    if field.offset is not None:
        offset = word(field.offset)
    block = builder.select(builder.icmp_unsigned("!=", is_shared, word(0)), shared, own)
    return builder.gep(block, [offset]), length
