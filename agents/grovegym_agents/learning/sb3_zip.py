"""A user's own Stable-Baselines3 model, read for its weights and plain JSON alone."""

import io
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

from grovegym import files
from grovegym.errors import InputError
from grovegym.game import Game
from grovegym_agents.learning.documents import MAX_TENSOR_BYTES, parse_json_object
from grovegym_agents.learning.layers import ACTIVATIONS, Layer, Stack, Weights
from grovegym_agents.learning.policy import Description, Policy, misfit, observation_difference
from grovegym_agents.learning.sb3_wrappers import refuse_wrapped_training
from grovegym_agents.learning.torch_file import read_member, read_state_dict

# By the module of the policy's class, which the JSON names beside the pickle.
DEFAULT_ACTIVATIONS = {
    "stable_baselines3.common.policies": "Tanh",
    "sb3_contrib.common.maskable.policies": "Tanh",
    "stable_baselines3.dqn.policies": "ReLU",
}
STOCK_EXTRACTORS = re.compile(
    r"<class 'stable_baselines3\.common\.torch_layers\.(FlattenExtractor|NatureCNN)'>"
)
NATURE_CNN = {"cnn.0": 4, "cnn.2": 2, "cnn.4": 1, "linear.0": None}  # layers, with their strides


def read_zip(path: Path, game: Game[Any]) -> Policy:
    """The zip does not say which game it learnt, so only its spaces can be checked."""
    packed = files.read_bytes(path, MAX_TENSOR_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            data = parse_json_object(read_member(archive, "data", MAX_TENSOR_BYTES), path)
            weights = read_state_dict(read_member(archive, "policy.pth", MAX_TENSOR_BYTES))
        refuse_wrapped_training(data, game, path)
        stack = _network(data, weights, path)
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
    return Policy(Description.of(game, stack), weights)


def _network(data: dict[str, Any], weights: Weights, path: Path) -> Stack:
    module, arguments = data["policy_class"].get("__module__"), data["policy_kwargs"]
    if module not in DEFAULT_ACTIVATIONS:
        raise InputError(
            f"{path}: its policy class is from {module}; "
            "only the stock policies of PPO, MaskablePPO, A2C and DQN can be read"
        )
    extractor = arguments.get("features_extractor_class")
    if extractor and not STOCK_EXTRACTORS.fullmatch(extractor):
        raise InputError(f"{path}: it has a features extractor of its own, {extractor}")
    activation = DEFAULT_ACTIVATIONS[module]
    if "activation_fn" in arguments:
        activation = _activation(str(arguments["activation_fn"]), path)

    if module.endswith("dqn.policies"):
        eyes = "q_net.features_extractor"
        *hidden, head = _numbered(weights, "q_net.q_net")
    else:
        eyes = "pi_features_extractor"
        hidden, head = _numbered(weights, "mlp_extractor.policy_net"), "action_net"
    layers = [
        Layer(name=f"{eyes}.{name}", activation="ReLU", stride=stride)
        for name, stride in NATURE_CNN.items()
        if f"{eyes}.{name}.weight" in weights
    ]
    layers += [Layer(name=name, activation=activation) for name in hidden]
    return Stack(layers=[*layers, Layer(name=head)])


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
