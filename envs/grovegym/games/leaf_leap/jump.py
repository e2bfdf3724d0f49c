"""How far Leaf Leap's hero gets. Whatever takes it further must be added here.

If `limits_of` falls short of any real flight, the solver's `impossible` is wrong.
"""

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import inlined
from grovegym.games.leaf_leap.state import DT, HERO_HEIGHT, HERO_WIDTH, PIT_DEPTH, Rules
from grovegym.platformer.jump import Arc, JumpModel, Limits, effective_speed, height_of
from grovegym.platformer.pieces import SLOPES, SPRING
from grovegym.platformer.terrain import TILE


@inlined
def jump_of(rules: Rules) -> JumpModel:
    return JumpModel(
        rules.jump_speed,
        rules.gravity,
        rules.max_fall_speed,
        rules.run_speed,
        -DT / 2,
        rules.coyote_time,
        float(HERO_WIDTH),
        rules.fall_gravity,
        rules.air_jumps,
        rules.wall_jump,
    )


def limits_of(rules: Rules, tiles: NDArray[np.int8], has_movers: bool) -> Limits:
    jump, gravity, has_slopes = jump_of(rules), rules.gravity, np.isin(tiles, SLOPES).any()
    push = max(rules.jump_speed * rules.stomp_bounce, rules.knock_up_speed)
    throw = rules.spring_speed if (tiles == SPRING).any() else 0
    speed = effective_speed(jump, jump.speed)
    if has_slopes:  # a slope keeps up with a hero that rises more slowly than it runs
        speed = max(speed, min(jump.run_speed, max(push, throw)))
    coyote = jump.coyote_time + DT
    dip = gravity * max(jump.fall_gravity, 1) * coyote * (coyote + DT) / 2
    rise, hang = height_of(jump, speed), coyote + speed / gravity + DT
    # A stomp or a bite leaves coyote time running, so a full jump can follow in mid-air.
    pushed = min(coyote, push / gravity)
    gained = push * pushed - gravity * pushed**2 / 2
    bounce = max(gained + rise, height_of(jump, push))
    if has_movers:  # a wasp can be touched from above its cell, and a platform lifts for a tick
        bounce += HERO_HEIGHT / 2 + rules.platform_speed * DT

    def arc(rise: float, speed: float, hang: float = hang) -> Arc:
        lift = rules.run_speed * DT * has_slopes  # by a slope that it brushes, once in each row
        late = DT * (jump.fall_gravity > 1)  # a fall's first tick has ordinary gravity
        hang = max(hang, speed / gravity + 2 * DT) + late
        return Arc((rise + lift) / (1 - lift / TILE), hang, dip)

    return Limits(
        jump,
        HERO_WIDTH / 2,
        HERO_HEIGHT / 2,
        step_up=0,
        deepest=PIT_DEPTH + HERO_HEIGHT / 2,
        jump=arc(rise, 0),
        bounce=arc(bounce, push),
        spring=arc(max(rise, height_of(jump, throw)), throw),
        air_jump=arc(rise, speed, hang=0),
    )
