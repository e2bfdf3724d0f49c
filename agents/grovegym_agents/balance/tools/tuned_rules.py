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
        for game, _ in self._bare:
            if game.has_own_map and set(undotted(changes)) & set(game.rulebook.map_keys):
                raise InputError(
                    f"tune: {lever} changes the map, and a rules file does not apply to a chosen "
                    "level's; name the map under `rules`, and not as `level`"
                )

    def text(self, changes: Changes) -> str:
        kept: dict[str, Any] = {"format": RULES_FORMAT}
        for setup, (bare, needed) in zip(self._setups, self._bare, strict=True):
            rules = setup.changed(changes).make_env().game.rules
            kept = merged(merged(kept, needed), changes_from(bare.rules, rules))
        made = f"Made by `grovegym balance tune`, to meet the targets in {self._targets_name!r}."
        return f"# {made}\n{tomlkit.dumps(kept)}"


def changes_from(base: Settings, rules: Settings) -> dict[str, Any]:
    """What a file must say to turn the one into the other."""
    new, old = (each.model_dump(mode="json", exclude_none=True) for each in (rules, base))
    new.pop("preset", None)  # it stands for removed tables, which the difference spells out
    return _difference(new, old, rules.portable())


def _without_rules(setup: Setup) -> tuple[Game[Any], dict[str, Any]]:
    """The game on its level alone, and any rules without which that level does not load.

    Other options are dropped, since they may name what only the rules have, as `barred` does.
    A level that has been read comes as data, since the rules may have said how to read it.
    """
    level = setup.spec.portable_level() if setup.reading else setup.given.get("level")
    try:
        return registry.variety_of(setup.entry_point, level=level).root, {}
    except InputError:  # as when its waves hold an enemy of the designer's own
        book = setup.spec.game_type.rulebook
        usual = book.load(None)
        known = usual.model_dump(mode="json")
        added = {
            key: {name: entry for name, entry in table.items() if name not in known[key]}
            for key, table in changes_from(usual, book.load(setup.given["rules"])).items()
            if isinstance(table, Mapping) and isinstance(known.get(key), Mapping)
        }
        needed = {key: table for key, table in added.items() if table}
        return registry.variety_of(setup.entry_point, level=level, rules=needed).root, needed


def _difference(new: Mapping[str, Any], old: Any, in_use: Mapping[str, Any]) -> dict[str, Any]:
    """`in_use` is `new` without the keys that a new table can leave out.

    A named table that is gone, such as a kind of tower, is written as `false`.
    """
    old = old if isinstance(old, Mapping) else {}
    gone = [key for key, value in old.items() if isinstance(value, Mapping) and key not in new]
    return dict.fromkeys(gone, False) | {
        key: _difference(value, old.get(key), in_use.get(key, {}))
        if isinstance(value, Mapping)
        else in_use.get(key, value)
        for key, value in new.items()
        if value != old.get(key) and (key in old or key in in_use)
    }
