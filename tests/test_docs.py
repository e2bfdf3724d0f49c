"""The manual's examples run, its links lead somewhere, and it lists every rule."""

import pkgutil
import re
import runpy
import types
from pathlib import Path

import pytest

from grovegym.games.grove_guard.rules.kinds import EnemyRules, TowerRules
from grovegym.registry import GAMES
from grovegym_cli.main import main
from playing import started

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert found
    return found


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/environments.md",
        "docs/curricula.md",
        "docs/benchmark.md",
        "docs/first-experiment.md",
    ],
)
def test_python_examples_run(page):
    for code in blocks(page, "python"):
        exec(code, {})


def test_the_api_page_matches_the_docstrings():
    made = runpy.run_path(ROOT / "docs" / "make_api.py")["page"]()
    assert (ROOT / "docs" / "api.md").read_text("utf-8") == made, "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_generated_tables_match_the_code(page):
    text = page.read_text("utf-8")
    with_fresh_tables = runpy.run_path(ROOT / "docs" / "make_tables.py")["with_fresh_tables"]
    assert text == with_fresh_tables(text), "run `make docs`"


def test_the_api_page_has_each_function_and_class_that_the_examples_import():
    examples = [*PAGES, *ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("docs/example-game/**/*.py")]
    text = "\n".join(file.read_text("utf-8") for file in examples)
    imports = re.findall(r"from (grovegym[\w.]*) import ([\w, ]+)", text)
    paths = {f"{module}.{name.strip()}" for module, names in imports for name in names.split(",")}
    found = {path: pkgutil.resolve_name(path) for path in paths}
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    shown = [p for p, item in found.items() if isinstance(item, type | types.FunctionType)]
    assert [path for path in shown if f"### `{path}`" not in page] == []


def test_the_examples_of_a_game_of_ones_own_load(tmp_path):
    rules, level, upgrades = blocks("docs/grove-guard.md", "toml")
    for name, text in {"rules": rules, "ford": level, "upgrades": upgrades}.items():
        (tmp_path / f"{name}.toml").write_text(text)
    own = started("GroveGuard", level=tmp_path / "ford.toml").game.rules
    assert (list(own.towers), len(own.paths), own.start_gold) == (["archer", "mage"], 2, 220)
    assert "sniper" in started("GroveGuard", rules=tmp_path / "upgrades.toml").game.rules.towers


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", ["leaf-leap", "slope-runner", "grove-guard"])
def test_each_games_page_lists_every_rule(name):
    models = [GAMES[name].load().rulebook.model]
    models += [TowerRules, EnemyRules] if name == "grove-guard" else []
    page = (ROOT / "docs" / f"{name}.md").read_text("utf-8")
    assert [
        key for model in models for key in model.model_fields if f"| `{key}` |" not in page
    ] == []


def test_the_readmes_commands_run(tmp_path, monkeypatch):
    """Those that need a window are left to the window's own tests, and long ones are cut short."""
    monkeypatch.chdir(tmp_path)
    shorter = {
        "watch": "--video run.gif --seconds 1",
        "train": "--steps 1",
        "report": "--episodes 4",
        "generate": "--episodes 10",
        "pack": "--episodes 4",
    }
    for line in blocks("README.md", "sh")[1].splitlines():
        words = line.split()[1:]
        if words[0] != "play":
            more = " ".join(shorter.get(word, "") for word in words)
            with pytest.raises(SystemExit, match="0"):
                main([*words, *more.split()])


def test_the_first_experiments_commands_run(tmp_path, monkeypatch):
    """With fewer steps, seeds and episodes."""
    monkeypatch.chdir(tmp_path)
    shorter = {"1500000": "1", "0-2": "0-1", "200": "4", "20": "2"}
    for block in blocks("docs/first-experiment.md", "sh"):
        for line in block.splitlines():
            with pytest.raises(SystemExit, match="0"):
                main([shorter.get(word, word) for word in line.split()[1:]])
    assert {"curves.png", "ten.csv", "both.html"} <= {file.name for file in tmp_path.iterdir()}
