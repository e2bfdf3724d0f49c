"""How a graded platformer player moves: it aims at the middle of a safe jump, and misses by a bit.

It runs at the goal, and never plans a detour. When running on would hurt or get it nowhere, it
tries each way of jumping at each moment on a copy of the game. Its press then comes early or late.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import PLAYING
from grovegym.engine.jit import compiled, kernel
from grovegym.engine.loops import Kernels, stepper
from grovegym.engine.random import Stream, uniform
from grovegym.engine.records import Array, Bytes, Record
from grovegym.engine.stopping import check_in
from grovegym.platformer.controls import JUMP, LEFT, NONE, RIGHT
from grovegym_agents.graded_player import END, Moves, normal, seed_errors
from grovegym_agents.platformer.bots.scripted import DAWDLING_COST, GOAL_VALUE, TIGHT_LANDING_COST

HURT_COST = 2000.0  # px
STEPS_BETWEEN_CHECKS = 1000  # for Ctrl-C
PLAIN_JUMPS = 2  # the first of the repertoire, which are always both tried
HURT_AT, GAVE_UP_AT = range(2)  # kinds of mishap


class Habits(Record):
    """Times are in steps."""

    spread: float  # of the moment of a press, and of its length
    lateness: float  # of a press, on average
    lapses: float  # the chance of noticing a danger late
    lapse: float  # and by how much
    caution: float  # the spread that it allows for when it aims
    pauses: float  # the chance, at each step, of stopping for a moment
    greed: float  # px that it would go for a point of score
    reflex: int  # if not NONE, it does not look: it runs, and taps the keys of this action

    look_ahead: int
    longest_flight: int
    patience: int  # it gives up after this long without getting any nearer
    stride: float  # px a step, at a run
    frame_skip: int


class Jump(Record):
    """A pause, a run-up, and a flight. Times are in steps."""

    pause_key: int
    pause: int
    hold: int  # of the jump key
    straight_up: int  # before it steers forwards
    brake_at: int
    brake: int


class Mishap(Record):
    kind: int
    x: float  # of the hero, just before
    y: float


class Memory(Record):
    """What a bot keeps from step to step."""

    random: Stream
    mirrored: bool
    steps: int
    nearest: float  # px from the goal
    nearest_at: int  # step
    mishaps: int
    jump: Jump  # the one that it is making
    run_up: int

    # Of the latest rehearsal.
    gained: float
    took: int
    hurt: bool
    scored: int


@kernel
def _keys(jump: Jump, run_up: int, step: int, mirrored: bool) -> int:
    flown = step - jump.pause - run_up
    key = RIGHT
    if step < jump.pause:
        key = jump.pause_key
    elif 0 <= flown < jump.straight_up or flown >= jump.brake_at + jump.brake:
        key = NONE
    elif flown >= jump.brake_at:
        key = LEFT
    if mirrored and key != NONE:
        key = LEFT + RIGHT - key
    return key + JUMP * (0 <= flown < jump.hold)


@cache
def run_loop(kernels: Kernels[Any], goal_offset: Callable[[Any], float]) -> Callable[..., None]:
    open_world, play = kernels.world, stepper(kernels)

    @kernel
    def rehearse(
        world: Any, habits: Habits, kept: Memory, jump: Jump, run_up: int, least: int
    ) -> None:
        """For at least `least` steps, and until it has landed."""
        episode, score = world.episode, world.episode.score
        harms, goals = episode.events.harms, episode.events.goals
        kept.gained, kept.took, kept.hurt = 0.0, 0, False
        while kept.took < least + habits.longest_flight:
            before = abs(goal_offset(world))
            play(world, _keys(jump, run_up, kept.took, kept.mirrored), habits.frame_skip)
            kept.took += 1
            kept.hurt = episode.events.harms > harms and episode.events.goals == goals
            if kept.hurt or episode.status != PLAYING or episode.events.goals > goals:
                kept.gained += 0.0 if kept.hurt else GOAL_VALUE
                break
            kept.gained += before - abs(goal_offset(world))
            if kept.took >= least and world.state.hero.on_ground:
                break
        kept.scored = episode.score - score

    @kernel
    def restore(row: Bytes, scratch: Bytes) -> None:
        for byte in range(len(row)):
            scratch[byte] = row[byte]

    @kernel
    def decide(
        row: Bytes,
        scratch: Bytes,
        world: Any,
        habits: Habits,
        kept: Memory,
        jumps: Array[Jump],
        values: Array[float],
    ) -> int:
        """The jump to make after a run-up of `kept.run_up`, or END to run on."""
        never = habits.look_ahead + habits.longest_flight + 1  # a run-up that ends in no jump
        restore(row, scratch)
        rehearse(world, habits, kept, jumps[0], never, habits.look_ahead)
        is_clear = not kept.hurt and kept.gained > 0.7 * habits.stride * kept.took
        if is_clear and (habits.greed == 0 or kept.steps % habits.look_ahead):
            return END
        is_stalled = kept.steps - kept.nearest_at > habits.patience // 5
        caution = 0.0 if is_stalled else habits.caution  # in the end it takes the risk
        best, best_value, running_score, best_score = END, -math.inf, kept.scored, 0
        for index in range(PLAIN_JUMPS if is_clear else len(jumps)):
            jump, most_scored = jumps[index], 0
            for run_up in range(len(values)):
                restore(row, scratch)
                rehearse(world, habits, kept, jump, run_up, jump.pause + run_up + 1)
                value = kept.gained - DAWDLING_COST * habits.stride * kept.took
                value += habits.greed * kept.scored - HURT_COST * kept.hurt
                if not kept.hurt:
                    most_scored = max(most_scored, kept.scored)
                    rehearse(world, habits, kept, jumps[0], never, habits.look_ahead // 2)
                    value -= TIGHT_LANDING_COST * kept.hurt
                values[run_up] = value
            for run_up in range(len(values)):
                value = _allowing_for_error(values, run_up, caution)
                if value > best_value:
                    best, best_value, kept.run_up, best_score = index, value, run_up, most_scored
            if index + 1 >= PLAIN_JUMPS and best_value > habits.stride * habits.look_ahead:
                break
        if is_clear and (best_value < 0 or best_score <= running_score):
            return END
        return best

    def run(
        memory: Bytes,
        shared: Bytes,
        scratch: Bytes,
        most_steps: int,
        all_habits: Array[Habits],
        memories: Array[Memory],
        jumps: Array[Jump],
        values: Array[float],
        moves: Moves,
        following: bool,
        mishaps: Array[Mishap],
        mishap_counts: NDArray[np.int64],
    ) -> None:
        habits, kept, room = all_habits[0], memories[0], len(mishaps) // len(memory)
        for slot in range(len(memory)):
            world = open_world(memory[slot], shared)
            episode, hero = world.episode, world.state.hero
            seed_errors(kept.random, episode)
            kept.nearest, kept.nearest_at, kept.mishaps = math.inf, 0, 0
            step_of_move, least = 0, 0  # a move lasts `least` steps, and until it has landed
            for step in range(most_steps):
                kept.steps = step
                if step % STEPS_BETWEEN_CHECKS == STEPS_BETWEEN_CHECKS - 1:
                    check_in()
                if following:
                    action = moves[slot, step]
                elif step - kept.nearest_at > habits.patience:
                    action = END
                elif habits.reflex != NONE:
                    kept.mirrored = goal_offset(world) < 0
                    action = LEFT if kept.mirrored else RIGHT
                    action += JUMP * (habits.reflex >= JUMP and step % habits.look_ahead > 0)
                else:
                    is_over = hero.on_ground or step_of_move >= least + habits.longest_flight
                    if least == 0 or (step_of_move >= least and is_over):
                        kept.mirrored = goal_offset(world) < 0
                        dream = open_world(scratch, shared)
                        choice = decide(memory[slot], scratch, dream, habits, kept, jumps, values)
                        step_of_move, least = 0, _begin(habits, kept, jumps, choice)
                    action = _keys(kept.jump, kept.run_up, step_of_move, kept.mirrored)
                    step_of_move += 1
                mishap = mishaps[slot * room + min(kept.mishaps, room - 1)]
                mishap.kind, mishap.x, mishap.y = GAVE_UP_AT, hero.x, hero.y
                if action == END:
                    break
                if not following and step < moves.shape[1]:
                    moves[slot, step] = action
                harms, goals = episode.events.harms, episode.events.goals
                play(world, action, habits.frame_skip)
                distance = abs(goal_offset(world))
                if episode.events.harms > harms:
                    mishap.kind, least = HURT_AT, 0
                    kept.mishaps += 1
                if distance < kept.nearest or episode.events.goals > goals:  # a new level
                    kept.nearest, kept.nearest_at = distance, step
                if episode.status != PLAYING:
                    break
            mishap_counts[slot] = min(kept.mishaps + (episode.status == PLAYING), room)

    return compiled(run, kernels.name)


@kernel
def _allowing_for_error(values: Array[float], aim: int, spread: float) -> float:
    """What a jump is worth on average. A press cannot come before now."""
    total, weights, reach = 0.0, 0.0, math.ceil(2 * spread)
    for miss in range(-reach, reach + 1):
        weight = math.exp(-0.5 * (miss / spread) ** 2) if miss else 1.0
        total += weight * values[min(max(aim + miss, 0), len(values) - 1)]
        weights += weight
    return total / weights


@kernel
def _begin(habits: Habits, kept: Memory, jumps: Array[Jump], choice: int) -> int:
    """Sets the move that the fingers really make, and gives its least steps."""
    random, jump, meant = kept.random, kept.jump, jumps[max(choice, 0)]
    jump.pause_key, jump.pause, jump.straight_up = meant.pause_key, meant.pause, meant.straight_up
    jump.brake_at, jump.brake = meant.brake_at, meant.brake
    if choice == END:
        jump.hold, kept.run_up = 0, 0
        jump.pause = habits.look_ahead if uniform(random) < habits.pauses else 0
        return jump.pause
    late = habits.lateness + habits.spread * normal(random)
    late += habits.lapse * (uniform(random) < habits.lapses)
    kept.run_up = max(kept.run_up + math.floor(late + 0.5), 0)
    jump.hold = max(meant.hold + math.floor(habits.spread * normal(random) + 0.5), 1)
    return jump.pause + kept.run_up + 1
