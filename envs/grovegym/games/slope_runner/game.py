"""Slope Runner for the engine: packs its rules and level, and describes its state."""

import math
from pathlib import Path
from typing import Any, ClassVar

from grovegym.engine.loops import Kernels
from grovegym.engine.records import Array, Bytes, blank, copy_fields, fill
from grovegym.engine.world import Packer
from grovegym.games.slope_runner import draw, level, observe, state, tick
from grovegym.games.slope_runner.ground import meets_wall, standing_y
from grovegym.games.slope_runner.rules import SlopeRunnerRules
from grovegym.games.slope_runner.state import HALF_HEIGHT, HALF_WIDTH, NO_FLAG, POLE_HEIGHT, World
from grovegym.platformer.game import Platformer, first_ground
from grovegym.platformer.layout import AIR, Cell, Layout
from grovegym.platformer.options import PlatformerOptions
from grovegym.platformer.terrain import TILE, Terrain, cell_count, pack_tiles, unpack_tiles
from grovegym.platformer.text import format_rows
from grovegym.rulebook import Rulebook, Shelf


class SlopeRunner(Platformer[World]):
    title = "Slope Runner"
    ticks_per_second = state.TICKS_PER_SECOND
    default_frame_skip = 8
    rulebook = Rulebook(SlopeRunnerRules, Shelf(Path(__file__).with_name("presets"), "preset"))
    levels = Shelf(Path(__file__).with_name("levels"), "level")
    kernels = Kernels(
        "slope_runner",
        World,
        tick.reset,
        tick.act,
        tick.tick,
        observe.observe,
        prefetch=state.prefetch_surroundings,
    )
    drawing = draw.DRAWING
    rule_formats: ClassVar[dict[str, str]] = {"js": f"{__package__}.javascript:script"}
    feature_count = observe.FEATURE_COUNT
    has_slopes = True

    rules: SlopeRunnerRules

    def __init__(self, options: PlatformerOptions) -> None:
        super().__init__(options)
        self.rules = self.rulebook.load(options.rules)
        packer = Packer(World)
        config = packer.share("config", blank(state.Config, 1))[0]
        copy_fields(config.rules, self.rules)
        config.lowest_difficulty, config.highest_difficulty = self.difficulty
        config.generated = self.level is None
        if self.level is None:
            packer.reserve(tiles=cell_count(self._most_columns(), level.ROWS))
        else:
            packer.share("level", _pack_level(self.level))
            packer.share("tiles", pack_tiles(self.level.tiles))
        self.shared, self.state_bytes = packer.build()

    def describe(self, row: Bytes) -> dict[str, Any]:
        world = self.world(row)
        hero = world.state.hero
        return {
            "level": int(world.state.number),
            "player": {
                "x": float(hero.x),
                "y": float(hero.y),
                "vy": float(hero.vy),
                "on_ground": bool(hero.on_ground),
            },
            "rows": format_rows(self.layout(world)),
        }

    def results(self, world: World) -> dict[str, float]:
        return {
            "progress": float(1 - world.state.best_distance / (world.state.start_distance or 1))
        }

    def layout(self, world: World) -> Layout:
        return self.level or Layout(unpack_tiles(state.terrain_of(world)))

    @property
    def step_budget(self) -> int:
        tiles = self.level.longest_route if self.level else self._most_columns()
        seconds = 30 + 2 * tiles * TILE / self.rules.run_speed
        return math.ceil(seconds * self.ticks_per_second / self.frame_skip)

    def _most_columns(self) -> int:
        return level.most_columns(
            self.rules.base_obstacles + self.difficulty[1] * self.rules.obstacles_per_level
        )


def _pack_level(layout: Layout) -> Array[state.Level]:
    x, y = _start_position(layout)
    flag = layout.flag or Cell(NO_FLAG, 0)
    packed = blank(state.Level, 1)
    fill(
        packed[0],
        columns=layout.columns,
        rows=layout.rows,
        start_x=x,
        start_y=y,
        flag_column=flag.column,
        flag_row=flag.row,
        pole_height=_pole_height(layout),
    )
    return packed


def _pole_height(layout: Layout) -> int:
    """It stops at a ceiling, or it could be touched from the storey above."""
    if layout.flag:
        above = layout.tiles[: max(layout.flag.row, 0), layout.flag.column][::-1]
        for tiles, tile in enumerate(above[: POLE_HEIGHT // TILE - 1], 1):
            if tile > AIR:
                return tiles * TILE
    return POLE_HEIGHT


def _start_position(layout: Layout) -> tuple[float, float]:
    if layout.start:
        return (layout.start.column + 0.5) * TILE, (layout.start.row + 1) * TILE - HALF_HEIGHT
    ground = first_ground(layout)
    tile, x = int(layout.tiles[ground.row, ground.column]), ground.column * TILE
    terrain = Terrain(pack_tiles(layout.tiles), layout.columns, layout.rows)
    if meets_wall(terrain, x, standing_y(tile, *ground, x), -1):
        x += HALF_WIDTH
    return x, standing_y(tile, *ground, x)
