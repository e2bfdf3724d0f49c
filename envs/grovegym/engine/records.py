"""Records: an annotated class gives both the checker's types and the layout in memory."""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, Protocol, Self, TypeVar, cast, get_type_hints, overload

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
Bytes = NDArray[np.uint8]

# Narrow fields, for arrays that are long. Arithmetic on them is still done in 64 bits.
Int8 = Annotated[int, np.int8]
Int16 = Annotated[int, np.int16]
Int32 = Annotated[int, np.int32]
Float32 = Annotated[float, np.float32]

_SCALARS = {int: np.int64, float: np.float64, bool: np.bool_}


class Record:
    """Declares fields: int, float, bool, a NumPy scalar or a Record. It is never instantiated.

    A field may also be a `Settings` class. It then holds that class's ints, floats and bools.
    """


class Array(Protocol[Item]):
    """To the type checker, a one-dimensional NumPy array of `Item`."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Item]: ...
    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __setitem__(self, index: int, value: Item) -> None: ...


@cache
def dtype_of(declared: Any) -> np.dtype[Any]:
    """For a Record, a dtype whose items have their fields as attributes, in Python too."""
    dtype = _dtype(declared)
    return np.dtype((np.record, dtype)) if dtype.names else dtype


def _dtype(declared: Any) -> np.dtype[Any]:
    if isinstance(declared, np.dtype):
        return declared
    if hasattr(declared, "__metadata__"):
        return _dtype(declared.__metadata__[0])
    if issubclass(declared, Record):
        hints = get_type_hints(declared, include_extras=True)
    elif hasattr(declared, "model_fields"):
        hints = fields_of_type(declared, *_SCALARS)
    else:
        return np.dtype(_SCALARS.get(declared, declared))
    # From Python, an attribute such as `size` or `data` would hide the field of that name.
    if hidden := [name for name in hints if hasattr(np.record, name)]:
        raise TypeError(f"{declared.__name__}: NumPy reserves the field name {hidden[0]!r}")
    return np.dtype([(name, _dtype(hint)) for name, hint in hints.items()], align=True)


def fields_of_type(model: Any, *types: type) -> dict[str, type]:
    """The fields of a `Settings` class that have one of these types, in order."""
    fields = model.model_fields.items()
    return {name: field.annotation for name, field in fields if field.annotation in types}


def blank(record: type[Item], length: int) -> Array[Item]:
    """An array of that many records, with every field zero."""
    return cast(Array[Item], np.zeros(length, dtype_of(cast(Any, record))))


def fill(record: Record, **values: object) -> None:
    """Sets fields from Python. Plain assignment would accept a mistyped name silently."""
    for name, value in values.items():
        cast(Any, record)[name] = value


def copy_fields(record: Record, source: object) -> None:
    """Sets each field of `record` from the attribute of that name on `source`."""
    fill(record, **{name: getattr(source, name) for name in cast(Any, record).dtype.names})
