import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch

from grovegym_agents import evaluate

EXAMPLE = Path(__file__).parents[2] / "examples" / "ppo.py"


def test_the_single_file_ppo_learns_a_short_level():
    torch.set_num_threads(1)
    options = {"level": {"rows": ["P..........F", "#####..#####"]}, "rules": {"start_lives": 1}}
    envs = gym.make_vec("grovegym/LeafLeap-v1", 64, autoreset_mode="SameStep", **options)
    train = runpy.run_path(str(EXAMPLE))["train"]
    rates = [
        np.mean(
            [
                row["status"] == "won"
                for row in evaluate(agent.act, "leaf-leap", 50, max_steps=45, **options)
            ]
        )
        for agent in (train(envs, 0), train(envs, 60_000))
    ]
    assert rates[0] < 0.1 < 0.8 < rates[1]


def test_it_runs_as_a_script_with_action_masks(monkeypatch, capsys):
    line = "ppo.py --env grovegym/GroveGuard-v0 --num-envs 8 --steps 1024"
    monkeypatch.setattr("sys.argv", line.split())
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert "1,024 steps" in capsys.readouterr().out
