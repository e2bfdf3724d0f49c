"""Values that do not count: rules that can have no effect, and a map's that a later file sets."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import groupby
from pathlib import Path
from typing import Any, cast

from grovegym.errors import InputError
from grovegym.rulebook.keys import as_toml, flattened, key_part, key_parts, merged
from grovegym.rulebook.layers import SET_FLAG, Layer, without_format
from grovegym.settings import Idle, SettingError, Settings

_USERS = ("assignment", "file or dict")  # the kinds of layer that users write
_MOST_TOLD = 5  # keys in a note
_LONGEST_VALUE = 20  # characters, in a note

_log = logging.getLogger("grovegym")


def refuse_idle_changes(
    layers: list[Layer],
    rules: Settings,
    is_whole: Callable[[object], bool],
    check: Callable[[Mapping[str, Any]], Settings],
) -> None:
    """A source may not change a rule that has no effect, before it or in the end.

    One that switches a rule off itself, or that grovegym wrote, only gets a note. So does
    a dict with the numbers of a mechanic that is off, as a program may fill in every one.
    `layers` are without the level's, since a source may serve other levels too.
    """
    suspects = (each.file or not is_whole(each.values) for each in layers if each.kind in _USERS)
    if not (any(suspects) and (idle := rules.idle_rules())):
        return
    below: dict[str, Any] = {}
    for layer in _with_assignments_joined(layers):
        values, old = without_format(layer), dict(flattened(below))
        own = dict(flattened(values))
        changed = [key for key in own if _why_idle(key, idle) and own[key] != old.get(key)]
        is_ours = "format" in layer.values or is_whole(values)
        is_dict = layer.kind == "file or dict" and not layer.file
        if changed and layer.kind in _USERS and not is_ours:
            try:
                idle_before = check(below).idle_rules()
            except SettingError:  # those are no game yet, as with no towers
                idle_before = {}
            for key in changed:
                why = _why_idle(key, idle_before)
                if why and not (why.switch and (why.switch in own or is_dict)):
                    raise _no_effect(layer.source, key, why)
        if layer.kind == "file or dict" and (layer.file or not is_ours):
            _note_idle(layer.source, changed, idle, rules)
        try:
            below = merged(below, values)
        except SettingError:  # it makes sense only on top of the level's
            return


def note_idle_in_level(layers: list[Layer], rules: Settings) -> None:
    """Of a level's file and those that it builds on, which may hold rules for other levels."""
    if files := [layer for layer in layers if layer.file and layer.kind == "file or dict"]:
        idle = {key: why for key, why in rules.idle_rules().items() if why.is_about_one_kind}
        for layer in files:
            keys = [key for key, _ in flattened(layer.values) if _why_idle(key, idle)]
            _note_idle(layer.source, keys, idle, rules)


def refuse_idle(source: str, keys: Iterable[str], games: Iterable[Any]) -> None:
    """Refuses a rule, by its dotted key, that can have no effect in any of these games."""
    reasons: dict[str, Idle | None] = dict.fromkeys(keys)
    for game in games:
        idle = game.rules.idle_rules(game)
        if not (reasons := {key: why for key in reasons if (why := _why_idle(key, idle))}):
            return
    for key, why in reasons.items():
        if why:
            raise _no_effect(source, key, why)


def _why_idle(key: str, idle: Mapping[str, Idle]) -> Idle | None:
    """A part of an idle table or list is idle too."""
    parts = [key_part(part) for part in key_parts(key)]
    wholes = (".".join(parts[:count]) for count in range(1, len(parts) + 1))
    return next((idle[whole] for whole in wholes if whole in idle), None)


def _no_effect(source: str, key: str, why: Idle) -> InputError:
    return InputError(f"{source}: {key}: this can have no effect, as {why.reason}")


def _note_idle(source: str, keys: list[str], idle: Mapping[str, Idle], rules: Settings) -> None:
    if not keys:
        return
    # An export spells out every key, and one that is at its default is not worth a note.
    every_key = dict(flattened(rules.model_dump(mode="json")))
    off_default = dict(flattened(rules.model_dump(mode="json", exclude_defaults=True)))
    keys = [key for key in keys if key in off_default or key not in every_key]
    for why, run in groupby(keys, lambda key: cast(Idle, _why_idle(key, idle))):
        _log.info("Note: %s: no effect from %s, as %s.", source, ", ".join(run), why.reason)


def _with_assignments_joined(layers: list[Layer]) -> Iterator[Layer]:
    for kind, run in groupby(layers, lambda layer: layer.kind):
        if kind == "assignment":
            yield Layer(SET_FLAG, reduce(merged, (each.values for each in run), {}), kind=kind)
        else:
            yield from run


def note_overridden(level: Layer, later: Sequence[Layer]) -> None:
    """Tells of each value of a level's own file that a later file, and no `--set`, has replaced."""
    own = dict(flattened(without_format(level)))
    for layer, values in ((each, without_format(each)) for each in reversed(later)):
        told = []
        for key, value in flattened(values):
            hit = [k for k in own if k == key or (value is False and k.startswith(f"{key}."))]
            for old in {name: own.pop(name) for name in hit}.items():
                if old != (key, value):
                    told.append(_replaced(*old, value) if old[0] == key else old[0])
        if told and layer.file:
            more = f" and {len(told) - _MOST_TOLD} more" if told[_MOST_TOLD:] else ""
            _log.info(
                "Note: %s overrides the map's own %s, in %s. A map keeps its own values if its "
                "`preset` names those rules.",
                *(layer.source, ", ".join(told[:_MOST_TOLD]) + more, Path(level.source).name),
            )


def _replaced(key: str, old: Any, new: Any) -> str:
    is_short = all(isinstance(each, int | float | str) for each in (old, new))
    if is_short and max(len(str(old)), len(str(new))) <= _LONGEST_VALUE:
        return f"{key} ({as_toml(old)} becomes {as_toml(new)})"
    return key
