"""Drafts a Grove Guard map: winding roads with clumps of rock, or a maze's broken walls."""

import math
from random import Random

from grovegym.games.grove_guard.rules.board_checks import Point, path_cells

WALKS = 300  # tried, for the one nearest to the length wanted
MOST_LANES = 7  # along a side; on a larger board they lie further apart
CELLS_PER_CLUMP = 30
FEWEST_TURNS = 6
CLUMPS = (
    ((0, 0), (1, 0)),
    ((0, 0), (0, 1)),
    ((0, 0), (1, 0), (0, 1)),
    ((0, 0), (1, 0), (1, 1)),
    ((0, 0), (1, 0), (0, 1), (1, 1)),
)
_STEPS = (1, 0), (0, 1), (-1, 0), (0, -1)

Board = tuple[list[list[Point]], list[Point]]  # each path's corners, and the rocks


def roads(random: Random, width: int, height: int, count: int) -> Board:
    """Winding roads, along lanes with grass between them. They may cross and share a stretch."""
    xs, ys = _lanes(random, width), _lanes(random, height)
    wanted = random.uniform(0.75, 1) * len(xs) * len(ys) / math.sqrt(count)
    chosen: list[list[Point]] = []

    def penalty(walk: list[Point]) -> float:
        shared = sum(3 * (walk[0] in (w[0], w[-1])) + len({*w} & {*walk}) / count for w in chosen)
        return abs(len(walk) - 2 - wanted) + _dullness(walk) + shared

    walks = [_walk(random, len(xs), len(ys)) for _ in range(WALKS)]
    for _ in range(count):
        chosen.append(min(walks, key=penalty))
    xs, ys = [*xs, width, -1], [*ys, height, -1]  # a step off the lanes leaves the board
    lines = [[(xs[x], ys[y]) for x, y in walk] for walk in chosen]
    paths = [[points[0], *_turns(points), points[-1]] for points in lines]
    taken, rocks = {cell for path in paths for cell in path_cells(path)}, set[Point]()
    free = {(x, y) for x in range(width) for y in range(height)} - taken
    clumps = width * height // CELLS_PER_CLUMP
    for _ in range(20 * clumps):
        left, top = random.randrange(width), random.randrange(height)
        clump = {(left + x, top + y) for x, y in random.choice(CLUMPS)}
        if clumps and clump <= free:
            rocks, clumps = rocks | clump, clumps - 1
            free -= {(x + dx, y + dy) for x, y in clump for dx in (-1, 0, 1) for dy in (-1, 0, 1)}
    return paths, sorted(rocks)


def maze(random: Random, width: int, height: int, count: int) -> Board:
    """Walls across the way, from alternate sides, for the player's towers to join up."""
    is_turned, from_top = random.random() < 0.5, random.random() < 0.5
    length, breadth = (height, width) if is_turned else (width, height)
    paths = [[(along, random.randrange(breadth)) for along in (-1, length)] for _ in range(count)]
    rocks = []
    for along in range(random.randint(1, 3), length - 1, random.randint(3, 4)):
        size = random.randint(breadth // 3, max(2 * breadth // 3, breadth // 3))
        rocks += [(along, n if from_top else breadth - 1 - n) for n in range(size)]
        from_top = not from_top
    if is_turned:
        *paths, rocks = ([(y, x) for x, y in points] for points in (*paths, rocks))
    return paths, sorted(rocks)


def plots(
    random: Random, width: int, height: int, board: Board, count: int, is_maze: bool
) -> list[Point]:
    """Up to `count` free cells: beside each road in turn, or anywhere in a maze."""
    paths, rocks = board
    lines = [set(path) if is_maze else path_cells(path) for path in paths]
    free = sorted({(x, y) for x in range(width) for y in range(height)}.difference(rocks, *lines))
    random.shuffle(free)
    chosen = []
    for number in range(min(count, len(free))):
        road = lines[number % len(lines)]
        beside = (at for at in free if any((at[0] + x, at[1] + y) in road for x, y in _STEPS))
        chosen.append(free[0] if is_maze else next(beside, free[0]))
        free.remove(chosen[-1])
    return sorted(chosen)


def _lanes(random: Random, side: int) -> list[int]:
    least, lanes = max(side // MOST_LANES, 2), [min(random.choice((1, 1, 2)), (side - 1) // 2)]
    while (lane := lanes[-1] + least + random.randint(0, 1)) < side - 1:
        lanes.append(lane)
    return lanes


def _walk(random: Random, columns: int, rows: int) -> list[Point]:
    """From lane to lane without crossing itself. Its first and last points are off the board."""

    def around(point: Point) -> list[Point]:
        return [(point[0] + x, point[1] + y) for x, y in _STEPS]

    def is_inside(point: Point) -> bool:
        return 0 <= point[0] < columns and 0 <= point[1] < rows

    x, y = random.randrange(columns), random.randrange(rows)
    walk = random.choice([[(-1, y), (0, y)], [(x, -1), (x, 0)], [(columns, y), (columns - 1, y)]])
    while onward := [each for each in around(walk[-1]) if is_inside(each) and each not in walk]:
        straight = (2 * walk[-1][0] - walk[-2][0], 2 * walk[-1][1] - walk[-2][1])
        walk.append(random.choices(onward, [2 if each == straight else 1 for each in onward])[0])
    while not (exits := [e for e in around(walk[-1]) if not is_inside(e) and e != walk[0]]):
        if len(walk) == 2:  # one straight lane is always there
            return [(x, 0) for x in range(-1, columns + 1)]
        walk.pop()
    return [*walk, random.choice(exits)]


def _turns(points: list[Point]) -> list[Point]:
    threes = zip(points, points[1:], points[2:], strict=False)
    return [at for before, at, after in threes if before[0] != after[0] and before[1] != after[1]]


def _dullness(walk: list[Point]) -> int:
    """A penalty for too few bends, and for an exit next to the entrance."""
    (x, y), (u, v) = walk[0], walk[-1]
    return 3 * (abs(x - u) + abs(y - v) < 3) + max(FEWEST_TURNS - len(_turns(walk)), 0)
