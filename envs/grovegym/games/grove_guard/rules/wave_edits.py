"""The other ways to write rules: waves in a spreadsheet, one number in a wave, or all spelt out."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from grovegym.games.grove_guard.rules import Group, GroveGuardRules
from grovegym.games.grove_guard.rules.values import as_typed
from grovegym.games.grove_guard.rules.wave_table import WaveTable, read_waves
from grovegym.rulebook import Layer, SheetFile, merged
from grovegym.settings import SettingError

# `waves.7.bonus` is another name for `wave_bonuses.7`.
WHOLE_WAVE_KEYS = {"hp_factor": "wave_hp_factors", "bonus": "wave_bonuses"}


def resolved(
    layer: Layer, below: Mapping[str, Any], check: Callable[..., GroveGuardRules]
) -> Layer:
    """A source with only the keys that the rules have."""
    return _with_waves_resolved(_with_one_form_of_path(layer, below), below, check)


def _with_one_form_of_path(layer: Layer, below: Mapping[str, Any]) -> Layer:
    """`path` and `paths` replace each other. An export's untouched `path` yields to `paths`."""
    path, paths = (layer.values.get(key) for key in ("path", "paths"))
    if isinstance(paths, list | tuple) and paths:
        if isinstance(path, list | tuple) and path and path not in (below.get("path"), paths[0]):
            raise SettingError("paths", "this takes the place of path; remove one of them")
        return layer._replace(values={**layer.values, "path": []})
    if isinstance(path, list | tuple) and path and paths is None and below.get("paths"):
        return layer._replace(values={**layer.values, "paths": []})
    return layer


def _with_waves_resolved(
    layer: Layer, below: Mapping[str, Any], check: Callable[..., GroveGuardRules]
) -> Layer:
    waves = layer.values.get("waves")
    if waves is None and "boss" in layer.values and not layer.file:
        _refuse_listed_boss(layer.values["boss"], below)
    if isinstance(waves, SheetFile):
        return _with_spreadsheet(layer, waves, below)
    if not isinstance(waves, Mapping):
        return layer
    edits = {str(n): dict(edit) for n, edit in waves.items() if isinstance(edit, Mapping)}
    if not edits:
        return layer
    values = dict(layer.values, waves={n: v for n, v in waves.items() if str(n) not in edits})
    for number, edit in edits.items():
        for key, table in WHOLE_WAVE_KEYS.items():
            if key in edit:
                values = merged(values, {table: {number: edit.pop(key)}})
        if not all(str(key).isdecimal() for key in edit):
            reason = 'should look like [{enemy = "runner", count = 10}]; one number of it is '
            raise SettingError(f"waves.{number}", reason + f"waves.{number}.0.count")
    edits = {number: edit for number, edit in edits.items() if edit}
    if unwritten := [number for number in edits if not below["waves"].get(number)]:
        rules = check(merged(below, {k: v for k, v in values.items() if k != "format"}))
        for number in unwritten:
            if not (number.isdecimal() and 1 <= int(number) <= rules.wave_count):
                reason = f"waves run from 1 to wave_count, which is {rules.wave_count}"
                raise SettingError(f"waves.{number}", reason)
            values["waves"][number] = [group.portable() for group in rules.groups(int(number))]
    return layer._replace(values=merged(values, {"waves": edits}))


def _refuse_listed_boss(boss: object, below: Mapping[str, Any]) -> None:
    """A boss that the last wave lists is neither added nor taken away by the key `boss`."""
    number, name = str(below["wave_count"]), as_typed(str(boss or below["boss"]))
    if boss == below["boss"] or not isinstance(below["waves"], Mapping):
        return
    groups = below["waves"].get(number)
    for group in groups if isinstance(groups, list | tuple) else ():
        is_listed = isinstance(group, Mapping) and group.get("boss")
        if is_listed and as_typed(str(group.get("enemy"))) == name:
            reason = f"wave {number} lists the {name} itself; change that wave"
            raise SettingError("boss", f"this can have no effect, as {reason}")


def _with_spreadsheet(layer: Layer, file: SheetFile, below: Mapping[str, Any]) -> Layer:
    """One that lists every wave from 1 is the whole game. One with gaps changes only its own."""
    table = read_waves(file.path, file.text)
    numbers, so_far = list(map(int, table.values["waves"])), below["wave_count"]
    values = dict(table.values)
    if len(numbers) == max(numbers) or not (isinstance(so_far, int) and max(numbers) <= so_far):
        values["wave_count"] = max(numbers)
    own = {key: value for key, value in layer.values.items() if key != "waves"}
    note = partial(_reading, file.path, table, {**below, **own}["boss"])
    return layer._replace(values=merged(values, own), places=table.places, note=note)


def _reading(path: Path, table: WaveTable, earlier_boss: str, rules: GroveGuardRules) -> str:
    """Which waves a sheet gave, and what came from elsewhere."""
    played = range(1, rules.wave_count + 1)
    listed = sorted(map(int, table.values["waves"]))
    said = [f"{path} is the whole game: {wave_list(list(played))}, and no more."]
    if others := [number for number in played if number not in listed]:
        own = f"{wave_list(listed)} of {rules.wave_count}"
        said = [f"{path} gives {own}; other rules give {wave_list(others)}."]
    if unplayed := [number for number in listed if number not in played]:
        said.append(f"wave_count leaves out its {wave_list(unplayed)}.")
    if earlier_boss and not rules.boss:
        said.append(f"No {earlier_boss} is added as the boss.")
    elif rules.adds_boss(rules.wave_count) and rules.wave_count in listed:
        said.append(f"Other rules add the boss, {rules.boss}, to wave {rules.wave_count}.")
    for key in WHOLE_WAVE_KEYS.values():
        if kept := [n for n in listed if n in getattr(rules, key) and not table.values[key]]:
            said.append(f"Other rules' {key} apply to {wave_list(kept)}.")
    if table.unread:
        said.append(f"Not read: {', '.join(table.unread)}.")
    return " ".join(said)


def wave_list(numbers: list[int]) -> str:
    """As in "waves 1-3, 7"."""
    runs = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    spans = ([number for _, number in run] for _, run in runs)
    words = (f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans)
    return f"{'waves' if numbers[1:] else 'wave'} {', '.join(words)}"


def spelt_out(rules: GroveGuardRules) -> dict[str, Any]:
    """The rules as data that load again, with every wave's groups, gaps and bonus."""

    def in_full(group: Group) -> dict[str, Any]:
        timed = group.model_copy(update={"gap": rules.gap(group)})
        return timed.model_dump(exclude=set() if group.boss else {"boss"}, exclude_none=True)

    numbers = range(1, rules.wave_count + 1)
    return rules.model_dump(mode="json", exclude_none=True) | {
        "waves": {str(number): list(map(in_full, rules.lineup(number))) for number in numbers},
        "wave_bonuses": {str(number): rules.bonus(number) for number in numbers},
    }
