"""The arithmetic of PPO between its matrix products. Arrays are float32, a row for each sample."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import compiled
from grovegym.engine.loops import Flags
from grovegym_agents.learning.layers import Floats

Indices = NDArray[np.int64]

# The columns of a sample's notes, and the sums that `loss_gradient` makes.
ACTION, LOG_CHANCE, VALUE, REWARD, GOES_ON, ADVANTAGE, RETURN = range(NOTES := 7)
SUMS = "policy_gradient_loss", "value_loss", "entropy_loss", "approx_kl", "clip_fraction"
NEVER = np.float32(-80)  # a log chance whose exponential is nothing, and yet not a slow denormal
_ZERO, _TINY = np.float32(0), np.float32(1e-30)


@compiled
def add_ramps(observations: Floats, ramps: Floats, out: Floats) -> None:
    """`ramps` has a row for each: its feature, its slope and its offset."""
    for sample in range(len(out)):
        seen, row = observations[sample], out[sample]
        for feature in range(len(seen)):
            row[feature] = seen[feature]
        for ramp in range(len(ramps)):
            value = seen[int(ramps[ramp, 0])] * ramps[ramp, 1] + ramps[ramp, 2]
            row[len(seen) + ramp] = min(max(value, np.float32(-1)), np.float32(1))


@compiled
def add_bias(x: Floats, bias: Floats, floor: np.float32) -> None:
    """A floor of 0 is ReLU."""
    for sample in range(len(x)):
        row = x[sample]
        for unit in range(len(row)):
            row[unit] = max(row[unit] + bias[unit], floor)


@compiled
def back_through_bias(slopes: Floats, y: Floats, floor: np.float32, bias_slopes: Floats) -> None:
    for unit in range(len(bias_slopes)):
        bias_slopes[unit] = _ZERO
    for sample in range(len(y)):
        row, made = slopes[sample], y[sample]
        for unit in range(len(row)):
            slope = row[unit]
            row[unit] = slope = slope if made[unit] > floor else _ZERO
            bias_slopes[unit] += slope


@compiled
def unfold(pictures: NDArray[Any], step: int, stride: int, scale: np.float32, out: Floats) -> None:
    """From [sample, y, x × channel] to a convolution's patches, [sample, y, x, line, item]."""
    for sample in range(len(out)):
        for y in range(out.shape[1]):
            for line in range(out.shape[3]):
                source = pictures[sample, y * stride + line]
                for x in range(out.shape[2]):
                    target, part = out[sample, y, x, line], source[x * step :]
                    for item in range(len(target)):
                        target[item] = np.float32(part[item]) * scale


@compiled
def fold(patches: Floats, step: int, stride: int, out: Floats) -> None:
    """`unfold` backwards: it adds each patch to where it came from."""
    for sample in range(len(out)):
        for y in range(patches.shape[1]):
            for line in range(patches.shape[3]):
                for x in range(patches.shape[2]):
                    source, target = (
                        patches[sample, y, x, line],
                        out[sample, y * stride + line][x * step :],
                    )
                    for item in range(len(source)):
                        target[item] += source[item]


@compiled
def shift_scores(outputs: Floats, masks: Flags, out: Floats) -> None:
    """The best allowed action gets 0. `outputs` end in the value, and `masks` may have no rows."""
    for sample in range(len(out)):
        scores, row, best = outputs[sample], out[sample], np.float32(-np.inf)
        for action in range(len(row)):
            row[action] = scores[action]
        if len(masks) > 0:
            allowed = masks[sample]
            for action in range(len(row)):
                row[action] = row[action] if allowed[action] else np.float32(-np.inf)
        for action in range(len(row)):
            best = max(best, row[action])
        for action in range(len(row)):
            row[action] = max(row[action] - best, NEVER)


@compiled
def draw_actions(
    outputs: Floats, shifted: Floats, odds: Floats, luck: Floats, actions: Indices, notes: Floats
) -> None:
    """`odds` are the exponentials of `shifted`, and `luck` is uniform from 0 up to 1."""
    for sample in range(len(odds)):
        row, total = odds[sample], 0.0
        for action in range(len(row)):
            total += row[action]
        left = luck[sample] * total
        for action in range(len(row)):
            if shifted[sample, action] > NEVER:
                actions[sample], left = action, left - row[action]
                if left < 0:
                    break
        notes[sample, ACTION], notes[sample, VALUE] = actions[sample], outputs[sample, len(row)]
        notes[sample, LOG_CHANCE] = shifted[sample, actions[sample]] - math.log(total)


@compiled
def note_results(
    rewards: NDArray[np.float64], finished: Flags, gains: float, losses: float, notes: Floats
) -> None:
    for env in range(len(notes)):
        notes[env, REWARD] = rewards[env] * (losses if rewards[env] < 0 else gains)
        notes[env, GOES_ON] = not finished[env]


@compiled
def estimate_advantages(notes: Floats, last_values: Floats, gamma: float, decay: float) -> None:
    """Generalised advantage estimation, over [step, env, note]."""
    for env in range(notes.shape[1]):
        later_value, advantage = float(last_values[env]), 0.0
        for step in range(len(notes) - 1, -1, -1):
            note = notes[step, env]
            ahead = note[GOES_ON] * gamma * (later_value + decay * advantage)
            advantage, later_value = note[REWARD] + ahead - note[VALUE], note[VALUE]
            note[ADVANTAGE], note[RETURN] = advantage, advantage + note[VALUE]


@compiled
def loss_gradient(
    outputs: Floats,
    shifted: Floats,
    odds: Floats,
    notes: Floats,
    advantages: Floats,
    terms: tuple[float, float, float, float],
    sums: NDArray[np.float64],
) -> None:
    """Puts the loss's slopes in place of `outputs`, and adds to the figures that SUMS names."""
    share, clip, entropy_weight, value_weight = terms  # share: of one sample in its minibatch
    for sample in range(len(odds)):
        row, logs, out, note = odds[sample], shifted[sample], outputs[sample], notes[sample]
        total = weighted = _ZERO
        for action in range(len(row)):
            total, weighted = total + row[action], weighted + row[action] * logs[action]
        mean_log, log_total, chosen = weighted / total, math.log(total), int(note[ACTION])
        log_ratio, advantage = logs[chosen] - log_total - note[LOG_CHANCE], advantages[sample]
        ratio = np.float64(math.exp(log_ratio))  # as wide as `clip`, or ties would break
        clipped = advantage * min(max(ratio, 1 - clip), 1 + clip)
        pull = np.float32(share * advantage * ratio if advantage * ratio <= clipped else 0.0)
        spread, scale = np.float32(share * entropy_weight), np.float32(1) / total
        for action in range(len(row)):
            slope = row[action] * scale * (pull + spread * (logs[action] - mean_log))
            out[action] = slope if logs[action] > NEVER else _ZERO
        out[chosen] -= pull
        error = out[len(row)] - note[RETURN]
        out[len(row)] = 2 * share * value_weight * error
        sums[0] -= min(advantage * ratio, clipped)
        sums[1] += error**2
        sums[2] += mean_log - log_total
        sums[3] += ratio - 1 - log_ratio
        sums[4] += abs(ratio - 1) > clip


@compiled
def adam(weights: Floats, slopes: Floats, means: Floats, squares: Floats, terms: Floats) -> None:
    """As torch's. Both averages stop short of the denormal numbers, which are slow."""
    clipping, first_share, second_share = terms[0], terms[1], terms[2]
    rate, correction, epsilon = terms[3], terms[4], terms[5]
    for at in range(len(weights)):
        slope = slopes[at] * clipping
        mean = means[at] + first_share * (slope - means[at])
        square = squares[at] + second_share * (slope * slope - squares[at])
        means[at], squares[at] = mean if abs(mean) > _TINY else _ZERO, max(square, _TINY)
        weights[at] -= rate * mean / (np.sqrt(square) * correction + epsilon)
