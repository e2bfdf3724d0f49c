"""Grove Guard players that work down a list of commands: a user's file, or a tutorial's defence.

The tutorial gives the results of its four defences, but not their cells. The rule for the cells
here reproduces all four, and serves any map and rules.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple, cast

from numpy.typing import NDArray

from grovegym.engine.episode import ACCEPTED
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.files import read_text
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.options import DART
from grovegym.games.grove_guard.rules import GroveGuardRules
from grovegym.games.grove_guard.simulation.commands import refusal_of
from grovegym.games.grove_guard.simulation.refusals import TOO_DEAR
from grovegym.games.grove_guard.state import START, WAIT, World
from grovegym_agents.agent import Agent
from grovegym_agents.games.grove_guard.bots.survey import free_cells, ranked_cells

TOWER_COUNT, CORNER_COUNT = 12, 3  # in the tutorial's defences
_COMMAND = re.compile(r"\s*build\s.+?\s\d+\s+\d+(?=\s*(?:#|$))|[^#]*", re.IGNORECASE)


class Line(NamedTuple):
    action: int
    origin: str | None = None  # where a user wrote it; a line of ours is skipped if it is refused


class BuildOrder(Agent):
    """Between waves it buys the next lines for as long as it can afford them, then starts one.

    With `is_timed` it also gives commands during a live wave, as its `wait` lines say.
    """

    def __init__(
        self, env: GameEnv, lines_for: Callable[[World], Iterable[Line]], is_timed: bool = False
    ) -> None:
        super().__init__(env)
        self.game = cast(GroveGuard, env.game)
        self._lines_for, self._is_timed = lines_for, is_timed
        self._lines: deque[Line] | None = None

    def reset(self) -> None:
        self._lines = None

    def act(self, observation: NDArray[Any]) -> int:
        world: World = self.env.batch.world(0)
        if world.state.wave_active and self.game.live and not self._is_timed:
            return WAIT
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
    return BuildOrder(env, lambda world: lines, is_timed)


def mixed(env: GameEnv) -> BuildOrder:
    """Each kind of tower in turn on the best cells, then rounds of upgrades in the same order."""
    return _on_best_cells(env, list(_rules(env).towers), upgrades=True)


def no_upgrades(env: GameEnv) -> BuildOrder:
    return _on_best_cells(env, list(_rules(env).towers), upgrades=False)


def darts_only(env: GameEnv) -> BuildOrder:
    if DART not in _rules(env).towers:
        raise InputError("darts-only: these rules have no dart; `spammer` plays any cheapest tower")
    return _on_best_cells(env, [DART], upgrades=True)


def corners(env: GameEnv) -> BuildOrder:
    rules = _rules(env)
    right, bottom, kind = rules.width - 1, rules.height - 1, _plain_tower(rules)

    def lines(world: World) -> list[Line]:
        free = free_cells(world).tolist()
        cells = [at for at in ([0, 0], [right, 0], [0, bottom], [right, bottom]) if at in free]
        return [Line(env.parse_action(f"build {kind} {x} {y}")) for x, y in cells[:CORNER_COUNT]]

    return BuildOrder(env, lines)


def _on_best_cells(env: GameEnv, kinds: Sequence[str], upgrades: bool) -> BuildOrder:
    rules = _rules(env)

    def lines(world: World) -> Iterator[Line]:
        plain = rules.towers[_plain_tower(rules)]
        cells = ranked_cells(world, plain.range, min_range=plain.min_range)[:TOWER_COUNT].tolist()
        buildable = [kind for kind in kinds if rules.towers[kind].buildable]
        for kind, (x, y) in zip(cycle(buildable), cells, strict=False):
            yield Line(env.parse_action(f"build {kind} {x} {y}"))
        for x, y in cells * (rules.top_level - 1 if upgrades else 0):
            yield Line(env.parse_action(f"upgrade {x} {y}"))

    return BuildOrder(env, lines)


def _plain_tower(rules: GroveGuardRules) -> str:
    """The dart, or else the first kind that can be built, to stand in for it."""
    kinds = sorted(rules.towers, key=lambda name: (not rules.towers[name].buildable, name != DART))
    return kinds[0]


def _rules(env: GameEnv) -> GroveGuardRules:
    return cast(GroveGuardRules, env.game.rules)
