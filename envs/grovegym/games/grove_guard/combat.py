"""Towers fire, and their shots fly and land."""

from grovegym.engine.jit import inlined
from grovegym.games.grove_guard import schedule
from grovegym.games.grove_guard.board import cell_index, stats_index
from grovegym.games.grove_guard.geometry import position
from grovegym.games.grove_guard.hits import land
from grovegym.games.grove_guard.state import NONE, Tower, World
from grovegym.games.grove_guard.targeting import pick_target


@inlined
def fire_towers(world: World) -> None:
    for place in range(schedule.count_due_towers(world)):
        tower = schedule.due_tower(world, place)
        target = pick_target(world, tower)
        if target != NONE:
            _fire(world, tower, target)
        schedule.tower_has_looked(world, tower)


@inlined
def _fire(world: World, tower: Tower, target: int) -> None:
    state = world.state
    if state.shot_count == len(world.shots):
        return  # the array is sized so that this cannot happen
    shot = world.shots[state.shot_count]
    state.shot_count += 1
    state.shots_fired += 1
    shot.x, shot.y, shot.target, shot.power = tower.x, tower.y, target, tower.power
    shot.target_x, shot.target_y = position(world.enemies[target])
    shot.stats = stats_index(world.config, tower.kind, tower.level)
    shot.cell = cell_index(world.config, tower.x, tower.y)
    schedule.shot_fired(world, shot)
    tower.aim_x, tower.aim_y = shot.target_x - tower.x, shot.target_y - tower.y
    tower.ready_at = world.episode.ticks + tower.reload_ticks


@inlined
def move_shots(world: World) -> None:
    if not schedule.are_shots_due(world):
        return
    shots, flying = world.shots, 0
    for index in range(world.state.shot_count):
        if schedule.move_shot(world, shots[index]):
            land(world, shots[index])
            continue
        if flying < index:
            shots[flying] = shots[index]
        flying += 1
    world.state.shot_count = flying
