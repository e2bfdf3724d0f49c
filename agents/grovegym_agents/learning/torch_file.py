"""Reads the tensors of a torch state dict, without torch and without unpickling.

The file is a zip of raw arrays, indexed by a pickle. `pickletools` only lists that pickle's
instructions. We follow the few that build plain data, and import and call nothing that they name.
"""

import io
import math
import pickletools
import zipfile
from typing import Any

import numpy as np

from grovegym_agents.learning.layers import Floats

_VALUES = {"BININT", "BININT1", "BININT2", "LONG1", "BINUNICODE", "GLOBAL", "NONE"}
_CONSTANTS = {"NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_TUPLES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_FLOATS: dict[str, np.dtype[Any]] = {
    "torch FloatStorage": np.dtype("<f4"),
    "torch DoubleStorage": np.dtype("<f8"),
    "torch HalfStorage": np.dtype("<f2"),
    "torch BFloat16Storage": np.dtype("<u2"),  # the upper half of a float32
}


def read_member(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    if archive.getinfo(name).file_size > limit:
        raise ValueError(f"{name} is larger than the limit of {limit / 2**20:g} MB")
    return archive.read(name)


def read_state_dict(data: bytes) -> dict[str, Floats]:
    """Its float tensors, as float32. The unexpected is a ValueError, LookupError or TypeError."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        folder = archive.namelist()[0].partition("/")[0]
        index = _plain_data(read_member(archive, f"{folder}/data.pkl", len(data)))
        tensors = {}
        for name, (storage, offset, shape, strides, *_) in dict(index).items():
            if stored := _FLOATS.get(storage[1]):
                raw = read_member(archive, f"{folder}/data/{storage[2]}", len(data))
                if math.prod(shape) > len(raw):
                    raise ValueError(f"{name} is larger than its data")
                size = stored.itemsize
                # NumPy checks that these lie inside the buffer.
                view = np.ndarray(shape, stored, raw, size * offset, [size * n for n in strides])
                if stored.kind == "u":
                    view = (view.astype(np.uint32) << 16).view(np.float32)
                tensors[str(name)] = view.astype(np.float32)
        return tensors


def _plain_data(pickled: bytes) -> Any:
    """A dict, in which each tensor is the tuple of arguments that would rebuild it."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}

    def take(start: int) -> tuple[Any, ...]:
        taken = tuple(stack[start:])
        del stack[start:]
        return taken

    for opcode, argument, _ in pickletools.genops(pickled):
        match opcode.name:
            case name if name in _VALUES:
                stack.append(argument)
            case name if name in _CONSTANTS:
                stack.append(_CONSTANTS[name])
            case name if name in _TUPLES:
                stack.append(take(-_TUPLES[name]))
            case "EMPTY_DICT":
                stack.append({})
            case "MARK":
                marks.append(len(stack))
            case "TUPLE":
                stack.append(take(marks.pop()))
            case "SETITEM" | "SETITEMS":
                items = take(-2 if opcode.name == "SETITEM" else marks.pop())
                for key, value in zip(items[::2], items[1::2], strict=True):
                    stack[-1][key] = value
            case "BINPUT" | "LONG_BINPUT":
                memo[argument] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                stack.append(memo[argument])
            case "REDUCE":
                called, arguments = take(-2)
                if called not in ("collections OrderedDict", "torch._utils _rebuild_tensor_v2"):
                    raise ValueError(f"it asks to call {called!r:.60}")
                stack.append({} if called == "collections OrderedDict" else arguments)
            case "BUILD":
                stack.pop()  # the dict's notes on module versions
            case "PROTO" | "STOP" | "BINPERSID":
                pass
            case name:
                raise ValueError(f"it holds more than tensors ({name})")
    return stack.pop()
