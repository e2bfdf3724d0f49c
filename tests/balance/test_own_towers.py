"""Tuning a game whose towers and enemies are the designer's own."""

from pathlib import Path

import pytest

RULES = """
[towers.archer]
cost = 70
range = 2.6
rate = 1.6
damage = 8
[towers.mage]
cost = 120
range = 2
rate = 1
damage = 20
[enemies.goblin]
hp = 25
speed = 1.1
reward = 4
lives = 1
"""
TARGETS = """
game = "grove-guard"
rules = "own.toml"
episodes = 2
{}
[[target]]
player = "novice"
barred = ["mage"]
win_rate = [0, 1]
[tune]
"towers.archer.cost" = [80, 90]
"""


@pytest.mark.parametrize("level", ["", 'level = "goblins.toml"'])
def test_the_tuned_file_takes_the_place_of_the_rules(grovegym, level):
    Path("own.toml").write_text(RULES)
    Path("goblins.toml").write_text('wave_count = 2\nboss = "goblin"')
    Path("t.toml").write_text(TARGETS.format(level))
    told = grovegym("balance tune t.toml --trials 2 --out tuned.toml --json")
    assert told["changes"] == {"towers.archer.cost": 80}
    rules = grovegym("rules grove-guard --rules tuned.toml --format json")
    assert rules == grovegym(
        "rules grove-guard --rules own.toml --set towers.archer.cost=80 --format json"
    )
    assert grovegym("balance check t.toml --rules tuned.toml --json")["ok"]
