"""Waves in a spreadsheet: a row for each group of enemies."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from grovegym.errors import InputError
from grovegym.files.spreadsheets import FACTOR, SECONDS, Cell, Sheet, as_csv, units
from grovegym.games.grove_guard.rules import GroveGuardRules
from grovegym.games.grove_guard.rules.values import MAX_WAVES

NEEDED = ("wave", "enemy", "count")
GROUP_NUMBERS = ("count", "gap", "delay", "hp_factor")
_PLACING = ("at", "path")  # a group's keys that are written only where they are set
_COLUMNS = {
    "wave": None,
    "enemy": None,
    "count": units(("1", "x × enemies units number")),
    "gap": SECONDS,
    "delay": SECONDS,
    "hp_factor": FACTOR,
    "at": SECONDS,
    "path": units(("1", "number no")),
    "bonus": units(("1", "gold g coins $")),
}
_TOTAL = re.compile(r"(?i)\b((sub)?totals?|sum)\b")


class WaveTable(NamedTuple):
    values: dict[str, Any]  # as rules
    places: dict[str, str]  # the cell of each dotted key
    unread: list[str]  # the columns and rows that were passed over


def read_waves(path: Path, text: str) -> WaveTable:
    sheet = Sheet(path, text, _COLUMNS, NEEDED)
    waves: dict[str, list[dict[str, Any]]] = {}
    bonuses: dict[str, float] = {}
    places: dict[str, str] = {}
    unfilled: dict[str, Cell] = {}  # of the rows that only head a wave
    number = ""
    for row in sheet.rows():
        if row is None or _is_a_total(row):
            number = ""
            continue
        if row["wave"].text or not number:  # merged cells leave it out after a wave's first row
            number = _wave_number(sheet, row["wave"])
        groups = waves.setdefault(number, [])
        places.setdefault(f"waves.{number}", row["wave"].place)
        if "bonus" in row and row["bonus"].text:
            bonus = sheet.number(row["bonus"])
            places.setdefault(f"wave_bonuses.{number}", row["bonus"].place)
            if bonuses.setdefault(number, bonus) != bonus:
                reason = f"wave {number} already has a bonus of {bonuses[number]}"
                raise InputError(f"{row['bonus'].place}: {reason}")
        given = [name for name in (*GROUP_NUMBERS, *_PLACING) if name in row and row[name].text]
        if not (given or row["enemy"].text):
            unfilled[number] = row["enemy"]
            continue
        _require(row["enemy"], row["count"])
        places |= {f"waves.{number}.{len(groups)}.{name}": cell.place for name, cell in row.items()}
        numbers = {name: sheet.number(_without_label(row[name])) for name in given}
        groups.append({"enemy": row["enemy"].text, "boss": True, **numbers})
    _require(*(cell for number, cell in unfilled.items() if not waves[number]))
    if not waves:
        raise InputError(f"{path}: there are no waves below the header")
    # A column replaces what earlier rules say of these waves, even where its cells are empty.
    factors = dict.fromkeys(waves if "hp_factor" in sheet.columns else (), 1)
    cleared = dict.fromkeys(waves if "bonus" in sheet.columns else ())
    values = {"waves": waves, "wave_bonuses": cleared | bonuses, "wave_hp_factors": factors}
    return WaveTable(values, places, sheet.unread)


def _is_a_total(row: dict[str, Cell]) -> bool:
    wave, enemy = row["wave"].text, row["enemy"].text
    return bool(_TOTAL.search(wave) or (_TOTAL.fullmatch(enemy) and not wave))


def _require(*cells: Cell) -> None:
    for cell in cells:
        if not cell.text:
            raise InputError(f"{cell.place}: this cell is empty")


def _without_label(cell: Cell) -> Cell:
    """As in "Wave 3" or "Path #2"."""
    return cell._replace(text=re.sub(rf"(?i)^{cell.column}\s*#?", "", cell.text))


def _wave_number(sheet: Sheet, cell: Cell) -> str:
    _require(cell)
    number = sheet.number(_without_label(cell))
    if number not in range(1, MAX_WAVES + 1):
        raise InputError(f"{cell.place}: waves are numbered 1 to {MAX_WAVES}, got {cell.text}")
    return str(number)


def write_waves(rules: GroveGuardRules) -> str:
    """Every wave, the formula's and the boss too."""
    rows = []
    for number in range(1, rules.wave_count + 1):
        for place, group in enumerate(rules.lineup(number)):
            numbers = group.count, rules.gap(group), group.delay, rules.hp_factor(number, group)
            cells = dict(zip(GROUP_NUMBERS, numbers, strict=True))
            cells |= group.model_dump(include=set(_PLACING), exclude_none=True)
            row: dict[str, Any] = {"wave": number, "enemy": group.enemy}
            row |= {key: int(n) if n % 1 == 0 else n for key, n in cells.items()}
            if place == 0 and number in rules.wave_bonuses:
                row["bonus"] = rules.bonus(number)
            rows.append(row)
    return as_csv(rows)
