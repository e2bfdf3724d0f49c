"""Plays whole episodes: a bot chooses its moves, and its hands make them a little early or late."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import PLAYING
from grovegym.engine.jit import compiled, kernel
from grovegym.engine.loops import Kernels, stepper
from grovegym.engine.random import uniform
from grovegym.engine.records import Array, Bytes, Record
from grovegym.engine.stopping import raise_if_cancelled
from grovegym.platformer.controls import JUMP, LEFT, NONE, RIGHT
from grovegym.platformer.terrain import cell_of
from grovegym_agents.platformer.bots.bot import (
    NO_WAY,
    RUNS_ON,
    SETBACK,
    Bot,
    cost_to_go,
    next_target,
    penalty_slot,
)
from grovegym_agents.platformer.bots.chart import NOWHERE, Chart, find_place, key_of
from grovegym_agents.platformer.bots.costs import FLAG
from grovegym_agents.platformer.bots.deciding import decider
from grovegym_agents.platformer.bots.moves import (
    NEVER,
    NOT_DONE,
    RUN_RIGHT,
    WAIT,
    copy_move,
    end_of,
    keys_of,
    mistime,
    take_form,
    wall_held,
)
from grovegym_agents.platformer.bots.notes import Note, take_note
from grovegym_agents.platformer.bots.sandbox import UNTRACKED, Sandbox, Tree, follow
from grovegym_agents.platformer.solver.distances import Guide, Transition
from grovegym_agents.platformer.solver.loops import Pose, PoseKernel, hash_with
from grovegym_agents.players.graded import END, Moves, normal, seed_errors

STEPS_BETWEEN_CHECKS = 200  # for Ctrl-C
MOST_SETBACKS = 30
# Once this share of its patience has passed with no progress, places lose their appeal this many
# times as fast. That leaves it time to try another way, if the charted one does not work.
RESTLESS_AFTER, RESTLESS = 0.25, 10.0
BOUNCING = 6  # times its patience, that it may spend going from spring to spring on top of that
HURT_AT, GAVE_UP_AT = range(2)  # kinds of mishap
PAUSING, PRESSING = range(2)  # the purposes of draws
LUCK_COLUMNS = 3  # jumps from this many share their draws


class Mishap(Record):
    kind: int
    x: float  # the hero's centre where it last stood, and so where a failed jump began
    y: float


@kernel
def _begin(bot: Bot, pose: Pose) -> None:
    """Sets the move that the hands really make."""
    habits, memory, meant = bot.habits, bot.memory, bot.memory.best
    take_form(meant.move, 0, wall_held(pose), memory.move)
    memory.run_up = max(meant.run_up, 0)
    if meant.run_up == RUNS_ON and habits.pauses > 0:
        _seed_at(bot, PAUSING, cell_of(pose.x), cell_of(pose.y))
        if uniform(memory.random) < habits.pauses:
            copy_move(bot.moves[WAIT], memory.move)
            memory.run_up = habits.look_ahead
    elif meant.move.is_timed:
        column, row = cell_of(meant.ending.take_off_x), cell_of(pose.y)
        _seed_at(bot, PRESSING, column // LUCK_COLUMNS, row)
        late = habits.lateness + habits.lapse * (uniform(memory.random) < habits.lapses)
        memory.run_up = max(meant.run_up + _slip(bot, late), 0)
        mistime(memory.move, _slip(bot, 0.0), _slip(bot, 0.0))


@kernel
def _seed_at(bot: Bot, purpose: int, column: int, row: int) -> None:
    """Errors follow from the seed, the place, and the number of tries there.

    So two versions of a level, on one seed, get the same errors wherever they are the same.
    """
    code = hash_with(hash_with(hash_with(np.uint64(1), purpose), column), row)
    slot = int(code >> np.uint64(32)) % len(bot.tries)
    bot.tries[slot] += 1
    bot.memory.random.counter = bot.memory.seed.counter ^ hash_with(code, bot.tries[slot])


@kernel
def _slip(bot: Bot, late: float) -> int:
    return math.floor(late + bot.habits.spread * normal(bot.memory.random) + 0.5)


@kernel
def _note_progress(bot: Bot, chart: Chart, pose: Pose, left: float, is_done: bool) -> None:
    """After a fall to an earlier part of the level, it starts afresh from there.

    Being carried back is no fall, or it would ride to and fro and never lose patience.
    """
    kept, has_landed = bot.memory, is_done and pose.carrier <= 1
    if has_landed and kept.nearest + SETBACK < left < NO_WAY and kept.setbacks < MOST_SETBACKS:
        kept.nearest, kept.setbacks = math.inf, kept.setbacks + 1
        _clear_penalties(bot)
    if left < kept.nearest:
        kept.nearest, kept.nearest_at = left, kept.steps
    elif pose.on_ground or left < math.inf:
        place = find_place(chart, key_of(pose, 0))
        is_waiting = place != NOWHERE and chart.places[place].is_near_platform
        stuck, habits = kept.steps - kept.nearest_at, bot.habits
        if not (is_waiting and stuck < habits.trip):
            is_restless = bot.prices.is_careful and not is_waiting
            factor = RESTLESS if is_restless and stuck > RESTLESS_AFTER * habits.patience else 1.0
            bot.penalties[penalty_slot(bot, pose)] += factor * habits.idle_penalty


@kernel
def _aim_at(bot: Bot, target: int) -> None:
    if target != bot.memory.target:
        bot.memory.target, bot.memory.nearest = target, math.inf
        bot.memory.nearest_at, bot.memory.setbacks = bot.memory.steps, 0
        _clear_penalties(bot)


@kernel
def _clear_penalties(bot: Bot) -> None:
    for slot in range(len(bot.penalties)):
        bot.penalties[slot] = 0.0


@cache
def play_loop(
    kernels: Kernels[Any], pose_of: PoseKernel, may_meet_platform: Callable[..., bool]
) -> Callable[..., None]:
    open_world, hold = kernels.world, stepper(kernels)
    decide = decider(kernels, pose_of, may_meet_platform)

    def play_levels(
        memory: Bytes,
        shared: Bytes,
        trial_rules: Bytes,
        rows: Bytes,
        tree_memory: Bytes,
        tree_layout: Bytes,
        bot_memory: Bytes,
        bot_layout: Bytes,
        chart_memory: Bytes,
        chart_layout: Bytes,
        fields: NDArray[np.void],
        transitions: Array[Transition],
        most_steps: int,
        moves: Moves,
        following: bool,
        notes: Array[Note],
        mishaps: Array[Array[Mishap]],
        mishap_counts: NDArray[np.int64],
        deaths: NDArray[np.int64],  # by cause
    ) -> None:
        bot, chart = Bot(bot_memory, bot_layout), Chart(chart_memory, chart_layout)
        habits, kept, pace, guide = bot.habits, bot.memory, bot.pace, Guide(fields, transitions)
        scratch = open_world(rows[0], trial_rules)
        sandbox = Sandbox(scratch, scratch.episode, rows[0], Tree(tree_memory, tree_layout))
        for slot in range(len(memory)):
            world, count = open_world(memory[slot], shared), 0
            episode, pose = world.episode, pose_of(world)
            seed_errors(kept.seed, episode, habits.varies)
            for each in range(len(bot.tries)):
                bot.tries[each] = 0
            kept.nearest, kept.nearest_at, kept.heading = math.inf, 0, RUN_RIGHT
            kept.setbacks, kept.full_search_at, kept.target = 0, -NEVER, FLAG
            _clear_penalties(bot)
            sandbox.tree.sizes.present = UNTRACKED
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
                        began_in_the_air = not pose.on_ground
                        _aim_at(bot, next_target(bot, chart, memory[slot], pose))
                        decide(bot, chart, guide, memory[slot], rows, sandbox, pose)
                        _begin(bot, pose)
                        if step < len(notes):
                            take_note(kept, notes[step])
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
                follow(sandbox.tree, action)
                pose = pose_of(world)
                end = end_of(pace, kept.move, kept.run_up, step_of_move, began_in_the_air, vy, pose)
                step_of_move = step_of_move + 1 if end == NOT_DONE else 0
                if episode.events.harms > harms:
                    mishap.kind, count = HURT_AT, count + 1
                    deaths[episode.events.harm_cause] += episode.events.harms - harms
                if episode.events.harms > harms or episode.events.goals > goals:  # or a new level
                    step_of_move, kept.nearest, sandbox.tree.sizes.present = 0, math.inf, UNTRACKED
                    _clear_penalties(bot)
                if episode.status != PLAYING:
                    break
                left = abs(habits.goal_x - pose.x) if habits.goal_x < math.inf else -pose.x
                if habits.reflex == NONE:
                    left = math.inf
                    if pose.on_ground or (step_of_move == 0 and wall_held(pose) != 0):
                        left = cost_to_go(bot, chart, guide, memory[slot], pose)
                _note_progress(bot, chart, pose, left, step_of_move == 0)
            mishap_counts[slot] = min(count + (episode.status == PLAYING), len(mishaps[slot]))

    return compiled(play_levels, kernels.name)
