"""What a game provides. The front ends, agents and commands know games only through this."""

import copy
import hashlib
import os
import re
import zlib
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from gymnasium import spaces

from grovegym.engine.loops import single_step_loop
from grovegym.engine.records import Bytes
from grovegym.engine.splits import Split
from grovegym.engine.world import World
from grovegym.errors import InputError, suggest
from grovegym.files import FileCopy, tracking_files, user_path
from grovegym.options import ALL_LEVELS, Options
from grovegym.reading import Reading
from grovegym.render.drawing import DrawnGame, drawing_of, with_pixels
from grovegym.rewards import PartNames, Rewards
from grovegym.rulebook import Rulebook, Shelf
from grovegym.settings import Settings
from grovegym.spec import G, Spec
from grovegym.spec.level_choice import LevelChoice

__all__ = ["Game", "Options"]

PIXELS = 64  # the side of a pixel observation, by default
_NOT_PICKLED = ("kernels", "single_step", "spec")
_NOT_IN_A_STATE = {"rules", "reward", "frame_skip", "start_level", "num_levels", "split"}


class Whereabouts(NamedTuple):
    """How far a player has got."""

    words: str = ""  # that end a sentence: "near (19, 6)", "in wave 8"
    point: tuple[float, float] | None = None  # in px of the level's picture, at its full size


class Game(DrawnGame[World]):
    """A game with its rules and level chosen. It holds no episode, and never changes.

    Subclass it to add a game. The constructor loads the rules, and sets `rules`, `action_names`,
    `feature_count`, and `shared` and `state_bytes` from a `Packer`. A subclass also gives
    `describe(row)`, which returns one env's state as JSON-ready data, and `step_budget`.

    Attributes:
        title: The name that people see.
        relatives: The titles of games whose policies can play it, where the spaces match.
        ticks_per_second: Of game time.
        default_frame_skip: Ticks in a step, unless the user says otherwise.
        kernels: Its `Kernels`.
        rulebook: Its `Rulebook`.
        drawing: Its `Drawing`, if it can be shown.
        levels: A `Shelf` of shipped levels, if it takes the option `level`.
        options_model: A subclass of `Options`, if it has options of its own.
        refuses_actions: Whether learners need action masks.
        harm_causes: Names for the causes that `count_harm` is given.
        goal_causes: Names for the causes that `count_goal` is given.
        reward_parts: Its `PartNames`, for `info` and the option `reward`.
        gentle_weights: How `reward="gentle"` weighs those parts, where that is not 1.
        live_rules: The rules that kernels read just as they are written, and of which a higher
            value never needs less memory, each as the path of its field: "config.gravity".
            `randomize` draws these freely, and others from a few hundred values.
    """

    relatives: ClassVar[tuple[str, ...]] = ()
    default_frame_skip: ClassVar[int]
    options_model: ClassVar[type[Options]] = Options
    rulebook: ClassVar[Rulebook[Any]]
    # For `grovegym rules --format`: "module:name" of a function from the game to the text.
    rule_formats: ClassVar[dict[str, str]] = {}
    levels: ClassVar[Shelf | None] = None  # None: it takes no `level` option
    generated_level: ClassVar[str | None] = None  # the `level` with which it generates its own
    refuses_actions: ClassVar[bool] = False  # whether learners need action masks
    reward_parts: ClassVar[PartNames] = PartNames()
    gentle_weights: ClassVar[Mapping[str, float]] = {}
    live_rules: ClassVar[tuple[str, ...]] = ()
    advice_on_spaces: ClassVar[str] = "make the env with that level"  # where one does not fit

    # Set by the subclass's constructor, beside `shared`, `state_bytes` and `action_names`.
    rules: Settings
    reading: Reading | None = None  # how a level from a file was understood
    level_rules: Mapping[str, Any] = {}  # those of `rules` that are stored with its level
    has_own_map = False  # whether a chosen level has set the rulebook's `map_keys`
    feature_count: int  # each feature lies in [-1, 1]
    refusals: tuple[str, ...] = ("",)  # the reasons, by Episode.refusal

    def __init__(self, options: Options) -> None:
        if options.level is not None and self.levels is None:
            raise InputError(f"level: {self.title} has no levels to choose from")
        self.options = options
        self.frame_skip = options.frame_skip or self.default_frame_skip
        self.rewards = Rewards(self.reward_parts, self.gentle_weights)
        self.weights = self.rewards.weights(options.reward, options.default_reward)
        self.reward_keys = self.rewards.info_keys(self.weights)
        self.has_time_limit = options.time_limit
        first = options.start_level
        self.level_ids = first, first + (options.num_levels or ALL_LEVELS) - 1
        self.choose_kernels()

    def __getstate__(self) -> dict[str, Any]:
        """Kernels for pixels are closures, which cannot be pickled."""
        return {name: value for name, value in vars(self).items() if name not in _NOT_PICKLED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.choose_kernels()

    def choose_kernels(self) -> None:
        self.kernels = self.feature_kernels
        if self.options.obs_type == "pixels":
            self.kernels = with_pixels(self.kernels, drawing_of(self))

    @cached_property
    def spec(self) -> Spec[Self]:
        """The game as data, from which it can be made again with other rules or another level."""
        return Spec.of_game(self)

    @cached_property
    def single_step(self) -> Callable[..., tuple[Any, ...]]:
        """Kept here, since looking it up would take a tenth of a step."""
        return single_step_loop(self.kernels)

    @property
    def split(self) -> Split | None:
        return self.options.split if self.plays(LevelChoice()) else None

    @property
    def endings(self) -> tuple[str, ...]:
        """What each value of `info["ending"]` means."""
        return "playing", "won", "out of time", *(f"lost: {cause}" for cause in self.harm_causes)

    @property
    @abstractmethod
    def step_budget(self) -> int:
        """Several times the steps that a competent player needs. Commands stop a stuck one here."""

    @cached_property
    def observation_space(self) -> spaces.Box:
        options = self.options
        if options.obs_type == "pixels":
            shape = *(options.obs_size or (PIXELS, PIXELS)), 1 if options.greyscale else 3
            return spaces.Box(0, 255, shape, np.uint8)
        return spaces.Box(-1.0, 1.0, (self.feature_count,), np.float32)

    @cached_property
    def fingerprint(self) -> str:
        return f"{self.feature_kernels.name}:{hashlib.sha256(self.shared.tobytes()).hexdigest()}"

    @cached_property
    def origin(self) -> tuple[tuple[str, str], ...]:
        options = self.spec.portable() | {"shortcuts": self.options.shortcuts}
        rules = self.rules.model_dump(mode="json")
        named: dict[str, Any] = {"game": self.title, "environment": type(self).__name__}
        named["level"] = options["level"]
        named |= {name: value for name, value in options.items() if name not in _NOT_IN_A_STATE}
        named |= {f"rule {name}": value for name, value in rules.items()}
        return tuple((name, _in_short(repr(value))) for name, value in named.items())

    @classmethod
    def read_files(cls, options: Any) -> Any:
        """Returns the options with the contents of the files that they name, for a `Spec`.

        By default a level's file is copied, and the constructor is given a path as usual.
        """
        update: dict[str, Any] = {"rules": cls.rulebook.read(options.rules)}
        level = options.level
        if not (isinstance(level, FileCopy | None) or cls.is_level_name(level)):
            with tracking_files() as use:
                cls(options.model_copy(update=update))
            beside = (file for file in use.input_names if user_path(level).parent in file.parents)
            update["level"] = FileCopy(user_path(level), beside)
        return options.model_copy(update=update)

    def settled_options(self) -> dict[str, Any]:
        """As JSON-ready data to store: `level`, and any option whose default it has filled in."""
        level = self.options.level
        return {"level": level and os.fspath(level)}

    def plays(self, choice: LevelChoice) -> bool:
        """Whether its next reset can generate this level."""
        return choice.is_generated and self.options.level is None and not choice.difficulty

    def recognised(self, choice: LevelChoice) -> LevelChoice:
        """The choice without its rows, if they are just what its id and difficulty generate."""
        return choice

    def on_rows(self, level: dict[str, Any], **options: Any) -> Self:
        """The same game on a level that is chosen as `{"rows": [...]}`, if it takes those."""
        raise InputError(f"level: {self.title} takes no rows")

    def grown_to_fit(self, other: Self) -> Self:
        """With the actions and observations of a game on another level, if it can play so."""
        return self

    def whereabouts(self, world: World) -> Whereabouts:
        """For the report on a training run that fails."""
        return Whereabouts()

    def level_of(self, row: Bytes) -> Any:
        """A choice of level that gives the one which this env is playing."""
        return self.options.level or {"id": int(self.world(row).episode.level_id)}

    @classmethod
    def upgraded(cls, options: dict[str, Any], format_version: int) -> dict[str, Any]:
        """From the options in a replay or run of that format, to today's."""
        return options

    @classmethod
    def find_levels(cls, files: Sequence[Path]) -> list[tuple[Path, str]]:
        """Those of a folder's files that are meant as levels, each with "" or a level's name in it.

        By default, those that end as the game's shipped levels do.
        """
        suffixes = {cls.levels.find(name).suffix for name in cls.level_names() if cls.levels}
        levels = (file for file in files if file.suffix.lower() in suffixes)
        return [(file, "") for file in levels if file.stem.lower() != "readme"]

    @classmethod
    def level_names(cls) -> list[str]:
        return cls.levels.names() if cls.levels else []

    @classmethod
    def is_level_name(cls, level: object) -> bool:
        """Whether the option `level` is "random" or a shipped level, and so not a user's file."""
        return isinstance(level, str) and level.lower() in ("random", *cls.level_names())

    def parse_action(self, text: str) -> int:
        words = re.sub(r"(?<= )0+(?=\d+( \d+)?( [a-z]+)?$)", "", " ".join(text.lower().split()))
        if words not in self._action_numbers:
            raise InputError(f"{text.strip()!r:.60}: {self._explain_unknown_action(words)}")
        return self._action_numbers[words]

    @cached_property
    def _action_numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.action_names)}

    def _explain_unknown_action(self, words: str) -> str:
        return f"not an action; {suggest(words, self.action_names)}"


def patched(game: G, **attributes: Any) -> G:
    """A copy with other attributes, where building a game anew would take too long.

    It keeps its spaces, and forgets all else that it has cached.
    """
    twin, kept = copy.copy(game), ("observation_space", "_action_numbers")
    for name in list(vars(twin)):
        if isinstance(getattr(type(twin), name, None), cached_property) and name not in kept:
            del vars(twin)[name]
    vars(twin).update(attributes)
    return twin


def _in_short(text: str) -> str:
    return text if len(text) <= 40 else f"{text[:30]}… ({zlib.crc32(text.encode()):08x})"
