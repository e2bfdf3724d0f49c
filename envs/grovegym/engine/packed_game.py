"""What the engine needs of a game."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic

from gymnasium import spaces

from grovegym.engine.loops import Kernels
from grovegym.engine.records import Bytes
from grovegym.engine.splits import Split
from grovegym.engine.step_config import Weights
from grovegym.engine.world import World
from grovegym.errors import InputError


class PackedGame(ABC, Generic[World]):
    """Kernels, and the memory that they read. `grovegym.game.Game` is one."""

    title: ClassVar[str]
    kernels: Kernels[World]
    shared: Bytes  # rules and level as the kernels read them, held once for all envs
    state_bytes: int  # per env
    action_names: list[str]
    frame_skip: int
    weights: Weights  # of the reward's parts
    has_time_limit: bool  # whether Episode.deadline truncates
    level_ids: tuple[int, int]  # the first and last that a reset may draw
    harm_causes: tuple[str, ...] = ("harm",)  # the names of the causes in Episode.events
    goal_causes: tuple[str, ...] = ("goal",)

    @abstractmethod
    def describe(self, row: Bytes) -> dict[str, Any]:
        """One env as JSON-ready data. `row` is a copy of its memory, free to be changed."""

    @property
    @abstractmethod
    def observation_space(self) -> spaces.Box: ...

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Equal for two games exactly when they can exchange states."""

    @property
    @abstractmethod
    def origin(self) -> tuple[tuple[str, str], ...]:
        """What the fingerprint depends on, as names and short texts, to explain a difference."""

    @property
    def split(self) -> Split | None:
        """The part of its generator's levels that a reset keeps to."""
        return None

    @property
    def feature_kernels(self) -> Kernels[World]:
        """The kernels without the pixels' observer. A game may choose them by its rules."""
        return type(self).kernels

    @property
    def action_count(self) -> int:
        return len(self.action_names)

    def world(self, row: Bytes) -> World:
        """A live view of one env's row of memory."""
        return self.kernels.world(row, self.shared)

    def bad_action(self, action: object) -> InputError:
        return InputError(
            f"an action is a whole number from 0 to {self.action_count - 1}, got {action!r}"
        )
