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
    Attributes are read from the present bot, and those that are set apply to every later one too.
    """

    env: "GameEnv"
    _make: Callable[["GameEnv"], Agent]
    _made_for: object
    _bot: Agent
    _settings: dict[str, Any]

    def __init__(self, env: "GameEnv", make: Callable[["GameEnv"], Agent], first: Agent) -> None:
        vars(self).update(env=env, _make=make, _made_for=env.game, _bot=first, _settings={})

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

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self) or name in vars(Following):  # such as a wrapper around `act`
            vars(self)[name] = value
            if name == "env":
                self._bot.env = value
        else:
            setattr(self._present(), name, value)
            self._settings = self._settings | {name: value}

    def __delattr__(self, name: str) -> None:
        if name in vars(self):
            del vars(self)[name]
        else:
            delattr(self._present(), name)
            self._settings = {key: value for key, value in self._settings.items() if key != name}

    def reset(self) -> None:
        self._present().reset()

    def act(self, observation: NDArray[Any]) -> int:
        return self._present().act(observation)

    def intent(self) -> str:
        return self._bot.intent()

    def _present(self) -> Agent:
        if (game := self.env.game) is not self._made_for:
            self._bot, self._made_for = self._make(self.env), game
            for name, value in self._settings.items():
                setattr(self._bot, name, value)
            self._bot.reset()
        return self._bot
