"""How a Grove Guard bot values a tower: it plays a coming wave on a copy, with and without it.

A defence that holds cannot be told from a better one, so the trial wave is given more health until
some of it gets through. `rules` are a turn-based copy, in which the bot changes that health.
"""

import numpy as np

from grovegym.engine.episode import ACCEPTED, PLAYING
from grovegym.engine.jit import kernel
from grovegym.engine.random import as_share
from grovegym.engine.records import Bytes
from grovegym.engine.splits import hashed
from grovegym.games.grove_guard.simulation.board import hp_of
from grovegym.games.grove_guard.simulation.commands import refusal_of
from grovegym.games.grove_guard.state import NONE, START, World
from grovegym_agents.games.grove_guard.bots.ideas import next_command
from grovegym_agents.games.grove_guard.bots.mind import Idea, Mind, Trial
from grovegym_agents.games.grove_guard.copies import PLENTY, copy_row, leak_cost, play

WOUND_CREDIT = 0.75
DISCOUNT = 0.85  # of a wave's health, for each wave until then: its own defence will grow too
TELLING = 0.2, 0.7  # the shares of a trial wave's lives that should get through
PRESSURE_STEP = 1.4
MOST_PRESSURE = 12.0
URGENT = 0.15  # of the lives left
MOST_COMMANDS = 64  # for one idea


@kernel
def _fresh_copy(real: Bytes, copy: Bytes, rules: Bytes, mind: Mind) -> World:
    copy_row(real, copy, rules, mind.memory.shots_at)
    world = World(copy, rules)
    world.state.gold = world.state.lives = PLENTY
    return world


@kernel
def _play_trial(
    world: World, real_rules: World, mind: Mind, first: int, count: int, health: float
) -> int:
    """Plays `count` waves from `first`, counted from 0, unless it remembers how they end.

    Returns a place in `Mind.trials`.
    """
    key = _key_of(world, first, count)
    place = int(as_share(key + np.uint64(health * 2**20)) * len(mind.trials))
    trial, kinds = mind.trials[place], len(mind.leaks)
    if trial.key == key and trial.health == health and world.config.shortcuts:
        return place
    trial.key, trial.health, trial.cost, trial.lives_at_stake = key, health, 0.0, 0
    for index in range(kinds):
        mind.trial_leaks[place * kinds + index] = 0.0
    gold = world.state.gold
    for ahead in range(count):
        _play_wave(world, real_rules, first + ahead, health * DISCOUNT**ahead)
        trial.cost += leak_cost(world, WOUND_CREDIT)
        for index in range(world.state.enemy_count):
            enemy = world.enemies[index]
            lives = world.enemy_stats[enemy.kind].lives
            trial.lives_at_stake += lives
            if hp_of(world, enemy) > 0 and mind.habits.aims:
                leak = place * kinds + enemy.route * len(world.enemy_stats) + enemy.kind
                mind.trial_leaks[leak] += lives * hp_of(world, enemy) / enemy.full_hp
    trial.lives_lost, trial.income = PLENTY - world.state.lives, world.state.gold - gold
    return place


@kernel
def _key_of(world: World, first: int, count: int) -> np.uint64:
    """In the live game, towers may still be reloading, and shots in the air."""
    now = world.episode.ticks
    key = hashed(hashed(np.uint64(0), first), count)
    for index in range(world.state.shot_count):
        key = hashed(hashed(key, now), world.shots[index].stats)
    for index in range(world.state.tower_count):
        tower = world.towers[index]
        for number in (tower.x, tower.y, tower.kind, tower.level, tower.targeting):
            key = hashed(key, number)
        key = hashed(key, max(tower.ready_at - now, 0))
    return key


@kernel
def _play_wave(world: World, real_rules: World, wave: int, health: float) -> None:
    first = world.waves[wave].first_spawn
    for index in range(first, first + world.waves[wave].spawn_count):
        world.spawns[index].hp_scale = real_rules.spawns[index].hp_scale * health
    world.state.wave, world.episode.status = wave, PLAYING
    play(world, START, 1)


@kernel
def _play_chosen_trial(world: World, game: World, mind: Mind) -> int:
    memory = mind.memory
    return _play_trial(
        world, game, mind, memory.trial_wave, memory.trial_waves, memory.trial_health
    )


@kernel
def _play_baseline(game: World, real: Bytes, copy: Bytes, rules: Bytes, mind: Mind) -> Trial:
    """On the present defence. It notes the cost, and what leaks."""
    place = _play_chosen_trial(_fresh_copy(real, copy, rules, mind), game, mind)
    mind.memory.baseline = mind.trials[place].cost
    for index in range(len(mind.leaks)):
        mind.leaks[index] = mind.trial_leaks[place * len(mind.leaks) + index]
    return mind.trials[place]


@kernel
def choose_trial(game: World, real: Bytes, copy: Bytes, rules: Bytes, mind: Mind) -> None:
    """Picks the trial wave: the next if it is a danger, or else the worst that it foresees.

    Where waves take other paths or other damage, no one wave stands for the rest. A bot that aims
    then judges by all that it foresees.
    """
    memory, coming = mind.memory, game.state.wave
    memory.trial_wave, memory.trial_waves, memory.trial_health = coming, 1, 1.0
    trial = _play_baseline(game, real, copy, rules, mind)
    memory.income, memory.is_urgent = trial.income, trial.lives_lost > URGENT * game.state.lives
    foreseen = min(mind.habits.foresight, len(game.waves) - coming)
    if mind.habits.aims:
        memory.trial_waves = foreseen
        memory.trial_health = 1.0 if memory.is_urgent else memory.pressure
        measure_baseline(game, real, copy, rules, mind)
    if memory.is_urgent or mind.habits.aims:
        return
    memory.baseline = -1.0
    for wave in range(coming, coming + foreseen):
        health = memory.pressure * DISCOUNT ** (wave - coming)
        world = _fresh_copy(real, copy, rules, mind)
        cost = mind.trials[_play_trial(world, game, mind, wave, 1, health)].cost
        if cost > memory.baseline or cost == 0 == memory.baseline:
            memory.trial_wave, memory.trial_health, memory.baseline = wave, health, cost
    measure_baseline(game, real, copy, rules, mind)


@kernel
def measure_baseline(game: World, real: Bytes, copy: Bytes, rules: Bytes, mind: Mind) -> None:
    """Plays the trial wave on the present defence, and scales its health until some leaks."""
    memory, turned = mind.memory, 1.0
    while True:
        trial = _play_baseline(game, real, copy, rules, mind)
        share = trial.lives_lost / max(trial.lives_at_stake, 1)
        if memory.is_urgent and memory.baseline > 0:
            return
        memory.is_urgent = False
        if share < TELLING[0] and memory.pressure < MOST_PRESSURE and turned >= 1:
            turned = PRESSURE_STEP
        elif share > TELLING[1] and memory.pressure > 1 >= turned:
            turned = 1 / PRESSURE_STEP
        else:
            return
        memory.pressure, memory.trial_health = (
            memory.pressure * turned,
            memory.trial_health * turned,
        )


@kernel
def try_idea(game: World, real: Bytes, copy: Bytes, rules: Bytes, mind: Mind, idea: Idea) -> bool:
    """Sets its price and its gain. False if the rules refuse it, or it changes nothing."""
    world, sells, commands = _fresh_copy(real, copy, rules, mind), idea.sells, 0
    action = next_command(world, idea)
    while action >= 0 and commands < MOST_COMMANDS and refusal_of(world, action) == ACCEPTED:
        play(world, action, 1)
        idea.sells, commands = NONE, commands + 1
        action = next_command(world, idea)
    idea.sells, idea.price = sells, PLENTY - world.state.gold
    if action != NONE or commands == 0 or idea.price > game.state.gold + 3 * mind.memory.income:
        return False
    idea.gain = mind.memory.baseline - mind.trials[_play_chosen_trial(world, game, mind)].cost
    return True
