"""A world: typed views into one env's own memory and into the memory that all envs share.

A table at the head of the shared memory says where each field lies and how long it is. Sizes are
therefore data: a longer level or a larger board never recompiles, and costs only what it needs.
Records come before arrays, so that kernels find them at fixed offsets without the table.
"""

import copy
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from grovegym.engine.compiler.choice import COMPILER
from grovegym.engine.compiler.layout import Field
from grovegym.engine.episode import Episode
from grovegym.engine.hardware import CACHE_LINE
from grovegym.engine.records import Array, Bytes, dtype_of

Items = TypeVar("Items")

# A field is each env's own, unless it is declared as one of these.
Shared = Annotated[Items, "shared"]
OwnOrShared = Annotated[Items, "own or shared"]  # as its Packer is told

_ALIGNMENT = 8  # bytes, for float64
_TABLE_ENTRY = np.dtype([("is_shared", np.int64), ("offset", np.int64), ("length", np.int64)])
_IS_SHARED = {"own": False, "shared": True, "own or shared": None}


class BaseWorld:
    """A subclass annotates its fields, each a Record or an Array. It works in kernels too."""

    _fields: ClassVar[dict[str, Field]]

    episode: Episode

    def __init__(self, own: Bytes, shared: Bytes) -> None:
        self._buffers = own, shared

    @classmethod
    def dtype_of(cls, name: str) -> np.dtype[Any]:
        """Of a field, or of its items."""
        return cls._fields[name].dtype

    @classmethod
    def own_or_shared(cls) -> list[str]:
        return [name for name, field in cls._fields.items() if field.is_shared is None]

    def take_state(self, other: Self) -> None:
        """Copies the fields that are always an env's own, where both worlds have room for them."""
        for name, field in self._fields.items():
            if field.is_shared is False:
                ours, theirs = (np.atleast_1d(getattr(world, name)) for world in (self, other))
                if len(ours) == len(theirs):
                    ours.view(np.uint8)[:] = theirs.view(np.uint8)

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        del hints["_fields"]
        cls._fields = dict(_lay_out(hints))
        for name, field in cls._fields.items():
            setattr(cls, name, _view_property(field))
        COMPILER.register_world(cls, cls._fields)


World = TypeVar("World", bound=BaseWorld)


def _lay_out(hints: dict[str, Any]) -> Iterator[tuple[str, Field]]:
    ends = {False: 0, True: len(hints) * _TABLE_ENTRY.itemsize}  # by is_shared
    for position, (name, hint) in enumerate(hints.items()):
        declared, owner = get_args(hint) if get_origin(hint) is Annotated else (hint, "own")
        is_array, is_shared = get_origin(declared) is Array, _IS_SHARED[owner]
        dtype, offset = dtype_of(get_args(declared)[0] if is_array else declared), None
        if not is_array and is_shared is not None:
            offset = ends[is_shared]
            ends[is_shared] += _round_up(dtype.itemsize, _ALIGNMENT)
        yield name, Field(position, dtype, is_array, is_shared, offset)


def _view_property(field: Field) -> property:
    def view(world: BaseWorld) -> Any:
        if field.offset is not None:  # as kernels find it, without the table
            return np.ndarray(1, field.dtype, world._buffers[bool(field.is_shared)], field.offset)[
                0
            ]
        entry_offset = field.position * _TABLE_ENTRY.itemsize
        entry = np.ndarray((), _TABLE_ENTRY, world._buffers[1], entry_offset)
        is_shared, offset, length = entry.item()
        items = np.ndarray(length, field.dtype, world._buffers[is_shared], offset)
        return items if field.is_array else items[0]

    return property(view)


class Packer:
    """Lays out a world."""

    def __init__(self, world: type[BaseWorld]) -> None:
        self._fields = world._fields
        self._shared: dict[str, Any] = {}
        self._lengths = {name: 1 for name, field in self._fields.items() if not field.is_array}

    def share(self, name: str, items: Items) -> Items:
        """One copy for all envs, read when `build` is called. A record is an array of one."""
        self._shared[name] = items
        return items

    def copy(self) -> "Packer":
        """One that can be told more without changing this one."""
        twin = copy.copy(self)
        twin._shared, twin._lengths = dict(self._shared), dict(self._lengths)
        return twin

    def reserve(self, **lengths: int) -> None:
        """Arrays that each env has for itself."""
        self._lengths.update(lengths)

    def build(self) -> tuple[Bytes, int]:
        """The shared memory, and the bytes that each env needs."""
        table = np.zeros(len(self._fields), _TABLE_ENTRY)
        contents, own_bytes = bytearray(table.nbytes), 0
        for name, field in sorted(self._fields.items(), key=lambda each: each[1].offset is None):
            if field.is_shared not in (None, name in self._shared):
                raise TypeError(f"{name}: share a field if, and only if, it is declared Shared")
            if name in self._shared:
                items = np.ascontiguousarray(self._shared[name], field.dtype).ravel()
                table[field.position] = True, len(contents), len(items)
                contents += items.tobytes().ljust(_round_up(items.nbytes, _ALIGNMENT), b"\0")
            else:
                if field.offset is None and field.dtype.itemsize % CACHE_LINE == 0:
                    own_bytes = _round_up(own_bytes, CACHE_LINE)  # lanes load faster so
                table[field.position] = False, own_bytes, self._lengths[name]
                own_bytes += _round_up(self._lengths[name] * field.dtype.itemsize, _ALIGNMENT)
        contents[: table.nbytes] = table.tobytes()
        return np.array(contents, np.uint8), _round_up(own_bytes, CACHE_LINE)


def _round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit


def shared_offset(world: type[BaseWorld], path: str) -> int:
    """The byte of the shared memory at which a record's field lies: "config.rules.gravity"."""
    record, *names = path.split(".")
    dtype: Any = world._fields[record].dtype
    offset = int(world._fields[record].offset or 0)
    for name in names:
        dtype, within = dtype.fields[name]
        offset += within
    return offset


class AnyWorld(BaseWorld):
    """Of any game: its row starts with the Episode."""
