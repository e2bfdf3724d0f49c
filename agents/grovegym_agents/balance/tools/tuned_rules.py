"""The file that `tune` writes: what changed, on top of the user's own rules file or map."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from grovegym import registry
from grovegym.errors import InputError
from grovegym.game import Game
from grovegym.rulebook import RULES_FORMAT, Layer, SheetFile, merged, undotted
from grovegym.settings import Settings
from grovegym_agents.balance.setup import Changes, Setup

Links = dict[str, str | Path]  # keys that name a preset, or another of the user's files


class RulesWriter:
    """For one file that takes the place of several setups' rules. Each may have its own level."""

    def __init__(self, setups: Sequence[Setup], targets_name: str) -> None:
        self._setups, self._targets_name = setups, targets_name

    def check(self, lever: str, changes: Changes) -> None:
        """Refuses a lever that the file could not set."""
        for setup in self._setups:
            game = _with_only(setup, {})[0]
            if game.has_own_map and set(undotted(changes)) & set(game.rulebook.map_keys):
                raise InputError(
                    f"tune: {lever} changes the map, and a rules file does not apply to a chosen "
                    "level's; tune that map alone, with --level"
                )

    def text(self, changes: Changes, folder: Path, is_met: bool) -> str:
        """For a file in that folder."""
        values = {
            key: Path(os.path.relpath(value, folder)).as_posix()
            if isinstance(value, Path)
            else value
            for key, value in self._values(changes).items()
        }
        aim = "to meet" if is_met else "which came nearest to, but missed,"
        made = f"Made by `grovegym balance tune`, {aim} the targets in {self._targets_name!r}."
        return f"# {made}\n{tomlkit.dumps({'format': RULES_FORMAT} | values)}"

    def _values(self, changes: Changes) -> dict[str, Any]:
        """One file can build on only one other, so what the further sources say is spelt out."""
        for links in self._links(changes):
            with suppress(InputError):
                values = merged(self._beyond(links, {}), undotted(changes))
                if all(self._gives(setup, changes, rules=[values]) for setup in self._setups):
                    return values
        return self._beyond({}, changes)

    def _links(self, changes: Changes) -> Iterator[Links]:
        """The ways to refer to the user's files, those that spell out least first."""
        setup = self._setups[0]
        book = setup.spec.game_type.rulebook
        layers = book.read(setup.given["rules"])
        base = {"preset": _name_of(layers[0])} if layers and layers[0].file else {}
        sheets = [each.values.get(book.table_key or "") for each in layers[len(base) :]]
        for sheet in (each for each in reversed(sheets) if isinstance(each, SheetFile)):
            if book.table_key and book.table_key not in undotted(changes):
                yield base | {book.table_key: sheet.path.resolve()}
            yield {"preset": sheet.path.resolve()}
        yield base

    def _beyond(self, links: Links, changes: Changes) -> dict[str, Any]:
        """The links, and all that the changed rules say beyond them."""
        kept: dict[str, Any] = dict(links)
        for setup in self._setups:
            bare, needed = _with_only(setup, links)
            rules = setup.changed(changes).make_env().game.rules
            kept = merged(merged(kept, needed), changes_from(bare.rules, rules))
        return kept

    @staticmethod
    def _gives(setup: Setup, changes: Changes, **options: Any) -> bool:
        """Whether these options give the setup's rules with the changes."""
        made = setup.with_options(**options), setup.changed(changes)
        one, other = (each.make_env().game.rules for each in made)
        return not changes_from(one, other) and not changes_from(other, one)


class MapWriter(RulesWriter):
    """For one file that takes the place of a map, in a game whose maps are rules files."""

    def check(self, lever: str, changes: Changes) -> None:
        with tempfile.TemporaryDirectory() as folder:
            draft = Path(folder).resolve() / "tuned.toml"
            draft.write_text(self.text(changes, draft.parent, True), encoding="utf-8")
            if not all(self._gives(setup, changes, level=draft) for setup in self._setups):
                raise InputError(
                    f"tune: the targets' rules set {lever} for every map, and outrank a map's own; "
                    "take it out of them, or let each map name them as its `preset`"
                )

    def _values(self, changes: Changes) -> dict[str, Any]:
        setup = self._setups[0]
        levels = setup.spec.game_type.levels
        assert levels
        return {"preset": levels.find(setup.given["level"]).resolve()} | undotted(changes)


def _name_of(layer: Layer) -> str | Path:
    return layer.source if layer.kind == "preset" or not layer.file else layer.file.resolve()


def changes_from(base: Settings, rules: Settings) -> dict[str, Any]:
    """What a file must say to turn the one into the other."""
    new, old = (each.model_dump(mode="json", exclude_none=True) for each in (rules, base))
    new.pop("preset", None)  # it stands for removed tables, which the difference spells out
    return _difference(new, old, rules.portable())


def _with_only(setup: Setup, links: Links) -> tuple[Game[Any], dict[str, Any]]:
    """The game on its level with only these rules, and any without which that level does not load.

    Other options are dropped, since they may name what only the rules have, as `barred` does.
    A level that has been read comes as data, since the rules may have said how to read it.
    """
    level = setup.spec.portable_level() if setup.reading else setup.given.get("level")
    try:
        return registry.variety_of(setup.entry_point, level=level, rules=links).root, {}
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
        rules = [links, needed]
        return registry.variety_of(setup.entry_point, level=level, rules=rules).root, needed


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
