"""The Python side that both platformers have in common: options, level files and actions."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.records import Array, Bytes, blank, copy_fields, fill
from grovegym.engine.world import Packer, World
from grovegym.errors import InputError, naming
from grovegym.files import FileCopy, user_path, write_text
from grovegym.game import Game, Whereabouts
from grovegym.level_files import export_level, level_rows, require_suffix
from grovegym.options import LevelData
from grovegym.platformer.controls import ACTION_NAMES
from grovegym.platformer.formats import TILED_SUFFIXES, read_level, search
from grovegym.platformer.formats.data import editable_level, level_data, read_level_data
from grovegym.platformer.formats.hints import hints_for
from grovegym.platformer.importer.ends import finished
from grovegym.platformer.importer.raw_map import Hints
from grovegym.platformer.jump import JumpModel, speeds_for_jump
from grovegym.platformer.layout import NO_FLAG, Cell, Layout, cell_error, editor_cells
from grovegym.platformer.options import MAX_DIFFICULTY, PlatformerOptions
from grovegym.platformer.pieces import AIR, ONE_WAY
from grovegym.platformer.terrain import TILE, cell_count, pack_tiles
from grovegym.platformer.text import format_level, parse_rows
from grovegym.reading import Reading
from grovegym.rulebook import Layer, ReadRules, Shelf
from grovegym.spec.level_choice import LevelChoice


class Platformer(Game[World]):
    options_model = PlatformerOptions
    action_names = ACTION_NAMES
    levels: ClassVar[Shelf]
    shipped_rules: ClassVar[Mapping[str, Mapping[str, Any]]] = {}  # of the levels with their own
    default_difficulty: ClassVar[tuple[int, int]] = (1, 5)
    characters: ClassVar[str]  # of its text levels
    has_pickups: ClassVar[bool] = False  # gems and beetles
    max_difficulty: ClassVar[int] = MAX_DIFFICULTY

    options: PlatformerOptions

    def __init__(self, options: PlatformerOptions) -> None:
        super().__init__(options := self.read_files(options))
        self.rules = self.rulebook.load(options.rules)
        self.level: Layout | None = None  # where levels are generated
        if read := options.level:
            self.level, self.reading = read.data, read.reading
            if own := read.data.rules:
                given = self.rules.model_fields_set
                self.level_rules = {key: own[key] for key in own if key not in given}
                self.rules = self.rulebook.load(options.rules, Layer(read.name, self.level_rules))
                self.level = replace(read.data, rules=self.level_rules)
            with naming(read.name), editor_cells(self.reading):
                self._check_level(read.data)
        self.difficulty = options.difficulty or ((1, 1) if self.level else self.default_difficulty)
        if self.difficulty[1] > self.max_difficulty:
            raise InputError(f"difficulty: {self.title} goes up to {self.max_difficulty}")
        with editor_cells(self.reading):
            self._pack()

    @staticmethod
    @abstractmethod
    def jump_of(rules: Any) -> JumpModel:
        """How the hero jumps under these rules."""

    @abstractmethod
    def _pack(self) -> None:
        """Sets `shared` and `state_bytes`, from the rules, the level and the difficulty."""

    @classmethod
    def find_levels(cls, files: Sequence[Path]) -> list[tuple[Path, str]]:
        return list(search.find_levels(files))

    def with_fixed_level(self, row: Bytes) -> tuple[Self, Bytes] | None:
        """A game with the generated level in `row` as its one level, and `row` for that game.

        None unless the way through generated levels has to be found, as in a maze.
        """
        return None

    def plays(self, choice: LevelChoice) -> bool:
        return (
            choice.is_generated
            and not self.level
            and (choice.difficulty or 0) <= self.difficulty[1]
        )

    @classmethod
    def read_files(cls, options: PlatformerOptions) -> PlatformerOptions:
        """`jump` becomes rules, so that later rules go on top of it."""
        is_read = isinstance(options.level, LevelData) and isinstance(options.rules, ReadRules)
        if is_read and not options.jump:
            return options
        layers = cls.rulebook.read(options.rules)
        if options.jump:
            speeds = speeds_for_jump(cls.jump_of(cls.rulebook.load(layers)), *options.jump)
            layers = layers.plus(Layer("jump", speeds))
        update: dict[str, Any] = {"rules": layers, "jump": None}
        if options.legend and not isinstance(options.legend, FileCopy):
            update["legend"] = FileCopy(user_path(options.legend))
        options = options.model_copy(update=update)
        return options.model_copy(update={"level": cls._read_level(options)})

    def settled_options(self) -> dict[str, Any]:
        return {"difficulty": list(self.difficulty), "level": self.level and level_data(self.level)}

    def on_rows(self, level: dict[str, Any], **options: Any) -> Self:
        with naming("level"):
            layout = read_level_data(level, self.characters)
        return self.spec.with_level(LevelData("level", layout), **options).game

    def whereabouts(self, world: Any) -> Whereabouts:
        x, y = float(world.state.hero.x), float(world.state.hero.y)
        column, row = int(x // TILE), min(max(int(y // TILE), 0), int(world.level.rows) - 1)
        return Whereabouts(f"near ({column}, {row})", (x + TILE / 2, y + TILE / 2))

    def level_of(self, row: Bytes) -> dict[str, Any]:
        episode = (world := self.world(row)).episode
        level = editable_level(self.layout(world)) | {"difficulty": int(episode.difficulty)}
        return level | ({"id": int(episode.level_id)} if episode.level_id >= 0 else {})

    def _start_packing(self, config_type: type) -> tuple[Packer, Any]:
        """A packer that holds the rules, the difficulty and the level, and its config record."""
        packer = Packer(type(self).kernels.world)
        config: Any = packer.share("config", blank(config_type, 1))[0]
        copy_fields(config.rules, self.rules)
        config.lowest_difficulty, config.highest_difficulty = self.difficulty
        config.generated = self.level is None
        if self.level is None:
            packer.reserve(tiles=cell_count(*self._largest_generated()))
        else:
            record = packer.share("level", self._level_record(self.level))[0]
            flag = self.level.flag or Cell(NO_FLAG, 0)
            size = {"columns": self.level.columns, "rows": self.level.rows}
            fill(record, **size, flag_column=flag.column, flag_row=flag.row)
            packer.share("tiles", pack_tiles(self._tiles_to_play(self.level)))
        return packer, config

    @abstractmethod
    def _largest_generated(self) -> tuple[int, int]:
        """Columns and rows."""

    @abstractmethod
    def _level_record(self, layout: Layout) -> Array[Any]:
        """An array of one Level, with all but its size and its flag."""

    def _tiles_to_play(self, layout: Layout) -> NDArray[np.int8]:
        return layout.tiles

    @abstractmethod
    def layout(self, world: World) -> Layout:
        """The level that `world` is playing, as it was at the start."""

    def _check_level(self, layout: Layout) -> None:
        """Refuses a level that this game cannot play."""
        has_platforms = (layout.tiles == ONE_WAY).any() or layout.movers
        if not ((layout.tiles > AIR).any() or has_platforms):
            raise InputError("the level has no ground")
        if layout.columns < 2:
            raise InputError("the level must be at least 2 tiles wide")

    @classmethod
    def _read_level(cls, options: PlatformerOptions) -> LevelData | None:
        level = options.level
        if isinstance(level, LevelData):
            return level
        if isinstance(level, Mapping):
            with naming("level"):
                ends = Hints(start_at=options.start_at, goal_at=options.goal_at)
                layout = finished(read_level_data(level), Reading(), ends, is_ours=True)
            return LevelData("level", layout)
        if level is None or str(level).lower() == "random":
            for key in options.file_only:
                if getattr(options, key) is not None:
                    raise InputError(f"{key} applies only when level is a Tiled map or other file")
            return None
        with hints_for(cls, options) as hints:
            _, layout, reading = read_level(cls.levels, level, hints, cls.characters)
        if isinstance(level, str) and level.lower() in cls.shipped_rules:
            layout = replace(layout, rules=cls.shipped_rules[level.lower()])
        return LevelData(str(level), layout, reading)


@level_rows.register(Platformer)
def _rows(game: Platformer[Any], row: Bytes) -> list[str]:
    return format_level(game.layout(game.world(row)))


@export_level.register(Platformer)
def _export(game: Platformer[Any], row: Bytes, path: Path) -> None:
    require_suffix(game, path, ".txt", *TILED_SUFFIXES)
    if path.suffix.lower() == ".txt":
        rows = format_level(layout := game.layout(game.world(row)))
        with editor_cells(game.reading):
            _refuse_lost_tracks(layout, rows)
        write_text(path, "\n".join(rows) + "\n")
    else:
        from grovegym.platformer.tiled import write_tiled_map  # slow to import

        write_tiled_map(game.layout(game.world(row)), path)


def _refuse_lost_tracks(layout: Layout, rows: list[str]) -> None:
    try:
        written = {mover[1:] for mover in parse_rows(rows).movers}
    except InputError:
        written = set()
    for mover in layout.movers:
        if mover[1:] not in written:
            reason = "text cannot hold a track that bends, slants or crosses anything; use .tmx"
            raise cell_error(mover.cell, reason)
