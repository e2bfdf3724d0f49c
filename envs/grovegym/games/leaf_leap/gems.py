"""Collecting gems. They are looked at only while one is near the hero's column."""

import math

from grovegym.engine.episode import pay_bonus
from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.rewards import REWARD_PER_GEM
from grovegym.games.leaf_leap.state import HERO_HEIGHT, HERO_WIDTH, World
from grovegym.platformer.terrain import TILE

GEM_REACH_X, GEM_REACH_Y = 18, 22  # px between centres


@inlined
def collect_gems(world: World) -> None:
    state = world.state
    if not state.gemless_left < state.hero.x + HERO_WIDTH / 2 < state.gemless_right:
        _reach_for_gems(world)


@kernel
def _reach_for_gems(world: World) -> None:
    state, gems, count = world.state, world.gems, world.level.gem_count
    x, y = state.hero.x + HERO_WIDTH / 2, state.hero.y + HERO_HEIGHT / 2
    while state.next_gem > 0 and x - _centre(gems[state.next_gem - 1].column) < GEM_REACH_X:
        state.next_gem -= 1
    while state.next_gem < count and x - _centre(gems[state.next_gem].column) >= GEM_REACH_X:
        state.next_gem += 1
    behind = _centre(gems[state.next_gem - 1].column) if state.next_gem > 0 else -math.inf
    ahead = _centre(gems[state.next_gem].column) if state.next_gem < count else math.inf
    if world.config.shortcuts:
        state.gemless_left, state.gemless_right = behind + GEM_REACH_X, ahead - GEM_REACH_X
    for index in range(state.next_gem, count):
        if _centre(gems[index].column) - x >= GEM_REACH_X:
            break
        if abs(y - _centre(gems[index].row)) < GEM_REACH_Y and not world.gems_taken[index]:
            world.gems_taken[index] = True
            world.episode.score += world.config.rules.gem_score
            pay_bonus(world.episode, REWARD_PER_GEM)


@inlined
def _centre(cell: int) -> float:
    return cell * TILE + TILE / 2
