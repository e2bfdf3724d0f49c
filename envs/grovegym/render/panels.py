"""Lays a game's declared labels, buttons and marks out on a frame, and draws them."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from grovegym.engine.records import Bytes
from grovegym.render.canvas import BLACK, ICON, WHITE, faded
from grovegym.render.drawing import DrawnGame, paint
from grovegym.render.hud import Button, Label, Readout
from grovegym.render.pen import Area, Pen

TEXT, DIM_TEXT, OFF_TEXT, WARNING = 0xEEF5E9, 0xC5D8C9, 0x8AA395, 0xFF8A80
LIT, LIT_EDGE, UNLIT, UNLIT_EDGE = 0x2F5D3F, 0xA5D6A7, 0x1D2C24, 0x33463B
CHIP = faded(BLACK, 0.55)  # behind words that lie over the scene

BAR_HEIGHT, SIDE_WIDTH, NOTES_HEIGHT, LINE, GAP = 44, 262, 110, 20, 8
TALLEST_BUTTON, COMMAND_HEIGHT = 72, 34
ROOMY_ROWS, MOST_ROWS = 5, 9  # of the shop, which has two columns and then pages if it needs more
ICON_PIXELS = 96

_MORE = Button("shop", "More…")


def scene_for(whole: Area, grid: tuple[int, int]) -> Area:
    """Where a grid lies in a frame that has a top bar, and a shop at its right."""
    width, height = whole.width - SIDE_WIDTH - 30, whole.height - BAR_HEIGHT - GAP
    cell = min(width // grid[0], height // grid[1])
    return Area(GAP + (width - grid[0] * cell) // 2, BAR_HEIGHT, grid[0] * cell, grid[1] * cell)


class Panels:
    def __init__(self, game: DrawnGame[Any], readout: Readout, whole: Area, scene: Area) -> None:
        self._game, self._readout, self._hud = game, readout, readout.hud
        self._whole, self._scene = whole, scene
        height = whole.height - BAR_HEIGHT - NOTES_HEIGHT - 14
        self._shop = Area(whole.width - SIDE_WIDTH - 10, BAR_HEIGHT, SIDE_WIDTH, height)
        self._page = self._page_of_lit = 0
        self._icons: dict[int, Bytes] = {}

    def paint_icons(self, row: Bytes) -> None:
        items: list[Label | Button] = [*self._hud.labels, *self._hud.buttons]
        for icon in {item.icon for item in items if item.icon is not None} - set(self._icons):
            picture = self._icons[icon] = np.zeros((ICON_PIXELS, ICON_PIXELS, 3), np.uint8)
            paint(self._game, row, picture, (0, 0, ICON_PIXELS, ICON_PIXELS), ICON + icon)

    def draw(self, pen: Pen) -> None:
        whole, scene = self._whole, self._scene
        self._draw_marks(pen)
        for place, x, y, share in (
            ("left", GAP, BAR_HEIGHT / 2, 0.0),
            ("centre", whole.width / 2, BAR_HEIGHT / 2, 0.5),
            ("right", whole.width - GAP, BAR_HEIGHT / 2, 1.0),
            ("top", scene.centre[0], BAR_HEIGHT + LINE, 0.5),
            ("foot", scene.centre[0], scene.y + scene.height - LINE, 0.5),
        ):
            for label in self._labels(place)[:1]:
                self._draw_label(pen, label, x, y, share)
        for area, button in self.buttons():
            if button.place != "notes":
                self._draw_button(pen, area, button)
        for area, note in self._notes():
            self._draw_note(pen, area, note)

    def cell_at(self, x: float, y: float) -> tuple[int, int]:
        scene, (columns, rows) = self._scene, self._hud.grid or (1, 1)
        if not scene.holds(x, y):
            return -1, -1
        return int((x - scene.x) * columns // scene.width), int(
            (y - scene.y) * rows // scene.height
        )

    def click(self, x: float, y: float) -> Button | None:
        """The game's button at that place. The shop's own turns its page."""
        button = next((button for area, button in self.buttons() if area.holds(x, y)), None)
        self._page += button is _MORE
        return None if button is _MORE else button

    def buttons(self) -> Iterator[tuple[Area, Button]]:
        if not self._hud.grid:
            return
        area, wares = self._shop, self._wares()
        commands = self._readout.offered(self._hud.buttons, "commands")
        count = min(len(self._readout.offered(self._hud.buttons, "shop")), 2 * MOST_ROWS)
        columns = 1 if count <= MOST_ROWS else 2
        rows = math.ceil(count / columns)
        if is_roomy := rows <= ROOMY_ROWS:
            gap, pitch = GAP, min(TALLEST_BUTTON + GAP, (area.height + GAP) / (rows + 2))
        else:  # the commands share a row
            gap, pitch = GAP // 2, (area.height - COMMAND_HEIGHT) / rows
        width = (area.width + gap) / columns
        for place, button in enumerate(wares):
            row, column = divmod(place, columns)
            x, y = area.x + column * width, area.y + row * pitch
            yield Area(x, y, width - gap, pitch - gap), button
        top, width = area.y + rows * pitch, (area.width + gap) / max(len(commands), 1)
        for place, button in enumerate(commands):
            if is_roomy:
                yield Area(area.x, top + place * pitch, area.width, pitch - gap), button
            else:
                yield Area(area.x + place * width, top, width - gap, COMMAND_HEIGHT), button
        yield from ((at, note) for at, note in self._notes() if isinstance(note, Button))

    def _wares(self) -> list[Button]:
        """Those on the shop's page, which turns to a button that lights up."""
        wares, room = self._readout.offered(self._hud.buttons, "shop"), 2 * MOST_ROWS - 1
        if len(wares) <= room + 1:
            return wares
        lit = next((n for n, button in enumerate(wares) if self._readout.holds(button.lit)), 0)
        if lit // room != self._page_of_lit:
            self._page = self._page_of_lit = lit // room
        first = self._page % math.ceil(len(wares) / room) * room
        return [*wares[first : first + room], _MORE]

    def _labels(self, place: str) -> list[Label]:
        offered = self._readout.offered(self._hud.labels, place)
        return [
            each for each in offered if each.meter or each.hearts or self._readout.say(each.text)
        ]

    def _notes(self) -> list[tuple[Area, Label | Button]]:
        """The preview is shown only while the notes leave room for it."""
        notes: list[Label | Button] = [*self._labels("notes")]
        notes = [*notes, *self._readout.offered(self._hud.buttons, "notes")]
        notes, shop = [*notes, *(self._labels("preview") if len(notes) < 3 else ())], self._shop
        if len(notes) > 7:
            notes[6:] = [Label("notes", "and more", colour=DIM_TEXT)]
        top, pitch = shop.y + shop.height + 10, min(LINE, NOTES_HEIGHT / max(len(notes), 1))
        return [
            (Area(shop.x + 4, top + number * pitch, shop.width - 8, pitch), note)
            for number, note in enumerate(notes if self._hud.grid else ())
        ]

    def _draw_note(self, pen: Pen, area: Area, note: Label | Button) -> None:
        words, indent = self._readout.say(note.text), 0.0
        if isinstance(note, Label):
            colour = note.colour
        else:
            colour = WARNING if self._readout.holds(note.dim) else DIM_TEXT
            words += f" {self._readout.say(note.detail)}"
        if note.icon in self._icons:
            side, indent = area.height - 2, area.height + 4
            pen.image(self._icons[note.icon], Area(area.x, area.y + 1, side, side), smooth=True)
        pen.text(words, area.x + indent, area.centre[1], 14, colour, room=area.width - indent)

    def _draw_label(self, pen: Pen, label: Label, x: float, y: float, share: float) -> None:
        """`share` of its width lies to the left of `x`."""
        readout, room = self._readout, max(self._scene.width, 400) - 40
        words, hearts = readout.say(label.text), int(readout.say(label.hearts) or 0)
        if label.meter:
            bar = Area(x - share * 300, y - 9, 300, 18 if words else 12)
            full = max(bar.width * min(readout.figures[label.meter], 1), 8)
            pen.panel(bar.inset(-3), CHIP, 7)
            pen.panel(bar._replace(width=full), label.colour, 4)
            pen.text(words, *bar.centre, 13, WHITE, "centre", bar.width)
            return
        size = 14 if label.place == "foot" else 17
        width = 18 * hearts + (min(pen.measure(words, size), room) if words else 0) + 16
        left = x - share * width
        if self._scene.holds(x, y):
            pen.panel(Area(left, y - 14, width, 28), CHIP, 8)
        for heart in range(hearts):
            pen.heart(left + 17 + 18 * heart, y, 15, label.colour)
        pen.text(words, left + 8 + 19 * hearts, y, size, label.colour, room=room)

    def _draw_button(self, pen: Pen, area: Area, button: Button) -> None:
        readout = self._readout
        is_lit, is_dim = readout.holds(button.lit), readout.holds(button.dim)
        words, middle = readout.say(button.text), area.centre[1]
        pen.panel(area.inset(-1), LIT_EDGE if is_lit else UNLIT_EDGE, 9)
        pen.panel(area.inset(1), LIT if is_lit else UNLIT, 7)
        if not button.detail:
            size, colour = min(17, area.height * 0.42), OFF_TEXT if is_dim else TEXT
            pen.text(words, *area.centre, size, colour, "centre", area.width - 8)
            return
        size, side = max(12, min(17, area.height * 0.26)), min(area.height - 10, 44)
        if button.icon in self._icons:
            icon = Area(area.x + 6, middle - side / 2, side, side)
            pen.image(self._icons[button.icon], icon, smooth=True)
        x, room = area.x + side + 12, area.width - side - 18
        key = f"{button.keys[0]}  " if button.keys else ""
        pen.text(key + words, x, middle - size * 0.6, size, TEXT, room=room)
        detail, colour = readout.say(button.detail), WARNING if is_dim else DIM_TEXT
        if pen.measure(detail, size * 0.8) > 1.3 * room:  # its first part matters most
            detail = detail.partition(" · ")[0]
        pen.text(detail, x, middle + size * 0.7, size * 0.8, colour, room=room)

    def _draw_marks(self, pen: Pen) -> None:
        scene, figures = self._scene, self._readout.figures
        size, within = scene.width / (self._hud.grid or (1, 1))[0], pen.within(scene)
        for mark in self._readout.offered(self._hud.marks):
            x, y = scene.x + figures[mark.x] * size, scene.y + figures[mark.y] * size
            cell = Area(x, y, size, size)
            if mark.shape == "cell":
                pen.outline(cell, mark.colour, min(2, size / 6))
            elif mark.shape == "disc":
                within.circle(*cell.centre, figures[mark.radius] * size, mark.colour)
            else:
                within.ring(*cell.centre, figures[mark.radius] * size, 2, mark.colour)
