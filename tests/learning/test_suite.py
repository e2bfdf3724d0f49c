"""The benchmark's tasks and its protocol."""

import json
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest

from grovegym import InputError, registry
from grovegym_agents.evaluation import wilson_interval
from grovegym_agents.experiments import SUITE_VERSION, TASKS, make_task_env, score_on_task
from grovegym_agents.experiments.scores import _test_options
from grovegym_agents.learning.run_folder import Run
from grovegym_agents.learning.training import train

SPLITS = ("train", "validation", "test")


@pytest.mark.parametrize("name", TASKS)
def test_a_tasks_splits_share_their_spaces_and_no_level(name):
    envs = [make_task_env(name, 16, split) for split in ("train", "validation", "test")]
    assert len({str(each.single_observation_space) for each in envs}) == 1
    for each in envs:
        each.reset(seed=0)
    levels = [{json.dumps(level["rows"]) for level in each.get_levels()} for each in envs]
    assert len(set.union(*levels)) == sum(map(len, levels))
    assert make_task_env(name).observation_space == envs[0].single_observation_space
    assert make_task_env(name, 2, sb3=True).reset().shape == (
        2,
        *envs[0].single_observation_space.shape,
    )


@pytest.mark.parametrize("name", TASKS)
def test_no_default_draws_a_tasks_test_level(name, tmp_path):
    """`eval` and `collect` play the plain env's levels."""
    task, entry = TASKS[name], registry.find(TASKS[name].game)
    first, last = make_task_env(name, 1, "test").batch.game.level_ids
    defaults = [task.train, task.options("train"), task.options("validation")]
    for levels in ({}, {"num_levels": 10}, {"start_level": 5}, {"start_level": 2**41}):
        run = Run.create(tmp_path, task.game, task.train | levels)
        defaults += [run.record.options, run.record.held_out_options(), _test_options(run)]
    for options in defaults:
        ids = entry.read(**options).root.level_ids
        assert ids[1] < first <= last
    plain, test = gym.make_vec(entry.env_id, 16, **task.train), make_task_env(name, 16, "test")
    for each in (plain, test):
        each.reset(seed=0)
    levels = [{json.dumps(level["rows"]) for level in each.get_levels()} for each in (plain, test)]
    assert levels[0].isdisjoint(levels[1])


def test_the_best_mindless_bot_scores_zero():
    assert score_on_task("leaf-leap", "hopper")["score"] == pytest.approx(0, abs=1e-9)
    assert score_on_task("leaf-leap", lambda seen: np.zeros(len(seen), int))["score"] < 0
    assert score_on_task("leaf-leap", "pretrained")["score"] > 0.95
    with pytest.raises(InputError, match="did you mean 'quest'"):
        make_task_env("qest")


def layouts(name, split, count, **more):
    """Of Grove Guard, the cells of the path, wherever the rocks lie."""
    envs = make_task_env(name, count, split, **more)
    envs.reset(seed=1)
    levels = envs.get_levels()
    return {json.dumps(sorted(each["path"]) if "path" in each else each["rows"]) for each in levels}


@pytest.mark.parametrize("name", TASKS)
def test_a_task_is_split_by_content(name):
    """Even on the same ids, which without a split would give the same levels."""
    count = 100 if "quest" in name else 1000
    parts = [layouts(name, split, count, start_level=0, num_levels=count) for split in SPLITS]
    assert min(map(len, parts)) > count / 50
    assert len(set.union(*parts)) == sum(map(len, parts))


def test_ids_alone_do_not_keep_grove_guards_paths_apart():
    seen = layouts("grove-guard-maps", "train", 3000)
    plain = gym.make_vec("grovegym/GroveGuard-v0", 300, level="random")
    plain.reset(seed=0)
    assert seen & {json.dumps(sorted(each["path"])) for each in plain.get_levels()}
    assert not seen & layouts("grove-guard-maps", "test", 500)


def test_a_split_changes_which_ids_are_drawn_and_no_level(tmp_path):
    env, plain = (gym.make("grovegym/SlopeRunner-v1", split=each) for each in ("test", None))
    for seed in range(5):
        level = {"id": env.reset(seed=seed)[1]["level_id"]}
        plain.reset(options={"level": level})
        assert plain.unwrapped.get_level() == env.unwrapped.get_level()
    assert env.reset(options={"level": {"id": 3}})[1]["level_id"] == 3
    assert "split" not in plain.unwrapped.game.spec.as_json()


@pytest.mark.parametrize(
    ("game", "level"),
    [("grove-guard", None), ("leaf-leap", "meadow"), ("leaf-leap", ["random", "meadow"])],
)
def test_only_generated_levels_can_be_split(game, level):
    with pytest.raises(InputError, match="split: it divides generated levels"):
        registry.find(game).read(level=level, split="test")


def test_hand_made_levels_are_played_equally_often_and_resampled_as_levels():
    scored = score_on_task("quest-hand-made", "pretrained")
    assert Counter(row["episodes"] for row in scored["levels"]) == {10: 30}
    assert scored["win_rate"] == pytest.approx(np.mean([r["win_rate"] for r in scored["levels"]]))
    naive = wilson_interval(round(300 * scored["win_rate"]), 300)
    assert np.ptp(scored["interval"]) > 1.5 * np.ptp(naive)


def test_validation_plays_other_levels_than_the_test():
    test, validation = (score_on_task("leaf-leap", "hopper", s) for s in ("test", "validation"))
    ids = [{row["level"] for row in each["levels"]} for each in (test, validation)]
    assert (len(ids[0]), len(ids[1]), ids[0] & ids[1]) == (500, 500, set())
    assert (validation["split"], validation["suite_version"]) == ("validation", SUITE_VERSION)
    with pytest.raises(InputError, match="did you mean 'validation'"):
        score_on_task("leaf-leap", "hopper", split="validaton")


def test_train_on_a_task_then_score_each_track_apart(grovegym, tiny, tiny_flags, tmp_path):
    line, task = "train --task slope-runner-physics --json --out", TASKS["slope-runner-physics"]
    told = grovegym(line, tmp_path / "alone", *tiny_flags)
    assert len(told["validation"]["levels"]) == task.episodes
    run = Run.open(tmp_path / "alone")
    assert run.has_options(task.options("train"))
    assert run.read(run.record.held_out_options()).spec.as_json() == (
        run.read(task.options("validation")).spec.as_json()
    )
    assert grovegym(line, tmp_path / "alone", "--resume", "--steps=320")["steps"] == 320
    grovegym(
        line, tmp_path / "helped", "--teacher=average", "--param=demonstrations=2", *tiny_flags
    )
    train(Run.create(tmp_path / "unsplit", task.game, task.train, tiny))

    scores = grovegym("scores --suite --json", tmp_path)
    alone, helped = scores["sets"]
    assert scores["suite_version"] == SUITE_VERSION
    assert [(r["track"], r["is_split"]) for r in alone["runs"]] == [
        ("from scratch", True),
        ("from scratch", False),
    ]
    assert helped["name"].endswith("(with help)")
    assert helped["runs"][0]["teacher_steps"] > 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train", "name a game"),
        ("train --task qest", "did you mean 'quest'"),
        ("train leaf-leap --task quest", "its game is leaf-leap-quest"),
        ("train --task quest --sticky 0.1", "leave out sticky"),
        ("train leaf-leap --task leaf-leap --set gravity=900", "leave out rules"),
        ("train --task leaf-leap --steps 1000001", "budget is 1,000,000"),
    ],
)
def test_train_holds_a_task_to_its_protocol(grovegym, line, message, tmp_path):
    assert message in grovegym(line, "--out", tmp_path / "run", status=2)
    assert not (tmp_path / "run").exists()
