"""The native Gymnasium vector environment: the whole batch steps in one compiled call."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from grovegym.display.renderer import Renderer
from grovegym.engine.batch import Seeds, StepArrays, Transitions
from grovegym.engine.loops import Flags
from grovegym.engine.snapshot import Snapshot
from grovegym.env import GameEnv
from grovegym.errors import InputError, suggest
from grovegym.infos import Columns, allow_text_in_infos, are_only_views, columns, columns_at_reset
from grovegym.levels.batch import Indices, VariedBatch
from grovegym.registry import variety_of
from grovegym.spec import Spec

Info = dict[str, Any]

_METHODS = (
    "action_masks",
    "describe",
    "get_level",
    "get_state",
    "observe",
    "parse_action",
    "render",
    "set_levels",
    "set_state",
)
_ATTRIBUTES = ("action_space", "game", "metadata", "observation_space", "render_mode", "spec")


class GameVectorEnv(VectorEnv[NDArray[Any], NDArray[Any], NDArray[Any]]):
    """Many envs of one game: what `gym.make_vec` gives.

    It gives the same transitions as SyncVectorEnv over single envs, in every autoreset mode.
    With `copy=False`, the arrays that `step` returns hold only until the next step.
    """

    metadata = GameEnv.metadata

    def __init__(
        self,
        game: str | Spec[Any],
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        num_threads: int = 1,
        copy: bool = True,
        **options: Any,
    ) -> None:
        if not isinstance(copy, bool | np.bool_):
            raise InputError(f"copy: expected True or False, got {copy!r:.60}")
        self.batch = VariedBatch(
            variety_of(game, **options), num_envs, max_episode_steps, num_threads
        )
        self.game, self.copy = self.batch.game, bool(copy)
        self._reused = None if copy else _Reused(self.batch)
        self.num_envs = self.batch.size
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.renderer = Renderer(self.game, self.batch, render_mode)
        self.metadata = {**self.renderer.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = render_mode
        self.single_observation_space = self.game.observation_space
        self.single_action_space = spaces.Discrete(self.game.action_count)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], Info]:
        options = dict(options or {})  # wrappers read reset_mask from the caller's dict afterwards
        chosen = self._checked_mask(options.pop("reset_mask", self.batch.everyone()))
        allow_text_in_infos()
        self.batch.begin(seed, chosen, options)
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
        self.renderer.show()
        return self.batch.observe(), _masked(columns_at_reset(self.batch), chosen)

    def step(
        self, actions: NDArray[Any]
    ) -> tuple[NDArray[Any], NDArray[np.float64], Flags, Flags, Info]:
        batch, waiting = self.batch, self.batch.finished_count
        if waiting and self.autoreset_mode is AutoresetMode.DISABLED:
            raise ResetNeeded(
                f"env {batch.finished.argmax()} has finished; "
                "reset it with options={'reset_mask': ...}"
            )
        reused = self._reused
        result = self.renderer.step(actions, True, reused.arrays if reused else None)
        if self.autoreset_mode is AutoresetMode.SAME_STEP and batch.finished_count:
            made, ended = columns(batch, result), batch.finished
            info = self._final_info(result, made, ended)
            batch.restart(ended, result.observations)
            slots = ended.nonzero()[0]
            for key, values in columns_at_reset(batch).items():
                made[key][slots] = values[slots]
            info |= _with_masks(made)
        else:
            info = reused.info() if reused else _with_masks(columns(batch, result))
        return result.observations, result.rewards, result.terminated, result.truncated, info

    def render(self) -> Any:
        """A tuple with a frame for each env in rgb_array mode, or a string in ansi mode."""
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

    def get_state(self, indices: Indices = None) -> list[Snapshot]:
        """A snapshot of each of those envs. Default: all of them."""
        return [self.batch.get_state(slot) for slot in self.batch.slots(indices)]

    def set_state(self, states: list[Snapshot], indices: Indices = None) -> NDArray[Any] | None:
        """Gives those envs their snapshots. If one does not fit, no env changes.

        Returns every env's observation, or None while some env has neither a state nor a reset.
        """
        self.batch.set_states(states, indices)
        return self.observe() if self.batch.started else None

    def set_starts(
        self, snapshots: Iterable[Snapshot] | None, weights: ArrayLike | None = None
    ) -> None:
        """Every later reset, autoresets too, begins in one of these states.

        The env's seed decides the draws. An episode counts its steps and its return from 0, and
        keeps the game's clock, score and level. Episodes under way go on.

        Args:
            snapshots: From `get_state`, of games that are not over. None goes back to the usual
                resets. If one does not fit, nothing changes.
            weights: For each snapshot, how likely it is to be drawn. Default: all equal.
        """
        self.batch.set_starts(snapshots, weights)

    def observe(self) -> NDArray[Any]:
        """The observation of each env's present state."""
        return self.batch.observe()

    def set_levels(self, choices: Any, indices: Indices = None) -> None:
        """Each of those envs plays its level from its next reset on, until it is set again.

        Args:
            choices: One for each of those envs, or one for them all. A choice is
                `{"id": 41, "difficulty": 7}`, `{"rows": [...]}`, a name or a file. None goes
                back to drawing levels. If one is bad, no env changes.
            indices: Of the envs, or a mask. Default: all of them.
        """
        self.batch.set_levels(choices, indices)

    def get_levels(self, indices: Indices = None) -> list[Any]:
        """The levels being played, as choices that can be edited and set again."""
        return [self.batch.get_level(slot) for slot in self.batch.slots(indices)]

    def call(self, name: str, *arguments: Any, **named: Any) -> tuple[Any, ...]:
        """Each env's result of a method, or value of an attribute, as from SyncVectorEnv."""
        slots = range(self.num_envs)
        if name == "set_state":
            arguments, named = ([*arguments, *named.values()] * self.num_envs,), {}
        if name in ("action_masks", "observe", "render", "set_levels", "set_state"):
            results = getattr(self, name)(*arguments, **named)
            return (None,) * self.num_envs if results is None else tuple(results)
        if name in ("describe", "get_level", "get_state"):
            return tuple(getattr(self.batch, name)(slot, *arguments, **named) for slot in slots)
        if name == "game":
            return tuple(map(self.batch.game_of, slots))
        if name == "parse_action":
            return (self.parse_action(*arguments, **named),) * self.num_envs
        if name not in _ATTRIBUTES:
            raise AttributeError(f"an env has no {name!r}; {suggest(name, _METHODS + _ATTRIBUTES)}")
        return (getattr(self, f"single_{name}" if name.endswith("space") else name),) * len(slots)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Each env's value of an attribute, such as "game" or "action_space"."""
        return self.call(name)

    def _final_info(self, result: Transitions, made: Columns, ended: Flags) -> Info:
        observations = np.full(self.num_envs, None, object)
        observations[ended] = np.fromiter(result.observations[ended], object)
        return {
            "final_obs": observations,
            "_final_obs": ended.copy(),
            "final_info": _masked(made, ended),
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


class _Reused:
    """The arrays that every step returns, with `copy=False`."""

    def __init__(self, batch: VariedBatch) -> None:
        self._batch, self.arrays = batch, StepArrays(batch)
        self._info: Info = {}
        self._masks = np.empty((0, batch.size), np.bool_)
        self._follows_steps = are_only_views(batch)

    def __reduce__(self) -> tuple[Any, ...]:
        """In a pickle or a deep copy, views would part from their arrays."""
        return _Reused, (self._batch,)

    def info(self) -> Info:
        """A new dict, since wrappers add keys to it."""
        if not self._info:
            made = columns(self._batch, self.arrays.transitions)
            self._masks = np.empty((len(made), self._batch.size), np.bool_)
            self._info = made | dict(zip(_mask_keys(tuple(made)), self._masks, strict=True))
        elif not self._follows_steps:
            self._info |= columns(self._batch, self.arrays.transitions)
        self._masks.fill(True)  # the caller may have written to them
        return self._info.copy()


def _with_masks(made: Columns) -> Info:
    """Adds to each key a mask, which says that every env has it."""
    everyone = _all_true(len(made["score"]))
    for key in _mask_keys(tuple(made)):
        made[key] = everyone.copy()
    return made


@lru_cache(maxsize=16)
def _all_true(count: int) -> Flags:
    return np.ones(count, np.bool_)


@cache
def _mask_keys(keys: tuple[str, ...]) -> list[str]:
    return [f"_{key}" for key in keys]


def _masked(made: Columns, chosen: Flags) -> Info:
    """Each key with its mask. Outside `chosen` its values are zeros, as Gymnasium has them."""
    info, slots = {}, chosen.nonzero()[0]
    for key, values in made.items():
        blank = np.empty if values.dtype == object else np.zeros  # empty objects are None
        info[key], info[f"_{key}"] = blank(values.shape, values.dtype), chosen.copy()
        info[key][slots] = values[slots]
    return info


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        known = ", ".join(each.value for each in AutoresetMode)
        raise InputError(f"autoreset_mode: choose from {known}, got {mode!r}") from None
