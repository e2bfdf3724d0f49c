"""A rough way through a level from a file, for the shaped reward and the extended features.

It goes from cell to cell. It rises only within a jump of something to jump from, and crosses open
air only near a floor. Any other move is allowed at a high price, so that there is always a way.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.games.leaf_leap.extended.packing import swept
from grovegym.games.leaf_leap.rules import LeafLeapRules
from grovegym.games.leaf_leap.state import NONE
from grovegym.platformer import layout as kinds
from grovegym.platformer.layout import DOOR, KEY, Cell, Layout
from grovegym.platformer.shortest_ways import (
    DOWNWARDS,
    MOVES,
    UPWARDS,
    Costs,
    Distances,
    after_move,
    backwards,
    distances_to,
)
from grovegym.platformer.terrain import TILE, place_in_border, with_border

# In tiles of running.
IN_THE_AIR, UNLIKELY, BLOCKED = 0.25, 8.0, 40.0
LOCKED, OUT_OF_THE_QUESTION = 1e6, 1e9  # while planning, a door counts for more than any detour
MOST_CELLS = 2**23  # in all the errands together; a huge level's route leaves out its later keys

Mask = NDArray[np.bool_]


class Errand(NamedTuple):
    key: int  # to fetch, or NONE for the goal
    doors: frozenset[int]  # that are open by its end


class Route:
    """Its arrays are [column, row], with the border that the tiles have in kernels."""

    def __init__(
        self, layout: Layout, tiles: NDArray[np.int8], rules: LeafLeapRules, goals: Mask
    ) -> None:
        """`tiles` are the numbered ones. They and `goals` are [row, column]."""
        self._tiles = with_border(tiles, kinds.AIR, kinds.GROUND)
        self._is_open = (self._tiles < kinds.GROUND) | (self._tiles >= DOOR)
        self._is_open &= ~np.isin(self._tiles, (kinds.SPIKES, kinds.HANGING_SPIKES))
        self._is_open[:, place_in_border(0, layout.rows)[1] :] = False
        self._goals = with_border(goals, False, False)
        rafts = swept(layout, [mover for mover in layout.movers if not mover.is_wasp])
        self._survey(with_border(rafts, False, False), rules)

    def plan(self, start: Cell) -> list[Errand]:
        """The nearest key that it can get to, until those are enough for the doors on the way."""
        place, keys, held = place_in_border(*start), self._keys(), 0
        errands: list[Errand] = []
        opened: frozenset[int] = frozenset()
        while self._tiles.max() >= DOOR:
            costs = backwards(self._costs(OUT_OF_THE_QUESTION, OUT_OF_THE_QUESTION, LOCKED, opened))
            distances = distances_to(self._only(place), costs)
            goal = np.unravel_index(
                np.where(self._goals, distances, np.inf).argmin(), distances.shape
            )
            doors = self._doors_between(goal, distances, costs) - opened
            ways = [
                (key, self._doors_between(keys[key], distances, costs) - opened)
                for key in sorted(keys, key=lambda key: distances[keys[key]])[:1]
            ]
            has_room = (len(errands) + 2) * distances.size <= MOST_CELLS
            if len(doors) <= held or not (ways and has_room) or len(ways[0][1]) > held:
                opened |= doors
                break
            key, doors = ways[0]
            place, held, opened = keys.pop(key), held + 1 - len(doors), opened | doors
            errands.append(Errand(key, opened))
        return [*errands, Errand(NONE, opened)]

    def arrays(self, errands: list[Errand]) -> dict[str, Any]:
        left, moves = [], []
        for key, doors in errands:
            costs = self._costs(UNLIKELY, BLOCKED, BLOCKED, doors)
            ends = (
                np.where(self._goals, 0, np.inf) if key == NONE else self._only(self._keys()[key])
            )
            left.append(distances_to(ends, costs).astype(np.float32))
            moves.append(self._best_moves(left[-1], costs))
        return {"route_left": left, "route_move": moves, "errands": [each.key for each in errands]}

    def _survey(self, rafts: Mask, rules: LeafLeapRules) -> None:
        tiles = self._tiles
        floors = rafts | (tiles > kinds.AIR) | np.isin(tiles, (kinds.ONE_WAY, kinds.LADDER))
        holds = np.isin(tiles, (kinds.RISING, kinds.FALLING, kinds.LADDER))
        self._footholds = self._is_open & (after_move(floors, DOWNWARDS) | holds)
        speeds = np.where(
            tiles == kinds.SPRING, rules.spring_speed, rules.jump_speed * self._footholds
        )
        heights = speeds**2 / (2 * rules.gravity * TILE)
        heights[holds] = np.maximum(heights[holds], 1)
        half_lengths = 1 + 1.2 * rules.run_speed * speeds / (rules.gravity * TILE)

        def left_of(allowance: Distances, *steps: float) -> Distances:
            """What remains of it, from the best take-off. `steps` lead back there, as MOVES."""
            costs = np.where(self._is_open, np.array(steps, np.float32)[:, None, None], np.inf)
            return -distances_to(np.where(speeds > 0, -allowance, np.inf), costs)

        self._rises = left_of(heights, 0.25, 0.25, math.inf, 1) >= 1
        self._glides = left_of(half_lengths, 1, 1, 0, 0.1) >= 0

    def _costs(
        self, unlikely: float, blocked: float, locked: float, opened: frozenset[int]
    ) -> Costs:
        is_locked = (self._tiles >= DOOR) & ~np.isin(self._tiles, [DOOR + door for door in opened])
        entry = np.where(self._is_open, 1 + IN_THE_AIR * ~self._footholds, blocked)
        costs = np.empty((len(MOVES), *entry.shape), np.float32)
        for move in range(len(MOVES)):
            is_likely: Any = {UPWARDS: self._rises, DOWNWARDS: np.True_}.get(move, self._glides)
            costs[move] = after_move(entry, move) + unlikely * ~is_likely
            costs[move] += locked * (after_move(is_locked, move) & ~is_locked)
        costs[UPWARDS, :, 0] = costs[DOWNWARDS, :, -1] = costs[0, 0] = costs[1, -1] = np.inf
        return costs

    def _keys(self) -> dict[int, tuple[int, int]]:
        return {
            KEY - int(self._tiles[x, y]): (x, y)
            for x, y in np.argwhere(self._tiles <= KEY).tolist()
        }

    def _only(self, place: tuple[int, int]) -> Distances:
        ends = np.full(self._tiles.shape, np.inf)
        ends[place] = 0
        return ends

    @staticmethod
    def _best_moves(distances: NDArray[Any], costs: Costs) -> NDArray[np.int8]:
        totals = [costs[move] + after_move(distances, move) for move in range(len(MOVES))]
        return np.asarray(np.argmin(totals, axis=0), np.int8)

    def _doors_between(self, place: Any, distances: Distances, costs: Costs) -> frozenset[int]:
        """On the shortest way from there to where the distances are 0."""
        moves, (x, y), doors = self._best_moves(distances, costs), place, set()
        while distances[x, y] > 0:
            doors.add(int(self._tiles[x, y]) - DOOR)
            x, y = x + MOVES[moves[x, y]][0], y + MOVES[moves[x, y]][1]
        return frozenset(door for door in doors if door >= 0)
