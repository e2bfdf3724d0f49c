"""Small Grove Guard games whose results can be worked out by hand."""

import pytest

from playing import command, started

# A straight road along y = 2, on which an enemy walks a hundredth of a cell a tick.
ROAD = {"width": 12, "height": 5, "path": [[-1, 2], [12, 2]], "start_gold": 5000, "hp_growth": 1}
TARGET = {"hp": 100, "speed": 0.6, "reward": 1, "lives": 1}
# It fires once, and its shot lands at once.
ONE_SHOT = {"cost": 10, "range": 30, "rate": 0.01, "damage": 10}


def scene(towers=(), enemies=({},), wave=None, name="GroveGuardLive", **rules):
    """Towers are named a, b, ... and enemies x, y, z. One of each enemy enters, a second apart."""
    enemies = {name: TARGET | enemy for name, enemy in zip("xyz", enemies, strict=False)}
    kinds = {
        "towers": {name: ONE_SHOT | tower for name, tower in zip("abc", towers, strict=False)},
        "enemies": enemies,
        "waves": {1: wave or [{"enemy": name, "gap": 1} for name in enemies]},
        "shot_speed": 10_000,
        "selling": True,
    }
    return started(name, rules=[ROAD, kinds, rules], frame_skip=1)


def after(env, ticks, *commands, key="hp"):
    assert not commands or command(env, *commands) is None
    for _ in range(ticks):
        command(env, "wait")
    return pytest.approx([enemy[key] for enemy in env.describe()["enemies"]])
