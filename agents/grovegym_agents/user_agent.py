"""A user's own agent, whose mistakes are told in one line that names it."""

import functools
import operator
import sysconfig
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from grovegym.errors import InputError, suggest
from grovegym_agents.agent import Agent
from grovegym_agents.user_code import import_source

if TYPE_CHECKING:
    from grovegym.env import GameEnv

_OUR_FOLDERS = {"grovegym", "grovegym_agents"}


class UserAgent(Agent):
    """`own` is what the user's `NAME(env)` returned."""

    def __init__(self, env: "GameEnv", name: str) -> None:
        super().__init__(env)
        self.name = name
        source, _, attribute = name.rpartition(":")
        module = self._guarded("importing it", import_source, source)
        try:
            factory = functools.reduce(getattr, attribute.split("."), module)
        except AttributeError:
            own = [
                key
                for key, value in vars(module).items()
                if callable(value) and getattr(value, "__module__", None) == module.__name__
            ]
            advice = f"; {suggest(attribute, own)}" if own else ""
            raise self._error(f"{source} has no {attribute!r}{advice}") from None
        self.own = self._guarded(f"{attribute}(env)", factory, env)
        if not callable(getattr(self.own, "act", None)):
            made = type(self.own).__name__
            raise self._error(f"{attribute}(env) gave a {made}, which has no act(observation)")

    def reset(self) -> None:
        if reset := getattr(self.own, "reset", None):
            self._guarded("reset()", reset)

    def act(self, observation: NDArray[Any]) -> int:
        action = self._guarded("act()", self.own.act, observation)
        try:
            return self._number_of(action)
        except InputError as error:
            raise self._error(f"act() gave a bad action: {error}") from None

    def _number_of(self, action: Any) -> int:
        """From a number, an action's name, or an array of one number, as a network gives."""
        game = self.env.game
        if isinstance(action, str):
            return game.parse_action(action)
        if isinstance(action, np.ndarray) and action.size == 1:
            action = action.item()
        try:
            number = operator.index(action)
        except TypeError:
            raise game.bad_action(action) from None
        if not 0 <= number < game.action_count:
            raise game.bad_action(number)
        return number

    def _guarded(self, doing: str, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            place = _place_of(error)
            if isinstance(error, InputError) and not place:
                raise self._error(str(error)) from None
            told = f"{type(error).__name__}: {error}".removesuffix(": ")
            raise self._error(f"{doing} raised {told:.300}{place}") from error

    def _error(self, reason: str) -> InputError:
        return InputError(f"the agent {self.name}: {' '.join(reason.split()):.600}")


def _place_of(error: BaseException) -> str:
    """The innermost line that is the user's, and not ours or a library's."""
    libraries = {Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib", "platlib")}
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        is_theirs = libraries.isdisjoint(path.parents) and not any(
            folder.name in _OUR_FOLDERS and (folder / "py.typed").exists()
            for folder in path.parents
        )
        if is_theirs and path.is_file():
            return f" ({path.name}, line {frame.lineno})"
    return ""
