"""What a teacher's routes must know about Leaf Leap."""

from grovegym.engine.jit import inlined
from grovegym.games.leaf_leap.state import World
from grovegym_agents.learning.teaching.routes import Position


@inlined
def position(world: World) -> Position:
    hero, pieces = world.state.hero, world.state.pieces
    is_standing = hero.on_ground or pieces.is_climbing
    return Position(hero.x, hero.y, is_standing, pieces.keys_taken, world.state.gems_left)
