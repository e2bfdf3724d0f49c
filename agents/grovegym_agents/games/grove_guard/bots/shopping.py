"""How a Grove Guard bot chooses its next command: it tries some ideas, and misjudges them a bit."""

import math

import numpy as np

from grovegym.engine.episode import ACCEPTED
from grovegym.engine.jit import kernel
from grovegym.engine.random import between, uniform
from grovegym.engine.records import Array, Bytes
from grovegym.games.grove_guard.simulation.commands import refusal_of
from grovegym.games.grove_guard.state import BUILD, NONE, SELL, START, World
from grovegym_agents.games.grove_guard.bots.ideas import (
    BARRED,
    action_on,
    can_build,
    cheapest_kind,
    choose_aim,
    copy_idea,
    first_level,
    good_cell,
    is_free,
    next_command,
    set_idea,
    suitability,
    think_of_a_tower,
    think_of_an_upgrade,
    think_of_tinkering,
    tower_on,
)
from grovegym_agents.games.grove_guard.bots.mind import Idea, Mind
from grovegym_agents.games.grove_guard.bots.trials import choose_trial, measure_baseline, try_idea
from grovegym_agents.players.graded import normal

# In Mind.ideas: what it is carrying out; its best, and the best two that it can pay for; a new one.
PLAN, BEST, AFFORDABLE, RUNNER_UP, NEW, OLD = range(6)
IDEAS_KEPT, THOUGHTS = OLD + 3, NEW  # the first so many tell what it meant

UPGRADE_SHARE = 0.4  # of its ideas
WORTH_SAVING_FOR = 1.2  # times the value of the best that it can pay for now
PURCHASES_PER_TRIAL = 3  # after which it looks again for the wave to fear
MOST_PURCHASES_TRIED = 12  # in one break; with gold for more, it thinks of fewer ideas for each
MOST_FREE_CHANGES = 3  # in one break


@kernel
def start_game(mind: Mind) -> None:
    memory = mind.memory
    memory.wave, memory.pressure = NONE, 1.0
    memory.aim_route = memory.aim_kind = NONE
    for kind in range(len(mind.likings)):
        mind.likings[kind] = math.exp(mind.habits.bias * normal(memory.random))
    for idea in mind.ideas:
        idea.place = NONE
    for trial in mind.trials:
        trial.key = np.uint64(0)


@kernel
def choose_command(
    game: World, real: Bytes, copy: Bytes, rules: Bytes, mind: Mind, wall: Array[int]
) -> int:
    """The bot's next command, which the rules accept now. `real` is the memory of `game`."""
    habits, memory, plan = mind.habits, mind.memory, mind.ideas[PLAN]
    if plan.place == NONE or next_command(game, plan) == NONE:
        memory.has_weighed = False
        if memory.wave != game.state.wave:
            memory.wave, memory.bought, memory.free_changes = game.state.wave, 0, 0
        plan.place = NONE
        if game.state.tower_count and uniform(memory.random) < habits.forgetfulness:
            return START
        if habits.ideas == 0:
            return _buy_blindly(game, mind)
        if not _could_buy(game, mind):
            return START
        _think(game, real, copy, rules, mind, wall)
        memory.has_weighed = True
    action = next_command(game, plan) if plan.place != NONE else NONE
    plan.sells = NONE
    if action < 0 or refusal_of(game, action) != ACCEPTED:
        plan.place = NONE
        return START
    return action


@kernel
def _could_buy(game: World, mind: Mind) -> bool:
    for stats in game.tower_stats:
        if 0 <= stats.price <= game.state.gold and stats.range > 0:
            return True
    return _can_tinker(game, mind) and mind.memory.bought == 0


@kernel
def _can_tinker(game: World, mind: Mind) -> bool:
    has_means = game.config.shows_targeting or action_on(game, SELL, 0, 0) != BARRED
    is_fresh = mind.memory.free_changes < MOST_FREE_CHANGES
    return mind.habits.tinkering > 0 and game.state.tower_count > 0 and has_means and is_fresh


@kernel
def _think(
    game: World, real: Bytes, copy: Bytes, rules: Bytes, mind: Mind, wall: Array[int]
) -> None:
    """Sets the plan, unless it saves up or sees no gain."""
    habits, memory, ideas, new = mind.habits, mind.memory, mind.ideas, mind.ideas[NEW]
    if memory.bought % PURCHASES_PER_TRIAL == 0 and (memory.bought == 0 or habits.foresight > 2):
        choose_trial(game, real, copy, rules, mind)
    else:
        measure_baseline(game, real, copy, rules, mind)
    for index in range(BEST, NEW):
        copy_idea(ideas[index], ideas[OLD + index - BEST])
        ideas[index].place, ideas[index].value = NONE, 0.0

    gap = _gap_in(game, wall) if uniform(memory.random) < habits.wall_sense else NONE
    for kind in range(game.config.tower_kinds * (gap != NONE)):
        set_idea(new, gap, kind, 1)
        if _would_build(game, mind, kind) and try_idea(game, real, copy, rules, mind, new):
            new.gain = max(new.gain, 0.0) + 0.02 * memory.baseline + 1e-6  # for the wall's sake
            _weigh(game, mind, new)
    if ideas[BEST].place == NONE and memory.baseline > 0:
        for index in range(OLD, IDEAS_KEPT):
            is_repeat = index > OLD and ideas[index].value == ideas[OLD].value
            if not is_repeat and _still_applies(game, ideas[index]):
                copy_idea(ideas[index], new)
                if try_idea(game, real, copy, rules, mind, new):
                    _weigh(game, mind, new)
        count = habits.ideas // (
            1 + (memory.bought > 0) + 2 * (memory.bought > MOST_PURCHASES_TRIED)
        )
        kind = between(memory.random, 0, game.config.tower_kinds - 1)
        for tried in range(4 * count + game.config.tower_kinds):
            if tried >= count and (
                ideas[AFFORDABLE].place != NONE or game.state.gold < _least_price(game)
            ):
                break
            kind = _think_of_something(game, mind, new, kind)
            if new.place != NONE and try_idea(game, real, copy, rules, mind, new):
                _weigh(game, mind, new)

    best, affordable = ideas[BEST], ideas[AFFORDABLE]
    can_wait = not memory.is_urgent and game.state.wave + 1 < len(game.waves)
    is_worth_it = best.value > WORTH_SAVING_FOR * affordable.value
    if not (can_wait and is_worth_it and uniform(memory.random) < habits.patience):
        copy_idea(affordable, ideas[PLAN])
        memory.bought += 1
        memory.free_changes += affordable.sells != NONE or affordable.targeting != NONE


@kernel
def _still_applies(game: World, idea: Idea) -> bool:
    if idea.place == NONE or idea.sells != NONE:
        return False
    index = tower_on(game, idea.place)
    return index == NONE or game.towers[index].kind == idea.kind or not can_build(game, idea.kind)


@kernel
def _least_price(game: World) -> float:
    kind = cheapest_kind(game)
    return math.inf if kind == NONE else first_level(game, kind).price


@kernel
def _would_build(game: World, mind: Mind, kind: int) -> bool:
    return can_build(game, kind) and (not mind.habits.cheapest_only or kind == cheapest_kind(game))


@kernel
def _think_of_something(game: World, mind: Mind, idea: Idea, kind: int) -> int:
    """Sets `idea`. New towers take the kinds in turn, after `kind`; returns the kind reached."""
    choose_aim(game, mind)
    roll, idea.place = uniform(mind.memory.random), NONE
    is_tinkering = roll > 1 - mind.habits.tinkering and _can_tinker(game, mind)
    if roll < UPGRADE_SHARE and mind.habits.upgrade_liking > 0:
        think_of_an_upgrade(game, mind, idea)
    for _ in range(game.config.tower_kinds * (idea.place == NONE)):
        kind = (kind + 1) % game.config.tower_kinds
        if _would_build(game, mind, kind):
            suits = suitability(game, mind, first_level(game, kind))
            if suits < 1 and uniform(mind.memory.random) > suits:
                continue
            if is_tinkering:
                think_of_tinkering(game, mind, idea, kind)
            else:
                think_of_a_tower(game, mind, idea, kind)
            break
    return kind


@kernel
def _weigh(game: World, mind: Mind, idea: Idea) -> None:
    """Values an idea, with errors, and keeps it if it is among the best so far."""
    habits, ideas = mind.habits, mind.ideas
    liking = mind.likings[idea.kind] * math.exp(habits.misjudgement * normal(mind.memory.random))
    if idea.sells == NONE and tower_on(game, idea.place) != NONE:
        liking *= habits.upgrade_liking
    is_tinkering = idea.sells != NONE or idea.targeting != NONE
    gain = idea.gain - 0.02 * mind.memory.baseline * is_tinkering
    idea.value = gain * liking / max(idea.price, _least_price(game) / 4 if is_tinkering else 1, 1)
    if idea.value > ideas[BEST].value:
        copy_idea(idea, ideas[BEST])
    if idea.price <= game.state.gold and idea.value > ideas[RUNNER_UP].value:
        is_first = idea.value > ideas[AFFORDABLE].value
        if is_first:
            copy_idea(ideas[AFFORDABLE], ideas[RUNNER_UP])
        copy_idea(idea, ideas[AFFORDABLE if is_first else RUNNER_UP])


@kernel
def _gap_in(game: World, wall: Array[int]) -> int:
    """The first cell of a maze's wall that is still to be built, or NONE."""
    kind = cheapest_kind(game)
    for place in wall:
        if place != NONE and kind != NONE and is_free(game, kind, place):
            return place
    return NONE


@kernel
def _buy_blindly(game: World, mind: Mind) -> int:
    """Any kind that it can pay for, each as likely, on the best cell that it sees."""
    action, choices = START, 0
    for kind in range(game.config.tower_kinds):
        if _would_build(game, mind, kind) and first_level(game, kind).price <= game.state.gold:
            place = good_cell(game, mind, kind, first_level(game, kind))
            choices += place != NONE
            if place != NONE and uniform(mind.memory.random) * choices < 1:
                action = action_on(game, BUILD, kind, place)
    return action
