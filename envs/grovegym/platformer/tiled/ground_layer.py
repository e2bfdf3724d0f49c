"""Decides which tile layer is the ground."""

import difflib

from grovegym.errors import InputError, suggest
from grovegym.platformer.layout import MAX_COLUMNS, MAX_ROWS
from grovegym.platformer.tiled.documents import fields
from grovegym.platformer.tiled.layers import Layer, cell_count
from grovegym.platformer.tiled.marks import GROUND_LAYER_WORDS, word

MAX_CELLS_SEARCHED = 32 * MAX_COLUMNS * MAX_ROWS  # bounds the time spent finding empty layers


def choose_ground_layer(layers: list[Layer], wanted: str | None) -> Layer:
    if not layers:
        raise InputError("the map has no ground: it has no tile layer")
    if wanted is not None:
        return _find(layers, wanted)
    if len(layers) == 1:
        return layers[0]
    named = [layer for layer in layers if _is_named_as_ground(layer)]
    # An empty layer called "ground" is no reason to take the scenery for the ground.
    filled = _with_tiles(named or layers)
    if len(filled) == 1:
        return filled[0]
    if not filled and not _with_tiles(layers):
        raise InputError("the map has no ground: its tile layers are empty")
    raise InputError(
        f"it is unclear which layer is the ground; set `layer` to one of {_listed(layers)}"
    )


def _find(layers: list[Layer], wanted: str) -> Layer:
    folded = wanted.strip().casefold()
    found = (
        [layer for layer in layers if layer.path == wanted]
        or [layer for layer in layers if layer.name == wanted]
        or [
            layer
            for layer in layers
            if folded in (layer.path.strip().casefold(), layer.name.strip().casefold())
        ]
    )
    if len(found) > 1:
        raise InputError(
            f"several layers are called {wanted!r}; set `layer` to one of {_listed(found)}"
        )
    if not found:
        paths = [layer.path for layer in layers]
        hint = f"; {suggest(wanted, paths)}" if difflib.get_close_matches(folded, paths) else ""
        raise InputError(f"no tile layer is called {wanted!r}, only {_listed(layers)}{hint}")
    return found[0]


def _is_named_as_ground(layer: Layer) -> bool:
    labels = (layer.name, fields(layer.node).get("class", ""))
    return any(word(label) in GROUND_LAYER_WORDS for label in labels)


def _with_tiles(layers: list[Layer]) -> list[Layer]:
    """All of them, if they are too many to look into."""
    if sum(cell_count(layer.chunks()) for layer in layers) > MAX_CELLS_SEARCHED:
        return layers
    return [layer for layer in layers if layer.cells()[0].any()]


def _listed(layers: list[Layer]) -> str:
    return ", ".join(repr(layer.path) for layer in layers)
