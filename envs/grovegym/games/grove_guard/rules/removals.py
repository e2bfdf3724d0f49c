"""Removing a kind of tower or enemy, with `towers.dart = false`."""

from collections.abc import Mapping
from typing import Any

from grovegym.errors import suggest
from grovegym.games.grove_guard.rules.values import as_typed
from grovegym.settings import SettingError

NOUNS = {"towers": "tower", "enemies": "enemy"}


def without_removed(values: Any, context: Mapping[str, Any]) -> Any:
    """A branch or a boss that an earlier source named goes with its kind."""
    for table in NOUNS if isinstance(values, Mapping) else ():
        kinds = values[table] if isinstance(values.get(table), Mapping) else {}
        if removed := [name for name, kind in kinds.items() if kind is False]:
            kept = {name: kind for name, kind in kinds.items() if kind is not False}
            values = {**values, table: kept}
        for name in removed:
            _require_declared(table, name, context)
            values = _without_earlier_uses(values, table, name, context)
    return values


def removed_by(table: str, name: str, context: Mapping[str, Any]) -> str:
    """The source that removed this kind, if any did."""
    for layer in reversed(context["layers"]):
        kinds = _kinds(layer, table)
        if any(kind is False and as_typed(own) == as_typed(name) for own, kind in kinds.items()):
            return 'preset = "empty"' if layer.source == "empty" else str(layer.source)
    return ""


def _kinds(layer: Any, table: str) -> Mapping[str, Any]:
    kinds = layer.values.get(table)
    return {str(name): kind for name, kind in kinds.items()} if isinstance(kinds, Mapping) else {}


def _require_declared(table: str, name: str, context: Mapping[str, Any]) -> None:
    """A stored level has only the kinds that were left, so its game's removals may come twice."""
    tables = [_kinds(layer, table) for layer in context["layers"]]
    known = {own: None for kinds in tables for own, kind in kinds.items() if kind is not False}
    if name not in known and not context.get("on_stored_level"):
        reason = f"there is no such {NOUNS[table]} to remove; {suggest(name, known)}"
        raise SettingError(f"{table}.{name}", reason)


def _without_earlier_uses(values: Any, table: str, name: str, context: Mapping[str, Any]) -> Any:
    def is_outdated(key: str, word: object) -> bool:
        is_it = as_typed(str(word)) == as_typed(name)
        return is_it and context["set_by"](key) < context["set_by"](f"{table}.{name}")

    if table == "enemies":
        return {**values, "boss": ""} if is_outdated("boss", values["boss"]) else values
    towers = dict(values[table])
    for own, tower in towers.items():
        if isinstance(tower, Mapping) and isinstance(tower.get("branches"), list | tuple):
            key = f"towers.{own}.branches"
            kept = [branch for branch in tower["branches"] if not is_outdated(key, branch)]
            towers[own] = {**tower, "branches": kept}
    return {**values, table: towers}
