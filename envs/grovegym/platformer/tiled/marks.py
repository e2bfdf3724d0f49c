"""The words with which a designer says what a layer, a tile or an object is."""

import difflib
import re
import unicodedata
from enum import StrEnum

from pytiled_parser.properties import Properties
from pytiled_parser.tileset import Tile

from grovegym.errors import InputError
from grovegym.platformer.layout import AIR, BRICK, FALLING, GROUND, RISING


class Marker(StrEnum):
    START = "start"
    GOAL = "goal"
    GEM = "gem"
    BEETLE = "beetle"


PICKUPS = (Marker.GEM, Marker.BEETLE)
SLOPE_WORDS = {"rising": RISING, "falling": FALLING}
TILE_WORDS = SLOPE_WORDS | {"ground": GROUND, "brick": BRICK, "air": AIR}
MARKER_WORDS = {marker.value: marker for marker in Marker} | {"flag": Marker.GOAL}
# Maps made for other games use these freely, so they count only where they make sense.
BORROWED_WORDS = {"finish": Marker.GOAL} | dict.fromkeys(
    ["player", "playerstart", "playerspawn", "spawn", "hero"], Marker.START
)
GROUND_LAYER_WORDS = {"ground", "terrain", "platforms", "solid", "collision", "collisions"}
_KIND_KEYS = ("kind", "type", "class")


def word(label: object) -> str:
    """Only letters count, in either case: "Gem 12" is "gem"."""
    return re.sub(r"[\W\d_]", "", unicodedata.normalize("NFKC", str(label or ""))).lower()


def tile_words(tile: Tile) -> list[str]:
    """What a tile's class and properties call it, the class first."""
    words = [word(tile.class_)]
    for name, value in (tile.properties or {}).items():
        key = word(name)
        if key in _KIND_KEYS:
            words.append(word(value))
        elif key in ("brick", "air") and word(value) == "true":
            words.append(key)
        elif key == "slope":
            words.append(_slope_word(tile, str(value)))
    return words


def stated_kind(properties: Properties | None) -> str:
    """The word in a `kind`, `type` or `class` property."""
    named = (value for name, value in (properties or {}).items() if word(name) in _KIND_KEYS)
    return word(next(named, ""))


def _slope_word(tile: Tile, value: str) -> str:
    """Other games have `slope` properties of their own, so only a near miss is an error."""
    name = {"/": "rising", "\\": "falling"}.get(value.strip(), word(value))
    if name in SLOPE_WORDS:
        return name
    if nearest := difflib.get_close_matches(name, SLOPE_WORDS, n=1, cutoff=0.75):
        raise InputError(f"tile {tile.id} has slope = {value!r}; did you mean {nearest[0]!r}?")
    return ""
