"""Plays whole episodes: a bot chooses its moves, and its hands make them a little early or late."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import PLAYING
from grovegym.engine.jit import compiled, kernel
from grovegym.engine.loops import Kernels
from grovegym.engine.random import uniform
from grovegym.engine.records import Array, Bytes, Record
from grovegym.engine.stopping import raise_if_cancelled
from grovegym.platformer.controls import JUMP, LEFT, NONE, RIGHT
from grovegym_agents.platformer.bots.chart import NOWHERE, Chart, find_place, key_of
from grovegym_agents.platformer.bots.deciding import (
    NO_WAY,
    RUN_RIGHT,
    RUNS_ON,
    WAIT,
    Bot,
    cost_to_go,
    decider,
    penalty_slot,
)
from grovegym_agents.platformer.bots.moves import NEVER, NOT_DONE, end_of, keys_of
from grovegym_agents.platformer.solver.distances import Guide, Transition
from grovegym_agents.platformer.solver.loops import Pose, PoseKernel, holder
from grovegym_agents.players.graded import END, Moves, normal, seed_errors

STEPS_BETWEEN_CHECKS = 200  # for Ctrl-C
SETBACK = 400.0  # px
MOST_SETBACKS = 30
BOUNCING = 6  # times its patience, that it may spend going from spring to spring on top of that
HURT_AT, GAVE_UP_AT = range(2)  # kinds of mishap


class Mishap(Record):
    kind: int
    x: float  # the hero's centre where it last stood, and so where a failed jump began
    y: float


@kernel
def _begin(bot: Bot, choice: int) -> None:
    """Sets the move that the hands really make."""
    habits, memory, random = bot.habits, bot.memory, bot.memory.random
    if memory.run_up == RUNS_ON:
        memory.run_up = 0
        if uniform(random) < habits.pauses:
            choice, memory.run_up = WAIT, habits.look_ahead
    move, meant = memory.move, bot.moves[choice]
    move.pause_key, move.pause, move.key = meant.pause_key, meant.pause, meant.key
    move.hold, move.straight, move.then_at = meant.hold, meant.straight, meant.then_at
    move.then_key, move.then_for = meant.then_key, meant.then_for
    if meant.is_timed:
        late = habits.lateness + habits.lapse * (uniform(random) < habits.lapses)
        memory.run_up = max(memory.run_up + _slip(bot, late), 0)
        move.hold = max(meant.hold + _slip(bot, 0.0), 1) * (meant.hold > 0)
        if 0 < meant.then_at < NEVER:
            move.then_at = max(meant.then_at + _slip(bot, 0.0), 1)


@kernel
def _slip(bot: Bot, late: float) -> int:
    return math.floor(late + bot.habits.spread * normal(bot.memory.random) + 0.5)


@kernel
def _note_progress(bot: Bot, chart: Chart, pose: Pose, left: float) -> None:
    """After a fall to an earlier part of the level, it starts afresh from there."""
    kept = bot.memory
    if kept.nearest + SETBACK < left < NO_WAY and kept.setbacks < MOST_SETBACKS:
        kept.nearest, kept.setbacks = math.inf, kept.setbacks + 1
        _clear_penalties(bot)
    if left < kept.nearest:
        kept.nearest, kept.nearest_at = left, kept.steps
    elif pose.on_ground:
        place = find_place(chart, key_of(pose, 0))
        is_waiting = place != NOWHERE and chart.places[place].is_near_platform
        if not (is_waiting and kept.steps - kept.nearest_at < bot.habits.trip):
            bot.penalties[penalty_slot(bot, pose)] += bot.habits.idle_penalty


@kernel
def _clear_penalties(bot: Bot) -> None:
    for slot in range(len(bot.penalties)):
        bot.penalties[slot] = 0.0


@cache
def play_loop(kernels: Kernels[Any], pose_of: PoseKernel) -> Callable[..., None]:
    open_world, hold, decide = kernels.world, holder(kernels), decider(kernels, pose_of)

    def play_levels(
        memory: Bytes,
        shared: Bytes,
        rows: Bytes,
        bot_memory: Bytes,
        bot_layout: Bytes,
        chart_memory: Bytes,
        chart_layout: Bytes,
        fields: NDArray[np.void],
        transitions: Array[Transition],
        most_steps: int,
        moves: Moves,
        following: bool,
        mishaps: Array[Array[Mishap]],
        mishap_counts: NDArray[np.int64],
    ) -> None:
        bot, chart = Bot(bot_memory, bot_layout), Chart(chart_memory, chart_layout)
        habits, kept, pace, guide = bot.habits, bot.memory, bot.pace, Guide(fields, transitions)
        for slot in range(len(memory)):
            world, count = open_world(memory[slot], shared), 0
            episode, pose = world.episode, pose_of(world)
            seed_errors(kept.random, episode, habits.varies)
            kept.nearest, kept.nearest_at, kept.heading = math.inf, 0, RUN_RIGHT
            kept.setbacks, kept.full_search_at = 0, -NEVER
            _clear_penalties(bot)
            step_of_move, began_in_the_air, stood_x, stood_y = 0, False, pose.x, pose.y
            flown, bounced = 0, 0  # steps since it last stood; those past a jump's length, in all
            for step in range(most_steps):
                kept.steps, flown = step, 0 if pose.on_ground else flown + 1
                bounced += flown > 2 * pace.flight
                if step % STEPS_BETWEEN_CHECKS == STEPS_BETWEEN_CHECKS - 1:
                    raise_if_cancelled()
                if following:
                    action = moves[slot, step]
                elif step - kept.nearest_at > habits.patience + min(
                    bounced, BOUNCING * habits.patience
                ):
                    action = END
                elif habits.reflex != NONE:
                    action = LEFT if habits.goal_x < pose.x else RIGHT
                    action += JUMP * (habits.reflex >= JUMP and step % habits.look_ahead > 0)
                else:
                    if step_of_move == 0:
                        scratch, began_in_the_air = open_world(rows[0], shared), not pose.on_ground
                        _begin(bot, decide(bot, chart, guide, memory[slot], rows, scratch, pose))
                    action = keys_of(kept.move, kept.run_up, step_of_move, began_in_the_air)
                if pose.on_ground:
                    stood_x, stood_y = pose.x, pose.y
                mishap = mishaps[slot][min(count, len(mishaps[slot]) - 1)]
                mishap.kind, mishap.x, mishap.y = GAVE_UP_AT, stood_x, stood_y
                if action == END:
                    break
                if not following and step < moves.shape[1]:
                    moves[slot, step] = action

                harms, goals, vy = episode.events.harms, episode.events.goals, pose.vy
                hold(world, action, pace.frame_skip)
                pose = pose_of(world)
                end = end_of(pace, kept.move, kept.run_up, step_of_move, began_in_the_air, vy, pose)
                step_of_move = step_of_move + 1 if end == NOT_DONE else 0
                if episode.events.harms > harms:
                    mishap.kind, count = HURT_AT, count + 1
                if episode.events.harms > harms or episode.events.goals > goals:  # or a new level
                    step_of_move, kept.nearest = 0, math.inf
                    _clear_penalties(bot)
                if episode.status != PLAYING:
                    break
                left = abs(habits.goal_x - pose.x) if habits.goal_x < math.inf else -pose.x
                if habits.reflex == NONE:
                    left = cost_to_go(bot, chart, guide, pose) if pose.on_ground else math.inf
                _note_progress(bot, chart, pose, left)
            mishap_counts[slot] = min(count + (episode.status == PLAYING), len(mishaps[slot]))

    return compiled(play_levels, kernels.name)
