"""The panel that shows an agent's action, reward and observation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.records import Bytes
from grovegym.render.canvas import WHITE, faded
from grovegym.render.pen import Area, Pen
from grovegym.render.view import View
from grovegym.window.run import Run

PANEL, LABEL, GAIN, LOSS = 0x10141F, 0x9AA7BD, 0x8DF0A0, 0xFF8A80
ZERO, POSITIVE, NEGATIVE = np.array([[40, 48, 66], [255, 200, 87], [66, 165, 245]])
MARGIN, LINE, LINES = 10, 17, 3


def draw_overlay(pen: Pen, view: View[Any], run: Run) -> None:
    pen.panel(view.overlay, faded(PANEL, view.overlay_opacity), 8)
    area = view.overlay.inset(MARGIN)
    x, y, right = area.x, area.y + 6, area.x + area.width
    pen.text(run.name, x, y, 12, LABEL, room=area.width - 80)
    pen.text(f"step {len(run.actions):,}", right, y, 12, LABEL, "right")
    action = view.game.action_names[run.actions[-1]] if run.actions else "–"
    pen.text(action, x, y + LINE, 15, WHITE, room=area.width)
    colour = GAIN if run.reward > 0 else LOSS if run.reward < 0 else LABEL
    pen.text(f"reward {run.reward:+.3f}", x, y + 2 * LINE, 12, colour)
    pen.text(f"return {run.total:+.2f}", right, y + 2 * LINE, 12, WHITE, "right")

    image = observation_image(view, run.observation)
    top = LINES * LINE
    zoom = min(area.width / image.shape[1], (area.height - top) / image.shape[0])
    zoom = zoom // 1 if zoom >= 2 else zoom  # even cells, where there is room for them
    width, height = image.shape[1] * zoom, image.shape[0] * zoom
    pen.image(image, Area(area.centre[0] - width / 2, area.y + top, width, height))


def observation_image(view: View[Any], observation: NDArray[Any]) -> Bytes:
    """Pixels as they are. Features as a grid: amber above zero, blue below."""
    if observation.ndim == 3:
        return np.broadcast_to(observation, (*observation.shape[:2], 3))
    grid = view.feature_grid(observation)[..., None]
    values = np.nan_to_num(grid).clip(-1, 1)
    colours = ZERO + np.where(values > 0, POSITIVE - ZERO, NEGATIVE - ZERO) * np.sqrt(abs(values))
    return np.where(np.isnan(grid), tuple(PANEL.to_bytes(3)), colours).astype(np.uint8)
