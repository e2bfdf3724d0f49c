"""Each platformer's model of the jump agrees with its tick."""

import pytest

from grovegym.platformer.jump import drop_after, effective_speed, height_of, seconds_aloft
from playing import JUMP, NONE, hold, on_level, track

RULES = [{}, {"jump_speed": 450, "gravity": 700}, {"jump_speed": 800, "max_fall_speed": 300}]


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("name", ["LeafLeap", "SlopeRunner"])
def test_a_jump_is_as_high_and_as_long_as_the_model_says(name, rules, tmp_path):
    env = on_level(name, tmp_path, ".P....F. ########", rules=rules)
    floor, tick = track(hold(env, NONE, 2), "y")[-1], 1 / env.game.ticks_per_second
    seen = hold(env, JUMP, 600)
    ticks = track(seen, "on_ground").index(True) + 1
    jump = env.game.jump_of(env.game.rules)
    speed = effective_speed(jump, jump.speed)
    height = height_of(jump, speed)
    assert floor - min(track(seen, "y")) == pytest.approx(height, abs=0.05)
    seconds = seconds_aloft(jump, speed, 0.0)
    assert ticks * tick == pytest.approx(seconds, abs=1.5 * tick)
    assert drop_after(jump, seconds - speed / jump.gravity) == pytest.approx(height)
