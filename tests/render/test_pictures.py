"""rgb_array frames, level pictures and pixel observations."""

import copy
import os
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

import grovegym_agents
from grovegym import InputError
from grovegym.games.grove_guard.drawing import pixels as guard
from grovegym.games.grove_guard.ui.view import BOSS_BAR
from grovegym.games.leaf_leap import draw as leaf
from grovegym.games.slope_runner import draw as slope
from grovegym.render import level_picture
from render.scenes import IDS, do, play, started, where

RGB = {"render_mode": "rgb_array"}


def in_a_new_process(code):
    environment = {name: value for name, value in os.environ.items() if "SDL_" not in name}
    environment.pop("DISPLAY", None)
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize("name", IDS)
def test_rendering_gives_new_frames_and_changes_nothing(name):
    env = started(name, **RGB)
    first = env.render()
    play(env, 12)
    state, frame = env.get_state(), env.render()
    level_picture(env.game, env.batch.memory[0])
    assert env.get_state() == state
    assert (frame.shape, frame.dtype) == (first.shape, np.uint8)
    assert not np.array_equal(frame, first)
    assert np.array_equal(frame, env.render())


@pytest.mark.parametrize("mode", ["rgb_array", "human"])
def test_a_pixel_env_that_has_rendered_can_be_copied(mode):
    env = started("LeafLeap", render_mode=mode, obs_type="pixels")
    env.render()
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = env.step(2)[0]
    env.close()
    for twin in copies:
        assert np.array_equal(twin.step(2)[0], expected)
        twin.close()


def test_all_three_front_ends_draw_the_same_frame():
    vector = gymnasium.make_vec("grovegym/LeafLeap-v1", 2, **RGB)
    sb3 = grovegym_agents.make_vec_env("grovegym/LeafLeap-v1", 2, seed=4, **RGB)
    vector.reset(seed=4)
    sb3.reset()
    expected = started("LeafLeap", 5, **RGB).render()
    assert np.array_equal(vector.render()[1], expected)
    assert np.array_equal(sb3.get_images()[1], expected)


def test_features_and_pixels_need_no_pygame_and_rendering_names_the_extra():
    done = in_a_new_process("""
import sys
sys.modules["pygame"] = None
import gymnasium, grovegym
env = gymnasium.make("grovegym/LeafLeap-v1", obs_type="pixels", render_mode="rgb_array")
env.reset(seed=0)
print(env.step(0)[0].shape)
env.render()
""")
    assert done.stdout == "(64, 64, 3)\n"
    assert "Rendering needs the 'render' extra" in done.stderr


def test_rgb_array_starts_no_display_or_audio_and_prints_nothing():
    done = in_a_new_process("""
import sys, gymnasium, grovegym
env = gymnasium.make("grovegym/LeafLeap-v1", render_mode="rgb_array")
env.reset(seed=0)
assert "pygame" not in sys.modules
env.render()
import pygame
assert not (pygame.mixer.get_init() or pygame.display.get_init())
pygame.quit()
env.step(2)
env.render()
""")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_leaf_leaps_hero_blinks_while_safe_and_stretches_in_a_jump(level):
    env = started("LeafLeap", level=level(*["." * 30] * 5, ".P", "#" * 30), frame_skip=10, **RGB)
    seen = []
    for _ in range(16):
        seen.append(len(where(env.render(), leaf.HERO)) > 0)
        do(env, "none")
    assert not all(seen[:12])
    assert all(seen[13:])
    standing = np.ptp(where(env.render(), leaf.HERO), axis=0)
    do(env, "jump")
    width, height = np.ptp(where(env.render(), leaf.HERO), axis=0)
    assert width < standing[0]
    assert height > standing[1]


def test_slope_runners_camera_follows_down_a_large_map(level):
    stairs = ["#" * (2 + row) + "\\" + "." * (60 - row) for row in range(40)]
    env = started("SlopeRunner", level=level("P", *stairs), frame_skip=200, **RGB)
    for _ in range(6):
        do(env, "right")
        body = where(env.render()[60:], slope.COAT)
        assert len(body) > 50
    assert env.describe()["player"]["y"] > 900


def test_grove_guard_shows_a_refusal_and_the_bosss_bar():
    rules = ["extended", {"wave_count": 1, "wave_size": 0}]
    env = started("GroveGuardLive", rules=rules, **RGB)
    plain = env.render()
    do(env, "upgrade 0 0")
    assert (env.render() != plain)[520:545].any()
    assert not len(where(plain, BOSS_BAR))
    do(env, "start", *["wait"] * 4)
    assert np.ptp(where(env.render()[44:75], BOSS_BAR)[:, 0]) > 290  # of a 500 px board


def test_a_level_picture_holds_the_whole_level_within_a_limit(level):
    small = started("LeafLeap", level=level("." * 40, "P" + "." * 37 + "bF", "#" * 40))
    picture = level_picture(small.game, small.batch.memory[0])
    assert picture.shape == (3 * 32, 40 * 32, 3)
    assert where(picture, leaf.BEETLE)[:, 0].min() // 32 == 38
    huge = started("LeafLeap", level=level(*["."] * 13, "#" * 4096))
    assert level_picture(huge.game, huge.batch.memory[0]).shape == (28, 8192, 3)


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ({}, (64, 64, 3)),
        ({"obs_size": 84, "greyscale": True}, (84, 84, 1)),
        ({"obs_size": (37, 90)}, (37, 90, 3)),
    ],
)
@pytest.mark.parametrize("name", ["LeafLeap", "SlopeRunner", "GroveGuard"])
def test_pixels_have_the_chosen_shape_and_depend_only_on_the_state(name, options, shape):
    env, twin = started(name, obs_type="pixels", **options), started(name)
    for action in play(env, 8):
        twin.step(action)
    assert env.get_state() == twin.get_state()
    assert env.observation_space == gymnasium.spaces.Box(0, 255, shape, np.uint8)
    dirty = np.full((1, *shape), 77, np.uint8)
    env.batch.observe_into(dirty, env.batch.everyone())
    assert np.array_equal(dirty, env.batch.observe())
    assert len(np.unique(dirty)) > 3


@pytest.mark.parametrize("greyscale", [False, True])
def test_each_thing_in_leaf_leap_looks_different_at_64_pixels(level, greyscale):
    looks = [
        started(
            "LeafLeap",
            level=level(f".P...{thing}....", "#" * 10),
            obs_type="pixels",
            greyscale=greyscale,
        )
        .batch.observe()
        .astype(int)
        for thing in ".#=*bF"
    ]
    for index, one in enumerate(looks):
        assert all(abs(one - other).max() > 30 for other in looks[:index])


@pytest.mark.parametrize("greyscale", [False, True])
def test_each_tower_and_level_looks_different_at_64_pixels(greyscale):
    cells = []
    for kind in ("dart", "cannon", "frost"):
        env = started(
            "GroveGuard", rules={"start_gold": 999}, obs_type="pixels", greyscale=greyscale
        )
        for command in (f"build {kind} 3 3", "upgrade 3 3", "upgrade 3 3"):
            cells.append(do(env, command)[18:24, 18:24].astype(int))
    for index, one in enumerate(cells):
        assert all(abs(one - other).max() > 40 for other in cells[:index])


def test_grove_guards_pixels_show_gold_and_lives():
    def gauge(colour):
        return len(where(env.batch.observe()[0], colour))

    env = started("GroveGuard", obs_type="pixels")
    gold, lives = gauge(guard.GOLD), gauge(guard.LIVES)
    do(env, "build dart 9 0")
    assert gauge(guard.GOLD) < gold
    do(env, "start")
    assert gauge(guard.LIVES) < lives


def test_cnn_policy_learns_from_pixels():
    import torch
    from stable_baselines3 import PPO

    torch.set_num_threads(1)
    env = grovegym_agents.make_vec_env(
        "grovegym/LeafLeap-v1", 4, obs_type="pixels", max_episode_steps=16
    )
    quick = {"n_steps": 32, "n_epochs": 4, "learning_rate": 1e-3, "gamma": 0.8}
    small = {"features_extractor_kwargs": {"features_dim": 64}}
    model = PPO("CnnPolicy", env, **quick, policy_kwargs=small, seed=0, device="cpu")
    first_layer = model.policy.features_extractor.cnn[0].weight
    untrained = first_layer.clone()
    returns = [episode["r"] for episode in model.learn(1536).ep_info_buffer]
    assert model.observation_space.shape == (3, 64, 64)
    assert np.mean(returns[-16:]) > 2 * max(np.mean(returns[:16]), 0.05)
    assert not torch.equal(first_layer, untrained)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"greyscale": True}, 'greyscale: applies only with obs_type="pixels"'),
        ({"obs_type": "pixels", "grayscale": True}, "did you mean 'greyscale'"),
        ({"obs_type": "pixels", "obs_size": 5000}, "obs_size.* 1,024"),
        ({"render_mode": "rgb"}, "render_mode: 'rgb' is unknown"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make_vec("grovegym/LeafLeap-v1", 1, **options)
