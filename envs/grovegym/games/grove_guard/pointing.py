"""What a Grove Guard player points at and has picked, which the view shows and the keys change."""

from grovegym.games.grove_guard.board import cell_index
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.shop import Shop
from grovegym.games.grove_guard.state import NONE, Tower, World
from grovegym.games.grove_guard.words import capitalised
from grovegym.render.pen import Area
from grovegym.render.view import View

BOARD = Area(8, 44, 508, 508)  # the room for it
SHOP = Area(528, 44, 262, 392)
NOTICE_SECONDS = 1.6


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
