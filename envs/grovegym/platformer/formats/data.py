"""A level as JSON-ready data. Unlike text, it keeps markers that share a cell or stand on top."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import Field

from grovegym.errors import InputError
from grovegym.platformer.layout import Cell, Layout, Mover
from grovegym.platformer.pieces import AIR
from grovegym.platformer.text import LEGEND, format_rows, parse_rows
from grovegym.settings import Settings

Place = tuple[int, int]  # column, row


class _MoverData(Settings):
    cell: Place
    width: int = Field(ge=1)
    is_wasp: bool
    track: list[Place]


class _LevelData(Settings):
    """The other keys add to what the rows show. A start or a flag in the rows comes first."""

    rows: list[str]
    start: Place | None = None
    flag: Place | None = None
    gems: list[Place] = []  # noqa: RUF012
    beetles: list[Place] = []  # noqa: RUF012
    movers: list[_MoverData] = []  # noqa: RUF012
    mover_order: list[Place] = []  # noqa: RUF012  # of equally near movers, features list the first
    collect_all: bool = False
    rules: dict[str, Any] = {}  # noqa: RUF012


def level_data(layout: Layout) -> dict[str, Any]:
    """The level with only its tiles in `rows`, and all else under other keys."""
    movers = [
        mover._asdict() | {"cell": _listed(mover.cell)[0], "track": _listed(*mover.track)}
        for mover in layout.movers
    ]
    level = {"rows": format_rows(Layout(layout.tiles)), **_markers(layout), **_own_rules(layout)}
    return level | ({"movers": movers} if movers else {})


def editable_level(layout: Layout) -> dict[str, Any]:
    """The level with all that text can hold in `rows`, and other keys only for the rest."""
    taken = {Cell(x + n, y) for (x, y), width, *_ in layout.movers for n in range(width)}

    def fits(cell: Cell | None) -> bool:
        if not cell or cell.row < 0 or cell in taken or layout.tiles[cell.row, cell.column] != AIR:
            return False
        taken.add(cell)
        return True

    shown, hidden = dict[str, Any](), dict[str, Any]()
    for name, cell in (("start", layout.start), ("flag", layout.flag)):
        (shown if fits(cell) else hidden)[name] = cell
    for name, cells in (("gems", layout.gems), ("beetles", layout.beetles)):
        shown[name], hidden[name] = [], []
        for cell in cells:
            (shown if fits(cell) else hidden)[name].append(cell)
    more = {key: value for key, value in _markers(Layout(layout.tiles, **hidden)).items() if value}
    drawn = Layout(layout.tiles, **shown, movers=layout.movers)
    rows = format_rows(drawn)
    if layout.movers and (read := _movers_in(rows, layout)) != layout.movers:
        cells = tuple(mover.cell for mover in layout.movers)
        if sorted(read) == sorted(layout.movers):
            more["mover_order"] = _listed(*cells)
        else:
            rows = format_rows(replace(drawn, movers=()))
            more["movers"] = level_data(layout)["movers"]
    return {"rows": rows, **more, **_own_rules(layout)}


def read_level_data(values: Mapping[str, Any], offered: str = LEGEND) -> Layout:
    """`offered` is as for `parse_rows`."""
    data = _LevelData.checked(values)
    written = parse_rows(data.rows, offered)

    def cell(place: Place, top_row: int = 0) -> Cell:
        if not (0 <= place[0] < written.columns and top_row <= place[1] < written.rows):
            raise InputError(f"the marker at {list(place)} is outside the level")
        return Cell(*place)

    def mover(given: _MoverData) -> Mover:
        track = tuple(Cell(*corner) for corner in given.track)
        return Mover(cell(given.cell), given.width, given.is_wasp, track)

    ranks = {place: rank for rank, place in enumerate(data.mover_order)}
    movers = (*written.movers, *map(mover, data.movers))
    return Layout(
        written.tiles,
        written.start or (data.start and cell(data.start, top_row=-1)),
        written.flag or (data.flag and cell(data.flag, top_row=-1)),
        (*written.gems, *map(cell, data.gems)),
        (*written.beetles, *map(cell, data.beetles)),
        tuple(sorted(movers, key=lambda each: ranks.get(each.cell, len(ranks)))),
        data.collect_all,
        data.rules,
    )


def _movers_in(rows: list[str], layout: Layout) -> tuple[Mover, ...]:
    """Those that these rows give, or none if they hide some of the layout's tiles."""
    try:
        read = parse_rows(rows)
    except InputError:  # such as a track that something cuts in two
        return ()
    return read.movers if (read.tiles == layout.tiles).all() else ()


def _own_rules(layout: Layout) -> dict[str, Any]:
    """Nothing for most levels, whose data so stays as older versions wrote it."""
    own = {"collect_all": layout.collect_all, "rules": dict(layout.rules)}
    return {key: value for key, value in own.items() if value}


def _markers(layout: Layout) -> dict[str, Any]:
    return {
        "start": layout.start and _listed(layout.start)[0],
        "flag": layout.flag and _listed(layout.flag)[0],
        "gems": _listed(*layout.gems),
        "beetles": _listed(*layout.beetles),
    }


def _listed(*cells: Cell) -> list[list[int]]:
    return [[int(cell.column), int(cell.row)] for cell in cells]
