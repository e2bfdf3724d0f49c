"""The habits that a platformer's player file may set. Those left out are the average bot's."""

from pathlib import Path

from pydantic import Field

from grovegym.env import GameEnv
from grovegym.settings import Settings
from grovegym_agents.platformer.bots.graded import AVERAGE, Jumper, Skill
from grovegym_agents.player_files import read_habits


class JumperHabits(Settings):
    spread: float = Field(
        AVERAGE.spread,
        ge=0,
        le=2,
        description="Seconds: the standard deviation of when a key is pressed, and for how long.",
    )
    lateness: float = Field(
        AVERAGE.lateness, ge=-2, le=2, description="Seconds by which a press is late, on average."
    )
    lapses: float = Field(
        AVERAGE.lapses, ge=0, le=1, description="The chance that a press is a further 0.25 s late."
    )
    caution: float = Field(
        AVERAGE.caution,
        ge=0,
        le=0.5,
        description="Seconds: the spread that it allows for when it chooses a jump.",
    )
    pauses: float = Field(
        AVERAGE.pauses, ge=0, le=10, description="How often a second it stops for a moment."
    )
    greed: float = Field(
        AVERAGE.greed, ge=0, le=100, description="Pixels that it would go for a point of score."
    )


def read_player(env: GameEnv, path: Path) -> Jumper:
    return Jumper(Skill(**read_habits(path, env, JumperHabits).model_dump()), env)
