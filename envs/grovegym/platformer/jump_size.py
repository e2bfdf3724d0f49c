"""How big a jump is, in tiles and in seconds."""

import math
from typing import Any

from grovegym.engine.jit import kernel
from grovegym.platformer.terrain import TILE

CLEARANCE = 2  # px, so that a ledge of just that height can be landed on
BRISK, SLOWEST = 2.0, 1400.0  # s that a jump takes; time limits allow for what lies between
TILES_A_JUMP = 4  # of a level, for time limits
FASTEST = 900.0  # px/s; time limits expect no more, since a level's obstacles set the pace


def speeds_for_jump(rules: Any, high: float, far: float, head_start: float) -> dict[str, float]:
    """For a full jump at a run, on level ground. The rules' gravity stays.

    A game's ticks lie on a parabola that starts faster by `head_start` seconds of gravity.
    """
    gravity, height = rules.gravity, high * TILE + CLEARANCE
    speed = math.sqrt(2 * gravity * height)
    seconds = seconds_aloft(speed, 0.0, rules)
    return {
        "jump_speed": round(speed - gravity * head_start, 1),
        "run_speed": round(far * TILE / seconds, 1),
    }


@kernel
def seconds_aloft(speed: float, drop: float, rules: Any) -> float:
    """From a take-off at that speed, until it has come down to `drop` px below where it began."""
    height = max(speed**2 / (2 * rules.gravity) + drop, 0.0)
    fall_speed = min(math.sqrt(2 * rules.gravity * height), rules.max_fall_speed)
    at_full_speed = (height - fall_speed**2 / (2 * rules.gravity)) / rules.max_fall_speed
    return float((speed + fall_speed) / rules.gravity + at_full_speed)


@kernel
def seconds_to_travel(tiles: int, run_up: float, rules: Any) -> float:
    """To run or to fall that far, with any slow jumps, each after a run-up of so many seconds."""
    speed = max(min(rules.run_speed, rules.max_fall_speed, FASTEST), 1.0)
    jump = run_up + seconds_aloft(rules.jump_speed, 0.0, rules)
    return float(tiles * TILE / speed + tiles / TILES_A_JUMP * beyond_brisk(jump))


@kernel
def beyond_brisk(seconds: float) -> float:
    return min(max(seconds, BRISK), SLOWEST) - BRISK
