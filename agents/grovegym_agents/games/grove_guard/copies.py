"""What the bots and the planner share to try a defence on a copy of the game."""

import numpy as np

from grovegym.engine.jit import kernel
from grovegym.engine.loops import stepper
from grovegym.engine.records import Bytes, dtype_of
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.simulation.board import hp_of
from grovegym.games.grove_guard.state import Shot, World

PLENTY = 2**50  # of gold or lives
_SHOT_BYTES = dtype_of(Shot).itemsize

play = stepper(GroveGuard.kernels)


def first_shot_byte(game: GroveGuard) -> int:
    row = np.zeros(game.state_bytes, np.uint8)
    return int(np.asarray(game.world(row).shots).ctypes.data - row.ctypes.data)


@kernel
def copy_row(source: Bytes, target: Bytes, shared: Bytes, shots_at: int) -> None:
    """Copies a game's state, without its unused room for shots, which is most of it."""
    for byte in range(shots_at + World(source, shared).state.shot_count * _SHOT_BYTES):
        target[byte] = source[byte]


@kernel
def leak_cost(world: World, wound_credit: float) -> float:
    """The lives that the last wave took. A wounded enemy counts up to `wound_credit` less."""
    cost = 0.0
    for index in range(world.state.enemy_count):
        enemy = world.enemies[index]
        if hp_of(world, enemy) > 0:
            wounds = 1 - hp_of(world, enemy) / enemy.full_hp
            cost += world.enemy_stats[enemy.kind].lives * (1 - wound_credit * wounds)
    return cost
