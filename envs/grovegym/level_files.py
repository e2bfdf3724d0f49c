"""The level that an env is playing, as text or in a file. A new game registers its own forms."""

from functools import singledispatch
from pathlib import Path
from typing import Any

import png  # type: ignore[import-untyped]

from grovegym.engine.records import Bytes
from grovegym.errors import InputError
from grovegym.files import replacing
from grovegym.game import Game
from grovegym.render import level_picture


def write_picture(game: Game[Any], row: Bytes, path: Path) -> None:
    picture = level_picture(game, row)
    with replacing(path) as draft:
        png.from_array(picture.reshape(len(picture), -1), "RGB").save(draft)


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
