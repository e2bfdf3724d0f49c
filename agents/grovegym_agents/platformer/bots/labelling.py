"""A bot with no memory and no slips, which says what to press in any state, in mid-air too.

It tries each move on a copy, and takes the first key of the one that leaves the least to go.
"""

import math
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import PLAYING
from grovegym.engine.jit import compiled, kernel
from grovegym.engine.loops import Kernels, stepper
from grovegym.engine.records import Array, Bytes, dtype_of
from grovegym.game import Game
from grovegym.platformer.controls import LEFT, NONE, RIGHT
from grovegym.platformer.game import Platformer
from grovegym.platformer.terrain import TILE, cell_of
from grovegym_agents.agent import Agent
from grovegym_agents.catalog import load
from grovegym_agents.platformer.bots.atlas import THOROUGH, charted
from grovegym_agents.platformer.bots.bot import NO_WAY
from grovegym_agents.platformer.bots.chart import key_of
from grovegym_agents.platformer.bots.costs import FLAG, costs_to_go
from grovegym_agents.platformer.bots.deciding import TIME_COST
from grovegym_agents.platformer.bots.moves import (
    BASIC,
    COMMON,
    HURT,
    LANDED,
    RARE,
    RUN_LEFT,
    RUN_RIGHT,
    THROWN,
    WAIT,
    WON,
    Move,
    Pace,
    keys_of,
    pace_of,
    repertoire,
)
from grovegym_agents.platformer.bots.risks import odds_of, slips_of
from grovegym_agents.platformer.bots.trying import copy_row, trials
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.loops import Pose, PoseKernel
from grovegym_agents.platformer.solver.planner import PlatformerPlanner

# The cheapest first. The next is made only for a state from which these have no way to the goal.
SURVEYS = (BASIC, 3, 10, 1), (COMMON, 2, 10, 1), (COMMON, 1, 10, 1), (RARE, 4, 10, 1), THOROUGH
LEAST_LEVELS_KEPT = 2048
RUN_UPS = 6
MOST_THROWS = 4  # by springs or off enemies, that a try follows
CLEAR = 0.7  # the share of a run that must be progress, for it to look no further
# In px of the way to the goal.
GOAL_VALUE, HURT_COST, CORNERED_COST, RARITY_COST = 300.0, 4000.0, 300.0, 6.0


class _Chart(NamedTuple):
    """What a label needs of a chart. The moves' outcomes would take a hundred times as much."""

    keys: NDArray[np.uint64]  # of the places with a way to the goal, in rising order
    costs: NDArray[np.float64]  # px to go from each


_NO_CHART = _Chart(np.zeros(0, np.uint64), np.zeros(0))


class ChartLabels:
    """Gives a state's action and its steps to go. It keeps the charts of the latest levels."""

    def __init__(self, bot: Agent, envs: int) -> None:
        self._course_type = cast(PlatformerPlanner, load("planner", bot.env)).course_type
        self._most = max(2 * envs, LEAST_LEVELS_KEPT)
        self._levels: OrderedDict[Hashable, _Level] = OrderedDict()

    def __call__(self, game: Game[Any], row: Bytes) -> tuple[int, float] | None:
        world = game.world(row)
        # A generated maze is charted as a game of its own, which has just that level.
        maze = game.fingerprint, int(world.episode.level_id), int(world.episode.difficulty)
        key: Hashable = game.fingerprint if game.fingerprint in self._levels else maze
        if key not in self._levels:
            fixed = cast(Platformer[Any], game).with_fixed_level(row)
            key = maze if fixed else game.fingerprint
            self._levels[key] = _Level(self._course_type.at_start(fixed[0] if fixed else game))
            if len(self._levels) > self._most:
                self._levels.popitem(last=False)
        self._levels.move_to_end(key)
        level = self._levels[key]
        if key == maze:
            level.world.take_state(world)
        else:
            level.row[:] = row
        return level.label()


class _Level:
    """Labels the state in its `row`."""

    def __init__(self, start: Course[Any]) -> None:
        self._start, self.row = start, start.row.copy()
        self.world = start.world(self.row)
        self._pace = pace_of(start)
        self._moves = np.asarray(repertoire(start, self._pace[0]))
        self._kinds_of_move = self._moves.tobytes(), int(self._pace[0].flight)
        self._loop = _label_loop(start.game.feature_kernels, type(start).pose_of)
        self._charts: dict[Hashable, _Chart] = {}

    def label(self) -> tuple[int, float] | None:
        if self._start.gems_needed:  # the way then depends on a tour, which needs the bot's memory
            return None
        if not self._start.game.level:  # the way is to the right
            return self._label(_NO_CHART, COMMON)[0], math.nan
        for chart, rarest in self._charts_in_turn():
            action, steps, is_off_chart = self._label(chart, rarest)
            if not is_off_chart:
                break
        return action, steps

    def _label(self, chart: _Chart, rarest: int) -> tuple[int, float, bool]:
        tries = _tries(*self._kinds_of_move, rarest)
        state = self.row, self._start.shared, np.empty_like(self.row), self._pace, self._moves
        return self._loop(*state, *tries, *chart, bool(self._start.game.level))

    def _charts_in_turn(self) -> Iterator[tuple[_Chart, int]]:
        """Each with the rarest move to try."""
        start, charts = self._start, self._charts
        for survey in SURVEYS:
            if survey not in charts:
                if survey == THOROUGH and any(len(chart.keys) for chart in charts.values()):
                    break  # it takes seconds, so only a level with no other chart gets it
                charts[survey] = _chart_of(start, survey)
            if len(charts[survey].keys):
                yield charts[survey], max(survey[0], COMMON)
        # Charts from the start leave out most orders of keys and doors.
        pose = start.pose_in(self.row)
        stage = int(pose.keys), int(pose.doors)
        if any(stage) and stage not in charts and pose.on_ground:
            charts[stage] = _chart_of(start.at(self.row), SURVEYS[-2])
        yield charts.get(stage, _NO_CHART), RARE


def _chart_of(course: Course[Any], survey: tuple[int, int, int, int]) -> _Chart:
    if survey == THOROUGH and not course.could_win():
        return _NO_CHART
    atlas = charted(course, *survey)
    costs = costs_to_go(atlas, odds_of(slips_of(0), None)).to_go[FLAG]
    keys = np.asarray(atlas.chart.places)["key"][: len(costs)][costs < math.inf]
    return _Chart(np.sort(keys), costs[costs < math.inf][keys.argsort()])


@cache
def _tries(packed_moves: bytes, flight: int, rarest: int) -> tuple[NDArray[np.int64], ...]:
    """For the ground and for the air, rows of a move, its run-up and the step to start from.

    The air has the rest of each move from each step, so that a jump which was chosen on the ground
    is among the choices until it lands. No move has a pause, which would never end without memory.
    """
    moves = np.frombuffer(packed_moves, dtype_of(Move)).view(np.recarray)
    usable = np.flatnonzero((moves.rarity <= rarest) & (moves.pause == 0)).tolist()
    on_foot = [(WAIT, flight // 2, 0)]
    for index in usable:
        count = RUN_UPS * (1 + (rarest > COMMON)) if moves[index].key != NONE else index != WAIT
        on_foot += [(index, aim * int(moves[index].unit), 0) for aim in range(count)]
    by_keys: dict[tuple[int, ...], tuple[int, int, int]] = {}
    for first in range(flight):
        for index in usable:
            keys = (keys_of(moves[index], 0, first + step, True) for step in range(2 * flight))
            by_keys.setdefault(tuple(keys), (index, 0, first))
    return np.array(on_foot), np.array(list(by_keys.values()))


@kernel
def _left_from(pose: Pose, keys: NDArray[np.uint64], costs: Array[float], has_chart: bool) -> float:
    """In px, from the hero's place or else from one beside it."""
    if not has_chart:
        return -pose.x
    left = NO_WAY
    for across in (0, -1, 1):
        key, low, high = key_of(pose, across), 0, len(keys)
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
        if low < len(keys) and keys[low] == key:
            left = min(left, costs[low] + TILE * abs(across))
            if across == 0:
                break
    return left


@cache
def _label_loop(
    kernels: Kernels[Any], pose_of: PoseKernel
) -> Callable[..., tuple[int, float, bool]]:
    open_world, hold = kernels.world, stepper(kernels)
    simulate = trials(hold, pose_of).simulate

    @kernel
    def towards_the_middle(world: Any, pace: Pace, row: Bytes, scratch: Bytes) -> int:
        """In place of waiting, the key that leaves the hero nearest to the middle of its cell.

        The chart was made from there. At a cell's edge, one foot may be off the plank to drop from.
        """
        copy_row(row, scratch)
        here, harms = key_of(pose_of(world), 0), world.episode.events.harms
        best, nearest = NONE, math.inf
        for key in (NONE, LEFT, RIGHT):
            for step in range(1 + pace.flight // 2):
                hold(world, NONE if step else key, pace.frame_skip)
            pose = pose_of(world)
            off_centre = abs(pose.x - (cell_of(pose.x) + 0.5) * TILE)
            is_safe = key_of(pose, 0) == here and world.episode.events.harms == harms
            if is_safe and off_centre < nearest - 1:
                best, nearest = key, off_centre
            copy_row(row, scratch)
        return best

    def label_state(
        row: Bytes,
        shared: Bytes,
        scratch: Bytes,
        paces: Array[Pace],
        moves: Array[Move],
        on_foot: NDArray[np.int64],
        in_flight: NDArray[np.int64],
        keys: NDArray[np.uint64],
        costs: Array[float],
        has_chart: bool,
    ) -> tuple[int, float, bool]:
        """The action, the steps to go, and whether no move that it survives ends on the chart."""
        world, pace, start = open_world(scratch, shared), paces[0], pose_of(open_world(row, shared))
        is_flying = not start.on_ground
        here = NO_WAY if is_flying else _left_from(start, keys, costs, has_chart)
        for run in range(RUN_RIGHT, (RUN_LEFT + 1) * (here < NO_WAY)):
            copy_row(row, scratch)
            end, steps = simulate(world, pace, moves[run], round(0.6 * pace.flight), 0, False)
            gain = here - _left_from(pose_of(world), keys, costs, has_chart)
            if end == WON or (end == LANDED and gain > CLEAR * pace.stride * steps):
                return moves[run].key, here / pace.stride, False

        tries = in_flight if is_flying else on_foot
        best, least, to_go, survives = 0, math.inf, math.inf, False
        for index in range(len(tries)):
            move, run_up, first = moves[tries[index, 0]], tries[index, 1], tries[index, 2]
            copy_row(row, scratch)
            end, steps, left = THROWN, first, NO_WAY
            for _ in range(1 + MOST_THROWS):
                if end == THROWN and left == NO_WAY:
                    end, steps = simulate(world, pace, move, run_up, steps, is_flying)
                    left = _left_from(pose_of(world), keys, costs, has_chart)
            if end == WON:
                left, cost = 0.0, (0.0 if has_chart else -start.x - NO_WAY) - GOAL_VALUE
            elif world.episode.status != PLAYING:
                left, cost = NO_WAY, 2 * NO_WAY
            elif end == HURT:  # from a dead end, losing a life may be the way on
                cost = HURT_COST + (left if here == NO_WAY else here)
            else:
                cost, survives = left, True
            # On foot no move counts as quicker than the wait, which comes first and so wins ties.
            took = max(steps - first, 0 if is_flying else 1 + pace.flight // 2)
            cost += TIME_COST * pace.stride * took + RARITY_COST * move.rarity
            if cost < least and end == LANDED:
                stays = simulate(world, pace, moves[WAIT], pace.flight // 3, 0, False)[0]
                cost += CORNERED_COST * (stays == HURT)
            if cost < least:
                best, least = index, cost
                to_go = steps - first + left / pace.stride if left < NO_WAY else math.inf

        action = keys_of(moves[tries[best, 0]], tries[best, 1], tries[best, 2], is_flying)
        if best == 0 and has_chart and not is_flying:
            action = towards_the_middle(world, pace, row, scratch)
        to_go = here / pace.stride if here < NO_WAY else to_go
        return action, to_go, survives and least >= NO_WAY

    return compiled(label_state, kernels.name)
