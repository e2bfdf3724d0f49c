"""skrl's PPO on Grove Guard's native vector env, with action masks."""

import gymnasium as gym
import numpy as np
import torch
from skrl.agents.torch.ppo import PPO, PPO_CFG
from skrl.envs.wrappers.torch import wrap_env
from skrl.memories.torch import RandomMemory
from skrl.models.torch import CategoricalMixin, DeterministicMixin, Model
from skrl.trainers.torch import SequentialTrainer
from skrl.utils import set_seed
from torch import nn

from grovegym_agents import evaluate

ENV_ID, NUM_ENVS, N_STEPS = "grovegym/GroveGuard-v0", 128, 32


def mlp(inputs, outputs):
    hidden = nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh()
    return nn.Sequential(*hidden, nn.Linear(64, outputs))


class Actor(CategoricalMixin, Model):
    def __init__(self, **spaces):
        Model.__init__(self, **spaces)
        CategoricalMixin.__init__(self)
        self.net = mlp(self.num_observations, int(self.action_space.n))

    def compute(self, inputs, role):
        return self.net(inputs["observations"]).masked_fill(inputs["states"] == 0, -1e8), {}


class Critic(DeterministicMixin, Model):
    def __init__(self, **spaces):
        Model.__init__(self, **spaces)
        DeterministicMixin.__init__(self)
        self.net = mlp(self.num_observations, 1)

    def compute(self, inputs, role):
        return self.net(inputs["observations"]), {}


def train(steps=15 * NUM_ENVS * N_STEPS, seed=0):
    """Returns the policy, as a function that `evaluate` takes."""
    set_seed(seed * NUM_ENVS)  # env i gets this seed + i
    # skrl would learn from the step in which a NextStep env ignores the action and resets.
    envs = gym.make_vec(ENV_ID, NUM_ENVS, autoreset_mode="SameStep")
    # It has no masks, but stores an env's `state()` with each observation and shows it to models.
    envs.state_space = gym.spaces.Box(0, 1, (envs.single_action_space.n,))
    envs.state = lambda: envs.action_masks().astype(np.float32)
    env = wrap_env(envs, "gymnasium")

    names = "observation_space", "state_space", "action_space", "device"
    spaces = {name: getattr(env, name) for name in names}
    actor = Actor(**spaces)
    cfg = PPO_CFG(rollouts=N_STEPS, learning_epochs=3, mini_batches=8, learning_rate=2e-3)
    cfg.experiment.write_interval = cfg.experiment.checkpoint_interval = 0  # writes no files
    agent = PPO(
        models={"policy": actor, "value": Critic(**spaces)},
        memory=RandomMemory(memory_size=N_STEPS, num_envs=NUM_ENVS, device=env.device),
        cfg=cfg,
        **spaces,
    )
    settings = {"timesteps": steps // NUM_ENVS, "headless": True, "disable_progressbar": None}
    SequentialTrainer(env=env, agents=agent, cfg=settings).train()

    @torch.no_grad()
    def act(observations, action_masks):
        given = {"observations": observations, "states": action_masks}
        inputs = {key: torch.as_tensor(rows, device=env.device) for key, rows in given.items()}
        return actor.act(inputs)[0][:, 0].cpu().numpy()

    return act


if __name__ == "__main__":
    rows = evaluate(train(), ENV_ID)
    print("Mean return:", sum(row["return"] for row in rows) / len(rows))
