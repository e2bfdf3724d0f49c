"""Grove Guard, tick by tick. The order of the arithmetic is the original's, to match it exactly."""

from grovegym.engine.episode import LOST, UNTIL_STOPPED, WON, count_goal, pay_bonus, pay_for_goal
from grovegym.engine.jit import inlined, kernel
from grovegym.games.grove_guard.simulation import schedule
from grovegym.games.grove_guard.simulation.board import walker
from grovegym.games.grove_guard.simulation.combat import fire_towers, move_shots
from grovegym.games.grove_guard.simulation.enemies import (
    credit_poison,
    spawn_enemy,
    take_strides,
    turn_enemies,
)
from grovegym.games.grove_guard.simulation.health import (
    count_uneventful,
    squads_to_wear_on,
    suffer_and_mend,
    wear_on,
)
from grovegym.games.grove_guard.simulation.level import lay_board
from grovegym.games.grove_guard.simulation.maze import find_vetoes
from grovegym.games.grove_guard.state import World

# The shaped reward, with that for kills. It is never negative, so stalling gains nothing,
# and only waves pay it, so neither do commands.
REWARD_FOR_WAVE = 0.5  # times the share of lives left
REWARD_FOR_WIN = 2.0  # and as much again times the share of lives left


@kernel
def reset(world: World) -> None:
    world.state.gold = world.config.start_gold
    world.state.lives = world.config.start_lives
    schedule.towers_moved(world)
    lay_board(world)


@inlined
def tick(world: World) -> None:
    state = world.state
    take_strides(world, world.agenda.skipped + 1)
    if state.wave_active:
        while state.next_spawn_at <= world.episode.ticks:
            spawn_enemy(world)
        turn_enemies(world)
        if world.config.has_traits:
            suffer_and_mend(world)
        fire_towers(world)
    move_shots(world)
    _check_ending(world)
    if world.config.maze and world.episode.ticks_left == 0:
        find_vetoes(world)  # for the next command, now that the enemies have moved
    schedule.end_tick(world)


@inlined
def skip_quiet_ticks(world: World) -> None:
    """On most ticks the enemies only take a stride, and perhaps a dose of poison."""
    episode, ticks = world.episode, schedule.count_quiet_ticks(world)
    if world.config.has_traits:
        ticks = count_uneventful(world, ticks)
        for place in range(squads_to_wear_on(world)):
            wear_on(world.squads[place], episode.ticks + 1, ticks)
    world.agenda.skipped = ticks
    episode.ticks += ticks
    episode.ticks_left -= ticks


@inlined
def _check_ending(world: World) -> None:
    state = world.state
    if state.lives == 0:
        world.episode.status = LOST
        for place in range(state.walker_count):
            credit_poison(world, walker(world, place))
    elif state.walker_count == 0 and state.wave_active and state.next_spawn_at == UNTIL_STOPPED:
        _clear_wave(world)


@kernel
def _clear_wave(world: World) -> None:
    episode, state = world.episode, world.state
    share_of_lives = state.lives / world.config.start_lives
    state.wave_active = False
    state.gold += world.waves[state.wave - 1].bonus
    episode.score = state.wave
    count_goal(episode, 0)
    pay_bonus(episode, REWARD_FOR_WAVE * share_of_lives)
    if state.wave == len(world.waves):
        episode.status = WON
        pay_for_goal(episode, REWARD_FOR_WIN * (1 + share_of_lives))
    if not world.config.live:
        # A turn has no clock: the break is long enough for shots to land and towers to reload.
        episode.ticks_left = state.shot_count = 0
        for index in range(state.tower_count):
            world.towers[index].ready_at = 0
