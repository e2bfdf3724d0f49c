"""From the labels on a layer, tile or object to the piece that they mean."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from enum import IntEnum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from grovegym.errors import InputError, suggest
from grovegym.platformer.pieces import Piece

LONGEST_LABEL = 120  # characters that are looked at
LONGEST_PHRASE = 3  # words

# Where a label has the words of several pieces, the one that comes first here wins. A piece that is
# not listed comes right after scenery.
_PRECEDENCE = (
    "ignore checkpoint key moving_platform one_way spring ladder wasp beetle spikes goal door "
    "brick gem start rising falling air solid"
)
# Words that say something else about a thing.
_TRAITS = {
    "collides": "solid collide collision collider collidable colliding blocked blocker blocking "
    "physics impassable",
    "in_front": "foreground fg fgd front fore",  # scenery, unless nothing else could be the ground
    "platform": "platform",
    "slope": "slope ramp",
    "moving": "moving movable mobile swinging",
    "locked": "locked lock",
    "leads_on": "next level target destination dest map scene room warp goto to",  # of a door
    "leads_back": "menu title previous prev back return",
    "negation": "no non not anti stop safe proof immune",  # `stopFire` does no harm
    "animation": "death dead hurt damage dmg",  # in a picture's name, these are a sprite's states
    "trigger": "trigger sensor",
    "sensor": "sensor",  # in Box2D and its like, a body that is touched but blocks nothing
    "event": "trigger event action",
    "control": "switch lever button",  # `exit_switch` works the exit, and is none
    "boss": "boss",
    "kind": "kind type class category tag flags role behaviour behavior entity",  # names a thing
    "side": "top bottom left right up down above below side north south east west n s e w",
    # These add nothing to a property's name: `damage_per_second` is about damage.
    "filler": "amount value point per second sec tick hit on touch contact enabled active tile "
    "zone area",
}
GROUNDS = (Piece.SOLID, Piece.BRICK, Piece.RISING, Piece.FALLING)
NOTHING = (Piece.AIR, Piece.IGNORE)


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
    def __init__(
        self, pieces: Mapping[str, Piece], guess: bool, whole_words: frozenset[str] = frozenset()
    ) -> None:
        """`pieces` are the user's own words, of which `whole_words` match only to the letter.

        Without `guess`, other makers' words mean nothing.
        """
        self.guess, self._whole = guess, {word: pieces[word] for word in whole_words}
        pieces = {word: piece for word, piece in pieces.items() if word not in whole_words}
        self.unused = dict.fromkeys(pieces)
        self.labels_seen: set[str] = set()
        self._users = {word: (_as_id(word), piece) for word, piece in pieces.items()}
        self._known: dict[str, Meaning | None] = {}

    def meaning(self, labels: Iterable[str], ids: Iterable[str] = ()) -> Meaning | None:
        """The first label that says something clear, but plain ground yields to a piece.

        The user's words come before all that. Only they can name one of a tile's `ids`.
        """
        named = [self._users_meaning(each, is_id=True) for each in ids]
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

    def of_picture(self, name: str, is_solid: bool = False) -> Meaning | None:
        """The piece that an image or a tileset is named after, which is weak evidence.

        It never makes ground or air. Where the map says that the thing `is_solid`, only a name that
        ends in the piece outranks that: `lava_top` does, and `lava_cave` does not.
        """
        meaning = self._of_label(name)
        if not meaning or meaning.source == Source.USER:
            return meaning
        is_piece = meaning.piece not in (*NOTHING, *GROUNDS) and meaning.source < Source.VAGUE
        is_doubtful = has_trait("animation", name) or (is_solid and not is_about(meaning))
        is_good = is_piece and self.guess and not is_doubtful
        return meaning._replace(source=Source.USUAL) if is_good else None

    def is_whole_word(self, meaning: Meaning) -> bool:
        return meaning.label in self._whole

    def _of_label(self, label: str) -> Meaning | None:
        if label not in self._known:
            self.labels_seen.add(label)
            meaning = self._users_meaning(label) or usual_meaning(label)
            is_guess = meaning and meaning.source > Source.OWN
            self._known[label] = None if is_guess and not self.guess else meaning
        return self._known[label]

    def _users_meaning(self, label: str, is_id: bool = False) -> Meaning | None:
        """A whole label beats a word in it, and a longer phrase a shorter."""
        for word in (f"tile {label}", label)[: 2 - label.isdigit()] if is_id else (label,):
            if word in self._whole:
                return Meaning(self._whole[word], word, Source.USER)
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
    whole = letters_of(label)
    for piece in Piece:
        if piece != Piece.IGNORE and whole in _set_of(piece.replace("_", ""), piece.info.own):
            return Meaning(piece, label, Source.OWN)
    for key, source in (("words", Source.USUAL), ("vague", Source.VAGUE)):
        lists = ((piece, _set_of(getattr(piece.info, key))) for piece in _by_precedence())
        hits = [(piece, hit) for piece, words in lists for hit in _phrases(label) & words]
        for piece, hit in hits:
            if piece.info.is_harmful and not _may_harm(label, hit, source):
                continue
            if piece in (Piece.GOAL, Piece.DOOR) and has_trait("control", *words_of(label)[-1:]):
                continue
            if not any(hit != other and hit in other for _, other in hits):  # `cloud platform`
                return Meaning(piece, label, source)
    return None


def _may_harm(label: str, word: str, source: Source) -> bool:
    """`NoDamage` does not. A vague word must be the label's last, unlike that of `FireStarter`."""
    words = [each for each in words_of(label) if each.isalpha() and not has_trait("side", each)]
    if has_trait("negation", label):
        return False
    last = next((each for each in reversed(words) if not is_filler(each)), "")
    return source < Source.VAGUE or word in _phrases(last)


def is_about(meaning: Meaning) -> bool:
    """Whether its label ends in its piece, as `floor_spikes` does and `lava_cave` does not."""
    subject = subject_of(meaning.label)
    return bool(subject and subject.piece == meaning.piece)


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
    return any(_phrases(label) & _set_of(_TRAITS[trait]) for label in labels)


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
def _set_of(*lists: str) -> frozenset[str]:
    return frozenset(" ".join(lists).split())


@cache
def _by_precedence() -> list[Piece]:
    ranks = {name: rank for rank, name in enumerate(_PRECEDENCE.split())}
    return sorted(Piece, key=lambda piece: ranks.get(piece, 0.5))
