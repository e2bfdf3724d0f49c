"""One core's share of training: some of the envs, and a part of each minibatch."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.batch import EPISODE, Batch
from grovegym.engine.loops import Flags
from grovegym_agents.learning.fast import kernels
from grovegym_agents.learning.fast.networks import Inputs, Network, zeros
from grovegym_agents.learning.fast.team import shared_zeros
from grovegym_agents.learning.layers import Floats


class Samples(NamedTuple):
    """Each array has a row for each sample."""

    notes: Floats
    masks: Flags  # with no columns, if every action is always allowed
    inputs: Inputs
    order: kernels.Indices  # but this has one for each minibatch of the epoch: its samples


class Shard:
    def __init__(
        self,
        batch: Batch[Any],
        player: Network,
        learner: Network,
        samples: Samples,
        seed: int,
    ) -> None:
        """The two networks have the same weights, and differ in how many samples they take."""
        self.batch, self._player, self._learner, self._samples = batch, player, learner, samples
        self.sums = shared_zeros((len(kernels.SUMS),), np.float64)
        self._observations, self._random = batch.observe(), np.random.default_rng(seed)
        self._latest = [np.zeros_like(each[: batch.size]) for each in samples.inputs]
        self._softmax = {
            e: tuple(zeros(2, e.count, batch.game.action_count)) for e in (player, learner)
        }

    def play(
        self, own: slice, factors: Sequence[tuple[float, float]], gamma: float, decay: float
    ) -> list[NDArray[Any]]:
        """Takes a step for each pair. Returns the bytes of each Episode that ended."""
        batch, out, ended, cut_rows, cut_seen = self.batch, self._samples, [], [], []
        self._player.weights.copy_from_torch(self._player.shard)
        rows = np.arange(own.start, own.stop).reshape(len(factors), batch.size)
        notes, masks, *inputs = (
            each[own].reshape(*rows.shape, each.shape[1])
            for each in (out.notes, out.masks, *out.inputs)
        )
        luck, actions = self._random.random(rows.shape, np.float32), np.empty(batch.size, np.int64)
        for step, (gains, losses) in enumerate(factors):
            self._player.encode(self._observations, [each[step] for each in inputs])
            if masks.size:
                masks[step] = batch.action_masks()
            kernels.draw_actions(
                *self._judge(self._player, rows[step]), luck[step], actions, notes[step]
            )
            result = batch.step(actions)
            self._observations = result.observations
            kernels.note_results(result.rewards, batch.finished, gains, losses, notes[step])
            if batch.finished_count:
                if len(cut := (result.truncated > result.terminated).nonzero()[0]):
                    cut_rows.append(rows[step, cut])
                    cut_seen.append(result.observations[cut])
                ended.append(batch.memory[batch.finished, : EPISODE.itemsize])
                batch.restart(batch.finished, result.observations)
        values = self._values(np.concatenate([self._observations, *cut_seen]))
        if cut_rows:
            out.notes[np.concatenate(cut_rows), kernels.REWARD] += gamma * values[batch.size :]
        kernels.estimate_advantages(notes, values, gamma, decay)
        return ended

    def learn(
        self, share: slice, terms: kernels.LossTerms, adam: Sequence[kernels.AdamTerms]
    ) -> Iterator[None]:
        """An epoch, with `adam`'s terms for each minibatch. It yields to wait for the others."""
        samples, learner = self._samples, self._learner
        for minibatch, update in zip(samples.order, adam, strict=True):
            judged, slopes = self._judge(learner, minibatch[share]), learner.output_slopes
            kernels.loss_gradient(
                *judged, samples.notes, minibatch, share.start, terms, slopes, self.sums
            )
            learner.backward()
            yield from learner.weights.step(learner.shard, update)

    def _judge(self, network: Network, rows: kernels.Indices) -> tuple[Floats, Floats, Floats]:
        """The outputs, the scores less their best, and the exponentials of those."""
        outputs, (shifted, odds) = (
            network.forward(self._samples.inputs, rows),
            self._softmax[network],
        )
        kernels.shift_scores(outputs, self._samples.masks, rows, shifted)
        return outputs, shifted, np.exp(shifted, odds)

    def _values(self, observations: NDArray[Any]) -> Floats:
        values, size = [], self.batch.size
        for first in range(0, len(observations), size):
            some = observations[first : first + size]
            self._player.encode(some, [each[: len(some)] for each in self._latest])
            outputs = self._player.forward(self._latest, np.arange(size))
            values.append(outputs[: len(some), self.batch.game.action_count].copy())
        return np.concatenate(values)
