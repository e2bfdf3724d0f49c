"""CSV files as Excel, Numbers and LibreOffice save them, in any language's settings."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from grovegym.errors import InputError, mistyped, suggest

Units = Mapping[str, Decimal]  # what a column's numbers may be written in, each with its worth


def units(*groups: tuple[str, str]) -> Units:
    """From pairs of a worth and its names."""
    return {name: Decimal(worth) for worth, names in groups for name in names.split()}


SECONDS = units(
    ("1", "s sec secs second seconds"),
    ("0.001", "ms msec msecs millisecond milliseconds"),
    ("60", "min mins minute minutes"),
)
FACTOR = units(("1", "x × times factor multiplier"), ("0.01", "% percent pct"))

_ROWS_ABOVE_HEADER = 100  # at most
_DECIMAL_MARKS = {",": ".", ";": ",", "\t": ""}  # the usual one, for each delimiter
_FILLERS = {"in", "optional"}  # words in a heading that change no meaning
_EXPLANATION = re.compile(r" (between|before|after|until|of base)\b.*")  # that follows a unit
_NOTES_HEADING = re.compile(
    r"^[#_]|^total|note|comment|remark|descr|name|title|label|theme|memo|idea|todo|author"
)
_YES_OR_NO = {"yes", "no", "y", "n", "true", "false", "x", "✓"}
_QUANTITY = re.compile(
    r"(?P<before>[x×$]?)\s*"
    r"(?P<number>[-+]?(?:[0-9][0-9.,]*|[.,][0-9]+)(?:e[-+]?[0-9]{1,3})?)\s*"
    r"(?P<after>(?:[^\W\d]+|[%×$])?)\.?"
)
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_COMMENT = re.compile(r"#+(\s|$)|//")
_FORMULA_STARTS = ("=", "+", "-", "@")
_LEAST_PERCENTAGE = 5  # a bare number below it, under a heading with %, may be meant as a factor


class Cell(NamedTuple):
    text: str
    place: str  # for messages: the file, the row and the column
    column: str


class Sheet:
    """A table whose header has the `needed` columns, and perhaps others of the `known` ones.

    Each known column has its units, or None if it holds labels. `unread` names the columns and
    rows that were passed over.
    """

    def __init__(
        self, path: Path, text: str, known: Mapping[str, Units | None], needed: Sequence[str]
    ) -> None:
        self._path, self._known = path, known
        self._delimiter, self._records, self._top = self._find_header(text, needed)
        self._header = self._records[self._top]
        self._units: dict[str, str] = {}  # that the headings give
        self.columns = self._find_columns()
        self.unread: list[str] = []
        self._refuse_units_in_title()
        found = (_quantity(cell) for record in self._records[self._top :] for cell in record)
        numbers = (each["number"] for each in found if each)
        sure = (number for number in numbers if not _MAY_BE_THOUSANDS.fullmatch(number))
        self._decimal_marks = {mark for number in sure if (mark := _last_mark(number))}

    def rows(self) -> Iterator[dict[str, Cell] | None]:
        """Without empty rows, comments and repeats of the header. None for a row switched off."""
        others: dict[int, dict[int, str]] = {}
        for row, record in enumerate(self._records[self._top + 1 :], self._top + 2):
            record = record + [""] * (len(self._header) - len(record))
            filled = [column for column, cell in enumerate(record) if cell]
            own = [column for column in filled if column in self.columns.values()]
            if not own or record == self._header:
                continue
            first = record[filled[0]]
            if filled[0] in own and _COMMENT.match(first):
                if len(own) > 1:
                    self.unread.append(f"row {row}")
                    yield None
                continue
            if _COMMENT.fullmatch(first):
                raise InputError(
                    f"{self._place(row, filled[0])}: to switch this row off, put the {first} and a "
                    "space before its first value; to keep it, empty this cell"
                )
            for column in set(filled) - set(own):
                others.setdefault(column, {})[row] = record[column]
            yield {
                name: Cell(_unguarded(record[column]), self._place(row, column), name)
                for name, column in self.columns.items()
            }
        for column, cells in sorted(others.items()):
            self._pass_over(column, cells)

    def number(self, cell: Cell) -> int | float:
        """With any decimal mark and marks between thousands, in its own or its heading's unit."""
        known, found = self._known[cell.column] or {}, _quantity(cell.text)
        not_a_number = InputError(f"{cell.place}: expected a number, got {cell.text!r:.40}")
        if not found:
            raise not_a_number
        text, own_unit = found["number"], found["before"] + found["after"]
        unit = own_unit or self._units.get(cell.column, "")
        if unit and unit not in known:
            raise InputError(f"{cell.place}: {_no_such_unit(unit, known)}")
        mark = self._decimal_mark(text, cell)
        whole, _, fraction = text.partition(mark) if mark else (text, "", "")
        if re.fullmatch(r"[-+]?\d{1,3}([.,]\d{3})+", whole):
            whole = re.sub("[.,]", "", whole)
        try:
            written = Decimal(f"{whole}.{fraction}" if fraction else whole)
            number = float(written * known.get(unit, 1))
        except ArithmeticError:
            raise not_a_number from None
        if known is FACTOR and known.get(unit) == FACTOR["%"]:
            if text.startswith("+"):
                raise InputError(f"{cell.place}: give the whole, {100 + written}%, not the rise")
            if not own_unit and 0 < written < _LEAST_PERCENTAGE:
                raise InputError(f"{cell.place}: type {text}% or {text}x, as it could be either")
        return int(number) if number.is_integer() else number

    def _decimal_mark(self, number: str, cell: Cell) -> str:
        """In 1,200 it is what the sheet's other numbers have."""
        if not (found := _MAY_BE_THOUSANDS.fullmatch(number)):
            return _last_mark(number)
        usual = self._decimal_marks or {_DECIMAL_MARKS[self._delimiter]} & {found[1]}
        if len(usual) != 1:
            whole = number.replace(found[1], "")
            fraction = number[:-1] if number.endswith("0") else f"{number}0"  # not three digits
            raise InputError(
                f"{cell.place}: {cell.text} could be {whole} or a fraction; type {whole}, "
                f"or {fraction} for the fraction"
            )
        return next(iter(usual))

    def _find_header(self, text: str, needed: Sequence[str]) -> tuple[str, list[list[str]], int]:
        """The delimiter is the one under which some row is the header."""
        nearest: tuple[int, int, list[str]] = (len(needed), 0, [])
        for delimiter in _DECIMAL_MARKS:
            lines = io.StringIO(text, newline="")
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")
            try:
                records = [[cell.strip() for cell in record] for record in reader]
            except csv.Error as error:
                raise InputError(f"{self._path}: line {reader.line_num}: {error}") from None
            for row, record in enumerate(records[:_ROWS_ABOVE_HEADER]):
                names = {self._heading(title)[0] for title in record}
                if not (missing := [name for name in needed if name not in names]):
                    return delimiter, records, row
                nearest = min(nearest, (len(missing), row + 1, missing))
        _, row, missing = nearest
        problem = f"row {row} has no column {missing[0]!r}" if missing else "there is no header row"
        raise InputError(f"{self._path}: {problem}; it needs the columns {', '.join(needed)}")

    def _heading(self, title: str) -> tuple[str, str]:
        """The known column and the unit, of "HP factor", "Gap (ms)" or "gap_ms". Else no column."""
        outside, inside = re.findall(r"([^(\[]*)(.*)", title.lower(), re.DOTALL)[0]
        words, bracketed = (
            [word for word in re.findall(r"[^\W_]+|[%×$/]", part) if word not in _FILLERS]
            for part in (outside, inside)
        )
        for count in () if title.startswith("#") else (1, 2):  # words in the name
            name, rest = "_".join(words[:count]), words[count:]
            if name in self._known and set(rest) <= set(self._known[name] or ()):
                return name, " ".join(rest + bracketed)
        return "", ""

    def _find_columns(self) -> dict[str, int]:
        columns: dict[str, int] = {}
        for column, (name, unit) in enumerate(map(self._heading, self._header)):
            place = self._place(self._top + 1, column)
            if name and columns.setdefault(name, column) != column:
                raise InputError(f"{place}: a second {name} column")
            if unit and (known := self._known[name]):
                self._units[name] = first = _EXPLANATION.sub("", unit)
                if first not in known:
                    raise InputError(f"{place}: {_no_such_unit(unit, known)}")
        return columns

    def _refuse_units_in_title(self) -> None:
        """Such as "All times in ms", which would leave bare numbers to be read as seconds."""
        bare = [self._known[name] or {} for name in self.columns if name not in self._units]
        for row, record in enumerate(self._records[: self._top], 1):
            lines = "\n".join(record).lower()
            for unit in re.findall(r"(?m)(?:\bin |\(|^)([a-z]+|%)(?:\)|$|[,.;])", lines):
                if any(known.get(unit, 1) != 1 for known in bare):
                    advice = f"put it in each heading that it applies to, as in Name ({unit})"
                    raise InputError(f"{self._path}: row {row} gives a unit; {advice}")

    def _pass_over(self, column: int, cells: Mapping[int, str]) -> None:
        """Another column may hold notes. Values in it were probably meant to count."""
        title = self._header[column] if column < len(self._header) else ""
        values = [row for row, text in cells.items() if _is_a_value(text)]
        if not title:
            if values and column > min(self.columns.values()):
                raise InputError(
                    f"{self._place(values[0], column)}: {cells[values[0]]} stands under no "
                    "heading; if it is the end of a number with a decimal comma, use a point"
                )
        elif not _NOTES_HEADING.search(title.lower()):
            name = re.sub(r"\s*[(\[].*", "", title)
            is_prose = any(len(text.split()) > 2 for text in cells.values())
            if values or not is_prose or mistyped(name, self._known):
                raise InputError(
                    f"{self._place(self._top + 1, column)}: no such column; "
                    f"{suggest(name, self._known)} (to keep your own, start its heading with #)"
                )
        if title and title[0] != "#":
            self.unread.append(f"column {title!r:.40}")

    def _place(self, row: int, column: int) -> str:
        letters, left = "", column + 1
        while left:
            left, letter = divmod(left - 1, 26)
            letters = chr(ord("A") + letter) + letters
        title = self._header[column] if column < len(self._header) else ""
        return f"{self._path}: row {row}, column {letters}" + (f" ({title:.40})" if title else "")


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    columns = list({column: None for row in rows for column in row})
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_guarded, columns))
    writer.writerows([_guarded(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def _guarded(value: Any) -> Any:
    """A spreadsheet would run a name such as =1+1 as a formula."""
    if isinstance(value, list | tuple):
        value = "; ".join(map(str, value))
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value


def _unguarded(text: str) -> str:
    return text[1:] if text[:1] == "'" and text[1:].lstrip().startswith(_FORMULA_STARTS) else text


def _quantity(text: str) -> re.Match[str] | None:
    """A number, perhaps with a unit. Some languages put spaces or apostrophes between thousands."""
    bare = re.sub(r"(?<=\d)[\s'\u2019](?=\d{3})", "", text.lower())
    return _QUANTITY.fullmatch(bare.replace("\u2212", "-"))


def _is_a_value(text: str) -> bool:
    return bool(_quantity(text)) or text.lower() in _YES_OR_NO


def _no_such_unit(unit: str, known: Units) -> str:
    firsts = [next(names) for _, names in groupby(known, known.get)]
    advice = f"use {', '.join(firsts)} or none" if known else "leave it out"
    return f"{unit!r:.40} is not a unit of this column; {advice}"


def _last_mark(number: str) -> str:
    """The decimal mark, if it has one. A mark that comes twice is between thousands."""
    marks = re.findall("[.,]", number)
    return marks[-1] if marks and marks.count(marks[-1]) == 1 else ""
