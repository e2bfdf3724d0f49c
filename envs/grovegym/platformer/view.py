"""The keys, level select and overlay that both platformers share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import kernel
from grovegym.engine.world import World
from grovegym.platformer.controls import JUMP, LEFT, NONE, RIGHT
from grovegym.platformer.terrain import WINDOW_COLUMNS, WINDOW_ROWS
from grovegym.render.controls import ARROW_SIGNS, ARROWS
from grovegym.render.hud import Button
from grovegym.render.view import View, in_rows

LEFT_HELD, RIGHT_HELD, JUMP_HELD, UP_HELD, DOWN_HELD = 1, 2, 4, 8, 16
_BOTH = LEFT_HELD + RIGHT_HELD
RUN_BUTTONS = tuple(
    Button("left thumb", ARROW_SIGNS[way], ARROWS[way], holds=bit)
    for way, bit in (("left", LEFT_HELD), ("right", RIGHT_HELD))
)
JUMP_BUTTON = Button("right thumb", "Jump", ("space", "z", "click", "pad a", "pad b"), 0, JUMP_HELD)
BUTTONS = *RUN_BUTTONS, JUMP_BUTTON, Button("", "", ("up", "w"), holds=JUMP_HELD)
CHORDS = {
    sideways + jumping: run + jump
    for sideways, run in ((0, NONE), (LEFT_HELD, LEFT), (RIGHT_HELD, RIGHT), (_BOTH, NONE))
    for jumping, jump in ((0, NONE), (JUMP_HELD, JUMP))
}
KEYS_HELP = ("Arrows or WASD move, Space or Up jumps",)
LEVELS_OFFERED = 1, 2, 3, 4, 5, 7, 10, 15, 25


class PlatformerView(View[World]):
    feature_caption = ("The tiles around the hero, then", "its speed and what is near it")

    def feature_grid(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        """The tiles around the hero as they lie, and the other features beneath."""
        columns, rows = self.window_shape
        tiles, others = np.split(features, [columns * rows])
        gap = np.full(columns, np.nan, np.float32)
        return np.vstack([tiles.reshape(columns, rows).T, gap, in_rows(others, columns)])

    @property
    def window_shape(self) -> tuple[int, int]:
        return WINDOW_COLUMNS, WINDOW_ROWS

    def level_choices(self) -> dict[str, dict[str, Any]]:
        generated = {f"Level {n}": {"level": None, "difficulty": n} for n in LEVELS_OFFERED}
        return generated | super().level_choices()


@kernel
def has_jumped(hero: Any, vy_before: float, jump_speed: float) -> bool:
    """Nothing but a jump with its key down throws a hero upwards so fast."""
    return bool(hero.jump_held and hero.vy < min(vy_before, -0.75 * jump_speed))
