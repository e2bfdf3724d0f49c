"""The level that an env is playing, as text or in a file. A new game registers its own forms."""

from functools import singledispatch
from pathlib import Path
from typing import Any

import numpy as np
import png  # type: ignore[import-untyped]

from grovegym.engine.records import Bytes
from grovegym.errors import InputError
from grovegym.files import replacing
from grovegym.game import Game
from grovegym.reading import Reading
from grovegym.render import level_picture

ORANGE, PURPLE = (255, 120, 0), (200, 0, 200)


def write_picture(game: Game[Any], row: Bytes, path: Path) -> None:
    picture = level_picture(game, row)
    if game.reading and game.reading.doubts():
        _mark_doubts(picture, game.reading)
    with replacing(path) as draft:
        png.from_array(picture.reshape(len(picture), -1), "RGB").save(draft)


def _mark_doubts(picture: Bytes, reading: Reading) -> None:
    """A box on each cell that was guessed, and a cross where something was left out."""
    side = picture.shape[1] / reading.size[0]
    y, x = np.mgrid[: max(round(side), 1), : max(round(side), 1)]
    width, last = max(side // 12, 1), len(x) - 1
    edge = np.minimum(np.minimum(x, last - x), np.minimum(y, last - y))
    cross = (np.minimum(abs(x - y), abs(last - x - y)) < width) & (edge >= side // 6)
    marks = (reading.assumed_cells, edge < width, ORANGE), (reading.ignored_cells, cross, PURPLE)
    for cells, shape, colour in marks:
        for column, row in cells:
            if column >= 0 and row >= 0:
                part = picture[round(row * side) :, round(column * side) :][: len(x), : len(x)]
                part[shape[: part.shape[0], : part.shape[1]]] = colour


@singledispatch
def level_rows(game: Game[Any], row: Bytes) -> list[str]:
    """The level as text, with a character for each cell, for `grovegym level`.

    By default it is the `rows` of the game's description. For another form, register a function
    for your game's class with `@level_rows.register`.
    """
    description = game.describe(row.copy())
    if "rows" not in description:
        raise InputError(f"{game.title} has no text form: its describe() gives no 'rows'")
    return list(description["rows"])


@singledispatch
def export_level(game: Game[Any], row: Bytes, path: Path) -> None:
    """Writes a file that the `level` option loads, for `grovegym level --out`.

    The suffix of `path` chooses among a game's formats. Register a function for your game's
    class with `@export_level.register`.
    """
    raise InputError(f"{path}: {game.title} has no level files; a picture's name ends in .png")


def require_suffix(game: Game[Any], path: Path, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: for {game.title} the name ends in {', '.join(suffixes)} or .png")
