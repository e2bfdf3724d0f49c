"""A game, a level or a pack as one page that a person can play."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import Any

from grovegym.env import GameEnv
from grovegym.errors import InputError, without_notes
from grovegym.files.outputs import Kind
from grovegym.game import Game
from grovegym.render.controls import SESSION_HELP, SESSION_KEYS
from grovegym.render.view import view_of
from grovegym.web.bundle import Bundle
from grovegym.web.hud import add_game
from grovegym.web.page import page
from grovegym.window.playlist import Playlist

PLAYABLE_PAGE = Kind("playable page", (".html", ".htm"))
LARGEST_SEED = 2**52  # JavaScript counts exactly up to twice this


def playable_page(levels: Playlist, seed: int, title: str, player: str, muted: bool) -> str:
    """With no `title` it has the game's. `player` is the name until somebody types one."""
    if seed > LARGEST_SEED:
        raise InputError(f"--seed: a page takes a seed up to {LARGEST_SEED}")
    for option in ("sticky", "randomize"):
        if levels.options.get(option):
            raise InputError(f"--{option} is for training agents, and a page cannot take it")
    if isinstance(levels.options.get("level"), list | tuple):
        raise InputError("a page takes one level, or a folder of them")
    bundle, envs = Bundle(), dict(_envs(levels, seed))
    first = next(iter(envs.values())).game
    if not view_of(first).readout.hud.buttons:
        raise InputError(f"{first.title} has no keys; `grovegym watch --page` can show it")
    for env in envs.values():
        _refuse_reordered_rules(env.game)
    data = {
        "title": title or first.title,
        "levels": [{"name": name, "game": add_game(bundle, env)} for name, env in envs.items()],
        "isCampaign": levels.is_campaign,
        "seed": seed,
        "player": player,
        "muted": muted,
        "keys": SESSION_KEYS,
        "keysHelp": SESSION_HELP,
    }
    body = Path(__file__).with_name("play.html").read_text("utf-8")
    return page(title or first.title, body, ["play.js"], ["hud.css", "play.css"], bundle, data)


def _refuse_reordered_rules(game: Game[Any]) -> None:
    """An attempt carries the rules through JavaScript, which sorts keys that are whole numbers."""
    rules = game.rules.portable()
    if json.dumps(reordered := _in_javascripts_order(rules)) != json.dumps(rules):
        spec = game.spec.flattened()
        if spec.with_options(rules=reordered).game.fingerprint != spec.game.fingerprint:
            raise InputError("rules: a page cannot take a name that is only digits; add a letter")


def _in_javascripts_order(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    keys = sorted(value, key=lambda key: int(key) if re.fullmatch(r"0|[1-9][0-9]*", key) else inf)
    return {key: _in_javascripts_order(value[key]) for key in keys}


def _envs(levels: Playlist, seed: int) -> Iterator[tuple[str, GameEnv]]:
    """By name: a pack's levels, or the one that was asked for, or else the game's own."""

    def started(place: int) -> GameEnv:
        env = levels.make_env(place)
        env.batch.begin([seed], env.batch.everyone(), None)
        return env

    if levels.is_campaign:
        names = [levels.name_of(place) for place in range(len(levels.labels))]
        for place, name in enumerate(names if len(set(names)) == len(names) else levels.labels):
            yield name, started(place)
        return
    first = started(0)
    if levels.options.get("level"):
        yield levels.name_of(0), first
        return
    levels.offer(view_of(first.game))
    others = {}
    with without_notes():  # the user has not named these levels, and their rules may not fit
        for place, label in list(enumerate(levels.labels))[1:]:
            with suppress(InputError):
                others[label] = started(place)
    same = (name for name, env in others.items() if env.game.fingerprint == first.game.fingerprint)
    name = next(same, first.game.title)
    others.pop(name, None)
    yield from {name: first, **others}.items()
