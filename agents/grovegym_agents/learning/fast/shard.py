"""One core's share of training: some of the envs, and a part of each minibatch."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.batch import EPISODE, Batch
from grovegym.engine.loops import Flags
from grovegym.engine.snapshot import Snapshot
from grovegym_agents.learning.fast import kernels
from grovegym_agents.learning.fast.networks import Inputs, Network, zeros
from grovegym_agents.learning.fast.worker_pool import shared_zeros
from grovegym_agents.learning.layers import Floats

EASY_EXAMPLE = 0.05  # how often one that is always got right is shown, against one that never is


class Samples(NamedTuple):
    """The rollout buffer, which all shards share. The first three have a row for each sample.

    In `masks` and `inputs`, a row for each of a teacher's examples follows those.
    """

    rollout: Floats  # with the columns that `kernels` names
    masks: Flags  # with no columns, if every action is always allowed
    inputs: Inputs
    minibatches: kernels.Indices  # of the present epoch: a row of sample numbers for each
    labels: kernels.Indices  # the teacher's action in each example


class Imitation(NamedTuple):
    share: float = 0.0  # of each minibatch that is examples
    weight: float = 0.0  # of an example's cross-entropy, where a sample's PPO loss has 1


class Shard:
    def __init__(
        self, batch: Batch[Any], actor: Network, learner: Network, samples: Samples, seed: int
    ) -> None:
        """The networks share their weights. One takes a sample per env, and one a minibatch."""
        self.batch, self._actor, self._learner, self._samples = batch, actor, learner, samples
        self.metric_sums = shared_zeros((len(kernels.METRICS),), np.float64)
        self._observations, self._random = batch.observe(), np.random.default_rng(seed)
        self._bootstrap_inputs = [np.zeros_like(each[: batch.size]) for each in samples.inputs]
        self._errors = np.ones(len(samples.labels), np.float32)  # on each example, when last shown
        self._softmax_buffers = {
            e: tuple(zeros(2, e.batch_size, batch.game.action_count)) for e in (actor, learner)
        }

    def collect_rollout(
        self, own: slice, scales: Sequence[tuple[float, float]], gamma: float, gae_lambda: float
    ) -> list[NDArray[Any]]:
        """Fills its `own` samples, with a step for each pair of reward and penalty scales.

        Returns the bytes of each Episode that ended.
        """
        batch, out, ended, truncated_rows, final_obs = self.batch, self._samples, [], [], []
        self._actor.weights.copy_from_torch(self._actor.shard)
        rows = np.arange(own.start, own.stop).reshape(len(scales), batch.size)
        rollout, masks, *inputs = (
            each[own].reshape(*rows.shape, each.shape[1])
            for each in (out.rollout, out.masks, *out.inputs)
        )
        uniforms = self._random.random(rows.shape, np.float32)
        actions = np.empty(batch.size, np.int64)
        for step, scale in enumerate(scales):
            self._actor.encode(self._observations, [each[step] for each in inputs])
            if masks.size:
                masks[step] = batch.action_masks()
            predicted = self._forward(self._actor, rows[step])
            kernels.sample_actions(*predicted, uniforms[step], actions, rollout[step])
            result = batch.step(actions)
            self._observations = result.observations
            kernels.store_rewards(result.rewards, batch.finished, *scale, rollout[step])
            if batch.finished_count:
                if len(truncated := (result.truncated > result.terminated).nonzero()[0]):
                    truncated_rows.append(rows[step, truncated])
                    final_obs.append(result.observations[truncated])
                ended.append(batch.memory[batch.finished, : EPISODE.itemsize])
                batch.restart(batch.finished, result.observations)
        values = self._predict_values(np.concatenate([self._observations, *final_obs]))
        if truncated_rows:
            bootstrap = gamma * values[batch.size :]
            out.rollout[np.concatenate(truncated_rows), kernels.REWARD] += bootstrap
        kernels.compute_gae(rollout, values, gamma, gae_lambda)
        return ended

    def train_epoch(
        self,
        part: slice,
        loss: kernels.LossConfig,
        adam: Sequence[kernels.AdamConfig],
        imitation: Imitation,
    ) -> Iterator[None]:
        """Takes its `part` of each minibatch. It yields to wait for the other shards."""
        samples, learner = self._samples, self._learner
        shown = round(imitation.share * learner.batch_size)  # examples, in place of samples
        own = learner.batch_size - shown
        for minibatch, config in zip(samples.minibatches, adam, strict=True):
            rows, grads = minibatch[part], learner.output_grads
            if shown:
                examples = self._draw_examples(shown)
                rows = np.concatenate([rows[:own], len(samples.rollout) + examples])
            outputs, logits, exp_logits = self._forward(learner, rows)
            predicted = outputs, logits, exp_logits[:own]
            kernels.loss_backward(
                *predicted, samples.rollout, minibatch, part.start, loss, grads, self.metric_sums
            )
            if shown:
                weight = imitation.weight / len(minibatch)
                kernels.imitation_backward(
                    exp_logits[own:], examples, samples.labels, weight, grads[own:], self._errors
                )
            learner.backward()
            yield from learner.weights.step(learner.shard, config)

    def _draw_examples(self, count: int) -> kernels.Indices:
        """Mostly those that the policy has got wrong, since one slip can lose a whole episode."""
        cumulative = np.cumsum(self._errors.clip(0) + EASY_EXAMPLE, dtype=np.float64)
        return np.asarray(cumulative[:-1].searchsorted(self._random.random(count) * cumulative[-1]))

    def env_states(self) -> list[Snapshot]:
        return list(map(self.batch.get_state, range(self.batch.size)))

    def _forward(self, network: Network, rows: kernels.Indices) -> tuple[Floats, Floats, Floats]:
        """The network's outputs, the masked logits, and the exponentials of those."""
        outputs = network.forward(self._samples.inputs, rows)
        logits, exp_logits = self._softmax_buffers[network]
        kernels.mask_logits(outputs, self._samples.masks, rows, logits)
        return outputs, logits, np.exp(logits, exp_logits)

    def _predict_values(self, observations: NDArray[Any]) -> Floats:
        values, size = [], self.batch.size
        for first in range(0, len(observations), size):
            some = observations[first : first + size]
            self._actor.encode(some, [each[: len(some)] for each in self._bootstrap_inputs])
            outputs = self._actor.forward(self._bootstrap_inputs, np.arange(size))
            values.append(outputs[: len(some), self.batch.game.action_count].copy())
        return np.concatenate(values)
