import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from grovegym import InputError
from grovegym_agents import load
from grovegym_agents.evaluation import play_episode
from playing import started


@pytest.fixture
def copied(leaf_run, tmp_path):
    return shutil.copytree(leaf_run, tmp_path / "run")


def test_loading_never_unpickles(leaf_run, no_unpickling):
    env = started("LeafLeap")
    env.step(0)
    no_unpickling()
    for agent in (leaf_run, leaf_run / "last.safetensors", "pretrained"):
        assert play_episode(env, load(agent, env), 0, max_steps=20).actions


def test_playing_needs_no_torch(guard_run):
    script = (
        "import sys; sys.modules.update(torch=None, stable_baselines3=None, matplotlib=None)\n"
        "from grovegym_cli.main import main; main()"
    )
    line = ["eval", "grove-guard", "--episodes", "1", "--json", "--agent", guard_run]
    printed = subprocess.check_output([sys.executable, "-c", script, *line])
    assert json.loads(printed)["mean_wave"] >= 1


def test_the_envs_seed_decides_a_policys_draws(leaf_run):
    env = started("LeafLeap", num_levels=1)
    agent = load(leaf_run, env)
    first, other, again = (play_episode(env, agent, seed, 50).actions for seed in (0, 1, 0))
    assert first == again != other


def test_keys_are_held_as_long_as_in_training():
    coarse, fine = started("LeafLeap"), started("LeafLeap", frame_skip=2)
    slow, quick = (play_episode(env, load("pretrained", env), 3) for env in (coarse, fine))
    assert quick.actions[::4] == slow.actions
    assert quick.results == slow.results


@pytest.mark.parametrize(
    ("name", "options", "difference"),
    [
        ("SlopeRunner", {}, "it plays Leaf Leap, not Slope Runner"),
        ("LeafLeap", {"frame_skip": 3}, "acts every 8 ticks, and the env's frame_skip is 3"),
        ("LeafLeap", {"obs_type": "pixels"}, "takes 119 features, and the env gives 64×64×3 pix"),
        ("GroveGuard", {"rules": "maze"}, "401 actions and the env 501: it lacks 'sell 0 0'"),
        ("GroveGuard", {"rules": {"max_level": 1}}, "the env lacks 'upgrade 0 0'"),
    ],
)
def test_a_misfit_names_the_difference(leaf_run, guard_run, name, options, difference):
    with pytest.raises(InputError, match=difference):
        load(guard_run if name == "GroveGuard" else leaf_run, started(name, **options))


def test_other_numbers_in_the_rules_still_fit(guard_run):
    env = started("GroveGuard", level="random", rules={"towers": {"dart": {"cost": 10}}})
    assert play_episode(env, load(guard_run, env), 0).refused == 0


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda w: w.pop("actions.bias"), "lack 'actions.bias'"),
        (lambda w: w.update({"actions.bias": np.zeros(5, np.float32)}), "shapes do not match"),
        (lambda w: w["actions.bias"].fill(np.nan), "not finite"),
    ],
)
def test_damaged_weights(copied, damage, message):
    weights = load_file(copied / "best.safetensors")
    damage(weights)
    save_file(weights, copied / "best.safetensors")
    with pytest.raises(InputError, match=message):
        load(copied, started("LeafLeap"))


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("best.safetensors", "half a file", "not a readable safetensors file"),
        ("best.safetensors", None, "has not reached its first checkpoint"),
        ("policy.json", None, "not a run folder"),
        ("policy.json", "{", "not valid JSON"),
        ("policy.json", '{"format": 2}', "format is 2, and this grovegym reads up to 1"),
        ("policy.json", '{"format": 1}', "game: this key is required"),
    ],
)
def test_damaged_files(copied, file, text, message):
    (copied / file).unlink()
    if text:
        (copied / file).write_text(text)
    with pytest.raises(InputError, match=message):
        load(copied, started("LeafLeap"))


def test_a_run_that_has_been_through_a_windows_editor(leaf_run, copied):
    text = (copied / "policy.json").read_text()
    (copied / "policy.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    weights = (copied / "best.safetensors").rename(copied / "BEST.SAFETENSORS")
    env = started("LeafLeap")
    assert load(weights, env).policy.description == load(leaf_run, env).policy.description
