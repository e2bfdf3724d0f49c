"""A copy of one env's memory, with what is needed to refuse one that does not fit."""

import zlib
from dataclasses import dataclass, field
from typing import Any

from grovegym.engine.packed_game import PackedGame
from grovegym.errors import InputError


@dataclass(frozen=True)
class Snapshot:
    """One env's whole state, from `get_state`. It can be pickled, compared and hashed.

    It fits any env of the same release that was made with the same options.
    """

    fingerprint: str
    memory: bytes = field(repr=False)
    checksum: int = field(repr=False)  # kernels check no bounds, so altered memory could crash
    origin: tuple[tuple[str, str], ...] = field(repr=False, compare=False)
    # Where envs differ: the level played, the one set for later episodes, and the rules drawn.
    level: Any = field(default=None, repr=False)
    later_level: Any = field(default=None, repr=False)
    context: tuple[float, ...] = ()


def take_snapshot(game: PackedGame[Any], memory: bytes) -> Snapshot:
    return Snapshot(game.fingerprint, memory, zlib.crc32(memory), game.origin)


def check_snapshot(game: PackedGame[Any], state: object) -> None:
    if not isinstance(state, Snapshot):
        raise InputError(f"set_state takes a result of get_state, not {type(state).__name__}")
    if state.fingerprint != game.fingerprint:
        ours = dict(game.origin)
        for name, theirs in state.origin:
            if theirs != ours.get(name):
                raise InputError(
                    f"this state comes from an env whose {name} is {theirs}, not {ours.get(name)}"
                )
        raise InputError("this state comes from an env with other rules, or from another release")
    if len(state.memory) != game.state_bytes or zlib.crc32(state.memory) != state.checksum:
        raise InputError("this state has been altered or damaged since get_state made it")
