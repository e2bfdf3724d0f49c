"""What a player sees, hears and reads of Leaf Leap's further moves, and of needed gems."""

import numpy as np

from playing import JUMP, NONE, RIGHT_JUMP, hold, on_level
from render.test_play import Person

WALL = "....#.. " * 6 + "*..P#.F #######"


def test_each_move_and_the_last_needed_gem_are_heard_and_the_gems_are_counted(level):
    rules = {"air_jumps": 1, "wall_jump": True, "gems_needed": "all"}
    person = Person("leaf-leap", level=level(*WALL.split()), rules=rules)
    assert person.reads("centre") == ["Gems 0/1"]
    person.hold(0.6, "right", "space", frames=36)
    assert person.heard == ["jump", "land"]  # the slide begins
    for _ in range(2):  # off the wall, and then in the air
        person.hold(0.02, "left")
        person.hold(0.15, "left", "space", frames=9)
    person.hold(2, "left", frames=120)
    assert person.heard[2:] == ["jump", "jump", "gem", "door"]
    assert person.reads("centre") == ["Gems 1/1"]


def test_the_text_has_the_goal_the_gems_and_the_moves(tmp_path):
    rules = {"air_jumps": 2, "wall_jump": True, "gems_needed": 1}
    env = on_level("LeafLeap", tmp_path, WALL, rules=rules, render_mode="ansi")
    hold(env, RIGHT_JUMP, 60)
    for words in (
        "gems still needed 1. Goal: collect the gems, then the flag",
        "air jumps left 2, sliding down a wall on the right",
        "Gems: x=0.5 y=7",
    ):
        assert words in env.render()


def test_pixel_observations_show_the_air_jumps_left_and_a_locked_flag(tmp_path):
    def seen(**rules):
        env = on_level("LeafLeap", tmp_path, "*.P..F. #######", rules=rules, obs_type="pixels")
        hold(env, JUMP, 5)
        return env.step(NONE)[0].tobytes()

    pictures = [seen(), seen(air_jumps=1), seen(air_jumps=2), seen(gems_needed=1)]
    assert len(np.unique(pictures)) == len(pictures)
