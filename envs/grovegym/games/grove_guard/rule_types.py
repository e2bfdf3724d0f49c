"""The limits and kinds of value that Grove Guard's rules share."""

import re
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

MAX_BOARD = 64
MAX_KINDS = 16
MAX_LEVELS = 20
MAX_WAVES = 100
MAX_WAVE_SIZE = 2000  # enemies that enter
MAX_WAVE_TOTAL = 10_000  # with all that they split into
BARRABLE_COMMANDS = ("upgrade", "sell", "target")

Targeting = Literal["first", "last", "strongest", "closest"]
TARGETING_NAMES: tuple[str, ...] = get_args(Targeting)


def _is_a_colour(text: str) -> str:
    if not re.fullmatch("#[0-9a-fA-F]{6}", text):
        raise ValueError(f'should be a colour such as "#4fc3f7", got {text!r:.60}')
    return text


Gold = Annotated[int, Field(ge=0, le=10**9)]
Seconds = Annotated[float, Field(ge=0, le=600)]
Reach = Annotated[float, Field(ge=0, le=200)]
Factor = Annotated[float, Field(ge=1e-6, le=1e6)]
Colour = Annotated[str, AfterValidator(_is_a_colour)]
Name = Annotated[str, Field(min_length=1, max_length=40)]
Cells = tuple[tuple[int, int], ...]


def as_typed(name: str) -> str:
    """A tower's name as commands spell it."""
    return " ".join(name.lower().split())
