"""From a jump in tiles to the speeds that give it."""

import math
from typing import Any

from grovegym.platformer.terrain import TILE

CLEARANCE = 2  # px, so that a ledge of just that height can be landed on


def speeds_for_jump(rules: Any, high: float, far: float, head_start: float) -> dict[str, float]:
    """For a full jump at a run, on level ground. The rules' gravity stays.

    A game's ticks lie on a parabola that starts faster by `head_start` seconds of gravity.
    """
    gravity, height = rules.gravity, high * TILE + CLEARANCE
    speed = math.sqrt(2 * gravity * height)
    fall_speed = min(speed, rules.max_fall_speed)
    at_full_speed = (height - fall_speed**2 / (2 * gravity)) / fall_speed
    seconds = (speed + fall_speed) / gravity + at_full_speed
    return {
        "jump_speed": round(speed - gravity * head_start, 1),
        "run_speed": round(far * TILE / seconds, 1),
    }
