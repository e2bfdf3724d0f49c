"""The keys, level select and overlay that both platformers share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.world import World
from grovegym.platformer.controls import JUMP, LEFT, NONE, RIGHT
from grovegym.platformer.terrain import WINDOW_COLUMNS, WINDOW_ROWS
from grovegym.render.controls import Controls, Input
from grovegym.render.view import View, in_rows

LEFT_KEYS = {"left", "a", "pad left"}
RIGHT_KEYS = {"right", "d", "pad right"}
JUMP_KEYS = {"up", "w", "space", "z", "click", "pad a", "pad b"}
LEVELS_OFFERED = 1, 2, 3, 4, 5, 7, 10, 15, 25


class PlatformerView(View[World]):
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


class PlatformerControls(Controls[World]):
    start_keys = (*Controls.start_keys, *JUMP_KEYS)
    keys_help = "Arrows or WASD move, Space or Up jumps"

    def __init__(self, *instructions: str) -> None:
        self.instructions = (*instructions, self.keys_help)
        self._tapped: set[str] = set()  # a key may be up again before the next step

    def handle(self, given: Input, world: World) -> None:
        self._tapped.add(given.name)

    def action(self, held: set[str], world: World) -> int:
        keys, self._tapped = held | self._tapped, set()
        return self._action_for(keys, world)

    def _action_for(self, keys: set[str], world: World) -> int:
        left, right = bool(keys & LEFT_KEYS), bool(keys & RIGHT_KEYS)
        sideways = NONE if left == right else LEFT if left else RIGHT
        return sideways + (JUMP if keys & JUMP_KEYS else NONE)


def has_jumped(before: Any, after: Any, jump_speed: float) -> bool:
    """From two heroes. Nothing but a jump with its key down throws one upwards so fast."""
    return bool(after.jump_held and after.vy < min(before.vy, -0.75 * jump_speed))
