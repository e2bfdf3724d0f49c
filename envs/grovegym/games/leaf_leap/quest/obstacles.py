"""Generates the obstacle in the middle of a quest's room, with its enemies and gems.

Each can be crossed both ways under the `classic` preset, where a jump rises 3.6 tiles and clears
a gap of 4, given 5 rows of air. `world.state.number` is the difficulty. `chance(world, a, b)` is
true with a probability that runs from a at the easiest to b at the hardest, clipped to [0, 1].
"""

from typing import NamedTuple

from grovegym.engine.jit import kernel
from grovegym.games.leaf_leap.quest.building import (
    add_beetle,
    add_gem,
    add_mover,
    chance,
    fill,
    is_air,
    is_free,
    roll,
)
from grovegym.games.leaf_leap.state import World, terrain_of
from grovegym.platformer import pieces as tiles
from grovegym.platformer.terrain import TILE, tile_at

KINDS = 8
HILL, TERRACES, PITS, HALL, WALL, BRIDGE, FERRY, TUNNEL = range(KINDS)
FIRST_DIFFICULTY = (1, 1, 1, 2, 3, 4, 6, 9)  # at which each kind appears
JUMP_ROOM = 5  # rows of air


class Span(NamedTuple):
    """The part of the room to build in, in tiles. Rows count downwards."""

    left: int
    width: int
    floor: int  # the top row of solid ground
    height: int  # rows of air above it


@kernel
def build_obstacle(world: World, span: Span) -> None:
    kind = roll(world, 0, KINDS - 1)
    while world.state.number < FIRST_DIFFICULTY[kind] or (
        kind <= TERRACES and chance(world, 0, 0.7)
    ):
        kind = roll(world, 0, KINDS - 1)
    if kind == HILL:
        _hill(world, span)
    elif kind == TERRACES:
        _terraces(world, span)
    elif kind in (PITS, BRIDGE):
        _stepping_stones(world, span, kind == BRIDGE)
    elif kind == HALL:
        _hall(world, span)
    elif kind == WALL:
        _wall(world, span)
    elif kind == FERRY:
        _ferry(world, span)
    else:
        _tunnel(world, span)
    if kind != FERRY and kind != TUNNEL and world.state.number > 2:
        for _ in range(int(chance(world, 0.15, 0.9)) + int(chance(world, -0.3, 0.6))):
            _wasp(world, span)
    _scatter_gems(world, span)


@kernel
def _hill(world: World, span: Span) -> None:
    rise = roll(world, 1, min(2, (span.width - 2) // 2))
    width = roll(world, 2 * rise + 2, span.width)
    left = span.left + roll(world, 0, span.width - width)
    for step in range(rise):
        row = span.floor - 1 - step
        fill(world, left + step, width - 2 * step, row, 1, tiles.GROUND)
        fill(world, left + step, 1, row, 1, tiles.RISING)
        fill(world, left + width - 1 - step, 1, row, 1, tiles.FALLING)
    if chance(world, -0.4, 1.2):
        add_beetle(world, left + width // 2, span.floor - rise - 1)


@kernel
def _terraces(world: World, span: Span) -> None:
    column, end, rise = span.left, span.left + span.width, 0
    tile = tiles.BRICK if chance(world, 0.4, 0.4) else tiles.GROUND
    while column < end:
        width = min(roll(world, 2, 4), end - column)
        earlier, most = rise, min(rise + 2, span.height - 3, 3)
        rise = roll(world, 0, most - 1)
        rise += rise >= earlier  # never the same height twice in a row
        fill(world, column, width, span.floor - rise, rise, tile)
        if width >= 3 and (rise > 0 or column + width < end) and chance(world, 0.2, 0.9):
            add_beetle(world, column + 1, span.floor - rise - 1)
        column += width


@kernel
def _stepping_stones(world: World, span: Span, are_planks: bool) -> None:
    """Pillars or planks among spikes. The wider a gap, the less its sides differ in height."""
    column, end, rise = span.left, span.left + span.width, 0
    while column < end:
        gap = roll(world, 1, 2) + int(chance(world, 0.1, 0.9) and rise <= 1)
        gap = min(gap, end - column)
        fill(world, column, gap, span.floor, 1, tiles.SPIKES)
        width = min(roll(world, 1, 2) + int(chance(world, 0.9, 0.0)), end - column - gap)
        most = min(span.height - JUMP_ROOM + 1, 2 if gap <= 2 else 1)
        column, rise = column + gap, roll(world, int(are_planks), most)
        if are_planks:
            fill(world, column, width, span.floor, 1, tiles.SPIKES)
            fill(world, column, width, span.floor - rise, 1, tiles.ONE_WAY)
        else:
            fill(world, column, width, span.floor - rise, rise, tiles.GROUND)
        column += width


@kernel
def _hall(world: World, span: Span) -> None:
    """Beetles between two kerbs, and a ledge to dodge them on."""
    for kerb in (span.left, span.left + span.width - 1):
        fill(world, kerb, 1, span.floor - 1, 1, tiles.BRICK)
    width = roll(world, 1, span.width - 4)
    left = span.left + roll(world, 2, span.width - width - 2)
    tile = tiles.BRICK if chance(world, 0.5, 0.5) else tiles.ONE_WAY
    fill(world, left, width, span.floor - 3, 1, tile)
    add_beetle(world, span.left + 1, span.floor - 1)
    if chance(world, 0.2, 1.0):
        add_beetle(world, span.left + span.width - 2, span.floor - 1)


@kernel
def _wall(world: World, span: Span) -> None:
    """A brick wall, with a ledge on each side to climb it by."""
    width, rise = roll(world, 1, span.width - 4), span.height - 2
    left = span.left + roll(world, 2, span.width - width - 2)
    fill(world, left, width, span.floor - rise, rise, tiles.BRICK)
    for side in (left - 2, left + width):
        fill(world, side, 2, span.floor - roll(world, 2, min(rise - 1, 3)), 1, tiles.ONE_WAY)
        if chance(world, 0.3, 1.0):
            fill(world, side, 2, span.floor, 1, tiles.SPIKES)


@kernel
def _ferry(world: World, span: Span) -> None:
    """A moving platform across a floor of spikes."""
    width = 2 if chance(world, 0.2, 1.0) else 3
    fill(world, span.left, span.width, span.floor, 1, tiles.SPIKES)
    add_mover(world, span.left, span.floor - 1, width, False, span.width - width, 0)


@kernel
def _tunnel(world: World, span: Span) -> None:
    """A low roof over one-tile spike pits. Spikes may hang above a pit, to force a short hop."""
    fill(world, span.left, span.width, span.floor - span.height, span.height - 4, tiles.GROUND)
    for hole in range(span.left + roll(world, 1, 2), span.left + span.width - 1, roll(world, 3, 5)):
        fill(world, hole, 1, span.floor, 1, tiles.SPIKES)
        if chance(world, 0.3, 1.0):
            fill(world, hole - 1, 3, span.floor - 4, 1, tiles.HANGING_SPIKES)


@kernel
def _wasp(world: World, span: Span) -> None:
    """Adds a wasp that flies up and down, if it fits and leaves the hero room to wait beside it."""
    column, top = span.left + roll(world, 0, span.width - 1), span.floor - span.height
    for index in range(world.level.mover_count):
        mover = world.movers[index]
        if abs(mover.left / TILE - column) < 3 and abs(mover.top / TILE - top) < 2:
            return
    row = top
    while row < span.floor and is_free(world, column, row):
        row += 1
    if row - top >= 4:
        add_mover(world, column, row - 1, 1, True, 0, row - 1 - top)


@kernel
def _scatter_gems(world: World, span: Span) -> None:
    """A line of gems that follows the ground, and arches over spikes."""
    if chance(world, 0.35, 0.35):
        return
    for column in range(span.left + roll(world, 0, 1), span.left + span.width, 2):
        row = span.floor - span.height
        while row < span.floor - 1 and not is_air(world, column, row):
            row += 1
        while is_air(world, column, row + 1):
            row += 1
        is_over_spikes = tile_at(terrain_of(world), column, row + 1) == tiles.SPIKES
        if row - 1 - is_over_spikes >= span.floor - span.height:
            add_gem(world, column, row - 1 - is_over_spikes)
