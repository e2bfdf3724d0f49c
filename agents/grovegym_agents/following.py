"""Keeps a bot in step with an env whose level or rules change between episodes."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from grovegym_agents.agent import Agent

if TYPE_CHECKING:
    from grovegym.env import GameEnv


class Following(Agent):
    """Stands in for a bot, and makes a new one whenever the env has another game.

    A bot studies its game once, and its kernels would read another game's memory out of bounds.
    """

    def __init__(self, env: "GameEnv", make: Callable[["GameEnv"], Agent], first: Agent) -> None:
        super().__init__(env)
        self._make, self._made_for, self._bot = make, env.game, first

    @property  # type: ignore[misc]
    def __class__(self) -> type[Any]:
        """So that `isinstance` still tells a planner from a graded player."""
        return type(self._bot)

    def __reduce__(self) -> tuple[Any, ...]:
        return object.__new__, (Following,), vars(self)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "_bot" not in vars(self):  # while it is being copied
            raise AttributeError(name)
        return getattr(self._present(), name)

    def reset(self) -> None:
        self._present().reset()

    def act(self, observation: NDArray[Any]) -> int:
        return self._present().act(observation)

    def _present(self) -> Agent:
        if (game := self.env.game) is not self._made_for:
            self._bot, self._made_for = self._make(self.env), game
            self._bot.reset()
        return self._bot
