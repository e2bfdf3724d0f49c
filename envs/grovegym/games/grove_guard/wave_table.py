"""Waves in a spreadsheet: a row for each group of enemies."""

import re
from pathlib import Path
from typing import Any

from grovegym.errors import InputError
from grovegym.games.grove_guard.rule_types import MAX_WAVES
from grovegym.games.grove_guard.rules import GroveGuardRules
from grovegym.rulebook import Layer
from grovegym.spreadsheets import Cell, Sheet, as_csv

NEEDED = ("wave", "enemy", "count")
GROUP_NUMBERS = ("count", "gap", "delay", "hp_factor")


def read_waves(path: Path, text: str) -> Layer:
    sheet = Sheet(path, text, NEEDED, (*GROUP_NUMBERS[1:], "bonus"))
    waves: dict[str, list[dict[str, Any]]] = {}
    bonuses: dict[str, float] = {}
    places: dict[str, str] = {}
    number = ""
    for row in sheet.rows():
        labels = row["wave"].text.lower(), row["enemy"].text
        if labels[0].startswith(("total", "sum")) or labels in (("", "Total"), ("", "Sum")):
            continue
        if row["wave"].text or not number:  # merged cells leave it out after a wave's first row
            number = _wave_number(sheet, row["wave"])
        for name in ("enemy", "count"):
            if not row[name].text:
                raise InputError(f"{row[name].place}: this cell is empty")
        groups = waves.setdefault(number, [])
        places.setdefault(f"waves.{number}", row["wave"].place)
        places |= {f"waves.{number}.{len(groups)}.{name}": cell.place for name, cell in row.items()}
        given = [name for name in GROUP_NUMBERS if name in row and row[name].text]
        numbers = {name: sheet.number(row[name]) for name in given}
        groups.append({"enemy": row["enemy"].text, "boss": True, **numbers})
        if "bonus" in row and row["bonus"].text:
            bonus = sheet.number(row["bonus"])
            places.setdefault(f"wave_bonuses.{number}", row["bonus"].place)
            if bonuses.setdefault(number, bonus) != bonus:
                reason = f"wave {number} already has a bonus of {bonuses[number]}"
                raise InputError(f"{row['bonus'].place}: {reason}")
    if not waves:
        raise InputError(f"{path}: there are no waves below the header")
    # The column holds a group's whole factor, as `write_waves` has it.
    factors = dict.fromkeys(waves if "hp_factor" in sheet.columns else (), 1)
    values = {"waves": waves, "wave_bonuses": bonuses, "wave_hp_factors": factors}
    return Layer(str(path), values, path, places)


def _wave_number(sheet: Sheet, cell: Cell) -> str:
    number = sheet.number(cell._replace(text=re.sub(r"(?i)^wave\s*", "", cell.text)))
    if number not in range(1, MAX_WAVES + 1):
        raise InputError(f"{cell.place}: waves are numbered 1 to {MAX_WAVES}, got {cell.text}")
    return str(number)


def write_waves(rules: GroveGuardRules) -> str:
    """Every wave, the formula's and the boss too."""
    rows = []
    for number in range(1, rules.wave_count + 1):
        for place, group in enumerate(rules.lineup(number)):
            numbers = group.count, rules.gap(group), group.delay, rules.hp_factor(number, group)
            row: dict[str, Any] = {"wave": number, "enemy": group.enemy}
            row |= {
                key: int(n) if n % 1 == 0 else n
                for key, n in zip(GROUP_NUMBERS, numbers, strict=True)
            }
            if place == 0 and number in rules.wave_bonuses:
                row["bonus"] = rules.bonus(number)
            rows.append(row)
    return as_csv(rows)
