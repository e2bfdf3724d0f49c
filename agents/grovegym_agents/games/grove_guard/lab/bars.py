"""Barring towers and commands."""

from collections.abc import Sequence
from typing import NamedTuple

from grovegym.errors import InputError, suggest
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.rules.values import BARRABLE_COMMANDS, as_typed
from grovegym_agents.balance.kit import Kit
from grovegym_agents.balance.setup import Setup

EACH_TOWER = "each tower"  # as a targets file says it


class Restriction(NamedTuple):
    """What a player may not use. The default bars nothing."""

    barred: tuple[str, ...] = ()
    without: str = ""  # the tower or command, if that alone is barred
    only: str = ""  # the kind of tower, if all the others are barred


def allowed_towers(game: GroveGuard, on_grass: bool = False) -> list[str]:
    """The kinds that the player may come to own, or only those that are built directly."""
    towers, barred = game.rules.towers, game.options.barred_openings(game.rules.towers)
    return [
        name
        for name in game.rules.shown_towers
        if f"build {as_typed(name)}" not in barred and (towers[name].buildable or not on_grass)
    ]


def barring(kit: Kit, names: Sequence[str]) -> Setup:
    return kit.setup.with_options(barred=[*kit.game.options.barred, *names]) if names else kit.setup


def restrictions(game: GroveGuard, bars: Sequence[str]) -> list[Restriction]:
    """No restriction, then each of `bars`. Default: without each tower or command; each alone."""
    verbs = {words.partition(" ")[0] for words in game.verbs}
    verbs -= game.options.barred_openings(game.rules.towers)
    known = {as_typed(name): [name] for name in allowed_towers(game)}
    known |= {verb: [verb] for verb in BARRABLE_COMMANDS if verb in verbs}
    chosen = [] if bars else [names[0] for names in known.values()]
    known[EACH_TOWER] = allowed_towers(game)
    for name in bars:
        if as_typed(name) not in known:
            raise InputError(f"barring: there is no {name!r} to bar; {suggest(name, known)}")
        chosen += known[as_typed(name)]
    found = [Restriction(), *(Restriction((name,), without=name) for name in chosen)]
    if not bars and len(towers := allowed_towers(game, on_grass=True)) > 1:
        for name in towers:
            found.append(Restriction(tuple(other for other in towers if other != name), only=name))
    return found
