"""A second env to try things on."""

import copy
import warnings

from grovegym.display.renderer import Renderer
from grovegym.engine.snapshot import Snapshot
from grovegym.env import GameEnv
from grovegym.errors import ReadingWarning
from grovegym.variety.batch import VariedBatch


def twin_of(env: GameEnv, state: Snapshot, frame_skip: int | None = None) -> GameEnv:
    """It shares the game, which never changes, and has a state of its own."""
    game = env.game.changed(frame_skip=frame_skip) if frame_skip else env.game
    twin = _with_batch(env, VariedBatch(game, 1))
    twin.set_state(state)
    return twin


def unstarted_twin_of(env: GameEnv) -> GameEnv:
    """It can play any level and rules that `env` can."""
    return _with_batch(env, VariedBatch(env.batch.game.changed(variety=env.batch.variety), 1))


def single_env_of(batch: VariedBatch) -> GameEnv:
    """One env with the options that a vector env was given."""
    kind, options = type(batch.game), batch.variety.options
    given = {name: getattr(options, name) for name in options.model_fields_set}
    with warnings.catch_warnings(action="ignore", category=ReadingWarning):  # told already
        return GameEnv(f"{kind.__module__}:{kind.__qualname__}", **given)


def _with_batch(env: GameEnv, batch: VariedBatch) -> GameEnv:
    twin = copy.copy(env)
    twin.batch, twin.renderer = batch, Renderer(batch.game, batch, env.render_mode)
    return twin
