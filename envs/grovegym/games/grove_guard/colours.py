"""Colours for the towers and enemies that the rules give none."""

from collections.abc import Mapping
from typing import Any

PLAIN_TOWER, PLAIN_ENEMY = "#eceff1", "#f48fb1"
# Far from each other, from the grass and the path, and from the tutorial's colours.
SPARE = (
    *("#e6194c", "#bfef46", "#4364d8", "#f033e6", "#02d9b3", "#ff6f03", "#911fb4", "#fffa9b"),
    *("#801f2c", "#0b2f8f", "#aaffc4", "#8d9aa8", "#ff9ea6", "#6b4a1d", "#027f8c"),
)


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
