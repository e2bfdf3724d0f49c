"""Tianshou's PPO on Grove Guard's native vector env, with action masks."""

import gymnasium as gym
import numpy as np
import torch
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.trainer import OnPolicyTrainerParams
from tianshou.utils.net.common import MLP

from grovegym_agents import evaluate

ENV_ID, NUM_ENVS, N_STEPS = "grovegym/GroveGuard-v0", 128, 32


class NativeEnvs:
    """What a Collector needs of a vector env. All step together, so collect steps, not episodes.

    The mask goes in the observation, since Tianshou stores each step with the next one's info.
    """

    is_async = False

    def __init__(self, seed):
        self.envs = gym.make_vec(ENV_ID, NUM_ENVS, autoreset_mode="Disabled")
        self.action_space = self.envs.single_action_space
        self.envs.reset(seed=seed * NUM_ENVS)  # env i gets this seed + i

    def __len__(self):
        return NUM_ENVS

    def reset(self, env_id=slice(None)):
        chosen = np.zeros(NUM_ENVS, bool)
        chosen[env_id] = True
        obs, info = self.envs.reset(options={"reset_mask": chosen})
        return Batch(obs=obs, mask=info["action_mask"])[env_id], np.full(chosen.sum(), {})

    def step(self, actions, env_id):
        obs, *results, info = self.envs.step(actions)
        return Batch(obs=obs, mask=info["action_mask"]), *results, np.full(NUM_ENVS, {})


class Actor(MLP):
    def forward(self, seen, state=None, info=None):
        return super().forward(seen.obs).masked_fill(~torch.as_tensor(seen.mask), -1e8), state


class Critic(MLP):
    def forward(self, seen):
        return super().forward(seen.obs)


def train(steps=15 * NUM_ENVS * N_STEPS, seed=0):
    """Returns the policy, as a function that `evaluate` takes."""
    torch.manual_seed(seed)
    np.random.seed(seed)  # Tianshou shuffles with it
    envs, rollout = NativeEnvs(seed), NUM_ENVS * N_STEPS
    sizes = {"input_dim": envs.envs.single_observation_space.shape[0], "hidden_sizes": [64, 64]}
    actor = Actor(output_dim=int(envs.action_space.n), **sizes)
    ppo = PPO(
        policy=DiscreteActorPolicy(actor=actor, action_space=envs.action_space),
        critic=Critic(output_dim=1, **sizes),
        optim=AdamOptimizerFactory(lr=2e-3),
    )
    ppo.run_training(
        OnPolicyTrainerParams(
            training_collector=Collector(ppo, envs, VectorReplayBuffer(rollout, NUM_ENVS)),
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=rollout,
            batch_size=512,
            update_step_num_repetitions=3,
            show_progress=False,
        )
    )

    @torch.no_grad()
    def act(observations, action_masks):
        return ppo.policy(
            Batch(obs=Batch(obs=observations, mask=action_masks), info={})
        ).act.numpy()

    return act


if __name__ == "__main__":
    rows = evaluate(train(), ENV_ID)
    print("Mean return:", sum(row["return"] for row in rows) / len(rows))
