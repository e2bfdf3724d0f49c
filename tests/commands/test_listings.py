"""`--help`, `list`, `rules` and `bench`."""

import subprocess
import sys

import pytest


def test_list_and_rules(grovegym, tmp_path):
    games = {game["name"]: game for game in grovegym("list --json")["games"]}
    assert {"classic", "extended", "maze"} <= set(games["grove-guard"]["presets"])
    assert len(games["grove-guard"]["levels"]) >= 6
    assert "corners" in grovegym("list")
    printed = grovegym("rules grove-guard --rules extended --set towers.dart.cost=7")
    (tmp_path / "mine.toml").write_text(printed, encoding="utf-8")
    assert grovegym("rules grove-guard --rules", tmp_path / "mine.toml") == printed


def test_help_imports_nothing_heavy():
    command_line = [sys.executable, "-X", "importtime", "-m", "grovegym_cli", "--help"]
    done = subprocess.run(command_line, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numba", "torch", "pygame", "pydantic", "scipy", "matplotlib"}


def test_bench_sets_each_row_beside_its_yardstick(grovegym):
    yardstick, *games = grovegym("bench --only batched --seconds 0.01 --json")["rows"]
    assert len(games) == 3
    for row in games:
        assert row["ratio"] == pytest.approx(row["figure"] / yardstick["figure"])
