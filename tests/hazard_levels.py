"""Random obstacle courses, and every way to take one hazard out of a level."""

import numpy as np

FLOOR = 8  # the row of the ground


def hazard_course(seed, columns=52):
    """Spikes, pits and enemies, close together, with ledges that offer other ways past them."""
    random = np.random.default_rng(seed)
    grid = np.full((FLOOR + 2, columns), ".")
    grid[FLOOR:], column = "#", 7
    while column < columns - 10:
        kind = random.choice(["spikes", "spikes", "sunken", "pit", "beetle", "wasp", "wall"])
        cells = slice(column, column + (length := random.integers(1, 4)))
        if kind == "spikes":
            grid[FLOOR - 1, cells] = "^"
        elif kind == "sunken":
            grid[FLOOR, cells] = "^"
        elif kind == "pit":
            grid[FLOOR:, cells] = "."
        elif kind == "beetle":
            grid[FLOOR - 1, column + 1] = "b"
        elif kind == "wasp":
            grid[FLOOR - 4 : FLOOR, column] = list("w|||")
        else:
            grid[FLOOR - random.integers(1, 3) : FLOOR, cells] = "#"
        if kind != "wasp" and random.random() < 0.35:
            left, row = column + random.integers(-2, 1), FLOOR - random.integers(3, 5)
            grid[row, left : left + random.integers(2, 6)] = random.choice(list("-="))
            grid[row - 1, left + 1] = random.choice(list("..^"))
        column += length + random.integers(2, 6)
    grid[FLOOR - 1, [2, -3]] = "P", "F"
    return ["".join(row) for row in grid]


def removals(rows):
    """Each hazard's cell, with the level without it. A pit is filled a column at a time."""
    grid = np.array([list(row) for row in rows])
    for row, column in np.argwhere(np.isin(grid, list("^bw"))).tolist():
        less = grid.copy()
        is_sunken = grid[row, column] == "^" and row == FLOOR
        less[row, column] = "#" if is_sunken else "."
        if grid[row, column] == "w":
            less[:, column][less[:, column] == "|"] = "."
        yield (column, row), ["".join(line) for line in less]
    for column in np.flatnonzero(grid[-1] == ".").tolist():
        less = grid.copy()
        less[FLOOR:, column] = "#"
        yield (column, FLOOR), ["".join(line) for line in less]


def move_course(seed, air_jumps=0, wall_jump=False, columns=56):
    """Cliffs, wide pits and chimneys that one jump cannot pass, with spikes here and there."""
    random = np.random.default_rng(seed)
    grid, floor, column = np.full((30, columns), "."), 27, 0
    kinds = ["cliff", "pit"] * bool(air_jumps) + ["chimney", "chimney"] * wall_jump
    while column < columns:
        grid[floor:, column : column + 7] = "#"
        if column == 0:
            grid[floor - 1, 1] = "P"
        elif column < columns - 16 and random.random() < 0.4:
            grid[floor - 1, column + 2] = "^"
        column += 7
        kind = random.choice(kinds) if column < columns - 12 and floor > 12 else "nothing"
        if kind == "pit":
            column += random.integers(6, 7 + air_jumps)
        elif kind == "cliff":
            floor -= random.integers(4, 5 + air_jumps)
        elif kind == "chimney":
            height = random.integers(6, 10)
            grid[floor - height - 1 : floor - 3, column - random.integers(3, 5)] = "#"
            floor -= height
    grid[floor - 1, -2] = "F"
    return ["".join(row) for row in grid]


def with_gems(rows, seed, count, flag=True):
    """Gems on and over the floors, no higher than a jump."""
    grid = np.array([list(row) for row in rows])
    is_floor = np.isin(grid, list("#=-"))
    over = np.roll(is_floor, -1, 0) | np.roll(is_floor, -2, 0) | np.roll(is_floor, -3, 0)
    places = np.argwhere(
        over[:FLOOR] & (grid[:FLOOR] == ".") & (np.roll(grid, -1, 0) != "^")[:FLOOR]
    )
    grid[*np.random.default_rng(seed).permutation(places)[:count].T] = "*"
    grid[grid == "F"] = "F" if flag else "."
    return ["".join(row) for row in grid]
