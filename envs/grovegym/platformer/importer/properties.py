"""Sorts the custom properties of a layer, tile or object by what their values say."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from grovegym.platformer.importer.vocabulary import (
    Source,
    has_trait,
    letters_of,
    subject_of,
    usual_meaning,
    words_of,
)
from grovegym.platformer.pieces import Piece

OPAQUE = object()  # the value of a file, a colour or the like, whose text says nothing to us
_WORDS = {"true": True, "yes": True, "false": False, "no": False}


class Properties(NamedTuple):
    """The names of properties, sorted by what their values say. `kinds` holds values."""

    kinds: tuple[str, ...] = ()  # the values of properties such as `type`
    true: tuple[str, ...] = ()
    harm: tuple[str, ...] = ()  # amounts above zero, such as `damage = 2`
    false: tuple[str, ...] = ()
    others: tuple[str, ...] = ()

    @classmethod
    def of(cls, values: Iterable[tuple[str, Any]]) -> "Properties":
        """From names and values. A value is a bool, an int, a float, a string or OPAQUE."""
        fields: dict[str, list[str]] = {field: [] for field in cls._fields}
        for name, value in values:
            field, label = _classify(name, from_text(value) if isinstance(value, str) else value)
            fields[field].append(label)
        return cls(*map(tuple, fields.values()))

    @property
    def labels(self) -> tuple[str, ...]:
        return *self.kinds, *self.true, *self.harm

    @property
    def is_passable(self) -> bool:
        """Whether they say that it does not collide, as `solid = false` and `isSensor` do."""
        is_denied = has_trait("collides", *self.false) or has_trait("sensor", *self.true)
        return is_denied and not has_trait("collides", *self.true)

    @property
    def is_one_sided(self) -> bool:
        """Whether they say that it collides on some sides only."""
        yes, no = (
            [n for n in names if has_trait("collides", n)] for names in (self.true, self.false)
        )
        return bool(yes and no) and has_trait("side", *yes, *no)


def from_text(text: str) -> bool | int | float | str:
    """The value that a text spells. XML and old maps hold every value as text."""
    word = text.strip().casefold()
    if re.fullmatch(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", word):
        return int(number) if (number := float(word)).is_integer() else number
    return _WORDS.get(word, text.strip())


def _classify(name: str, value: Any) -> tuple[str, str]:
    """The field of `Properties` that a property belongs in, and its label there."""
    if isinstance(value, bool):
        return "true" if value else "false", name
    subject = subject_of(name)
    if isinstance(value, str) and value:
        is_kind = has_trait("kind", *words_of(name)[-1:])
        if has_trait("collides", name) and (is_kind or subject or _names_a_piece(value)):
            return "kinds", "collision none" if value.casefold() == "none" else f"{name} {value}"
        ends_level = letters_of(value) in Piece.GOAL.info.words.split()  # `trigger = next_level`
        is_kind |= ends_level and has_trait("event", name)
        return ("kinds", value) if is_kind else ("others", name)
    if not isinstance(value, str | int | float) or (usual_meaning(name) and not subject):
        return "others", name  # `start_angle` is an angle, and no start
    if isinstance(value, str):  # empty: many games only ask whether a property is there
        return "true", name
    if value > 0 and subject and subject.piece == Piece.SPIKES and subject.source < Source.VAGUE:
        return "harm", name
    if (value == 1 and isinstance(value, int)) or (value > 0 and has_trait("collides", name)):
        return "true", name
    return "others" if value else "false", name


def _names_a_piece(value: str) -> bool:
    """True for `collision_layer = ladder`, and false for `collision_sound = thud`."""
    return bool((meaning := usual_meaning(value)) and meaning.source == Source.OWN)
