"""The work that Leaf Leap skips changes nothing: a twin that does it all plays the same."""

import numpy as np
import pytest

from playing import NONE, RIGHT, RIGHT_JUMP, on_level, started

FAST = {"run_speed": 3600, "ground_acceleration": 1e5, "jump_speed": 3000, "max_fall_speed": 3600}


def rubble(seed):
    tiles = np.random.default_rng(seed).choice(list(".#*b"), (12, 60), p=[0.8, 0.14, 0.04, 0.02])
    tiles[5:7, 30] = "P", "#"
    tiles[-1, ::9], tiles[-1, 1::9] = "#", "."
    return " ".join(map("".join, tiles))


def wake_all(world):
    world.state.first_awake, world.state.end_awake = 0, world.level.beetle_count


@pytest.mark.parametrize("rules", [{}, FAST])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("generated", [False, True])
def test_the_clearing_and_sleeping_beetles_change_no_step(tmp_path, generated, seed, rules):
    rules = rules | {"start_lives": 1000}
    env, thorough = (
        started("LeafLeap", seed, rules=rules, difficulty=9, frame_skip=1)
        if generated
        else on_level("LeafLeap", tmp_path, rubble(seed), rules=rules)
        for _ in range(2)
    )
    world, random, action = thorough.batch.world(0), np.random.default_rng(seed), NONE
    for _ in range(3000):
        if random.random() < 0.1:
            action = random.choice([*range(6), RIGHT, RIGHT_JUMP, RIGHT_JUMP])
        world.state.clearing.right = -1
        wake_all(world)
        seen, expected = env.step(action), thorough.step(action)
        assert (seen[0].tolist(), *seen[1:]) == (expected[0].tolist(), *expected[1:])
    assert env.describe() == thorough.describe()


def test_a_fatal_bite_at_top_speed_still_shows_a_beetle_at_the_edge_of_sight(tmp_path):
    rules = {"run_speed": 3600, "ground_acceleration": 177600, "air_acceleration": 177600}
    rules |= {"beetle_speed": 1200, "start_lives": 1, "start_invulnerability": 0}
    env = on_level("LeafLeap", tmp_path, "...........b..b..... #############.#.####", rules=rules)
    for action in [NONE] * 11 + [RIGHT] * 6:
        observation, _, lost, _, _ = env.step(action)
    assert lost
    assert observation[-8:-6] == pytest.approx([1, 0.992], abs=0.001)
