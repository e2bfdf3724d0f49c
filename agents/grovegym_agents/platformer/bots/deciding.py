"""How a bot chooses its next move: the one that leaves the least to go, allowing for its hands."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from grovegym.engine.jit import kernel
from grovegym.engine.loops import Kernels
from grovegym.engine.random import Stream
from grovegym.engine.records import Array, Bytes, Float32, Record
from grovegym.engine.world import BaseWorld, Shared
from grovegym.platformer.controls import LEFT, NONE, RIGHT
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.bots.chart import NOWHERE, Chart, find_place, key_of
from grovegym_agents.platformer.bots.costs import HURT_COST, risk_of
from grovegym_agents.platformer.bots.moves import (
    BASIC,
    COMMON,
    HURT,
    LANDED,
    PREPARED,
    RARE,
    THROWN,
    WON,
    Move,
    Pace,
    copy_row,
    simulator,
)
from grovegym_agents.platformer.solver.distances import Guide, distance_at
from grovegym_agents.platformer.solver.loops import Pose, PoseKernel

RUN_RIGHT, RUN_LEFT, WAIT = range(3)  # the first moves
RUNS_ON = -1  # in place of a run-up: one more step, and then it looks again

# In px of the way to the goal.
NO_WAY = 1e7
GOAL_VALUE = 300.0
TIME_COST = 0.3  # for each px that running would have covered
RARITY_COST = 6.0
TIGHT_COST, CORNERED_COST = 48.0, 300.0  # a landing from which it cannot run on; nor turn back
CLEAR = 0.7  # the share of a run that must be progress, for it to look no further
GOOD_ENOUGH = 0.3  # of a jump's length; with such a gain, it thinks of no rarer move
STALLED = 3  # jumps' time with no progress, after which it takes risks
LEAST_WORRY = 0.15
FULL_SEARCH_AFTER = 1.5, 4.0  # jumps' time; the least and most until it tries every move again
MOST_THROWS = 3  # that a simulated move follows

# The order in which moves are tried: their rarity, and whether they turn back.
_MOVE_GROUPS = (
    (BASIC, False),
    (COMMON, False),
    (BASIC, True),
    (COMMON, True),
    (RARE, False),
    (RARE, True),
    (PREPARED, False),
    (PREPARED, True),
)
USUAL_GROUPS = 2


class Habits(Record):
    """Times are in steps."""

    spread: float  # of the moment of a press, and of its length
    lateness: float  # of a press, on average
    lapses: float  # the chance of noticing a danger late
    lapse: float  # and by how much
    caution: float  # the spread that it allows for, in its aim and in its way
    pauses: float  # the chance, at each step, of stopping for a moment
    greed: float  # px that it would go for a point of score
    reflex: int  # if not NONE, it does not look: it runs, and taps the keys of this action
    varies: bool

    look_ahead: int
    wait: int  # before it looks again
    patience: int  # it gives up after this long without getting any nearer
    trip: int  # of the slowest moving platform; it waits that long near one, and stays calm
    idle_penalty: float  # px added to a place's penalty for each step there with no progress
    goal_x: float  # infinite on generated levels, where the way is always to the right


class Candidate(Record):
    move: int
    run_up: int
    cost: float
    score: int


class Memory(Record):
    """What a bot keeps from step to step."""

    random: Stream
    steps: int
    nearest: float  # the least that it has had left to go
    nearest_at: int  # step
    setbacks: int
    full_search_at: int  # the last step on which it tried the rare moves
    heading: int  # RUN_RIGHT or RUN_LEFT
    here: float  # what is left to go from where it is choosing
    best: Candidate
    move: Move  # as its hands make it
    run_up: int


class Bot(BaseWorld):
    habits: Shared[Habits]
    pace: Shared[Pace]
    memory: Memory
    moves: Shared[Array[Move]]
    costs: Shared[Array[float]]  # to go, from each of the chart's places
    ends: Array[float]  # what is left after each run-up of one move
    scores: Array[int]  # and what it has scored
    penalties: Array[Float32]  # px, by a place's hash; they move it on when it is stuck


@kernel
def penalty_slot(bot: Bot, pose: Pose) -> int:
    return int(key_of(pose, 0) >> np.uint64(32)) % len(bot.penalties)


@kernel
def _stuck_for(bot: Bot) -> float:
    """In jumps' time."""
    return (bot.memory.steps - bot.memory.nearest_at) / bot.pace.flight


@kernel
def cost_to_go(bot: Bot, chart: Chart, guide: Guide, pose: Pose) -> float:
    if bot.habits.goal_x == math.inf:
        return -pose.x
    best = math.inf
    for across in (0, -1, 1):
        place = find_place(chart, key_of(pose, across))
        if place != NOWHERE:
            best = min(best, bot.costs[place] + TILE * abs(across))
            if across == 0:
                break
    return best if best < math.inf else NO_WAY + min(distance_at(guide, pose), NO_WAY)


@cache
def decider(kernels: Kernels[Any], pose_of: PoseKernel) -> Callable[..., int]:
    simulate = simulator(kernels, pose_of)

    @kernel
    def judge(
        bot: Bot, chart: Chart, guide: Guide, world: Any, move: Move, run_up: int
    ) -> tuple[int, int, float]:
        """Plays a move. Gives how it ends, its steps, and what is then left to go."""
        is_flying, here = not pose_of(world).on_ground, bot.memory.here
        end, steps = simulate(world, bot.pace, move, run_up, 0, is_flying)
        for _ in range(MOST_THROWS):
            if end == THROWN and find_place(chart, key_of(pose_of(world), 0)) == NOWHERE:
                end, steps = simulate(world, bot.pace, move, run_up, steps, is_flying)
        if end == WON:
            return end, steps, min(here, 0.0) - GOAL_VALUE
        pose = pose_of(world)
        left = cost_to_go(bot, chart, guide, pose) + bot.penalties[penalty_slot(bot, pose)]
        if end == HURT:  # from a dead end, losing a life may be the way on
            is_way_out = here >= NO_WAY > left and pose.lives > 0
            return end, steps, 2 * HURT_COST + (left if is_way_out else here)
        return end, steps, left

    @kernel
    def cost_of_landing(bot: Bot, world: Any, row: Bytes, spare: Bytes, move: Move) -> float:
        """More where the hero must jump again at once."""
        onwards, steps = RUN_LEFT if move.key == LEFT else RUN_RIGHT, bot.habits.look_ahead // 2
        copy_row(row, spare)
        first = WAIT if move.key not in (LEFT, RIGHT) else onwards
        if simulate(world, bot.pace, bot.moves[first], steps, 0, False)[0] != HURT:
            return 0.0
        for other in (WAIT, RUN_LEFT + RUN_RIGHT - onwards):
            copy_row(spare, row)
            if simulate(world, bot.pace, bot.moves[other], steps, 0, False)[0] != HURT:
                return TIGHT_COST
        return CORNERED_COST

    @kernel
    def weigh(
        bot: Bot, chart: Chart, guide: Guide, real: Bytes, rows: Bytes, world: Any, index: int
    ) -> None:
        """Tries a move with each run-up, and keeps it if it is the best so far."""
        habits, memory, pace, move = bot.habits, bot.memory, bot.pace, bot.moves[index]
        best, stuck_for = memory.best, _stuck_for(bot)
        count = 1 if move.key == NONE else len(bot.ends) // (1 if move.is_timed else 2)
        shift = memory.steps % move.unit * (stuck_for > STALLED)  # to try the moments in between
        if index == WAIT:
            shift = habits.wait
        for aim in range(count):
            copy_row(real, rows[0])
            score = world.episode.score
            end, steps, left = judge(bot, chart, guide, world, move, aim * move.unit + shift)
            bot.scores[aim] = world.episode.score
            left += TIME_COST * pace.stride * max(steps, habits.wait + 1)
            left += RARITY_COST * (move.rarity - (index == WAIT))
            left -= habits.greed * (world.episode.score - score) * (end != HURT)
            if end == LANDED and left < best.cost:
                left += cost_of_landing(bot, world, rows[0], rows[1], move)
            bot.ends[aim] = left
        unseen = math.ceil(2 * habits.caution / move.unit) * move.is_timed  # what lateness would do
        for aim in range(max(count - unseen, 1)):
            cost = bot.ends[aim]
            if move.is_timed and cost < best.cost:
                worry = max(1 - stuck_for / STALLED, LEAST_WORRY)
                cost += worry * risk_of(bot.ends, count, aim, habits.caution / move.unit)
            if cost < best.cost:
                best.move, best.run_up = index, aim * move.unit + shift
                best.cost, best.score = cost, bot.scores[aim]

    @kernel
    def decide(
        bot: Bot, chart: Chart, guide: Guide, real: Bytes, rows: Bytes, world: Any, pose: Pose
    ) -> int:
        """A move, whose run-up it puts in the memory. `world` is that of the first of the rows."""
        habits, memory, pace, best = bot.habits, bot.memory, bot.pace, bot.memory.best
        memory.here = here = (
            cost_to_go(bot, chart, guide, pose) + bot.penalties[penalty_slot(bot, pose)]
        )
        is_clear, running_score = False, 0
        for turn in range(2 * pose.on_ground):
            copy_row(real, rows[0])
            run = memory.heading ^ turn
            _, steps, left = judge(bot, chart, guide, world, bot.moves[run], habits.look_ahead)
            is_clear, running_score = here - left > CLEAR * pace.stride * steps, world.episode.score
            if is_clear:
                memory.heading, memory.run_up = run, RUNS_ON
                break
        if is_clear and (habits.greed == 0 or memory.steps % habits.look_ahead):
            return memory.heading

        best.cost, backwards = math.inf, bot.moves[memory.heading ^ 1].key
        rest = min(max(_stuck_for(bot), FULL_SEARCH_AFTER[0]), FULL_SEARCH_AFTER[1])
        is_fresh = memory.steps - memory.full_search_at >= pace.flight * rest
        for group in range(len(_MOVE_GROUPS)):
            rarity, is_backwards = _MOVE_GROUPS[group]
            is_good = here - best.cost > GOOD_ENOUGH * pace.stride * pace.flight
            can_wait = group >= USUAL_GROUPS and not is_fresh and best.cost < here + CORNERED_COST
            if group > 0 and (is_clear or is_good or can_wait):
                break
            if group == USUAL_GROUPS:
                memory.full_search_at = memory.steps
            for index in range(len(bot.moves)):
                move = bot.moves[index]
                if move.rarity == rarity and is_backwards == (move.key == backwards):
                    weigh(bot, chart, guide, real, rows, world, index)
        if is_clear and (best.cost > here or best.score <= running_score):
            return memory.heading
        memory.run_up = best.run_up
        if bot.moves[best.move].key in (LEFT, RIGHT):
            memory.heading = RUN_LEFT if bot.moves[best.move].key == LEFT else RUN_RIGHT
        return best.move

    return decide
