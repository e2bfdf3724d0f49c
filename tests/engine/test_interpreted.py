"""Compiled kernels give the same bytes as the same functions run by Python."""

import os
import subprocess
import sys

import numpy as np
import pytest

from grovegym.engine.loops import slot_stepper
from grovegym.engine.step_config import StepConfigView
from grovegym.registry import GAMES
from grovegym_agents.contract.runs import Variant, pick

CASES = [(name, {"frame_skip": 3}) for name in ("leaf-leap", "slope-runner")] + [
    ("grove-guard-live", {"frame_skip": 5, "rules": rules}) for rules in ("extended", "maze")
]


@pytest.mark.parametrize(("name", "options"), CASES)
def test_compiled_and_interpreted_agree(name, options):
    env, random = Variant(GAMES[name].env_id, options).started(), np.random.default_rng(0)
    game, row = env.game, env.batch.memory[0].copy()
    observation = np.empty(game.feature_count, np.float32)
    for _ in range(60):
        action = pick(env.action_masks(), random)
        step_in_python = slot_stepper(game.kernels)
        step_config = StepConfigView(env.batch.step_config, env.batch.step_config).step_config
        reward, _ = step_in_python(game.world(row), step_config, action)
        game.kernels.observe(game.world(row), observation)
        expected = env.step(action)
        assert (observation.tolist(), reward) == (expected[0].tolist(), expected[1])
        assert np.array_equal(row, env.batch.memory[0])


def test_levels_and_rules_are_drawn_alike_with_the_compiler_off():
    program = (
        "import gymnasium as gym, grovegym\n"
        "options = dict(level=['quarry', 'random'], randomize={'gravity': (900, 1100)})\n"
        "info = gym.make_vec('grovegym/SlopeRunner-v1', 4, **options).reset(seed=0)[1]\n"
        "print(info['level_id'].tolist(), info['context'].tolist())"
    )
    compiled, interpreted = (
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"NUMBA_DISABLE_JIT": is_off}
        )
        for is_off in "01"
    )
    assert compiled == interpreted
