"""Grove Guard's bots: one player, with habits of several grades. They buy between waves."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from grovegym.engine.batch import Batch
from grovegym.env import GameEnv
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.state import NONE
from grovegym.settings import Settings
from grovegym_agents.games.grove_guard.bots import intents
from grovegym_agents.games.grove_guard.bots.loop import blank_thoughts, play_games
from grovegym_agents.games.grove_guard.bots.mind import EVERY_CELL
from grovegym_agents.games.grove_guard.bots.walls import plan_walls, wall_length
from grovegym_agents.games.grove_guard.orders import Numbers
from grovegym_agents.players.graded import (
    GradedPlayer,
    Moves,
    Traces,
)
from grovegym_agents.players.player_files import read_habits

_ERRORS = "misjudgement", "bias", "forgetfulness"


class Builder(GradedPlayer):
    def __init__(self, habits: dict[str, float], env: GameEnv) -> None:
        super().__init__(env)
        self.varies = any(map(habits.get, _ERRORS))
        self._habits = habits | {"varies": self.varies}
        self._thoughts = blank_thoughts(0)  # at each step of its latest plan, for `intent`
        self._actions: list[int] = []  # of that plan, so far

    def plan(self, most_steps: int) -> list[int]:
        self._thoughts, self._actions = blank_thoughts(most_steps), []
        return super().plan(most_steps)

    def act(self, observation: NDArray[Any]) -> int:
        action = super().act(observation)
        self._actions.append(action)
        return action

    def intent(self) -> str:
        return intents.of_purchase(cast(GroveGuard, self.env.game), self._actions, self._thoughts)

    def _play(self, batch: Batch[Any], moves: Moves, following: bool) -> Traces:
        play = partial(play_games, cast(GroveGuard, batch.game), batch.memory, moves)
        if following:
            return play(following=True)
        return play(habits=self._habits, walls=self._walls(batch), thoughts=self._thoughts)

    def _walls(self, batch: Batch[Any]) -> Numbers:
        """For each env, the cells of the wall that it would build in a maze."""
        game = cast(GroveGuard, batch.game)
        length = wall_length(game) if self._habits.get("wall_sense") else 0
        walls = np.full((batch.size, length), NONE, np.int64)
        for slot in range(batch.size if length else 0):
            if slot and not game.random_map:
                walls[slot] = walls[0]
                continue
            cells = plan_walls(game, batch.get_state(slot))
            walls[slot, : len(cells)] = cells
        return walls


def _player(habits: dict[str, float]) -> Callable[[GameEnv], Builder]:
    return partial(Builder, habits)


_GRADES = {  # novice, average, expert
    "ideas": (4, 6, 20),
    "foresight": (1, 2, 4),
    "glances": (3, 5, 16),
    "misjudgement": (0.7, 0.45, 0.1),
    "bias": (0.6, 0.35, 0.05),
    "upgrade_liking": (0.5, 0.7, 1),
    "patience": (0, 0.3, 0.9),
    "forgetfulness": (0.15, 0.08, 0.01),
    "wall_sense": (0.6, 0.85, 1),
    "tinkering": (0, 0.05, 0.2),
}
NOVICE, AVERAGE, EXPERT = (
    {habit: float(values[grade]) for habit, values in _GRADES.items()} for grade in range(3)
)

novice, average = _player(NOVICE), _player(AVERAGE)  # the expert rehearses, too
scripted = _player(EXPERT | {"misjudgement": 0, "bias": 0, "patience": 1, "forgetfulness": 0})
spammer = _player(AVERAGE | {"cheapest_only": True, "upgrade_liking": 0, "tinkering": 0})
upgrader = _player(AVERAGE | {"upgrade_liking": 100})

# Mindless: the cheapest tower on the best cells; and any tower on any inner cell.
pure_spam = _player({"glances": EVERY_CELL, "cheapest_only": True})
scatter = _player({"glances": 1, "misjudgement": 1, "rim": 0.2})


def _habit(name: str, low: float, high: float, description: str) -> Any:
    return Field(AVERAGE[name], ge=low, le=high, description=description)


class BuilderHabits(Settings):
    ideas: int = _habit("ideas", 1, 200, "Purchases that it tries on a copy before a wave.")
    foresight: int = _habit("foresight", 1, 100, "Waves that it looks ahead.")
    glances: int = _habit("glances", 1, 4096, "Cells that it compares for a new tower.")
    misjudgement: float = _habit(
        "misjudgement", 0, 5, "The spread of the logarithm of what it thinks a purchase is worth."
    )
    bias: float = _habit("bias", 0, 5, "The same, for a liking for each tower that lasts all game.")
    upgrade_liking: float = _habit(
        "upgrade_liking", 0, 1000, "Multiplies what it thinks an upgrade is worth."
    )
    patience: float = _habit("patience", 0, 1, "The chance that it saves up for its first choice.")
    forgetfulness: float = _habit(
        "forgetfulness", 0, 1, "The chance, before each purchase, that it leaves its gold unspent."
    )
    wall_sense: float = _habit(
        "wall_sense", 0, 1, "In a maze, the chance that a purchase goes into the wall."
    )
    tinkering: float = _habit(
        "tinkering", 0, 1, "The share of its ideas that sell a tower or change its targeting."
    )
    cheapest_only: bool = Field(False, description="Whether it builds only the cheapest tower.")


def read_player(env: GameEnv, path: Path) -> Builder:
    return Builder(read_habits(path, env, BuilderHabits).model_dump(), env)
