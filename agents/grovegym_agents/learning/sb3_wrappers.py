"""Tells whether a Stable-Baselines3 model learnt from observations that a wrapper had changed.

A zip does not name its wrappers, but it holds the last observations that the model saw.
"""

import base64
import pickletools
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.batch import Batch
from grovegym.errors import InputError
from grovegym.game import Game

ALIKE = 0.6  # the share of their values that two frames of one game have in common, at least


def refuse_wrapped_training(data: dict[str, Any], game: Game[Any], path: Path) -> None:
    is_picture = len(data["observation_space"].get("_shape") or ()) == 3
    if is_picture and not data["policy_kwargs"].get("normalize_images", True):
        how = "with normalize_images off, so the scale of its pixels is unknown"
    elif is_picture and _saw_stacked_frames(data, game):
        how = "on stacked grey frames"
    elif not is_picture and _saw_normalised_features(data):
        how = "under VecNormalize, whose statistics are not in the zip"
    else:
        return
    raise InputError(
        f"{path}: it was trained {how}; play it from Python: wrap the env as in training, "
        "load the model with Stable-Baselines3, and call its predict()"
    )


def _saw_normalised_features(data: dict[str, Any]) -> bool:
    """DQN always keeps the original, and VecNormalize may have scaled only the rewards."""
    if not data.get("_last_original_obs"):
        return False
    seen, original = (
        np.abs(_array_of(data[key], np.float32)[0]) for key in ("_last_obs", "_last_original_obs")
    )
    return bool(original.max() <= 1 < seen.max() or (1 in original and 1 not in seen))


def _saw_stacked_frames(data: dict[str, Any], game: Game[Any]) -> bool:
    """Three grey frames have the shape of one in colour, but their channels look alike."""
    channels, height, width = data["observation_space"]["_shape"]
    if channels == 1 or not data.get("_last_obs") or game.options.obs_type != "pixels":
        return False
    values, is_transposed = _array_of(data["_last_obs"], np.uint8)
    if is_transposed:
        frame = values.reshape(-1, height, width, channels)[0]
    else:
        frame = values.reshape(-1, channels, height, width)[0].transpose(1, 2, 0)
    if not _look_alike(frame):
        return False
    batch = Batch(game, 1)  # a game of few colours looks so without any stacking
    batch.seed(0, batch.everyone())
    batch.reset(batch.everyone())
    return game.options.greyscale or not _look_alike(batch.observe()[0])


def _look_alike(frame: NDArray[np.uint8]) -> bool:
    """Of the last two channels. A stack that has just been reset is black but for its last."""
    before, last = (np.bincount(frame[..., at].ravel(), minlength=256) for at in (-2, -1))
    return bool(not before[1:].any() or np.minimum(before, last).sum() > ALIKE * last.sum())


def _array_of(entry: dict[str, str], dtype: type) -> tuple[NDArray[Any], bool]:
    """A pickled array's items, read without unpickling, and whether they lie as in a transpose."""
    steps = pickletools.genops(base64.b64decode(entry[":serialized:"]))
    arguments = [argument for _, argument, _ in steps]
    raw = max((each for each in arguments if isinstance(each, bytes | bytearray)), key=len)
    return np.frombuffer(raw, dtype), "K" in arguments
