"""What the fast rollout and update do exactly as Stable-Baselines3's own would.

Classes are listed by exact type, since a subclass may do anything.
"""

from collections.abc import Iterator
from typing import Any

import torch
from sb3_contrib.common.maskable import policies as maskable
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common import callbacks, policies
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.torch_layers import FlattenExtractor, MlpExtractor
from stable_baselines3.common.vec_env import VecEnvWrapper, VecTransposeImage
from torch import nn

from grovegym.engine.compiler.choice import IS_INTERPRETED
from grovegym_agents.learning.fast.weights import EagerAdam
from grovegym_agents.learning.torch_policies import BoardPolicy, BoardTrunk, RampLayer, Trunk
from grovegym_agents.learning.vec_env import GameVecEnv, Penalties

_MODULES = {
    *(policies.ActorCriticPolicy, maskable.MaskableActorCriticPolicy, BoardPolicy),
    *(policies.ActorCriticCnnPolicy, maskable.MaskableActorCriticCnnPolicy),
    *(FlattenExtractor, MlpExtractor, Trunk, BoardTrunk, RampLayer),
    *(nn.Sequential, nn.ModuleDict, nn.Flatten, nn.Linear, nn.Conv2d, nn.ReLU, nn.Tanh),
}
# These read neither a step's `locals` nor the training env, so they can run after the rollout.
_CALLBACKS = {
    callbacks.CallbackList,
    callbacks.CheckpointCallback,
    callbacks.EvalCallback,
    callbacks.EveryNTimesteps,
    callbacks.ProgressBarCallback,
    callbacks.StopTrainingOnNoModelImprovement,
    callbacks.StopTrainingOnRewardThreshold,
    MaskableEvalCallback,
}


def unsupported(model: Any, callback: callbacks.BaseCallback, use_masking: bool) -> Iterator[str]:
    """Names each thing for which this model needs Stable-Baselines3's own code."""
    yield from _named(
        {
            "NUMBA_DISABLE_JIT": IS_INTERPRETED,
            f"the device {model.device}": model.device.type != "cpu",
            "target_kl": model.target_kl is not None,
            "clip_range_vf": model.clip_range_vf is not None,
            "normalize_advantage=False": not model.normalize_advantage,
            "use_masking=False": not use_masking,
            "a short last minibatch": model.n_steps * model.n_envs % model.batch_size,
            "rollout_buffer_class": model.rollout_buffer_class
            not in (RolloutBuffer, MaskableRolloutBuffer),
        }
    )
    yield from _of_env(model.env)
    yield from _of_policy(model.policy)
    yield from _of_callback(callback, model.env)


def _named(conditions: dict[str, Any]) -> Iterator[str]:
    return (name for name, holds in conditions.items() if holds)


def _of_env(env: Any) -> Iterator[str]:
    wrappers = []
    while isinstance(env, VecEnvWrapper):
        is_transpose = type(env) is VecTransposeImage and not env.skip
        if type(env) in wrappers or not (is_transpose or type(env) is Penalties):
            yield f"the wrapper {type(env).__name__}"
        wrappers.append(type(env))
        env = env.venv
    if type(env) is not GameVecEnv:
        yield f"a {type(env).__name__}, in place of the env of grovegym_agents.make_vec_env"
    if env.render_mode == "human":
        yield 'render_mode="human"'


def _of_policy(policy: Any) -> Iterator[str]:
    for module in policy.modules():
        if type(module) not in _MODULES:
            yield f"the module {type(module).__name__}"
        if module._forward_hooks or module._forward_pre_hooks or module._backward_hooks:
            yield "a module's hook"
    is_flat = type(policy.features_extractor) is FlattenExtractor
    hidden = getattr(policy, "mlp_extractor", None)
    actor, critic = (len(hidden.policy_net), len(hidden.value_net)) if hidden else (0, 0)
    parameters, (group, *more_groups) = [*policy.parameters()], policy.optimizer.param_groups
    yield from _named(
        {
            "an MlpPolicy on pixels": is_flat and len(policy.observation_space.shape) > 1,
            "normalize_images=False": not (is_flat or policy.normalize_images),
            "share_features_extractor=False": not (is_flat or policy.share_features_extractor),
            "this net_arch": (actor and not critic) or (critic and not is_flat),
            "a frozen parameter": not all(each.requires_grad for each in parameters),
            "parameter groups": more_groups or len(group["params"]) != len(parameters),
            f"the optimizer {type(policy.optimizer).__name__}": type(policy.optimizer)
            not in (torch.optim.Adam, EagerAdam),
        }
        | {f"Adam's {key}": group.get(key) for key in ("weight_decay", "amsgrad", "maximize")}
    )


def _of_callback(callback: Any, env: Any) -> Iterator[str]:
    kind = type(callback)
    is_none = kind is callbacks.ConvertCallback and callback.callback is None
    if is_none or kind is callbacks.LogEveryNTimesteps:
        return
    if getattr(callback, "needs_env", kind not in _CALLBACKS):
        yield f"the callback {kind.__name__}"
    evaluates = isinstance(callback, callbacks.EvalCallback)
    if evaluates and callback.eval_env.unwrapped is env.unwrapped:
        yield "evaluation in the training env"
    children = (getattr(callback, name, None) for name in ("callback", "callback_on_new_best"))
    for child in (*children, *getattr(callback, "callbacks", ())):
        if isinstance(child, callbacks.BaseCallback):
            yield from _of_callback(child, env)
