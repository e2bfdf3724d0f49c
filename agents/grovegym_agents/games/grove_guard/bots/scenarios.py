"""The four defences of the tutorial's balancing section, on any map and with any rules.

The tutorial gives their results but not their cells. This rule for the cells reproduces all four.
"""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import cast

from grovegym.env import GameEnv
from grovegym.games.grove_guard.options import DART
from grovegym.games.grove_guard.rules import GroveGuardRules
from grovegym.games.grove_guard.state import World
from grovegym_agents.games.grove_guard.bots.build_order import BuildOrder, Line
from grovegym_agents.games.grove_guard.bots.survey import free_cells, ranked_cells

TOWER_COUNT = 12
CORNER_COUNT = 3


def mixed(env: GameEnv) -> BuildOrder:
    """Each kind of tower in turn on the best cells, then rounds of upgrades in the same order."""
    return _on_best_cells(env, list(_rules(env).towers), upgrades=True)


def no_upgrades(env: GameEnv) -> BuildOrder:
    return _on_best_cells(env, list(_rules(env).towers), upgrades=False)


def darts_only(env: GameEnv) -> BuildOrder:
    return _on_best_cells(env, [DART], upgrades=True)


def corners(env: GameEnv) -> BuildOrder:
    right, bottom = _rules(env).width - 1, _rules(env).height - 1

    def lines(world: World) -> list[Line]:
        free = free_cells(world).tolist()
        cells = [at for at in ([0, 0], [right, 0], [0, bottom], [right, bottom]) if at in free]
        return [Line(env.parse_action(f"build {DART} {x} {y}")) for x, y in cells[:CORNER_COUNT]]

    return BuildOrder(env, lines)


def _on_best_cells(env: GameEnv, kinds: Sequence[str], upgrades: bool) -> BuildOrder:
    rules = _rules(env)

    def lines(world: World) -> Iterator[Line]:
        cells = ranked_cells(world, rules.towers[DART].range)[:TOWER_COUNT].tolist()
        buildable = [kind for kind in kinds if rules.towers[kind].buildable]
        for kind, (x, y) in zip(cycle(buildable), cells, strict=False):
            yield Line(env.parse_action(f"build {kind} {x} {y}"))
        for x, y in cells * (rules.top_level - 1 if upgrades else 0):
            yield Line(env.parse_action(f"upgrade {x} {y}"))

    return BuildOrder(env, lines)


def _rules(env: GameEnv) -> GroveGuardRules:
    return cast(GroveGuardRules, env.game.rules)
