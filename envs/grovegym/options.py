"""The options of an env. A game declares its own, and the command line is made from them."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

import numpy as np
from pydantic import Field, field_validator, model_validator

from grovegym.engine.splits import Split
from grovegym.errors import InputError, split_range, suggest
from grovegym.reading import Reading
from grovegym.rulebook import parse_value, split_assignment
from grovegym.settings import SettingError, Settings

ALL_LEVELS = 2**40  # how many levels an unlimited set holds
MAX_WEIGHT = 1e6

Side = Annotated[int, Field(ge=8, le=1024)]
RewardName = Literal["gentle", "shaped", "sparse", "score"]


@dataclass(frozen=True)
class Flag:
    """How an option is typed on the command line: `Annotated[int, Flag("--size")]`.

    An option without one gets a flag of its own name, which takes one value.

    Args:
        name: The flag. Default: the option's name, with hyphens.
        metavar: Stands for the value in the help.
        repeats: Whether the flag may be given many times, to make a list of texts.
        parse: From the texts that were typed to the option's value.
        unparse: Back again, for the commands that reports print.
    """

    name: str = ""
    metavar: str = ""
    repeats: bool = False
    parse: Callable[[list[str]], Any] | None = None
    unparse: Callable[[Any], list[str]] | None = None


def _parse_reward(texts: list[str]) -> Any:
    return parse_value("{" + texts[0].strip().strip("{}") + "}") if "=" in texts[0] else texts[0]


def _parse_ranges(texts: list[str]) -> dict[str, Any]:
    ranges: dict[str, Any] = {}
    for text in texts:
        if isinstance(table := parse_value(text), dict):  # as in --option randomize={a=[1,2]}
            ranges |= table
            continue
        key, ends = split_assignment("--randomize", text, "KEY=LOW:HIGH, as in gravity=1500:2500")
        if key in ranges:
            raise InputError(f"--randomize: {key} is given twice")
        ranges[key] = split_range(ends)
    return ranges


_REWARD = Flag(metavar="NAME|WEIGHTS", parse=_parse_reward)
_RANDOMIZE = Flag(
    metavar="RULE=LOW:HIGH",
    repeats=True,
    parse=_parse_ranges,
    unparse=lambda ranges: [f"{key}={low}:{high}" for key, (low, high) in ranges.items()],
)


@dataclass(frozen=True)
class LevelData:
    """The option `level` once it has been read, in a game that keeps its levels as data."""

    name: str  # for messages
    data: Any  # in the game's own form
    reading: Reading | None = None

    def __str__(self) -> str:
        return self.name


class Options(Settings):
    """The options that every game takes. Subclass it to add more, each with a description."""

    # Options that only say how to make the rules and the level, which are then stored in full.
    input_only: ClassVar[tuple[str, ...]] = ()
    file_only: ClassVar[tuple[str, ...]] = ()  # those that say how to read a level's file
    # Whether a level is stored as all the rules in force on it: {"rules": ..., "is_random": ...}.
    levels_are_rules: ClassVar[bool] = False

    rules: Annotated[Any, Flag(metavar="NAME|FILE", repeats=True)] = Field(
        None, description="A preset or a rules file. Repeat it to stack them."
    )
    level: Annotated[Any, Flag(metavar="NAME|FILE")] = Field(
        None, description="A shipped level, a file, a folder to draw from, or `random`."
    )
    start_level: int = Field(
        0, ge=0, le=2**61, description="The id of the first of a set of generated levels."
    )
    num_levels: int | None = Field(
        None, ge=0, le=ALL_LEVELS, description="How many levels that set has."
    )
    split: Split | None = Field(
        None, description="Draw only from this part of the generated levels. No layout is in two."
    )
    frame_skip: int | None = Field(None, ge=1, le=1000, description="Ticks per step.")
    reward: Annotated[Any, _REWARD] = Field(
        None, description="gentle, shaped, sparse, score, or weights for its parts: life=0,gem=2."
    )
    default_reward: RewardName = Field(
        "gentle", description="What `reward` is if it is not given, and what its weights change."
    )
    time_limit: bool = Field(
        True, description="Cut an episode short at a time that fits its level."
    )
    sticky: float = Field(
        0, ge=0, le=1, description="The chance that a step repeats the last action."
    )
    randomize: Annotated[dict[str, tuple[float, float]] | None, _RANDOMIZE] = Field(
        None, description="Each episode draws this rule from a range. Repeat it for more."
    )
    obs_type: Literal["features", "pixels"] = Field("features", description="What the agent sees.")
    obs_size: Annotated[tuple[Side, Side] | None, Flag(metavar="SIZE")] = Field(
        None, description="Of pixel observations: 84 for a square, or 48,96 for height and width."
    )
    greyscale: bool = Field(False, description="Pixel observations with one channel.")
    shortcuts: bool = Field(
        True, description="Skip work that cannot change a result. Tests turn it off, to compare."
    )

    @field_validator("obs_size", mode="before")
    @classmethod
    def _number_is_a_square(cls, size: Any) -> Any:
        return (size, size) if isinstance(size, int | np.integer) else size

    @model_validator(mode="after")
    def _pixel_options_need_pixels(self) -> Self:
        if self.obs_type != "pixels" and (self.obs_size or self.greyscale):
            key = "obs_size" if self.obs_size else "greyscale"
            raise SettingError(key, 'applies only with obs_type="pixels"')
        return self

    @field_validator("reward")
    @classmethod
    def _name_or_weights(cls, reward: Any) -> Any:
        if reward is None or (isinstance(reward, str) and reward in get_args(RewardName)):
            return reward
        if not isinstance(reward, Mapping):
            advice = suggest(str(reward), get_args(RewardName))
            raise ValueError(f"{reward!r:.60} is neither a name nor a dict of weights; {advice}")
        for part, weight in reward.items():
            if not (isinstance(weight, Real) and abs(float(weight)) <= MAX_WEIGHT):
                reason = f"expected a number within ±{MAX_WEIGHT:,.0f}, got {weight!r:.60}"
                raise SettingError(str(part), reason)
        return {str(part): float(weight) for part, weight in reward.items()}

    @field_validator("randomize", mode="before")
    @classmethod
    def _are_pairs(cls, ranges: Any) -> Any:
        for key, ends in ranges.items() if isinstance(ranges, Mapping) else ():
            is_pair = isinstance(ends, list | tuple | np.ndarray) and len(ends) == 2
            if not is_pair or any(isinstance(end, bool) for end in ends):
                raise SettingError(key, f"expected a (low, high) pair of numbers, got {ends!r:.60}")
        return ranges

    @field_validator("level")
    @classmethod
    def _name_or_file(cls, level: Any) -> Any:
        if isinstance(level, list | tuple):
            if not level:
                raise ValueError("the list is empty")
            return [cls._name_or_file(each) for each in level]
        if not isinstance(level, str | os.PathLike | None):
            raise ValueError(
                f"expected a level's name, a file or a list of them, got {level!r:.60}"
            )
        return level
