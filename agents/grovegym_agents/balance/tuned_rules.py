"""The rules file that `tune` writes: only what differs from the tutorial's and the level's own."""

from collections.abc import Mapping, Sequence
from typing import Any

import tomlkit

from grovegym import registry
from grovegym.errors import InputError
from grovegym.game import Game
from grovegym.rulebook import RULES_FORMAT, merged, undotted
from grovegym.settings import Settings
from grovegym_agents.balance.setup import Changes, Setup


class RulesWriter:
    """For one file that must serve several setups, each of which may have its own level."""

    def __init__(self, setups: Sequence[Setup], targets_name: str) -> None:
        self._setups, self._targets_name = setups, targets_name
        self._bare = [_without_rules(setup) for setup in setups]

    def check(self, lever: str, changes: Changes) -> None:
        """Refuses a lever that a rules file could not set."""
        for game in self._bare:
            if game.has_own_map and set(undotted(changes)) & set(game.rulebook.map_keys):
                raise InputError(
                    f"tune: {lever} changes the map, and a rules file does not apply to a chosen "
                    "level's; name the map under `rules`, and not as `level`"
                )

    def text(self, changes: Changes) -> str:
        kept: dict[str, Any] = {"format": RULES_FORMAT}
        for setup, bare in zip(self._setups, self._bare, strict=True):
            rules = setup.changed(changes).make_env().game.rules
            kept = merged(kept, changes_from(bare.rules, rules))
        made = f"Made by `grovegym balance tune`, to meet the targets in {self._targets_name!r}."
        return f"# {made}\n{tomlkit.dumps(kept)}"


def changes_from(base: Settings, rules: Settings) -> dict[str, Any]:
    """What a file must say to turn the one into the other."""
    new, old = (each.model_dump(mode="json", exclude_none=True) for each in (rules, base))
    return _difference(new, old, rules.portable())


def _without_rules(setup: Setup) -> Game[Any]:
    """A level that has been read comes as data, since the rules may have said how to read it."""
    options = setup.options if setup.reading else setup.given
    return registry.make_game(setup.entry_point, **options | {"rules": None})


def _difference(new: Mapping[str, Any], old: Any, in_use: Mapping[str, Any]) -> dict[str, Any]:
    """`in_use` is `new` without the keys that a new table can leave out."""
    old = old if isinstance(old, Mapping) else {}
    return {
        key: _difference(value, old.get(key), in_use.get(key, {}))
        if isinstance(value, Mapping)
        else in_use.get(key, value)
        for key, value in new.items()
        if value != old.get(key) and (key in old or key in in_use)
    }
