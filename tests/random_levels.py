"""Platformer levels that nobody designed, for property tests."""

import numpy as np

PIECES = "########==/\\/\\^^---HHHSkDDb*"
SLOPES = "##=/\\/\\"


def piece_rubble(random, rows=None, columns=None):
    """Scattered pieces, which make every odd corner that a designer could."""
    shape = rows or random.integers(5, 15), columns or random.integers(10, 30)
    kinds = [*"##", *random.choice(list(PIECES), random.integers(2, 12))]
    filled = random.random(shape) < random.uniform(0.04, 0.35)
    grid = np.where(filled, random.choice(kinds, shape), ".")
    for _ in range(random.integers(4)):  # ladders, doors and floors come in runs
        row, column, length = *random.integers(shape), random.integers(2, 7)
        if random.random() < 0.5:
            grid[row : row + length, column] = random.choice(list("HHD#"))
        else:
            grid[row, column : column + length] = random.choice(list("#-^"))
    for _ in range(random.integers(3)):
        row, column = random.integers(shape[0] - 1), random.integers(shape[1])
        grid[row : row + 2, column] = "C", "#"
    row, column = random.integers(shape[0] - 1), random.integers(4)
    grid[row : row + 2, column] = "P", random.choice(list("####-"))
    if random.random() < 0.85:
        grid[random.integers(shape[0]), random.integers(4, shape[1])] = "F"
    for row, column in np.argwhere(grid == "C"):
        if grid[row + 1, column] != "#":
            grid[row, column] = "."
    for limited in "kD":
        grid.flat[np.flatnonzero(grid == limited)[50:]] = "."
    movers = [_mover(random, *shape) for _ in range(random.integers(4))]
    return {"rows": ["".join(line) for line in grid], "movers": movers}


def cramped_level(random, pieces=PIECES):
    """A few cells, packed so tightly that every piece meets walls, ceilings and other pieces.

    With `SLOPES` as its pieces it has no movers, and Slope Runner can play it.
    """
    shape = random.integers(3, 8), random.integers(4, 10)
    kinds = [*"##", *random.choice(list(pieces), random.integers(2, 9))]
    filled = random.random(shape) < random.uniform(0.2, 0.6)
    grid = np.where(filled, random.choice(kinds, shape), ".")
    for row in (0, -1):
        if random.random() < 0.6:
            grid[row] = "#"
    for _ in range(random.integers(3) if "H" in pieces else 0):
        row, column = random.integers(shape[0] - 1), random.integers(shape[1])
        grid[row : row + 2, column] = random.choice(["C", "H"]), random.choice(list("#-H/\\"))
    start, flag = random.choice(shape[1], 2, replace=False)
    row = random.integers(shape[0] - 1)
    grid[row : row + 2, start] = "P", random.choice(list("####/\\"))
    grid[random.integers(shape[0]), flag] = "F"
    for row, column in np.argwhere(grid == "C"):
        if grid[row + 1, column] not in "#-H/\\":
            grid[row, column] = "."
    movers = [_mover(random, *shape) for _ in range(random.integers(3) if pieces != SLOPES else 0)]
    return {"rows": ["".join(line) for line in grid], "movers": movers}


def climbing_level(random):
    """Shelves, ladders and springs over a floor with holes, and a flag high up."""
    rows, columns = random.integers(9, 16), random.integers(12, 26)
    grid = np.full((rows, columns), ".")
    grid[-1] = "#"
    for _ in range(random.integers(3, 9)):
        row, column = random.integers(2, rows - 2), random.integers(columns)
        grid[row, column : column + random.integers(2, 9)] = random.choice(list("#--"))
    for _ in range(random.integers(3)):
        row, column = random.integers(2, rows - 3), random.integers(columns)
        grid[row : min(row + random.integers(4, 14), rows - 1), column] = "H"
    for _ in range(random.integers(3)):
        column = random.integers(columns)
        grid[-1, column : column + random.integers(1, 7)] = random.choice(list(".^"))
    floors = np.argwhere((grid[:-1] == ".") & np.isin(grid[1:], ["#", "-"]))  # from the top down
    start, flag = floors[-1 - random.integers(len(floors) // 3)], floors[random.integers(3)]
    grid[*random.permutation(floors)[: random.integers(3)].T] = "S"
    grid[*start], grid[*flag] = "P", "F"
    return {"rows": ["".join(line) for line in grid]}


def _mover(random, rows, columns):
    is_wasp = bool(random.random() < 0.3)
    width = 1 if is_wasp else int(random.integers(1, 4))
    corners = random.integers((columns - width + 1, rows), size=(random.integers(1, 4), 2))
    if (axis := random.integers(3)) < 2:
        corners[:, axis] = corners[0, axis]
    track = [*map(list, dict.fromkeys(map(tuple, (corners - corners[0]).tolist())))]
    return {"cell": corners[0].tolist(), "width": width, "is_wasp": is_wasp, "track": track}


def any_physics(random, ranges, chance=0.4):
    """Some of the rules, each anywhere in its range, on a logarithmic scale."""
    return {
        key: float(np.exp(random.uniform(*np.log(bounds))))
        for key, bounds in ranges.items()
        if random.random() < chance
    }


def any_moves(random, level):
    """Leaf Leap's further moves, and a goal of gems, which it scatters over the level if needed."""
    rules = {
        "air_jumps": int(random.choice([0, 0, 1, 1, 2, 4])),
        "wall_jump": bool(random.random() < 0.5),
    } | any_physics(random, {"fall_gravity": (0.05, 20)}, chance=0.5)
    if rules["wall_jump"]:
        rules |= any_physics(random, {"wall_slide_speed": (1, 3600)})
    if random.random() < 0.5:
        grid = np.array([list(row) for row in level["rows"]])
        grid[*random.permutation(np.argwhere(grid == "."))[: random.integers(1, 5)].T] = "*"
        level["rows"] = ["".join(line) for line in grid]
        if count := int((grid == "*").sum()):
            rules["gems_needed"] = int(random.integers(count)) or "all"
    return rules


LEAP_RANGES = {
    "gravity": (200, 20000),
    "run_speed": (40, 3600),
    "jump_speed": (100, 1500),
    "max_fall_speed": (50, 3600),
    "ground_acceleration": (500, 1e6),
    "air_acceleration": (500, 1e6),
    "coyote_time": (0.005, 2),
    "knock_up_speed": (50, 2000),
    "stomp_bounce": (0.2, 1),
    "beetle_speed": (5, 1200),
}
PIECE_RANGES = LEAP_RANGES | {
    "climb_speed": (30, 1200),
    "spring_speed": (200, 3600),
    "platform_speed": (20, 1200),
    "wasp_speed": (20, 1200),
}
RUNNER_RANGES = {
    "gravity": (50, 20000),
    "run_speed": (20, 480),
    "jump_speed": (50, 900),
    "max_fall_speed": (20, 900),
}
