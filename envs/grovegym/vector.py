"""The native Gymnasium vector environment: the whole batch steps in one compiled call."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from grovegym.array_wrappers import allow_text_in_infos
from grovegym.display.renderer import Renderer
from grovegym.engine.batch import Batch, Seeds, Transitions
from grovegym.engine.loops import Flags
from grovegym.engine.snapshot import Snapshot, check_snapshot
from grovegym.env import GameEnv, refuse_reset_options
from grovegym.errors import InputError, suggest
from grovegym.registry import make_game

Info = dict[str, Any]

_METHODS = ("action_masks", "describe", "get_state", "parse_action", "render", "set_state")
_ATTRIBUTES = ("action_space", "game", "metadata", "observation_space", "render_mode", "spec")


class GameVectorEnv(VectorEnv[NDArray[Any], NDArray[Any], NDArray[Any]]):
    """Many envs of one game: what `gym.make_vec` gives.

    It gives the same transitions as SyncVectorEnv over single envs, in every autoreset mode.
    """

    metadata = GameEnv.metadata

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        num_threads: int = 1,
        **options: Any,
    ) -> None:
        self.game = make_game(game, **options)
        self.batch = Batch(self.game, num_envs, max_episode_steps, num_threads)
        self.num_envs = self.batch.size
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.renderer = Renderer(self.game, self.batch, render_mode)
        self.metadata = {**self.renderer.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = render_mode
        self.single_observation_space = self.game.observation_space
        self.single_action_space = spaces.Discrete(self.game.action_count)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._reasons = np.array([None, *self.game.refusals[1:]], object)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], Info]:
        options = dict(options or {})  # wrappers read reset_mask from the caller's dict afterwards
        chosen = self._checked_mask(options.pop("reset_mask", self.batch.everyone()))
        refuse_reset_options(options)
        allow_text_in_infos()
        self.batch.seed(seed, chosen)
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
        self.batch.reset(chosen)
        self.renderer.show()
        return self.batch.observe(), {}

    def step(
        self, actions: NDArray[Any]
    ) -> tuple[NDArray[Any], NDArray[np.float64], Flags, Flags, Info]:
        batch, waiting = self.batch, self.batch.finished_count
        if waiting and self.autoreset_mode is AutoresetMode.DISABLED:
            raise ResetNeeded(
                f"env {batch.finished.argmax()} has finished; "
                "reset it with options={'reset_mask': ...}"
            )
        result = self.renderer.step(actions, restarts=True)
        if self.autoreset_mode is AutoresetMode.SAME_STEP and batch.finished_count:
            ended = batch.finished
            info = self._info(_only(result, ~ended), batch.finished_count < batch.size)
            info |= self._final_info(result, ended)
            batch.restart(ended, result.observations)
        else:
            info = self._info(result, waiting < batch.size)
        return result.observations, result.rewards, result.terminated, result.truncated, info

    def render(self) -> Any:
        """In rgb_array mode, a tuple with a frame for each env."""
        return self.renderer.render()

    def close_extras(self, **_: Any) -> None:
        self.renderer.close()

    def action_masks(self) -> Flags:
        """A row for each env, true for each action that its rules would accept now."""
        return self.batch.action_masks()

    def parse_action(self, text: str) -> int:
        """The number of an action, from its name."""
        return self.game.parse_action(text)

    def describe(self) -> list[dict[str, Any]]:
        """Each env's state, as JSON-ready data."""
        return [self.batch.describe(slot) for slot in range(self.num_envs)]

    def get_state(self) -> list[Snapshot]:
        """A snapshot of each env."""
        return [self.batch.get_state(slot) for slot in range(self.num_envs)]

    def set_state(self, states: list[Snapshot]) -> None:
        """Gives each env its snapshot. If one does not fit, no env changes."""
        if isinstance(states, Snapshot) or len(states) != self.num_envs:
            given = "one, not in a list" if isinstance(states, Snapshot) else len(states)
            raise InputError(f"expected {self.num_envs} states, got {given}")
        for state in states:
            check_snapshot(self.game, state)
        for slot, state in enumerate(states):
            self.batch.set_state(slot, state)

    def call(self, name: str, *arguments: Any, **named: Any) -> tuple[Any, ...]:
        """Each env's result of a method, or value of an attribute, as from SyncVectorEnv."""
        slots = range(self.num_envs)
        if name in ("action_masks", "render"):
            results = getattr(self, name)(*arguments, **named)
            return (None,) * self.num_envs if results is None else tuple(results)
        if name in ("describe", "get_state", "set_state"):
            return tuple(getattr(self.batch, name)(slot, *arguments, **named) for slot in slots)
        if name == "parse_action":
            return (self.parse_action(*arguments, **named),) * self.num_envs
        if name not in _ATTRIBUTES:
            raise AttributeError(f"an env has no {name!r}; {suggest(name, _METHODS + _ATTRIBUTES)}")
        return (getattr(self, f"single_{name}" if name.endswith("space") else name),) * len(slots)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Each env's value of an attribute, such as "game" or "action_space"."""
        return self.call(name)

    def _info(self, result: Transitions, any_stepped: bool) -> Info:
        """Each key has its mask, and is left out where no env has it."""
        info: Info = (
            {"is_success": result.won, "_is_success": result.stepped} if any_stepped else {}
        )
        if self.game.refuses_actions and result.refusals.any():
            info.update(refusal=self._reasons[result.refusals], _refusal=result.refusals > 0)
        return info

    def _final_info(self, result: Transitions, ended: Flags) -> Info:
        observations = np.full(self.num_envs, None, object)
        observations[ended] = np.fromiter(result.observations[ended], object)
        return {
            "final_obs": observations,
            "_final_obs": ended.copy(),
            "final_info": self._info(_only(result, ended), True),
            "_final_info": ended.copy(),
        }

    def _checked_mask(self, mask: object) -> Flags:
        if not (
            isinstance(mask, np.ndarray)
            and mask.dtype == np.bool_
            and mask.shape == (self.num_envs,)
            and mask.any()
        ):
            raise InputError(
                f"reset_mask: expected a bool array of shape ({self.num_envs},) with a True in it"
            )
        return mask.copy()


def _only(result: Transitions, chosen: Flags) -> Transitions:
    """For the info of some envs alone."""
    return result._replace(
        won=result.won & chosen, refusals=result.refusals * chosen, stepped=chosen.copy()
    )


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        known = ", ".join(each.value for each in AutoresetMode)
        raise InputError(f"autoreset_mode: choose from {known}, got {mode!r}") from None
