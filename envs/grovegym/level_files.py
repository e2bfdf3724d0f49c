"""The level that an env is playing, as text or in a file. A new game registers its own forms."""

from functools import singledispatch
from pathlib import Path
from typing import Any

import png  # type: ignore[import-untyped]

from grovegym.engine.records import Bytes
from grovegym.errors import InputError
from grovegym.files import replacing, write_text
from grovegym.game import Game
from grovegym.games.grove_guard.board import board_of
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.state import GRASS, PATH, ROCK
from grovegym.platformer.game import TILED_SUFFIXES, Platformer
from grovegym.platformer.text import format_level
from grovegym.render import level_picture
from grovegym.rules_text import format_rules

_BOARD_CHARACTERS = {GRASS: ".", PATH: "#", ROCK: "O"}
_ROUTE, _ENTRANCE, _EXIT = "#", "S", "E"


def write_picture(game: Game[Any], row: Bytes, path: Path) -> None:
    picture = level_picture(game, row)
    with replacing(path) as draft:
        png.from_array(picture.reshape(len(picture), -1), "RGB").save(draft)


@singledispatch
def level_rows(game: Game[Any], row: Bytes) -> list[str]:
    """A character per cell. By default, the `rows` of the game's description."""
    description = game.describe(row.copy())
    if "rows" not in description:
        raise InputError(f"{game.title} has no text form: its describe() gives no 'rows'")
    return list(description["rows"])


@singledispatch
def export_level(game: Game[Any], row: Bytes, path: Path) -> None:
    """Writes a file that the `level` option loads. The suffix chooses among a game's formats."""
    raise InputError(f"{path}: {game.title} has no level files; a picture's name ends in .png")


@level_rows.register(Platformer)
def _platformer_rows(game: Platformer[Any], row: Bytes) -> list[str]:
    return format_level(game.layout(game.world(row)))


@export_level.register(Platformer)
def _export_platformer(game: Platformer[Any], row: Bytes, path: Path) -> None:
    _require_suffix(game, path, ".txt", *TILED_SUFFIXES)
    if path.suffix.lower() == ".txt":
        write_text(path, "\n".join(level_rows(game, row)) + "\n")
    else:
        from grovegym.platformer.tiled import write_tiled_map  # slow to import

        write_tiled_map(game.layout(game.world(row)), path)


@level_rows.register
def _board_rows(game: GroveGuard, row: Bytes) -> list[str]:
    rows = [
        [_ROUTE if cell.on_route else _BOARD_CHARACTERS[cell.ground] for cell in line]
        for line in board_of(game.world(row))
    ]
    first, *_, last = game.describe(row.copy())["path"]
    for (x, y), mark in ((first, _ENTRANCE), (last, _EXIT)):
        rows[min(max(y, 0), len(rows) - 1)][min(max(x, 0), len(rows[0]) - 1)] = mark
    return ["".join(line) for line in rows]


@export_level.register
def _export_board(game: GroveGuard, row: Bytes, path: Path) -> None:
    """All the rules in force go with the map, so the file alone gives the same game."""
    _require_suffix(game, path, ".toml")
    description = game.describe(row.copy())
    rules = game.rules.model_copy(update={key: description[key] for key in ("path", "blocked")})
    write_text(path, format_rules(rules, game.title))


def _require_suffix(game: Game[Any], path: Path, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: for {game.title} the name ends in {', '.join(suffixes)} or .png")
