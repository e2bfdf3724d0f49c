"""Plans a maze: parallel walls with a gap at alternate ends, laid to make the route longest."""

from collections.abc import Iterator
from itertools import product

from grovegym.engine.batch import Batch
from grovegym.env import GameEnv
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.state import World

Point = tuple[int, int]

_ENDLESS_GOLD = 2**60
_MOST_FIRST_WALLS = 10  # places tried for the first wall


def plan_walls(env: GameEnv, game: GroveGuard, towers: int) -> list[Point]:
    """Up to `towers` cells in build order. Each plan is tried on a copy of the game."""
    trial, start = Batch(game, 1), env.get_state()
    any_tower = next(iter(game.rules.towers))
    best: list[Point] = []
    best_total = 0
    for cells in _serpentines(game.rules.width, game.rules.height):
        trial.set_state(0, start)
        world: World = trial.world(0)
        state = world.state
        built: list[Point] = []
        state.gold = _ENDLESS_GOLD
        lengths = [state.route_length]
        for x, y in cells:
            if len(built) == towers:
                break
            if not trial.step([game.parse_action(f"build {any_tower} {x} {y}")]).refusals[0]:
                built.append((x, y))
                lengths.append(state.route_length)
        # A route that grows early is worth more, and towers after its last growth are no wall.
        total = sum(lengths) + lengths[-1] * (towers - len(built))
        if total > best_total:
            best, best_total = built[: lengths.index(lengths[-1])], total
    return best


def _serpentines(width: int, height: int) -> Iterator[Iterator[Point]]:
    for turned, backwards, first_gap in product((False, True), (False, True), (0, 1)):
        depth, breadth = (width, height) if turned else (height, width)
        for first in range(0, depth, -(-depth // _MOST_FIRST_WALLS)):
            lines = range(first, -1, -2) if backwards else range(first, depth, 2)
            yield (
                (line, along) if turned else (along, line)
                for count, line in enumerate(lines, first_gap)
                for along in (range(breadth - 1) if count % 2 else range(breadth - 1, 0, -1))
            )
