"""Grove Guard, tick by tick. The order of the arithmetic is the original's, to match it exactly."""

from grovegym.engine.episode import LOST, WON
from grovegym.engine.jit import inlined, kernel
from grovegym.games.grove_guard.board import cell_index, exit_cell
from grovegym.games.grove_guard.combat import fire_towers, move_shots
from grovegym.games.grove_guard.level import lay_board
from grovegym.games.grove_guard.maze import downhill, find_vetoes
from grovegym.games.grove_guard.state import Enemy, World

# The shaped reward, with that for kills. It is never negative, so stalling gains nothing,
# and only waves pay it, so neither do commands.
REWARD_FOR_WAVE = 0.5  # times the share of lives left
REWARD_FOR_WIN = 2.0  # and as much again times the share of lives left


@kernel
def reset(world: World) -> None:
    world.state.gold = world.config.start_gold
    world.state.lives = world.config.start_lives
    lay_board(world)


@inlined
def tick(world: World) -> None:
    state = world.state
    if state.wave_active:
        _spawn(world)
        _move_enemies(world)
        if state.first_look_at <= world.episode.ticks:
            fire_towers(world)
    move_shots(world)
    _check_ending(world)
    if world.config.maze and world.episode.ticks_left == 0:
        find_vetoes(world)  # for the next command, now that the enemies have moved


@inlined
def _spawn(world: World) -> None:
    state = world.state
    if world.episode.ticks < state.next_spawn_at:
        return
    wave = world.waves[state.wave - 1]
    if state.spawned == wave.enemy_count:
        return
    spawn, enemy = world.spawns[wave.first_spawn + state.spawned], world.enemies[state.spawned]
    kind = world.enemy_stats[spawn.kind]
    state.spawned += 1
    state.next_spawn_at = world.episode.ticks + spawn.gap_ticks
    enemy.present, enemy.kind = True, spawn.kind
    enemy.hp = kind.hp * wave.hp_scale
    enemy.stride, enemy.slowed_stride, enemy.slowed_until = kind.stride, kind.slowed_stride, 0
    enemy.distance = enemy.leg_end = 0.0
    enemy.from_x = enemy.to_x = world.corners[0].x
    enemy.from_y = enemy.to_y = world.corners[0].y
    enemy.next_corner = 1


@inlined
def _move_enemies(world: World) -> None:
    now = world.episode.ticks
    for index in range(world.state.first_enemy, world.state.spawned):
        enemy = world.enemies[index]
        if enemy.present:
            enemy.distance += enemy.slowed_stride if now < enemy.slowed_until else enemy.stride
            while enemy.present and enemy.distance >= enemy.leg_end:
                _turn_or_escape(world, enemy)


@kernel
def _turn_or_escape(world: World, enemy: Enemy) -> None:
    """At the end of a stretch: the next corner of the path, or the next cell of a maze."""
    x, y = int(enemy.to_x), int(enemy.to_y)
    if world.config.maze:
        escaped = cell_index(world.config, x, y) == exit_cell(world)
    else:
        escaped = enemy.next_corner == world.state.corner_count
    if escaped:
        enemy.present = False
        world.state.lives = max(world.state.lives - world.enemy_stats[enemy.kind].lives, 0)
        return
    if world.config.maze:
        dx, dy = downhill(world, x, y, x - int(enemy.from_x), y - int(enemy.from_y))
    else:
        dx, dy = world.corners[enemy.next_corner].x - x, world.corners[enemy.next_corner].y - y
        enemy.next_corner += 1
    enemy.from_x, enemy.from_y, enemy.to_x, enemy.to_y = x, y, x + dx, y + dy
    enemy.leg_start = enemy.leg_end
    enemy.leg_end += abs(dx) + abs(dy)


@inlined
def _check_ending(world: World) -> None:
    state = world.state
    while state.first_enemy < state.spawned and not world.enemies[state.first_enemy].present:
        state.first_enemy += 1
    if state.lives == 0:
        world.episode.status = LOST
    elif state.wave_active and state.first_enemy == world.waves[state.wave - 1].enemy_count:
        _clear_wave(world)


@kernel
def _clear_wave(world: World) -> None:
    episode, state = world.episode, world.state
    share_of_lives = state.lives / world.config.start_lives
    state.wave_active = False
    state.gold += world.waves[state.wave - 1].bonus
    episode.score = state.wave
    episode.reward += REWARD_FOR_WAVE * share_of_lives
    if state.wave == len(world.waves):
        episode.status = WON
        episode.reward += REWARD_FOR_WIN * (1 + share_of_lives)
    if not world.config.live:
        # A turn has no clock: the break is long enough for shots to land and towers to reload.
        episode.ticks_left = state.shot_count = 0
        for index in range(state.tower_count):
            world.towers[index].ready_at = 0
