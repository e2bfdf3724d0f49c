"""Inputs are read once, caches cost only time, and a statistic means what it says."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from SALib.sample import sobol

from grovegym import InputError
from grovegym_agents import balance, register_agent
from grovegym_agents.balance.statistics.sobol import sobol_indices
from grovegym_agents.registry import pretrained_folders

SWEEP = "balance sweep grove-guard --vary start_gold=100:160:30 --agent novice --episodes 2 --json"


def test_files_that_change_or_go_during_a_run_change_nothing():
    level, order = Path("level.txt"), Path("order.txt")

    def spoiling(results, total, label):
        for result in results:
            level.write_text("P..\n#..")
            order.unlink(missing_ok=True)
            yield result

    lab = balance.Lab(1, spoiling)
    level.write_text("P..\n###")
    setup = balance.Setup.of("slope-runner", level=level)
    rows = balance.sweep(setup, {"gravity": range(400, 450)}, ["hold-right"], lab=lab).rows
    assert {row["win_rate"] for row in rows} == {1}
    assert setup.with_options(frame_skip=2).make_env().game.level.tiles[1].all()
    order.write_text("build dart 5 2")
    setup = balance.Setup.of("grove-guard", rules={"wave_count": 1})
    rows = balance.sweep(setup, {"start_gold": range(50, 100)}, [order], lab=lab).rows
    assert {row["mean_lives"] for row in rows} == {rows[0]["mean_lives"]} != {12}


def test_a_policy_is_played_again_once_its_description_changes():
    setup = balance.Setup.of("slope-runner")
    [shipped] = pretrained_folders(type(setup.make_env().game))
    Path("run/.ipynb_checkpoints").mkdir(parents=True)
    Path("run/last.safetensors").write_bytes((shipped / "best.safetensors").read_bytes())
    Path("run/best.safetensors").symlink_to("last.safetensors")

    def resumed(agent, more=""):
        Path("run/policy.json").write_text((shipped / "policy.json").read_text() + more)
        with balance.open_lab(journal=Path("journal")) as lab:
            balance.sweep(setup, {"gravity": [400]}, [agent], 1, lab=lab)
            return lab.journal.resumed

    for agent in ("run/last.safetensors", "run"):
        assert [resumed(agent), resumed(agent), resumed(agent, " ")] == [0, 1, 0]


def test_an_agent_is_played_again_once_a_helper_of_its_code_changes():
    Path("mine.py").write_text(
        "from grovegym_agents import Agent\nfrom helper import KEY\n"
        "class Mine(Agent):\n    def act(self, observation): return KEY"
    )
    program = """
from grovegym_agents import balance, register_agent
register_agent("grovegym.game:Game", "mine", "mine:Mine")
setup = balance.Setup.of("slope-runner", level="flat.txt")
with balance.open_lab(journal="journal") as lab:
    print(balance.sweep(setup, {"gravity": [400]}, ["mine"], lab=lab).rows[0]["win_rate"])
"""
    Path("flat.txt").write_text("P..\n###")
    rates = []
    for key in (2, 1):
        Path("helper.py").write_text(f"KEY = {key}")
        rates.append(float(subprocess.check_output([sys.executable, "-Bc", program])))
    assert rates == [1, 0]


def test_no_command_is_offered_for_an_agent_that_only_python_knows(monkeypatch):
    Path("local_agent.py").write_text("from grovegym_agents.agent import RandomAgent")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(
        "grovegym_agents.registry._AGENTS", [*sys.modules["grovegym_agents.registry"]._AGENTS]
    )
    register_agent("grovegym.game:Game", "local", "local_agent:RandomAgent")
    rows = balance.sweep(
        balance.Setup.of("grove-guard"), {"start_gold": [0]}, ["local", "random"], 1
    ).rows
    assert [row["replay_loss"] is None for row in rows] == [True, False]


@pytest.mark.parametrize("damaged", [slice(0, 100), slice(4096, 8192), slice(-4096, -4000)])
def test_damage_to_a_journal(grovegym, damaged):
    expected = grovegym(f"{SWEEP} --journal mine")["rows"]
    data = bytearray(Path("mine").read_bytes())
    data[damaged] = bytes(len(data[damaged]))
    usual = Path("cache/grovegym/balance-1.sqlite")
    usual.parent.mkdir(parents=True)
    usual.write_bytes(data)
    assert grovegym(SWEEP)["rows"] == expected
    Path("mine").write_bytes(data)
    with pytest.raises(InputError, match=r"^mine: "), balance.open_lab(journal=Path("mine")):
        pass
    assert Path("mine").read_bytes() == data


def test_an_altered_result_in_a_journal_is_played_again(grovegym):
    expected = grovegym(f"{SWEEP} --journal mine")["rows"]
    with closing(sqlite3.connect("mine")) as journal, journal:
        journal.execute("UPDATE results SET result = replace(result, '10.0', '11.0')")
    assert grovegym(f"{SWEEP} --journal mine")["rows"] == expected


def test_sobol_indices_of_a_known_function_under_the_noise_of_ten_episodes():
    """The win rate is 0.5 + 0.6a + 0.3b, so the indices are 0.8, 0.2 and 0."""
    problem = {"num_vars": 3, "names": list("abc"), "bounds": [(-0.5, 0.5)] * 3}
    found = []
    for seed in range(1000):
        points = sobol.sample(problem, 128, calc_second_order=False, seed=seed + 1)
        rates = (0.5 + points @ [0.6, 0.3, 0]).reshape(128, 5)
        random = np.random.default_rng(seed)
        found.append(sobol_indices(*random.binomial(5, rates, (2, 128, 5)) / 5).total)
    shares, margins = np.transpose(found, (2, 0, 1))
    assert shares.mean(axis=0) == pytest.approx([0.8, 0.2, 0], abs=0.02)
    assert ((abs(shares - [0.8, 0.2, 0]) <= margins).mean(axis=0) > 0.9).all()


def test_levers_that_only_stir_a_bots_luck_have_no_impact():
    setup = balance.Setup.of("grove-guard")
    result = balance.levers(
        setup.changed({"selling": True}), {"sell_refund": (0.1, 0.9)}, "novice", samples=16
    )
    assert "strongest" not in result.findings[0].text
    ranges = {"hp_growth": (1.25, 1.41), "shot_speed": (8.999, 9.001)}
    idle = balance.levers(setup, ranges, "novice", samples=32).rows[-1]
    assert idle["lever"] == "shot_speed"
    assert idle["impact"] <= idle["impact_margin"]


def test_a_figure_has_an_interval_and_tune_starts_from_the_targets_own_level():
    Path("targets.toml").write_text(
        'game = "grove-guard"\nepisodes = 40\ntune = { hp_growth = [1.3, 1.31] }\n'
        'target = [{ player = "novice", level = "gauntlet", figure = "wave", between = [1, 9] }]'
    )
    result = balance.tune(balance.read_targets("targets.toml"), trials=2)
    assert result.tables[0].rows == [["hp_growth", "1.28", "1.3"]]
    assert result.rows[0]["low"] < result.rows[0]["value"] < result.rows[0]["high"]
    with pytest.raises(InputError, match="path_length changes the map"):
        balance.tune(balance.read_targets("targets.toml"), {"path_length": (5, 20)})
