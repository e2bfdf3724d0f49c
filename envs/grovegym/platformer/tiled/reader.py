"""Reads a Tiled map as a level."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from grovegym.errors import InputError, naming
from grovegym.platformer.importer.build import build_layout
from grovegym.platformer.importer.properties import Properties
from grovegym.platformer.importer.raw_map import (
    MAX_CELLS,
    MAX_LAYERS,
    MAX_PARTS,
    Hints,
    RawMap,
    TileLayer,
    check_count,
    index_tiles,
    unique_labels,
    with_parallax,
)
from grovegym.platformer.importer.vocabulary import piece_named
from grovegym.platformer.layout import Layout, check_size
from grovegym.platformer.tiled.documents import Layer, Map, read_document
from grovegym.platformer.tiled.objects import ObjectLayer, ObjectReader
from grovegym.platformer.tiled.project import PropertyResolver
from grovegym.platformer.tiled.slopes import SlopeTiles, unmarked_slopes
from grovegym.platformer.tiled.tilesets import LoadedTileset, Tilesets
from grovegym.platformer.tiled.unpacking import chunks_of, extent, unpack
from grovegym.reading import MOST_NAMED, Reading


class _NestedLayer(NamedTuple):
    layer: Layer
    groups: tuple[str, ...]  # their names, the outermost first
    offset: complex  # px, with that of its groups
    parallax: complex  # its factors, x + yj, times those of its groups

    @property
    def path(self) -> str:
        return "/".join([*self.groups, self.layer.name or ""])


def read_tiled_map(
    path: Path,
    *,
    layer: str | None = None,
    slope_tiles: SlopeTiles | None = None,
    pickups: bool = True,
    pieces: Mapping[str, str] | None = None,
) -> Layout:
    """Reads a map in Tiled's JSON or XML format, as `write_tiled_map` takes it.

    `layer`, `slope_tiles` and `pieces` are the env's options of those names. `pickups=False` leaves
    out gems and enemies. To see what was assumed, make an env and look at its `game.reading`.
    """
    words = {word: piece_named(piece) for word, piece in (pieces or {}).items()}
    return read_tiled(
        Path(path), Hints(words, layer=layer, slope_tiles=slope_tiles, pickups=pickups)
    )[0]


def read_tiled(path: Path, hints: Hints) -> tuple[Layout, Reading]:
    with naming(path):
        return build_layout(_raw_map(read_document(path, Map), path.parent, hints), hints)


def _raw_map(document: Map, folder: Path, hints: Hints) -> RawMap:
    if document.orientation != "orthogonal":
        kind = document.orientation.replace("staggered", "staggered isometric")
        raise InputError(f"the map is {kind:.40}, and a platformer needs an orthogonal one")
    size = None if document.infinite else (document.width, document.height)
    if size:
        check_size(*size)
        if min(size) < 1:
            raise InputError(f"its width and height must be above 0, not {size[0]} and {size[1]}")
    layers = list(islice(_walk(document.layers, (), 0j, 1 + 1j), MAX_LAYERS + 1))
    check_count(len(layers), MAX_LAYERS, "layers")
    check_count(sum(len(each.layer.objects) for each in layers), MAX_PARTS, "objects")
    tile_layers = [each for each in layers if each.layer.type == "tilelayer"]
    extents = (extent(chunks_of(each.layer)) for each in tile_layers)
    check_count(sum(columns * rows for _, columns, rows in extents), MAX_CELLS, "cells in layers")

    files: dict[Path, LoadedTileset | str] = {}
    resolver = PropertyResolver(folder)
    tilesets = Tilesets(document.tilesets, folder, files, resolver)
    grid = complex(document.tilewidth, document.tileheight)
    reader, layers_read, objects = ObjectReader(tilesets, folder, files, grid), [], []
    seen: Counter[str] = Counter()
    factors = [at.parallax if at.layer.objects or chunks_of(at.layer) else None for at in layers]
    for each, has_parallax in zip(layers, with_parallax(factors), strict=True):
        layer, path = each.layer, each.path
        if layer.type != "tilelayer" and not layer.objects:
            continue
        properties = Properties.of(resolver.resolve(resolver.declared(layer))[0])
        if layer.type == "tilelayer":
            seen[path] += 1
            unique = f"{path}#{seen[path]}" if seen[path] > 1 else path
            read = _tile_layer(each, unique, tilesets, grid)
            layers_read.append(replace(read, properties=properties, has_parallax=has_parallax))
        labels = [layer.name, *properties.true, *properties.kinds, layer.class_]
        named = unique_labels([*labels, *each.groups[::-1], *properties.harm]) or ("objects",)
        parent = ObjectLayer(path, named, properties, each.offset, has_parallax)
        objects += [reader.read(shape, parent) for shape in layer.objects]
    conventions = partial(unmarked_slopes, tilesets, hints.slope_tiles)
    doubts = unique_labels(resolver.doubts)[:MOST_NAMED]
    return RawMap(size, layers_read, list(filter(None, objects)), conventions, doubts)


def _tile_layer(placed: _NestedLayer, path: str, tilesets: Tilesets, grid: complex) -> TileLayer:
    layer = placed.layer
    try:
        gids, origin = unpack(layer)
    except InputError as error:
        raise InputError(f"layer {path!r}: {error}") from None
    return TileLayer(
        path,
        (layer.name or "", *unique_labels([layer.class_])),
        *index_tiles(gids, partial(tilesets.tile, grid=grid)),
        origin,
        complex(placed.offset.real / grid.real, placed.offset.imag / grid.imag),
        groups=placed.groups[::-1],
    )


def _walk(
    layers: list[Layer], groups: tuple[str, ...], offset: complex, parallax: complex
) -> Iterator[_NestedLayer]:
    """Every layer and group, hidden ones too. The other arguments are those of their group."""
    for layer in layers:
        moved = offset + complex(layer.offsetx, layer.offsety)
        factors = complex(parallax.real * layer.parallaxx, parallax.imag * layer.parallaxy)
        yield _NestedLayer(layer, groups, moved, factors)
        yield from _walk(layer.layers, (*groups, layer.name or ""), moved, factors)
