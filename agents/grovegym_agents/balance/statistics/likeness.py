"""How alike two levels are, judged by the edges in their text."""

from collections.abc import Sequence

from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.level_files import level_rows

Outline = frozenset[tuple[int, int, str]]


def rows_of(env: GameEnv) -> list[str]:
    """The level being played, as text. It is empty if the game has no text form."""
    try:
        return level_rows(env.game, env.batch.memory[0])
    except InputError:
        return []


def outline_of(rows: Sequence[str]) -> Outline:
    """Sky and deep ground are much the same in every level, so only changes count."""
    cells = {(x, y): mark for y, row in enumerate(rows) for x, mark in enumerate(row)}
    return frozenset(
        (x, y, mark)
        for (x, y), mark in cells.items()
        if cells.get((x - 1, y), mark) != mark or cells.get((x, y - 1), mark) != mark
    )


def likeness(one: Outline, other: Outline) -> float:
    """From 0 to 1, the share of their edges that they have in common."""
    return len(one & other) / max(len(one | other), 1)
