"""Grove Guard's shop: where its buttons lie, and how they look."""

import math
from typing import Literal

from grovegym.games.grove_guard.rules import GroveGuardRules
from grovegym.games.grove_guard.rules.kinds import capitalised, tower_words
from grovegym.games.grove_guard.state import World
from grovegym.render.canvas import WHITE
from grovegym.render.pen import Area, Pen

Button = int | Literal["wave", "speed"]  # a number is a kind of tower

TEXT, DIM_TEXT, OFF_TEXT, WARNING = 0xEEF5E9, 0xC5D8C9, 0x8AA395, 0xFF8A80
LIT, LIT_EDGE, UNLIT, UNLIT_EDGE = 0x2F5D3F, 0xA5D6A7, 0x1D2C24, 0x33463B
GAP, TALLEST_BUTTON = 8, 72
MOST_IN_ONE_COLUMN = 9
COMMAND_HEIGHT = 34  # of the wave's and the speed's buttons, when towers need the room
ROOMY_ROWS = 5
KINDS_WITH_KEYS = 9


class Shop:
    def __init__(self, rules: GroveGuardRules, area: Area) -> None:
        self._towers = list(rules.towers.items())
        columns = 1 if len(self._towers) <= MOST_IN_ONE_COLUMN else 2
        rows = math.ceil(len(self._towers) / columns)
        gap = GAP if rows <= ROOMY_ROWS else GAP / 2
        height = command_height = min(TALLEST_BUTTON, (area.height + GAP) / (rows + 2) - GAP)
        if rows > ROOMY_ROWS:  # the two commands share a row
            command_height, height = COMMAND_HEIGHT, (area.height - COMMAND_HEIGHT) / rows - gap
        width = (area.width + GAP) / columns - GAP
        self.buttons: dict[Button, Area] = {}
        for kind in range(len(self._towers)):
            row, column = divmod(kind, columns)
            x, y = area.x + column * (width + GAP), area.y + row * (height + gap)
            self.buttons[kind] = Area(x, y, width, height)
        wave = Area(area.x, area.y + rows * (height + gap), area.width, command_height)
        speed = wave._replace(y=wave.y + command_height + GAP)
        if rows > ROOMY_ROWS:
            wave = wave._replace(width=0.64 * area.width)
            speed = wave._replace(x=wave.x + wave.width + gap, width=0.36 * area.width - gap)
        self.buttons |= {"wave": wave, "speed": speed}

    def button_at(self, x: float, y: float) -> Button | None:
        return next((name for name, area in self.buttons.items() if area.holds(x, y)), None)

    def draw(self, pen: Pen, world: World, selected: int, speed: float) -> None:
        state = world.state
        can_start = not state.wave_active and state.wave < len(world.waves)
        lit = {selected: True, "wave": can_start, "speed": speed != 1}
        for name, area in self.buttons.items():
            pen.panel(area.inset(-1), LIT_EDGE if lit.get(name) else UNLIT_EDGE, 9)
            pen.panel(area.inset(1), LIT if lit.get(name) else UNLIT, 7)
        for kind in range(len(self._towers)):
            self._draw_tower(pen, kind, state.gold)
        wave = f"Start wave {state.wave + 1}" if can_start else "Last wave"
        if state.wave_active:
            wave = f"Wave {state.wave} in progress"
        labels = (wave, WHITE if can_start else OFF_TEXT), (f"Speed ×{speed:g}", TEXT)
        for area, (label, colour) in zip(list(self.buttons.values())[-2:], labels, strict=True):
            pen.text(label, *area.centre, min(17, area.height * 0.42), colour, "centre", area.width)

    def _draw_tower(self, pen: Pen, kind: int, gold: int) -> None:
        area, (name, tower) = self.buttons[kind], self._towers[kind]
        size, middle = max(12, min(17, area.height * 0.26)), area.centre[1]
        indent = min(42, area.width * 0.22)
        pen.circle(area.x + indent * 0.55, middle, size * 0.6, int(tower.colour[1:], 16))
        key = f"{kind + 1}  " if kind < KINDS_WITH_KEYS else ""
        price = f"{tower.cost} gold" + f" · {tower_words(tower)}"
        if not tower.buildable:
            parents = [other for other, each in self._towers if name in each.branches]
            name += f" (from {' or '.join(parents)})" if parents else " (not for sale)"
        x, room = area.x + indent, area.width - indent - 6
        pen.text(key + capitalised(name), x, middle - size * 0.6, size, TEXT, room=room)
        colour = WARNING if gold < tower.cost else DIM_TEXT
        pen.text(price, x, middle + size * 0.7, size * 0.8, colour, room=room)
