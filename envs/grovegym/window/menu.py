"""The level select."""

import math

from grovegym.render.canvas import WHITE, faded
from grovegym.render.controls import SESSION_KEYS, Input
from grovegym.render.pen import Area, Pen
from grovegym.render.view import PROMPT

COLUMNS, GAP, TALLEST = 3, 8, 46
MOVES = {"left": -1, "right": 1, "up": -COLUMNS, "down": COLUMNS}
MOVES |= {f"pad {name}": move for name, move in MOVES.items()}
SHADE, BUTTON, INK, WARNING = 0x10141F, 0x2A3348, 0x1B1B1B, 0xFF8A80


class Menu:
    def __init__(self, labels: list[str], whole: Area) -> None:
        self._labels, self._whole = labels, whole
        self.chosen, self.complaint = 0, ""
        room = Area(40, 84, whole.width - 80, whole.height - 140)
        width = (room.width + GAP) / COLUMNS
        height = min((room.height + GAP) / math.ceil(len(labels) / COLUMNS), TALLEST + GAP)
        self.buttons = [
            Area(room.x + column * width, room.y + row * height, width - GAP, height - GAP)
            for row, column in (divmod(index, COLUMNS) for index in range(len(labels)))
        ]

    def handle(self, given: Input) -> bool:
        """True if this confirms the choice."""
        if given.name in ("point", "click"):
            under = [n for n, button in enumerate(self.buttons) if button.holds(given.x, given.y)]
            self.chosen = under[0] if under else self.chosen
            return bool(under) and given.name == "click"
        if 0 <= (moved := self.chosen + MOVES.get(given.name, 0)) < len(self._labels):
            self.chosen = moved
        return given.name in SESSION_KEYS["choose"]

    def draw(self, pen: Pen) -> None:
        whole, middle = self._whole, self._whole.centre[0]
        pen.panel(whole, faded(SHADE, 0.92))
        pen.text("Choose a level", middle, 44, 28, WHITE, "centre")
        for index, (label, button) in enumerate(zip(self._labels, self.buttons, strict=True)):
            fill, ink = (PROMPT, INK) if index == self.chosen else (BUTTON, WHITE)
            pen.panel(button, fill, min(8, button.height / 2))
            pen.text(label, *button.centre, 16, ink, "centre", button.width - 12)
        note = self.complaint or "Enter plays · Esc goes back"
        pen.text(
            note,
            middle,
            whole.height - 28,
            14,
            WARNING if self.complaint else WHITE,
            "centre",
            whole.width - 20,
        )
