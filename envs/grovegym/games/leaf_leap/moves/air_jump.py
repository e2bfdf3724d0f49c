"""`air_jumps`: further jumps before landing, each as strong as the first."""

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.state import HERO_WIDTH, World
from grovegym.render.canvas import OBSERVATION, WHITE, Canvas, in_grey
from grovegym.render.shapes import diamond, rect

LEAF, LEAF_EDGE = in_grey(0xB6F23C, 235), 0x1F6B2E
MOST_SHOWN = 5


@inlined
def refill_air_jumps(world: World) -> None:
    """On whatever the hero lands on: a floor, a ladder, a spring or a beetle."""
    world.state.hero.air_jumps = world.config.rules.air_jumps


@inlined
def jump_in_air(world: World) -> None:
    """A press waits while the hero rises faster than a jump would, as off a spring."""
    hero, speed = world.state.hero, world.config.rules.jump_speed
    if hero.on_ground:
        refill_air_jumps(world)
    elif hero.jump_buffer > 0 and hero.air_jumps > 0 and hero.vy > -speed:
        hero.vy, hero.jump_buffer, world.state.pieces.is_thrown = -speed, 0.0, False
        hero.air_jumps -= 1


@kernel
def draw_air_jumps(world: World, canvas: Canvas) -> None:
    """A leaf over the hero's head for each that is left."""
    hero = world.state.hero
    count = min(world.config.rules.air_jumps if hero.on_ground else hero.air_jumps, MOST_SHOWN)
    for leaf in range(count):
        across = leaf - (count - 1) / 2
        x = hero.x + HERO_WIDTH / 2
        if canvas.purpose == OBSERVATION:
            rect(canvas, x + 14 * across - 4, hero.y - 14, 8.0, 8.0, WHITE)
        else:
            diamond(canvas, x + 9 * across, hero.y - 10, 5.0, 7.0, LEAF_EDGE)
            diamond(canvas, x + 9 * across, hero.y - 10, 3.5, 5.0, LEAF)
