"""One core's share of training: some of the envs, and a part of each minibatch."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.batch import EPISODE, Batch
from grovegym.engine.loops import Flags
from grovegym_agents.learning.fast import kernels
from grovegym_agents.learning.fast.networks import Inputs, Network, Scratch, softmax_parts
from grovegym_agents.learning.fast.team import shared_zeros
from grovegym_agents.learning.layers import Floats


class Samples(NamedTuple):
    """Each array has a row for each sample."""

    notes: Floats
    masks: Flags  # with no columns, if every action is always allowed
    inputs: Inputs
    order: NDArray[np.int64]  # the rows, as this epoch takes them
    advantages: Floats  # in that order, and normalised within each minibatch


class Shard:
    def __init__(self, batch: Batch[Any], network: Network, samples: Samples, seed: int) -> None:
        self.batch, self.network, self._random = batch, network, np.random.default_rng(seed)
        self._samples, self.sums = samples, shared_zeros((len(kernels.SUMS),), np.float64)
        self._observations, self._softmax = batch.observe(), Scratch()
        self._latest = network.blank_inputs(self._observations[0], batch.size)
        self._gathered = [Scratch(each.dtype) for each in self._latest]

    def play(
        self, rows: slice, factors: Sequence[tuple[float, float]], gamma: float, decay: float
    ) -> list[NDArray[Any]]:
        """Takes a step for each pair. Returns the bytes of each Episode that ended."""
        batch, network, out, ended = self.batch, self.network, self._samples, []
        notes, masks, *inputs = (
            each[rows].reshape(len(factors), batch.size, *each.shape[1:])
            for each in (out.notes, out.masks, *out.inputs)
        )
        luck, actions = (
            self._random.random(notes.shape[:2], np.float32),
            np.empty(batch.size, np.int64),
        )
        for step, (gains, losses) in enumerate(factors):
            network.encode(self._observations, seen := [each[step] for each in inputs])
            if masks.size:
                masks[step] = batch.action_masks()
            outputs = network.forward(seen)
            shifted, odds = softmax_parts(outputs, masks[step, : masks.size], self._softmax)
            kernels.draw_actions(outputs, shifted, odds, luck[step], actions, notes[step])
            result = batch.step(actions)
            self._observations = result.observations
            kernels.note_results(result.rewards, batch.finished, gains, losses, notes[step])
            if batch.finished_count:
                if len(cut := (result.truncated > result.terminated).nonzero()[0]):
                    notes[step, cut, kernels.REWARD] += gamma * self._values(
                        result.observations[cut]
                    )
                ended.append(batch.memory[batch.finished, : EPISODE.itemsize])
                batch.restart(batch.finished, result.observations)
        kernels.estimate_advantages(notes, self._values(self._observations), gamma, decay)
        return ended

    def learn(self, first: int, end: int, terms: Any) -> None:
        """Leaves the gradient for a stretch of the epoch's order in its network's `slopes`."""
        samples = self._samples
        chosen, advantages = samples.order[first:end], samples.advantages[first:end]
        inputs = [  # the mode "raise" would copy twice
            each.take(chosen, 0, scratch(len(chosen), *each.shape[1:]), "clip")
            for each, scratch in zip(samples.inputs, self._gathered, strict=True)
        ]
        outputs = self.network.forward(inputs)
        masks = samples.masks.take(chosen[: samples.masks.size], 0)
        shifted, odds = softmax_parts(outputs, masks, self._softmax)
        notes = samples.notes.take(chosen, 0)
        kernels.loss_gradient(outputs, shifted, odds, notes, advantages, terms, self.sums)
        self.network.backward(outputs)

    def _values(self, observations: NDArray[Any]) -> Floats:
        self.network.encode(
            observations, inputs := [each[: len(observations)] for each in self._latest]
        )
        return np.array(self.network.forward(inputs)[:, -1])
