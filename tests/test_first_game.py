"""The designer's walk-through, on the campaign that it describes."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from grovegym_agents import balance
from grovegym_agents.games.grove_guard.lab import climbing
from grovegym_cli.main import main

ROOT = Path(__file__).parents[1]
CAMPAIGN = ROOT / "examples" / "lantern-harbour"
PAGE = (ROOT / "docs" / "first-game.md").read_text("utf-8")
MAPS = ["1-jetty.toml", "2-two-coves.toml", "3-lighthouse.toml"]
SHORTER = {"report": "--episodes 2", "sweep": "--episodes 2", "pack": "--episodes 2"}


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_page_quotes_the_campaigns_files():
    files = "".join(file.read_text("utf-8") for file in CAMPAIGN.glob("*.toml"))
    assert [block for block in blocks("toml") if block not in files] == []


def test_the_maps_have_only_the_campaigns_own_kinds():
    levels = balance.read_pack("grove-guard", CAMPAIGN).loaded
    assert list(levels) == MAPS
    assert levels[MAPS[0]].description() == "level 1-jetty.toml"
    rules = [setup.make_env().game.rules for setup in levels.values()]
    assert [(len(each.routes), len(each.plots)) for each in rules] == [(1, 0), (2, 0), (2, 16)]
    assert list(rules[2].towers) == ["harpoon", "mortar", "brazier", "net", "bell"]
    assert rules[2].shown_enemies == ["crab", "eel", "gull", "turtle", "wisp", "kraken"]


@pytest.mark.parametrize(
    "line", [line for line in "".join(blocks("sh")).splitlines() if " play " not in line]
)
def test_its_commands_run(line, tmp_path, monkeypatch, capsys):
    """`play` needs a window, and is left to the window's own tests."""
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache" / name)
    monkeypatch.chdir(shutil.copytree(CAMPAIGN, tmp_path / "copy"))
    for fewer in ("REPEATS", "ROUNDS"):  # of the report's searches
        monkeypatch.setattr(climbing, fewer, 1)
    targets = Path("targets.toml")
    targets.write_text(targets.read_text().replace("episodes = 100", "episodes = 20"))
    words = shlex.split(line)[1:]
    more = SHORTER.get(words[1], "").split() + (["--json"] if words[0] == "solve" else [])
    with pytest.raises(SystemExit, match="0"):
        main([*words, *more])
    if words[0] == "solve":
        assert json.loads(capsys.readouterr().out)["verdict"] == "solved"
    if "--out" in words:
        assert "<html" in Path(words[words.index("--out") + 1]).read_text("utf-8")
