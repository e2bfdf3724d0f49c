import errno
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from grovegym import InputError
from grovegym.errors import WorkError
from grovegym.games.leaf_leap.game import LeafLeap
from grovegym.options import ALL_LEVELS
from grovegym_agents import make_vec_env, register_training
from grovegym_agents.learning import checkpoint
from grovegym_agents.learning.models import build_model, export, learning_rate
from grovegym_agents.learning.run_folder import Run
from grovegym_agents.learning.settings import board_layout, choose_settings
from grovegym_agents.learning.training import choose_device, train
from grovegym_agents.learning.vec_env import Penalties


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_learns(grovegym, tmp_path):
    quick = "--steps 120000 --param checkpoint_every=30000 --param eval_episodes=20"
    quick += " --param n_envs=50 --param n_steps=20"
    grovegym(f"train leaf-leap --difficulty 1 {quick} --out", tmp_path)
    trained, random = (
        grovegym("eval leaf-leap --difficulty 1 --episodes 40 --json --agent", agent)
        for agent in (tmp_path, "random")
    )
    assert trained["win_rate"] > random["win_rate"] + 0.4


def test_what_the_run_folder_holds(leaf_run):
    record = json.loads((leaf_run / "run.json").read_text())
    assert (record["format"], record["seed"], record["settings"]["algorithm"]) == (3, 0, "ppo")
    assert record["versions"]["torch"] == torch.__version__
    assert record["options"]["rules"]["gravity"] == 2000
    progress = json.loads((leaf_run / "progress.json").read_text())
    assert [each["steps"] for each in progress["evaluations"]] == [128, 256]
    assert (leaf_run / "curve.png").read_bytes().startswith(b"\x89PNG")
    logs = EventAccumulator(str(leaf_run / "tensorboard")).Reload()
    assert [event.step for event in logs.Scalars("eval/success_rate")] == [128, 256]
    assert load_file(leaf_run / "best.safetensors").keys() >= {"actions.weight", "actions.bias"}


def test_the_seed_decides_the_run(leaf_run, tiny, tmp_path):
    for seed in (0, 1):
        train(Run.create(tmp_path / str(seed), "leaf-leap", overrides=tiny, seed=seed))
    first, again, other = (
        (folder / "last.safetensors").read_bytes()
        for folder in (leaf_run, tmp_path / "0", tmp_path / "1")
    )
    assert first == again != other


def test_the_best_policy_is_kept_when_the_last_is_worse(tiny, tmp_path, monkeypatch):
    scores, saved = iter([(0.9, 0.0), (0.1, 5.0)]), []
    monkeypatch.setattr("grovegym_agents.learning.checkpoint.evaluate", lambda *_: next(scores))

    def report(steps, win_rate, evaluation):
        saved.append((tmp_path / "last.safetensors").read_bytes())

    progress = train(Run.create(tmp_path, "leaf-leap", overrides=tiny), report=report)
    assert progress.best.steps == 128
    assert (tmp_path / "best.safetensors").read_bytes() == saved[0] != saved[1]


@pytest.mark.parametrize("algorithm", ["ppo", "MaskablePPO", "a2c", "dqn"])
def test_ctrl_c_then_resume(grovegym, tiny_flags, tmp_path, monkeypatch, algorithm):
    write = checkpoint.write_checkpoint

    def interrupted_at_the_second(path, model, progress):
        if len(progress.evaluations) == 2:
            raise KeyboardInterrupt
        write(path, model, progress)

    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "write_checkpoint", interrupted_at_the_second)
        line = f"train slope-runner --algorithm {algorithm} --out"
        assert "--resume" in grovegym(line, tmp_path, *tiny_flags, status=130)
    assert checkpoint.read_progress(tmp_path / "checkpoint.safetensors").steps == 128
    assert grovegym("train slope-runner --resume --json --out", tmp_path)["steps"] == 256
    assert grovegym("eval slope-runner --episodes 1 --json --agent", tmp_path)["episodes"] == 1


def test_resuming_carries_on_with_the_weights_and_the_optimizer(leaf_run, tmp_path):
    folder = shutil.copytree(leaf_run, tmp_path / "run")
    train(Run.resume(folder, "leaf-leap", overrides={"steps": 320}))
    before, after = (load_file(each / "checkpoint.safetensors") for each in (leaf_run, folder))
    assert (before["optimizer/0/step"], after["optimizer/0/step"]) == (16, 20)
    change = abs(after["policy/value_net.weight"] - before["policy/value_net.weight"]).max()
    assert 0 < change < 0.001


def test_nothing_is_overwritten(grovegym, leaf_run, tmp_path):
    before = contents(leaf_run)
    assert "--resume" in grovegym("train leaf-leap --out", leaf_run, status=2)
    assert grovegym("train leaf-leap --resume --json --out", leaf_run)["steps"] == 256
    assert contents(leaf_run) == before
    (tmp_path / "notes.txt").write_text("mine")
    assert "not an empty folder" in grovegym("train leaf-leap --out", tmp_path, status=2)
    assert "no run to resume" in grovegym("train leaf-leap --resume --out", tmp_path, status=2)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("slope-runner", "game = 'leaf-leap'"),
        ("leaf-leap --seed 3", "seed = 0, not 3"),
        ("leaf-leap --set gravity=1900", "rules.gravity = 2000.0, not 1900.0"),
        ("leaf-leap --algorithm a2c", "algorithm = 'ppo'"),
    ],
)
def test_resuming_refuses_another_run(grovegym, leaf_run, change, named):
    assert named in grovegym(f"train {change} --resume --out", leaf_run, status=2)


def test_a_run_outlives_its_rules_file(grovegym, tiny_flags, tmp_path):
    rules, out = tmp_path / "rules.toml", tmp_path / "run"
    rules.write_text("hp_growth = 1.2")
    line = ("train grove-guard --scenario darts-only --set start_gold=200 --rules", rules)
    grovegym(*line, "--out", out, *tiny_flags)
    grovegym(*line, "--out", out, *tiny_flags, "--resume")
    rules.unlink()
    partly = "train grove-guard --scenario darts-only --resume --out"
    assert "repeat the whole command" in grovegym(partly, out, status=2)
    assert grovegym("train grove-guard --resume --steps 320 --json --out", out)["steps"] == 320
    options = json.loads((out / "run.json").read_text())["options"]
    assert (options["rules"]["hp_growth"], options["scenario"]) == (1.2, "darts-only")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("leaf-leap --param gama=0.9", "did you mean 'gamma'"),
        ("leaf-leap --param gamma", "KEY=VALUE"),
        ("leaf-leap --param gamma=2", "gamma: should be less than or equal to 1"),
        ("leaf-leap --param batch_size=999", "must divide"),
        ("leaf-leap --param n_envs=60000 --param n_steps=60000", "the limit is 8"),
        ("grove-guard --param n_envs=1500 --param n_steps=1000", "the limit is 8"),
        ("leaf-leap --param network=board --param ramps=[]", "is not played on a board"),
        ("leaf-leap --algorithm sac", "'a2c' or 'dqn'"),
        ("leaf-leap --device abacus", "cannot use 'abacus'"),
        ("grove-guard --algorithm dqn", "cannot use a mask"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(grovegym, tmp_path, line, message):
    assert message in grovegym(f"train {line} --out", tmp_path / "run", status=2)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    "levels", [{}, {"num_levels": 10}, {"start_level": 5}, {"start_level": 2 * ALL_LEVELS - 3}]
)
def test_the_best_policy_is_chosen_on_other_levels(tmp_path, levels):
    run = Run.create(tmp_path, "leaf-leap", levels)
    trained, held_out = (
        run.read(options).root.level_ids
        for options in (run.record.options, run.record.held_out_options())
    )
    assert held_out[0] > max(trained[1], ALL_LEVELS)
    assert trained[0] == (levels.get("start_level", 0) if levels else ALL_LEVELS)


@pytest.mark.parametrize(
    ("name", "options", "algorithm"),
    [
        ("leaf-leap", {}, "ppo"),
        ("leaf-leap", {}, "dqn"),
        ("leaf-leap", {"obs_type": "pixels"}, "a2c"),
        ("grove-guard-live", {"rules": ["extended", {"width": 12}]}, "maskable-ppo"),
    ],
)
def test_numpy_gives_the_logits_that_torch_does(tiny, name, options, algorithm):
    env = make_vec_env(name, 8, seed=0, **options)
    settings = choose_settings(env.game, tiny | {"algorithm": algorithm})
    board = board_layout(env.game, settings)
    model = build_model(env, settings, board, seed=0, device="cpu").learn(200)
    observations, policy = env.batch.observe(), model.policy
    seen = policy.obs_to_tensor(observations)[0]
    with torch.no_grad():
        if board:
            expected = policy.features_extractor(seen)[0]
        elif algorithm == "dqn":
            expected = policy.q_net(seen)
        else:
            expected = policy.action_net(policy.extract_features(seen))
    network, weights = export(model)
    np.testing.assert_allclose(network.logits(weights, observations), expected, atol=1e-5)


@pytest.mark.parametrize("name", ["leaf-leap", "grove-guard"])
def test_a_run_that_diverges_stops_and_keeps_its_last_checkpoint(tiny, tmp_path, monkeypatch, name):
    train(Run.create(tmp_path, name, {}, tiny), "cpu")
    before, restore = (tmp_path / "checkpoint.safetensors").read_bytes(), checkpoint.restore

    def restore_and_spoil(path, model):
        restore(path, model)
        next(model.policy.parameters()).data.fill_(np.nan)

    monkeypatch.setattr(checkpoint, "restore", restore_and_spoil)
    with pytest.raises(WorkError, match="diverged"):
        train(Run.resume(tmp_path, name, {}, {"steps": 10_000}), "cpu")
    assert (tmp_path / "checkpoint.safetensors").read_bytes() == before


def test_the_learning_rate_rises_and_then_falls():
    given = {"steps": 1000, "learning_rate": 0.1, "final_rate": 0.5, "rate_warmup": 200}
    settings = choose_settings(make_vec_env("leaf-leap", 1).game, given)
    rates = [learning_rate(settings, 1 - steps / 1000) for steps in (100, 200, 600, 1000, 1100)]
    assert rates == pytest.approx([0.0475, 0.09, 0.07, 0.05, 0.05])


@pytest.mark.parametrize(
    ("obs_type", "has_gpu", "device"),
    [("pixels", True, "cuda"), ("pixels", False, "cpu"), ("features", True, "cpu")],
)
def test_a_gpu_is_taken_unasked_only_for_pixels(monkeypatch, obs_type, has_gpu, device):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_gpu)
    game = make_vec_env("leaf-leap", 1, obs_type=obs_type).game
    assert choose_device("auto", choose_settings(game, {})) == device


def test_penalties_come_in_gradually(tiny):
    def penalties(**changes):
        env = make_vec_env("leaf-leap", 8, seed=0)
        scaled = Penalties(env, choose_settings(env.game, tiny | changes), 0)
        scaled.reset()
        rewards = np.array([scaled.step(np.full(8, 2))[1] for _ in range(200)])
        return rewards[rewards < 0], rewards[rewards > 0]

    full, gains = penalties(penalty_scale=1, penalty_warmup=0)
    early, same_gains = penalties(penalty_scale=2, penalty_warmup=8 * 200)
    assert (gains == same_gains).all()
    shares = early / full
    assert 0 < shares[0] < shares[-1] <= 2


def test_a_subclass_gets_its_own_defaults_on_top_of_its_parents(tmp_path):
    class Variant(LeafLeap):
        pass

    defaults, game = tmp_path / "training.toml", Variant(LeafLeap.options_model())
    defaults.write_text("gamma = 0.5")
    register_training(f"{Variant.__module__}:{Variant.__qualname__}", defaults)
    settings = choose_settings(game, {})
    assert (settings.gamma, settings.layers) == (0.5, [128, 64])
    defaults.write_text("gama = 0.5")
    with pytest.raises(InputError, match=r"training\.toml: gama: unknown key"):
        choose_settings(game, {})


def test_ramps_need_a_feature():
    game = make_vec_env("leaf-leap", 1).game
    with pytest.raises(InputError, match="need a feature below 119"):
        choose_settings(game, {"ramps": [{"feature": 119, "low": 0, "high": 1, "count": 2}]})


def test_the_batch_size_follows_the_rollout():
    game = make_vec_env("leaf-leap", 1).game
    changes = ({}, {"n_envs": 64}, {"n_envs": 1, "n_steps": 7})
    assert [choose_settings(game, each).batch_size for each in changes] == [
        500,
        512,
        7,
    ]


def test_resuming_without_the_checkpoint_keeps_the_policy(grovegym, tmp_path):
    line = "train slope-runner --param n_envs=4 --param eval_episodes=1 --steps"
    grovegym(f"{line} 1 --out", tmp_path)
    (tmp_path / "checkpoint.safetensors").unlink()
    before = (tmp_path / "best.safetensors").read_bytes()
    assert "is missing" in grovegym(f"{line} 999 --resume --out", tmp_path, status=2)
    assert (tmp_path / "best.safetensors").read_bytes() == before


def test_a_run_folder_is_claimed_by_one_run(tmp_path):
    first, second = (Run.create(tmp_path / "run", "slope-runner", seed=seed) for seed in (1, 2))
    with first.claimed():
        for late in (second, Run.resume(tmp_path / "run", "slope-runner")):
            with pytest.raises(InputError, match="another run is training there"):
                train(late)
    with pytest.raises(InputError, match="already holds a run"):
        train(second)
    assert Run.resume(tmp_path / "run", "slope-runner").record.seed == 1


def test_a_runs_folder_may_be_a_string(tiny, tmp_path):
    folder = str(tmp_path / "run")
    train(Run.create(folder, "leaf-leap", overrides=tiny))
    assert train(Run.resume(folder, "leaf-leap", overrides={"steps": 320})).steps == 320
    assert Run.open(folder).folder == tmp_path / "run"


@pytest.mark.parametrize("resume", ["--resume", ""])
def test_a_folder_of_seeds_is_answered_with_the_option_that_resumes_it(grovegym, tmp_path, resume):
    for seed in (10, 2):
        Run.create(tmp_path / f"seed-{seed}", "leaf-leap", seed=seed).announce()
    said = grovegym(f"train leaf-leap {resume} --out", tmp_path, status=2)
    assert "--resume --seeds 2,10" in said


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it stands in for a full disk")
@pytest.mark.parametrize("full", ["events.out", "checkpoint", "progress", "curve"])
def test_a_full_disk_is_one_line_that_names_the_file(
    grovegym, tiny_flags, tmp_path, monkeypatch, full
):
    opened, begun = io.open, tmp_path / "last.safetensors"

    def open_on_a_full_disk(file, mode="r", *more, **named):
        is_full = full in Path(str(file)).name and mode[0] in "wa" and begun.exists()
        return opened("/dev/full" if is_full else file, mode, *more, **named)

    with monkeypatch.context() as patch:
        for name in ("io.open", "builtins.open"):
            patch.setattr(name, open_on_a_full_disk)
        said = grovegym("train leaf-leap --out", tmp_path, *tiny_flags, status=2)
    assert "Traceback" not in said
    assert full in said.splitlines()[-1].partition(f"cannot write {tmp_path}")[2]
    assert os.strerror(errno.ENOSPC) in said
    assert grovegym("train leaf-leap --resume --json --out", tmp_path)["steps"] == 256


def test_with_a_warm_cache_it_does_not_say_that_it_compiles(leaf_run, tiny, tmp_path):
    """`leaf_run` has compiled what this calls, which is not every kernel that it imports."""
    code = f"""
import logging, sys
logging.basicConfig(level=logging.INFO)
from grovegym_agents.learning.run_folder import Run
from grovegym_agents.learning.training import train
train(Run.create(sys.argv[1], "leaf-leap", overrides={tiny}))
"""
    line = [sys.executable, "-c", code, tmp_path]
    said = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    assert "Compiling" not in said
