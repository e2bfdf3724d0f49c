"""Training with Stable-Baselines3, and the policies that come of it."""

from typing import TYPE_CHECKING, Any

from grovegym.errors import require_extra

if TYPE_CHECKING:
    from grovegym_agents.learning.vec_env import GameVecEnv


def make_vec_env(env_id: str, num_envs: int, **options: Any) -> "GameVecEnv":
    """Makes a Stable-Baselines3 VecEnv whose whole batch steps in one compiled call.

    It needs the `train` extra.

    Args:
        env_id: A Gymnasium id, such as "grovegym/LeafLeap-v1".
        num_envs: How many envs step together.
        options: Those of `gym.make`, `num_threads`, and `seed` for the first reset.
    """
    require_extra("train", "stable_baselines3", "make_vec_env")
    from grovegym_agents.learning.vec_env import GameVecEnv

    return GameVecEnv(env_id, num_envs, **options)
