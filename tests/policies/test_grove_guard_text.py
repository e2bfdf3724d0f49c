"""A designer's Grove Guard, as the text scene and the prompt tell it."""

from defence_scenes import after, scene
from grovegym.prompts import rules_prompt, scene_text
from playing import started

PATHS = [[[-1, 2], [12, 2]], [[5, -1], [5, 5]]]


def test_several_paths_and_overlapping_groups():
    wave = [{"enemy": "x", "count": 3, "gap": 1}, {"enemy": "y", "at": 0.5, "path": 2}]
    env = scene([{}], [{}, {}], wave, paths=PATHS)
    text, prompt = scene_text(env), rules_prompt(env)
    assert "Path 1: -1 2 > 12 2\nPath 2: 5 -1 > 5 5\n" in text
    assert (text.count(" S"), text.count(" E")) == (2, 2)
    assert (
        "2 x (hp 100, path 1, enters at 0 to 2 s), 1 y (hp 100, path 2, enters at 0.5 s), "
        "1 x (hp 100, path 2, enters at 1 s)"
    ) in text
    assert "There are 2 paths" in prompt
    assert "Groups may overlap" in prompt
    after(env, 40, "start")
    assert "y 5 -0.9 (hp 100, path 2)" in scene_text(env)


def test_plots():
    env = scene([{}], plots=[[1, 1], [4, 3]])
    after(env, 0, "build a 1 1")
    assert "Free plots: 4 3\n" in scene_text(env)
    assert "  3  .  .  .  .  P" in scene_text(env)
    assert "P is a free plot" in rules_prompt(env)


def test_kinds_of_damage_stuns_least_ranges_and_slows():
    gun = {"damage_type": "fire", "stun": 2, "min_range": 1.5, "slow": 1, "slow_factor": 0.2}
    hide = {"damage_taken": {"fire": 0.5, "holy": 2}, "immune_to_stun": True}
    env = scene([gun], [{}, hide])
    prompt = rules_prompt(env)
    assert (
        "10 fire damage a hit, shots a second: 0.01, slows to 20% of full speed for 1 s, "
        "stuns for 2 s, cannot aim nearer than 1.5"
    ) in prompt
    assert "cannot be stunned, takes 50% of fire damage\n" in prompt
    after(env, 5, "build a 9 0", "start")
    assert "(hp 90, slowed, stunned)" in scene_text(env)


def test_what_is_not_in_play_is_not_told():
    towers = {"dart": False, "cannon": {"buildable": False, "stun": 1}}
    env = started("GroveGuard", rules={"towers": towers, "wave_count": 2}, barred=["cannon"])
    told = rules_prompt(env) + scene_text(env)
    assert told.count("frost") == told.count("runner") == 2
    absent = "dart", "cannon", "scout", "brute", "stun", "plot", "paths", "overlap"
    assert [word for word in absent if word in told] == []
