"""Leaf Leap for the engine: packs its rules and level, and describes its state."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from grovegym.engine.jit import compiled
from grovegym.engine.loops import Kernels
from grovegym.engine.records import Array, Bytes, blank, copy_fields, fill
from grovegym.engine.world import Packer
from grovegym.errors import InputError
from grovegym.games.leaf_leap import draw, level, observe, state, tick
from grovegym.games.leaf_leap.beetles import catch_up
from grovegym.games.leaf_leap.rules import LeafLeapRules
from grovegym.games.leaf_leap.state import HERO_HEIGHT, HERO_WIDTH, NO_FLAG, Place, World
from grovegym.platformer.game import Platformer, first_ground
from grovegym.platformer.layout import Cell, Layout
from grovegym.platformer.options import PlatformerOptions
from grovegym.platformer.terrain import TILE, cell_count, pack_tiles, unpack_tiles
from grovegym.platformer.text import format_rows
from grovegym.rulebook import Rulebook, Shelf

MAX_BEETLES = 10_000

KERNELS = Kernels(
    "leaf_leap",
    World,
    tick.reset,
    tick.act,
    tick.tick,
    observe.observe,
    prefetch=state.prefetch_surroundings,
)


class LeafLeap(Platformer[World]):
    title = "Leaf Leap"
    ticks_per_second = state.TICKS_PER_SECOND
    default_frame_skip = 8
    rulebook = Rulebook(LeafLeapRules, Shelf(Path(__file__).with_name("presets"), "preset"))
    levels = Shelf(Path(__file__).with_name("levels"), "level")
    kernels = KERNELS
    drawing = draw.DRAWING
    rule_formats: ClassVar[dict[str, str]] = {"js": f"{__package__}.javascript:script"}
    feature_count = observe.FEATURE_COUNT
    hero_centre = HERO_WIDTH / 2, HERO_HEIGHT / 2
    has_pickups = True
    campaign: ClassVar[bool] = False

    rules: LeafLeapRules

    def __init__(self, options: PlatformerOptions) -> None:
        super().__init__(options)
        self.rules = self.rulebook.load(options.rules)
        packer = Packer(World)
        config = packer.share("config", blank(state.Config, 1))[0]
        copy_fields(config.rules, self.rules)
        config.lowest_difficulty, config.highest_difficulty = self.difficulty
        config.campaign, config.generated = self.campaign, self.level is None
        if self.level is None:
            columns = self._level_lengths()[-1]
            gems, beetles = level.most_gems(columns), level.most_beetles(columns)
            packer.reserve(tiles=cell_count(columns, level.ROWS), gems=gems, beetle_homes=beetles)
        else:
            gems, beetles = len(self.level.gems), len(self.level.beetles)
            packer.share("level", _pack_level(self.level))
            packer.share("tiles", pack_tiles(self.level.tiles))
            packer.share("gems", _pack_places(self.level.gems))
            packer.share("beetle_homes", _pack_places(self.level.beetles))
        packer.reserve(gems_taken=gems, beetles=beetles)
        self.shared, self.state_bytes = packer.build()

    def describe(self, row: Bytes) -> dict[str, Any]:
        _wake_all_loop()(row, self.shared)
        world = self.world(row)
        hero, level = world.state.hero, world.level
        beetles = [world.beetles[index] for index in range(level.beetle_count)]
        return {
            "lives": int(world.state.lives),
            "level": int(world.state.number),
            "player": {
                "x": float(hero.x),
                "y": float(hero.y),
                "vx": float(hero.vx),
                "vy": float(hero.vy),
                "on_ground": bool(hero.on_ground),
                "invulnerable": bool(hero.invulnerable > 0),
            },
            "beetles": [{"x": float(b.x), "y": float(b.y)} for b in beetles if b.alive],
            "gems": [
                cell._asdict()
                for index, cell in enumerate(_unpack_places(world.gems, level.gem_count))
                if not world.gems_taken[index]
            ],
            "rows": format_rows(self.layout(world)),
        }

    def results(self, world: World) -> dict[str, float]:
        return {"lives": int(world.state.lives), "levels_cleared": int(world.state.levels_cleared)}

    def layout(self, world: World) -> Layout:
        made = world.level
        return self.level or Layout(
            unpack_tiles(state.terrain_of(world)),
            Cell(level.START_COLUMN, level.START_GROUND - 1),
            Cell(int(made.flag_column), int(made.flag_row)),
            _unpack_places(world.gems, made.gem_count),
            _unpack_places(world.beetle_homes, made.beetle_count),
        )

    @property
    def step_budget(self) -> int:
        lengths = self._level_lengths()
        tiles = sum(lengths) if self.campaign else lengths[-1]
        seconds = 30 + 3 * tiles * TILE / self.rules.run_speed
        return math.ceil(seconds * self.ticks_per_second / self.frame_skip)

    def _level_lengths(self) -> list[int]:
        """In tiles, for each level that may come up."""
        if self.level:
            return [self.level.longest_route]
        first, last = self.difficulty
        if self.campaign:
            last = max(last, self.rules.campaign_levels)
        numbers = range(first, last + 1)
        return [self.rules.base_length + n * self.rules.length_per_level for n in numbers]

    def _check_level(self, layout: Layout) -> None:
        super()._check_level(layout)
        if len(layout.beetles) > MAX_BEETLES:
            raise InputError(f"{len(layout.beetles)} beetles, and the limit is {MAX_BEETLES}")
        packed = _pack_level(layout)[0]
        if layout.flag and tick.distance_to_goal(packed.start_x, packed) <= 0:
            raise InputError("the flag must be right of the start: passing it at any height wins")


class LeafLeapCampaign(LeafLeap):
    default_difficulty = (1, 1)
    campaign = True

    def _read_level(self, options: PlatformerOptions) -> None:
        if super()._read_level(options):
            raise InputError("level: the campaign generates its own; play a file in leaf-leap")


@cache
def _wake_all_loop() -> Callable[[Bytes, Bytes], None]:
    def wake_all(row: Bytes, shared: Bytes) -> None:
        world = World(row, shared)
        catch_up(world, 0, world.level.beetle_count)

    return compiled(wake_all, KERNELS.name)


def _pack_level(layout: Layout) -> Array[state.Level]:
    if layout.start:
        x, floor = layout.start.column * TILE + (TILE - HERO_WIDTH) / 2, layout.start.row + 1
    else:
        ground = first_ground(layout)
        x, floor = ground.column * TILE, ground.row
    flag = layout.flag or Cell(NO_FLAG, 0)
    packed = blank(state.Level, 1)
    fill(
        packed[0],
        columns=layout.columns,
        rows=layout.rows,
        start_x=x,
        start_y=floor * TILE - HERO_HEIGHT,
        flag_column=flag.column,
        flag_row=flag.row,
        gem_count=len(layout.gems),
        beetle_count=len(layout.beetles),
    )
    return packed


def _pack_places(cells: Sequence[Cell]) -> Array[Place]:
    places = blank(Place, len(cells))
    for place, cell in zip(places, sorted(cells), strict=True):
        copy_fields(place, cell)
    return places


def _unpack_places(places: Array[Place], count: int) -> tuple[Cell, ...]:
    return tuple(Cell(int(places[index].column), int(places[index].row)) for index in range(count))
