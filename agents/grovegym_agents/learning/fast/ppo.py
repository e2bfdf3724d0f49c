"""PPO and MaskablePPO with the fast rollout and update in place of their own."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.utils import explained_variance
from threadpoolctl import ThreadpoolController

from grovegym.engine.batch import EPISODE
from grovegym.engine.episode import WON
from grovegym.engine.threads import split
from grovegym.variety.batch import VariedBatch
from grovegym_agents.learning.board_policy import BoardPolicy
from grovegym_agents.learning.fast import kernels
from grovegym_agents.learning.fast.board import BoardNetwork
from grovegym_agents.learning.fast.networks import Network
from grovegym_agents.learning.fast.shard import Samples, Shard
from grovegym_agents.learning.fast.team import Team, shared_zeros
from grovegym_agents.learning.fast.weights import FlatWeights

_thread_pools = cache(ThreadpoolController)  # finding them takes a millisecond


class Fast(OnPolicyAlgorithm):
    """Takes the arguments of PPO, on a `GameVecEnv`, with layers that `networks` knows.

    Callbacks hear of a rollout's steps once it is over.

    Attributes:
        shard_count: Into how many parts the envs and each minibatch are split.
        is_parallel: Whether the parts work at once. The weights come out the same.
        reward_factors: From the steps so far, to what gains and losses are multiplied by.
    """

    batch_size: int
    n_epochs: int
    clip_range: Any
    ep_info_buffer: Any
    ep_success_buffer: Any
    shard_count, is_parallel = 1, True
    reward_factors: Callable[[int], tuple[float, float]] = staticmethod(lambda steps: (1.0, 1.0))

    def learn(self, *arguments: Any, **named: Any) -> Any:
        with _thread_pools().limit(limits=1, user_api="blas"):  # the matrices are small
            return super().learn(*arguments, **named)

    def _setup_learn(self, *arguments: Any, **named: Any) -> Any:
        before, result = self._last_obs, super()._setup_learn(*arguments, **named)
        if self._last_obs is not before or not self.team.close.alive:  # reset, or interrupted
            self._make_shards()
        return result

    def _excluded_save_params(self) -> list[str]:
        own = "shards", "team", "samples", "weights", "reward_factors"
        return [*super()._excluded_save_params(), *own]

    def _make_shards(self) -> None:
        kind = BoardNetwork if isinstance(self.policy, BoardPolicy) else Network
        whole = self.env.unwrapped.batch  # type: ignore[union-attr]
        self._env_parts = split(whole.size, min(self.shard_count, whole.size))
        self._minibatch_parts = split(self.batch_size, len(self._env_parts))
        self.weights = weights = FlatWeights(
            self.policy, kind.heads(self.policy), len(self._env_parts)
        )
        networks = [
            [kind(self.policy, weights, shard, each.stop - each.start) for each in spans]
            for shard, spans in enumerate(zip(self._env_parts, self._minibatch_parts, strict=True))
        ]
        count, game = self.n_steps * whole.size, whole.game
        self.samples = samples = Samples(
            shared_zeros((count, kernels.NOTES)),
            shared_zeros((count, game.action_count * isinstance(self, MaskablePPO)), np.bool_),
            [
                shared_zeros((count, width), game.observation_space.dtype)
                for width in networks[0][0].input_widths
            ],
            shared_zeros((count // self.batch_size, self.batch_size), np.int64),
        )
        self.shards = []
        for part, (player, learner) in zip(self._env_parts, networks, strict=True):
            batch = whole
            if len(self._env_parts) > 1:
                own_game = game.changed(variety=whole.variety)
                batch = VariedBatch(own_game, part.stop - part.start, whole.max_steps)
                batch.set_states([whole.get_state(slot) for slot in range(part.start, part.stop)])
            seed = np.random.randint(2**31)
            self.shards.append(Shard(batch, player, learner, samples, seed))
        self.team = Team(self.shards, self.is_parallel)

    def collect_rollouts(self, env: Any, callback: BaseCallback, *_: Any, **__: Any) -> bool:
        callback.on_rollout_start()
        steps = self.num_timesteps + env.num_envs * np.arange(1, self.n_steps + 1)
        terms = list(map(self.reward_factors, steps.tolist())), self.gamma, self.gae_lambda
        rows = [
            slice(part.start * self.n_steps, part.stop * self.n_steps) for part in self._env_parts
        ]
        played = self.team.call("play", [(own, *terms) for own in rows])
        if ended := [episodes for shard in played for episodes in shard]:
            self._note_episodes(np.concatenate(ended).view(EPISODE)[:, 0])
        for self.num_timesteps in steps.tolist():
            if not callback.on_step():
                return False
        callback.on_rollout_end()
        return True

    def _note_episodes(self, episodes: Any) -> None:
        self.ep_success_buffer.extend((episodes["status"] == WON).tolist())
        self.ep_info_buffer.extend(
            {"r": r, "l": n} for r, n in episodes[["total_reward", "steps"]].tolist()
        )

    def _minibatches(self) -> kernels.Indices:
        """A row for each. A shard's part is drawn from its own samples, which its cache holds."""
        count = len(self.samples.order)
        parts = (
            each.start * count + np.random.permutation((each.stop - each.start) * count)
            for each in self._minibatch_parts
        )
        return np.hstack([each.reshape(count, -1) for each in parts])

    def train(self) -> None:
        self._update_learning_rate(self.policy.optimizer)
        clip = float(self.clip_range(self._current_progress_remaining))
        terms, notes = (clip, float(self.ent_coef), float(self.vf_coef)), self.samples.notes
        for _ in range(self.n_epochs):
            self.samples.order[:] = self._minibatches()
            adam = [self.weights.next_terms(self.max_grad_norm) for _ in self.samples.order]
            self.team.call("learn", [(share, terms, adam) for share in self._minibatch_parts])
        self.weights.give_torch_the_count()
        self._n_updates += self.n_epochs
        means = sum(shard.sums for shard in self.shards) / (self.n_epochs * len(notes))
        for shard in self.shards:
            shard.sums[:] = 0
        figures = dict(zip(kernels.SUMS, np.ravel(means).tolist(), strict=True))
        figures["loss"] = np.dot(np.ravel(means)[:3], (1, self.vf_coef, self.ent_coef))
        figures["explained_variance"] = explained_variance(
            notes[:, kernels.VALUE], notes[:, kernels.RETURN]
        )
        for name, value in (figures | {"clip_range": clip}).items():
            self.logger.record(f"train/{name}", value)
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")


class FastPPO(Fast, PPO):
    pass


class FastMaskablePPO(Fast, MaskablePPO):  # type: ignore[misc]
    pass
