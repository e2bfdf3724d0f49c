"""PPO in one file, on grovegym's native vector env. Copy it, and change what you like.

    python examples/ppo.py --env grovegym/LeafLeap-v1 --steps 2000000

It needs only torch beside grovegym. It takes any game's features, with or without action masks.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn

import grovegym  # noqa: F401

N_STEPS, EPOCHS, MINIBATCHES = 32, 2, 16
LEARNING_RATE, GAMMA, GAE_LAMBDA = 2e-3, 0.97, 0.9
CLIP, ENTROPY_WEIGHT, VALUE_WEIGHT, MOST_NORM = 0.2, 0.01, 0.5, 0.5


class Agent(nn.Module):
    def __init__(self, features: int, actions: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(features, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU()
        )
        self.actor, self.critic = nn.Linear(64, actions), nn.Linear(64, 1)
        nn.init.orthogonal_(self.actor.weight, 0.01)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """The log of each action's chance, and the value."""
        hidden = self.body(observations)
        scores = self.actor(hidden).masked_fill(~masks, -1e8)
        return scores.log_softmax(-1), self.critic(hidden)[..., 0]

    def value(self, observations: Tensor) -> Tensor:
        return torch.squeeze(self.critic(self.body(observations)), -1)

    def act(self, observations: Any, action_masks: Any) -> Any:
        """In the form that `grovegym_agents.evaluate` takes."""
        with torch.no_grad():
            logs, _ = self(torch.tensor(observations), torch.tensor(action_masks))
        return torch.multinomial(logs.exp(), 1)[:, 0].numpy()


class Rollout(NamedTuple):
    """Each is [step, env, ...]."""

    observations: Tensor
    masks: Tensor
    actions: Tensor
    logs: Tensor  # of the chances of those actions
    values: Tensor
    advantages: Tensor
    level_ids: Tensor


@torch.no_grad()
def collect(agent: Agent, envs: Any, wins: list[bool]) -> Rollout:
    """`envs` must reset in the same step that ends an episode, so that every step is a real one."""
    steps, observations = [], envs.observe()
    for _ in range(N_STEPS):
        seen, masks = torch.tensor(observations), torch.tensor(envs.action_masks())
        logs, values = agent(seen, masks)
        actions = torch.multinomial(logs.exp(), 1)
        observations, rewards, terminated, truncated, info = envs.step(actions[:, 0].numpy())
        ended, level_ids = terminated | truncated, info["level_id"]
        if ended.any():
            wins += info["final_info"]["is_success"][ended].tolist()
            level_ids = np.where(ended, info["final_info"]["level_id"], level_ids)
        if (cut := truncated & ~terminated).any():  # the game could have gone on
            rewards[cut] += (
                GAMMA * agent.value(torch.tensor(np.stack(info["final_obs"][cut]))).numpy()
            )
        results = (
            torch.tensor(rewards, dtype=torch.float32),
            torch.tensor(~ended),
            torch.tensor(level_ids),
        )
        steps.append((seen, masks, actions, logs.gather(1, actions)[:, 0], values, *results))
    seen, masks, actions, logs, values, rewards, goes_on, ids = map(
        torch.stack, zip(*steps, strict=True)
    )
    advantages, later = torch.zeros_like(values), agent.value(torch.tensor(observations))
    for step in reversed(range(N_STEPS)):
        advantages[step] = rewards[step] + GAMMA * goes_on[step] * later - values[step]
        later = values[step] + GAE_LAMBDA * advantages[step]
    return Rollout(seen, masks, actions, logs, values, advantages, ids)


def update(agent: Agent, optimizer: torch.optim.Optimizer, rollout: Rollout) -> None:
    flat = Rollout(*(each.flatten(0, 1) for each in rollout))
    for _ in range(EPOCHS):
        for chosen in torch.randperm(len(flat.values)).chunk(MINIBATCHES):
            batch = Rollout(*(each[chosen] for each in flat))
            logs, values = agent(batch.observations, batch.masks)
            ratios = (logs.gather(1, batch.actions)[:, 0] - batch.logs).exp()
            advantages = (batch.advantages - batch.advantages.mean()) / (
                batch.advantages.std() + 1e-8
            )
            gain = torch.min(ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages)
            entropy = -(logs.exp() * logs).sum(1)
            error = values - (batch.values + batch.advantages)
            loss = (VALUE_WEIGHT * error**2 - gain - ENTROPY_WEIGHT * entropy).mean()
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(agent.parameters(), MOST_NORM)
            optimizer.step()


def train(
    envs: Any,
    steps: int,
    seed: int = 0,
    after_update: Callable[[int, Agent, Rollout, list[bool]], None] = lambda *_: None,
) -> Agent:
    """`after_update` gets the steps so far, the agent, its rollout, and how each episode ended."""
    torch.manual_seed(seed)
    agent = Agent(envs.single_observation_space.shape[0], envs.single_action_space.n)
    optimizer, wins = torch.optim.Adam(agent.parameters(), LEARNING_RATE, eps=1e-5), list[bool]()
    envs.reset(seed=seed * envs.num_envs)  # env i gets this seed + i
    for done in range(0, steps, size := N_STEPS * envs.num_envs):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - done / steps)
        update(agent, optimizer, rollout := collect(agent, envs, wins))
        after_update(done + size, agent, rollout, wins)
    return agent


def main() -> None:
    parser = argparse.ArgumentParser(description="PPO on grovegym's native vector env.")
    parser.add_argument("--env", default="grovegym/LeafLeap-v1")
    parser.add_argument("--steps", type=int, default=2_000_000)
    parser.add_argument("--num-envs", type=int, default=256)
    parser.add_argument("--seed", type=int, default=0)
    given, start = parser.parse_args(), time.monotonic()

    def report(done: int, agent: Agent, rollout: Rollout, wins: list[bool]) -> None:
        if wins and (done >= given.steps or done // rollout.values.numel() % 20 == 0):
            seconds = time.monotonic() - start
            print(f"{done:,} steps, {seconds:.0f} s: won {np.mean(wins[-500:]):.0%} of late")

    torch.set_num_threads(1)  # a network this small is fastest on one
    envs = gym.make_vec(given.env, given.num_envs, autoreset_mode="SameStep")
    train(envs, given.steps, given.seed, report)


if __name__ == "__main__":
    main()
