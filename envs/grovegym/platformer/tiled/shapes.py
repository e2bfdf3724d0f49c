"""The outlines of Tiled's objects, and what a tile's collision shapes say about the tile."""

import cmath
import math
from typing import Any, NamedTuple

from grovegym.platformer.importer.properties import Properties
from grovegym.platformer.importer.raw_map import box, unique_labels
from grovegym.platformer.importer.shapes import slope_corner
from grovegym.platformer.importer.vocabulary import usual_meaning
from grovegym.platformer.pieces import Piece
from grovegym.platformer.tiled.documents import Layer, Object
from grovegym.platformer.tiled.project import PropertyResolver, Values


class Collision(NamedTuple):
    """A tile's collision shapes, taken together."""

    labels: tuple[str, ...] = ()  # their classes and names
    values: tuple[tuple[str, Any], ...] = ()  # their properties
    has_shape: bool = False
    slope_corner: complex = 0j


def outline(shape: Object) -> list[complex]:
    """An object's points from its position, in px, before it is rotated."""
    points = [complex(at.x, at.y) for at in shape.polygon or shape.polyline or ()]
    return points or box(0j, complex(shape.width, shape.height))


def placed(shape: Object, points: list[complex]) -> list[complex]:
    """Points of an object, rotated with it and moved to its position."""
    turn = cmath.rect(1, math.radians(shape.rotation))
    return [complex(shape.x, shape.y) + point * turn for point in points]


def read_collision(group: Layer, pixels: complex, resolver: PropertyResolver) -> Collision:
    """For a tile of this size. A shape that is marked as scenery or as not solid is left out."""
    shapes, labels, is_passable = [], [], False
    values: Values = []
    for shape in group.objects:
        own, _ = resolver.resolve(resolver.declared(group) | resolver.declared(shape))
        names = unique_labels([shape.class_name, shape.name, group.class_name, group.name])
        properties = Properties.of(own)
        pieces = set(map(_piece_of, names + properties.labels)) - {None}
        if properties.is_passable or pieces == {Piece.AIR}:
            is_passable = True
        elif pieces != {Piece.IGNORE}:
            shapes.append(shape)
            if not any(outline(shape)):  # a point marks a place in the tile, and not the tile
                continue
            # Any shape is solid. Saying so must not set this tile apart from the others.
            labels += [name for name in names if _piece_of(name) != Piece.SOLID]
            values += [
                (name, value)
                for name, value in own
                if properties.is_one_sided
                or isinstance(value, str)
                or _piece_of(name) != Piece.SOLID
            ]
    if not shapes:
        return Collision(values=(("collides", False),) if is_passable else ())
    may_slope = any(shape.polygon or shape.polyline or shape.rotation for shape in shapes)
    polygons = [_in_tile(shape, pixels) for shape in shapes] if may_slope else []
    for points in polygons:
        if len(points) == 2:  # a lone line is the surface of what lies under it
            points += [complex(at.real, 1) for at in points[::-1]]
    corner = slope_corner(polygons) if polygons else 0j
    return Collision(tuple(labels), tuple(values), True, corner)


def _piece_of(label: str) -> Piece | None:
    return meaning.piece if (meaning := usual_meaning(label)) else None


def _in_tile(shape: Object, pixels: complex) -> list[complex]:
    """A collision shape's points, where its tile is the unit square.

    A rotation that takes the shape off its tile was made for an engine that ignores rotations.
    """
    width, height = max(pixels.real, 1), max(pixels.imag, 1)
    for each in (shape, shape.model_copy(update={"rotation": 0})):
        points = [complex(at.real / width, at.imag / height) for at in placed(each, outline(each))]
        centre = sum(points) / len(points)
        if 0 <= centre.real <= 1 and 0 <= centre.imag <= 1:
            break
    return points
