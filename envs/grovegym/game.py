"""What a game provides. The front ends, agents and commands know games only through this."""

import copy
import hashlib
import json
import os
import re
import zlib
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import spaces

from grovegym.engine.loops import single_step_loop
from grovegym.engine.records import Bytes
from grovegym.engine.world import World
from grovegym.errors import InputError, suggest
from grovegym.level_choice import LevelChoice
from grovegym.options import ALL_LEVELS, Options
from grovegym.reading import Reading
from grovegym.render.drawing import DrawnGame, drawing_of, with_pixels
from grovegym.rewards import PartNames, Rewards
from grovegym.rulebook import Layer, Rulebook, Shelf, undotted
from grovegym.settings import Settings

__all__ = ["Game", "Options"]

PIXELS = 64  # the side of a pixel observation, by default
_NOT_PORTABLE = {"rules", "level", "obs_type", "obs_size", "greyscale", "shortcuts"}
_NOT_PORTABLE |= {"default_reward", "time_limit", "sticky", "randomize"}
_NOT_PICKLED = ("kernels", "single_step")
_NOT_IN_A_STATE = {"rules", "reward", "frame_skip", "start_level", "num_levels"}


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
    refuses_actions: ClassVar[bool] = False  # whether learners need action masks
    reward_parts: ClassVar[PartNames] = PartNames()
    gentle_weights: ClassVar[Mapping[str, float]] = {}
    live_rules: ClassVar[tuple[str, ...]] = ()
    advice_on_spaces: ClassVar[str] = "make the env with that level"  # where one does not fit

    # Set by the subclass's constructor, beside `shared`, `state_bytes` and `action_names`.
    rules: Settings
    reading: Reading | None = None  # how a level from a file was understood
    has_own_map = False  # whether a chosen level has set the rulebook's `map_keys`
    feature_count: int  # each feature lies in [-1, 1]
    refusals: tuple[str, ...] = ("",)  # the reasons, by Episode.refusal

    def __init__(self, options: Options) -> None:
        if options.level is not None and self.levels is None:
            raise InputError(f"level: {self.title} has no levels to choose from")
        self.options = options
        self.frame_skip = options.frame_skip or self.default_frame_skip
        self._rewards = Rewards(self.reward_parts, self.gentle_weights)
        self.weights = self._rewards.weights(options.reward, options.default_reward)
        self.reward_keys = self._rewards.info_keys(self.weights)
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
    def single_step(self) -> Callable[..., tuple[Any, ...]]:
        """Kept here, since looking it up would take a tenth of a step."""
        return single_step_loop(self.kernels)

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
        options = self.portable_options() | {"shortcuts": self.options.shortcuts}
        rules = self.rules.model_dump(mode="json")
        named: dict[str, Any] = {"game": self.title, "environment": type(self).__name__}
        named["level"] = options["level"]
        named |= {name: value for name, value in options.items() if name not in _NOT_IN_A_STATE}
        named |= {f"rule {name}": value for name, value in rules.items()}
        return tuple((name, _in_short(repr(value))) for name, value in named.items())

    def portable_options(self) -> dict[str, Any]:
        """JSON-ready options that play the same on any machine. They leave out the observation."""
        level, left_out = self.options.level, {*_NOT_PORTABLE, *self.options.input_only}
        return self.options.model_dump(mode="json", exclude=left_out) | {
            "frame_skip": self.frame_skip,
            "reward": self._rewards.portable(self.weights),
            "rules": self.rules.portable(),
            "level": os.fspath(level) if isinstance(level, os.PathLike) else level,
        }

    @classmethod
    def portable_list(cls, games: Sequence[Self], options: Options) -> dict[str, Any]:
        """What `portable_options` has instead, where a reset draws one of these games' levels."""
        return {"level": [game.portable_options()["level"] for game in games]}

    def plays(self, choice: LevelChoice) -> bool:
        """Whether it generates this level as it is, with no need of `with_level`."""
        return choice.is_generated and self.options.level is None and not choice.difficulty

    def recognised(self, choice: LevelChoice) -> LevelChoice:
        """The choice without its rows, if they are just what its id and difficulty generate."""
        return choice

    def with_level(self, choice: LevelChoice) -> Self:
        """The same game on another level. An id in the choice is left to the reset."""
        for key in ("difficulty", "rows"):
            if getattr(choice, key) is not None:
                raise InputError(f"level: {self.title} takes no {key}")
        return type(self)(self.options.model_copy(update={"level": choice.file}))

    def copy_of_level(self) -> str:
        """As JSON, for `with_copied_level`."""
        return json.dumps(self.portable_list([self], self.options)["level"][0])

    def with_copied_level(self, copied: str) -> Self:
        """Reads no file, so it drops the options that say how to read one."""
        level = self.options_model.checked({"level": json.loads(copied)}).level
        fields = self.options_model.model_fields
        unread = {key: fields[key].default for key in self.options.file_only}
        return type(self)(self.options.model_copy(update=unread | {"level": level}))

    def with_rules(self, values: Mapping[str, Any], source: str) -> Self:
        """The same game with more rules on top, by dotted keys. Errors name `source`."""
        return type(self)(self.options_with_rules(values, source))

    def options_with_rules(self, values: Mapping[str, Any], source: str) -> Any:
        given = self.options.rules
        stack = given if type(given) in (list, tuple) else [given]
        return self.options.model_copy(update={"rules": [*stack, Layer(source, undotted(values))]})

    def grown_to_fit(self, other: Self) -> Self:
        """With the actions and observations of a game on another level, if it can play so."""
        return self

    def level_of(self, row: Bytes) -> Any:
        """A choice of level that gives the one which this env is playing."""
        return self.options.level or {"id": int(self.world(row).episode.level_id)}

    def changed(self, **attributes: Any) -> Self:
        """A copy that keeps its spaces, and forgets all else that it has cached."""
        twin, kept = copy.copy(self), ("observation_space", "_action_numbers")
        for name in list(vars(twin)):
            if isinstance(getattr(type(twin), name, None), cached_property) and name not in kept:
                del vars(twin)[name]
        vars(twin).update(attributes)
        return twin

    def with_rules_spelt_out(self, given: dict[str, Any]) -> dict[str, Any]:
        """Its options, with any that sets rules as those rules, so that more can go on top."""
        return given

    @classmethod
    def upgraded(cls, options: dict[str, Any], format_version: int) -> dict[str, Any]:
        """From the `portable_options` in a replay or run of that format, to today's."""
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


def _in_short(text: str) -> str:
    return text if len(text) <= 40 else f"{text[:30]}… ({zlib.crc32(text.encode()):08x})"
