"""Beetles among pieces. They walk slopes and one-way platforms, and turn at spikes and springs.

A door is a wall to them even when it is open, so that the hero still never changes their course.
"""

import math

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.beetles import LOOK_AHEAD, cell_ahead, note_plain_floor
from grovegym.games.leaf_leap.bodies import SLACK, fall
from grovegym.games.leaf_leap.pieces.ground import (
    LONGEST_STEP,
    Ground,
    follow_ground,
    go_across,
    ground_around,
    highest_ground,
    is_ledge,
    tile_in,
)
from grovegym.games.leaf_leap.state import (
    BEETLE_HEIGHT,
    BEETLE_WIDTH,
    DT,
    Beetle,
    World,
    terrain_of,
)
from grovegym.platformer.pieces import AIR, FALLING, GROUND, RISING, SLOPES, SPIKES, SPRING
from grovegym.platformer.terrain import TILE, cell_of


@kernel
def step_among_pieces(world: World, beetle: Beetle, steps: bool) -> None:
    among_slopes = Ground(terrain_of(world), 0, True)
    if steps and beetle.is_on_slope and _steps_along_slope(beetle, among_slopes):
        return
    ground, has_landed = ground_around(world, beetle, 0), True
    if steps:
        x, y, vx, was_standing = beetle.x, beetle.y, beetle.vx, beetle.vy == 0
        fall(beetle, world.config.rules)
        if go_across(beetle, beetle.vx * DT, BEETLE_WIDTH, BEETLE_HEIGHT, ground):
            beetle.vx = -beetle.vx
        elif beetle.y == y:
            beetle.x = x + vx * DT  # rounded as in `patrol`, however many steps it took
        walked = abs(beetle.x - x) if was_standing else 0.0
        has_landed = follow_ground(beetle, walked, BEETLE_WIDTH, BEETLE_HEIGHT, ground, True)
        if not _can_go_on(beetle, ground):
            beetle.vx = -beetle.vx
        is_steady = has_landed and walked > 0 and beetle.vx == vx and world.config.shortcuts
        is_sloping = is_steady and abs(abs(beetle.y - y) - walked) < SLACK < walked <= LONGEST_STEP
        beetle.is_on_slope = is_sloping
    column, feet = cell_of(beetle.x + BEETLE_WIDTH / 2), beetle.y + BEETLE_HEIGHT
    row = cell_of(feet - SLACK)
    is_known = beetle.settled and beetle.plain_left - TILE < beetle.x < beetle.plain_right + TILE
    if not has_landed or feet != (row + 1) * TILE:
        beetle.plain_left = beetle.plain_right = math.inf  # no plain step until it is level again
    elif not is_known and _is_plain(ground, column, row):
        _survey_floor(world, beetle, ground, column, row)


@inlined
def _steps_along_slope(beetle: Beetle, ground: Ground) -> bool:
    """A shortcut: while it looks at the same cells as on its last step, it does the same."""
    dx = beetle.vx * DT
    x, feet, margin = beetle.x + dx, beetle.y + BEETLE_HEIGHT, abs(dx) + 2 * SLACK
    ahead = x + BEETLE_WIDTH + LOOK_AHEAD if dx > 0 else x - LOOK_AHEAD
    for edge in (x, x + BEETLE_WIDTH, ahead, beetle.y, feet, feet + LOOK_AHEAD):
        if cell_of(edge - margin) != cell_of(edge + margin):
            return False
    beetle.x = x
    beetle.y = highest_ground(ground, x, BEETLE_WIDTH, cell_of(feet), cell_of(feet)) - BEETLE_HEIGHT
    return True


@inlined
def _can_go_on(beetle: Beetle, ground: Ground) -> bool:
    (column, row), side = cell_ahead(beetle), 1 if beetle.vx > 0 else -1
    uphill, downhill = (RISING, FALLING) if side > 0 else (FALLING, RISING)
    body_row = cell_of(beetle.y + BEETLE_HEIGHT - SLACK)
    tile = tile_in(ground, column, row)
    if tile_in(ground, column, body_row) in (SPIKES, SPRING):
        return False
    if _is_level_floor(ground, column, row) or tile == downhill:
        return True
    if tile == uphill and (body_row == row or tile_in(ground, column - side, row) == downhill):
        return True
    if tile_in(ground, column, row - 1) == uphill:
        return True
    is_descending = tile_in(ground, column - side, row) == downhill
    below = tile_in(ground, column, row + 1)
    return is_descending and (below == downhill or _is_level_floor(ground, column, row + 1))


@inlined
def _is_level_floor(ground: Ground, column: int, row: int) -> bool:
    return tile_in(ground, column, row) >= GROUND or is_ledge(ground, column, row)


@inlined
def _is_plain(ground: Ground, column: int, row: int) -> bool:
    tile = tile_in(ground, column, row)
    return tile <= AIR and tile not in (SPIKES, SPRING) and _is_level_floor(ground, column, row + 1)


@kernel
def _survey_floor(world: World, beetle: Beetle, ground: Ground, column: int, row: int) -> None:
    """Notes the level floor that it is on, and once, all that slopes join to it."""
    left = right = column
    while _is_plain(ground, left - 1, row):
        left -= 1
    while _is_plain(ground, right + 1, row):
        right += 1
    note_plain_floor(world, beetle, left, right)
    if not beetle.settled:
        beetle.settled, beetle.top_row, beetle.bottom_row = True, row, row
        beetle.left = _end_of_patrol(beetle, ground, left, row, -1) * TILE
        beetle.right = (_end_of_patrol(beetle, ground, right, row, 1) + 1) * TILE


@kernel
def _end_of_patrol(beetle: Beetle, ground: Ground, column: int, row: int, side: int) -> int:
    """The last column that it could get to on that side. Notes the rows on the way."""
    uphill = RISING if side > 0 else FALLING
    while True:
        row -= tile_in(ground, column, row) == uphill
        tile = tile_in(ground, column + side, row)
        row += tile <= AIR and tile_in(ground, column + side, row + 1) in SLOPES
        is_slope = tile_in(ground, column + side, row) in SLOPES
        if not (is_slope or _is_plain(ground, column + side, row)):
            return column
        column += side
        beetle.top_row = min(beetle.top_row, row - 1)
        beetle.bottom_row = max(beetle.bottom_row, row)
