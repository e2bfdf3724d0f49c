"""Statistics, `train --seeds`, `scores` and `baselines`."""

import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from scipy import stats

from grovegym_agents.balance import open_lab
from grovegym_agents.experiments import train_seeds
from grovegym_agents.experiments.statistics import chance_of_beating, interquartile_mean
from grovegym_agents.learning.run_folder import Run
from grovegym_agents.learning.training import train


@pytest.mark.parametrize(
    ("game", "level", "is_unseen"),
    [
        ("grove-guard", None, False),
        ("grove-guard", "spiral", False),
        ("grove-guard", ["spiral", "random"], False),
        ("grove-guard", "random", True),
        ("grove-guard", ["random", "random"], True),
        ("leaf-leap", None, True),
        ("leaf-leap", "meadow", False),
        ("leaf-leap", ["random", "meadow"], False),
        ("leaf-leap", ["random"], True),
    ],
)
def test_scores_marks_a_level_that_the_run_trained_on(
    grovegym, tiny, tmp_path, game, level, is_unseen
):
    train(Run.create(tmp_path, game, {"level": level}, tiny | {"steps": 64}))
    (run,) = grovegym("scores --episodes 1 --json", tmp_path)["sets"][0]["runs"]
    assert run["is_unseen"] is is_unseen
    assert ("Not a test on unseen" not in grovegym("scores --episodes 1", tmp_path)) is is_unseen


def test_the_statistics_agree_with_scipys():
    random = np.random.default_rng(0)
    one, other = ({task: random.normal(mean, 1, 7).round() for task in "ab"} for mean in (0.5, 0))
    middle, chance = interquartile_mean(one), chance_of_beating(one, other | {"c": [9]})
    assert middle.value == pytest.approx(stats.trim_mean([*one["a"], *one["b"]], 0.25))
    wins = [stats.mannwhitneyu(one[task], other[task]).statistic / 49 for task in "ab"]
    assert chance.value == pytest.approx(np.mean(wins))
    assert chance.interval[0] < chance.value < chance.interval[1]


def test_the_bootstrap_keeps_tasks_apart():
    assert interquartile_mean({"easy": [1, 1, 1], "hard": [0, 0, 0]}) == (0.5, (0.5, 0.5))
    assert interquartile_mean({"one run": [0.3]}) == (0.3, None)
    assert chance_of_beating({"a": [1]}, {"b": [0]}) is None


def test_tasks_that_share_runs_are_resampled_together():
    """What a run gains on one task it loses on the other, so no draw of runs moves the middle."""
    sample = {"a": [0, 0.1, 0.2], "b": [1, 0.9, 0.8]}
    apart, together = interquartile_mean(sample), interquartile_mean(sample, lambda _: "runs")
    assert together.interval == pytest.approx((0.5, 0.5))
    assert apart.interval[0] < 0.49
    middling = {"a": [0.1, 0.1], "b": [0.9, 0.9]}
    assert chance_of_beating(sample, middling, lambda _: "runs").interval == (0.5, 0.5)
    assert chance_of_beating(sample, middling).interval[0] < 0.4


def test_seeds_train_side_by_side_as_they_would_alone(grovegym, tiny, tiny_flags, tmp_path):
    out = tmp_path / "runs"
    listed = grovegym("train leaf-leap --seeds 3-4 --workers 2 --json --out", out, *tiny_flags)
    assert [run["seed"] for run in listed["runs"]] == [3, 4]
    train(Run.create(tmp_path / "alone", "leaf-leap", overrides=tiny, seed=4))
    weights = [
        (f / "last.safetensors").read_bytes()
        for f in (out / "seed-3", out / "seed-4", tmp_path / "alone")
    ]
    assert weights[0] != weights[1] == weights[2]

    assert "--resume" in grovegym("train leaf-leap --seeds 3-4 --out", out, status=2)
    grovegym("train leaf-leap --seeds 4,7 --workers 1 --steps 384 --resume --out", out)
    runs = [Run.open(out / f"seed-{seed}") for seed in (3, 4, 7)]
    assert [run.progress().steps for run in runs] == [256, 384, 384]
    assert runs[2].record.settings == runs[1].record.settings


def test_a_killed_command_takes_its_runs_with_it(tiny_flags, tmp_path):
    flags = [flag for flag in tiny_flags if "=steps=" not in flag]
    line = "-m grovegym_cli train slope-runner --seeds 0-1 --workers 2 --steps 1000000000 --out"
    with subprocess.Popen([sys.executable, *line.split(), tmp_path, *flags]) as parent:
        while len(list(tmp_path.glob("*/progress.json"))) < 2 and parent.poll() is None:
            time.sleep(0.1)
        children = psutil.Process(parent.pid).children()
        parent.kill()
    assert len(children) == 2
    left = psutil.wait_procs(children, timeout=10)[1]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in left)


def test_seeds_train_on_a_cluster(tiny, tmp_path):
    from distributed import LocalCluster

    quiet = {"dashboard_address": None, "host": "127.0.0.1", "silence_logs": 50}
    with (
        LocalCluster(n_workers=1, processes=True, **quiet) as cluster,
        open_lab(cluster=cluster.scheduler_address) as lab,
    ):
        (folder,) = train_seeds(tmp_path, "slope-runner", [5], overrides=tiny, lab=lab)
    assert Run.open(folder).progress().steps == 256


@pytest.mark.parametrize("seeds", ["4-2", "a", "1,1", "0-99999", "-1", ""])
def test_bad_seeds_are_refused_before_anything_is_written(grovegym, seeds, tmp_path):
    assert "seeds" in grovegym(
        "train leaf-leap --out", tmp_path / "r", f"--seeds={seeds}", status=2
    )
    assert not (tmp_path / "r").exists()


def test_scores_compares_sets_on_levels_that_no_run_has_seen(grovegym, tiny, tmp_path):
    with open_lab(1) as lab:
        for name, rate in (("slow", 1e-9), ("fast", 1e-2)):
            settings = tiny | {
                "steps": 8192,
                "checkpoint_every": 2048,
                "n_envs": 32,
                "learning_rate": rate,
            }
            options = {
                "rules": {"base_length": 30, "length_per_level": 0, "max_pit_chance": 0},
                "num_levels": 5,
                "frame_skip": 30,
            }
            train_seeds(tmp_path / name, "leaf-leap", range(2), options, settings, lab=lab)
    folders, chart = (tmp_path / "fast", tmp_path / "slow"), tmp_path / "curves.png"
    scores = grovegym("scores --episodes 20 --json --chart", chart, *folders)
    (fast, slow), (comparison,) = scores["sets"], scores["comparisons"]
    assert fast["iqm"] > slow["interval"][1]
    assert (comparison["probability"], len(fast["curves"][0]["band"])) == (1, 4)
    assert chart.read_bytes().startswith(b"\x89PNG")
    singly = grovegym("scores --episodes 20", *sorted(tmp_path.glob("*/seed-*")))
    assert "The chance that a run of" in singly
    assert "no task of the suite" in grovegym("scores --suite", *folders, status=2)
    assert "no run.json" in grovegym("scores", tmp_path / "none", status=2)


def test_baselines_trains_plays_and_keeps_its_results(grovegym, tmp_path, monkeypatch):
    (row,) = grovegym("baselines --tiny --only leaf-leap --json --out", tmp_path)["rows"]
    assert (row["planner"]["win_rate"], len(row["plain"]["scores"])) == (1, 1)
    scored = grovegym("scores --suite --json", tmp_path / "tiny/suite-2/tuned")["sets"][0]["runs"]
    assert [(run["task"], run["episodes"]) for run in scored] == [("leaf-leap", 500)]
    monkeypatch.delattr("grovegym_agents.experiments.baselines.wins_by_level")
    assert "| `leaf-leap` |" in grovegym("baselines --tiny --only leaf-leap --out", tmp_path)
    assert "did you mean 'gap'" in grovegym("baselines --only gaps", status=2)


@pytest.mark.parametrize(
    ("game", "level"), [("leaf-leap", ["meadow", "random"]), ("grove-guard", ["spiral", "random"])]
)
def test_a_run_keeps_its_list_of_levels_and_its_ranges(game, level, tiny, tmp_path):
    options = {"level": level, "sticky": 0.1, "randomize": {"start_lives": (1, 3)}}
    train(Run.create(tmp_path, game, options, tiny))
    assert train(Run.resume(tmp_path, game, options, {"steps": 320})).steps == 320
    run = Run.open(tmp_path)
    variety = run.read(run.record.options)
    assert (len(variety.listed), variety.spec.options.sticky, len(variety.ranges.all)) == (
        2,
        0.1,
        1,
    )
