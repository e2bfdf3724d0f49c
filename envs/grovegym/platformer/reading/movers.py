"""Moving platforms and wasps, and the lines and points that are their tracks."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from grovegym.platformer.layout import MAX_MOVERS, Cell, Mover
from grovegym.platformer.reading.board import Board, Found
from grovegym.platformer.reading.objects import air_cell
from grovegym.platformer.reading.sketch import Thing, check_count
from grovegym.platformer.reading.vocabulary import Piece, Source

USUAL_WIDTH = 3  # cells, of a platform that is drawn only as its track
THIN, LONG = 0.5, 4  # cells; a box that is this thin and this long is a track
TOUCH = 0.5  # cells


def place_movers(board: Board, movers: Sequence[Found], spare: Sequence[Thing]) -> set[Thing]:
    """`spare` are the objects that mean nothing else. Returns those that are tracks."""
    check_count(len(movers), MAX_MOVERS, "moving platforms and wasps")
    by_number = {thing.number: thing for thing in spare}
    lines = [thing for thing in spare if thing.form in ("line", "polygon")]
    used = set()
    for found in movers:
        thing, is_wasp = found.thing, found.meaning.piece == Piece.WASP
        linked = [by_number[link] for link in thing.links if link in by_number]
        if not linked:
            board.spend(10 * sum(len(line.points) for line in lines))
            named = [line for line in lines if line.name == thing.name != ""]
            touching = [line for line in named or lines if _nearest(line, thing)[0] <= TOUCH]
            linked = sorted(touching, key=lambda line: (line in used, _nearest(line, thing)[0]))
            linked += named * (len(named) == 1)
        used.update(linked[:1])
        mover = _mover(board, found, linked[0] if linked else None)
        stands_in = is_wasp and found.meaning.source == Source.VAGUE  # for a moving hazard
        if mover is None or (stands_in and len(mover.track) == 1):
            board.leave_out(thing)
            continue
        board.movers.append(mover)
        board.note_read(found)
        if len(mover.track) == 1 and not thing.is_ours:
            board.reading.assume(
                f"{found.meaning.label!r} stands still where it has no track. "
                "A polyline that starts on it is one."
            )
    return used


def _mover(board: Board, found: Found, track: Thing | None) -> Mover | None:
    thing, is_wasp, (rows, columns) = (
        found.thing,
        found.meaning.piece == Piece.WASP,
        board.tiles.shape,
    )
    low, high = thing.corners
    size, points = high - low, list(thing.points)
    is_bar = thing.form == "box" and min(size.real, size.imag) < THIN and abs(size) > LONG
    if is_wasp and thing.form == "box" and size.real > LONG * size.imag and size.real > LONG:
        is_bar, low, high = True, low + size.imag * 0.5j + 0.5, high - size.imag * 0.5j - 0.5
    if not track and (is_bar or thing.form in ("line", "polygon")):  # it is drawn as its track
        points = [low, high] if is_bar else _corners(thing)
        width, way = 1 if is_wasp else USUAL_WIDTH, [point - points[0] for point in points]
        cell: Cell | None = board.cell_of(
            points[0] + complex(0.5 - width / 2, 0.49 * (not is_wasp))
        )
    else:
        width = 1 if is_wasp else max(round(size.real), 1) if size.real else USUAL_WIDTH
        corner = complex(thing.middle.real - width / 2, low.imag)
        cell = air_cell(board, found)[0] if is_wasp else board.cell_of(corner + 0.5 + 0.49j)
        way = _way(thing, track)
    width = min(width, columns)
    if not (cell and -width < cell.column < columns and 0 <= cell.row < rows):
        return None

    def within(point: complex) -> Cell:
        column, row = round(point.real), round(point.imag)
        return Cell(min(max(column, 0), columns - width), min(max(row, 0), rows - 1))

    home = within(complex(*cell))
    stops = (within(complex(*home) + point) for point in way)
    corners = (Cell(stop.column - home.column, stop.row - home.row) for stop in stops)
    return Mover(home, width, is_wasp, tuple(corner for corner, _ in groupby(corners)))


def _way(thing: Thing, track: Thing | None) -> list[complex]:
    """From where it starts."""
    if track and track.form in ("line", "polygon"):
        points, (gap, index, point) = _corners(track), _nearest(track, thing)
        if gap > TOUCH:
            return [each - points[0] for each in points]
        low, high = thing.corners
        inside = [each for each in points if _gap(each, low, high) <= TOUCH]
        if inside:
            point = min(inside, key=lambda each: abs(each - thing.middle))
        else:
            points.insert(index + 1, point)
        return [each - point for each in points]
    low, high = thing.corners
    stops = [track.middle] if track else thing.stops
    across = [0 if low.real <= at.real <= high.real else (at - thing.middle).real for at in stops]
    level = thing.middle.imag if thing.stops else low.imag
    down = [0 if low.imag <= at.imag <= high.imag else at.imag - level for at in stops]
    return [0j, *map(complex, across, down)]


def _corners(line: Thing) -> list[complex]:
    return [*line.points, *line.points[: line.form == "polygon"]]


def _nearest(line: Thing, thing: Thing) -> tuple[float, int, complex]:
    """How near a line comes to a thing, on which of its stretches, and where."""
    found = [(_gap(line.points[0], *thing.corners), 0, line.points[0])]
    for index, (start, end) in enumerate(pairwise(_corners(line))):
        share = ((thing.middle - start) / ((end - start) or 1)).real
        point = start + (end - start) * min(max(share, 0), 1)
        found.append((_gap(point, *thing.corners), index, point))
    return min(found, key=lambda each: each[:2])


def _gap(point: complex, low: complex, high: complex) -> float:
    across = max(low.real - point.real, point.real - high.real)
    return max(across, low.imag - point.imag, point.imag - high.imag)
