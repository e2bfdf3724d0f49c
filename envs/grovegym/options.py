"""The options of an env. A game declares its own, and the command line is made from them."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from grovegym.settings import SettingError, Settings

ALL_LEVELS = 2**40  # how many levels an unlimited set holds

Side = Annotated[int, Field(ge=8, le=1024)]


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


class Options(Settings):
    """The options that every game takes. Subclass it to add more, each with a description."""

    # Options that only say how to make the rules and the level, which are then stored in full.
    input_only: ClassVar[tuple[str, ...]] = ()

    rules: Annotated[Any, Flag(metavar="NAME|FILE", repeats=True)] = Field(
        None, description="A preset or a rules file. Repeat it to stack them."
    )
    level: Annotated[Any, Flag(metavar="NAME|FILE")] = Field(
        None, description="A shipped level, a file, or `random`."
    )
    start_level: int = Field(
        0, ge=0, le=2**60, description="The id of the first of a set of generated levels."
    )
    num_levels: int | None = Field(
        None, ge=0, le=ALL_LEVELS, description="How many levels that set has."
    )
    frame_skip: int | None = Field(None, ge=1, le=1000, description="Ticks per step.")
    reward: Literal["shaped", "sparse", "score"] = Field(
        "shaped", description="What a step pays for: progress, only a win, or the game's score."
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

    @field_validator("level")
    @classmethod
    def _name_or_file(cls, level: Any) -> Any:
        if not isinstance(level, str | os.PathLike | None):
            raise ValueError(f"expected a level's name or a file, got {level!r:.60}")
        return level
