"""The habits that a Grove Guard player file may set. Those left out are the average bot's."""

from pathlib import Path
from typing import Any

from pydantic import Field

from grovegym.env import GameEnv
from grovegym.settings import Settings
from grovegym_agents.games.grove_guard.bots.graded import AVERAGE, Builder
from grovegym_agents.player_files import read_habits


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
