"""A user's own Stable-Baselines3 model, read for its weights and plain JSON alone."""

import base64
import io
import pickletools
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym import files
from grovegym.errors import InputError
from grovegym.game import Game
from grovegym_agents.evaluation.runner import started_batch
from grovegym_agents.learning.documents import MAX_TENSOR_BYTES, parse_json_object
from grovegym_agents.learning.layers import ACTIVATIONS, Lstm, Recurrent, Stack, StackLayer, Weights
from grovegym_agents.learning.policy import Description, Policy, misfit, observation_difference
from grovegym_agents.learning.torch_file import read_member, read_state_dict

# By the module of the policy's class, which the JSON names beside the pickle.
DEFAULT_ACTIVATIONS = {
    "stable_baselines3.common.policies": "Tanh",
    "sb3_contrib.common.maskable.policies": "Tanh",
    "sb3_contrib.common.recurrent.policies": "Tanh",
    "stable_baselines3.dqn.policies": "ReLU",
}
STOCK_EXTRACTORS = re.compile(
    r"<class 'stable_baselines3\.common\.torch_layers\.(FlattenExtractor|NatureCNN)'>"
)
NATURE_CNN = {"cnn.0": 4, "cnn.2": 2, "cnn.4": 1, "linear.0": None}  # layers, with their strides
ALIKE = 0.6  # the share of their values that two frames of one game have in common, at least


def read_zip(path: Path, game: Game[Any]) -> Policy:
    """The zip does not say which game it learnt, so only its spaces can be checked."""
    packed = files.read_bytes(path, MAX_TENSOR_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            data = parse_json_object(read_member(archive, "data", MAX_TENSOR_BYTES), path)
            weights = read_state_dict(read_member(archive, "policy.pth", MAX_TENSOR_BYTES))
        _refuse_wrapped_training(data, game, path)
        network = _network(data, weights, path)
        _check_spaces(data, game, path)
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RuntimeError,
    ) as error:
        raise InputError(f"{path}: not a readable Stable-Baselines3 model ({error})") from None
    return Policy(Description.of(game, network), weights)


def _network(data: dict[str, Any], weights: Weights, path: Path) -> Stack | Recurrent:
    module, arguments = data["policy_class"].get("__module__"), data["policy_kwargs"]
    if module not in DEFAULT_ACTIVATIONS:
        raise InputError(
            f"{path}: its policy class is from {module}; "
            "only the stock policies of PPO, MaskablePPO, RecurrentPPO, A2C and DQN "
            "can be read"
        )
    extractor = arguments.get("features_extractor_class")
    if extractor and not STOCK_EXTRACTORS.fullmatch(extractor):
        raise InputError(f"{path}: it has a features extractor of its own, {extractor}")
    activation = DEFAULT_ACTIVATIONS[module]
    if "activation_fn" in arguments:
        activation = _activation(str(arguments["activation_fn"]), path)

    if module.endswith("dqn.policies"):
        extractor_name = "q_net.features_extractor"
        *hidden, head = _numbered(weights, "q_net.q_net")
    else:
        extractor_name = "pi_features_extractor"
        hidden, head = _numbered(weights, "mlp_extractor.policy_net"), "action_net"
    encoder = [
        StackLayer(name=f"{extractor_name}.{name}", activation="ReLU", stride=stride)
        for name, stride in NATURE_CNN.items()
        if f"{extractor_name}.{name}.weight" in weights
    ]
    rest = [StackLayer(name=name, activation=activation) for name in hidden]
    rest.append(StackLayer(name=head))
    if not module.endswith("recurrent.policies"):
        return Stack(layers=[*encoder, *rest])
    if unknown := set(arguments.get("lstm_kwargs") or ()) - {"dropout"}:  # off when it plays
        raise InputError(f"{path}: its lstm_kwargs set {min(unknown)}; only dropout can be read")
    lstm = Lstm(
        name="lstm_actor",
        hidden_size=weights["lstm_actor.weight_hh_l0"].shape[1],
        num_layers=sum(name.startswith("lstm_actor.weight_hh_l") for name in weights),
    )
    return Recurrent(encoder=encoder, lstm=lstm, head=rest)


def _activation(written: str, path: Path) -> str:
    match = re.fullmatch(r"<class 'torch\.nn\.modules\.\w+\.(\w+)'>", written)
    if not match or match[1] not in ACTIVATIONS:
        raise InputError(
            f"{path}: cannot tell how to compute its activation function, {written:.80}; "
            f"the known ones are torch's {', '.join(ACTIVATIONS)}"
        )
    return match[1]


def _numbered(weights: Weights, prefix: str) -> list[str]:
    found = (re.fullmatch(rf"{re.escape(prefix)}\.(\d+)\.weight", name) for name in weights)
    return [f"{prefix}.{number}" for number in sorted(int(each[1]) for each in found if each)]


def _check_spaces(data: dict[str, Any], game: Game[Any], path: Path) -> None:
    seen, actions = data["observation_space"], data["action_space"]
    if not (seen[":type:"].endswith(".Box'>") and actions[":type:"].endswith(".Discrete'>")):
        raise misfit(path, "it needs spaces other than a Box of observations and Discrete actions")
    shape = tuple(seen["_shape"])
    if len(shape) == 3:  # SB3 puts the colours first
        shape = (*shape[1:], shape[0])
    if difference := observation_difference(shape, game):
        raise misfit(path, difference)
    if int(actions["n"]) != game.action_count:
        raise misfit(path, f"it has {actions['n']} actions and the env {game.action_count}")


def _refuse_wrapped_training(data: dict[str, Any], game: Game[Any], path: Path) -> None:
    """A zip does not name its wrappers, but it holds the last observations that the model saw."""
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
    # A game of few colours looks so without any stacking.
    return game.options.greyscale or not _look_alike(started_batch(game, range(1)).observe()[0])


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
