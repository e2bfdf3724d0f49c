"""The two kinds of file that training writes: versioned JSON, and tensors."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from grovegym import files
from grovegym.errors import InputError
from grovegym.settings import SettingError, Settings

FORMAT = 1
MAX_JSON_BYTES = 32 * files.MEGABYTE
MAX_TENSOR_BYTES = 1024 * files.MEGABYTE


class Document(Settings):
    format: int = FORMAT

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.parse(files.read_text(path, MAX_JSON_BYTES), path)

    @classmethod
    def parse(cls, text: str | bytes, source: Path) -> Self:
        values = parse_json_object(text, source)
        latest = cls.model_fields["format"].default
        if (found := values.get("format")) not in range(1, latest + 1):
            reason = f"format is {found!r:.20}, and this grovegym reads up to {latest}"
            raise InputError(f"{source}: {reason}")
        try:
            return cls.checked(values)
        except SettingError as error:
            raise InputError(f"{source}: {error}") from None

    def write(self, path: Path) -> None:
        files.write_text(path, self.model_dump_json(indent=1) + "\n")


def parse_json_object(text: str | bytes, source: Path) -> dict[str, Any]:
    try:
        values = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: not valid JSON ({error})") from None
    if not isinstance(values, dict):
        raise InputError(f"{source}: expected a JSON object")
    return values


def read_tensors(path: Path) -> dict[str, NDArray[Any]]:
    try:
        return safetensors.numpy.load(files.read_bytes(path, MAX_TENSOR_BYTES))
    except (safetensors.SafetensorError, KeyError) as error:  # KeyError: a type that NumPy lacks
        raise InputError(f"{path}: not a readable safetensors file ({error})") from None


def write_tensors(path: Path, tensors: Mapping[str, NDArray[Any]]) -> None:
    packed = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    with files.replacing(path) as draft:
        draft.write_bytes(safetensors.numpy.save(packed, {"format": str(FORMAT)}))
