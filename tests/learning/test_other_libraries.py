"""What docs/libraries.md shows beside the examples, which `make check-libraries` runs."""

import re
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO

from grovegym import InputError
from grovegym_agents import load
from grovegym_agents.learning.torch_module import to_torch
from playing import started

PAGE = Path(__file__).parents[2] / "docs" / "libraries.md"


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL):
        exec(code.replace("1_000_000", "1").replace("n_trials=20", "n_trials=2"), names)
    assert len(names["study"].trials) == 2
    assert names["info"]["action_mask"][range(8), names["actions"]].all()


@pytest.mark.parametrize(
    ("name", "obs_type", "algorithm", "kind"),
    [
        ("LeafLeap", "features", None, None),
        ("GroveGuard", "features", None, None),
        ("LeafLeap", "pixels", PPO, "CnnPolicy"),
        ("LeafLeap", "features", RecurrentPPO, "MlpLstmPolicy"),
    ],
)
def test_a_module_gives_the_logits_of_its_policy(tmp_path, name, obs_type, algorithm, kind):
    env, agent = started(name, obs_type=obs_type), "pretrained"
    if algorithm:
        algorithm(kind, env, n_steps=128, seed=0).save(agent := tmp_path / "model.zip")
    module, policy = to_torch(agent, env), load(agent, env).policy
    states, state = policy.initial_states(1), None
    for _ in range(3):
        seen = env.step(2)[0][None]
        if algorithm is RecurrentPPO:
            logits, state = module(torch.tensor(seen), state)
        else:
            logits = module(torch.tensor(seen))
        np.testing.assert_allclose(logits.detach(), policy.logits(seen, states), 1e-3, 1e-6)
    logits.sum().backward()
    assert all(each.grad is not None for each in module.parameters() if each.requires_grad)


def test_a_bot_is_no_module():
    with pytest.raises(InputError, match="not a network"):
        to_torch("random", started("LeafLeap"))
