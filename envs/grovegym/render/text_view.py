"""A game as text, for a reader who has no picture. It needs no pygame."""

from collections.abc import Iterable, Mapping
from pkgutil import resolve_name
from typing import Any, Generic, cast

from grovegym.engine.batch import Batch
from grovegym.engine.records import Bytes
from grovegym.engine.world import World
from grovegym.render.drawing import DrawnGame

_IN_EVERY_DESCRIPTION = {"status", "score", "ticks", "level_id", "events"}
_MOST_ITEMS = 20  # of a list, in the default scene


class TextView(Generic[World]):
    """The words of `render_mode="ansi"`, and of the rules as a prompt.

    Subclass it, and name the subclass in the game's `Drawing`. Without one, the scene is the game's
    `describe()`, and the prompt lists its rules with their descriptions.
    """

    def __init__(self, game: DrawnGame[World]) -> None:
        self.game = game

    def text(self, batch: Batch[World], slot: int) -> str:
        """One env, under a line that says how its episode stands."""
        description, episode = batch.describe(slot), batch.world(slot).episode
        heading = f"step {episode.steps}, score {episode.score}, {description['status']}"
        lines = [f"{self.game.title}: {heading}", *self.scene(batch.row(slot), description)]
        if episode.refusal:
            lines.append(f"Last action refused: {self.game.refusals[episode.refusal]}")
        return "\n".join(lines) + "\n"

    # What a game may override.

    def scene(self, row: Bytes, description: dict[str, Any]) -> list[str]:
        """The lines that show one env. `description` is its `describe()`."""
        own = {key: at for key, at in description.items() if key not in _IN_EVERY_DESCRIPTION}
        rows = own.pop("rows") if _is_picture(own.get("rows")) else []
        return [*(f"{key}: {in_brief(value)}" for key, value in own.items()), *rows]

    def briefing(self, world: World) -> list[str]:
        """The lines that explain the aim, the rules in force and how to read the scene."""
        return []

    def commands(self) -> list[str]:
        """The actions as a player types them."""
        return list(self.game.action_names)


def text_view_of(game: DrawnGame[World]) -> TextView[World]:
    named = game.drawing and game.drawing.text_view
    return cast(type[TextView[World]], resolve_name(named) if named else TextView)(game)


def text_of(batch: Batch[Any], slot: int) -> str:
    """One env, under the level and rules of its present episode."""
    return text_view_of(cast(DrawnGame[Any], batch.game_of(slot))).text(batch, slot)


def number(value: float, decimals: int = 2) -> str:
    """Without needless zeros. A small value keeps two digits."""
    if 0 < abs(value) < 0.1 and decimals > 1:
        return f"{value:.2g}"
    return f"{round(float(value), decimals) + 0.0:.12g}"  # adding 0 turns -0 into 0


def listed(items: Iterable[str], most: int, between: str = "; ") -> str:
    every = list(items)
    more = [f"and {len(every) - most} more"] * (len(every) > most)
    return between.join(every[:most] + more) or "none"


def in_brief(value: Any) -> str:
    """Any JSON-ready value, on one line."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {in_brief(at)}" for key, at in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{listed(map(in_brief, value), _MOST_ITEMS, ', ')}]" if value else "[]"
    return number(value, 3) if isinstance(value, float) else str(value)


def _is_picture(rows: Any) -> bool:
    return isinstance(rows, list) and all(isinstance(row, str) for row in rows)
