"""The panel beside a show: what the agent does, what it meant, and what it sees."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.records import Bytes
from grovegym.files.folders import printable
from grovegym.render.canvas import WHITE
from grovegym.render.pen import Area, Pen
from grovegym.render.view import View
from grovegym.window.run import Run

WIDTH = 240  # px, added at the right of the frame, so that it covers nothing
PANEL, LABEL, GAIN, LOSS = 0x10141F, 0x9AA7BD, 0x8DF0A0, 0xFF8A80
ZERO, POSITIVE, NEGATIVE = np.array([[40, 48, 66], [255, 200, 87], [66, 165, 245]])
MARGIN, LINE, INTENT_LINES = 12, 17, 4


def draw_overlay(pen: Pen, view: View[Any], run: Run) -> None:
    panel = Area(view.whole.width, 0, WIDTH, view.whole.height)
    pen.panel(panel, PANEL)
    area = panel.inset(MARGIN)
    y, right = area.y + 6, area.x + area.width

    def write(words: str, colour: int = LABEL, value: str = "", of_value: int = WHITE) -> None:
        nonlocal y
        taken = min(pen.measure(value, 13) + 8, 0.75 * area.width) if value else 0
        pen.text(words, area.x, y, 12, colour, room=area.width - taken)
        pen.text(value, right, y, 13, of_value, "right", taken or area.width)
        y += LINE

    write(printable(run.name), WHITE, f"step {len(run.actions):,}", LABEL)
    write("Action", value=view.game.action_names[run.actions[-1]] if run.actions else "–")
    tone = GAIN if run.reward > 0 else LOSS if run.reward < 0 else LABEL
    write("Reward for it", value=f"{run.reward:+.3f}", of_value=tone)
    write("Reward so far", value=f"{run.total:+.2f}")
    if intent := run.intent().splitlines():
        y += LINE / 2
        write("What it meant")
        for line in (intent + [""] * INTENT_LINES)[:INTENT_LINES]:
            write(line, WHITE)
    y += LINE / 2
    write("Its observation")
    has_features = run.observation.ndim == 1
    for line in (*view.feature_caption, "Amber is above 0, blue below") if has_features else ():
        write(line, WHITE)

    image = observation_image(view, run.observation)
    zoom = min(area.width / image.shape[1], max(area.y + area.height - y, 1) / image.shape[0])
    zoom = zoom // 1 if zoom >= 2 else zoom  # even cells, where there is room for them
    pen.image(image, Area(area.x, y, image.shape[1] * zoom, image.shape[0] * zoom))


def observation_image(view: View[Any], observation: NDArray[Any]) -> Bytes:
    """Pixels as they are. Features as a grid: amber above zero, blue below."""
    if observation.ndim == 3:
        return np.broadcast_to(observation, (*observation.shape[:2], 3))
    grid = view.feature_grid(observation)[..., None]
    values = np.nan_to_num(grid).clip(-1, 1)
    colours = ZERO + np.where(values > 0, POSITIVE - ZERO, NEGATIVE - ZERO) * np.sqrt(abs(values))
    return np.where(np.isnan(grid), tuple(PANEL.to_bytes(3)), colours).astype(np.uint8)
