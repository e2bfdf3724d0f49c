"""Grove Guard for the engine: packs its rules, names its actions and describes its state."""

import copy
import math
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from grovegym.engine.lanes import LANES
from grovegym.engine.loops import Kernels
from grovegym.engine.records import Bytes, blank, dtype_of, fill
from grovegym.engine.world import Packer
from grovegym.errors import InputError, naming, suggest
from grovegym.files import write_text
from grovegym.game import Game, Whereabouts, patched
from grovegym.games.grove_guard import state
from grovegym.games.grove_guard.drawing import draw, palette
from grovegym.games.grove_guard.options import DrawnMap, GroveGuardOptions, StoredMap
from grovegym.games.grove_guard.rules import GroveGuardRules, level_search, map_text
from grovegym.games.grove_guard.rules.board_checks import MARGIN, check_board
from grovegym.games.grove_guard.rules.values import TARGETING_NAMES, path_keys
from grovegym.games.grove_guard.rules.wave_edits import resolved
from grovegym.games.grove_guard.simulation import commands, observe, random_maps, tables, tick
from grovegym.games.grove_guard.simulation.board import board_of, distance_of, hp_of, walker
from grovegym.games.grove_guard.simulation.geometry import position
from grovegym.games.grove_guard.simulation.health import is_poisoned
from grovegym.games.grove_guard.simulation.pace import is_slowed, is_stunned
from grovegym.games.grove_guard.simulation.refusals import refusal_texts
from grovegym.games.grove_guard.state import GRASS, NONE, PATH, ROCK, ROUGH, World
from grovegym.level_files import export_level, level_rows, require_suffix
from grovegym.options import LevelData
from grovegym.rewards import PartNames
from grovegym.rulebook import Layer, Rulebook, Shelf
from grovegym.settings import SettingError
from grovegym.spec.level_choice import LevelChoice

RANDOM_LEVEL = "random"
FLASHES_KEPT = 64  # only for drawing

_BOARD_CHARACTERS = {
    GRASS: map_text.GRASS,
    ROUGH: map_text.GRASS,
    PATH: map_text.ROUTE,
    ROCK: map_text.ROCK,
}
_RULE_THAT_ALLOWS = {
    "wait": "only GroveGuardLive-v0 has a clock to wait on",
    "upgrade": "these rules have no upgrades (max_level = 1)",
    "sell": "these rules do not allow selling (selling = false)",
    "target": "these rules do not allow targeting (targeting = false)",
}


class GroveGuard(Game[World]):
    title = "Grove Guard"
    ticks_per_second = state.TICKS_PER_SECOND
    default_frame_skip = 30
    rulebook = Rulebook(
        GroveGuardRules,
        Shelf(Path(__file__).with_name("presets"), "preset"),
        map_keys=("width", "height", "path", "paths", "plots", "blocked"),
        table_key="waves",
        resolve=resolved,
    )
    rule_formats: ClassVar[dict[str, str]] = {
        "json": f"{__package__}.exports:as_json",
        "csv": f"{__package__}.exports:as_csv",
        "js": f"{__package__}.exports:script",
    }
    goal_causes = ("wave",)
    levels: ClassVar[Shelf] = Shelf(Path(__file__).with_name("levels"), "level")
    generated_level = RANDOM_LEVEL
    kernels = Kernels(
        "grove_guard",
        World,
        tick.reset,
        commands.act,
        tick.tick,
        observe.observe,
        commands.legal,
        content_hash=random_maps.hash_path,
        skip=tick.skip_quiet_ticks,
    )
    drawing = draw.DRAWING
    options_model = GroveGuardOptions
    refuses_actions = True
    live: ClassVar[bool] = False
    reward_parts = PartNames("kill", "wave", goal="goal")
    live_rules = ("config.start_gold", "config.start_lives", "config.sell_refund")
    advice_on_spaces = (
        "make the env with the same towers and enemies, and a board at least as large"
    )

    options: GroveGuardOptions
    rules: GroveGuardRules

    def __init__(self, options: GroveGuardOptions) -> None:
        super().__init__(options := self.read_files(options))
        own: Layer | None = options.level and options.level.data  # the level's rules
        self.random_map = bool(options.level and options.level.name == RANDOM_LEVEL)
        self.rules = self.rulebook.load(
            options.rules, own, random_map=self.random_map, on_stored_level=own and not own.file
        )
        self.has_own_map = own is not None
        self._has_own_rules = bool(own and self.rulebook.sets_more_than_a_map(own))
        self.harm_causes = tuple(self.rules.enemies)
        self.verbs = tables.verbs(self.rules)
        self.refusals = refusal_texts(tables.prices(self.rules))
        self.action_names = ["start", "wait"][: 1 + self.live] + [
            wording.replace("X Y", f"{x} {y}")
            for wording in self.verbs
            for y in range(self.rules.height)
            for x in range(self.rules.width)
        ]
        try:
            self._pack()
        except SettingError as error:
            raise InputError(f"rules: {error}") from None

    def describe(self, row: Bytes) -> dict[str, Any]:
        world = self.world(row)
        now = world.state
        tower_names, enemy_names = list(self.rules.towers), list(self.rules.enemies)
        enemies = [walker(world, place) for place in range(now.walker_count)]
        corners, ground = np.asarray(world.corners).tolist(), board_of(world)["ground"].T
        paths = [
            list(map(list, corners[route.first_corner : route.last_corner + 1]))
            for route in world.routes
        ]
        return {
            "gold": int(now.gold),
            "lives": int(now.lives),
            "wave": int(now.wave),
            "wave_active": bool(now.wave_active),
            "towers": [
                {
                    "kind": tower_names[tower.kind],
                    "x": int(tower.x),
                    "y": int(tower.y),
                    "level": int(tower.level),
                    "target": TARGETING_NAMES[tower.targeting],
                }
                for tower in world.towers[: now.tower_count]
            ],
            "enemies": [
                {
                    "kind": enemy_names[enemy.kind],
                    "distance": float(distance_of(world, enemy)),
                    "hp": float(hp_of(world, enemy)),
                    "slowed": bool(is_slowed(world, enemy)),
                    "stunned": bool(is_stunned(world, enemy)),
                    "path": int(enemy.route) + 1,
                    "poisoned": bool(is_poisoned(world, enemy)),
                    **dict(zip("xy", map(float, position(world, enemy)), strict=True)),
                }
                for enemy in enemies
            ],
            "path": paths[0],
            "paths": paths,
            "plots": np.argwhere(ground == GRASS).tolist() if world.config.plot_count else [],
            "blocked": np.argwhere(ground == ROCK).tolist(),
        }

    def results(self, world: World) -> dict[str, float]:
        return {"wave": int(world.state.wave), "lives": int(world.state.lives)}

    def whereabouts(self, world: World) -> Whereabouts:
        return Whereabouts(f"in wave {int(world.state.wave)}")

    @classmethod
    def find_levels(cls, files: Sequence[Path]) -> list[tuple[Path, str]]:
        return [(file, "") for file in level_search.find_levels(files)]

    def plays(self, choice: LevelChoice) -> bool:
        return choice.is_generated and self.random_map and not choice.difficulty

    @classmethod
    def read_files(cls, options: GroveGuardOptions) -> GroveGuardOptions:
        """A level is a layer of rules, which lies under the user's."""
        level = options.level
        if isinstance(level, Mapping):
            stored = StoredMap.checked(level)
            name = RANDOM_LEVEL if stored.is_random else "level"
            level = LevelData(name, *cls.rulebook.read(Layer("level", stored.rules)))
        elif str(level).lower() == RANDOM_LEVEL and not isinstance(level, LevelData):
            level = LevelData(RANDOM_LEVEL, None)
        elif not isinstance(level, LevelData | None):
            file = cls.levels.find(level, also=[RANDOM_LEVEL])
            level = LevelData(str(level), *cls.rulebook.read(file))
        return options.model_copy(
            update={"rules": cls.rulebook.read(options.rules), "level": level}
        )

    def settled_options(self) -> dict[str, Any]:
        """A level file is part of the rules."""
        return {"level": RANDOM_LEVEL if self.random_map else None}

    def on_rows(self, level: dict[str, Any], **options: Any) -> Self:
        """The rows replace the env's level file, and so the rules in it."""
        with naming("level"):
            given = DrawnMap.checked(level)
        if given.rules is None:
            base = self._without_own_rules
        else:  # they hold what the level built on, which must not come on top of them again
            own = self.options.level and self.options.level.data
            rules = self.rulebook.without_bases(self.options.rules, own)
            stored = {"rules": given.rules, "is_random": False}
            base = self.spec.with_level(stored, rules=rules).game
        with naming("level"):
            routes = given.paths or ([given.path] if given.path else [])
            drawn = map_text.read_map(given.rows, routes, given.plots, base.rules.maze)
            check_board(**drawn, maze=base.rules.maze)
            return base._on_map(drawn)

    @cached_property
    def _without_own_rules(self) -> Self:
        return self.spec.with_level(None).game if self._has_own_rules else self

    def _on_map(self, drawn: dict[str, Any]) -> Self:
        """A new map changes few of the packed tables, so keeping the rest is ten times faster."""
        book = self.rules.model_copy(update=drawn)
        size = self.rules.width, self.rules.height
        if book.width <= size[0] and book.height <= size[1]:
            book = book.model_copy(update=(margin := map_text.padded(book, *size)))
            drawn |= margin
        level = self.options.level if self._has_own_rules else None
        stack = self.options.rules.plus(Layer("level", drawn))
        options = self.options.model_copy(update={"level": level, "rules": stack})
        is_alike = (book.width, book.height) == size and len(book.paths) == len(self.rules.paths)
        if not is_alike or any(route[0] == route[-1] for route in book.routes):
            return type(self)(options)
        game = patched(self, rules=book, options=options, random_map=False, has_own_map=bool(level))
        game._pack_map(self._tables.copy())
        return game

    @cached_property
    def _portable_rules(self) -> dict[str, Any]:
        return self.rules.portable()

    def grown_to_fit(self, other: Self) -> Self:
        own, theirs = self.rules, other.rules
        if own.width >= theirs.width and own.height >= theirs.height:
            return self
        size = {"width": max(own.width, theirs.width), "height": max(own.height, theirs.height)}
        larger = size if self.random_map else map_text.padded(own, **size)
        return self.spec.with_rules(larger, "level").game

    def level_of(self, row: Bytes) -> dict[str, Any]:
        number = int(self.world(row).episode.level_id)
        now = self.describe(row.copy())
        keys = ["paths" if now["paths"][1:] else "path", *(["plots"] if now["plots"] else [])]
        drawn = {"rows": level_rows(self, row)} | {key: now[key] for key in keys}
        own = {"rules": copy.deepcopy(self._portable_rules)} if self._has_own_rules else {}
        return drawn | own | ({"id": number} if number >= 0 else {})

    @property
    def step_budget(self) -> int:
        """Enough to buy every level of a tower on every cell, and to sit out every wave."""
        purchases = self.rules.width * self.rules.height * self.most_purchases_per_cell
        waiting = self._wave_seconds * self.ticks_per_second / self.frame_skip if self.live else 0
        return purchases + self.rules.wave_count * math.ceil(10 + 2 * waiting)

    @property
    def most_purchases_per_cell(self) -> int:
        """If no branch leads back to an earlier kind."""
        branching = sum(bool(tower.branches) for tower in self.rules.towers.values())
        return self.rules.top_level * (1 + branching)

    def _pack(self) -> None:
        book = self.rules
        smallest = random_maps.SMALLEST_RANDOM_BOARD
        if self.random_map and min(book.width, book.height) < smallest:
            raise InputError(f"level: a random map needs a width and height of {smallest} or more")
        has_traits, routes = book.has_traits, len(book.routes)
        flyers = {name for name, enemy in book.enemies.items() if enemy.flying}
        packer = Packer(World)
        towers = packer.share("tower_stats", tables.tower_stats(book, palette.on_screen))
        config = (configs := blank(state.Config, 1))[0]
        fill(
            config,
            width=book.width,
            height=book.height,
            live=self.live,
            maze=book.maze,
            corners_only=self.options.scenario == "corners",
            shows_targeting=book.targeting,
            start_gold=book.start_gold,
            start_lives=book.start_lives,
            max_level=book.top_level,
            shortcuts=self.options.shortcuts,
            has_traits=has_traits,
            has_stuns=any(stats.stun_ticks for stats in towers),
            route_count=routes,
            damage_types=1 + len(book.damage_types),
            has_flyers=bool(flyers),
            shows_flight=bool(flyers and flyers.intersection(book.shown_enemies)),
            has_support=any(stats.boost_damage or stats.boost_rate for stats in towers),
            tower_kinds=len(book.towers),
            boss_kind=list(book.enemies).index(book.boss) if book.boss else NONE,
            sell_refund=book.sell_refund,
            shot_ticks=1 / (book.shot_speed * state.DT),
            shot_stride=book.shot_speed * state.DT,
        )
        waves = {name: packer.share(name, table) for name, table in tables.waves(book).items()}
        packer.share("traits", list(observe.traits(book)))
        packer.share("enemy_stats", tables.enemy_stats(book, palette.on_screen))
        packer.share("damage_factors", tables.damage_factors(book))
        strong_slows = packer.share("strong_slows", tables.slow_factors(book)[:-1])
        barred = self.options.barred_openings(book.towers)
        verbs = packer.share("verbs", blank(state.Verb, len(self.verbs)))
        for verb, (words, (code, argument)) in zip(verbs, self.verbs.items(), strict=True):
            fill(verb, code=code, argument=argument, barred=words.partition(" X Y")[0] in barred)
        area = book.width * book.height
        cells = (book.width + 2 * MARGIN) * (book.height + 2 * MARGIN)
        largest_wave = max(int(wave.enemy_count) for wave in waves["waves"])
        packer.reserve(
            routes=routes,
            cells=cells,
            flow=routes * cells if book.maze else 0,
            queue=cells if book.maze else 0,
            probes=cells if book.maze else 0,
            towers=area,
            alarms=-(-area // LANES),
            enemies=largest_wave,
            walkers=largest_wave,
            squads=-(-largest_wave // LANES),
            slow_timers=largest_wave * len(strong_slows),
            flashes=FLASHES_KEPT,
            strays=FLASHES_KEPT,
        )
        self._tables, self._towers, self._config = packer, towers, np.asarray(configs).tobytes()
        self._longest_entry = tables.longest_entry(book)
        self._pack_map(packer.copy())
        world = self.world(np.zeros(self.state_bytes, np.uint8))
        self.first_plane_at = int(observe.first_plane_at(world))
        self.first_tower_plane = int(observe.first_tower_plane(config))
        self.feature_count = self.first_plane_at + observe.plane_count(world) * area

    def _pack_map(self, packer: Packer) -> None:
        book = self.rules
        config = np.frombuffer(bytearray(self._config), dtype_of(state.Config))  # with its padding
        fill(
            packer.share("config", config)[0],
            random_map=self.random_map,
            plot_count=len(book.plots),
        )
        corners = packer.share("path", tables.points([at for route in book.routes for at in route]))
        packer.share("path_sizes", list(map(len, book.routes)))
        packer.share("rocks", tables.points(book.blocked))
        packer.share("plots", tables.points(book.plots))
        self._wave_seconds = tables.longest_wave_seconds(
            book, self._towers, self.random_map, *self._longest_entry
        )
        random_corners = len(book.routes) * random_maps.most_random_corners(book.width, book.height)
        packer.reserve(
            corners=max(len(corners), random_corners),
            shots=tables.most_shots(book, self._towers, self._wave_seconds),
        )
        self.shared, self.state_bytes = packer.build()

    def _explain_unknown_action(self, words: str) -> str:
        allowed = [*self.action_names[: 1 + self.live], *self.verbs]
        wording = re.sub(r"(?<= )-?\d+ -?\d+(?=( \D+)?$)", "X Y", words)
        if wording in allowed:
            return (
                f"that cell is off the board, where X runs from 0 to {self.rules.width - 1} "
                f"and Y from 0 to {self.rules.height - 1}"
            )
        verb = words.partition(" ")[0]
        if verb in _RULE_THAT_ALLOWS and not any(each.startswith(verb) for each in allowed):
            return _RULE_THAT_ALLOWS[verb]
        return f"not a command; {suggest(wording, allowed)}"


class GroveGuardLive(GroveGuard):
    live = True


@level_rows.register
def _rows(game: GroveGuard, row: Bytes) -> list[str]:
    rows = [
        [map_text.ROUTE if cell.on_route else _BOARD_CHARACTERS[cell.ground] for cell in line]
        for line in board_of(game.world(row))
    ]
    now, size = game.describe(row.copy()), (game.rules.width, game.rules.height)
    plots = dict.fromkeys(map(tuple, now["plots"]), map_text.PLOT)
    for (x, y), mark in (plots | map_text.end_marks(now["paths"], size)).items():
        rows[y][x] = mark
    return ["".join(line) for line in rows]


@export_level.register
def _export(game: GroveGuard, row: Bytes, path: Path) -> None:
    """All the rules in force go with the map, so the file alone gives the same game."""
    from grovegym.rules_text import format_rules  # slow to import

    require_suffix(game, path, ".toml")
    now = game.describe(row.copy())
    drawn = path_keys(now["paths"]) | {
        key: tuple(map(tuple, now[key])) for key in ("plots", "blocked")
    }
    rules = game.rules.model_copy(update=drawn)
    write_text(path, format_rules(rules, game.title))
