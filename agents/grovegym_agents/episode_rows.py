"""An episode as a row of a table, and the CSV file of such rows."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from grovegym.files.outputs import Kind

Row = dict[str, Any]

FIRST_COLUMNS = "seed", "status", "steps", "return", "illegal_actions"


def episode_row(
    first: tuple[int, str, int, float, int], results: Mapping[str, float], info: Mapping[str, Any]
) -> Row:
    """`first` has the values of FIRST_COLUMNS, and `info` is the last step's."""
    row: Row = dict(zip(FIRST_COLUMNS, first, strict=True))
    for name, value in [*_numbers(results), *sorted(_numbers(info), key=_key_alone)]:
        row.setdefault(name, value)
    return row


def info_of_env(infos: Mapping[str, Any], slot: int) -> dict[str, Any]:
    """One env's part of a vector env's info."""
    return {
        key: info_of_env(values, slot) if isinstance(values, Mapping) else values[slot]
        for key, values in infos.items()
        if not key.startswith("_") and (f"_{key}" not in infos or infos[f"_{key}"][slot])
    }


def _key_alone(column: tuple[str, Any]) -> str:
    """The items of an array stay in their order."""
    return column[0].rstrip("0123456789")


def _numbers(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """An array gets a column for each item. Text, such as a refusal, is left out."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _numbers(value, f"{prefix}{key}_")
        elif (array := np.asarray(value)).dtype.kind not in "biuf":
            continue
        elif array.ndim:
            yield from ((f"{prefix}{key}_{n}", at) for n, at in enumerate(array.ravel().tolist()))
        else:
            yield f"{prefix}{key}", array.item()


def _is_episode_table(path: Path) -> bool:
    """As `eval` wrote it. A spreadsheet saves other line ends, and may hold the user's work."""
    with path.open("rb") as file:
        header = file.readline(2**16)
    is_ours = header.startswith(",".join(FIRST_COLUMNS).encode())
    return is_ours and header.endswith(b",game,agent\n")


EPISODE_TABLE = Kind("table of episodes", (".csv",), _is_episode_table)
