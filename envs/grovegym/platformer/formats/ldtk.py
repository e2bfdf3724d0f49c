"""Reads a level of an LDtk project. The fields are those of its JSON schema, 1.0 to 1.5."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from grovegym.errors import InputError, naming, suggest
from grovegym.files import parse_json, read_text
from grovegym.platformer.importer.build import build_layout
from grovegym.platformer.importer.properties import OPAQUE, Properties
from grovegym.platformer.importer.raw_map import (
    MAX_CELLS,
    MAX_FILE_BYTES,
    MAX_LAYERS,
    MAX_PARTS,
    Count,
    Flip,
    Hints,
    MapObject,
    Number,
    Part,
    RawMap,
    Room,
    Tile,
    TileLayer,
    box,
    check_count,
    index_tiles,
    unique_labels,
    with_parallax,
)
from grovegym.platformer.importer.shapes import slope_corner_of_heights
from grovegym.platformer.importer.vocabulary import letters_of, usual_meaning
from grovegym.platformer.layout import MAX_COLUMNS, MAX_ROWS, Layout, check_size
from grovegym.platformer.pieces import Piece
from grovegym.reading import Reading, in_words

Item = TypeVar("Item")
Many = Annotated[list[Item], Field(fail_fast=True)]
Small = Annotated[int, Field(ge=0, lt=2**28)]
FLIPS = 4  # kinds; bit 0 of a tile's `f` is a mirror image, and bit 1 upside down
_OPAQUE_TYPES = ("Color", "FilePath", "Tile", "EntityRef")
_SETTING = re.compile(r"""\b(\w+)["']?\s*[:=]\s*["']?(true|false|-?\d[\d.]*)\b""", re.IGNORECASE)


class _Named(Part):
    identifier: str | None = None
    uid: int | None = None


class _Value(_Named):
    value: int
    group: int | None = Field(None, alias="groupUid")


class _LayerDefinition(_Named):
    values: Many[_Value] = Field([], alias="intGridValues")
    groups: Many[_Named] = Field([], alias="intGridValuesGroups")
    parallax_x: Number = Field(0, alias="parallaxFactorX")  # 0 scrolls with the level
    parallax_y: Number = Field(0, alias="parallaxFactorY")


class _EnumTag(Part):
    word: str = Field(alias="enumValueId")
    tile_ids: Many[int] = Field(alias="tileIds")


class _CustomData(Part):
    word: str = Field(alias="data")
    tile_id: int = Field(alias="tileId")


class _Tileset(_Named):
    tags: Many[_EnumTag] = Field([], alias="enumTags")
    custom_data: Many[_CustomData] = Field([], alias="customData")


class _Definitions(Part):
    layers: Many[_LayerDefinition] = []  # noqa: RUF012
    tilesets: Many[_Tileset] = []  # noqa: RUF012


class _Field(Part):
    name: str = Field(alias="__identifier")
    kind: str = Field("", alias="__type")
    value: Any = Field(None, alias="__value")


class _GridPoint(Part):
    cx: Number
    cy: Number


class _Entity(Part):
    name: str = Field(alias="__identifier")
    iid: str | None = None
    tags: Many[str] = Field([], alias="__tags")
    pivot: tuple[Number, Number] = Field((0, 0), alias="__pivot")
    px: tuple[Number, Number]
    width: Number = 0
    height: Number = 0
    fields: Many[_Field] = Field([], alias="fieldInstances")


class _PlacedTile(Part):
    px: tuple[Number, Number]
    t: Small
    f: int = Field(0, ge=0, lt=FLIPS)


class _Layer(Part):
    name: str = Field(alias="__identifier")
    kind: str = Field(alias="__type")
    columns: Count = Field(alias="__cWid")
    rows: Count = Field(alias="__cHei")
    grid: Count = Field(alias="__gridSize", le=10**6)
    offset_x: Number = Field(0, alias="__pxTotalOffsetX")
    offset_y: Number = Field(0, alias="__pxTotalOffsetY")
    definition: int | None = Field(None, alias="layerDefUid")
    tileset: int | None = Field(None, alias="__tilesetDefUid")
    numbers: Many[Small] = Field([], alias="intGridCsv")
    tiles: Many[_PlacedTile] = Field([], alias="gridTiles")
    auto_tiles: Many[_PlacedTile] = Field([], alias="autoLayerTiles")
    entities: Many[_Entity] = Field([], alias="entityInstances")


class _Listing(Part):
    identifier: str
    file: str | None = Field(None, alias="externalRelPath")
    x: Number = Field(0, alias="worldX")  # px
    y: Number = Field(0, alias="worldY")
    depth: Number = Field(0, alias="worldDepth")
    width: Number = Field(0, alias="pxWid")
    height: Number = Field(0, alias="pxHei")


class _Level(Part):
    width: Count = Field(alias="pxWid", le=10**9)
    height: Count = Field(alias="pxHei", le=10**9)
    layers: Many[_Layer] = Field(alias="layerInstances", max_length=MAX_LAYERS)


class _World(Part):
    layout: str | None = Field(None, alias="worldLayout")
    levels: Many[dict[str, Any]] = []  # noqa: RUF012


class _Project(_World):
    defs: _Definitions
    worlds: Many[_World] = []  # noqa: RUF012


def read_ldtk(path: Path, name: str, hints: Hints) -> tuple[Layout, Reading]:
    """`name` is a level's identifier. Without one, the project's first level is read."""
    with naming(path):
        project = _Project.checked(_json(path), "LDtk project")
        worlds = [project, *project.worlds]
        listed = [(world, index) for world in worlds for index in range(len(world.levels))]
        names = [_listing(world, index).identifier for world, index in listed]
        if not names:
            raise InputError("the project has no level")
        folded = [each.casefold() for each in names]
        if name and name.casefold() not in folded:
            raise InputError(f"no level is called {name!r}; {suggest(name, names)}")
        world, index = listed[
            names.index(name) if name in names else folded.index(name.casefold()) if name else 0
        ]

        def raw_map_of(number: int) -> tuple[RawMap, int]:
            level = world.levels[number]
            if level.get("layerInstances") is None and (file := _listing(world, number).file):
                level = _json(path.parent / file)
            return _raw_map(_Level.checked(level, "LDtk level"), project.defs)

        def layout_of(number: int) -> Layout:
            plain = replace(hints, start_at=None, goal_at=None, word_list=None)
            return build_layout(raw_map_of(number)[0], plain)[0]

        raw_map, cell = raw_map_of(index)
        rooms = list(_rooms(world, index, cell, layout_of))
        layout, reading = build_layout(replace(raw_map, rooms=rooms), hints)
    if not name and len(names) > 1:
        reading.assume(
            f"The project's first level, {names[0]!r}, was read. `{path.name}#NAME` chooses "
            f"another: {in_words(list(map(repr, names[1:])))}."
        )
    return layout, reading


def _listing(world: _World, index: int) -> _Listing:
    return _Listing.checked(world.levels[index], "LDtk level")


def _rooms(
    world: _World, index: int, cell: int, layout_of: Callable[[int], Layout]
) -> Iterator[Room]:
    """The world's other levels at the same depth. `cell` is the size of this one's cells, in px."""
    own = _listing(world, index)
    step = {"LinearHorizontal": 1, "LinearVertical": 1j}.get(world.layout or "")
    for number in range(len(world.levels)):
        other, steps_on = _listing(world, number), number - index
        corner, size = complex(other.x - own.x, other.y - own.y), complex(other.width, other.height)
        if step:  # a mere list, whose levels have no places
            before = size if steps_on < 0 else complex(own.width, own.height)
            corner = steps_on * step * (before / step).real
        if other.depth == own.depth and steps_on and (not step or abs(steps_on) == 1):
            read = partial(layout_of, number)
            yield Room(other.identifier, corner / cell, size / cell, steps_on, read, not step)


def _json(path: Path) -> Any:
    return parse_json(read_text(path, MAX_FILE_BYTES), "LDtk file")


def _raw_map(level: _Level, definitions: _Definitions) -> tuple[RawMap, int]:
    """With the size of a cell in px: that of the IntGrid layer named as ground, or of the first."""
    factors = {at.uid: complex(1 - at.parallax_x, 1 - at.parallax_y) for at in definitions.layers}
    is_scenery = with_parallax(
        [
            factors.get(at.definition, 1 + 1j)
            if at.entities or at.tiles or at.auto_tiles or any(at.numbers)
            else None
            for at in level.layers
        ]
    )
    fixed = [layer for layer, scrolls in zip(level.layers, is_scenery, strict=True) if not scrolls]
    grids = [layer for layer in fixed if layer.kind == "IntGrid" and any(layer.numbers)]
    solid = [each for each in grids if (at := usual_meaning(each.name)) and at.piece == Piece.SOLID]
    solid = solid or [layer for layer in grids if not usual_meaning(layer.name)][:1]
    painted = [layer for layer in fixed if layer.tiles]
    cell = next((layer.grid for layer in [*solid, *grids, *painted, *fixed]), 16)
    size = math.ceil(level.width / cell), math.ceil(level.height / cell)
    check_size(*size)
    check_count(sum(len(layer.entities) for layer in level.layers), MAX_PARTS, "entities")
    check_count(len(level.layers) * size[0] * size[1], MAX_CELLS, "cells in layers")
    tile_layers, objects = [], []
    for layer, has_parallax in zip(level.layers, is_scenery, strict=True):
        objects += [_map_object(entity, layer, cell, has_parallax) for entity in layer.entities]
        if layer.kind == "Entities":
            continue
        check_count(layer.columns * layer.rows, 4 * MAX_COLUMNS * MAX_ROWS, "cells in a layer")
        is_grid = layer.kind == "IntGrid"
        numbers, tiles = (_int_grid if is_grid else _tile_grid)(layer, definitions)
        rows, columns = (
            ((np.arange(count) + 0.5) * cell // layer.grid).astype(int).clip(max=most - 1)
            for count, most in zip(size[::-1], numbers.shape, strict=True)
        )
        purpose = Piece.SOLID if any(layer is each for each in solid) else None
        if layer.kind == "AutoLayer" and grids:  # drawn by rule, from an IntGrid
            purpose = Piece.IGNORE
        cells, used = index_tiles(numbers[rows[:, None], columns], tiles.get)
        offset = complex(layer.offset_x, layer.offset_y) / cell
        tile_layers.append(
            TileLayer(
                layer.name,
                (layer.name,),
                cells,
                used,
                offset=offset,
                purpose=purpose,
                has_parallax=has_parallax,
            )
        )
    return RawMap(size, tile_layers, objects), cell


def _int_grid(layer: _Layer, definitions: _Definitions) -> tuple[NDArray[Any], dict[int, Tile]]:
    if len(layer.numbers) != layer.columns * layer.rows:
        size = f"{layer.columns} × {layer.rows}"
        raise InputError(f"layer {layer.name!r} holds {len(layer.numbers)} values, not {size}")
    labels = {}
    for definition in (each for each in definitions.layers if each.uid == layer.definition):
        groups = {group.uid: group.identifier for group in definition.groups}
        labels = {
            v.value: unique_labels([v.identifier, groups.get(v.group)]) for v in definition.values
        }
    tiles = {
        n: Tile(n, (str(n), f"{layer.name}:{n}".casefold()), labels.get(n, ()))
        for n in set(layer.numbers) - {0}
    }
    return np.reshape(layer.numbers, (layer.rows, layer.columns)), tiles


def _tile_grid(layer: _Layer, definitions: _Definitions) -> tuple[NDArray[Any], dict[int, Tile]]:
    """Of several tiles in one cell, a tagged one counts."""
    labels, values, name = defaultdict(list), {}, ""
    for tileset in (each for each in definitions.tilesets if each.uid == layer.tileset):
        name = tileset.identifier or ""
        for tag in tileset.tags:
            for tile_id in tag.tile_ids:
                labels[tile_id].append(tag.word)
        for (
            note
        ) in tileset.custom_data:  # free text, which may hold settings such as `solid: false`
            values[note.tile_id], rest = _SETTING.findall(note.word), _SETTING.sub("", note.word)
            labels[note.tile_id].append(rest if letters_of(rest) else "")
    numbers, tiles = np.zeros((layer.rows, layer.columns), np.int64), {}
    for placed in sorted([*layer.tiles, *layer.auto_tiles], key=lambda each: each.t in labels):
        column, row = (round(at / layer.grid) for at in placed.px)
        if 0 <= row < layer.rows and 0 <= column < layer.columns:
            numbers[row, column] = number = 1 + placed.t * FLIPS + placed.f
            if number not in tiles:
                ids, properties = (
                    (f"{name}:{placed.t}".casefold(),),
                    Properties.of(values.get(placed.t, ())),
                )
                words = unique_labels([*labels.get(placed.t, ()), *properties.labels])
                flip = Flip(horizontal=bool(placed.f & 1), vertical=bool(placed.f & 2))
                corner = slope_corner_of_heights(values.get(placed.t, ()), layer.grid)
                tiles[number] = Tile(number, ids, words, properties, slope_corner=corner, flip=flip)
    return numbers, tiles


def _map_object(entity: _Entity, layer: _Layer, cell: int, has_parallax: bool) -> MapObject:
    size, offset = complex(entity.width, entity.height), complex(layer.offset_x, layer.offset_y)
    pivot = complex(entity.pivot[0] * entity.width, entity.pivot[1] * entity.height)
    waypoints, links = [], []
    values: list[tuple[str, Any]] = []
    for field in entity.fields:
        kind = field.kind.removeprefix("Array<").removesuffix(">")
        for value in field.value if isinstance(field.value, list) else [field.value]:
            if value in (None, ""):
                continue
            if kind == "Point":
                waypoints.append(_GridPoint.checked(value, "LDtk point"))
            elif kind in _OPAQUE_TYPES:
                values.append((field.name, OPAQUE))
                if isinstance(value, dict) and "entityIid" in value:
                    links.append(str(value["entityIid"]))
            else:
                values.append((field.name, 1.0 if kind == "Float" and value == 1 else value))
    properties = Properties.of(values)
    return MapObject(
        f"the {entity.name} at {entity.px[0]:g}, {entity.px[1]:g} px",
        box((complex(*entity.px) + offset - pivot) / cell, size / cell),
        "picture",
        unique_labels([entity.name, *properties.kinds, *entity.tags]),
        (layer.name,),
        properties=properties,
        number=entity.iid,
        links=() if waypoints else tuple(links),
        has_parallax=has_parallax,
        waypoints=[
            (complex(at.cx + 0.5, at.cy + 0.5) * layer.grid + offset) / cell for at in waypoints
        ],
    )
