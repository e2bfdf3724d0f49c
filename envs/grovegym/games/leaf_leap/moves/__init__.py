"""The moves that the tutorial's hero lacks. Each also has its entry in `jump.py`."""

from grovegym.engine.jit import kernel
from grovegym.games.leaf_leap.moves import air_jump, fall_gravity, wall_jump
from grovegym.games.leaf_leap.state import World


@kernel
def use_moves(world: World) -> None:
    """After the ordinary jump, and before gravity. A press goes to a wall before an air jump."""
    hero, rules = world.state.hero, world.config.rules
    if not hero.on_ground and hero.vy == 0 and hero.y == hero.safe_y:
        return  # it has just been put down, and a press waits for the floor that it may be on
    wall_jump.jump_off_wall(world)
    air_jump.jump_in_air(world)
    fall_gravity.add_fall_gravity(hero, rules)
    wall_jump.slide_down_wall(hero, rules)
