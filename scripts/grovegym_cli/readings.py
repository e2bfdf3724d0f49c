"""Shows how a level from a file was read, and what became of a folder's files."""

import sys
import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from grovegym.errors import ReadingWarning

if TYPE_CHECKING:
    from grovegym.game import Game
    from grovegym.levels.lists import Listing
    from grovegym_cli.game_options import Choice

_RESTS_ON_READING = "\nThis rests on how the {} read. `grovegym level` shows that in full."


def read_levels(choice: "Choice", needs_answers: bool = False) -> "Listing | None":
    """Each level of `--level FOLDER` as a game of its own. None for one level."""
    from grovegym.levels.lists import load_levels

    def load(level: Any) -> "Game[Any]":
        game = choice.entry.read(**choice.options | {"level": level}).root
        if needs_answers and game.reading:
            from grovegym_agents.search.planner import require_answers

            require_answers(game)
        return game

    game_type = choice.entry.load()
    with warnings.catch_warnings(action="ignore", category=ReadingWarning):
        options = game_type.options_model.checked(choice.options)
        if not (listing := load_levels(game_type, options, load)) and needs_answers:
            load(options.level)
    return listing


def for_verdicts(choice: "Choice") -> tuple["Choice", "Listing | None"]:
    """Refuses a level on which no verdict can be given. Of a folder, it names and drops those."""
    if not (listing := read_levels(choice, needs_answers=True)):
        return choice, None
    for name, error in listing.left_out.items():
        print(f"Left out: {name}: {error.removeprefix(f'{name}: ')}", file=sys.stderr)
    return replace(choice, options=choice.options | {"level": listing.levels}), listing


def levels_json(listing: "Listing | None") -> dict[str, Any]:
    if not listing:
        return {}
    left_out = [{"file": name, "reason": error} for name, error in listing.left_out.items()]
    return {"left_out": left_out, "passed_over": listing.passed_over}


def reading_json(game: "Game[Any]") -> dict[str, Any]:
    return {"reading": game.reading.as_json()} if game.reading else {}


def print_doubts(game: "Game[Any]", listing: "Listing | None" = None) -> None:
    """Beside a verdict. A doubt about several levels of a folder is told once."""
    if not listing:
        if game.reading and (doubts := game.reading.doubts()):
            print(_RESTS_ON_READING.format("level was"), *(f"- {d}" for d in doubts), sep="\n")
        return
    from grovegym.files.folders import printable
    from grovegym.reading import in_words

    levels: dict[str, list[str]] = {}
    for level, each in zip(listing.levels, listing.games, strict=True):
        for doubt in each.reading.doubts() if each.reading else ():
            levels.setdefault(doubt, []).append(printable(str(level)))
    if levels:
        print(_RESTS_ON_READING.format("levels were"))
    for doubt, names in levels.items():
        is_all = len(names) == len(listing.levels) > 1
        print(f"- {'Every level' if is_all else in_words(names)}: {doubt}")


def print_account(game: "Game[Any]") -> None:
    """A level in our own words needs none."""
    from grovegym.reading import piece_option

    if not (game.reading and (game.reading.is_foreign or game.reading.doubts())):
        return
    account = game.reading.as_json()
    counts = [f"{name.replace('_', ' ')} {n:,}" for name, n in account["counts"].items() if n]
    start, goal = (
        tuple(account[end]) if account[end] else "not marked" for end in ("start", "goal")
    )
    lines = [f"Start {start}, goal {goal}; {', '.join(counts)}."]
    lines += [
        f"{each['piece']}: {each['word']!r} ({each['count']:,}), from {each['source']}"
        for each in sorted(account["read"], key=lambda each: each["piece"])
    ]
    left_out = [
        f"{each['word']!r} ({each['count']:,}): {piece_option(each['word'], 'PIECE')}"
        for each in account["ignored"]
    ]
    parts = {
        "Read": lines,
        "Assumed (boxed in orange in a picture)": account["assumed"],
        "Left out (crossed in purple in a picture)": left_out,
        "Needed for a verdict": [account["question"]] if account["question"] else [],
    }
    for heading, items in parts.items():
        if items:
            print(f"\n{heading}:", *(f"- {item}" for item in items), sep="\n")
    print("\n`--write-hints FILE.toml` lists every word of the map, for you to correct.")
