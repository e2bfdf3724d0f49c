"""How a level from a file was understood: what was read, what was assumed, what was left out."""

import shlex
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from grovegym.errors import InputError, listed

MOST_NAMED = 12  # kinds of thing in a sentence; the JSON has them all


@dataclass(eq=False)
class Reading:
    """How a level file was understood. It is `env.unwrapped.game.reading`.

    Attributes:
        summary: The `counts`, and the `start`, the `goal` and the `origin` as the editor's cells.
        read: How many objects or cells were read, by the map's word and the piece that it became.
        sources: For each key of `read`, where in the map the word was found.
        assumed: A sentence for each guess or default that could change a verdict.
        ignored: How many objects or marked tiles were left out, by the map's word for them.
    """

    summary: dict[str, Any] = field(default_factory=dict)
    read: Counter[tuple[str, str]] = field(default_factory=Counter)
    sources: dict[tuple[str, str], dict[str, None]] = field(default_factory=dict)
    assumed: list[str] = field(default_factory=list)
    ignored: Counter[str] = field(default_factory=Counter)
    assumed_cells: list[tuple[int, int]] = field(default_factory=list)  # to mark in its picture
    ignored_cells: list[tuple[int, int]] = field(default_factory=list)
    size: tuple[int, int] = (1, 1)  # columns and rows
    origin: tuple[int, int] | None = None  # the map editor's cell at the top left; None for text
    has_guesses: bool = False  # beyond the documented defaults of our own formats
    is_foreign: bool = False  # whether it was drawn for another game, and so another hero
    guessed_goal: str = ""  # what was taken for the goal, if the map does not say
    find_question: Callable[[], str] = str

    def note(self, word: str, piece: str, source: str, count: int = 1) -> None:
        self.read[word, piece] += count
        self.sources.setdefault((word, piece), {})[source] = None

    def source_of(self, word: str, piece: str) -> str:
        layers: dict[str, list[str]] = {}
        for kind, _, layer in (each.partition(" layer ") for each in self.sources[word, piece]):
            layers.setdefault(kind, []).extend(filter(None, [layer]))
        return "; ".join(
            f"{kind} layer{'s' if names[1:] else ''} {in_words(names)}" if names else kind
            for kind, names in layers.items()
        )

    def assume(self, sentence: str, is_guess: bool = True) -> None:
        self.has_guesses |= is_guess
        if sentence not in self.assumed:
            self.assumed.append(sentence)

    def in_editor(self, cell: tuple[int, int]) -> tuple[int, int]:
        """A cell of the level, as the map's editor numbers it. They differ in an infinite map."""
        left, top = self.origin or (0, 0)
        return int(cell[0]) + left, int(cell[1]) + top

    @cached_property
    def question(self) -> str:
        """What the user must say before any verdict makes sense, if anything."""
        return self.find_question()

    def require_answers(self) -> None:
        if self.question:
            raise InputError(f"no verdict can be given yet: {self.question}")

    def doubts(self) -> list[str]:
        """The sentences to show beside a verdict."""
        if not self.ignored:
            return [*self.assumed] if self.has_guesses else []
        kinds = self.ignored.most_common()
        named = [f"{word!r} ({count:,})" for word, count in kinds]
        option = piece_option(kinds[0][0], "PIECE")
        return [*self.assumed, f"Left out: {in_words(named)}. {option} reads one as a piece."]

    def as_json(self) -> dict[str, Any]:
        read = [
            {"word": word, "piece": piece, "count": count, "source": self.source_of(word, piece)}
            for (word, piece), count in self.read.items()
        ]
        return self.summary | {
            "read": read,
            "assumed": self.assumed,
            "ignored": [{"word": word, "count": n} for word, n in self.ignored.most_common()],
            "question": self.question or None,
        }


def piece_option(word: str, piece: str) -> str:
    return f"`--piece {shlex.quote(f'{word}={piece}')}`"


def in_words(items: list[str]) -> str:
    return listed(items, most=MOST_NAMED)
