"""A level as JSON-ready data. Unlike text, it keeps markers that share a cell or stand on top."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from grovegym.errors import InputError
from grovegym.platformer.layout import Cell, Layout, Mover
from grovegym.platformer.text import format_rows, parse_rows
from grovegym.settings import Settings

Place = tuple[int, int]  # column, row


class _MoverData(Settings):
    cell: Place
    width: int = Field(ge=1)
    is_wasp: bool
    track: list[Place]


class _LevelData(Settings):
    rows: list[str]
    start: Place | None = None  # each of these overrides the markers in `rows`
    flag: Place | None = None
    gems: list[Place] = []  # noqa: RUF012
    beetles: list[Place] = []  # noqa: RUF012
    movers: list[_MoverData] = []  # noqa: RUF012


def level_data(layout: Layout) -> dict[str, Any]:
    def listed(*cells: Cell) -> list[list[int]]:
        return [[int(cell.column), int(cell.row)] for cell in cells]

    movers = [
        mover._asdict() | {"cell": listed(mover.cell)[0], "track": listed(*mover.track)}
        for mover in layout.movers
    ]
    return {
        "rows": format_rows(Layout(layout.tiles)),
        "start": layout.start and listed(layout.start)[0],
        "flag": layout.flag and listed(layout.flag)[0],
        "gems": listed(*layout.gems),
        "beetles": listed(*layout.beetles),
    } | ({"movers": movers} if movers else {})


def read_level_data(values: Mapping[str, Any]) -> Layout:
    data = _LevelData.checked(values)
    written = parse_rows(data.rows)

    def cell(place: Place, top_row: int = 0) -> Cell:
        if not (0 <= place[0] < written.columns and top_row <= place[1] < written.rows):
            raise InputError(f"the marker at {list(place)} is outside the level")
        return Cell(*place)

    def mover(given: _MoverData) -> Mover:
        track = tuple(Cell(*corner) for corner in given.track)
        return Mover(cell(given.cell), given.width, given.is_wasp, track)

    return Layout(
        written.tiles,
        cell(data.start, top_row=-1) if data.start else written.start,
        cell(data.flag, top_row=-1) if data.flag else written.flag,
        tuple(map(cell, data.gems)) or written.gems,
        tuple(map(cell, data.beetles)) or written.beetles,
        tuple(map(mover, data.movers)) or written.movers,
    )
