"""Drafts a Grove Guard map: a winding road with clumps of rock, or a maze's broken walls."""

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

Board = tuple[list[Point], list[Point]]  # the path's corners, and the rocks


def road(random: Random, width: int, height: int) -> Board:
    """A winding road, along lanes with grass between them so that it never touches itself."""
    xs, ys = _lanes(random, width), _lanes(random, height)
    wanted = random.uniform(0.75, 1) * len(xs) * len(ys)
    walks = [_walk(random, len(xs), len(ys)) for _ in range(WALKS)]
    walk = min(walks, key=lambda each: abs(len(each) - 2 - wanted) + _dullness(each))
    xs, ys = [*xs, width, -1], [*ys, height, -1]  # a step off the lanes leaves the board
    points = [(xs[x], ys[y]) for x, y in walk]
    path = [points[0], *_turns(points), points[-1]]
    taken, rocks = path_cells(path), set[Point]()
    free = {(x, y) for x in range(width) for y in range(height)} - taken
    clumps = width * height // CELLS_PER_CLUMP
    for _ in range(20 * clumps):
        left, top = random.randrange(width), random.randrange(height)
        clump = {(left + x, top + y) for x, y in random.choice(CLUMPS)}
        if clumps and clump <= free:
            rocks, clumps = rocks | clump, clumps - 1
            free -= {(x + dx, y + dy) for x, y in clump for dx in (-1, 0, 1) for dy in (-1, 0, 1)}
    return path, sorted(rocks)


def maze(random: Random, width: int, height: int) -> Board:
    """Walls across the way, from alternate sides, for the player's towers to join up."""
    is_turned, from_top = random.random() < 0.5, random.random() < 0.5
    length, breadth = (height, width) if is_turned else (width, height)
    ends = [(-1, random.randrange(breadth)), (length, random.randrange(breadth))]
    rocks = []
    for along in range(random.randint(1, 3), length - 1, random.randint(3, 4)):
        size = random.randint(breadth // 3, max(2 * breadth // 3, breadth // 3))
        rocks += [(along, n if from_top else breadth - 1 - n) for n in range(size)]
        from_top = not from_top
    if is_turned:
        ends, rocks = ([(y, x) for x, y in points] for points in (ends, rocks))
    return ends, sorted(rocks)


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
