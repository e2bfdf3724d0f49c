"""What a bot knows and remembers, and how far it reckons that it has to go."""

import math

import numpy as np

from grovegym.engine.jit import kernel
from grovegym.engine.random import Stream
from grovegym.engine.records import Array, Bytes, Float32, Int32, Record
from grovegym.engine.world import BaseWorld, Shared
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.bots.chart import NOWHERE, Chart, find_place, key_of
from grovegym_agents.platformer.bots.costs import FIRST_GEM, FLAG
from grovegym_agents.platformer.bots.moves import (
    Move,
    Pace,
    copy_move,
)
from grovegym_agents.platformer.bots.risks import Prices
from grovegym_agents.platformer.solver.distances import Guide, distance_at
from grovegym_agents.platformer.solver.loops import Pose

RUNS_ON = -1  # in place of a run-up: one more step, and then it looks again

# In px of the way to the goal.
NO_WAY = 1e9
GOAL_VALUE = 300.0
SETBACK = 400.0  # a fall that loses this much is to an earlier part of the level


class Habits(Record):
    """Times are in steps."""

    spread: float  # of the moment of a press, and of its length
    lateness: float  # of a press, on average
    lapses: float  # the chance of noticing a danger late
    lapse: float  # and by how much
    pauses: float  # the chance, at each step, of stopping for a moment
    greed: float  # px that it would go for a point of score
    reflex: int  # if not NONE, it does not look: it runs, and taps the keys of this action
    varies: bool

    look_ahead: int
    wait: int  # before it looks again
    patience: int  # it gives up after this long without getting any nearer
    trip: int  # of the slowest moving platform; it waits that long near one, and stays calm
    idle_penalty: float  # px added to a place's penalty for each step there with no progress
    enemy_harms: int  # a bit for each cause of harm that moves, and so is not on the chart
    gems_needed: int
    first_gem_byte: int  # of a state's row, from which it says which gems have been taken
    goal_x: float  # infinite on generated levels, where the way is always to the right


class Ending(Record):
    """Of one try of a move."""

    end: int  # how it ends
    score: int
    left: float  # to go from there
    take_off_x: float
    take_off_y: float
    x: float
    y: float


class Candidate(Record):
    move: Move
    run_up: int
    cost: float
    risk: float
    ending: Ending


class Memory(Record):
    """What a bot keeps from step to step."""

    seed: Stream
    random: Stream
    steps: int
    tried: int  # steps that it has simulated, in all its episodes
    nearest: float  # the least that it has had left to go
    nearest_at: int  # step
    setbacks: int
    full_search_at: int  # the last step on which it tried the rare moves
    target: int  # the flag, or a gem
    heading: int  # RUN_RIGHT or RUN_LEFT
    here: float  # what is left to go from where it is choosing
    wall: int  # the side of one that it is coming down there, or 0
    has_met_enemy: bool  # in any of the moves that it has tried there
    impatience: float  # what a move costs there if it gets no nearer than the bot has been
    best: Candidate
    best_jump: Candidate  # of those that get it nearer
    form: Move  # that is being tried
    shuffled: Move
    move: Move  # as its hands make it
    run_up: int


class Bot(BaseWorld):
    habits: Shared[Habits]
    pace: Shared[Pace]
    prices: Shared[Prices]
    memory: Memory
    moves: Shared[Array[Move]]
    feared: Shared[Array[float]]
    real: Shared[Array[float]]
    to_go: Shared[Array[float]]  # these four are Costs, with one target after another
    hints: Shared[Array[int]]
    afterwards: Shared[Array[float]]
    tour: Shared[Array[int]]
    ends: Array[float]  # what each run-up of one move costs, and so again for each form
    terrain_ends: Array[float]  # those, with NaN where an enemy hurts it
    endings: Array[Ending]  # of those run-ups
    penalties: Array[Float32]  # px, by a place's hash; they move it on when it is stuck
    tries: Array[Int32]  # by a place's hash: how often its hands have acted there


@kernel
def penalty_slot(bot: Bot, pose: Pose) -> int:
    return int(key_of(pose, 0) >> np.uint64(32)) % len(bot.penalties)


@kernel
def has_taken(bot: Bot, row: Bytes, target: int) -> bool:
    return target != FLAG and row[bot.habits.first_gem_byte + target - FIRST_GEM] != 0


@kernel
def next_target(bot: Bot, chart: Chart, row: Bytes, pose: Pose) -> int:
    """The first gem of the tour that is still within reach, or with enough of them the flag."""
    if pose.gems >= bot.habits.gems_needed:
        return FLAG
    place = find_place(chart, key_of(pose, 0))
    if place == NOWHERE and not has_taken(bot, row, bot.memory.target):
        return bot.memory.target
    for target in bot.tour:
        has_way = place == NOWHERE or bot.to_go[target * len(bot.afterwards) + place] < math.inf
        if has_way and not has_taken(bot, row, target):
            return target
    return FLAG


@kernel
def cost_to_go(bot: Bot, chart: Chart, guide: Guide, row: Bytes, pose: Pose) -> float:
    """To its target, from the state in `row`. Once that is a gem which it has, from there on."""
    if bot.habits.goal_x == math.inf:
        return -pose.x
    best, target = math.inf, bot.memory.target
    for across in (0, -1, 1):
        place = find_place(chart, key_of(pose, across))
        if place != NOWHERE:
            left = bot.to_go[target * len(bot.afterwards) + place]
            if has_taken(bot, row, target):
                left = bot.afterwards[place] - GOAL_VALUE
            best = min(best, left + TILE * abs(across))
            if across == 0:
                break
    return best if best < math.inf else NO_WAY + min(distance_at(guide, pose), NO_WAY)


@kernel
def keep(
    move: Move, run_up: int, risk: float, cost: float, ending: Ending, kept: Candidate
) -> None:
    copy_move(move, kept.move)
    kept.run_up, kept.risk, kept.cost, own = run_up, risk, cost, kept.ending
    own.end, own.score, own.left, own.x, own.y = (
        ending.end,
        ending.score,
        ending.left,
        ending.x,
        ending.y,
    )
    own.take_off_x, own.take_off_y = ending.take_off_x, ending.take_off_y


@kernel
def copy_candidate(source: Candidate, target: Candidate) -> None:
    keep(source.move, source.run_up, source.risk, source.cost, source.ending, target)
