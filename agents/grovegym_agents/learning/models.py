"""Builds the Stable-Baselines3 model for a run, and gets its policy out as plain arrays."""

import os
from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from typing import Any, cast

import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import get_device
from stable_baselines3.common.vec_env import VecEnv
from torch import nn

from grovegym.engine.compiler.choice import IS_INTERPRETED
from grovegym.engine.threads import usable_cores
from grovegym.errors import InputError
from grovegym_agents.learning.board import BoardLayout
from grovegym_agents.learning.fast.ppo import FastMaskablePPO, FastPPO
from grovegym_agents.learning.fast.weights import EagerAdam
from grovegym_agents.learning.layers import Lstm, Recurrent, Stack, StackLayer, Weights
from grovegym_agents.learning.policy import Network
from grovegym_agents.learning.settings import TrainingSettings
from grovegym_agents.learning.torch_policies import (
    BoardPolicy,
    BoardTrunk,
    LstmPolicy,
    RampLayer,
    Trunk,
)
from grovegym_agents.learning.vec_env import Penalties

ONE_CORE = "GROVEGYM_ONE_CORE"  # set for a run that shares the machine with others
VALUE = "value"  # begins the names of the critic's own weights
DQN_BUFFER_BYTES = 2**30
DQN_BUFFER_STEPS = 200_000


def build_model(
    env: VecEnv,
    settings: TrainingSettings,
    board: BoardLayout | None,
    seed: int,
    device: str,
    steps_so_far: int = 0,
) -> BaseAlgorithm:
    model = _as_sb3_builds_it(env, settings, board, seed, device, steps_so_far)
    if settings.network == "mlp" and not isinstance(model, DQN):
        # SB3's first values are noise of about 1, where a step pays about 0.02. Its first updates
        # follow that noise, and a few seeds learn to stay behind the ground that has paid.
        cast(Any, model.policy).value_net.weight.data.mul_(0.01)
    return model


def _as_sb3_builds_it(
    env: VecEnv,
    settings: TrainingSettings,
    board: BoardLayout | None,
    seed: int,
    device: str,
    steps_so_far: int,
) -> BaseAlgorithm:
    def named(*names: str) -> dict[str, Any]:
        return {name: getattr(settings, name) for name in names}

    trunk = partial(BoardTrunk, layout=board) if board else partial(Trunk, **named("ramps"))
    is_fast = is_fast_on(settings, device)
    stock_policy = "CnnPolicy" if settings.network == "cnn" else "MlpPolicy"
    common: dict[str, Any] = {
        "policy": BoardPolicy if board else stock_policy,
        "env": Penalties(env, settings, steps_so_far),
        "seed": seed,
        "device": device,
        "gamma": settings.gamma,
        "learning_rate": partial(learning_rate, settings),
        "stats_window_size": 500,
        "policy_kwargs": {
            "features_extractor_class": trunk,
            "features_extractor_kwargs": {"widths": settings.layers},
            "net_arch": [],
            "optimizer_class": EagerAdam if is_fast else torch.optim.Adam,
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        },
    }
    if settings.network == "separate":
        common["policy_kwargs"] = {"net_arch": settings.layers}
    if settings.algorithm == "dqn":
        fits = DQN_BUFFER_BYTES // (2 * env.observation_space.sample().nbytes)
        return DQN(
            **common,
            buffer_size=min(DQN_BUFFER_STEPS, fits),
            batch_size=settings.batch_size,
            train_freq=settings.n_steps,
            gradient_steps=settings.n_epochs,
            learning_starts=20 * settings.batch_size,
            target_update_interval=max(10_000, settings.n_envs),
            exploration_final_eps=0.02,
            n_steps=3,
        )
    common |= named("n_steps", "gae_lambda", "ent_coef", "vf_coef")
    if settings.algorithm == "a2c":
        return A2C(**common, use_rms_prop=False, normalize_advantage=True)
    common |= named("batch_size", "n_epochs", "clip_range")
    if settings.is_recurrent:
        common["policy_kwargs"] |= named("lstm_hidden_size") | {
            "enable_critic_lstm": settings.critic_lstm == "separate",
            "shared_lstm": settings.critic_lstm == "shared",
        }
        common["policy"] = LstmPolicy
        recurrent = RecurrentPPO(**common)
        if settings.defaults != "plain":
            cast(LstmPolicy, recurrent.policy).open_forget_gates()
        return recurrent
    if not is_fast:
        return (PPO if settings.algorithm == "ppo" else MaskablePPO)(**common)
    model = (FastPPO if settings.algorithm == "ppo" else FastMaskablePPO)(**common)
    model.shard_count = settings.threads
    model.is_parallel = usable_cores() > 1 and not os.environ.get(ONE_CORE)
    return model


def learning_rate(settings: TrainingSettings, remaining: float) -> float:
    """`remaining` is the share of the run that is still to come."""
    done, first = min(1 - remaining, 1), settings.learning_rate
    risen = min(done * settings.steps / settings.rate_warmup, 1) if settings.rate_warmup else 1
    return risen * (first + done * (first * settings.final_rate - first))


def is_fast_on(settings: TrainingSettings, device: str) -> bool:
    is_on_cpu = get_device(device).type == "cpu"
    return settings.asks_for_fast and is_on_cpu and not IS_INTERPRETED


def export(model: BaseAlgorithm) -> tuple[Network, Weights]:
    """The actor, and the weights of both it and the critic."""
    network, modules = _layers(model)
    weights = modules.state_dict().items()
    return network, {name: tensor.cpu().numpy().copy() for name, tensor in weights}


def load_weights(model: BaseAlgorithm, weights: Weights) -> None:
    """The reverse of `export`. Without a critic's head among them, all values start at 0."""
    modules = _layers(model)[1]
    for parameter in modules[VALUE].parameters() if VALUE in modules else ():
        nn.init.zeros_(parameter)
    try:
        tensors = {name: torch.tensor(array) for name, array in weights.items()}
        missing = modules.load_state_dict(tensors, strict=False).missing_keys
    except RuntimeError:  # a shape differs
        missing = list(weights)
    if not all(name.startswith(VALUE) for name in missing):
        raise InputError("init: its weights do not fit the network that its run.json describes")
    if isinstance(model, DQN):
        model.q_net_target.load_state_dict(model.q_net.state_dict())


def _layers(model: BaseAlgorithm) -> tuple[Network, nn.ModuleDict]:
    """The model's own modules, under the names that a saved policy has for them."""
    policy: Any = model.policy
    critic = {} if isinstance(model, DQN) else {VALUE: policy.value_net}
    if isinstance(board := policy.features_extractor, BoardTrunk):
        return board.layout, nn.ModuleDict({**board.layers, **critic})
    if isinstance(model, DQN):
        trunk, (*own, head) = policy.q_net.features_extractor, policy.q_net.q_net
    else:
        trunk, own, head = (
            policy.features_extractor,
            [*policy.mlp_extractor.policy_net],
            policy.action_net,
        )
        critic[f"{VALUE}_hidden"] = policy.mlp_extractor.value_net  # empty, if they share layers
    modules = nn.ModuleDict()
    encoder = _described(getattr(trunk, "layers", []), modules)
    rest = [*_described(own, modules), StackLayer(name="actions")]
    modules.update({"actions": head, **critic})
    if not isinstance(model, RecurrentPPO):
        return Stack(layers=[*encoder, *rest]), modules
    modules["lstm"] = policy.lstm_actor
    if not policy.shared_lstm:  # a critic with no LSTM has a dense layer in its place
        modules[f"{VALUE}_lstm"] = policy.lstm_critic or policy.critic
    lstm = Lstm(name="lstm", hidden_size=policy.lstm_actor.hidden_size)
    return Recurrent(encoder=encoder, lstm=lstm, head=rest), modules


def _described(hidden: Iterable[nn.Module], modules: nn.ModuleDict) -> list[StackLayer]:
    """Also adds those that have weights to `modules`, and numbers them on from the ones there."""
    layers = []
    for module, after in pairwise(hidden):
        name = f"hidden{len(modules)}"
        if isinstance(module, RampLayer):
            layers.append(StackLayer(name=name, activation="Hardtanh", keeps_input=True))
        elif isinstance(module, nn.Conv2d):
            layers.append(StackLayer(name=name, activation="ReLU", stride=module.stride[0]))
        elif isinstance(module, nn.Linear):
            layers.append(StackLayer(name=name, activation=type(after).__name__))
        else:
            continue
        modules[name] = module
    return layers
