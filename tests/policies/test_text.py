"""`render_mode="ansi"`, and the rules as a prompt."""

import re
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import pytest

from grovegym.prompts import rules_prompt, scene_text
from grovegym.registry import GAMES
from grovegym_agents import load, make_vec_env
from playing import NONE, RIGHT, command, hold, on_level, started

EXAMPLE = Path(__file__).parents[2] / "docs" / "example-game"


def grid(env):
    return [line[4:] for line in scene_text(env).splitlines() if re.match(r"[ \d-]{3} ", line)]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((entry.name, {}) for entry in GAMES.values()),
        *(("leaf-leap", {"level": level}) for level in ("treehouse", "ferry", "gauntlet")),
        ("slope-runner", {"level": "switchback"}),
        ("grove-guard-live", {"rules": ["wilds", "maze", "extended"], "level": "random"}),
    ],
)
def test_the_scene_is_short_and_live_and_changes_nothing(name, options):
    envs = gym.make_vec(GAMES[name].env_id, 2, render_mode="ansi", **options)
    env = gym.make(GAMES[name].env_id, render_mode="ansi", **options).unwrapped
    agent, (observations, _), scenes = load("random", envs), envs.reset(seed=1), set()
    for _ in range(100):
        env.set_state(state := envs.get_state()[1])
        text = env.render()
        assert text == envs.render()[1] == scene_text(envs, 1)
        assert env.get_state() == state
        assert len(text) < 1600
        scenes.add(text.partition("\n")[2])
        observations = envs.step(agent.act(observations))[0]
    assert len(scenes) > 10


def test_each_env_shows_its_own_level_and_rules():
    ranges = {"gravity": (1000, 3000)}
    envs = make_vec_env("leaf-leap", 2, seed=0, render_mode="ansi", randomize=ranges)
    envs.set_levels([{"rows": ["P.*.F", "#####"]}, None])
    envs.reset()
    assert grid(envs) == ["@.*.F", "#####"]
    assert envs.render() == scene_text(envs, 0) + "\n" + scene_text(envs, 1)
    assert rules_prompt(envs, 0) != rules_prompt(envs, 1)


def test_it_needs_no_pygame():
    code = (
        "import sys, gymnasium, grovegym.prompts\n"
        "for name in 'LeafLeap', 'SlopeRunner', 'GroveGuard':\n"
        "    env = gymnasium.make(f'grovegym/{name}-v0', render_mode='ansi')\n"
        "    env.reset(), env.render(), grovegym.prompts.rules_prompt(env)\n"
        "sys.exit('pygame' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_what_is_taken_or_opened_leaves_the_scene(tmp_path):
    level = "......D..D.. P.*.k.D..D.F ############"
    env = on_level("LeafLeap", tmp_path, level)
    assert grid(env) == level.replace("P", "@").split()
    assert "Wall to the right: x=6, up out of view" in scene_text(env)
    hold(env, RIGHT, 400)
    assert grid(env) == [".........D..", "........@D.F", "############"]
    assert "keys held 0" in scene_text(env)


def test_movers_and_beetles_are_where_they_are_now(tmp_path):
    env = on_level("LeafLeap", tmp_path, "..MM~~~~.... ..w~~~~~.... P...#...b..F ##..########")
    now = hold(env, NONE, 120)[-1]  # a second, at 64 px/s and 80 px/s
    text = scene_text(env)
    assert "Moving platforms: x=4 to 6 y=0 vx=2 vy=0" in text
    assert "Wasps: x=5 y=2 vx=2.5 vy=0" in text
    assert "Pits: x=2 to 4" in text
    rows = grid(env)
    assert rows[0] == "..~~MM~~...."
    assert rows[2].index("b") == (now["beetles"][0]["x"] + 13) // 32 != 8


@pytest.mark.parametrize("name", ["LeafLeap", "SlopeRunner"])
def test_a_reader_of_the_text_alone_crosses_a_pit(tmp_path, name):
    env = on_level(name, tmp_path, "P............F #######.######", frame_skip=8)
    terminated = False
    while not terminated:
        text = scene_text(env)
        x, edge = (float(re.search(rf"{word}: x=([\d.]+)", text)[1]) for word in ("You", "Pits"))
        terminated = env.step(env.parse_action("right+jump" if -1 < edge - x < 0.3 else "right"))[2]
    assert scene_text(env).splitlines()[0].endswith("won")
    assert env.describe()["events"]["harms"] == 0


def test_grove_guard_shows_towers_enemies_and_refusals():
    env = started("GroveGuardLive")
    command(env, "build dart 5 2", "start", "wait", "wait", "build dart 5 2")
    text, rows = scene_text(env), [row.split() for row in grid(env)]
    assert rows[2][5] == "T"
    assert "e" in rows[1]
    assert f"Gold {env.describe()['gold']}, lives 20, wave 1 of 10 is on" in text
    assert "Towers: dart 5 2 (level 1, upgrade 38)" in text
    assert text.endswith("Last action refused: that cell already has a tower\n")


@pytest.mark.parametrize("gravity", [1200, 2000])
def test_the_prompts_jump_is_the_games(tmp_path, gravity):
    env = on_level("LeafLeap", tmp_path, "P..F ####", rules={"gravity": gravity})
    floor = hold(env, NONE, 5)[-1]["player"]["y"]
    top = min(each["player"]["y"] for each in hold(env, env.parse_action("jump"), 150))
    told = float(re.search(r"rises about ([\d.]+)", rules_prompt(env))[1])
    assert told == pytest.approx((floor - top) / 32, abs=0.15)


def test_the_prompt_follows_the_rules(grovegym):
    assert started("GroveGuard").prompt() == grovegym("rules grove-guard --format prompt")
    line = "rules grove-guard --format prompt"
    changed = grovegym(f"{line} --set towers.dart.cost=77 --set selling=true --bar frost")
    assert "level 1: 77 gold" in changed
    assert changed.endswith(": start, build dart X Y, build cannon X Y, upgrade X Y, sell X Y\n")
    assert "ladder" in grovegym("rules leaf-leap --format prompt --level treehouse")
    assert "ladder" not in grovegym("rules leaf-leap --format prompt")


def test_a_game_without_a_text_view_shows_its_description():
    code = (
        "from grovegym.env import GameEnv\n"
        "from grovegym.prompts import rules_prompt\n"
        "env = GameEnv('acorn_catch.game:AcornCatch', 'ansi', rules={'fall_speed': 2})\n"
        "print(rules_prompt(env)), env.reset(), print(env.render())"
    )
    text = subprocess.check_output([sys.executable, "-c", code], cwd=EXAMPLE, text=True)
    assert "- fall_speed = 2. Field heights a second." in text
    assert "left, stay, right" in text
    assert "basket_x: 0.5\n" in text
