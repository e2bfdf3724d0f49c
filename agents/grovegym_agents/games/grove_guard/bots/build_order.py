"""Grove Guard players that work down a list of commands."""

import re
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, cast

from numpy.typing import NDArray

from grovegym.engine.episode import ACCEPTED
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.files import read_text
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.simulation.commands import refusal_of
from grovegym.games.grove_guard.simulation.refusals import TOO_DEAR
from grovegym.games.grove_guard.state import START, WAIT, World
from grovegym_agents.agent import Agent

_COMMAND = re.compile(r"\s*build\s.+?\s\d+\s+\d+(?=\s*(?:#|$))|[^#]*", re.IGNORECASE)


class Line(NamedTuple):
    action: int
    origin: str | None = None  # where a user wrote it; a line of ours is skipped if it is refused


class BetweenWaves(Agent):
    """Gives its commands between waves. In the live game it waits while a wave is fought."""

    def __init__(self, env: GameEnv) -> None:
        super().__init__(env)
        self.game = cast(GroveGuard, env.game)

    def act(self, observation: NDArray[Any]) -> int:
        world: World = self.env.batch.world(0)
        return WAIT if world.state.wave_active and self.game.live else self.command(world)

    @abstractmethod
    def command(self, world: World) -> int: ...


class BuildOrder(BetweenWaves):
    """Buys the next lines for as long as it can afford them, then starts the wave."""

    def __init__(self, env: GameEnv, lines_for: Callable[[World], Iterable[Line]]) -> None:
        super().__init__(env)
        self._lines_for = lines_for
        self._lines: deque[Line] | None = None

    def reset(self) -> None:
        self._lines = None

    def command(self, world: World) -> int:
        if self._lines is None:
            self._lines = deque(self._lines_for(world))
        while self._lines:
            refusal = refusal_of(world, self._lines[0].action)
            if refusal >= TOO_DEAR:
                break
            action, origin = self._lines.popleft()
            if refusal == ACCEPTED:
                return action
            if origin:
                command, reason = self.game.action_names[action], self.game.refusals[refusal]
                raise InputError(f"{origin}: {command!r} is refused: {reason}")
        return WAIT if world.state.wave_active else START


class TimedOrder(BuildOrder):
    """A live build order with `wait` lines, which say when in a wave to buy."""

    def act(self, observation: NDArray[Any]) -> int:
        return self.command(self.env.batch.world(0))


def read_build_order(env: GameEnv, path: Path) -> BuildOrder:
    """One command a line. Blank lines, and everything after a #, are ignored."""
    lines = []
    for number, written in enumerate(read_text(path).splitlines(), 1):
        origin = f"{path}: line {number}"
        # A tower's name may hold a #, so a comment starts only after the command's cell.
        if command := _COMMAND.findall(written)[0].strip():
            try:
                lines.append(Line(env.parse_action(command), origin))
            except InputError as error:
                raise InputError(f"{origin}: {error}") from None
    is_timed = any(env.game.action_names[line.action] == "wait" for line in lines)
    return (TimedOrder if is_timed else BuildOrder)(env, lambda world: lines)
