"""A second env to try things on."""

import copy

from grovegym.engine.snapshot import Snapshot
from grovegym.env import GameEnv
from grovegym.variety.batch import VariedBatch


def twin_of(env: GameEnv, state: Snapshot) -> GameEnv:
    """It shares the game, which never changes, and has a state of its own."""
    twin = copy.copy(env)
    twin.batch = VariedBatch(env.game, 1)
    twin.set_state(state)
    return twin
