"""PPO and MaskablePPO with the fast rollout and update in place of their own."""

import logging
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.utils import explained_variance
from stable_baselines3.common.vec_env import VecTransposeImage, unwrap_vec_wrapper

from grovegym.engine.batch import EPISODE
from grovegym.engine.episode import WON
from grovegym.engine.loops import Flags
from grovegym.engine.threads import split
from grovegym_agents.learning.blas import one_blas_thread
from grovegym_agents.learning.fast import kernels
from grovegym_agents.learning.fast.board import BoardNetwork
from grovegym_agents.learning.fast.networks import Network
from grovegym_agents.learning.fast.shard import Imitation, Samples, Shard
from grovegym_agents.learning.fast.support import unsupported
from grovegym_agents.learning.fast.weights import FlatWeights
from grovegym_agents.learning.fast.worker_pool import WorkerPool, shared_zeros
from grovegym_agents.learning.torch_policies import BoardPolicy
from grovegym_agents.learning.vec_env import Penalties


class FastMixin(OnPolicyAlgorithm):
    """Takes all that PPO does. For what `unsupported` names, PPO's own rollout and update run.

    The shards work on copies of the envs and the weights, which go back when `learn` returns.

    Attributes:
        shard_count: Into how many parts the envs and each minibatch are split.
        is_parallel: Whether the parts work at once. The weights come out the same.
        pool: Runs the shards. It is None unless the fast rollout and update are in use.
        examples: A teacher's observations, masks and actions. `imitation` mixes some of them into
            each minibatch.
    """

    env: Any
    batch_size: int
    n_epochs: int
    clip_range: Any
    ep_info_buffer: Any
    ep_success_buffer: Any
    shard_count, is_parallel = 1, True
    pool: WorkerPool | None = None
    examples: tuple[NDArray[Any], Flags, kernels.Indices] | None = None
    imitation = Imitation()
    _reported: str | None = None  # the latest reason not to be fast

    def learn(self, *arguments: Any, **named: Any) -> Any:
        try:
            with one_blas_thread():
                super().learn(*arguments, **named)
            self._return_envs()
        except BaseException:
            self._last_obs = None  # a rollout may be half done, so the next call resets the envs
            raise
        finally:
            self._close_shards()
        return self

    def collect_rollouts(self, env: Any, callback: BaseCallback, *more: Any, **named: Any) -> bool:
        use_masking = more[2] if len(more) > 2 else named.get("use_masking", True)
        if reason := next(unsupported(self, callback, use_masking), None):
            self._use_stock(reason)
            return super().collect_rollouts(env, callback, *more, **named)
        callback.on_rollout_start()
        pool = self.pool or self._open_shards()
        penalties: Any = unwrap_vec_wrapper(env, Penalties)
        scales = [penalties.next_scales() if penalties else (1.0, 1.0) for _ in range(self.n_steps)]
        rows = [slice(e.start * self.n_steps, e.stop * self.n_steps) for e in self._env_parts]
        gae = float(self.gamma), float(self.gae_lambda)
        played = pool.call("collect_rollout", [(own, scales, *gae) for own in rows])
        if ended := [episodes for shard in played for episodes in shard]:
            self._record_episodes(np.concatenate(ended).view(EPISODE)[:, 0])
        for _ in range(self.n_steps):
            self.num_timesteps += env.num_envs
            if not callback.on_step():
                return False
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        if not self.pool:
            super().train()
            return
        self._update_learning_rate(self.policy.optimizer)
        clip_range = float(self.clip_range(self._current_progress_remaining))
        loss = clip_range, float(self.ent_coef), float(self.vf_coef)
        minibatches, max_grad_norm = self.samples.minibatches, float(self.max_grad_norm)
        for _ in range(self.n_epochs):
            minibatches[:] = self._shuffled_minibatches()
            adam = [self.weights.next_adam_config(max_grad_norm) for _ in minibatches]
            parts = [(part, loss, adam, self.imitation) for part in self._minibatch_parts]
            self.pool.call("train_epoch", parts)
        self.weights.store_step_count()
        self._n_updates += self.n_epochs
        self._record_metrics(clip_range)

    def _excluded_save_params(self) -> list[str]:
        own = "shards", "pool", "samples", "weights", "_env_parts", "_minibatch_parts", "_reported"
        return [*super()._excluded_save_params(), *own, "examples"]

    def stop_shards(self) -> None:
        """The next rollout starts new ones, from the env and the `examples` as they are then."""
        self._return_envs()
        self._close_shards()

    def _use_stock(self, reason: str) -> None:
        self.stop_shards()
        if reason != self._reported:
            self._reported = reason
            logging.getLogger("grovegym").warning(
                "Using Stable-Baselines3's own rollout and update, which are slower, for %s.",
                reason,
            )

    def _open_shards(self) -> WorkerPool:
        kind = BoardNetwork if isinstance(self.policy, BoardPolicy) else Network
        whole = self.env.unwrapped.batch
        shard_count = min(self.shard_count, whole.size, self.batch_size)
        self._env_parts = split(whole.size, shard_count)
        self._minibatch_parts = split(self.batch_size, shard_count)
        self.weights = FlatWeights(self.policy, kind.fused_heads(self.policy), shard_count)
        networks = [
            [kind(self.policy, self.weights, shard, each.stop - each.start) for each in parts]
            for shard, parts in enumerate(zip(self._env_parts, self._minibatch_parts, strict=True))
        ]
        count, game = self.n_steps * whole.size, whole.game
        mask_width = game.action_count if isinstance(self, MaskablePPO) else 0
        observations, masks, labels = self.examples or (np.zeros(0, np.int64),) * 3
        self.samples = Samples(
            shared_zeros((count, kernels.ROLLOUT_COLUMNS)),
            shared_zeros((count + len(labels), mask_width), np.bool_),
            [
                shared_zeros((count + len(labels), width), game.observation_space.dtype)
                for width in networks[0][0].input_widths
            ],
            shared_zeros((count // self.batch_size, self.batch_size), np.int64),
            labels,
        )
        if self.examples:
            self.samples.masks[count:] = masks[:, :mask_width]
            inputs = [each[count:] for each in self.samples.inputs]
            networks[0][0].encode(observations, inputs)
        self.shards = []
        for part, (actor, learner) in zip(self._env_parts, networks, strict=True):
            batch = whole.copy_of(part) if shard_count > 1 else whole
            self.shards.append(Shard(batch, actor, learner, self.samples, np.random.randint(2**31)))
        self.pool = WorkerPool(self.shards, self.is_parallel)
        return self.pool

    def _return_envs(self) -> None:
        """Brings the model's env, and its last observation, up to where the shards have played."""
        if not self.pool:
            return
        whole = self.env.unwrapped.batch
        if len(self.shards) > 1:
            states = self.pool.call("env_states", [()] * len(self.shards))
            whole.set_states([state for shard in states for state in shard])
        transpose: Any = unwrap_vec_wrapper(self.env, VecTransposeImage)
        observations = whole.observe()
        self._last_obs = transpose.transpose_image(observations) if transpose else observations
        self._last_episode_starts = whole.episodes["steps"] == 0

    def _close_shards(self) -> None:
        if self.pool:
            self.pool.close()
            self.pool = None
            self.weights.release()

    def _shuffled_minibatches(self) -> kernels.Indices:
        """A row for each. A shard's part is drawn from its own samples, which its cache holds."""
        count = len(self.samples.minibatches)
        parts = (
            each.start * count + np.random.permutation((each.stop - each.start) * count)
            for each in self._minibatch_parts
        )
        return np.hstack([each.reshape(count, -1) for each in parts])

    def _record_episodes(self, episodes: Any) -> None:
        self.ep_success_buffer.extend((episodes["status"] == WON).tolist())
        self.ep_info_buffer.extend(
            {"r": r, "l": n} for r, n in episodes[["total_reward", "steps"]].tolist()
        )

    def _record_metrics(self, clip_range: float) -> None:
        rollout = self.samples.rollout
        sums = np.sum([shard.metric_sums for shard in self.shards], axis=0)
        for shard in self.shards:
            shard.metric_sums[:] = 0
        means = sums / (self.n_epochs * len(rollout))
        metrics = dict(zip(kernels.METRICS, means.tolist(), strict=True))
        metrics["loss"] = np.dot(means[:3], (1, self.vf_coef, self.ent_coef))
        metrics["explained_variance"] = explained_variance(
            rollout[:, kernels.VALUE], rollout[:, kernels.RETURN]
        )
        for name, value in (metrics | {"clip_range": clip_range}).items():
            self.logger.record(f"train/{name}", value)
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")


class FastPPO(FastMixin, PPO):
    """Stable-Baselines3's PPO, with a compiled rollout and update wherever its arguments allow."""


class FastMaskablePPO(FastMixin, MaskablePPO):  # type: ignore[misc]
    """The same, for sb3-contrib's MaskablePPO."""
