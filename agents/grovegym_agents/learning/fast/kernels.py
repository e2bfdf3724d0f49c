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
LossTerms = tuple[float, float, float]  # the clip range, and the entropy's and the value's weights

# The columns of a sample's notes, and the sums that `loss_gradient` makes.
NOTES = 7
ACTION, LOG_CHANCE, VALUE, REWARD, GOES_ON, ADVANTAGE, RETURN = range(NOTES)
SUMS = "policy_gradient_loss", "value_loss", "entropy_loss", "approx_kl", "clip_fraction"
NEVER = np.float32(-80)  # a log chance whose exponential is nothing, and yet not a slow denormal
_ROWS_AHEAD = 4  # fetched early, since the processor cannot foresee a shuffled order
_ZERO, _TINY = np.float32(0), np.float32(1e-30)


class AdamTerms(NamedTuple):
    most_norm: float  # of the gradient
    first_share: float  # of the new slope in its average,
    second_share: float  # and of its square in theirs
    rate: float  # with the first average's correction for its start at 0
    correction: float  # the second's
    epsilon: float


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
def gather(source: NDArray[Any], rows: Indices, scale: float, out: Floats) -> None:
    """Those rows, as floats times `scale`."""
    for sample in range(len(rows)):
        later = source[rows[min(sample + _ROWS_AHEAD, len(rows) - 1)]]
        for item in range(0, min(len(later), 256), CACHE_LINE // 4):  # a longer row streams in
            prefetch(later, item)
        seen, row = source[rows[sample]], out[sample]
        for item in range(len(row)):
            row[item] = np.float32(seen[item]) * np.float32(scale)


@compiled
def back_through_bias(slopes: Floats, y: Floats, floor: float, bias_slopes: Floats) -> None:
    """A floor of 0 is ReLU."""
    for unit in range(len(bias_slopes)):
        bias_slopes[unit] = _ZERO
    for sample in range(len(y)):
        row, made = slopes[sample], y[sample]
        for unit in range(len(row)):
            slope = row[unit]
            row[unit] = slope = slope if made[unit] > np.float32(floor) else _ZERO
            bias_slopes[unit] += slope


@compiled
def back_through_tanh(slopes: Floats, y: Floats) -> None:
    for at in range(len(y)):
        slopes[at] *= np.float32(1) - y[at] * y[at]


@compiled
def shift_scores(outputs: Floats, masks: Flags, rows: Indices, out: Floats) -> None:
    """The best allowed action gets 0. `masks` may have no columns."""
    for sample in range(len(out)):
        scores, row, best = outputs[sample], out[sample], np.float32(-np.inf)
        allowed = masks[rows[sample]]
        for action in range(len(row)):
            score = scores[action]
            row[action] = score = (
                score if len(allowed) == 0 or allowed[action] else np.float32(-np.inf)
            )
            best = loose_max(best, score)
        for action in range(len(row)):
            row[action] = max(row[action] - best, NEVER)


@compiled
def draw_actions(
    outputs: Floats, shifted: Floats, odds: Floats, luck: Floats, actions: Indices, notes: Floats
) -> None:
    """`odds` are the exponentials of `shifted`, and `luck` is uniform from 0 up to 1."""
    for sample in range(len(odds)):
        row, total = odds[sample], _ZERO
        for action in range(len(row)):
            total = loose_sum(total, row[action])
        left, actions[sample] = luck[sample] * total, 0  # which stays if the scores are NaN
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
    minibatch: Indices,
    start: int,
    terms: LossTerms,
    slopes: Floats,
    sums: NDArray[np.float64],
) -> None:
    """For the samples of a minibatch from `start` on. It adds to the figures that SUMS names."""
    clip, entropy_weight, value_weight = terms
    share, mean, squares = 1 / len(minibatch), 0.0, 0.0
    for at in minibatch:
        mean += share * notes[at, ADVANTAGE]
    for at in minibatch:
        squares += (notes[at, ADVANTAGE] - mean) ** 2
    deviation = math.sqrt(squares / (len(minibatch) - 1)) + 1e-8
    for sample in range(len(odds)):
        row, logs, out = odds[sample], shifted[sample], slopes[sample]
        note, total, weighted = notes[minibatch[start + sample]], _ZERO, _ZERO
        for action in range(len(row)):
            total = loose_sum(total, row[action])
            weighted = loose_sum(weighted, row[action] * logs[action])
        mean_log, log_total, chosen = weighted / total, math.log(total), int(note[ACTION])
        log_ratio = logs[chosen] - log_total - note[LOG_CHANCE]
        advantage = (note[ADVANTAGE] - mean) / deviation
        ratio = np.float64(math.exp(log_ratio))  # as wide as `clip`, or ties would break
        clipped = advantage * min(max(ratio, 1 - clip), 1 + clip)
        pull = np.float32(share * advantage * ratio if advantage * ratio <= clipped else 0.0)
        spread, scale = np.float32(share * entropy_weight), np.float32(1) / total
        for action in range(len(row)):
            slope = row[action] * scale * (pull + spread * (logs[action] - mean_log))
            out[action] = slope if logs[action] > NEVER else _ZERO
        out[chosen] -= pull
        error = outputs[sample, len(row)] - note[RETURN]
        out[len(row)] = 2 * share * value_weight * error
        sums[0] -= min(advantage * ratio, clipped)
        sums[1] += error**2
        sums[2] += mean_log - log_total
        sums[3] += ratio - 1 - log_ratio
        sums[4] += abs(ratio - 1) > clip


@compiled
def add_up(slopes: Floats, total: Floats) -> float:
    """Adds the rows, and returns the result's norm."""
    for shard in range(len(slopes)):
        row = slopes[shard]
        for at in range(len(total)):
            total[at] = row[at] + total[at] if shard else row[at]
    squares = _ZERO
    for at in range(len(total)):
        squares = loose_sum(squares, total[at] * total[at])
    return math.sqrt(squares)


@compiled
def adam(
    weights: Floats,
    slopes: Floats,
    means: Floats,
    squares: Floats,
    norm: float,
    terms: AdamTerms,
) -> None:
    """As torch's. Both averages stop short of the denormal numbers, which are slow."""
    clipping = np.float32(min(terms.most_norm / (norm + 1e-6), 1))
    first_share, second_share = np.float32(terms.first_share), np.float32(terms.second_share)
    rate, correction = np.float32(terms.rate), np.float32(terms.correction)
    epsilon = np.float32(terms.epsilon)
    for at in range(len(weights)):
        slope = slopes[at] * clipping
        mean = means[at] + first_share * (slope - means[at])
        square = squares[at] + second_share * (slope * slope - squares[at])
        means[at], squares[at] = mean if abs(mean) > _TINY else _ZERO, max(square, _TINY)
        weights[at] -= rate * mean / (np.sqrt(square) * correction + epsilon)
