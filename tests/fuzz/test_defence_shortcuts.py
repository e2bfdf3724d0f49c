"""Grove Guard's shortcuts, held against the plain tick on random combinations of its mechanics."""

import numpy as np
import pytest

from grovegym.games.grove_guard.simulation import schedule
from grovegym.games.grove_guard.simulation.board import squad_of, walker
from grovegym.games.grove_guard.state import AIR
from grovegym.render import level_picture
from grovegym_agents import load
from grovegym_agents.contract.runs import assert_same
from playing import started
from random_defences import random_rules

SMALL = {"width": 6, "height": 6, "path": [[-1, 1], [4, 1], [4, 6]], "start_gold": 900}
LONE_ENEMIES = {"wave_size": 1, "wave_size_per_wave": 0, "wave_count": 100, "hp_growth": 1}


def play_with_and_without_shortcuts(name, rules, seed, steps, **options):
    """They must give the same on every step. Yields both, after each."""
    options = {"rules": rules, "level": "random"} | options
    fast, plain = (started(name, seed, shortcuts=on, **options) for on in (True, False))
    random = np.random.default_rng(seed)
    for _ in range(steps):
        legal = np.flatnonzero(mask := fast.action_masks())
        assert np.array_equal(mask, plain.action_masks())
        action = legal[0] if random.random() < 0.8 else random.choice(legal)
        assert_same(result := fast.step(action), plain.step(action))
        yield fast, plain
        if result[2]:
            break
    assert fast.describe() == plain.describe()


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("name", ["GroveGuard", "GroveGuardLive"])
def test_shortcuts_change_nothing_under_random_mechanics(name, seed):
    *_, (env, _) = play_with_and_without_shortcuts(
        name, random_rules(seed), seed, 400, frame_skip=17, level="random" if seed % 2 else None
    )
    assert env.describe()["wave"] >= 2


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        ("classic", {}),
        ("extended", {"shot_speed": 5}),
        ("extended", {"shot_speed": 3}),
        ("maze", {"shot_speed": 25}),
        ("classic", LONE_ENEMIES),  # so that shots are often in the air as a wave starts
        ("wilds", {}),
    ],
)
def test_shots_are_drawn_in_the_same_places_without_shortcuts(preset, changes):
    rules = [preset, SMALL, changes]
    for seed in range(3):
        games = play_with_and_without_shortcuts("GroveGuardLive", rules, seed, 400, frame_skip=7)
        for step, envs in enumerate(games):
            if step % 20 == 0:
                assert np.array_equal(*(level_picture(e.game, e.batch.memory[0]) for e in envs))
        assert envs[0].batch.world(0).state.shots_fired > 20


@pytest.mark.parametrize("seed", range(4))
def test_a_new_mechanic_need_only_say_that_an_enemy_changed(seed):
    """Here it throws the oldest enemy forward and into the air, now and then."""
    rules, random = ["extended", SMALL], np.random.default_rng(seed)
    for envs in play_with_and_without_shortcuts("GroveGuardLive", rules, seed, 500, frame_skip=5):
        if random.random() < 0.2:
            for world in (env.batch.world(0) for env in envs):
                for enemy in (walker(world, 0) for _ in range(min(world.state.walker_count, 1))):
                    distances = squad_of(world, enemy).distance
                    distances[enemy.lane] = (distances[enemy.lane] + enemy.stretch.end) / 2
                    enemy.layer = AIR
                    schedule.enemy_changed(world, enemy)
                    assert squad_of(world, enemy).on_layers[AIR] >> enemy.lane & 1
    assert envs[0].batch.world(0).state.kills > 5


@pytest.mark.parametrize("name", ["GroveGuard", "GroveGuardLive"])
@pytest.mark.parametrize("seed", range(4))
def test_a_bot_that_remembers_its_trials_plays_as_one_that_does_not(name, seed):
    def plan(shortcuts):
        env = started(name, seed, rules=random_rules(seed), shortcuts=shortcuts)
        return load("average", env).plan(2000)

    assert plan(True) == plan(False)
    assert len(set(plan(True))) > 2
