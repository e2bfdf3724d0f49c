"""Reads a Tiled map as a level."""

from pathlib import Path

from pytiled_parser.tileset import Tileset

from grovegym.errors import InputError
from grovegym.platformer.layout import Layout, check_size
from grovegym.platformer.tiled.documents import Node, children, count, fields, number, read_document
from grovegym.platformer.tiled.ground_layer import choose_ground_layer
from grovegym.platformer.tiled.layers import list_layers
from grovegym.platformer.tiled.marks import PICKUPS
from grovegym.platformer.tiled.objects import find_marked_objects
from grovegym.platformer.tiled.placement import Board
from grovegym.platformer.tiled.terrain import SlopeTiles, read_terrain
from grovegym.platformer.tiled.tilesets import Tilesets

# pytiled-parser validates nothing, so a value of the wrong type surfaces as any of these.
MALFORMED = (ValueError, TypeError, AttributeError, IndexError, ArithmeticError, RecursionError)


def read_tiled_map(
    path: Path,
    *,
    layer: str | None = None,
    slope_tiles: SlopeTiles | None = None,
    pickups: bool = True,
) -> Layout:
    """Reads a map in Tiled's JSON or XML format.

    `layer` is the ground layer's name, or its "group/name". `slope_tiles` lists tile ids under
    "rising" and "falling", or under "TILESET:rising" if the layer uses several tilesets; even
    when empty, it turns off the three-tile convention. `pickups=False` leaves out gems and beetles.
    """
    document = read_document(path)
    try:
        return _read_map(document, path.parent, layer, slope_tiles, pickups)
    except InputError as error:
        reason = str(error)
    except KeyError as error:
        reason = f"not a complete Tiled map: {error} is missing"
    except (*MALFORMED, OSError) as error:
        reason = f"not a valid Tiled map: {error!s:.200}"
    raise InputError(f"{path}: {' '.join(reason.splitlines())}")


def _read_map(
    document: Node, folder: Path, layer: str | None, slope_tiles: SlopeTiles | None, pickups: bool
) -> Layout:
    _check_orientation(document)
    infinite = bool(number(document, "infinite", 0))
    if not infinite:
        check_size(count(document, "width"), count(document, "height"))
    tile_size = count(document, "tilewidth"), count(document, "tileheight")
    tileset_files: dict[Path, Tileset] = {}
    tilesets = Tilesets(children(document, "tilesets", "tileset"), folder, tileset_files)
    tile_layers, object_layers = list_layers(document)

    ground = choose_ground_layer(tile_layers, layer)
    gids, origin = ground.cells()
    if not gids.any():
        raise InputError(f"the map has no ground: layer {ground.path!r} is empty")
    tiles, painted = read_terrain(gids, origin, ground.path, tilesets, slope_tiles)
    if not tiles.any():
        raise InputError(f"the map has no ground: no tile of layer {ground.path!r} is solid")

    board = Board(tiles, origin, infinite, tile_size, ground.offset)
    ignored = () if pickups else PICKUPS
    for marker, cell in painted:
        if marker not in ignored:
            board.place(marker, cell, f"cell {tuple(cell)} of layer {ground.path!r}")
    objects = find_marked_objects(object_layers, tilesets, folder, tileset_files)
    board.place_objects([found for found in objects if found.marker not in ignored])
    return board.layout()


def _check_orientation(document: Node) -> None:
    orientation = fields(document).get("orientation")
    if orientation is None:
        raise InputError("not a Tiled map: it has no 'orientation'")
    if orientation != "orthogonal":
        kind = "staggered isometric" if orientation == "staggered" else orientation
        raise InputError(f"the map is {kind}, and a platformer needs an orthogonal one")
