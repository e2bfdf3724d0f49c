"""The tutorial's balancing section, played again under any rules."""

from typing import Any, NamedTuple

from grovegym import registry
from grovegym.env import GameEnv
from grovegym.errors import InputError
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
    illegal_actions: int

    def in_words(self) -> str:
        if self.status == "won":
            return f"won with {self.lives} {'life' if self.lives == 1 else 'lives'}"
        return f"{self.status} on wave {self.wave}"


def play_scenarios(seed: int = 0, **options: Any) -> list[ScenarioResult]:
    """The tutorial's own defences. `options` are the env's, such as `rules` and `level`."""
    env = GameEnv(registry.find(GAME).entry_point, **options)
    return [_play(name, env, name, seed) for name in PUBLISHED]


def play_restricted(agent: str, seed: int = 0, **options: Any) -> list[ScenarioResult]:
    """Any agent, held by the action mask to what each scenario allows."""
    if "scenario" in options:
        raise InputError("scenario: leave it out; the agent plays all four")
    entry_point = registry.find(GAME).entry_point
    return [
        _play(name, GameEnv(entry_point, **options, scenario=name), agent, seed)
        for name in PUBLISHED
    ]


def _play(scenario: str, env: GameEnv, agent: str, seed: int) -> ScenarioResult:
    outcome = play_episode(env, load(agent, env), seed)
    wave, lives = int(outcome.results["wave"]), int(outcome.results["lives"])
    commands = [env.game.action_names[action] for action in outcome.actions]
    return ScenarioResult(scenario, outcome.status, wave, lives, commands, outcome.refused)
