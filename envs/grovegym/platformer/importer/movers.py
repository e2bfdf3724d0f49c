"""Moving platforms and wasps, and the lines and points that are their tracks."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from grovegym.platformer.importer.board import Board, Classified
from grovegym.platformer.importer.objects import air_cell
from grovegym.platformer.importer.raw_map import MapObject, check_count
from grovegym.platformer.importer.vocabulary import Source
from grovegym.platformer.layout import MAX_MOVERS, Cell, Mover
from grovegym.platformer.pieces import Piece

USUAL_WIDTH = 3  # cells, of a platform that is drawn only as its track
THIN, LONG = 0.5, 4  # cells; a box that is this thin and this long is a track
TOUCH = 0.5  # cells


def place_movers(
    board: Board, movers: Sequence[Classified], unclassified: Sequence[MapObject]
) -> set[MapObject]:
    """Adds moving platforms and wasps. Returns the unclassified objects that are their tracks."""
    check_count(len(movers), MAX_MOVERS, "moving platforms and wasps")
    by_number = {obj.number: obj for obj in unclassified}
    lines = [obj for obj in unclassified if obj.form in ("line", "polygon")]
    used = set()
    for found in movers:
        obj, is_wasp = found.obj, found.meaning.piece == Piece.WASP
        linked = [by_number[link] for link in obj.links if link in by_number]
        if not linked:
            board.charge(10 * sum(len(line.points) for line in lines))
            named = [line for line in lines if line.name == obj.name != ""]
            touching = [line for line in named or lines if _nearest(line, obj)[0] <= TOUCH]
            linked = sorted(touching, key=lambda line: (line in used, _nearest(line, obj)[0]))
            linked += named if len(named) == 1 else []
        used.update(linked[:1])
        mover = _mover(board, found, linked[0] if linked else None)
        stands_in = is_wasp and found.meaning.source == Source.VAGUE  # for a moving hazard
        if mover is None or (stands_in and len(mover.track) == 1):
            board.leave_out(obj)
            continue
        board.movers.append(mover)
        board.note_read(found)
        if len(mover.track) == 1 and not obj.is_ours:
            board.reading.assume(
                f"{found.meaning.label!r} stands still where it has no track. "
                "A polyline that starts on it is one."
            )
    return used


def _mover(board: Board, found: Classified, track: MapObject | None) -> Mover | None:
    obj, is_wasp = found.obj, found.meaning.piece == Piece.WASP
    rows, columns = board.tiles.shape
    low, high = obj.corners
    size, points = high - low, list(obj.points)
    is_bar = obj.form == "box" and min(size.real, size.imag) < THIN and abs(size) > LONG
    if is_wasp and obj.form == "box" and size.real > LONG * size.imag and size.real > LONG:
        is_bar, low, high = True, low + size.imag * 0.5j + 0.5, high - size.imag * 0.5j - 0.5
    if not track and (is_bar or obj.form in ("line", "polygon")):  # it is drawn as its track
        points = [low, high] if is_bar else _corners(obj)
        width, way = 1 if is_wasp else USUAL_WIDTH, [point - points[0] for point in points]
        cell: Cell | None = board.cell_of(
            points[0] + complex(0.5 - width / 2, 0.49 * (not is_wasp))
        )
    else:
        width = 1 if is_wasp else max(round(size.real), 1) if size.real else USUAL_WIDTH
        corner = complex(obj.middle.real - width / 2, low.imag)
        cell = air_cell(board, found)[0] if is_wasp else board.cell_of(corner + 0.5 + 0.49j)
        way = _track_offsets(obj, track)
    width = min(width, columns)
    if not (cell and -width < cell.column < columns and 0 <= cell.row < rows):
        return None

    def within(point: complex) -> Cell:
        column, row = round(point.real), round(point.imag)
        return Cell(min(max(column, 0), columns - width), min(max(row, 0), rows - 1))

    home = within(complex(*cell))
    waypoints = (within(complex(*home) + point) for point in way)
    corners = (Cell(stop.column - home.column, stop.row - home.row) for stop in waypoints)
    return Mover(home, width, is_wasp, tuple(corner for corner, _ in groupby(corners)))


def _track_offsets(obj: MapObject, track: MapObject | None) -> list[complex]:
    """The corners of a mover's track, relative to where the mover starts."""
    if track and track.form in ("line", "polygon"):
        points, (gap, index, point) = _corners(track), _nearest(track, obj)
        if gap > TOUCH:
            return [each - points[0] for each in points]
        low, high = obj.corners
        inside = [each for each in points if _gap(each, low, high) <= TOUCH]
        if inside:
            point = min(inside, key=lambda each: abs(each - obj.middle))
        else:
            points.insert(index + 1, point)
        return [each - point for each in points]
    low, high = obj.corners
    waypoints = [track.middle] if track else obj.waypoints
    across = [0 if low.real <= at.real <= high.real else (at - obj.middle).real for at in waypoints]
    level = obj.middle.imag if obj.waypoints else low.imag
    down = [0 if low.imag <= at.imag <= high.imag else at.imag - level for at in waypoints]
    return [0j, *map(complex, across, down)]


def _corners(line: MapObject) -> list[complex]:
    return [*line.points, line.points[0]] if line.form == "polygon" else [*line.points]


def _nearest(line: MapObject, obj: MapObject) -> tuple[float, int, complex]:
    """A line's distance from an object, with the index of its nearest segment and the point."""
    found = [(_gap(line.points[0], *obj.corners), 0, line.points[0])]
    for index, (start, end) in enumerate(pairwise(_corners(line))):
        share = ((obj.middle - start) / ((end - start) or 1)).real
        point = start + (end - start) * min(max(share, 0), 1)
        found.append((_gap(point, *obj.corners), index, point))
    return min(found, key=lambda each: each[:2])


def _gap(point: complex, low: complex, high: complex) -> float:
    across = max(low.real - point.real, point.real - high.real)
    return max(across, low.imag - point.imag, point.imag - high.imag)
