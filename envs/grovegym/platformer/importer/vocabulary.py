"""From the labels on a layer, tile or object to the piece that they mean."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from enum import IntEnum, StrEnum, auto
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from grovegym.errors import InputError, suggest

LONGEST_LABEL = 120  # characters that are looked at
LONGEST_PHRASE = 3  # words


class Piece(StrEnum):
    SOLID = auto()
    BRICK = auto()
    RISING = auto()
    FALLING = auto()
    ONE_WAY = auto()
    LADDER = auto()
    SPIKES = auto()
    SPRING = auto()
    CHECKPOINT = auto()
    KEY = auto()
    DOOR = auto()
    GEM = auto()
    BEETLE = auto()
    WASP = auto()
    MOVING_PLATFORM = auto()
    START = auto()
    GOAL = auto()
    AIR = auto()  # never solid
    IGNORE = auto()  # scenery, or an aid for the game's code


class Source(IntEnum):
    """Whose word gave a meaning: the user's, ours, other makers', or a vague one. Surest first."""

    USER = auto()
    OWN = auto()
    USUAL = auto()
    VAGUE = auto()


class Meaning(NamedTuple):
    piece: Piece
    label: str
    source: Source


class Vocabulary:
    def __init__(self, pieces: Mapping[str, Piece], guess: bool) -> None:
        """`pieces` are the user's own words. Without `guess`, other makers' words mean nothing."""
        self.guess, self.unused = guess, dict.fromkeys(pieces)
        self.labels_seen: set[str] = set()
        self._users = {word: (_as_id(word), piece) for word, piece in pieces.items()}
        self._known: dict[str, Meaning | None] = {}

    def meaning(self, labels: Iterable[str], ids: Iterable[str] = ()) -> Meaning | None:
        """The first label that says something clear, but plain ground yields to a piece.

        The user's words come before all that. Only they can name one of a tile's `ids`.
        """
        named = [self._users_meaning(each, is_id=True) for each in ids if self._users]
        found = [each for each in [*named, *map(self._of_label, labels)] if each]
        if users := [each for each in found if each.source == Source.USER]:
            return users[0]
        if not found:
            return None
        first, *others = [each for each in found if each.source < Source.VAGUE] or found
        if first.piece == Piece.SOLID:
            return next((m for m in others if m.piece not in (Piece.SOLID, Piece.IGNORE)), first)
        if first.piece == Piece.IGNORE:
            return next((m for m in others if names_collision(m)), first)
        return first

    def _of_label(self, label: str) -> Meaning | None:
        if label not in self._known:
            self.labels_seen.add(label)
            meaning = self._users_meaning(label) or usual_meaning(label)
            is_guess = meaning and meaning.source > Source.OWN
            self._known[label] = None if is_guess and not self.guess else meaning
        return self._known[label]

    def _users_meaning(self, label: str, is_id: bool = False) -> Meaning | None:
        """A whole label beats a word in it, and a longer phrase a shorter."""
        matches = [
            (word.casefold() == label.casefold(), len(word), word)
            for word, (as_id, _) in self._users.items()
            if (as_id == label.casefold() if is_id else _contains_word(label, word))
        ]
        for *_, word in matches:
            self.unused.pop(word, None)
        return Meaning(self._users[max(matches)[2]][1], label, Source.USER) if matches else None


def piece_named(name: object) -> Piece:
    """The piece for a name as a user types it: `one-way`, `Spikes`, `enemy`."""
    joined = "".join(words_of(str(name)))
    for piece in Piece:
        if joined == piece.replace("_", ""):
            return piece
    if joined in ("platform", "platforms"):
        raise InputError(f"{name!r} could be solid, one_way or moving_platform; say which")
    if meaning := usual_meaning(joined):
        return meaning.piece
    raise InputError(f"no piece is called {name!r:.40}; {suggest(str(name), map(str, Piece))}")


@lru_cache(4096)
def usual_meaning(label: str) -> Meaning | None:
    pieces, whole = _word_lists()["pieces"], letters_of(label)
    for piece, lists in pieces.items():
        if whole in lists.get("own", ()):
            return Meaning(Piece(piece), label, Source.OWN)
    for key, source in (("words", Source.USUAL), ("vague", Source.VAGUE)):
        hits = [(piece, hit) for piece, at in pieces.items() for hit in _phrases(label) & at[key]]
        for piece, hit in hits:
            if not any(hit != other and hit in other for _, other in hits):  # `cloud platform`
                return Meaning(Piece(piece), label, source)
    return None


def subject_of(name: str) -> Meaning | None:
    """What a property's name ends in: `contact_damage` is damage, and `damage_sound` is not."""
    words = list(words_of(name))
    while words and (is_filler(words[-1]) or has_trait("side", words[-1]) or words[-1].isdigit()):
        if (whole := usual_meaning("".join(words[-2:]))) and len(words) > 1:  # `pick_up`
            return whole
        words.pop()
    endings = ("".join(words[-count:]) for count in range(LONGEST_PHRASE, 0, -1))
    return next(filter(None, map(usual_meaning, endings)), None)


def is_filler(name: str) -> bool:
    return all(has_trait("filler", word) for word in words_of(name))


def has_trait(trait: str, *labels: str) -> bool:
    return any(_phrases(label) & _word_lists()["traits"][trait] for label in labels)


def names_collision(meaning: Meaning) -> bool:
    return meaning.piece == Piece.SOLID and has_trait("collides", meaning.label)


def letters_of(label: str) -> str:
    """A label's letters in lower case: "Gem 12" gives "gem"."""
    return "".join(word for word in words_of(label) if word.isalpha())


@lru_cache(4096)
def words_of(label: str) -> tuple[str, ...]:
    text = unicodedata.normalize("NFKC", label[:LONGEST_LABEL])
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text)
    return tuple(re.findall(r"[^\W\d_]+|\d+", text.casefold()))


@lru_cache(4096)
def _phrases(label: str, longest: int = LONGEST_PHRASE) -> frozenset[str]:
    """Each run of its words, joined, in the plural that it has and in the singular."""
    words = words_of(label)
    ends = ((first, first + n + 1) for first in range(len(words)) for n in range(longest))
    runs = {"".join(words[first:end]) for first, end in ends}
    plurals = ("s$", ""), ("(?<=[sxh])es$", ""), ("ies$", "y")
    return frozenset(runs | {re.sub(*change, run) for run in runs for change in plurals})


def _contains_word(label: str, word: str) -> bool:
    """Whether a label holds the user's word. A bare number is a tile id, and must match whole."""
    words = words_of(word)
    is_inside = not word.isdigit() and "".join(words) in _phrases(label, len(words) + 1)
    return is_inside or word.casefold() == label.casefold()


def _as_id(word: str) -> str:
    return re.sub(r"^(tile|gid|id)[ :#]*(?=\d+$)", "", word.casefold())


@cache
def _word_lists() -> dict[str, Any]:
    data = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    keys = "own", "words", "vague"
    return {
        "pieces": {
            piece: {key: set(lists.get(key, "").split()) for key in keys}
            for piece, lists in data["pieces"].items()
        },
        "traits": {trait: set(words.split()) for trait, words in data["traits"].items()},
    }
