"""The single Gymnasium environment."""

import operator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from grovegym.array_wrappers import allow_text_in_infos
from grovegym.display.renderer import RENDER_MODES, Renderer
from grovegym.engine.batch import Batch
from grovegym.engine.episode import PLAYING, WON
from grovegym.engine.loops import Flags, single_step_loop
from grovegym.engine.snapshot import Snapshot
from grovegym.errors import InputError
from grovegym.registry import make_game


class GameEnv(gymnasium.Env[NDArray[Any], int]):
    """One env of any registered game: what `gym.make(...).unwrapped` gives.

    Its step limit is the TimeLimit wrapper that `gym.make` adds.

    Attributes:
        game: The `Game`, with its `rules`, `action_names` and `step_budget`.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 30}  # noqa: RUF012

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        self.game = make_game(game, **options)
        self.batch = Batch(self.game, 1)
        self.observation_space = self.game.observation_space
        self.action_space = spaces.Discrete(self.game.action_count)  # type: ignore[assignment]
        self.render_mode = render_mode
        self.renderer = Renderer(self.game, self.batch, render_mode)
        self.metadata = self.renderer.metadata

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        refuse_reset_options(options)
        allow_text_in_infos()
        batch = self.batch
        batch.seed([seed], batch.everyone())
        super().reset(seed=None if seed is None else int(seed))
        batch.reset(batch.everyone())
        self.renderer.show()
        return batch.observe()[0], {}

    def step(self, action: int) -> tuple[NDArray[Any], float, bool, bool, dict[str, Any]]:
        game, batch = self.game, self.batch
        try:
            number = operator.index(action)
        except TypeError:
            raise game.bad_action(action) from None
        if not 0 <= number < game.action_count:
            raise game.bad_action(number)
        batch.require_started()
        if self.render_mode == "human":
            self.renderer.show_step(number)
        space = game.observation_space
        observation = np.empty(space.shape, space.dtype)
        reward, status, refusal = single_step_loop(game.kernels)(
            batch.memory, game.shared, game.frame_skip, game.reward_kind, number, observation
        )
        info: dict[str, Any] = {"is_success": status == WON}
        if refusal:
            info["refusal"] = game.refusals[refusal]
        return observation, reward, status != PLAYING, False, info

    def render(self) -> Any:
        frames = self.renderer.render()
        return frames and frames[0]

    def close(self) -> None:
        self.renderer.close()

    def describe(self) -> dict[str, Any]:
        """The present state as JSON-ready data. Each game's page lists its keys."""
        return self.batch.describe(0)

    def get_state(self) -> Snapshot:
        """A snapshot of the whole state, its source of chance included."""
        return self.batch.get_state(0)

    def set_state(self, state: Snapshot) -> None:
        """Goes back to a snapshot. It may take the place of the first reset."""
        self.batch.set_state(0, state)

    def action_masks(self) -> Flags:
        """True for each action that the rules would accept now."""
        return self.batch.action_masks().reshape(-1)

    def parse_action(self, text: str) -> int:
        """The number of an action, from its name: "right+jump", "build dart 5 2"."""
        return self.game.parse_action(text)


def refuse_reset_options(options: dict[str, Any] | None) -> None:
    """Autoreset would drop an option given to reset, so all options belong to the constructor."""
    if options:
        raise InputError(
            f"reset() has no option {next(iter(options))!r}; pass options when you make the env"
        )
