"""A game with its declaration, as `hud.js` reads it."""

import dataclasses
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.game import Game
from grovegym.render.canvas import ICON, opacity_of
from grovegym.render.controls import start_keys
from grovegym.render.hud import POINTER, calls_of, condition_terms, text_parts
from grovegym.render.sounds import TUNES
from grovegym.render.view import view_class_of, view_of
from grovegym.web.bundle import Bundle
from grovegym.web.module import module_of


def add_game(bundle: Bundle, env: GameEnv, **extra: Any) -> int:
    """`Bundle.add`, with the game's declaration as `extra.hud`."""
    game, view = env.game, view_of(env.game)
    hud, names = view.readout.hud, view.readout.names
    declared = {field.name: getattr(hud, field.name) for field in dataclasses.fields(hud)}
    for key in ("labels", "screens", "buttons", "marks"):
        declared[key] = [_as_json(item) for item in declared[key]]
    declared |= {
        "chords": sorted(hud.chords.items(), key=lambda chord: -chord[0].bit_count()),
        "figures": {name: index for index, name in enumerate(names)},
        "results": [name for name in game.results(env.batch.world(0)) if name in names],
        "start_keys": start_keys(hud),
        "pointer": POINTER,
        "tunes": TUNES,
        "backdrop": _css(view.backdrop),
        "title_colour": _css(view.title_colour),
    }
    return bundle.add(env, calls=_calls, hud=declared, **extra)


def compile_ahead(game: Game[Any]) -> None:
    """Starts on the module for `add_game`, beside other work. An error waits until it is needed."""

    def attempt() -> None:
        with suppress(InputError):
            module_of(game, _calls)

    threading.Thread(target=attempt, daemon=True).start()


def _calls(game: Game[Any]) -> dict[str, Callable[..., None]]:
    return calls_of(view_class_of(type(game)).kernels)


def _css(colour: int) -> str:
    return f"#{colour & 0xFFFFFF:06x}{opacity_of(colour):02x}"


_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("text", "detail", "hearts", "title"), text_parts),
    **dict.fromkeys(("when", "lit", "dim"), condition_terms),
    "lines": lambda lines: [*map(text_parts, lines)],
    "colour": _css,
    "icon": lambda icon: 0 if icon is None else ICON + icon,  # the picture's purpose
}


def _as_json(item: Any) -> dict[str, Any]:
    fields: dict[str, Any] = item._asdict()
    return fields | {key: turn(fields[key]) for key, turn in _CONVERSIONS.items() if key in fields}
