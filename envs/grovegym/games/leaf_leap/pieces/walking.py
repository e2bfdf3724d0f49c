"""How the hero and beetles move among pieces: as `bodies` has it, with slopes and ledges."""

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.bodies import LANDED, SLACK, move_across, move_down
from grovegym.games.leaf_leap.pieces.ground import Ground, tile_in
from grovegym.games.leaf_leap.pieces.one_way import land_on_ledge
from grovegym.games.leaf_leap.pieces.slopes import cross_slopes, fall_among_slopes
from grovegym.games.leaf_leap.state import DT, Body


@inlined
def go_across(body: Body, dx: float, width: int, height: int, ground: Ground) -> bool:
    """True if a wall stopped it."""
    if ground.has_slopes:
        return cross_slopes(body, dx, width, height, ground)
    return move_across(body, dx, width, height, ground, tile_in)


@kernel
def go_down(body: Body, dy: float, width: int, height: int, ground: Ground, on_ledges: bool) -> int:
    """FREE, LANDED or BUMPED_HEAD. Unless `on_ledges`, it drops through one-way platforms."""
    y = body.y
    if ground.has_slopes:
        contact = fall_among_slopes(body, dy, width, height, ground)
    else:
        contact = move_down(body, dy, width, height, ground, tile_in)
    if dy > 0 and on_ledges and land_on_ledge(body, y, width, height, ground):
        return LANDED
    return contact


@inlined
def follow_ground(
    body: Body, walked: float, width: int, height: int, ground: Ground, on_ledges: bool
) -> bool:
    """A tick's fall; True if it lands. One that `walked` some px keeps to a downward slope."""
    if ground.has_slopes and 0 <= body.vy * DT < walked:
        y = body.y
        if go_down(body, walked + 2 * SLACK, width, height, ground, on_ledges) == LANDED:
            return True
        body.y = y
    return go_down(body, body.vy * DT, width, height, ground, on_ledges) == LANDED
