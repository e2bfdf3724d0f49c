"""Barring towers and commands."""

from collections.abc import Sequence

from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.rule_types import as_typed
from grovegym_agents.balance.kit import Kit
from grovegym_agents.balance.setup import Setup


def allowed_towers(game: GroveGuard, on_grass: bool = False) -> list[str]:
    """The kinds that the player may come to own, or only those that are built directly."""
    towers, barred = game.rules.towers, game.options.barred_openings(game.rules.towers)
    branches = {name for tower in towers.values() for name in tower.branches}
    return [
        name
        for name, tower in towers.items()
        if f"build {as_typed(name)}" not in barred
        and (tower.buildable or (name in branches and not on_grass))
    ]


def barring(kit: Kit, names: Sequence[str]) -> Setup:
    return kit.setup.with_options(barred=[*kit.game.options.barred, *names]) if names else kit.setup
