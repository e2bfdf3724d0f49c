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
from grovegym_agents.platformer.bots.moves import BASIC, COMMON, Move, Pace
from grovegym_agents.platformer.bots.rehearsal import (
    HURT,
    LANDED,
    THROWN,
    WON,
    copy_row,
    rehearser,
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
MOST_THROWS = 3  # that a rehearsal follows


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
    patience: int  # it gives up after this long without getting any nearer
    restlessness: float  # px by which a step spent on a place makes it dislike that place
    goal_x: float  # infinite on generated levels, where the way is always to the right


class Memory(Record):
    """What a bot keeps from step to step."""

    random: Stream
    steps: int
    nearest: float  # the least that it has had left to go
    nearest_at: int  # step
    setbacks: int
    pondered_at: int  # the last step on which it thought of the rare moves
    heading: int  # RUN_RIGHT or RUN_LEFT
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
    dislikes: Array[Float32]  # px, by a place's key; they get it out of a rut


@kernel
def rut_of(bot: Bot, pose: Pose) -> int:
    return int(key_of(pose, 0) >> np.uint64(32)) % len(bot.dislikes)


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
    rehearse = rehearser(kernels, pose_of)

    @kernel
    def judge(
        bot: Bot, chart: Chart, guide: Guide, world: Any, move: Move, run_up: int, here: float
    ) -> tuple[int, int, float]:
        """Plays a move. Gives how it ends, its steps, and what is then left to go."""
        is_flying = not pose_of(world).on_ground
        end, steps = rehearse(world, bot.pace, move, run_up, 0, is_flying)
        for _ in range(MOST_THROWS):
            if end == THROWN and find_place(chart, key_of(pose_of(world), 0)) == NOWHERE:
                end, steps = rehearse(world, bot.pace, move, run_up, steps, is_flying)
        if end == WON:
            return end, steps, min(here, 0.0) - GOAL_VALUE
        pose = pose_of(world)
        left = cost_to_go(bot, chart, guide, pose) + bot.dislikes[rut_of(bot, pose)]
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
        if rehearse(world, bot.pace, bot.moves[first], steps, 0, False)[0] != HURT:
            return 0.0
        for other in (WAIT, RUN_LEFT + RUN_RIGHT - onwards):
            copy_row(spare, row)
            if rehearse(world, bot.pace, bot.moves[other], steps, 0, False)[0] != HURT:
                return TIGHT_COST
        return CORNERED_COST

    @kernel
    def decide(
        bot: Bot, chart: Chart, guide: Guide, real: Bytes, rows: Bytes, world: Any, pose: Pose
    ) -> int:
        """A move, whose run-up it puts in the memory. `world` is that of the first of the rows."""
        habits, memory, pace, row = bot.habits, bot.memory, bot.pace, rows[0]
        here = cost_to_go(bot, chart, guide, pose) + bot.dislikes[rut_of(bot, pose)]
        is_clear, running_score = False, 0
        for turn in range(2 * pose.on_ground):
            copy_row(real, row)
            run = memory.heading ^ turn
            end, steps, left = judge(
                bot, chart, guide, world, bot.moves[run], habits.look_ahead, here
            )
            is_clear, running_score = here - left > CLEAR * pace.stride * steps, world.episode.score
            if is_clear:
                memory.heading, memory.run_up = run, RUNS_ON
                break
        if is_clear and (habits.greed == 0 or memory.steps % habits.look_ahead):
            return memory.heading

        stuck_for = (memory.steps - memory.nearest_at) / pace.flight  # in jumps
        is_stalled, worry = stuck_for > STALLED, max(1 - stuck_for / STALLED, LEAST_WORRY)
        is_fresh = memory.steps - memory.pondered_at >= pace.flight * min(stuck_for / 4, 3)
        best, best_cost, best_run_up, best_score, rarity = WAIT, math.inf, 0, 0, BASIC
        for index in range(len(bot.moves)):
            move = bot.moves[index]
            if move.rarity > rarity:
                is_good = here - best_cost > GOOD_ENOUGH * pace.stride * pace.flight
                is_bearable = best_cost < here + CORNERED_COST and not is_fresh
                if is_clear or is_good or (move.rarity > COMMON and is_bearable):
                    break
                rarity = move.rarity
                memory.pondered_at = memory.steps if rarity > COMMON else memory.pondered_at
            if habits.goal_x == math.inf and move.key == LEFT and move.is_timed and not is_stalled:
                continue
            count = len(bot.ends) if move.key != NONE else 1
            shift = memory.steps % move.unit * is_stalled  # to try the moments in between
            if index == WAIT and pose.on_ground:
                shift = pace.flight // 5
            for aim in range(count):
                copy_row(real, row)
                score = world.episode.score
                end, steps, left = judge(
                    bot, chart, guide, world, move, aim * move.unit + shift, here
                )
                bot.scores[aim] = world.episode.score
                left += TIME_COST * pace.stride * steps + RARITY_COST * move.rarity
                left -= habits.greed * (world.episode.score - score) * (end != HURT)
                if end == LANDED and left < best_cost:
                    left += cost_of_landing(bot, world, row, rows[1], move)
                bot.ends[aim] = left
            for aim in range(count):
                cost = bot.ends[aim]
                if move.is_timed and cost < best_cost:  # in the end, it takes a risk
                    spread = habits.caution / move.unit
                    cost += risk_of(bot.ends, count, aim, spread) * worry
                if cost < best_cost:
                    best, best_cost, best_score = index, cost, bot.scores[aim]
                    best_run_up = aim * move.unit + shift
        if is_clear and (best_cost > here or best_score <= running_score):
            return memory.heading
        memory.run_up = best_run_up
        if bot.moves[best].key in (LEFT, RIGHT):
            memory.heading = RUN_LEFT if bot.moves[best].key == LEFT else RUN_RIGHT
        return best

    return decide
