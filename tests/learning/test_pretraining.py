import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file

from grovegym import InputError
from grovegym_agents.learning.run_folder import Run
from grovegym_agents.learning.training import train


def without_layers(tiny):
    return {key: value for key, value in tiny.items() if key != "layers"}


@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ("leaf-leap", {}),
        ("leaf-leap", {"defaults": "plain", "n_epochs": 1}),
        ("leaf-leap", {"algorithm": "dqn"}),
        ("grove-guard", {}),
    ],
)
def test_it_starts_from_the_actor_and_critic_of_another_run(game, settings, tiny, tmp_path):
    train(Run.create(tmp_path / "a", game, overrides=tiny | settings))
    still = without_layers(tiny) | settings | {"init": str(tmp_path / "a"), "learning_rate": 1e-12}
    progress = train(Run.create(tmp_path / "b", game, overrides=still, seed=1))
    first, second = (
        load_file(tmp_path / "a/best.safetensors"),
        load_file(tmp_path / "b/last.safetensors"),
    )
    assert first.keys() == second.keys()
    assert ("value.weight" in first) == (settings.get("algorithm") != "dqn")
    assert all(np.allclose(first[name], second[name], atol=1e-7) for name in first)
    assert [each.steps for each in progress.evaluations] == [0, 128, 256]


@pytest.mark.parametrize("game", ["leaf-leap", "slope-runner", "grove-guard", "leaf-leap-quest"])
def test_it_starts_as_strong_as_the_shipped_policy(game, grovegym, tiny, tmp_path):
    flags = [
        f"--param={key}={value}"
        for key, value in (without_layers(tiny) | {"eval_episodes": 20}).items()
    ]
    result = grovegym(f"train {game} --init pretrained --json", *flags, "--out", tmp_path)
    assert result["last"]["win_rate"] >= 0.6
    assert json.loads((tmp_path / "run.json").read_text())["settings"]["init"] == "pretrained"


def test_a_resumed_run_no_longer_needs_its_source(leaf_run, tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(leaf_run, "source")
    train(Run.create("run", "leaf-leap", overrides=tiny | {"init": "source"}))
    shutil.rmtree("source")
    again = Run.resume("run", "leaf-leap", overrides={"init": "source", "steps": 384})
    assert train(again).steps == 384


def test_what_cannot_be_started_from(leaf_run, guard_run, tmp_path):
    shared = shutil.copytree(leaf_run, tmp_path / "shared", ignore=lambda *_: ["run.json"])
    for overrides, message in [
        ({"init": "expert"}, "expected a run's folder"),
        ({"init": str(guard_run)}, "it plays Grove Guard"),
        ({"init": str(shared)}, "run.json is missing"),
        ({"init": str(leaf_run), "layers": [8]}, r"layers: the policy of --init has \[16, 16\]"),
    ]:
        with pytest.raises(InputError, match=message):
            Run.create(tmp_path / "run", "leaf-leap", overrides=overrides)
    assert not (tmp_path / "run").exists()
