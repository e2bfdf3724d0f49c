"""TorchRL's PPO on Grove Guard's native vector env, with action masks."""

import gymnasium as gym
import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.data import Binary, Composite
from torchrl.envs import GymWrapper, default_info_dict_reader
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from grovegym_agents import evaluate

ENV_ID, NUM_ENVS, N_STEPS = "grovegym/GroveGuard-v0", 128, 32


def train(steps=15 * NUM_ENVS * N_STEPS, seed=0):
    """Returns the policy, as a function that `evaluate` takes."""
    torch.manual_seed(seed)
    envs = gym.make_vec(ENV_ID, NUM_ENVS, autoreset_mode="Disabled")  # TorchRL resets them itself
    features, actions = envs.single_observation_space.shape[0], int(envs.single_action_space.n)
    env = GymWrapper(envs, categorical_action_encoding=True)
    mask = Composite(action_mask=Binary(actions, dtype=torch.bool)).expand(NUM_ENVS)
    env.set_info_dict_reader(default_info_dict_reader(["action_mask"], mask))
    env.set_seed(seed * NUM_ENVS)  # env i gets this seed + i

    actor = ProbabilisticActor(
        TensorDictModule(MLP(features, actions, num_cells=[64, 64]), ["observation"], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(features, 1, num_cells=[64, 64]))
    advantage = GAE(gamma=0.99, lmbda=0.95, value_network=critic)
    loss = ClipPPOLoss(actor, critic, normalize_advantage=True)
    optimizer = torch.optim.Adam(loss.parameters(), 2e-3)

    sizes = {"frames_per_batch": NUM_ENVS * N_STEPS, "total_frames": steps}
    for rollout in Collector(env, actor, auto_register_policy_transforms=False, **sizes):
        with torch.no_grad():
            flat = advantage(rollout).reshape(-1)
        for _ in range(3):
            for rows in torch.randperm(len(flat)).chunk(8):
                parts = loss(flat[rows])
                optimizer.zero_grad()
                (parts["loss_objective"] + parts["loss_critic"] + parts["loss_entropy"]).backward()
                optimizer.step()

    @torch.no_grad()
    def act(observations, action_masks):
        seen = TensorDict(observation=observations, action_mask=action_masks)
        return actor.get_dist(seen).sample().numpy()

    return act


if __name__ == "__main__":
    rows = evaluate(train(), ENV_ID)
    print("Mean return:", sum(row["return"] for row in rows) / len(rows))
