"""All that a run needs to go on, in one file, so that a kill cannot leave it half written."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm

from grovegym.errors import InputError
from grovegym_agents.learning.documents import read_tensors, write_tensors
from grovegym_agents.learning.run_folder import Progress


def write_checkpoint(path: Path, model: BaseAlgorithm, progress: Progress) -> None:
    tensors = {f"policy/{name}": tensor for name, tensor in model.policy.state_dict().items()}
    for index, state in model.policy.optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{index}/{name}": tensor for name, tensor in state.items()}
    arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
    arrays["progress"] = np.frombuffer(progress.model_dump_json().encode(), np.uint8)
    write_tensors(path, arrays)


def read_progress(path: Path) -> Progress:
    if not path.exists():
        return Progress()
    return Progress.parse(bytes(read_tensors(path).get("progress", b"")), path)


def restore(path: Path, model: BaseAlgorithm) -> None:
    weights = {}
    optimizer: dict[str, Any] = model.policy.optimizer.state_dict()
    try:
        for key, array in read_tensors(path).items():
            match key.split("/"):
                case ["policy", name]:
                    weights[name] = torch.tensor(array)
                case ["optimizer", index, name]:
                    optimizer["state"].setdefault(int(index), {})[name] = torch.tensor(array)
        model.policy.load_state_dict(weights)
    except (RuntimeError, ValueError):
        raise InputError(f"{path}: its weights do not fit the run's network") from None
    model.policy.optimizer.load_state_dict(optimizer)
