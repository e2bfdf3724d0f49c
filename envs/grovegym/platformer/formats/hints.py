"""What a user's options and rules say about a level's file, and a rules file that says it all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any, Protocol

from grovegym.errors import InputError
from grovegym.files import FileCopy
from grovegym.platformer.formats import read_level
from grovegym.platformer.importer.raw_map import Hints
from grovegym.platformer.importer.words import WordList
from grovegym.platformer.options import PlatformerOptions, by_word
from grovegym.platformer.pieces import Piece
from grovegym.rulebook import Rulebook, Shelf


class _Game(Protocol):
    """A platformer's class."""

    @property
    def rulebook(self) -> Rulebook[Any]: ...
    @property
    def levels(self) -> Shelf: ...
    @property
    def characters(self) -> str: ...
    @property
    def has_pickups(self) -> bool: ...


@contextmanager
def hints_for(game: _Game, options: PlatformerOptions) -> Iterator[Hints]:
    """They hold within the block, since a legend may be a temporary copy."""
    rules, legend = game.rulebook.load(options.rules), options.legend
    given, in_rules = (
        {word: Piece(piece) for word, piece in (each.pieces or {}).items()}
        for each in (options, rules)
    )
    with legend.opened() if isinstance(legend, FileCopy) else nullcontext(legend) as legend_path:
        hints = Hints(
            given,
            options.start_at or rules.start_at,
            options.goal_at or rules.goal_at,
            options.layer,
            options.slope_tiles,
            legend_path,
            options.guess,
            game.has_pickups,
            needs_gems=bool(getattr(rules, "gems_needed", 0)),
        )
        whole: dict[str, Piece] = {}
        if rules.changes_only and in_rules:
            listed = _list_words(game, options.level, hints)
            changes = [each for each in listed.changes(in_rules).items() if each[0] not in given]
            whole = {word: piece for word, piece in changes if word in listed.words}
            in_rules = by_word({word: piece for word, piece in changes if word not in whole})
        yield replace(hints, pieces=in_rules | whole | given, whole_words=frozenset(whole))


def hints_file(game: _Game, options: PlatformerOptions) -> str:
    """The text of a rules file with every word of the level's file, even one that does not load."""
    level = options.level
    if not isinstance(level, str | os.PathLike) or str(level).lower() == "random":
        raise InputError("only a level from a file has words to list; name one with --level")
    with hints_for(game, options) as hints:
        words = _list_words(game, level, hints)
    return words.as_rules(hints.pieces, {"start_at": hints.start_at, "goal_at": hints.goal_at})


def _list_words(game: _Game, level: Any, hints: Hints) -> WordList:
    """Without the user's start and goal, so that giving one changes no word's meaning."""
    words = WordList()
    plain = replace(hints, start_at=None, goal_at=None, needs_gems=False, word_list=words)
    try:
        read_level(game.levels, level, plain, game.characters)
    except InputError:
        if not words.words:
            raise
    return words
