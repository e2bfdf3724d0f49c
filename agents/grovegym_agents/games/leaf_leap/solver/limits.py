"""Bounds on the hero's flights, from the rules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.games.leaf_leap.hero import PIT_DEPTH
from grovegym.games.leaf_leap.state import DT, HERO_HEIGHT, HERO_WIDTH
from grovegym.platformer.pieces import SLOPES, SPRING
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.solver.reach import Arc, Limits


def limits_of(rules: Any, grid: NDArray[np.int8], has_movers: bool) -> Limits:
    gravity, has_slopes = rules.gravity, np.isin(grid, SLOPES).any()
    push = max(rules.jump_speed * rules.stomp_bounce, rules.knock_up_speed)
    throw = rules.spring_speed if (grid == SPRING).any() else 0
    # Gravity acts before the move, so the ticks lie on a parabola that starts slower.
    jump = max(rules.jump_speed - gravity * DT / 2, 0)
    if has_slopes:  # a slope keeps up with a hero that rises more slowly than it runs
        jump = max(jump, min(rules.run_speed, max(push, throw)))
    coyote = rules.coyote_time + DT
    dip = gravity * coyote * (coyote + DT) / 2
    rise, hang = jump**2 / (2 * gravity), coyote + jump / gravity + DT
    # A stomp or a bite leaves coyote time running, so a full jump can follow in mid-air.
    pushed = min(coyote, push / gravity)
    head_start = push * pushed - gravity * pushed**2 / 2
    bounce = max(head_start + rise, push**2 / (2 * gravity))
    if has_movers:  # a wasp can be touched from above its cell, and a platform lifts for a tick
        bounce += HERO_HEIGHT / 2 + rules.platform_speed * DT

    def arc(rise: float, speed: float) -> Arc:
        lift = rules.run_speed * DT * has_slopes  # by a slope that it brushes, once in each row
        return Arc((rise + lift) / (1 - lift / TILE), max(hang, speed / gravity + 2 * DT), dip)

    return Limits(
        gravity,
        rules.run_speed,
        rules.max_fall_speed,
        HERO_WIDTH / 2,
        HERO_HEIGHT / 2,
        step_up=0,
        deepest=PIT_DEPTH + HERO_HEIGHT / 2,
        jump=arc(rise, 0),
        bounce=arc(bounce, push),
        spring=arc(max(rise, throw**2 / (2 * gravity)), throw),
    )
