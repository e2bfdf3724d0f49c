"""The options that both platformers add."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field, field_validator

from grovegym.errors import InputError
from grovegym.options import Flag, Options

MAX_DIFFICULTY = 100

Difficulty = Annotated[int, Field(ge=1, le=MAX_DIFFICULTY)]
SlopeTiles = dict[str, list[int]]


def _parse_slope_tiles(texts: list[str]) -> SlopeTiles:
    tiles: SlopeTiles = {}
    for text in texts:
        if match := re.fullmatch(r"(.+)=([\d, ]{1,999})", text):
            tiles.setdefault(match[1].strip(), []).extend(map(int, re.findall(r"\d+", match[2])))
        elif text.lower() != "none":
            raise InputError(f"--slope-tiles: expected rising=IDS or falling=IDS, got {text!r}")
    return tiles


def _unparse_slope_tiles(tiles: SlopeTiles) -> list[str]:
    return [f"{kind}={','.join(map(str, ids))}" for kind, ids in tiles.items() if ids] or ["none"]


_DIFFICULTY = Flag(metavar="N|LOW-HIGH", unparse=lambda ends: ["-".join(map(str, np.ravel(ends)))])
_SLOPE_TILES = Flag(
    metavar="KIND=IDS", repeats=True, parse=_parse_slope_tiles, unparse=_unparse_slope_tiles
)


class PlatformerOptions(Options):
    difficulty: Annotated[tuple[Difficulty, Difficulty] | None, _DIFFICULTY] = Field(
        None, description="The level's number, or a range such as 1-5."
    )
    layer: Annotated[str | None, Flag(metavar="NAME")] = Field(
        None, description="The ground layer of a Tiled map."
    )
    slope_tiles: Annotated[SlopeTiles | None, _SLOPE_TILES] = Field(
        None, description="An unmarked map's slopes: rising=4,5, falling=6, or none."
    )

    @field_validator("level")
    @classmethod
    def _name_or_file(cls, level: Any) -> Any:
        """Or the level itself, as a replay holds it."""
        return level if isinstance(level, Mapping) else super()._name_or_file(level)

    @field_validator("difficulty", mode="before")
    @classmethod
    def _number_is_a_range(cls, difficulty: Any) -> Any:
        if isinstance(difficulty, str):
            match = re.fullmatch(r"\s*(\d{1,9})\s*(?:(?:[-–,:]|\.\.)\s*(\d{1,9})\s*)?", difficulty)
            if not match:
                raise ValueError(
                    f"expected a number or a range such as 1-5, got {difficulty!r:.60}"
                )
            difficulty = (int(match[1]), int(match[2])) if match[2] else int(match[1])
        if isinstance(difficulty, int | float | np.number) and not isinstance(difficulty, bool):
            if not 1 <= difficulty <= MAX_DIFFICULTY or float(difficulty) % 1:
                raise ValueError(f"expected a whole number from 1 to {MAX_DIFFICULTY}")
            return difficulty, difficulty
        if not (difficulty is None or np.shape(difficulty) == (2,)):
            raise ValueError(f"expected a number or a (low, high) pair, got {difficulty!r:.60}")
        return difficulty

    @field_validator("difficulty")
    @classmethod
    def _low_comes_first(cls, difficulty: tuple[int, int] | None) -> tuple[int, int] | None:
        if difficulty and difficulty[0] > difficulty[1]:
            raise ValueError(f"the low end of {difficulty} is above the high end")
        return difficulty
