"""The platformers as text: the tiles around the hero, and exact numbers for what moves."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from grovegym.engine.records import Bytes
from grovegym.engine.world import World
from grovegym.platformer.game import Platformer
from grovegym.platformer.jump import height_of, seconds_aloft
from grovegym.platformer.layout import NO_FLAG
from grovegym.platformer.pieces import GROUND, SPRING, TILE_OF, is_floor
from grovegym.platformer.terrain import TILE
from grovegym.render.text_view import TextView, listed, number

BEHIND, AHEAD, ABOVE, BELOW = 10, 16, 8, 7  # tiles in view around the hero
HERO, AIR = "@", "."
WALLS = [piece.info.character for piece, tile in TILE_OF.items() if tile >= GROUND]
FLOORS = [at.info.character for at, tile in TILE_OF.items() if is_floor(tile) or tile == SPRING]
_MARKERS, _MOVERS = "PF*bk", "Mw"  # the level's rows show these where they were at the start
_MOST_NAMED = 6  # of each kind of thing


class Mark(NamedTuple):
    character: str
    column: int
    row: int


class Window:
    """The part of a level that is in view, as it is now."""

    def __init__(self, rows: list[str], hero: Mark) -> None:
        self.level = rows
        self.columns = range(max(hero.column - BEHIND, 0), min(hero.column + AHEAD, len(rows[0])))
        top, foot = max(hero.row - ABOVE, min(hero.row, 0)), max(len(rows), hero.row + 1)
        self.rows = range(top, min(hero.row + BELOW + 1, foot))
        self.cells = {(x, y): self._backdrop(x, y) for y in self.rows for x in self.columns}

    def _backdrop(self, x: int, y: int) -> str:
        """What the cell shows with nothing in it. Where a mover started, that is its track."""
        rows = self.level
        tile = rows[y][x] if 0 <= y < len(rows) else AIR
        if tile in _MOVERS:
            if "~" in rows[y][:x].rstrip(tile)[-1:] + rows[y][x:].lstrip(tile)[:1]:
                return "~"
            return "|" if any(row[x] == "|" for row in rows[max(y - 1, 0) : y + 2]) else AIR
        return AIR if tile in _MARKERS else tile

    def put(self, mark: Mark) -> None:
        if (mark.column, mark.row) in self.cells:
            self.cells[mark.column, mark.row] = mark.character

    def holds(self, x: float, y: float) -> bool:
        return (math.floor(x), math.floor(y)) in self.cells

    def lines(self) -> list[str]:
        """Under a ruler, and without the empty sky at the top."""
        lines = {y: "".join(self.cells[x, y] for x in self.columns) for y in self.rows}
        first = next((y for y, line in lines.items() if line.strip(AIR)), self.rows.start)
        ruler = "".join(str(x % 10) for x in self.columns)
        return [
            f"y\\x {ruler}  x from {self.columns.start} to {self.columns.stop - 1}",
            *(f"{y:3} {line}" for y, line in lines.items() if y >= first - 1),
        ]


class PlatformerTextView(TextView[World]):
    """Every length is in tiles. A position is the middle of a body's feet."""

    hero_size: tuple[int, int]  # px
    game: Platformer[World]

    @abstractmethod
    def feet(self, player: dict[str, Any]) -> tuple[float, float]:
        """In px, from the description's `player`."""

    def status(self, world: World, description: dict[str, Any]) -> list[str]:
        """What stands beside the level's number, such as the lives."""
        return []

    def goal(self, world: World, flag: str) -> str:
        """What is left to do. `flag` says where the level ends."""
        return flag

    def moves(self, player: dict[str, Any]) -> list[str]:
        """What the hero can do besides running and jumping."""
        return []

    def add_things(self, window: Window, world: World, description: dict[str, Any]) -> list[str]:
        """Puts whatever moves or can be taken in the window, and returns lines about it."""
        return []

    def scene(self, row: Bytes, description: dict[str, Any]) -> list[str]:
        world: Any = self.game.world(row)
        player, rows, level = description["player"], description["rows"], world.level
        x, y = (at / TILE for at in self.feet(player))
        column = min(max(math.floor(x), 0), len(rows[0]) - 1)
        hero = Mark(HERO, column, math.floor(y - self.hero_size[1] / 2 / TILE))
        window, goal = Window(rows, hero), f"the right edge, x={len(rows[0])}"
        if level.flag_column != NO_FLAG:
            window.put(Mark("F", int(level.flag_column), int(level.flag_row)))
            goal = f"the flag, x={level.flag_column + 0.5} y={level.flag_row + 1}"
        things = self.add_things(window, world, description)
        facts = [f"{key}={number(player[key] / TILE, 1)}" for key in ("vx", "vy") if key in player]
        stance = "on the ground" if player["on_ground"] else "in the air"
        facts.append("climbing" if player.get("climbing") else stance)
        flags = {
            "invulnerable": player.get("invulnerable"),
            "jump held": world.state.hero.jump_held,
        }
        facts += [name for name, is_set in flags.items() if is_set] + self.moves(player)
        if (beneath := window.cells.get((hero.column, hero.row), AIR)) not in AIR + "~|":
            facts.append(f"in a cell of {beneath}")
        obstacles = list(_obstacles(window, hero))
        window.put(hero)
        return [
            ", ".join([f"Level {description['level']}", *self.status(world, description)])
            + f". Goal: {self.goal(world, goal)}",
            *window.lines(),
            f"You: x={number(x, 1)} y={number(y, 1)}, {', '.join(facts)}",
            *obstacles,
            *things,
        ]

    def basics(self, world: Any) -> list[str]:
        """The lines of the briefing that hold for any platformer."""
        jump = self.game.jump_of(world.config.rules)
        turn = self.game.frame_skip / self.game.ticks_per_second
        rise, flight = height_of(jump, jump.speed), seconds_aloft(jump, jump.speed, 0.0)
        width, height = (number(side / TILE) for side in self.hero_size)
        return [
            "The scene is a side view of the tiles around you, one character each. x counts to the "
            "right and y downwards; the top line gives each column's last digit. The tile in "
            "column 3 and row 9 spans x=3 to 4 and y=9 to 10. A position is the middle of a body's "
            "feet, so on top of that tile you are at y=9. Speeds are in tiles a second.",
            f"You are {HERO}, {width} tiles wide and {height} high. An action holds its keys for "
            f"one turn of {number(turn, 3)} s.",
            f"You run {number(jump.run_speed * turn / TILE)} tiles a turn. A full jump rises "
            f"about {number(rise / TILE, 1)} tiles, lasts {number(flight / turn, 0)} turns, and at "
            f"a run carries you {number(flight * jump.run_speed / TILE, 1)} tiles on the level.",
            "Tiles: . air, # ground, = brick, / and \\ slopes that you can walk on, F the flag.",
        ]


def nearest_first(places: list[tuple[float, str]]) -> str:
    """From each thing's distance and its words."""
    return listed((words for _, words in sorted(places)), _MOST_NAMED)


def _obstacles(window: Window, hero: Mark) -> Iterator[str]:
    """As numbers, since a language model miscounts characters."""

    def is_pit(x: int) -> bool:
        return not any(row[x] in FLOORS for row in window.level[max(hero.row, 0) :])

    runs = (list(run) for is_open, run in groupby(window.columns, is_pit) if is_open)
    if pits := [f"x={run[0]} to {run[-1] + 1}" for run in runs]:
        yield f"Pits: {'; '.join(pits)}"
    walls = [x for x in window.columns if window.cells[x, hero.row] in WALLS]
    left, right = [x for x in walls if x < hero.column], [x for x in walls if x > hero.column]
    for side, nearest, face in (("left", left[-1:], 1), ("right", right[:1], 0)):
        for x in nearest:
            top = hero.row
            while window.cells.get((x, top - 1), AIR) in WALLS:
                top -= 1
            end = f"up to y={top}" if top > window.rows.start else "up out of view"
            yield f"Wall to the {side}: x={x + face}, {end}"
