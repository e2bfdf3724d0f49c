"""The native Stable-Baselines3 VecEnv, which steps in one compiled call, and training's wrapper."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import (
    VecEnv,
    VecEnvIndices,
    VecEnvObs,
    VecEnvStepReturn,
    VecEnvWrapper,
)

from grovegym import registry
from grovegym.display.renderer import Renderer
from grovegym.engine.snapshot import Snapshot
from grovegym.errors import suggest
from grovegym.infos import ACTION_MASK, Columns, columns, columns_at_reset, one_info
from grovegym.levels.batch import Indices, VariedBatch
from grovegym.levels.variety import Variety
from grovegym_agents.learning.settings import TrainingSettings

_PER_ENV_METHODS = (
    "action_masks",
    "describe",
    "get_level",
    "get_state",
    "observe",
    "parse_action",
    "set_levels",
    "set_state",
)


class _Infos:
    """A dict for each env. Copying the last ones is several times as fast as making new ones."""

    def __init__(self) -> None:
        self._dicts: list[dict[str, Any]] = []
        self._last: Columns = {}

    def of(self, made: Columns) -> list[dict[str, Any]]:
        arrays = {key: made.pop(key) for key in ("context", ACTION_MASK) if key in made}
        if not self._dicts:
            slots = range(len(made["score"]))
            self._dicts = [one_info(made, slot) | {"TimeLimit.truncated": False} for slot in slots]
        for key, last in self._last.items():
            changed = (made[key] != last).nonzero()[0]
            for slot, value in zip(changed.tolist(), made[key][changed].tolist(), strict=True):
                self._dicts[slot][key] = value
        self._last = made
        infos = list(map(dict.copy, self._dicts))
        for key, rows in arrays.items():
            for info, row in zip(infos, rows, strict=True):
                info[key] = row
        return infos


class GameVecEnv(VecEnv):
    """Gives the same transitions as a DummyVecEnv of monitored single envs."""

    def __init__(
        self,
        env_id: str | Variety | VariedBatch,
        num_envs: int,
        seed: int | None = None,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        num_threads: int = 1,
        **options: Any,
    ) -> None:
        variety, limit = env_id, max_episode_steps
        if isinstance(variety, str):
            entry = registry.find(variety)
            variety = entry.read(**options)
            limit = entry.max_episode_steps if limit is None else limit
        if isinstance(variety, Variety):
            variety = VariedBatch(variety, num_envs, limit, num_threads)
        self.batch: VariedBatch = variety
        self.game = self.batch.game
        self.render_mode = render_mode
        self.renderer = Renderer(self.game, self.batch, render_mode)
        actions = spaces.Discrete(self.game.action_count)
        super().__init__(self.batch.size, self.game.observation_space, actions)
        self.metadata = self.renderer.metadata
        self._started_at, self._infos = time.time(), _Infos()
        if seed is not None:
            self.seed(seed)

    def reset(self) -> NDArray[Any]:
        try:
            self.batch.begin(self._seeds, self.batch.everyone(), self._options)
        finally:
            self._reset_options()
        self._reset_seeds()
        self._note_resets(range(self.num_envs))
        self.renderer.show()
        return self.batch.observe()

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        batch, result = self.batch, self.renderer.step(self._actions)
        dones = batch.finished.copy()
        # SB3's wrappers edit these in place, so each env needs its own.
        infos = self._infos.of(columns(batch, result))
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
            self._note_resets(np.flatnonzero(dones).tolist())
        return result.observations, result.rewards.astype(np.float32), dones, infos

    def _note_resets(self, slots: Iterable[int]) -> None:
        made = columns_at_reset(self.batch)
        for slot in slots:
            self.reset_infos[slot] = one_info(made, slot)

    def set_levels(self, choices: Any, indices: Indices = None) -> None:
        """As the Gymnasium vector env's."""
        self.batch.set_levels(choices, indices)

    def set_starts(
        self, snapshots: Iterable[Snapshot] | None, weights: ArrayLike | None = None
    ) -> None:
        """As the Gymnasium vector env's."""
        self.batch.set_starts(snapshots, weights)

    def get_levels(self, indices: Indices = None) -> list[Any]:
        """As the Gymnasium vector env's."""
        return [self.batch.get_level(slot) for slot in self.batch.slots(indices)]

    def close(self) -> None:
        self.renderer.close()

    def get_images(self) -> Sequence[NDArray[Any]]:
        return self.renderer.frames()

    def render(self, mode: str | None = None) -> Any:
        """Every env's frame in one picture, or in ansi mode every env's text in one string."""
        if self.render_mode == "human" and mode in (None, "human"):
            self.renderer.show()
            return None
        if self.render_mode == "ansi" and mode in (None, "ansi"):
            return "\n".join(map(str, self.renderer.render() or ()))
        return super().render(mode)

    def action_masks(self) -> NDArray[np.bool_]:
        return self.batch.action_masks()

    def has_attr(self, attr_name: str) -> bool:
        return attr_name in _PER_ENV_METHODS or super().has_attr(attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name == "game":
            return list(map(self.batch.game_of, self._get_indices(indices)))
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
        if method_name == "set_levels":
            self.set_levels([*arguments, *named.values()][0], slots)
            return [None] * len(slots)
        if method_name == "set_state":
            self.batch.set_states([*arguments, *named.values()] * len(slots), slots)
        if method_name in ("observe", "set_state"):
            return list(self.batch.observe()[slots]) if self.batch.started else [None] * len(slots)
        return [getattr(self.batch, method_name)(slot, *arguments, **named) for slot in slots]

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        """It reports each episode as a Monitor would."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]


class Penalties(VecEnvWrapper):
    """Scales the rewards that the learner sees, and brings the negative ones in gradually.

    A beginner that pays in full for every fall learns to stand still before the first pit, and then
    never practises the jump. Logs and evaluations show the game's own rewards.
    """

    def __init__(self, env: VecEnv, settings: TrainingSettings, steps_so_far: int) -> None:
        super().__init__(env)
        self._settings, self._steps = settings, steps_so_far

    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        reward_scale, penalty_scale = self.next_scales()
        scaled = np.where(rewards < 0, rewards * penalty_scale, rewards * reward_scale)
        return observations, scaled, dones, infos

    def next_scales(self) -> tuple[float, float]:
        """Counts a step of every env, and returns its factors for positive and negative rewards."""
        settings = self._settings
        self._steps += self.num_envs
        share = min(self._steps / max(settings.penalty_warmup, 1), 1.0)
        return settings.reward_scale, settings.reward_scale * settings.penalty_scale * share
