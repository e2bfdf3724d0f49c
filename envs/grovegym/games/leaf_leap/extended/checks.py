"""Refuses pieces that cannot be played, with the cell and the cause."""

from itertools import pairwise

from grovegym.games.leaf_leap.pieces.checkpoints import is_floor
from grovegym.games.leaf_leap.pieces.doors import MAX_KEYS
from grovegym.platformer.layout import (
    CHECKPOINT,
    DOOR,
    KEY,
    MAX_MOVERS,
    SPIKES,
    Layout,
    Mover,
    cell_error,
)

MAX_CORNERS = 64  # of one track
MAX_CHECKPOINTS = 1000


def check_pieces(layout: Layout) -> None:
    for tile, limit, name in (
        (KEY, MAX_KEYS, "keys"),
        (CHECKPOINT, MAX_CHECKPOINTS, "checkpoints"),
    ):
        if len(cells := layout.cells_of(tile)) > limit:
            raise cell_error(cells[limit], f"more {name} than the limit of {limit:,}")
    for cell in layout.cells_of(CHECKPOINT):
        below = layout.tiles[cell.row :, cell.column].tolist()
        first = next((tile for tile in below if is_floor(tile) or tile == SPIKES), None)
        if first in (None, SPIKES, DOOR):
            what = {None: "a pit", SPIKES: "spikes", DOOR: "a door"}[first]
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
