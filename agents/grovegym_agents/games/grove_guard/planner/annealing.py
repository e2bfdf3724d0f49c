"""The compiled search: plays build orders, and anneals them.

Orders are played with lives to spare, so that one which loses still shows by how much. The game is
saved after each wave, and a changed order is played only from the wave in which it first differs.
Most changes are for the worse, so each is first sketched: only the waves that leak are played.
"""

import math
from collections.abc import Callable
from functools import cache

from grovegym.engine.episode import PLAYING
from grovegym.engine.jit import compiled, kernel
from grovegym.engine.random import Stream, uniform
from grovegym.engine.records import Array, Bytes, Record
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.state import START, World
from grovegym_agents.games.grove_guard.copies import copy_row, leak_cost, play
from grovegym_agents.games.grove_guard.orders import (
    FIRST_STEP,
    LENGTH,
    Numbers,
    change,
    copy_order,
    first_difference,
    next_action,
)

# Rows of the orders; the first two, of the saves and checkpoints too.
CURRENT, TRIAL, BEST, SKETCH = range(4)
WOUND_CREDIT = 0.6  # the share of a leak's cost that goes with the health that the enemy had left
SPARE_STEPS = 3  # kept beyond the last that the gold reached
SECOND_CHANGE = 0.25  # the chance of two changes at once


class Checkpoint(Record):
    """Where an order stands between two waves."""

    place: int  # of its next step
    cost: float  # what the annealing lowers
    lives_lost: int
    waves_survived: int  # with the lives that the player really has


class Run(Record):
    random: Stream
    frame_skip: int
    lives: int  # that the player really has
    waves: int  # left to play
    builds: int  # how many of the verbs build
    shots_at: int  # the first byte of World.shots in a row
    games: int
    logged: int
    best: Checkpoint


@kernel
def _play_wave(world: World, order: Numbers, progress: Checkpoint, run: Run, log: Numbers) -> None:
    """In the live game it also buys during the wave, as the gold comes in."""
    state = world.state
    lives, cleared = state.lives, world.episode.score
    while world.episode.status == PLAYING and world.episode.score == cleared:
        action, progress.place = next_action(world, order, progress.place)
        if run.logged < len(log):
            log[run.logged] = action
            run.logged += 1
        play(world, action, run.frame_skip)
    progress.lives_lost += lives - state.lives
    progress.waves_survived += progress.lives_lost < run.lives
    progress.cost += leak_cost(world, WOUND_CREDIT)


@kernel
def _pass_wave(world: World, order: Numbers, progress: Checkpoint, run: Run, gold: int) -> None:
    """Buys what it can, and takes it that every enemy dies, for that much gold."""
    action, progress.place = next_action(world, order, progress.place)
    while action != START:
        play(world, action, run.frame_skip)
        action, progress.place = next_action(world, order, progress.place)
    world.state.gold += gold
    world.episode.score = world.state.wave = world.state.wave + 1
    progress.waves_survived += progress.lives_lost < run.lives


@kernel
def _fails_in_a_sketch(
    world: World,
    order: Numbers,
    progress: Checkpoint,
    current: Array[Checkpoint],
    incomes: Numbers,
    run: Run,
    limit: float,
) -> bool:
    """Whether the waves in which the current order leaks already cost this one too much.

    `current` runs from the wave that it stands before, and the others are given their best case.
    """
    for wave in range(len(current) - 1):
        if progress.cost > limit:
            return True
        if current[wave + 1].cost > current[wave].cost:
            _play_wave(world, order, progress, run, order[:0])
        else:
            _pass_wave(world, order, progress, run, incomes[world.state.wave])
    return progress.cost > limit and not _is_better(progress, run.best)


@kernel
def _is_worth_a_sketch(current: Array[Checkpoint]) -> bool:
    """Whether some of these waves leak, and some do not."""
    leaking = 0
    for wave in range(len(current) - 1):
        leaking += current[wave + 1].cost > current[wave].cost
    return 0 < leaking < len(current) - 1


@kernel
def _is_better(progress: Checkpoint, best: Checkpoint) -> bool:
    if progress.waves_survived != best.waves_survived:
        return progress.waves_survived > best.waves_survived
    if progress.lives_lost != best.lives_lost:
        return progress.lives_lost < best.lives_lost
    return progress.cost < best.cost


@cache
def anneal_loop() -> Callable[..., None]:
    def anneal(
        saves: Bytes,
        shared: Bytes,
        checkpoints: Array[Array[Checkpoint]],
        orders: Numbers,
        runs: Array[Run],
        cells: Numbers,
        verbs: Numbers,
        incomes: Numbers,
        tries: int,
        temperature: float,
        log: Numbers,
    ) -> None:
        """With no tries, the TRIAL order is played as it is, and becomes the CURRENT one."""
        run, current, trial = runs[0], orders[CURRENT], orders[TRIAL]
        config = World(saves[CURRENT, 0], shared).config
        for _ in range(max(tries, 1)):
            wave, limit = 0, math.inf
            if tries:
                copy_order(current, trial)
                for _ in range(1 + (uniform(run.random) < SECOND_CHANGE)):
                    change(trial, config, cells, verbs, run.builds, run.random)
                differs_at = first_difference(current, trial)
                while wave < run.waves and checkpoints[CURRENT][wave + 1].place < differs_at:
                    wave += 1
                if wave == run.waves:
                    copy_order(trial, current)  # the gold never gets as far as the change
                    continue
                # Drawn first, so that a bad order can be dropped before its last wave.
                tolerance = (1 - uniform(run.random)) ** -temperature
                limit = (checkpoints[CURRENT][run.waves].cost + 1) * tolerance - 1

            run.games += 1
            ahead = checkpoints[CURRENT][wave:]
            if tries and len(incomes) and _is_worth_a_sketch(ahead):
                copy_row(saves[CURRENT, wave], saves[TRIAL, 0], shared, run.shots_at)
                copy_order(trial, orders[SKETCH])  # playing it drops the steps that never work
                checkpoints[TRIAL][0] = ahead[0]
                world, progress = World(saves[TRIAL, 0], shared), checkpoints[TRIAL][0]
                if _fails_in_a_sketch(world, orders[SKETCH], progress, ahead, incomes, run, limit):
                    continue
            first_wave, side = wave, CURRENT
            while wave < run.waves and checkpoints[side][wave].cost <= limit:
                copy_row(saves[side, wave], saves[TRIAL, wave + 1], shared, run.shots_at)
                checkpoints[TRIAL][wave + 1] = checkpoints[side][wave]
                wave, side = wave + 1, TRIAL
                _play_wave(
                    World(saves[TRIAL, wave], shared), trial, checkpoints[TRIAL][wave], run, log
                )
            end = checkpoints[side][wave]
            if wave < run.waves:
                continue
            if _is_better(end, run.best):
                run.best.cost, run.best.lives_lost = end.cost, end.lives_lost
                run.best.waves_survived = end.waves_survived
                copy_order(trial, orders[BEST])
            if end.cost <= limit:
                trial[LENGTH] = min(trial[LENGTH], end.place - FIRST_STEP + SPARE_STEPS)
                copy_order(trial, current)
                for later in range(first_wave + 1, run.waves + 1):
                    copy_row(saves[TRIAL, later], saves[CURRENT, later], shared, run.shots_at)
                    checkpoints[CURRENT][later] = checkpoints[TRIAL][later]
            if run.best.lives_lost == 0:
                return

    return compiled(anneal, GroveGuard.kernels.name)
