"""Random levels whose way goes up, down and back, for testing the bots. Not all can be won."""

import numpy as np


def winding_level(seed, pieces=True, jump=(3, 3)):
    """Storeys to cross in turn, with obstacles. `jump` is the largest, up and across."""
    random, (high, far) = np.random.default_rng(seed), jump
    storeys, width, height = random.integers(2, 5), random.integers(24, 48), 2 * high + 2
    grid = np.full((storeys * height + 1, width), ".")
    climbs, side = random.random() < 0.65, random.choice([-1, 1])
    floors = range(storeys * height, 0, -height)[:: 1 if climbs else -1]
    for number, floor in enumerate(floors):
        view = grid[:, ::side]  # this storey is crossed from its left to its right
        is_last, has_pits = number == storeys - 1, floor == storeys * height
        view[floor, view[floor] == "."] = "#"
        _furnish(view, floor, random, pieces, has_pits, high, far)
        if number == 0:
            view[floor - 1, 1] = "P"
        if is_last:
            view[floor - 1, -2] = "F"
            if pieces and random.random() < 0.4:
                _lock(grid, view, floors, random, height)
        elif climbs:
            _way_up(view, floor, height, random, pieces, high)
        else:
            view[floor, -3:] = " "
        side = -side
    return ["".join(row).replace(" ", ".") for row in grid]


def _furnish(view, floor, random, pieces, has_pits, high, far):
    kinds = ["wall", "ledge", "hill"] + ["pit"] * 2 * bool(has_pits)
    kinds += ["spikes", "beetle", "wasp", "checkpoint", "ferry"] * pieces
    column = 7
    while column < view.shape[1] - 14:
        kind, length = random.choice(kinds), random.integers(1, far + 1)
        cells = slice(column, column + length)
        if kind == "wall":
            view[floor - random.integers(1, high + 1) : floor, cells] = "#"
        elif kind == "ledge":
            view[floor - high - 1, cells] = "="
        elif kind == "hill":
            slopes = "/#\\" if view.strides[1] > 0 else "\\#/"
            view[floor - 1, column : column + 3], length = (
                list(slopes if pieces or far < 3 else "###"),
                3,
            )
        elif kind == "pit":
            view[floor, cells] = " "
        elif kind == "spikes":
            view[floor - 1, column : column + min(length, 2)] = "^"
        elif kind == "ferry":
            view[floor - 1, column : column + 7], length = "^", 7
            view[floor - 2, column : column + 7] = list("MM~~~~~")
        elif kind == "wasp":
            view[floor - 4 : floor, column] = list("w|||")
        else:
            view[floor - 1, column + 1], length = "b" if kind == "beetle" else "C", 3
        column += length + random.integers(3, 7)


def _way_up(view, floor, height, random, pieces, high):
    top, kind = (
        floor - height,
        random.choice(["ladder", "spring", "ledges", "lift", "stairs"] if pieces else ["stairs"]),
    )
    if kind == "ladder":
        view[top:floor, -2] = "H"
        return
    view[top, -4:] = " "
    if kind == "spring":
        view[floor - 1, -3:] = "#"
        view[floor - 2, -2] = "S"
    elif kind == "lift":
        view[top : floor - 1, -4], view[floor - 1, -4:-2] = "|", "M"
    else:
        for step, row in enumerate(range(floor - high, top, -high)[::-1]):
            cells = slice(-2, None) if step % 2 == 0 else slice(-6, -3)
            view[row, cells] = "-" if kind == "ledges" else "="
        view[top, -4] = "#" if high < 3 else " "


def _lock(grid, view, floors, random, height):
    """A door before the flag, and its key anywhere on the way, or behind where that arrives."""
    view[max(floors[-1] - height, 0) : floors[-1], -4] = "D"
    row = random.choice(floors) - 1
    grid[row, random.choice(np.flatnonzero((grid[row] == ".") & (grid[row + 1] == "#"))[3:-3])] = (
        "k"
    )
