"""Shows how a level from a file was read."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grovegym.game import Game


def reading_json(game: "Game[Any]") -> dict[str, Any]:
    return {"reading": game.reading.as_json()} if game.reading else {}


def print_doubts(game: "Game[Any]") -> None:
    """Beside a verdict."""
    if game.reading and (doubts := game.reading.doubts()):
        print("\nThis rests on how the level was read. `grovegym level` shows that in full.")
        print(*(f"- {sentence}" for sentence in doubts), sep="\n")


def print_account(game: "Game[Any]") -> None:
    """A level in our own words needs none."""
    from grovegym.reading import in_words, piece_option

    if not (game.reading and game.reading.doubts()):
        return
    account = game.reading.as_json()
    counts = [f"{name.replace('_', ' ')} {n:,}" for name, n in account["counts"].items() if n]
    start, goal = (
        tuple(account[end]) if account[end] else "not marked" for end in ("start", "goal")
    )
    lines = [f"Start {start}, goal {goal}; {', '.join(counts)}."]
    words: dict[str, list[str]] = {}
    for each in account["read"]:
        words.setdefault(each["piece"], []).append(f"{each['word']!r} ({each['count']:,})")
    lines += [f"{piece}: {in_words(named)}" for piece, named in words.items()]
    left_out = [
        f"{each['word']!r} ({each['count']:,}): {piece_option(each['word'], 'PIECE')}"
        for each in account["ignored"]
    ]
    parts = {
        "Read": lines,
        "Assumed (boxed in orange in a picture)": account["assumed"],
        "Left out (crossed in purple in a picture)": left_out,
        "Needed for a verdict": [account["question"]] * bool(account["question"]),
    }
    for heading, items in parts.items():
        if items:
            print(f"\n{heading}:", *(f"- {item}" for item in items), sep="\n")
