"""Leaf Leap for the engine: packs its rules and level, and describes its state."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from grovegym.engine.episode import WON
from grovegym.engine.jit import compiled
from grovegym.engine.loops import Kernels
from grovegym.engine.records import Array, Bytes, blank, dtype_of, fields_of_type, fill
from grovegym.engine.world import Packer
from grovegym.errors import InputError
from grovegym.game import patched
from grovegym.games.leaf_leap import coasting, draw, hero, jump, level, observe, state, tick
from grovegym.games.leaf_leap.beetles import BeetleStep, catch_up, step_among_blocks
from grovegym.games.leaf_leap.draw import STAND_INS
from grovegym.games.leaf_leap.extended import draw as extended_draw
from grovegym.games.leaf_leap.extended import observe as extended_observe
from grovegym.games.leaf_leap.extended import tick as extended_tick
from grovegym.games.leaf_leap.extended.beetles import step_among_pieces
from grovegym.games.leaf_leap.extended.packing import (
    array_lengths,
    check_pieces,
    finish_packing,
    mover_arrays,
    numbered_tiles,
)
from grovegym.games.leaf_leap.gem_goal import ALL_GEMS
from grovegym.games.leaf_leap.pieces.movers import place_of
from grovegym.games.leaf_leap.rewards import seconds_allowed
from grovegym.games.leaf_leap.rules import LeafLeapRules
from grovegym.games.leaf_leap.state import HERO_HEIGHT, HERO_WIDTH, NONE, Place, World
from grovegym.options import Flag
from grovegym.platformer.controls import ACTION_NAMES, CLIMBING_NAMES
from grovegym.platformer.game import Platformer
from grovegym.platformer.layout import Cell, Layout, first_ground
from grovegym.platformer.options import PlatformerOptions
from grovegym.platformer.pieces import DOOR, GROUND, KEY, RISING
from grovegym.platformer.terrain import TILE, column_length, place_in_border, unpack_tiles
from grovegym.platformer.text import LEGEND, format_rows
from grovegym.rewards import PartNames
from grovegym.rulebook import Rulebook, Shelf
from grovegym.settings import Extra

MAX_BEETLES = 10_000
MOST_BYTES_KEPT = 2**23  # of generated levels, whose text takes about as much again
_ROWS_KEPT: dict[bytes, list[str]] = {}

KERNELS = Kernels(
    "leaf_leap",
    World,
    tick.reset,
    hero.act,
    tick.tick,
    observe.observe,
    prefetch=state.prefetch_surroundings,
    content_hash=state.content_hash,
    skip=coasting.coast,
)
EXTENDED_KERNELS = Kernels(
    "extended_leap",
    World,
    extended_tick.reset,
    extended_tick.act,
    extended_tick.tick,
    extended_observe.observe,
    content_hash=state.content_hash,
    skip=extended_tick.coast,
)
_OPTIONAL_ARRAYS = (
    "nearby route_left route_move subgoals tile_features doors keys movers corners rooms survey "
    "heap"
)


class LeafLeapOptions(PlatformerOptions):
    guide: Annotated[Extra[bool], Flag()] = Field(
        True, description="Show the route in the features, and pay for progress along it."
    )


class LeafLeap(Platformer[World]):
    title = "Leaf Leap"
    options_model: ClassVar[type[LeafLeapOptions]] = LeafLeapOptions
    relatives = ("Leaf Leap", "Leaf Leap Quest")
    ticks_per_second = state.TICKS_PER_SECOND
    default_frame_skip = 8
    rulebook = Rulebook(LeafLeapRules, Shelf(Path(__file__).with_name("presets"), "preset"))
    levels = Shelf(Path(__file__).with_name("levels"), "level")
    shipped_rules: ClassVar = {
        "crevice": {"wall_jump": True},
        "orchard": {"air_jumps": 1, "gems_needed": "all"},
    }
    kernels = KERNELS
    drawing, extended_drawing = draw.DRAWING, extended_draw.DRAWING
    rule_formats: ClassVar[dict[str, str]] = {"js": f"{__package__}.text_view:script"}
    feature_count = observe.FEATURE_COUNT
    harm_causes, goal_causes = hero.HARM_CAUSES, ("flag",)
    jump_of = staticmethod(jump.jump_of)
    characters = LEGEND
    has_pickups = True
    campaign: ClassVar[bool] = False
    makes_mazes: ClassVar[bool] = False
    reward_parts = PartNames("progress", "gem", "life", "goal")
    # Larger, so that a step's progress stands out from the noise of an untuned value network.
    gentle_weights: ClassVar = {"progress": 4.0, "gem": 4.0, "life": 0.4, "goal": 4.0}
    live_rules = tuple(
        f"config.rules.{name}"
        for name in fields_of_type(LeafLeapRules, int, float)
        # Each mover has its own copy of its speed, and a move is switched on at packing.
        if name not in ("platform_speed", "wasp_speed", "air_jumps", "fall_gravity")
    )
    advice_on_spaces = 'for a level with pieces, make the env with rules="extended"'

    options: LeafLeapOptions
    rules: LeafLeapRules
    is_extended = False

    def _pack(self) -> None:
        if not self.is_extended and (self.rules.extended or (self.level and self.level.has_pieces)):
            self.is_extended, self.rules = True, self.rules.model_copy(update={"extended": True})
            self.action_names = ACTION_NAMES + CLIMBING_NAMES
            self.feature_count, self.drawing = extended_observe.FEATURE_COUNT, self.extended_drawing
            self.choose_kernels()
        packer, config = self._start_packing(state.Config)
        config.campaign, config.shortcuts = self.campaign, self.options.shortcuts
        config.has_moves = self._jumps_again or self.rules.fall_gravity != 1
        config.gems_needed = self.gems_needed
        config.is_unguided, config.tests_memory = not self.is_guided, self.tests_memory
        if not self.is_guided:
            self._stop_paying_for_progress()
        packer.reserve(**dict.fromkeys(_OPTIONAL_ARRAYS.split(), 0))
        if self.level is None:
            packer.reserve(**self._generated_lengths())
        else:
            for name, items in self._level_arrays(self.level).items():
                packer.share(name, items)
            packer.reserve(gems_taken=len(self.level.gems), beetles=len(self.level.beetles))
        packer.reserve(stand_ins=STAND_INS)
        self.shared, self.state_bytes = packer.build()
        if self.level and self._has_route(self.level):
            finish_packing(self.shared, self.level, self.gems_needed)

    @property
    def tests_memory(self) -> bool:
        return False

    @property
    def is_guided(self) -> bool:
        return self.options.guide and not self.tests_memory

    def _stop_paying_for_progress(self) -> None:
        asked = self.options.reward
        if isinstance(asked, dict) and self.rewards.weights(asked, "sparse").main:
            raise InputError(
                "reward: progress follows the route, so without the guide it must be 0"
            )
        self.weights = self.weights._replace(main=0.0)

    @property
    def gems_needed(self) -> int:
        """As a number. Where levels are generated, it may be more than one of them has."""
        needed = self.rules.gems_needed
        if needed == "all" or (not needed and self.level and self.level.collect_all):
            return len(self.level.gems) if self.level else ALL_GEMS
        return needed

    def gems_to_collect(self) -> str:
        """`gems_needed` in words."""
        if self.gems_needed == (len(self.level.gems) if self.level else ALL_GEMS):
            return "every gem"
        return "a gem" if self.gems_needed == 1 else f"{self.gems_needed} gems"

    @property
    def _jumps_again(self) -> bool:
        return self.rules.air_jumps > 0 or self.rules.wall_jump

    def _generated_lengths(self) -> dict[str, int]:
        columns = self._largest_generated()[0]
        gems, beetles = level.most_gems(columns), level.most_beetles(columns)
        return {"gems": gems, "gems_taken": gems, "beetle_homes": beetles, "beetles": beetles}

    def _has_route(self, layout: Layout) -> bool:
        is_plain = not (self.is_extended or self._jumps_again or self.gems_needed)
        return not (is_plain and _is_flag_ahead(layout))

    def grown_to_fit(self, other: Self) -> Self:
        is_narrower = other.is_extended and not self.is_extended
        return self.spec.with_rules({"extended": True}, "level").game if is_narrower else self

    @property
    def feature_kernels(self) -> Kernels[World]:
        return EXTENDED_KERNELS if self.is_extended else type(self).kernels

    @property
    def beetle_step(self) -> BeetleStep:
        return step_among_pieces if self.is_extended else step_among_blocks

    @classmethod
    def upgraded(cls, options: dict[str, Any], format_version: int) -> dict[str, Any]:
        """In format 1, a flag was a line."""
        rules = options.get("rules")
        if format_version > 1 or not options.get("level"):
            return options
        if isinstance(rules, dict):
            return options | {"rules": {"finish": "line"} | rules}
        return options | {
            "rules": [{"finish": "line"}, *(rules if isinstance(rules, list) else [rules])]
        }

    def wake_beetles(self, row: Bytes) -> None:
        """Brings those that sleep to where they now are."""
        _wake_all_loop(self.beetle_step)(row, self.shared)

    def describe(self, row: Bytes) -> dict[str, Any]:
        self.wake_beetles(row)
        world = self.world(row)
        now, made = world.state, world.level
        body: Any = now.hero
        player = {name: body[name].item() for name in ("x", "y", "vx", "vy", "on_ground")}
        beetles = np.asarray(world.beetles)[: made.beetle_count]
        alive = beetles["alive"]
        gems = np.asarray(world.gems)[: made.gem_count]
        gems_left = gems[~np.asarray(world.gems_taken)[: len(gems)]].tolist()
        description: dict[str, Any] = {
            "lives": int(now.lives),
            "level": int(now.number),
            "player": player | {"invulnerable": bool(body["invulnerable"] > 0)},
            "beetles": [
                {"x": x, "y": y}
                for x, y in zip(
                    beetles["x"][alive].tolist(), beetles["y"][alive].tolist(), strict=True
                )
            ],
            "gems": [{"column": column, "row": line} for column, line in gems_left],
            "rows": list(self._rows if self.level else self._generated_rows(world)),
        }
        if self.rules.air_jumps:
            left = self.rules.air_jumps if player["on_ground"] else now.hero.air_jumps
            description["player"]["air_jumps"] = int(left)
        if self.rules.wall_jump:
            is_aloft = not player["on_ground"]
            description["player"]["wall"] = int(now.hero.wall) if is_aloft else 0
            description["player"]["sliding"] = bool(now.hero.is_sliding and is_aloft)
        if self.gems_needed:
            description["gems_needed"] = int(now.gems_left)
        return _with_pieces(world, description) if self.is_extended else description

    @cached_property
    def _rows(self) -> list[str]:
        return format_rows(self.level) if self.level else []

    def _generated_rows(self, world: World) -> list[str]:
        """Kept, since `describe` may be called on every step."""
        parts = world.level, world.tiles, world.gems, world.beetle_homes, world.corners
        key = b"".join(np.asarray(part).tobytes() for part in parts)
        if (rows := _ROWS_KEPT.get(key)) is None:
            if len(_ROWS_KEPT) * len(key) > MOST_BYTES_KEPT:
                _ROWS_KEPT.clear()
            rows = _ROWS_KEPT[key] = format_rows(self.layout(world))
        return rows

    def results(self, world: World) -> dict[str, float]:
        return {"lives": int(world.state.lives), "levels_cleared": int(world.state.levels_cleared)}

    def layout(self, world: World) -> Layout:
        made = world.level
        return self.level or Layout(
            unpack_tiles(state.terrain_of(world)),
            Cell(int(made.start_x // TILE), int(made.start_y // TILE)),
            Cell(int(made.flag_column), int(made.flag_row)),
            _unpack_places(world.gems, made.gem_count),
            _unpack_places(world.beetle_homes, made.beetle_count),
        )

    def with_fixed_level(self, row: Bytes) -> tuple[Self, Bytes] | None:
        if self.level or not (self.makes_mazes or self.gems_needed):
            return None
        world, packer = self.world(row), Packer(World)
        made = {name: np.asarray(getattr(world, name)) for name in World.own_or_shared()}
        made["tile_features"] = np.zeros(0)  # only a shortcut, and they change as gems are taken
        for name, items in (made | {"config": np.asarray(world.config)}).items():
            packer.share(name, items)
        packer.reserve(gems_taken=len(world.gems_taken), beetles=len(world.beetles))
        packer.reserve(rooms=0, survey=0, heap=0, stand_ins=STAND_INS)
        shared, size = packer.build()
        number = int(world.state.number)
        game = patched(
            self,
            shared=shared,
            state_bytes=size,
            level=self.layout(world),
            difficulty=(number, number),
            campaign=False,
        )
        config = game.world(shared).config
        fill(config, generated=False, campaign=False)
        fill(config, lowest_difficulty=number, highest_difficulty=number)
        game.world(own := np.zeros(size, np.uint8)).take_state(world)
        return game, own

    @property
    def step_budget(self) -> int:
        world = self.world(np.zeros(self.state_bytes, np.uint8))
        journeys = [world.level.journey] if self.level else self._longest_journeys()
        gems = min(self.gems_needed, len(world.gems_taken))
        seconds = sum(seconds_allowed(journey, world.config.rules, gems) for journey in journeys)
        return math.ceil(seconds * self.ticks_per_second / self.frame_skip)

    def _longest_journeys(self) -> Iterable[state.Journey]:
        """One for each generated level of the longest episode."""
        lengths = self._level_lengths()[0 if self.campaign else -1 :]
        journeys = blank(state.Journey, len(lengths))
        np.asarray(journeys)["tiles"] = lengths
        return journeys

    def _level_lengths(self) -> list[int]:
        """In tiles, for each generated level that may come up."""
        first, last = self.difficulty
        if self.campaign:
            last = max(last, self.rules.campaign_levels)
        numbers = range(first, last + 1)
        return [self.rules.base_length + n * self.rules.length_per_level for n in numbers]

    def _largest_generated(self) -> tuple[int, int]:
        return self._level_lengths()[-1], level.ROWS

    def _check_level(self, layout: Layout) -> None:
        super()._check_level(layout)
        if len(layout.beetles) > MAX_BEETLES:
            raise InputError(f"{len(layout.beetles)} beetles, and the limit is {MAX_BEETLES}")
        if self.gems_needed > len(layout.gems):
            raise InputError(
                f"gems_needed is {self.gems_needed}, but the level has only {len(layout.gems)}; "
                'gems_needed = "all" suits any level'
            )
        check_pieces(layout)
        self._tiles = numbered_tiles(layout)
        if not _is_flag_ahead(layout) and self.rules.finish == "line":
            raise InputError('with finish = "line", the flag must be right of the start')

    def _tiles_to_play(self, layout: Layout) -> NDArray[np.int8]:
        return self._tiles

    def _level_record(self, layout: Layout) -> Array[state.Level]:
        packed, (top, foot), (x, y) = blank(state.Level, 1), self._pole_ends(layout), _start(layout)
        fill(packed[0], start_x=x, start_y=y, pole_top=top, pole_foot=foot)
        fill(packed[0], gem_count=len(layout.gems), beetle_count=len(layout.beetles))
        fill(packed[0], mover_count=len(layout.movers))
        fill(packed[0].journey, tiles=layout.longest_route)
        return packed

    def _pole_ends(self, layout: Layout) -> tuple[float, float]:
        """It runs from the flag's foot up to the first ground above, or to the sky."""
        if not layout.flag or self.rules.finish == "line":
            return -math.inf, math.inf
        above = layout.tiles[: max(layout.flag.row, 0), layout.flag.column]
        ceilings = np.flatnonzero((above >= RISING) & (above <= GROUND))
        top = (ceilings[-1] + 1.0) * TILE if len(ceilings) else -math.inf
        return top, (layout.flag.row + 1.0) * TILE

    def _level_arrays(self, layout: Layout) -> dict[str, Any]:
        arrays = {"gems": _pack_places(layout.gems), "beetle_homes": _pack_places(layout.beetles)}
        if self._has_route(layout):
            keys, doors = KEY + 1 - int(self._tiles.min()), int(self._tiles.max()) + 1 - DOOR
            sizes = layout.columns, layout.rows, max(keys, 0), max(doors, 0)
            lengths = array_lengths(*sizes, self.is_extended, self.gems_needed)
            arrays |= {name: np.zeros(n, World.dtype_of(name)) for name, n in lengths.items()}
        return arrays | mover_arrays(layout.movers)


class LeafLeapCampaign(LeafLeap):
    default_difficulty = (1, 1)
    campaign = True

    def level_of(self, row: Bytes) -> dict[str, Any]:
        """The whole campaign, since it cannot play rows."""
        world = self.world(row)
        first = world.state.number - world.state.levels_cleared + (world.episode.status == WON)
        return {"id": int(world.episode.level_id), "difficulty": int(first)}

    def _check_level(self, layout: Layout) -> None:
        raise InputError("the campaign generates its own levels; play this one in leaf-leap")


@cache
def _wake_all_loop(beetle_step: BeetleStep) -> Callable[[Bytes, Bytes], None]:
    def wake_all(row: Bytes, shared: Bytes) -> None:
        world = World(row, shared)
        for beetle in world.beetles[: world.level.beetle_count]:
            catch_up(world, beetle, beetle_step)

    return compiled(wake_all, beetle_step.__name__)


def _start(layout: Layout) -> tuple[float, float]:
    """The hero's top left."""
    if layout.start:
        x, floor = layout.start.column * TILE + (TILE - HERO_WIDTH) / 2, layout.start.row + 1
    else:
        ground = first_ground(layout)
        x, floor = ground.column * TILE, ground.row
    return x, floor * TILE - HERO_HEIGHT


def _is_flag_ahead(layout: Layout) -> bool:
    centre = _start(layout)[0] + HERO_WIDTH / 2
    return not layout.flag or (layout.flag.column + 0.5) * TILE > centre


def _pack_places(cells: Sequence[Cell]) -> Array[Place]:
    return cast(Array[Place], np.array(sorted(cells), np.int16).view(dtype_of(Place)))


def _unpack_places(places: Array[Place], count: int) -> tuple[Cell, ...]:
    return tuple(map(Cell._make, np.asarray(places)[:count].tolist()))


def _with_pieces(world: World, classic: dict[str, Any]) -> dict[str, Any]:
    """Adds to a description what the rule `extended` brings."""
    pieces, checkpoint = world.state.pieces, None
    if pieces.checkpoint != NONE:
        column, row = divmod(int(pieces.checkpoint), column_length(int(world.level.rows)))
        left, top = place_in_border(0, 0)
        checkpoint = {"column": column - left, "row": row - top}
    movers: dict[str, list[dict[str, float]]] = {"platforms": [], "wasps": []}
    for mover in world.movers[: world.level.mover_count]:
        place = dict(zip("xy", map(float, place_of(world, mover, 0)), strict=True))
        movers["wasps" if mover.is_wasp else "platforms"].append(
            place | {"width": float(mover.width)}
        )

    def those_left(areas: Any, gone: int) -> list[dict[str, int]]:
        left = (area for number, area in enumerate(areas) if not gone >> number & 1)
        return [{"column": int(area.left), "row": int(area.top)} for area in left]

    player = classic["player"] | {"climbing": bool(pieces.is_climbing)}
    player["on_ground"] &= not pieces.is_climbing
    return classic | {
        "player": player,
        "keys_held": int(pieces.keys_held),
        "keys": those_left(world.keys[: world.level.key_count], pieces.keys_taken),
        "doors": those_left(world.doors[: world.level.door_count], pieces.doors_opened),
        "checkpoint": checkpoint,
        **movers,
    }
