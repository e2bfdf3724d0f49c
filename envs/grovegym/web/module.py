"""A game's kernels as the WebAssembly module that `game.js` loads."""

import threading
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine import loops
from grovegym.engine.compiler.wasm import Export, Exports, wasm_module
from grovegym.engine.jit import kernel
from grovegym.engine.loops import Flags, Kernels
from grovegym.engine.records import Bytes
from grovegym.engine.step_config import StepConfigView
from grovegym.engine.world import BaseWorld
from grovegym.game import Game
from grovegym.render.canvas import Canvas, showing
from grovegym.render.drawing import Drawing, drawing_of

Call = Callable[[Any, NDArray[np.float64]], None]  # a kernel of a world and some numbers
Calls = Callable[[Game[Any]], Mapping[str, Call]]  # a function that can be imported

_MODULES: dict[object, bytes] = {}
_COMPILING = threading.Lock()


def module_of(game: Game[Any], calls: Calls | None = None) -> bytes:
    """It holds no rules or level, so it serves every game that has the same kernels."""
    more = calls(game) if calls else {}
    key = game.feature_kernels, drawing_of(game), *more.items()
    with _COMPILING:
        if key not in _MODULES:
            names = zlib.crc32(repr((type(game).__module__, *more)).encode())
            exports_of = partial(_exports, game, calls)
            _MODULES[key] = wasm_module(exports_of, game.feature_kernels.name, f"{names:08x}")
    return _MODULES[key]


def fields_of(world: type[BaseWorld]) -> dict[str, tuple[bool, int, str]]:
    """For each number in a record, by its dotted path: whether it is shared, its byte and type."""

    def within(path: str, dtype: Any, offset: int) -> Iterator[tuple[str, int, str]]:
        if not dtype.names:
            yield path, offset, dtype.name
        for name in dtype.names or ():
            yield from within(f"{path}.{name}", dtype[name], offset + dtype.fields[name][1])

    return {
        path: (bool(field.is_shared), offset, kind)
        for name, field in world._fields.items()
        if field.offset is not None
        for path, offset, kind in within(name, field.dtype, field.offset)
    }


def _exports(game: Game[Any], calls: Calls | None) -> Exports:
    kernels = game.feature_kernels
    more = calls(game) if calls else {}
    return {
        "draw": _drawing(kernels, drawing_of(game)),  # first, since a report soon paints too
        **_playing(kernels),
        **{f"call.{name}": _calling(kernels, call) for name, call in more.items()},
    }


@cache
def _playing(kernels: Kernels[Any]) -> Exports:
    open_world, legal, advance_world = kernels.world, kernels.legal, loops.advancer(kernels)
    reset_row, step_slot = loops.resetter(kernels), loops.slot_stepper(kernels)

    @kernel
    def reset(row: Bytes, shared: Bytes, packed: Bytes, a: int, b: int, c: int) -> int:
        reset_row(row, shared, StepConfigView(packed, packed).step_config)
        return 0

    @kernel
    def step(row: Bytes, shared: Bytes, packed: Bytes, action: int, b: int, c: int) -> int:
        step_slot(open_world(row, shared), StepConfigView(packed, packed).step_config, action)
        return 0

    @kernel
    def advance(row: Bytes, shared: Bytes, _: Bytes, action: int, skip: int, ticks: int) -> int:
        return int(advance_world(open_world(row, shared), action, skip, ticks))

    @kernel
    def mask(row: Bytes, shared: Bytes, allowed: Flags, a: int, b: int, c: int) -> int:
        legal(open_world(row, shared), allowed)
        return 0

    return {
        "reset": Export(reset, np.uint8),
        "step": Export(step, np.uint8),
        "advance": Export(advance, np.uint8),
        "mask": Export(mask, np.bool_),
    }


@cache
def _drawing(kernels: Kernels[Any], drawing: Drawing[Any]) -> Export:
    open_world, draw_world, (frame_width, frame_height) = kernels.world, drawing.draw, drawing.size

    @kernel
    def draw(row: Bytes, shared: Bytes, rgb: Bytes, width: int, height: int, purpose: int) -> int:
        whole = Canvas(rgb, width * 3, width, height, 3, purpose, 0.0, 0.0, 1.0)
        canvas = showing(whole, 0.0, 0.0, float(frame_width), float(frame_height))
        draw_world(open_world(row, shared), canvas)
        return 0

    return Export(draw, np.uint8)


@cache
def _calling(kernels: Kernels[Any], call: Call) -> Export:
    open_world = kernels.world

    @kernel
    def entry(row: Bytes, shared: Bytes, numbers: Any, a: int, b: int, c: int) -> int:
        call(open_world(row, shared), numbers)
        return 0

    return Export(entry, np.float64)
