"""The limits, kinds of value, colours and rounding that Grove Guard's rules share."""

import math
import re
from collections.abc import Mapping, Sequence
from colorsys import hsv_to_rgb
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field

from grovegym.engine.jit import kernel
from grovegym.games.grove_guard.state import DT

MAX_BOARD = 64
MAX_KINDS = 64  # a tower's branches are a bit for each
MAX_PATHS = 16  # and so are the paths through a cell
MAX_LEVELS = 20
MAX_WAVES = 100
MAX_WAVE_SIZE = 2000  # enemies that enter
MAX_WAVE_TOTAL = 10_000  # with all that they split into
MAX_WAVE_HOURS = 24  # of game time
TUTORIAL_KINDS = {"towers": ["dart", "cannon", "frost"], "enemies": ["runner", "scout", "brute"]}
BARRABLE_COMMANDS = ("upgrade", "sell", "target")

Targeting = Literal["first", "last", "strongest", "closest"]
TARGETING_NAMES: tuple[str, ...] = get_args(Targeting)


PLAIN_TOWER, PLAIN_ENEMY = "#eceff1", "#f48fb1"
PLAIN_COLOURS = {"towers": PLAIN_TOWER, "enemies": PLAIN_ENEMY}
# Far from each other, from the grass and the path, and from the tutorial's colours.
SPARE = (
    *("#e6194c", "#bfef46", "#4364d8", "#f033e6", "#02d9b3", "#ff6f03", "#911fb4", "#fffa9b"),
    *("#801f2c", "#0b2f8f", "#aaffc4", "#8d9aa8", "#ff9ea6", "#6b4a1d", "#027f8c"),
    *(  # and for the largest games, hues that are a golden angle apart
        "#" + bytes(round(255 * part) for part in hsv_to_rgb(0.382 * n % 1, *shade)).hex()
        for n, shade in enumerate([(0.9, 0.95), (0.45, 0.98), (0.8, 0.6)] * 16)
    ),
)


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


def path_keys(routes: Sequence[Any]) -> dict[str, Any]:
    """The rules that give a map these paths."""
    paths = tuple(tuple(map(tuple, route)) for route in routes)
    return {"path": paths[0], "paths": ()} if len(paths) == 1 else {"path": (), "paths": paths}


def told_apart(kinds: Mapping[str, Any], plain: str) -> dict[str, Any]:
    """The first kind with the plain colour keeps it. Each later one gets a spare colour."""
    used = {kind.colour.lower() for kind in kinds.values()}
    colours = iter([plain, *(colour for colour in SPARE if colour not in used)])
    return {
        name: kind.model_copy(update={"colour": next(colours)}) if kind.colour == plain else kind
        for name, kind in kinds.items()
    }


def as_declared(colour: str, plain: str) -> str:
    """Undoes `told_apart`."""
    return plain if colour in SPARE else colour


@kernel
def round_price(gold: float) -> int:
    """Halves go up. The nudge is for a product such as 45 × 0.7, which floats put just below."""
    return math.floor(gold + 0.5 + 1e-9)


@kernel
def ticks_for(seconds: float) -> int:
    """The original counts its timers down in floats, which can take a tick more than it should."""
    ticks = 0
    while seconds > 0:
        seconds -= DT
        ticks += 1
    return ticks
