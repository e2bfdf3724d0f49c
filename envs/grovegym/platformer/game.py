"""The Python side that both platformers have in common: options, level files and actions."""

from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from grovegym.engine.records import Bytes
from grovegym.engine.world import World
from grovegym.errors import InputError
from grovegym.files import write_text
from grovegym.game import Game
from grovegym.level_files import export_level, level_rows, require_suffix
from grovegym.platformer.controls import ACTION_NAMES
from grovegym.platformer.layout import AIR, FALLING, RISING, Cell, Layout
from grovegym.platformer.level_data import level_data, read_level_data
from grovegym.platformer.options import PlatformerOptions
from grovegym.platformer.text import format_level, read_text_level
from grovegym.rulebook import Shelf

TILED_SUFFIXES = (".tmj", ".tmx", ".json")


class Platformer(Game[World]):
    options_model = PlatformerOptions
    action_names = ACTION_NAMES
    levels: ClassVar[Shelf]
    default_difficulty: ClassVar[tuple[int, int]] = (1, 5)
    hero_centre: ClassVar[tuple[float, float]] = 0, 0  # from the hero's x and y, in px
    has_slopes: ClassVar[bool] = False
    has_pickups: ClassVar[bool] = False  # gems and beetles

    def __init__(self, options: PlatformerOptions) -> None:
        super().__init__(options)
        self.level = self._read_level(options)  # None where levels are generated
        self.difficulty = options.difficulty or ((1, 1) if self.level else self.default_difficulty)

    @abstractmethod
    def layout(self, world: World) -> Layout:
        """The level that `world` is playing, as it was at the start."""

    def portable_options(self) -> dict[str, Any]:
        options = super().portable_options()
        del options["layer"], options["slope_tiles"]
        level = self.level and level_data(self.level)
        return options | {"difficulty": list(self.difficulty), "level": level}

    def _check_level(self, layout: Layout) -> None:
        """Refuses a level that this game cannot play."""
        if not (layout.tiles > AIR).any():
            raise InputError("the level has no ground")
        if layout.columns < 2:
            raise InputError("the level must be at least 2 tiles wide")
        foreign: dict[str, Any] = {}
        if not self.has_slopes:
            foreign["slopes"] = np.argwhere(np.isin(layout.tiles.T, (RISING, FALLING)))
        if not self.has_pickups:
            foreign.update(gems=layout.gems, beetles=layout.beetles)
        for name, cells in foreign.items():
            if len(cells):
                column, row = cells[0]
                raise InputError(f"row {row + 1}, column {column + 1}: {self.title} has no {name}")

    def _read_level(self, options: PlatformerOptions) -> Layout | None:
        if isinstance(options.level, Mapping):
            try:
                self._check_level(layout := read_level_data(options.level))
            except InputError as error:
                raise InputError(f"level: {error}") from None
            return layout
        generated = options.level is None or str(options.level).lower() == "random"
        path = Path() if generated else self.levels.find(options.level)
        if path.suffix.lower() in TILED_SUFFIXES:
            from grovegym.platformer.tiled import read_tiled_map  # slow to import

            layout = read_tiled_map(
                path, layer=options.layer, slope_tiles=options.slope_tiles, pickups=self.has_pickups
            )
        elif options.layer is not None or options.slope_tiles is not None:
            raise InputError("layer and slope_tiles apply only when level is a Tiled map")
        elif generated:
            return None
        elif path.suffix.lower() == ".txt":
            layout = read_text_level(path)
        else:
            raise InputError(f"{path}: a level is a .txt, {', '.join(TILED_SUFFIXES)} file")
        try:
            self._check_level(layout)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return layout


@level_rows.register(Platformer)
def _rows(game: Platformer[Any], row: Bytes) -> list[str]:
    return format_level(game.layout(game.world(row)))


@export_level.register(Platformer)
def _export(game: Platformer[Any], row: Bytes, path: Path) -> None:
    require_suffix(game, path, ".txt", *TILED_SUFFIXES)
    if path.suffix.lower() == ".txt":
        write_text(path, "\n".join(level_rows(game, row)) + "\n")
    else:
        from grovegym.platformer.tiled import write_tiled_map  # slow to import

        write_tiled_map(game.layout(game.world(row)), path)


def first_ground(layout: Layout) -> Cell:
    """The tile under an unmarked start: the lowest open floor at x = 32, or right of it."""
    floors = layout.floors
    columns = np.flatnonzero(floors[:, 1:].any(axis=0))
    if not len(columns):
        raise InputError("no ground to start on at x = 32 or right of it; mark a start")
    column = int(columns[0]) + 1
    return Cell(column, int(np.flatnonzero(floors[:, column])[-1]))
