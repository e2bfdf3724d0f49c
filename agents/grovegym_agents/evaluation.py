"""Plays whole episodes, and sums them up."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from grovegym.engine.episode import PLAYING, STATUS_NAMES
from grovegym.engine.stopping import raise_if_cancelled
from grovegym.env import GameEnv
from grovegym.game import Game
from grovegym_agents.agent import Agent
from grovegym_agents.episode_rows import Row, episode_row

TRUNCATED = "truncated"
Z_95 = 1.959964  # standard errors on each side of a 95% interval


@dataclass(frozen=True)
class Outcome:
    seed: int
    status: str  # won, lost or truncated
    actions: list[int]  # those that were carried out
    refused: int
    reward: float
    results: dict[str, float]  # the score, and the game's own figures
    info: dict[str, Any] = field(default_factory=dict, compare=False)  # of the last step
    to_replay: list[int] = field(default_factory=list, compare=False)  # gives the episode again

    def row(self) -> Row:
        """As `evaluate` gives it."""
        first = self.seed, self.status, len(self.actions) + self.refused, self.reward, self.refused
        return episode_row(first, self.results, self.info)


def play_episode(env: GameEnv, agent: Agent, seed: int, max_steps: int | None = None) -> Outcome:
    """A stuck player is stopped after `max_steps`, by default the game's step budget."""
    observation, info = env.reset(seed=seed)
    agent.reset()
    actions, given, refused, total = [], [], 0, 0.0
    for _ in range(max_steps or env.game.step_budget):
        raise_if_cancelled()
        action = agent.act(observation)
        observation, reward, terminated, truncated, info = env.step(action)
        total += reward
        given.append(action)
        if info.get("refusal"):
            refused += 1
        else:
            actions.append(action)
        if terminated or truncated:
            break
    status, results = ending_of(env.game, env.batch.world(0))
    is_sticky = env.batch.spec.options.sticky > 0  # then a refused action bears on later ones
    return Outcome(
        seed, status, actions, refused, total, results, info, given if is_sticky else actions
    )


def ending_of(game: Game[Any], world: Any) -> tuple[str, dict[str, float]]:
    """The status and the results of an episode that is over, or has been stopped."""
    status = TRUNCATED if world.episode.status == PLAYING else STATUS_NAMES[world.episode.status]
    return status, {"score": int(world.episode.score), **game.results(world)}


def play_episodes(
    env: GameEnv, agent: Agent, count: int, seed: int = 0, max_steps: int | None = None
) -> Iterator[Outcome]:
    """Plays episodes one after another, and yields an outcome for each.

    Episode i has the seed `seed + i`, so any one of them can be watched on its own. An outcome
    has `seed`, `status` ("won", "lost" or "truncated"), `actions`, `reward` and `results`.

    Args:
        env: The unwrapped env that the agent was loaded for.
        agent: From `load`, or your own.
        count: How many episodes.
        seed: Of the first.
        max_steps: Where a stuck agent is stopped. Default: the game's `step_budget`.
    """
    return (play_episode(env, agent, seed + index, max_steps) for index in range(count))


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """What `grovegym eval --json` prints: the win rate with its 95% interval, and some means."""
    statuses = [outcome.status for outcome in outcomes]
    wins = statuses.count("won")
    return {
        "episodes": len(outcomes),
        "win_rate": wins / len(outcomes),
        "win_rate_interval": wilson_interval(wins, len(outcomes)),
        "won": wins,
        "lost": statuses.count("lost"),
        TRUNCATED: statuses.count(TRUNCATED),
        "illegal_actions": sum(outcome.refused for outcome in outcomes),
        "mean_return": fmean(outcome.reward for outcome in outcomes),
        "mean_steps": fmean(len(outcome.actions) + outcome.refused for outcome in outcomes),
        **{
            f"mean_{name}": fmean(outcome.results[name] for outcome in outcomes)
            for name in outcomes[0].results
        },
    }


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """The 95% interval of a rate. Unlike the normal one it is sound near 0 and 1."""
    z = Z_95
    centre = (successes + z**2 / 2) / (trials + z**2)
    spread = z * math.sqrt(successes * (trials - successes) / trials + z**2 / 4) / (trials + z**2)
    return (centre - spread if successes else 0.0, centre + spread if successes < trials else 1.0)
