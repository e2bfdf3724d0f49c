"""`fall_gravity`: the hero falls under another gravity than it rises under. Beetles do not."""

from grovegym.engine.jit import inlined
from grovegym.games.leaf_leap.state import DT, Hero, Rules


@inlined
def add_fall_gravity(hero: Hero, rules: Rules) -> None:
    """Only the difference, since the move that follows adds ordinary gravity."""
    if hero.vy > 0:
        hero.vy += (rules.fall_gravity - 1) * rules.gravity * DT
