"""Every word of a map with what it is taken for, and that list as a rules file to edit."""

import re
import textwrap
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from grovegym.platformer.pieces import Piece
from grovegym.rulebook import RULES_FORMAT, as_toml

MAX_WORDS = 1000  # in `pieces`
OBJECT_LAYERS, NUMBERED = "Object layers", "Unmarked tiles, by tileset and id"
OF_OBJECTS = "Objects' properties and pictures"
_ORDER = {OBJECT_LAYERS: 1, OF_OBJECTS: 2, NUMBERED: 3}  # after the other sections

_INTRODUCTION = (
    "Every word of the map, with what it is taken for and how many cells or objects it names. "
    "Change a value, and load this file with --rules. A line that you leave as it is changes "
    "nothing, and a layer's line is about all that is on that layer."
)


@dataclass
class _Word:
    section: str  # the first in which it came up
    counts: Counter[Piece | None] = field(default_factory=Counter)  # None: it is unknown

    @property
    def piece(self) -> Piece | None:
        return self.counts.most_common(1)[0][0]


class WordList:
    def __init__(self) -> None:
        self.words: dict[str, _Word] = {}

    def add(self, section: str, word: str, piece: Piece | None, count: int = 1) -> None:
        if word:
            self.words.setdefault(word, _Word(section)).counts[piece] += count

    def changes(self, pieces: Mapping[str, Piece]) -> dict[str, Piece]:
        """Those of `pieces` that say something else than this list's file does."""
        return {
            word: piece
            for word, piece in pieces.items()
            if not (
                word in self.words and self.words[word].piece == piece and self._is_stated(word)
            )
        }

    def as_rules(self, own: Mapping[str, Piece], cells: Mapping[str, object]) -> str:
        """`own` has the user's words, and `cells` their start and goal, or None."""
        choices = f"The choices: {', '.join(Piece)}."
        lines = [
            f"# {line}" for text in (_INTRODUCTION, choices) for line in textwrap.wrap(text, 98)
        ]
        lines += ["", f"format = {RULES_FORMAT}", "changes_only = true"]
        for key, cell in cells.items():
            lines.append(f"{key} = {as_toml(cell)}" if cell else f"# {key} = [column, row]")
        lines += ["", "[pieces]"]
        stated = [word for word in own if word not in self.words]
        lines += [f'{_key(word)} = "{own[word]}"' for word in stated]
        room, section = MAX_WORDS - len(own), ""
        found = [*dict.fromkeys(entry.section for entry in self.words.values())]
        ranks = {name: (_ORDER.get(name, 0), rank) for rank, name in enumerate(found)}
        for word, entry in sorted(self.words.items(), key=lambda at: ranks[at[1].section]):
            if section != (section := entry.section):
                lines += ["", f"# {section}"]
            line = f'{_key(word)} = "{entry.piece or Piece.IGNORE}"  # {_counted(entry)}'
            is_stated = word in own or (self._is_stated(word) and (room := room - 1) >= 0)
            lines.append(line if is_stated else f"# {line}")
        return "\n".join(lines) + "\n"

    def _is_stated(self, word: str) -> bool:
        """An object layer of mixed pieces has no one meaning, and TOML holds no lone surrogate."""
        entry = self.words[word]
        is_mixed = entry.section == OBJECT_LAYERS and len(entry.counts.keys() - {Piece.IGNORE}) > 1
        return not (is_mixed or re.search("[\ud800-\udfff]", word))


def _counted(entry: _Word) -> str:
    total = f"{entry.counts.total():,}"
    if len(entry.counts) == 1:
        return total if entry.piece else f"{total}, unknown"
    return f"{total}: {', '.join(f'{n:,} {piece}' for piece, n in entry.counts.most_common())}"


def _key(word: str) -> str:
    """In quotes. TOML allows no DEL, and some editors break a line at the others."""
    return re.sub(
        "[\x7f-\x9f\u2028\u2029\ufeff\ud800-\udfff]",
        lambda at: f"\\u{ord(at[0]):04x}",
        as_toml(word),
    )
