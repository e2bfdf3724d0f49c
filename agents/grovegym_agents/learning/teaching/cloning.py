"""Behaviour cloning that changes a policy just enough for it to repeat a win exactly.

Gradient descent takes thousands of steps to tell apart two steps of a wait, whose observations
hardly differ. This takes Gauss-Newton steps in the first dense layer, on whitened inputs, which
move the wrong examples and disturb the others least.
"""

from typing import Any

import torch
from stable_baselines3.common.preprocessing import preprocess_obs
from torch import nn

from grovegym_agents.learning.teaching.lesson import Examples

ENOUGH, AIMED_AT = 0.2, 0.5  # margins: the logit of an example's action, less the next best
MOST_STEPS, HARDEST = 60, 128  # each step takes at most so many examples, with the least margins
RIDGE = 0.1  # added to the inputs' second moments; less would change the policy more elsewhere
DAMPING = 1e-3
LONGEST_MOVE = 2.0  # of a margin in one step, beyond which the network is far from linear


@torch.no_grad()
def clone(policy: Any, examples: Examples) -> bool:
    """Changes Stable-Baselines3's actor, a stack of layers, only if that gets them all right."""
    trunk = getattr(policy.features_extractor, "layers", [])
    layers = [*trunk, *policy.mlp_extractor.policy_net, policy.action_net]
    at = next(place for place, layer in enumerate(layers) if isinstance(layer, nn.Linear))
    observations = policy.obs_to_tensor(examples.observations)[0]
    inputs = nn.Sequential(*layers[:at])(preprocess_obs(observations, policy.observation_space))
    masks, actions = (torch.as_tensor(each, device=policy.device) for each in examples[1:])
    rivals = masks & ~nn.functional.one_hot(actions, masks.shape[1]).bool()
    first, rest = layers[at], nn.Sequential(*layers[at + 1 :])

    def margins_of(hidden: torch.Tensor, rows: Any) -> Any:
        logits = rest(hidden)
        best_rival = logits.masked_fill(~rivals[rows], -1e9).amax(1)
        return logits.gather(1, actions[rows, None])[:, 0] - best_rival

    moments = inputs.T.double() @ inputs.double()
    moments.diagonal().add_(RIDGE)
    whitened = torch.linalg.solve(moments, inputs.T.double()).float()  # [input, example]
    hidden, change = first(inputs), torch.zeros_like(first.weight.T)
    for _ in range(MOST_STEPS):
        margins, rows = margins_of(hidden, slice(None)).sort()
        if margins[0] >= ENOUGH:
            first.weight += change.T
            return True
        rows = rows[: min(int((margins < 2 * AIMED_AT).sum()), HARDEST)]
        with torch.enable_grad():
            some = hidden[rows].requires_grad_()
            (grads,) = torch.autograd.grad(margins_of(some, rows).sum(), some)
        gram = (inputs[rows] @ whitened[:, rows]) * (grads @ grads.T)
        gram.diagonal().mul_(1 + DAMPING).add_(1e-6)
        wanted = (AIMED_AT - margins[: len(rows)]).clip(0, LONGEST_MOVE)
        step = whitened[:, rows] @ (torch.linalg.solve(gram, wanted)[:, None] * grads)
        change += step
        hidden += inputs @ step
    return False
