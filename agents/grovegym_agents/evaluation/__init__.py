"""Plays whole episodes, and sums them up."""

from grovegym_agents.evaluation.outcomes import Z_95, Outcome, summarise, wilson_interval
from grovegym_agents.evaluation.runner import evaluate, play_episode, play_episodes, play_seeds

__all__ = [
    "Z_95",
    "Outcome",
    "evaluate",
    "play_episode",
    "play_episodes",
    "play_seeds",
    "summarise",
    "wilson_interval",
]
