"""Files of 0.1.0 and of the work up to 0.2.0 still open. Add to `stored/`; never edit it."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import grovegym_agents
from grovegym.replay import Replay
from grovegym.window import scores
from grovegym_agents.balance import read_targets
from grovegym_agents.evaluation import play_episode
from playing import started

STORED = Path(__file__).with_name("stored")
LEVELS = STORED / "levels"
RUNS = {"leaf-leap": ("LeafLeap", "meadow"), "grove-guard": ("GroveGuard", "random")}


@pytest.mark.parametrize("path", sorted(STORED.glob("replay-*.json")), ids=lambda path: path.stem)
def test_a_replay_gives_its_recorded_result(path):
    recorded = json.loads(path.read_text())["result"]
    assert Replay.load(path).play() == recorded
    assert recorded["status"] == "won"


@pytest.mark.parametrize("game", RUNS)
def test_a_policy_makes_the_same_moves(game):
    name, level = RUNS[game]
    env = started(name, level=level)
    outcome = play_episode(env, grovegym_agents.load(STORED / f"run-1-{game}", env), 0, 40)
    assert outcome.actions == json.loads((STORED / "run-1-actions.json").read_text())[game]


@pytest.mark.parametrize("game", RUNS)
@pytest.mark.parametrize("repeats_the_options", [False, True])
def test_a_run_resumes(game, repeats_the_options, tmp_path, grovegym):
    run = shutil.copytree(STORED / f"run-1-{game}", tmp_path / "run")
    before = json.loads((run / "progress.json").read_text())["evaluations"]
    options = ["--level", RUNS[game][1]] * repeats_the_options
    grovegym(f"train {game} --resume --steps 384 --device cpu --out", run, *options)
    after = json.loads((run / "progress.json").read_text())["evaluations"]
    assert after[: len(before)] == before
    assert after[-1]["steps"] == 384


@pytest.mark.parametrize(
    ("name", "options", "best"),
    [
        ("LeafLeapCampaign", {}, 101),
        ("LeafLeap", {"level": "meadow"}, 102),
        ("LeafLeap", {"level": LEVELS / "pit.txt", "rules": {"gravity": 1900}}, 103),
        ("SlopeRunner", {"level": LEVELS / "hill.txt"}, 104),
        ("SlopeRunner", {}, 105),
        ("GroveGuardLive", {}, 106),
        ("GroveGuardLive", {"level": LEVELS / "map.toml", "rules": "extended"}, 107),
    ],
)
def test_a_best_score_is_still_found(name, options, best, tmp_path, monkeypatch):
    path = shutil.copy(STORED / "scores-1.json", tmp_path / "scores.json")
    monkeypatch.setattr(scores, "scores_path", lambda: path)
    assert scores.best_score(started(name, frame_skip=1, **options).game) == best


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("leaf-leap", []),
        ("slope-runner", []),
        ("grove-guard", ["--rules", "extended", "--level", LEVELS / "map.toml"]),
    ],
)
def test_a_rules_file_gives_the_same_rules(game, options, grovegym):
    stored = grovegym(f"rules {game} --json --rules", STORED / f"rules-1-{game}.toml")
    assert stored == grovegym(f"rules {game} --json", *options)


def test_an_exported_map_gives_the_same_level(grovegym):
    rows = grovegym("level leaf-leap --json --level", LEVELS / "pit.tmx")["rows"]
    assert rows == (LEVELS / "pit.txt").read_text().split()


def test_a_targets_file_opens():
    text = (STORED / "targets-1.toml").read_text()
    assert len(read_targets(STORED / "targets-1.toml").goals) == text.count("[[target]]")


def test_a_sweep_keeps_its_journal_and_its_results_keep_their_form(tmp_path, grovegym):
    def entries(path):
        with closing(sqlite3.connect(path)) as database:
            return set(database.execute("SELECT key, result FROM results"))

    journal = shutil.copy(STORED / "journal-1.sqlite", tmp_path / "journal.sqlite")
    table = shutil.copy(STORED / "sweep-1.csv", tmp_path / "sweep.csv")
    before, columns = entries(journal), table.read_text().splitlines()[0].split(",")
    result = grovegym(
        "balance sweep grove-guard --vary hp_growth=1.3,1.4 --agent novice --episodes 20 --json",
        *("--journal", journal, "--csv", table),
    )
    assert set() < before < entries(journal)
    assert set(table.read_text().splitlines()[0].split(",")) >= set(columns)
    stored = json.loads((STORED / "sweep-1.json").read_text())
    assert result.keys() >= stored.keys()
    assert result["rows"][0].keys() >= stored["rows"][0].keys()
