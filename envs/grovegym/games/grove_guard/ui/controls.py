"""The original's mouse and keys, and ours for selling and targeting."""

from collections import deque

from grovegym.errors import InputError
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.rules.kinds import capitalised
from grovegym.games.grove_guard.rules.values import TARGETING_NAMES
from grovegym.games.grove_guard.simulation.board import cell_index, stats_of
from grovegym.games.grove_guard.state import NONE, WAIT, Tower, World
from grovegym.games.grove_guard.ui.shop import KINDS_WITH_KEYS, Button, Shop
from grovegym.render.controls import Controls, Input
from grovegym.render.pen import Area
from grovegym.render.view import View

BOARD = Area(8, 44, 508, 508)  # the room for it
SHOP = Area(528, 44, 262, 392)
NOTICE_SECONDS = 1.6


MOVES = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
MOVES |= dict(zip("adws", list(MOVES.values()), strict=True))
BUTTON_KEYS: dict[str, Button] = {"space": "wave", "n": "wave", "f": "speed"}
BUTTON_KEYS |= {str(kind + 1): kind for kind in range(KINDS_WITH_KEYS)}
FIRST_CURSOR = 4, 2


class PointingView(View[World]):
    game: GroveGuard

    def __init__(self, game: GroveGuard) -> None:
        super().__init__(game)
        columns, rows = game.rules.width, game.rules.height
        self.cell = min(BOARD.width // columns, BOARD.height // rows)
        width, height = columns * self.cell, rows * self.cell
        self.scene = Area(BOARD.x + (BOARD.width - width) // 2, BOARD.y, width, height)
        self.shop = Shop(game.rules, SHOP)
        self.selected = 0  # the kind of tower
        self.cursor: tuple[int, int] | None = None
        self._notice, self._notice_left = "", 0.0

    def say(self, notice: str, seconds: float = NOTICE_SECONDS) -> None:
        self._notice, self._notice_left = capitalised(notice), seconds

    def tower_at_cursor(self, world: World) -> Tower | None:
        index = world.cells[cell_index(world.config, *self.cursor)].tower if self.cursor else NONE
        return None if index == NONE else world.towers[index]


class GroveGuardControls(Controls[World]):
    def __init__(self, view: PointingView) -> None:
        self._view, self._rules = view, view.game.rules
        self._commands: deque[int] = deque()
        last_key = min(len(self._rules.towers), KINDS_WITH_KEYS)
        keys = ["Space next wave", "F speed"]
        keys += ["X or right click sells"] * self._rules.selling
        keys += ["T targeting"] * self._rules.targeting
        self.instructions = (
            f"Keep {self._rules.wave_count} waves from crossing the grove",
            "Choose a tower, then click the grass. Click a tower to upgrade it",
            f"1–{last_key} tower · arrows move · Enter builds",
            " · ".join(keys),
        )
        self._move_cursor(*FIRST_CURSOR)
        view.say("Build a tower or two, then start wave 1", 3)

    def handle(self, given: Input, world: World) -> None:
        view, name = self._view, given.name
        if name in ("point", "click", "right click"):
            x, y = (given.x - view.scene.x) // view.cell, (given.y - view.scene.y) // view.cell
            view.cursor = (int(x), int(y)) if view.scene.holds(given.x, given.y) else None
        button = view.shop.button_at(given.x, given.y) if name == "click" else BUTTON_KEYS.get(name)
        if button is not None:
            self._press(button)
        elif name in MOVES:
            (x, y), (dx, dy) = view.cursor or FIRST_CURSOR, MOVES[name]
            self._move_cursor(x + dx, y + dy)
        elif name == "tab":
            view.selected = (view.selected + 1) % len(self._rules.towers)
        elif view.cursor:
            self._use_cell(name, "{} {}".format(*view.cursor), world)

    def action(self, held: set[str], world: World) -> int:
        return self._commands.popleft() if self._commands else WAIT

    def _move_cursor(self, x: int, y: int) -> None:
        right, bottom = self._rules.width - 1, self._rules.height - 1
        self._view.cursor = min(max(x, 0), right), min(max(y, 0), bottom)

    def _press(self, button: Button) -> None:
        if button == "wave":
            self._command("start")
        elif button == "speed":
            self._view.speed = 2 if self._view.speed == 1 else 1
        elif button < len(self._rules.towers):
            self._view.selected = button

    def _use_cell(self, key: str, cell: str, world: World) -> None:
        tower = self._view.tower_at_cursor(world)
        if key in ("click", "return", "enter", "b"):
            kind = list(self._rules.towers)[self._view.selected]
            self._command(f"{self._purchase(tower, kind, world)} {cell}")
        elif key in ("right click", "x", "delete"):
            self._command(f"sell {cell}")
        elif key == "t":
            following = 0 if tower is None else (tower.targeting + 1) % len(TARGETING_NAMES)
            self._command(f"target {cell} {TARGETING_NAMES[following]}")

    def _purchase(self, tower: Tower | None, kind: str, world: World) -> str:
        """On a tower at its top level, a picked kind that is one of its branches is built."""
        if tower is None:
            return f"build {kind}"
        stats = stats_of(world, tower)
        return (
            f"build {kind}"
            if stats.is_top and stats.branches >> self._view.selected & 1
            else "upgrade"
        )

    def _command(self, text: str) -> None:
        try:
            self._commands.append(self._view.game.parse_action(text))
        except InputError as error:  # the rules have no such command
            self._view.say(str(error).rpartition(": ")[2])
