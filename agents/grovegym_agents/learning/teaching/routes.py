"""A teacher's episodes as waypoints, and how far along them each env has got."""

import math
from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.batch import Batch
from grovegym.engine.episode import PLAYING, WON
from grovegym.engine.jit import compiled, kernel
from grovegym.engine.loops import Kernels
from grovegym.engine.records import Bytes
from grovegym.game import Game
from grovegym_agents.registry import training_of

Table = NDArray[np.float64]
Indices = NDArray[np.int64]

# The columns of a table of positions. Only a waypoint has the last three: the px to its route's
# end, and the numbers of that route's first and last waypoints.
COLUMNS = 11
X, Y, IS_STANDING, KEYS, ITEMS_LEFT, GOALS, HARMS, STATUS, TO_GO, FIRST, LAST = range(COLUMNS)
GOING_ON, HAS_WON, HAS_FAILED, HAS_STALLED = range(4)  # what has become of an episode
NO_ROUTE = -1  # in place of a waypoint's number

NEAR = 24.0  # px from a waypoint, within which it is reached
AHEAD = 12  # waypoints that can be reached next. Standing, any other standing one can too.
SETBACK = 320.0  # px back along the route, at which an episode has failed
LONGEST_STEP = 64.0  # px; more is a respawn, or the next level


class Position(NamedTuple):
    """Where a game's player is, for `register_training`."""

    x: float  # px
    y: float
    is_standing: bool  # so that how it came here no longer matters
    keys: int  # a bit for each thing taken that opens a way
    items_left: int  # to collect before it can win


def locator_of(game: Game[Any]) -> Callable[..., None] | None:
    """A loop that fills a table with each env's position, if the game has positions."""
    names = [each.position for each in training_of(type(game)) if each.position]
    return _locate_loop(game.feature_kernels, resolve_name(names[-1])) if names else None


@cache
def _locate_loop(
    kernels: Kernels[Any], position_of: Callable[[Any], Position]
) -> Callable[..., None]:
    open_world = kernels.world

    def locate(memory: Bytes, shared: Bytes, stride: int, out: Table) -> None:
        for slot in range(len(memory)):
            world = open_world(memory[slot], shared[slot * stride :])
            position, episode, row = position_of(world), world.episode, out[slot]
            row[X], row[Y], row[IS_STANDING] = position.x, position.y, position.is_standing
            row[KEYS], row[ITEMS_LEFT] = position.keys, position.items_left
            row[GOALS], row[HARMS] = episode.events.goals, episode.events.harms
            row[STATUS] = episode.status

    return compiled(locate, kernels.name)


class Tracker:
    """Follows a batch's envs along their routes.

    Attributes:
        reached: For each env, the best waypoint so far, or NO_ROUTE.
        gains: The px by which its latest step came nearer to the end than ever.
        outcomes: GOING_ON, or why its episode is over.
    """

    def __init__(
        self, batch: Batch[Any], locate: Callable[..., None], waypoints: Table, patience: int
    ) -> None:
        """An episode has stalled after `patience` steps without a gain."""
        self._batch, self._locate, self._patience = batch, locate, patience
        self._waypoints, self._positions = waypoints, np.zeros((batch.size, COLUMNS))
        self.reached, self.gains = np.full(batch.size, NO_ROUTE), np.zeros(batch.size)
        self._idle, self.outcomes = np.zeros((2, batch.size), np.int64)

    def start(self, envs: Any, waypoints: Any) -> None:
        self.reached[envs], self._idle[envs] = waypoints, 0

    def update(self) -> None:
        """Call it after each step."""
        batch, results = self._batch, (self.reached, self._idle, self.gains, self.outcomes)
        self._locate(batch.memory, batch.shared, batch.stride, self._positions)
        _follow(self._positions, self._waypoints, self._patience, *results)


@kernel
def _gap(position: Table, waypoint: Table) -> float:
    """In px, or infinite if the waypoint comes after something that is still to be fetched."""
    lacks_a_key = int(waypoint[KEYS]) & ~int(position[KEYS]) != 0
    if lacks_a_key or position[ITEMS_LEFT] > waypoint[ITEMS_LEFT]:
        return math.inf
    if position[GOALS] != waypoint[GOALS]:
        return math.inf
    gap: float = max(abs(position[X] - waypoint[X]), abs(position[Y] - waypoint[Y]))
    return gap


@compiled
def measure_route(route: Table) -> None:
    """Fills in TO_GO, without the teacher's detours and its pacing about."""
    for at in range(len(route) - 2, -1, -1):
        here, ahead = route[at], route[at + 1]
        step = math.sqrt((here[X] - ahead[X]) ** 2 + (here[Y] - ahead[Y]) ** 2)
        here[TO_GO] = ahead[TO_GO] + min(step, LONGEST_STEP)
        for later in range(at + 1, len(route) if here[IS_STANDING] else 0):
            gap = _gap(here, route[later])
            if route[later, IS_STANDING] != 0 and gap < NEAR:
                here[TO_GO] = min(here[TO_GO], route[later, TO_GO] + gap)


@compiled
def _follow(
    positions: Table,
    waypoints: Table,
    patience: int,
    reached: Indices,
    idle: Indices,
    gains: Table,
    outcomes: Indices,
) -> None:
    for slot in range(len(positions)):
        gains[slot], outcomes[slot], at, position = 0.0, GOING_ON, reached[slot], positions[slot]
        if at == NO_ROUTE:
            continue
        first, last = int(waypoints[at, FIRST]), int(waypoints[at, LAST])
        soon = min(at + AHEAD, last)
        best = _best_waypoint(position, waypoints, at, soon, False)
        if position[IS_STANDING] and (best == NO_ROUTE or idle[slot] % 4 == 3):
            standing = _best_waypoint(position, waypoints, first, last, True)
            if best == NO_ROUTE or (
                standing != NO_ROUTE and waypoints[standing, TO_GO] < waypoints[best, TO_GO]
            ):
                best = standing
        gain = 0.0 if best == NO_ROUTE else waypoints[at, TO_GO] - waypoints[best, TO_GO]
        idle[slot] += 1
        if position[STATUS] == WON:
            outcomes[slot] = HAS_WON
        elif position[STATUS] != PLAYING or position[HARMS] > waypoints[soon, HARMS]:
            outcomes[slot] = HAS_FAILED  # a harm counts only if the teacher avoided it
        elif gain < -SETBACK:
            outcomes[slot] = HAS_FAILED
        elif gain > 0:
            gains[slot], reached[slot], idle[slot] = gain, best, 0
        elif idle[slot] > patience:
            outcomes[slot] = HAS_STALLED


@kernel
def _best_waypoint(position: Table, waypoints: Table, low: int, high: int, standing: bool) -> int:
    """Of those within reach, the one that leaves least to go, with the way to it counted dear."""
    best, least = NO_ROUTE, math.inf
    for at in range(low, high + 1):
        waypoint = waypoints[at]
        if abs(waypoint[X] - position[X]) < NEAR and (waypoint[IS_STANDING] != 0 or not standing):
            gap = _gap(position, waypoint)
            if gap < NEAR and waypoint[TO_GO] + 1.5 * gap <= least:
                best, least = at, waypoint[TO_GO] + 1.5 * gap
    return best
