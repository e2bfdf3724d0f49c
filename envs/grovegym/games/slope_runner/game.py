"""Slope Runner for the engine: packs its rules and level, and describes its state."""

import math
from pathlib import Path
from typing import Any, ClassVar

from grovegym.engine.loops import Kernels
from grovegym.engine.records import Array, Bytes, blank, fields_of_type, fill
from grovegym.games.slope_runner import draw, level, observe, state, tick
from grovegym.games.slope_runner.ground import meets_wall, standing_y
from grovegym.games.slope_runner.rules import SlopeRunnerRules
from grovegym.games.slope_runner.state import HALF_HEIGHT, HALF_WIDTH, POLE_HEIGHT, World
from grovegym.platformer.game import Platformer
from grovegym.platformer.layout import Layout, cell_error, first_ground
from grovegym.platformer.pieces import AIR
from grovegym.platformer.terrain import TILE, Terrain, pack_tiles, unpack_tiles
from grovegym.platformer.text import format_rows
from grovegym.rewards import PartNames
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
        content_hash=state.content_hash,
    )
    drawing = draw.DRAWING
    rule_formats: ClassVar[dict[str, str]] = {"js": f"{__package__}.text_view:script"}
    feature_count = observe.FEATURE_COUNT
    jump_of = staticmethod(tick.jump_of)
    characters = ".#=/\\PF"
    harm_causes, goal_causes = ("hole",), ("flag",)
    reward_parts = PartNames("progress", penalty="life", goal="goal")
    gentle_weights: ClassVar = {"life": 0.0}
    live_rules = tuple(
        f"config.rules.{name}" for name in fields_of_type(SlopeRunnerRules, int, float)
    )

    rules: SlopeRunnerRules

    def _pack(self) -> None:
        self.shared, self.state_bytes = self._start_packing(state.Config)[0].build()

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
        tiles = self.level.longest_route if self.level else self._largest_generated()[0]
        seconds = tick.seconds_allowed(tiles, self.world(self.shared).config.rules)
        return math.ceil(seconds * self.ticks_per_second / self.frame_skip)

    def _largest_generated(self) -> tuple[int, int]:
        obstacles = self.rules.base_obstacles + self.difficulty[1] * self.rules.obstacles_per_level
        return level.most_columns(obstacles), level.ROWS

    def _level_record(self, layout: Layout) -> Array[state.Level]:
        (x, y), packed = _start_position(layout), blank(state.Level, 1)
        fill(packed[0], start_x=x, start_y=y, pole_height=_pole_height(layout))
        fill(packed[0], route_tiles=layout.longest_route)
        return packed

    def _check_level(self, layout: Layout) -> None:
        for name, cell in layout.contents().items():
            if name != "slopes":
                raise cell_error(cell, f"{self.title} has no {name}; play this level in Leaf Leap")
        super()._check_level(layout)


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
