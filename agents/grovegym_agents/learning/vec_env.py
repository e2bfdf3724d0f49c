"""The native Stable-Baselines3 VecEnv: the whole batch steps in one compiled call."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from grovegym import registry
from grovegym.display.renderer import Renderer
from grovegym.engine.batch import Batch
from grovegym.env import refuse_reset_options
from grovegym.errors import suggest

_PER_ENV_METHODS = ("action_masks", "describe", "get_state", "set_state", "parse_action")


class GameVecEnv(VecEnv):
    """Gives the same transitions as a DummyVecEnv of monitored single envs."""

    def __init__(
        self,
        env_id: str,
        num_envs: int,
        seed: int | None = None,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        num_threads: int = 1,
        **options: Any,
    ) -> None:
        entry = registry.find(env_id)
        self.game = registry.make_game(entry.entry_point, **options)
        limit = entry.max_episode_steps if max_episode_steps is None else max_episode_steps
        self.batch = Batch(self.game, num_envs, limit, num_threads)
        self.render_mode = render_mode
        self.renderer = Renderer(self.game, self.batch, render_mode)
        actions = spaces.Discrete(self.game.action_count)
        super().__init__(self.batch.size, self.game.observation_space, actions)
        self.metadata = self.renderer.metadata
        self._started_at = time.time()
        if seed is not None:
            self.seed(seed)

    def reset(self) -> NDArray[Any]:
        for options in self._options:
            refuse_reset_options(options)
        self.batch.seed(self._seeds, self.batch.everyone())
        self.batch.reset(self.batch.everyone())
        self._reset_seeds()
        self.renderer.show()
        return self.batch.observe()

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        batch, result = self.batch, self.renderer.step(self._actions)
        dones = batch.finished.copy()
        # SB3's wrappers edit these in place, so each env needs its own.
        infos: list[dict[str, Any]] = [
            {"is_success": won, "TimeLimit.truncated": False} for won in result.won.tolist()
        ]
        for slot in np.flatnonzero(result.refusals).tolist():
            infos[slot]["refusal"] = self.game.refusals[result.refusals[slot]]
        if dones.any():
            steps, returns = batch.episodes["steps"], batch.episodes["total_reward"]
            seconds = round(time.time() - self._started_at, 6)
            for slot in np.flatnonzero(dones).tolist():
                infos[slot] |= {
                    "TimeLimit.truncated": not result.terminated[slot],
                    "terminal_observation": result.observations[slot].copy(),
                    "episode": {
                        "r": round(float(returns[slot]), 6),
                        "l": int(steps[slot]),
                        "t": seconds,
                    },
                }
            batch.restart(dones, result.observations)
        return result.observations, result.rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        self.renderer.close()

    def get_images(self) -> Sequence[NDArray[Any]]:
        return self.renderer.frames()

    def render(self, mode: str | None = None) -> NDArray[Any] | None:
        """In rgb_array mode, every env's frame in one picture."""
        if self.render_mode == "human" and mode in (None, "human"):
            self.renderer.show()
            return None
        return super().render(mode)

    def action_masks(self) -> NDArray[np.bool_]:
        return self.batch.action_masks()

    def has_attr(self, attr_name: str) -> bool:
        return attr_name in _PER_ENV_METHODS or super().has_attr(attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"cannot set {attr_name!r}: options are fixed when the env is made")

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **named: Any
    ) -> list[Any]:
        slots = list(self._get_indices(indices))
        if method_name not in _PER_ENV_METHODS:
            raise AttributeError(
                f"cannot call {method_name!r}; {suggest(method_name, _PER_ENV_METHODS)}"
            )
        if method_name == "action_masks":
            return list(self.action_masks()[slots])
        if method_name == "parse_action":
            return [self.game.parse_action(*arguments, **named)] * len(slots)
        return [getattr(self.batch, method_name)(slot, *arguments, **named) for slot in slots]

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        """It reports each episode as a Monitor would."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]
