"""Which doors the hero could open, in which order, and where that leads."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.games.leaf_leap.state import HERO_HEIGHT
from grovegym.platformer.pieces import DOOR, KEY
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.solver.distances import (
    NO_WAY,
    Field,
    Guide,
    distance_field,
    field_to,
    guide_of,
)
from grovegym_agents.platformer.solver.grid import Mask, Place, around, row_tops
from grovegym_agents.platformer.solver.reach import Reach

MOST_CELLS = 2**23  # in all the reaches together, and in all the stages
MOST_STAGES = 256

Bits = int  # one for each key, or for each door


class Locks:
    def __init__(
        self, grid: NDArray[np.int8], pieces: Any, find_reach: Callable[[Bits], Reach]
    ) -> None:
        """`find_reach` takes the doors that may be open. A shut one is a wall."""
        self._grid, self._find_reach = grid, find_reach
        self._taken, self._opened = int(pieces.keys_taken), int(pieces.doors_opened)
        self._reaches: dict[Bits, Reach] = {}
        self._most = max(min(MOST_CELLS // grid.size, MOST_STAGES), 1)
        self.keys = {KEY - int(grid[x, y]): (x, y) for x, y in np.argwhere(grid <= KEY).tolist()}
        self.all_doors: Bits = (1 << max(int(grid.max()) - DOOR + 1, 0)) - 1

    def reach(self, opened: Bits) -> Reach:
        if opened not in self._reaches:
            self._reaches[opened] = self._find_reach(opened)
        return self._reaches[opened]

    def reaches(self) -> Iterator[Reach]:
        """One for each of the choices."""
        return map(self.reach, self.choices)

    @cached_property
    def choices(self) -> list[Bits]:
        """Every set of doors that could be open at once. If they are too many, all the doors."""
        found = [self._opened]
        for opened in found:
            if self.keys_within(opened).bit_count() > opened.bit_count():
                more = (opened | 1 << door for door in self.doors_beside(opened))
                found += [each for each in more if each not in found]
            if len(found) > self._most:
                return [self.all_doors]
        return found

    def keys_within(self, opened: Bits) -> Bits:
        """The keys that the hero has taken, or could get to with these doors open."""
        reach, lowest = self.reach(opened), row_tops(self._grid) + TILE + HERO_HEIGHT / 2
        near = (key for key, (x, y) in self.keys.items() if reach.touches(x, y, lowest[y]))
        return self._taken | sum(1 << key for key in near)

    def doors_beside(self, opened: Bits) -> list[int]:
        """The shut doors that the hero could touch."""
        tiles = self._grid[around(np.isfinite(self.reach(opened).highest_y))]
        doors = np.unique(tiles[tiles >= DOOR] - DOOR).tolist()
        return [door for door in doors if not opened >> door & 1]

    def door(self, number: int) -> Mask:
        return np.asarray(self._grid == DOOR + number)

    def guide(self, goals: Mask, start: Place, most_stages: int = MOST_STAGES) -> Guide:
        """A stage for each set of keys and doors. Past the limit, only for the nearest ones."""
        fields: dict[tuple[Bits, Bits], Field] = {}  # each after all that it leads to
        transitions = []
        begun, most = 0, min(self._most, most_stages)

        def add_stage(taken: Bits, opened: Bits, place: Place) -> None:
            nonlocal begun
            begun += 1
            reach = self.reach(opened)
            ends = np.where(goals & reach.cells, 0.0, np.inf)
            for key, door, cells in self._subgoals(taken, opened, place):
                after = taken | key, opened | door
                is_needed = np.isinf(ends).all() and begun < 2 * most
                if after not in fields and (begun < most or is_needed):
                    add_stage(*after, np.argwhere(cells)[0])
                if after in fields:
                    ends[cells] = np.minimum(ends[cells], fields[after]["distance"][cells])
                    transitions.append(((taken, opened), key, door, after))
            fields[taken, opened] = field = field_to(reach, ends)
            distances = field["distance"]
            if (leads_on := np.isfinite(distances)).any():
                distances[reach.cells & ~leads_on] = distances[leads_on].max() + NO_WAY

        add_stage(self._taken, self._opened, start)
        if np.isinf(fields[self._taken, self._opened]["distance"]).all():
            return guide_of([distance_field(self.reach(self.all_doors), goals)])
        number = {stage: place for place, stage in enumerate(reversed(fields))}
        listed = [
            {"stage": number[stage], "keys": key, "doors": door, "next_stage": number[after]}
            for stage, key, door, after in transitions
        ]
        return guide_of([*reversed(fields.values())], sorted(listed, key=lambda row: row["stage"]))

    def _subgoals(self, taken: Bits, opened: Bits, place: Place) -> list[tuple[Bits, Bits, Mask]]:
        """A key to take or a door to open, with its cells. The nearest come first."""
        subgoals = []
        if taken.bit_count() > opened.bit_count():
            subgoals += [(0, 1 << door, self.door(door)) for door in self.doors_beside(opened)]
        if taken.bit_count() < self.all_doors.bit_count():
            within, cells = self.keys_within(opened) & ~taken, self.reach(opened).cells
            for key in (key for key in self.keys if within >> key & 1):
                mask = self._grid == KEY - key
                subgoals.append((1 << key, 0, mask if cells[mask].any() else around(mask)))
        return sorted(subgoals, key=lambda each: abs(np.argwhere(each[2])[0] - place).sum())
