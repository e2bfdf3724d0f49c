"""Players for grovegym's environments, and the native Stable-Baselines3 VecEnv."""

from typing import TYPE_CHECKING, Any

from grovegym.errors import require_extra
from grovegym_agents.agent import Agent
from grovegym_agents.catalog import load, register_agent
from grovegym_agents.graded import register_players

if TYPE_CHECKING:
    from grovegym_agents.learning.vec_env import GameVecEnv

__all__ = ["Agent", "load", "make_vec_env", "register_agent"]

register_players()


def make_vec_env(env_id: str, num_envs: int, **options: Any) -> "GameVecEnv":
    """Takes the options of `gym.make`, and `seed` for the first reset."""
    require_extra("train", "stable_baselines3", "make_vec_env")
    from grovegym_agents.learning.vec_env import GameVecEnv

    return GameVecEnv(env_id, num_envs, **options)
