"""A second env to try things on."""

import copy
import warnings
from typing import Any

from grovegym.display.renderer import Renderer
from grovegym.engine.batch import Batch
from grovegym.engine.snapshot import Snapshot
from grovegym.env import GameEnv
from grovegym.errors import ReadingWarning
from grovegym.game import Game


def twin_of(env: GameEnv, state: Snapshot | None = None) -> GameEnv:
    """It shares the game, which never changes, and has a state of its own."""
    twin = copy.copy(env)
    twin.batch = Batch(env.game, 1)
    twin.renderer = Renderer(env.game, twin.batch, env.render_mode)
    if state is not None:
        twin.set_state(state)
    return twin


def single_env_of(game: Game[Any]) -> GameEnv:
    """One env with the options that a vector env's game was given."""
    kind, options = type(game), game.options
    given = {name: getattr(options, name) for name in options.model_fields_set}
    with warnings.catch_warnings(action="ignore", category=ReadingWarning):  # told already
        return GameEnv(f"{kind.__module__}:{kind.__qualname__}", **given)
