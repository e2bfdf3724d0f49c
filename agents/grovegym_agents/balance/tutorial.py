"""The tutorial's balancing section, played again under any rules."""

from typing import Any, NamedTuple

from grovegym import registry
from grovegym.env import GameEnv
from grovegym_agents.catalog import load
from grovegym_agents.evaluation import play_episode

GAME = "grove-guard"

# What the tutorial reports for its own rules.
PUBLISHED = {
    "mixed": "won with 14 lives",
    "no-upgrades": "lost on wave 10",
    "corners": "lost on wave 3",
    "darts-only": "at least as good as mixed",
}


class ScenarioResult(NamedTuple):
    name: str
    status: str
    wave: int
    lives: int
    commands: list[str]


def play_scenarios(seed: int = 0, **options: Any) -> list[ScenarioResult]:
    """`options` are the env's, such as `rules` and `level`."""
    env = GameEnv(registry.find(GAME).entry_point, **options)
    results = []
    for name in PUBLISHED:
        outcome = play_episode(env, load(name, env), seed)
        wave, lives = int(outcome.results["wave"]), int(outcome.results["lives"])
        commands = [env.game.action_names[action] for action in outcome.actions]
        results.append(ScenarioResult(name, outcome.status, wave, lives, commands))
    return results
