"""`train --teacher`: who teaches, what is taken from them, and that the policy then wins alone."""

import csv
import json
import shutil

import numpy as np
import pytest
import torch

from grovegym import InputError, registry
from grovegym.env import GameEnv
from grovegym.replay import save_replay
from grovegym_agents import evaluate, load
from grovegym_agents.evaluation.runner import play_episode
from grovegym_agents.experiments.suite import TASKS
from grovegym_agents.learning.fast import kernels
from grovegym_agents.learning.models import build_model
from grovegym_agents.learning.run_folder import Run
from grovegym_agents.learning.settings import choose_settings
from grovegym_agents.learning.teaching import routes
from grovegym_agents.learning.teaching.batch import FOR_A_WIN, FOR_FAILING, PATIENCE, TaughtBatch
from grovegym_agents.learning.teaching.cloning import clone
from grovegym_agents.learning.teaching.demonstrations import Replayer, demonstrate
from grovegym_agents.learning.teaching.lesson import Examples, lesson_of, ramps_for
from grovegym_agents.learning.training import train
from grovegym_agents.learning.vec_env import GameVecEnv

SLOPE = registry.find("slope-runner").entry_point
NONE, LEFT, RIGHT = range(3)
SKY = ["." * 24] * 4
FLAT = [*SKY, ".P" + "." * 20 + "F.", "#" * 24]
PIT = [*SKY, ".P" + "." * 20 + "F.", "#" * 10 + ".." + "#" * 12]
CHASM = [*SKY, ".P" + "." * 20 + "F.", "#" * 4 + "." * 16 + "#" * 4]
LOCKED = [*["." * 20 + "D..."] * 4, ".k........P.........D.F.", "#" * 24]


@pytest.fixture
def level(tmp_path):
    def write(rows, name="level"):
        (path := tmp_path / f"{name}.txt").write_text("\n".join(rows))
        return path

    return write


def taught_env(game, rows):
    """One env, at the true start of the planner's route."""
    variety = registry.find(game).read(level={"rows": rows})
    (shown,) = demonstrate("planner", variety, 5)
    batch = TaughtBatch(variety, 1, np.ones(1), 1.0)
    batch.teach(lesson_of(Replayer(variety), [shown]))
    batch.starts.weigh(np.arange(len(shown.actions)) == 0)
    batch.begin(0, batch.everyone())
    return batch, shown.actions


def rewards_of(batch, actions):
    rewards = []
    for action in actions:
        rewards.append((result := batch.step([action])).rewards[0])
        if batch.finished[0]:
            break
    return rewards, result


def test_the_default_command_wins_a_level_that_plain_training_never_does(grovegym, tmp_path):
    out = tmp_path / "run"
    summary = grovegym("train leaf-leap --level burrow --json --out", out)
    assert (summary["teacher"], summary["steps"] < 1_000_000) == ("planner", True)
    assert json.loads((out / "run.json").read_text())["settings"]["teacher"] == "planner"
    rows = evaluate(out, "leaf-leap", 50, level="burrow")
    assert sum(row["status"] == "won" for row in rows) >= 45
    assert grovegym("train leaf-leap --resume --json --out", out)["steps"] == summary["steps"]
    (scored,) = grovegym("scores --episodes 2 --json", out)["sets"][0]["runs"]
    assert (scored["teacher"], scored["is_finished"]) == ("planner", True)
    assert "Taught by" in grovegym("scores --episodes 2", out)
    more = summary["steps"] + 16_000
    assert grovegym(f"train leaf-leap --resume --steps {more} --json --out", out)["steps"] == more


def test_the_planner_comes_in_only_on_levels_from_files(level, tmp_path, caplog):
    def teacher(game, options, **overrides):
        return Run.create(tmp_path / "run", game, options, overrides).record.settings.teacher

    caplog.set_level("INFO", "grovegym")
    for task in TASKS.values():
        assert teacher(task.game, task.options("train")) == "none"
    assert teacher("grove-guard", {}) == "none"
    assert teacher("slope-runner", {"level": "hills"}, teacher="None") == "none"
    assert teacher("slope-runner", {"level": "hills"}, defaults="plain") == "none"
    assert "teach" not in caplog.text
    assert teacher("slope-runner", {"level": ["hills", level(FLAT)]}) == "planner"
    assert "The planner teaches this run" in caplog.text


def test_a_level_that_the_planner_cannot_win(level, tmp_path, caplog):
    chasm, out = level(CHASM, "chasm"), tmp_path / "run"
    run = Run.create(out, "slope-runner", {"level": chasm})
    assert run.record.settings == Run.create(out, "slope-runner").record.settings
    assert "Training without a teacher: the planner found no win" in caplog.text
    with pytest.raises(InputError, match="teacher: the planner found no win; `grovegym solve`"):
        Run.create(out, "slope-runner", {"level": chasm}, {"teacher": "planner"})
    assert len(Run.create(out, "slope-runner", {"level": [chasm, "hills"]}).shown.episodes) == 1
    assert "won no episode on " in caplog.text
    with pytest.raises(InputError, match=r"teacher: no Slope Runner agent .* 'planner'"):
        Run.create(out, "slope-runner", {}, {"teacher": "planer"})
    assert not out.exists()


def test_a_teacher_that_loses_the_first_generated_level_tries_more(tmp_path):
    overrides = {"teacher": "hopper", "demonstrations": 1}
    [shown] = Run.create(tmp_path, "leaf-leap", {"difficulty": 3}, overrides).shown.episodes
    assert shown.seed > 0


def test_following_the_route_is_paid_and_a_fall_or_a_stall_ends_the_episode():
    batch, actions = taught_env("slope-runner", PIT)
    rewards, result = rewards_of(batch, actions)
    assert (result.won[0], rewards[-1], min(rewards)) == (True, FOR_A_WIN, 0)
    assert 21 * 0.05 * 0.9 < sum(rewards[:-1]) < 21 * 0.05 * 1.5  # 21 tiles, and a jump
    batch, _ = taught_env("slope-runner", PIT)
    rewards, result = rewards_of(batch, [RIGHT] * 200)
    assert (result.terminated[0], result.won[0], rewards[-1]) == (True, False, FOR_FAILING)
    batch, _ = taught_env("slope-runner", PIT)
    rewards, result = rewards_of(batch, [NONE] * 200)
    assert (result.truncated[0], result.terminated[0]) == (True, False)
    assert PATIENCE < len(rewards) < PATIENCE + 5


def test_the_way_after_a_key_is_not_paid_without_the_key():
    batch, actions = taught_env("leaf-leap", LOCKED)
    assert sum(rewards_of(batch, actions)[0]) > FOR_A_WIN + 25 * 0.05
    batch, _ = taught_env("leaf-leap", LOCKED)
    assert sum(rewards_of(batch, [RIGHT] * 50)[0]) < 0.05


def test_a_routes_length_leaves_out_a_detour():
    route = np.zeros((9, routes.COLUMNS))
    route[:, routes.X], route[:, routes.IS_STANDING] = [0, 40, 80, 40, 0, -40, -80, -120, -160], 1
    routes.measure_route(route)
    assert route[:, routes.TO_GO].tolist() == [160, 200, 240, 200, 160, 120, 80, 40, 0]


def test_cloning_learns_on_which_step_a_wait_ends():
    env = GameVecEnv("slope-runner", 2, seed=0)
    observations = np.repeat(env.reset()[:1], 60, axis=0)
    observations[:, -1] = np.arange(60) / 60
    (ramps,) = ramps_for(observations)
    assert (ramps.feature, ramps.low, ramps.high) == (101, 0, 0.983)
    settings = choose_settings(env.game, {"n_envs": 2, "ramps": [ramps]})
    policy = build_model(env, settings, None, 0, "cpu").policy
    policy.action_net.weight.data *= 100  # as large as after some training
    actions, masks = np.where(np.arange(60) < 41, NONE, RIGHT), np.ones((60, 6), bool)
    assert clone(policy, Examples(observations, masks, actions))
    assert policy.predict(observations, deterministic=True)[0].tolist() == actions.tolist()
    observations[0] = observations[-1]  # which no policy can get right, so this one stays as it is
    before = policy.parameters_to_vector()
    assert not clone(policy, Examples(observations, masks, actions))
    np.testing.assert_array_equal(policy.parameters_to_vector(), before)


def test_the_imitation_gradient_is_torchs():
    logits = torch.randn(5, 4, generator=torch.Generator().manual_seed(0), requires_grad=True)
    labels, examples = np.array([3, 0, 1, 2]), np.array([2, 0, 0, 3, 1])
    targets = torch.tensor(labels[examples])
    (0.7 * torch.nn.functional.cross_entropy(logits, targets, reduction="sum")).backward()
    grads, errors = np.ones((5, 5), np.float32), np.zeros(4, np.float32)
    kernels.imitation_backward(logits.detach().exp().numpy(), examples, labels, 0.7, grads, errors)
    np.testing.assert_allclose(grads, np.pad(logits.grad, ((0, 0), (0, 1))), atol=1e-6)
    assert errors[2] == pytest.approx(1 - logits[0].softmax(0)[1].item())


def test_a_persons_replays_teach_and_the_run_resumes_without_them(level, tiny, tmp_path):
    (folder := tmp_path / "played").mkdir()
    pit, flat = level(PIT, "pit"), level(FLAT, "flat")
    for name, path in (("won", pit), ("other", flat)):
        env = GameEnv(SLOPE, level=path, frame_skip=1)
        actions = play_episode(env, load("planner", env), 0).actions
        save_replay(folder / f"{name}.json", env, 0, actions)
    save_replay(folder / "lost.json", GameEnv(SLOPE, level=pit), 0, [RIGHT] * 200)
    overrides = tiny | {"teacher": folder}
    with pytest.raises(InputError, match=r"no replay in .* wins this run's level"):
        Run.create(tmp_path / "no", "slope-runner", {"level": "hills"}, overrides)
    run = Run.create(tmp_path / "run", "slope-runner", {"level": pit}, overrides)
    (shown,) = run.shown.episodes
    lesson = lesson_of(Replayer(run.read(run.record.options)), [shown])
    assert (shown.frame_skip, len(lesson.starts)) == (1, -(-len(shown.actions) // 8))
    train(run)
    shutil.rmtree(folder)
    resumed = Run.resume(run.folder, "slope-runner", overrides={"steps": 512})
    assert (train(resumed).steps, resumed.record.settings.teacher) == (512, str(folder))
    with pytest.raises(InputError, match="the run has teacher"):
        Run.resume(run.folder, "slope-runner", overrides={"teacher": "none"})


def test_replays_of_generated_levels_teach_those_levels(tmp_path):
    env = GameEnv(SLOPE, difficulty=4)
    save_replay(tmp_path / "a.json", env, 7, play_episode(env, load("planner", env), 7).actions)
    variety = registry.find("slope-runner").read(difficulty=(1, 9), start_level=10**6)
    (shown,) = demonstrate(str(tmp_path), variety, 5)
    assert shown.level == {"id": env.describe()["level_id"], "difficulty": 4}


@pytest.mark.parametrize(
    ("game", "options", "overrides"),
    [
        ("slope-runner", {"reward": "sparse"}, {"teacher": "expert"}),
        ("slope-runner", {"level": ["hills", "quarry"], "sticky": 0.1}, {"algorithm": "a2c"}),
        ("slope-runner", {"level": "hills", "randomize": {"gravity": (370, 380)}}, {}),
        ("slope-runner", {"level": "hills"}, {"algorithm": "dqn"}),
        ("grove-guard", {}, {"teacher": "mixed"}),
    ],
)
def test_the_teacher_fades_out(game, options, overrides, tiny, tmp_path):
    train(Run.create(tmp_path, game, options, tiny | {"demonstrations": 3, **overrides}))
    with (tmp_path / "progress.csv").open() as file:
        helps = [float(row["teacher/help"]) for row in csv.DictReader(file) if row["teacher/help"]]
    assert (helps[0], helps[-1]) == (1, 0)


def test_a_failed_plain_run_is_told_of_the_teacher(grovegym, tiny_flags, tmp_path):
    line = "train slope-runner --level needle --set run_speed=61 --teacher none --json --out"
    command = grovegym(line, tmp_path / "run", *tiny_flags)["failure"]["next"]
    assert command == (
        "grovegym train slope-runner --level needle --set run_speed=61 --teacher planner "
        f"--out {tmp_path / 'run-taught'}"
    )
