"""How high, how long and how far a hero jumps. Lengths are in px, and times in seconds.

Each platformer has one `jump_of(rules)`, which fills in a `JumpModel`, and one `limits_of`, which
bounds it for the solver. Routes, time limits, prompts, bots and generators work only from those.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from grovegym.engine.jit import inlined, kernel
from grovegym.platformer.terrain import TILE

CLEARANCE = 2  # px, so that a ledge of just that height can be landed on
BRISK, SLOWEST = 2.0, 1400.0  # s that a jump takes; time limits allow for what lies between
TILES_A_JUMP = 4  # of a level, for time limits
FASTEST = 900.0  # px/s; time limits expect no more, since a level's obstacles set the pace


class JumpModel(NamedTuple):
    speed: float  # of a full jump's take-off
    gravity: float
    max_fall_speed: float
    run_speed: float
    head_start: float  # half a tick if gravity acts after the move, and minus that if before
    coyote_time: float
    overhang: float  # how much wider than its flight a gap can be, thanks to the hero's width
    fall_gravity: float  # multiplies gravity on the way down
    air_jumps: int  # each at `speed`
    wall_jump: bool  # at `speed`, from beside any wall


class Arc(NamedTuple):
    """Bounds on a flight, from its take-off."""

    rise: float  # px to the top
    hang: float  # s until it starts to fall from there
    dip: float  # px below the take-off at which it can still be rising


NO_ARC = Arc(0, 0, 0)


@dataclass(frozen=True)
class Limits:
    """Bounds on the hero's movement, in px and s."""

    model: JumpModel
    half_width: float
    half_height: float
    step_up: float  # how far below a floor the feet can be, and still end up on it
    deepest: float  # how far below the level the centre can be, alive
    jump: Arc
    bounce: Arc  # off an enemy; this and `spring` contain `jump`
    spring: Arc
    air_jump: Arc = NO_ARC  # what each of them adds to any flight


@inlined
def height_of(jump: JumpModel, speed: float) -> float:
    """The top of a flight that takes off at that speed."""
    return speed**2 / (2 * jump.gravity)


@inlined
def speed_for(jump: JumpModel, height: float) -> float:
    """The inverse of `height_of`."""
    return math.sqrt(2 * jump.gravity * height)


@inlined
def effective_speed(jump: JumpModel, speed: float) -> float:
    """The take-off speed of the smooth parabola on which the game's ticks lie."""
    return max(speed + jump.gravity * jump.head_start, 0.0)


@kernel
def seconds_aloft(jump: JumpModel, speed: float, drop: float) -> float:
    """From a take-off at that speed, until the hero is `drop` px below where it began."""
    height, gravity = max(height_of(jump, speed) + drop, 0.0), jump.gravity * jump.fall_gravity
    fall_speed = min(math.sqrt(2 * gravity * height), jump.max_fall_speed)
    at_full_speed = (height - fall_speed**2 / (2 * gravity)) / jump.max_fall_speed
    return (speed + fall_speed / jump.fall_gravity) / jump.gravity + at_full_speed


@inlined
def least_seconds_aloft(jump: JumpModel, speed: float, drop: float) -> float:
    """As `seconds_aloft`, but as if there were no limit to the speed of a fall."""
    fall_speed = math.sqrt(max(speed**2 + 2 * jump.gravity * drop, 0.0) / jump.fall_gravity)
    return (speed + fall_speed) / jump.gravity


@inlined
def air_jump_gain(jump: JumpModel) -> tuple[float, float]:
    """The px of height, and the seconds of level flight, that all the air jumps add to a flight."""
    speed = effective_speed(jump, jump.speed)
    seconds = least_seconds_aloft(jump, speed, 0.0)
    return jump.air_jumps * height_of(jump, speed), jump.air_jumps * seconds


@inlined
def drop_after(jump: JumpModel, seconds: float) -> float:
    """How far the hero falls from rest in that time."""
    gravity = jump.gravity * jump.fall_gravity
    gaining = min(seconds, jump.max_fall_speed / gravity)
    return gravity * gaining**2 / 2 + jump.max_fall_speed * (seconds - gaining)


def speeds_for_jump(jump: JumpModel, high: float, far: float) -> dict[str, float]:
    """The rules for one full jump of so many tiles, at a run on level ground. Gravity stays."""
    speed = speed_for(jump, high * TILE + CLEARANCE)
    return {
        "jump_speed": round(speed - jump.gravity * jump.head_start, 1),
        "run_speed": round(far * TILE / seconds_aloft(jump, speed, 0.0), 1),
    }


@kernel
def seconds_to_travel(jump: JumpModel, tiles: int, run_up: float) -> float:
    """To run or to fall that far, with any slow jumps, each after a run-up of so many seconds."""
    speed = max(min(jump.run_speed, jump.max_fall_speed, FASTEST), 1.0)
    seconds = run_up + seconds_aloft(jump, jump.speed, 0.0)
    return tiles * TILE / speed + tiles / TILES_A_JUMP * beyond_brisk(seconds)


@kernel
def beyond_brisk(seconds: float) -> float:
    return min(max(seconds, BRISK), SLOWEST) - BRISK
