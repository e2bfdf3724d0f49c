"""The arithmetic of PPO between its matrix products. Arrays are float32, a row for each sample."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.compiler.vectors import loose_max, loose_sum
from grovegym.engine.hardware import CACHE_LINE, prefetch
from grovegym.engine.jit import compiled
from grovegym.engine.loops import Flags
from grovegym_agents.learning.layers import Floats

Indices = NDArray[np.int64]
LossConfig = tuple[float, float, float]  # clip_range, ent_coef and vf_coef

ROLLOUT_COLUMNS = 7
ACTION, LOG_PROB, VALUE, REWARD, NOT_DONE, ADVANTAGE, RETURN = range(ROLLOUT_COLUMNS)
METRICS = "policy_gradient_loss", "value_loss", "entropy_loss", "approx_kl", "clip_fraction"
MIN_LOGIT = np.float32(-80)  # of a masked action: its exponential is negligible, but not denormal
_ROWS_AHEAD = 4  # fetched early, since the processor cannot foresee a shuffled order
_ZERO, _NEGLIGIBLE, _TINY = np.float32(0), np.float32(1e-12), np.float32(1e-30)


class AdamConfig(NamedTuple):
    """For one optimizer step, whose number is t."""

    max_grad_norm: float
    one_minus_beta1: float
    one_minus_beta2: float
    step_size: float  # lr / (1 - beta1**t)
    bias_correction: float  # 1 / sqrt(1 - beta2**t)
    eps: float


@compiled
def add_ramps(observations: Floats, ramps: Floats, out: Floats) -> None:
    """`ramps` has a row for each: its feature, its slope and its offset."""
    for sample in range(len(out)):
        observation, row = observations[sample], out[sample]
        for feature in range(len(observation)):
            row[feature] = observation[feature]
        for ramp in range(len(ramps)):
            value = observation[int(ramps[ramp, 0])] * ramps[ramp, 1] + ramps[ramp, 2]
            row[len(observation) + ramp] = min(max(value, np.float32(-1)), np.float32(1))


@compiled
def gather(source: NDArray[Any], rows: Indices, scale: float, out: Floats) -> None:
    """Sets `out` to `source[rows] * scale`."""
    for sample in range(len(rows)):
        later = source[rows[min(sample + _ROWS_AHEAD, len(rows) - 1)]]
        for item in range(0, min(len(later), 256), CACHE_LINE // 4):  # a longer row streams in
            prefetch(later, item)
        given, row = source[rows[sample]], out[sample]
        for item in range(len(row)):
            row[item] = np.float32(given[item]) * np.float32(scale)


@compiled
def bias_relu_backward(grads: Floats, y: Floats, floor: float, bias_grads: Floats) -> None:
    """Backward through y = max(x + bias, floor), in place. A floor of 0 is ReLU; -inf is none."""
    for unit in range(len(bias_grads)):
        bias_grads[unit] = _ZERO
    for sample in range(len(y)):
        row, outputs = grads[sample], y[sample]
        for unit in range(len(row)):
            grad = row[unit]
            row[unit] = grad = grad if outputs[unit] > np.float32(floor) else _ZERO
            bias_grads[unit] += grad


@compiled
def tanh_backward(grads: Floats, y: Floats) -> None:
    for at in range(len(y)):
        grads[at] *= np.float32(1) - y[at] * y[at]


@compiled
def mask_logits(outputs: Floats, masks: Flags, rows: Indices, out: Floats) -> None:
    """Masks the logits and subtracts their maximum, for a softmax. `masks` may have no columns."""
    for sample in range(len(out)):
        logits, row, best = outputs[sample], out[sample], np.float32(-np.inf)
        allowed = masks[rows[sample]]
        for action in range(len(row)):
            logit = logits[action]
            row[action] = logit = (
                logit if len(allowed) == 0 or allowed[action] else np.float32(-np.inf)
            )
            best = loose_max(best, logit)
        for action in range(len(row)):
            row[action] = max(row[action] - best, MIN_LOGIT)


@compiled
def sample_actions(
    outputs: Floats,
    logits: Floats,
    exp_logits: Floats,
    uniforms: Floats,
    actions: Indices,
    rollout: Floats,
) -> None:
    """Samples from the softmax by its inverse CDF, and stores the action, log prob and value."""
    for sample in range(len(exp_logits)):
        row, total = exp_logits[sample], _ZERO
        for action in range(len(row)):
            total = loose_sum(total, row[action])
        left, actions[sample] = uniforms[sample] * total, 0  # which stays if the logits are NaN
        for action in range(len(row)):
            if logits[sample, action] > MIN_LOGIT:
                actions[sample], left = action, left - row[action]
                if left < 0:
                    break
        rollout[sample, ACTION], rollout[sample, VALUE] = actions[sample], outputs[sample, len(row)]
        rollout[sample, LOG_PROB] = logits[sample, actions[sample]] - math.log(total)


@compiled
def store_rewards(
    rewards: NDArray[np.float64],
    dones: Flags,
    reward_scale: float,
    penalty_scale: float,
    rollout: Floats,
) -> None:
    for env in range(len(rollout)):
        rollout[env, REWARD] = rewards[env] * (penalty_scale if rewards[env] < 0 else reward_scale)
        rollout[env, NOT_DONE] = not dones[env]


@compiled
def compute_gae(rollout: Floats, last_values: Floats, gamma: float, gae_lambda: float) -> None:
    """Generalised advantage estimation, over [step, env, column]."""
    for env in range(rollout.shape[1]):
        next_value, advantage = float(last_values[env]), 0.0
        for step in range(len(rollout) - 1, -1, -1):
            row = rollout[step, env]
            ahead = row[NOT_DONE] * gamma * (next_value + gae_lambda * advantage)
            advantage, next_value = row[REWARD] + ahead - row[VALUE], row[VALUE]
            row[ADVANTAGE], row[RETURN] = advantage, advantage + row[VALUE]


@compiled
def loss_backward(
    outputs: Floats,
    logits: Floats,
    exp_logits: Floats,
    rollout: Floats,
    minibatch: Indices,
    start: int,
    config: LossConfig,
    grads: Floats,
    metric_sums: NDArray[np.float64],
) -> None:
    """The gradient of PPO's loss by the logits and the value, for a shard's part of a minibatch.

    That part begins at `start`. Advantages are normalised over the whole minibatch. Each sample's
    METRICS are added to `metric_sums`.
    """
    clip_range, ent_coef, vf_coef = config
    weight, mean, squares = 1 / len(minibatch), 0.0, 0.0  # the loss is a mean over the samples
    for at in minibatch:
        mean += weight * rollout[at, ADVANTAGE]
    for at in minibatch:
        squares += (rollout[at, ADVANTAGE] - mean) ** 2
    std = math.sqrt(squares / (len(minibatch) - 1)) + 1e-8
    for sample in range(len(exp_logits)):
        exps, row, out = exp_logits[sample], logits[sample], grads[sample]
        old, total, weighted = rollout[minibatch[start + sample]], _ZERO, _ZERO
        for action in range(len(exps)):
            total = loose_sum(total, exps[action])
            weighted = loose_sum(weighted, exps[action] * row[action])
        mean_logit, log_sum_exp, taken = weighted / total, math.log(total), int(old[ACTION])
        log_ratio = row[taken] - log_sum_exp - old[LOG_PROB]
        advantage = (old[ADVANTAGE] - mean) / std
        ratio = np.float64(math.exp(log_ratio))  # as wide as `clip_range`, or ties would break
        clipped = advantage * min(max(ratio, 1 - clip_range), 1 + clip_range)
        # Of the clipped objective, by the log prob of the action taken.
        pg_grad = np.float32(weight * advantage * ratio if advantage * ratio <= clipped else 0.0)
        entropy_weight, to_prob = np.float32(weight * ent_coef), np.float32(1) / total
        for action in range(len(exps)):
            grad = exps[action] * to_prob * (pg_grad + entropy_weight * (row[action] - mean_logit))
            out[action] = grad if row[action] > MIN_LOGIT else _ZERO
        out[taken] -= pg_grad
        value_error = outputs[sample, len(exps)] - old[RETURN]
        out[len(exps)] = 2 * weight * vf_coef * value_error
        metric_sums[0] -= min(advantage * ratio, clipped)
        metric_sums[1] += value_error**2
        metric_sums[2] += mean_logit - log_sum_exp
        metric_sums[3] += ratio - 1 - log_ratio
        metric_sums[4] += abs(ratio - 1) > clip_range


@compiled
def imitation_backward(
    exp_logits: Floats,
    examples: Indices,
    labels: Indices,
    weight: float,
    grads: Floats,
    errors: Floats,
) -> None:
    """The gradient of `weight` times the cross-entropy with a teacher's action, for each example.

    `errors` gets the probability that the policy gave to other actions.
    """
    for sample in range(len(examples)):
        exps, out, total = exp_logits[sample], grads[sample], _ZERO
        for action in range(len(exps)):
            total = loose_sum(total, exps[action])
        scale = np.float32(weight) / total
        for action in range(len(exps)):
            is_likely = exps[action] > _NEGLIGIBLE  # or the gradients would become denormal
            out[action] = exps[action] * scale if is_likely else _ZERO
        label = labels[examples[sample]]
        out[label] -= np.float32(weight)
        errors[examples[sample]] = 1 - exps[label] / total
        out[len(exps)] = _ZERO  # the value


@compiled
def sum_grads(grads: Floats, total: Floats) -> float:
    """Adds up the shards' gradients, and returns the result's norm."""
    for shard in range(len(grads)):
        row = grads[shard]
        for at in range(len(total)):
            total[at] = row[at] + total[at] if shard else row[at]
    squares = _ZERO
    for at in range(len(total)):
        squares = loose_sum(squares, total[at] * total[at])
    return math.sqrt(squares)


@compiled
def adam(
    params: Floats,
    grads: Floats,
    exp_avg: Floats,
    exp_avg_sq: Floats,
    grad_norm: float,
    config: AdamConfig,
) -> None:
    """torch's `clip_grad_norm_` and Adam. The moments never become denormal, which is slow."""
    clip_coef = np.float32(min(config.max_grad_norm / (grad_norm + 1e-6), 1))
    rate1, rate2 = np.float32(config.one_minus_beta1), np.float32(config.one_minus_beta2)
    step_size, correction = np.float32(config.step_size), np.float32(config.bias_correction)
    eps = np.float32(config.eps)
    for at in range(len(params)):
        grad = grads[at] * clip_coef
        mean = exp_avg[at] + rate1 * (grad - exp_avg[at])
        square = exp_avg_sq[at] + rate2 * (grad * grad - exp_avg_sq[at])
        exp_avg[at], exp_avg_sq[at] = mean if abs(mean) > _TINY else _ZERO, max(square, _TINY)
        params[at] -= step_size * mean / (np.sqrt(square) * correction + eps)
