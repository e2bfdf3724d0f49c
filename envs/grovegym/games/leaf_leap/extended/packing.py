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
    CarefulScratch,
    Mark,
    can_be_followed,
    search_flights,
)
from grovegym.games.leaf_leap.extended import tick
from grovegym.games.leaf_leap.extended.fitting import fit_pieces
from grovegym.games.leaf_leap.extended.observe import tile_feature_count
from grovegym.games.leaf_leap.flights import Flight
from grovegym.games.leaf_leap.route import (
    LOCKED,
    UNLIKELY,
    Scratch,
    measure_ways,
    plan_route,
    search_cells,
)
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
    Piece,
    is_floor,
)
from grovegym.platformer.shortest_ways import plan_tour
from grovegym.platformer.terrain import TILE, cell_count

MAX_CORNERS = 64  # of one track
MAX_CHECKPOINTS = 1000


MOST_ROUTE_CELLS = 2**23  # in all subgoals together; a huge level's route leaves out later keys
MOST_GEM_CELLS, MOST_GEMS = 2**21, 200  # the same for the gems, which may be many more
MOST_CAREFUL_CELLS = 2**18  # for all the gems; about a second's work, past which they go roughly
FLIGHTS_A_CELL, MOST_FLIGHTS = 32, 2**22  # that the careful route has room for


def check_pieces(layout: Layout) -> None:
    for piece, limit in ((Piece.KEY, MAX_KEYS), (Piece.CHECKPOINT, MAX_CHECKPOINTS)):
        if len(cells := layout.cells_of(piece.info.tile)) > limit:
            raise cell_error(cells[limit], f"more {piece.info.plural} than the limit of {limit:,}")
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
    """Gives each key and door its own tile, and hangs spikes that have a ceiling and no floor."""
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
    columns: int, rows: int, keys: int, doors: int, has_pieces: bool, gems: int = 0
) -> dict[str, int]:
    """The lengths of the arrays that `fit_pieces` and `plan_route` fill."""
    cells = cell_count(columns, rows)
    subgoals = max(min(min(keys, doors) + 1, MOST_ROUTE_CELLS // cells), 1)
    subgoals += min(gems, _most_gems(cells))
    lengths = {"subgoals": subgoals, "route_left": subgoals * cells, "route_move": subgoals * cells}
    if has_pieces:
        lengths |= {"nearby": cells, "keys": keys, "doors": doors}
        lengths["tile_features"] = tile_feature_count(columns, rows)
    return lengths


def _most_gems(cells: int) -> int:
    """That a route can lead to."""
    return min(MOST_GEM_CELLS // cells, MOST_GEMS)


def mover_arrays(movers: Sequence[Mover]) -> dict[str, Any]:
    """The movers and their corners as records. `fit_pieces` fills in the other fields."""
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


def finish_packing(shared: Bytes, layout: Layout, gems_needed: int) -> None:
    """Fills in the arrays of a level from a file, and what its time limit allows for."""
    cells, level = cell_count(layout.columns, layout.rows), state.World(shared, shared).level
    survey, heap, flight = blank(state.Survey, cells), blank(Entry, cells), blank(Flight, 1)
    gems, tour_tiles = np.zeros(0, np.int64), 0
    is_plain = _finishing_loop()(shared, survey, heap, flight, gems, True)
    if gems_needed:  # their order depends on the pieces, which are fitted now
        gems, tour_tiles = _gems_in_order(shared, layout, gems_needed, Scratch(survey, heap))
        is_plain = _finishing_loop()(shared, survey, heap, flight, gems, False)
    if not is_plain and len(gems) * cells <= MOST_CAREFUL_CELLS:
        room = min(FLIGHTS_A_CELL * cells, MOST_FLIGHTS)
        scratch = blank(Entry, room), blank(Flight, room), np.zeros(room), blank(Mark, cells)
        _careful_loop()(shared, gems, survey, *scratch)
    crossings = level.subgoal_count - len(gems)  # one for each key, and one for the goal
    crossings += tour_tiles // max(level.journey.tiles, 1)
    level.journey.tiles *= crossings
    laps = max(crossings - 2, 1)  # the limit's margin covers the first few
    level.journey.ladder_tiles *= laps
    level.journey.waiting *= laps


def _gems_in_order(
    shared: Bytes, layout: Layout, needed: int, scratch: Scratch
) -> tuple[NDArray[np.int64], int]:
    """The gems that the route leads to, and the length in tiles of the way past them."""
    world = state.World(shared, shared)
    start = world.level.start_x / TILE, world.level.start_y / TILE
    offsets = np.array(sorted(layout.gems)) - start
    gems = np.argsort(np.hypot(*offsets.T), kind="stable")[: _most_gems(len(scratch.survey))]
    tiles = np.zeros((len(gems) + 1, len(gems) + 1))
    _measuring_loop()(shared, *scratch, gems, tiles)
    if layout.flag is None:
        tiles[:, -1] = 0  # the way ends at the last gem
    tour = plan_tour(tiles.clip(max=LOCKED), min(needed, len(gems)))
    legs = tiles[[-1, *tour], [*tour, -1]]
    return gems[tour], int((legs[legs < LOCKED] % UNLIKELY).sum())


@cache
def _measuring_loop() -> Callable[..., None]:
    def measure_gem_ways(
        shared: Bytes,
        survey: Array[state.Survey],
        heap: Array[Entry],
        gems: Array[int],
        tiles: NDArray[np.float64],
    ) -> None:
        measure_ways(state.World(shared, shared), Scratch(survey, heap), gems, tiles)

    return compiled(measure_gem_ways)


@cache
def _finishing_loop() -> Callable[..., bool]:
    def finish_level(
        shared: Bytes,
        survey: Array[state.Survey],
        heap: Array[Entry],
        flights: Array[Flight],
        gems: Array[int],
        fits_pieces: bool,
    ) -> bool:
        """True if the rough route will do."""
        world = state.World(shared, shared)  # it reads and writes nothing of an env's own
        if fits_pieces and len(world.nearby) > 0:
            fit_pieces(world)
        plan_route(world, Scratch(survey, heap), search_cells, gems)
        return can_be_followed(world, survey, flights[0])

    def sequel(shared: Bytes, survey: Any, heap: Any, flights: Any, gems: Any, fits: Any) -> None:
        world = state.World(shared, shared)
        tick.coast(world)
        tick.tick(world)

    return compiled(finish_level, sequel=sequel)


@cache
def _careful_loop() -> Callable[..., None]:
    def plan_carefully(
        shared: Bytes,
        gems: Array[int],
        survey: Array[state.Survey],
        heap: Array[Entry],
        flights: Array[Flight],
        costs: Array[float],
        marks: Array[Mark],
    ) -> None:
        scratch = CarefulScratch(survey, heap, flights, costs, marks)
        plan_route(state.World(shared, shared), scratch, search_flights, gems)

    return compiled(plan_carefully)
