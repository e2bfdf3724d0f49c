"""The single Gymnasium environment."""

import operator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from grovegym.display.renderer import RENDER_MODES, Renderer
from grovegym.engine.episode import ENDED_IN_A_WIN, GOING_ON, OUT_OF_TIME
from grovegym.engine.loops import Flags
from grovegym.engine.snapshot import Snapshot
from grovegym.game import Game
from grovegym.infos import ACTION_MASK, allow_text_in_infos, columns_at_reset, one_info
from grovegym.levels.batch import Indices, VariedBatch
from grovegym.levels.variety import Variety
from grovegym.prompts import rules_prompt
from grovegym.registry import variety_of
from grovegym.spec import Spec


class GameEnv(gymnasium.Env[NDArray[Any], int]):
    """One env of any registered game: what `gym.make(...).unwrapped` gives.

    `max_episode_steps` is the TimeLimit wrapper that `gym.make` adds.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 30}  # noqa: RUF012

    def __init__(
        self, game: str | Spec[Any] | Variety, render_mode: str | None = None, **options: Any
    ) -> None:
        self.batch = VariedBatch(variety_of(game, **options), 1)
        self.observation_space = self.game.observation_space
        self.action_space = spaces.Discrete(self.game.action_count)  # type: ignore[assignment]
        self.render_mode = render_mode
        self.renderer = Renderer(self.game, self.batch, render_mode)
        self.metadata = self.renderer.metadata

    @property
    def game(self) -> Game[Any]:
        """The `Game` of the present episode, with its `rules`, `action_names` and `step_budget`."""
        return self.batch.game_of(0)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        allow_text_in_infos()
        batch = self.batch
        batch.begin(None if seed is None else [seed], batch.everyone(), options)
        super().reset(seed=None if seed is None else int(seed))
        self.renderer.show()
        return batch.observe()[0], one_info(columns_at_reset(batch), 0)

    def step(self, action: int) -> tuple[NDArray[Any], float, bool, bool, dict[str, Any]]:
        batch = self.batch
        game = batch.game
        try:
            number = operator.index(action)
        except TypeError:
            raise game.bad_action(action) from None
        if not 0 <= number < len(game.action_names):
            raise game.bad_action(number)
        if not batch.started:
            batch.require_started()
        before = batch.row(0).copy() if self.render_mode == "human" else None
        space = game.observation_space
        observation = np.empty(space.low.shape, space.dtype)
        reward, refusal, level_id, difficulty, score, ending, parts = game.single_step(
            batch.memory, batch.shared, batch.step_config, number, observation
        )
        if before is not None:
            self.renderer.show_step(before)
        # As infos.columns, which would take several times as long as the step.
        info = {
            "is_success": ending == ENDED_IN_A_WIN,
            "level_id": level_id,
            "difficulty": difficulty,
            "score": score,
            "ending": ending,
        }
        for key, row in game.reward_keys:
            info[key] = parts[row]
        if batch.contexts.size:
            info["context"] = batch.contexts[0].copy()
        if batch.can_refuse:
            info["refusal"] = batch.refusal(0, refusal) if refusal else ""
            info[ACTION_MASK] = batch.action_masks()[0]
        is_late = ending == OUT_OF_TIME
        return observation, reward, ending != GOING_ON and not is_late, is_late, info

    def render(self) -> Any:
        frames = self.renderer.render()
        return frames and frames[0]

    def close(self) -> None:
        self.renderer.close()

    def describe(self) -> dict[str, Any]:
        """The present state as JSON-ready data. Each game's page lists its keys."""
        return self.batch.describe(0)

    def prompt(self) -> str:
        """The rules in force, for a language model that plays from `render_mode="ansi"`."""
        return rules_prompt(self)

    def get_state(self) -> Snapshot:
        """A snapshot of the whole state, its source of chance included."""
        return self.batch.get_state(0)

    def set_state(self, state: Snapshot) -> NDArray[Any]:
        """Goes back to a snapshot, and returns its observation. It may replace the first reset."""
        self.batch.set_state(0, state)
        return self.observe()

    def observe(self) -> NDArray[Any]:
        """The observation of the present state."""
        return np.asarray(self.batch.observe()[0])

    def set_levels(self, choices: Any, indices: Indices = None) -> None:
        """Plays a level from the next reset on. It takes one choice, or a list of one."""
        self.batch.set_levels(choices, indices)

    def get_level(self) -> Any:
        """The level being played, as a choice that can be edited and set again."""
        return self.batch.get_level(0)

    def action_masks(self) -> Flags:
        """True for each action that the rules would accept now."""
        return self.batch.action_masks().reshape(-1)

    def parse_action(self, text: str) -> int:
        """The number of an action, from its name: "right+jump", "build dart 5 2"."""
        return self.game.parse_action(text)
