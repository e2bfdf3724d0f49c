"""Checks a level's pieces, and turns them into the arrays that the kernels read."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.heap import Entry
from grovegym.engine.jit import compiled
from grovegym.engine.records import Array, Bytes, blank, dtype_of
from grovegym.games.leaf_leap import state
from grovegym.games.leaf_leap.careful_route import (
    CarefulDesk,
    Mark,
    can_be_followed,
    spread_carefully,
)
from grovegym.games.leaf_leap.extended.fitting import fit_pieces
from grovegym.games.leaf_leap.extended.observe import look_count
from grovegym.games.leaf_leap.flights import Flight
from grovegym.games.leaf_leap.route import Desk, plan_route, spread
from grovegym.platformer.layout import MAX_MOVERS, Layout, Mover, cell_error, joined_cells
from grovegym.platformer.pieces import (
    AIR,
    CHECKPOINT,
    DOOR,
    HANGING_SPIKES,
    HAZARDS,
    KEY,
    MAX_DOORS,
    MAX_KEYS,
    ONE_WAY,
    SPIKES,
    TILE_OF,
    is_floor,
)
from grovegym.platformer.terrain import TILE, cell_count

MAX_CORNERS = 64  # of one track
MAX_CHECKPOINTS = 1000


MOST_ROUTE_CELLS = 2**23  # in all errands together; a huge level's route leaves out later keys
FLIGHTS_A_CELL, MOST_FLIGHTS = 32, 2**22  # that the careful route has room for


def check_pieces(layout: Layout) -> None:
    for tile, limit, name in (
        (KEY, MAX_KEYS, "keys"),
        (CHECKPOINT, MAX_CHECKPOINTS, "checkpoints"),
    ):
        if len(cells := layout.cells_of(tile)) > limit:
            raise cell_error(cells[limit], f"more {name} than the limit of {limit:,}")
    for cell in layout.cells_of(CHECKPOINT):
        below = layout.tiles[cell.row :, cell.column].tolist()
        first = next((tile for tile in below if is_floor(tile) or tile in HAZARDS), None)
        if first in (None, DOOR, *HAZARDS):
            harms = {tile: piece.info.plural for piece, tile in TILE_OF.items()}
            what = "a pit" if first is None else "a door" if first == DOOR else harms[first]
            raise cell_error(
                cell, f"this checkpoint is over {what}; the hero needs a floor to return to"
            )
    if len(layout.movers) > MAX_MOVERS:
        reason = f"more moving platforms and wasps than the limit of {MAX_MOVERS:,}"
        raise cell_error(layout.movers[MAX_MOVERS].cell, reason)
    for mover in layout.movers:
        _check_track(layout, mover)


def _check_track(layout: Layout, mover: Mover) -> None:
    (column, row), width, _, track = mover
    if len(track) > MAX_CORNERS:
        raise cell_error(mover.cell, f"this track has more corners than the limit of {MAX_CORNERS}")
    if (0, 0) not in track or any(one == other for one, other in pairwise(track)):
        raise cell_error(mover.cell, "a track needs a corner at [0, 0], and none twice in a row")
    for across, down in track:
        if not (0 <= column + across <= layout.columns - width and 0 <= row + down < layout.rows):
            raise cell_error(mover.cell, "this track leads out of the level")


def numbered_tiles(layout: Layout) -> NDArray[np.int8]:
    """With a tile for each key and each door, and spikes that hang where they have no floor."""
    tiles = layout.tiles.copy()
    for number, (column, row) in enumerate(layout.cells_of(KEY)):
        tiles[row, column] = KEY - number
    for number, door in enumerate(joined_cells(layout.cells_of(DOOR))):
        if number == MAX_DOORS:
            raise cell_error(door[0], f"more doors than the limit of {MAX_DOORS}")
        tiles.T[*np.transpose(door)] = DOOR + number
    for column, row in layout.cells_of(SPIKES):
        below = tiles[row + 1, column] if row + 1 < layout.rows else AIR
        if row > 0 and tiles[row - 1, column] > AIR and below <= AIR and below != ONE_WAY:
            tiles[row, column] = HANGING_SPIKES
    return tiles


def array_lengths(
    columns: int, rows: int, keys: int, doors: int, has_pieces: bool
) -> dict[str, int]:
    """Of the arrays that `fit_pieces` and `plan_route` fill."""
    cells = cell_count(columns, rows)
    errands = max(min(min(keys, doors) + 1, MOST_ROUTE_CELLS // cells), 1)
    lengths = {"errands": errands, "route_left": errands * cells, "route_move": errands * cells}
    if has_pieces:
        lengths |= {
            "nearby": cells,
            "looks": look_count(columns, rows),
            "keys": keys,
            "doors": doors,
        }
    return lengths


def mover_arrays(movers: Sequence[Mover]) -> dict[str, Any]:
    """With what the level says of them. `fit_pieces` works out the rest."""
    records = np.zeros(len(movers), dtype_of(state.Mover))
    points = [(x + across, y + down) for (x, y), *_, track in movers for across, down in track]
    corners = np.zeros(len(points), dtype_of(state.Corner))
    if movers:
        corners["x"], corners["y"] = np.multiply(points, TILE).T
        records["corner_count"] = counts = [len(mover.track) for mover in movers]
        records["first_corner"] = np.cumsum(counts) - counts
        records["home_corner"] = [mover.track.index((0, 0)) for mover in movers]
        records["width"] = [mover.width * TILE for mover in movers]
        records["is_wasp"] = [mover.is_wasp for mover in movers]
    return {"movers": records, "corners": corners}


def finish_packing(shared: Bytes, layout: Layout) -> None:
    """Fills in the arrays of a level from a file."""
    cells = cell_count(layout.columns, layout.rows)
    survey = blank(state.Survey, cells)
    if not _finishing_loop()(shared, survey, blank(Entry, cells), blank(Flight, 1)):
        room = min(FLIGHTS_A_CELL * cells, MOST_FLIGHTS)
        scratch = blank(Entry, room), blank(Flight, room), np.zeros(room), blank(Mark, cells)
        _careful_loop()(shared, survey, *scratch)


@cache
def _finishing_loop() -> Callable[..., bool]:
    def finish_level(
        shared: Bytes, survey: Array[state.Survey], heap: Array[Entry], flights: Array[Flight]
    ) -> bool:
        """True if the rough route will do."""
        world = state.World(shared, shared)  # it reads and writes nothing of an env's own
        if len(world.nearby) > 0:
            fit_pieces(world)
        plan_route(world, Desk(survey, heap), spread)
        return can_be_followed(world, survey, flights[0])

    return compiled(finish_level)


@cache
def _careful_loop() -> Callable[..., None]:
    def plan_carefully(
        shared: Bytes,
        survey: Array[state.Survey],
        heap: Array[Entry],
        flights: Array[Flight],
        costs: Array[float],
        marks: Array[Mark],
    ) -> None:
        desk = CarefulDesk(survey, heap, flights, costs, marks)
        plan_route(state.World(shared, shared), desk, spread_carefully)

    return compiled(plan_carefully)
