"""A level under construction, from left to right, with jumps sized to the rules. Units: tiles."""

import itertools
import math
from random import Random
from typing import Any, NamedTuple

from grovegym.platformer.game import Platformer
from grovegym.platformer.jump import air_jump_gain, height_of, least_seconds_aloft
from grovegym.platformer.terrain import TILE

LOWEST, HIGHEST = 2, 7  # the ground keeps between these heights, but for a cliff
EASIEST_WINDOW, HARDEST_WINDOW = 0.85, 0.07  # s in which a jump must begin
MOST_COYOTE_TIME = 0.15  # s; no jump is made to need more
WIDEST_GAP, TALLEST_STEP = 24, 3
MOST_AIR_JUMPS = 3  # that one leap is made to need
FEWEST_ROWS, SKY = 12, 3


class Jump(NamedTuple):
    gap: int
    rise: int


class Site:
    """Heights count up from the bottom. The hero stands at the height `ground`."""

    def __init__(self, game: Platformer[Any], pieces: set[str]) -> None:
        self.rules: Any = game.rules
        self.pieces, self._model = pieces, game.jump_of(game.rules)
        self.column, self.ground = 0, LOWEST + 1
        self.intensity, self.random = 0.0, Random(0)  # of the part being built; intensity is 0 to 1
        model, one_jump = self._model, self.height_of(self._model.speed)
        self.air_jumps, self.wall_jump = min(model.air_jumps, MOST_AIR_JUMPS), model.wall_jump
        self._air_seconds = air_jump_gain(model._replace(air_jumps=self.air_jumps))[1]
        self.high = min(one_jump * (1 + self.air_jumps), 20)
        self.step = min(int(one_jump - 0.3), TALLEST_STEP)  # up, that is comfortable
        self.stride = model.run_speed * least_seconds_aloft(model, model.speed, 0.0) / TILE
        self.rest = min(max(round(self.stride), 2), 8)  # flat ground, to land on and set off from
        self._cells: dict[tuple[int, int], str] = {}

    def height_of(self, speed: float) -> float:
        return min(height_of(self._model, speed) / TILE, 20)

    @property
    def landing(self) -> int:
        """Flat ground after a jump. In a gentle part there is room to overshoot."""
        return round(self.rest * (1 + max(1 - 4 * self.intensity, 0)))

    def graded(self, easy: float, hard: float, eagerness: float = 1) -> int:
        """A whole number between the two, by the intensity. Its rounding is left to chance."""
        way: float = 1 - (1 - self.intensity) ** eagerness
        return math.floor(easy + (hard - easy) * way + self.random.random())

    def jump(self, *rises: int, harder: float = 0, wall: float = math.inf) -> Jump:
        """Of the gaps with these rises, the one whose timing suits the intensity best.

        `wall` is how far the far side reaches down, which saves a hero that can jump off walls.
        """
        intensity = min(max(self.intensity + harder + self.random.uniform(-0.12, 0.12), 0), 1)
        wanted = EASIEST_WINDOW * (HARDEST_WINDOW / EASIEST_WINDOW) ** intensity
        allowed = [r for r in rises if r <= self.step and self.ground + r >= LOWEST] or [0]
        jumps = [Jump(gap, rise) for rise in allowed for gap in range(1, WIDEST_GAP + 1)]
        jumps = [
            each for each in jumps if each.gap >= self._far(0) * min(self.intensity * 2, 0.4)
        ] or jumps[-1:]

        def misfit(jump: Jump) -> float:
            if self.wall_jump and wall:  # its head must get to the wall's foot
                jump = jump._replace(rise=jump.rise - int(min(wall, self.ground + jump.rise)) - 1)
            return abs(math.log(max(self._window(jump), 1e-3) / wanted))

        return min(jumps, key=misfit)

    def _far(self, rise: int) -> float:
        model = self._model
        seconds = least_seconds_aloft(model, model.speed, -rise * TILE) + self._air_seconds
        return model.run_speed * seconds / TILE

    def _window(self, jump: Jump) -> float:
        """The seconds in which that jump must begin."""
        model = self._model
        slack = (model.overhang + min(model.coyote_time, MOST_COYOTE_TIME) * model.run_speed) / TILE
        return (self._far(jump.rise) + slack - jump.gap) * TILE / model.run_speed

    def put(self, across: int, up: int, marks: str) -> None:
        """From the next column to be built, and from where the hero stands."""
        for offset, mark in enumerate(marks):
            if mark != ".":
                self._cells[self.column + across + offset, self.ground + up] = mark

    def gems(self, across: int, up: int, pattern: str) -> None:
        """They never take the place of anything."""
        for offset, mark in enumerate(pattern if "gems" in self.pieces else ""):
            if mark != ".":
                self._cells.setdefault((self.column + across + offset, self.ground + up), mark)

    def top_up_gems(self, count: int) -> None:
        """Lays more on the ground, and if need be more ground, until the level has that many."""
        lacking = count - sum(mark == "*" for mark in self._cells.values())
        firsts = (
            next((x, y) for y in itertools.count() if self._cells.get((x, y)) != "#")
            for x in range(self.column)
        )
        free = [cell for cell in firsts if cell[1] > 0 and cell not in self._cells]
        for cell in self.random.sample(free, max(min(lacking, len(free)), 0)):
            self._cells[cell] = "*"
        if lacking > len(free):
            self.put(0, 0, "*" * (lacking - len(free)))
            self.floor(lacking - len(free))

    def floor(self, length: int, rise: int = 0, top: str = "") -> None:
        """`top` takes the place of the highest tile."""
        self.ground += rise
        for _ in range(length):
            for height in range(self.ground):
                self._cells[self.column, height] = "#"
            self.put(0, -1, top)
            self.column += 1

    def shelf(self, length: int, mark: str) -> None:
        """A floor with nothing under it."""
        self.put(0, -1, mark * length)
        self.column += length

    def leap(self, jump: Jump, over: str = "") -> None:
        """A gap, or a bed of `over`, with gems along the line of the jump."""
        up = max(min(self.step, jump.gap) - 1, jump.rise, 0)
        if jump.gap > 2:
            self.gems(0, up, "*".ljust(jump.gap - 1, ".") + "*")
            self.gems(1, up + 1, "*" * min(jump.gap - 2, 3) if jump.gap < 6 else "")
        if over:
            self.floor(jump.gap, top=over)
        else:
            self.column += jump.gap
        self.ground += jump.rise

    def slope(self, length: int, is_rising: bool) -> None:
        for _ in range(length):
            self.floor(1, is_rising, "/" if is_rising else "\\")
            self.ground -= not is_rising

    def text(self) -> str:
        rows = max(max(height for _, height in self._cells) + 1 + SKY, FEWEST_ROWS)
        return "".join(
            "".join(self._cells.get((x, height), ".") for x in range(self.column)) + "\n"
            for height in reversed(range(rows))
        )
