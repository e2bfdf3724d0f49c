"""CSV files as Excel, Numbers and LibreOffice save them, in any language's settings."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from grovegym.errors import InputError

_ROWS_ABOVE_HEADER = 100  # at most
_DECIMAL_MARKS = {",": ".", ";": ",", "\t": ""}  # the usual one, for each delimiter
_OWN_COLUMNS = ("note", "comment", "remark", "total", "_")  # how a user's own may begin
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d{1,3})?%?", re.ASCII)
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}%?")
_FORMULA_STARTS = ("=", "+", "-", "@")


class Cell(NamedTuple):
    text: str
    place: str  # for messages: the file, the row and the column


class Sheet:
    """A table whose header has the `needed` columns, and perhaps the `optional` ones."""

    def __init__(
        self, path: Path, text: str, needed: Sequence[str], optional: Sequence[str]
    ) -> None:
        self._path, self._known = path, [*needed, *optional]
        self._delimiter, self._records, self._top = self._find_header(text, needed)
        self._header = self._records[self._top]
        self.columns = self._find_columns()
        numbers = (_bare(cell) for record in self._records[self._top :] for cell in record)
        sure = (n for n in numbers if _NUMBER.fullmatch(n) and not _MAY_BE_THOUSANDS.fullmatch(n))
        self._decimal_marks = {mark for number in sure if (mark := _last_mark(number))}

    def rows(self) -> Iterator[dict[str, Cell]]:
        """Without empty rows, rows that start with #, and repeats of the header."""
        for row, record in enumerate(self._records[self._top + 1 :], self._top + 2):
            filled = [cell for cell in record if cell]
            if not filled or filled[0].startswith("# ") or record == self._header:
                continue
            record = record + [""] * (len(self._header) - len(record))
            if any(record[column] for column in self.columns.values()):
                self._refuse_stray_numbers(row, record)
                yield {
                    name: Cell(_unguarded(record[column]), self._place(row, column))
                    for name, column in self.columns.items()
                }

    def number(self, cell: Cell) -> int | float:
        """With a decimal point or comma, marks between thousands, or a per cent sign."""
        text = _bare(cell.text)
        mark = _last_mark(text)
        if found := _MAY_BE_THOUSANDS.fullmatch(text):
            usual = self._decimal_marks or {_DECIMAL_MARKS[self._delimiter]} & {found[1]}
            if len(usual) != 1:
                whole = text.replace(found[1], "")
                fraction = text[:-1] if text.endswith("0") else f"{text}0"  # not three digits
                raise InputError(
                    f"{cell.place}: {cell.text} could be {whole} or a fraction; type {whole}, "
                    f"or {fraction} for the fraction"
                )
            (mark,) = usual
        whole, _, fraction = (
            text.rstrip("%").partition(mark) if mark else (text.rstrip("%"), "", "")
        )
        if re.fullmatch(r"[-+]?\d{1,3}([.,]\d{3})+", whole):
            whole = re.sub("[.,]", "", whole)
        try:
            if not _NUMBER.fullmatch(text):
                raise ValueError
            number = float(f"{whole}.{fraction}" if fraction else whole)
        except ValueError:
            raise InputError(f"{cell.place}: expected a number, got {cell.text!r:.40}") from None
        number /= 100 if text.endswith("%") else 1
        return int(number) if number.is_integer() else number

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
                if not (missing := [n for n in needed if n not in map(_column_name, record)]):
                    return delimiter, records, row
                nearest = min(nearest, (len(missing), row + 1, missing))
        _, row, missing = nearest
        problem = f"row {row} has no column {missing[0]!r}" if missing else "there is no header row"
        raise InputError(f"{self._path}: {problem}; it needs the columns {', '.join(needed)}")

    def _find_columns(self) -> dict[str, int]:
        columns: dict[str, int] = {}
        for column, name in enumerate(map(_column_name, self._header)):
            if name in self._known and columns.setdefault(name, column) != column:
                raise InputError(f"{self._place(self._top + 1, column)}: a second {name} column")
        return columns

    def _refuse_stray_numbers(self, row: int, record: Sequence[str]) -> None:
        """Text in another column is a note. A number there was probably meant to count."""
        for column, cell in enumerate(record):
            if column in self.columns.values() or not _NUMBER.fullmatch(_bare(cell)):
                continue
            title = self._header[column] if column < len(self._header) else ""
            if not title and column > min(self.columns.values()):
                raise InputError(
                    f"{self._place(row, column)}: {cell} stands under no heading; if it is the end "
                    "of a number with a decimal comma, use a point"
                )
            if title and not title.lower().startswith(("#", *_OWN_COLUMNS)):
                nearest = get_close_matches(_column_name(title), self._known, n=1)
                advice = (
                    f"did you mean {nearest[0]!r}?"
                    if nearest
                    else f"they are {', '.join(self._known)}."
                )
                raise InputError(
                    f"{self._place(self._top + 1, column)}: no such column; {advice} "
                    "To keep one of your own, start its heading with #"
                )

    def _place(self, row: int, column: int) -> str:
        letters, left = "", column + 1
        while left:
            left, letter = divmod(left - 1, 26)
            letters = chr(ord("A") + letter) + letters
        title = self._header[column] if column < len(self._header) else ""
        return f"{self._path}: row {row}, column {letters}" + f" ({title:.40})" * bool(title)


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


def _column_name(title: str) -> str:
    """Of "HP factor", or "Gap (s)"."""
    return "_".join(re.findall(r"[a-z]+", re.sub(r"[(\[].*", "", title.lower()))) * (
        title[:1] != "#"
    )


def _bare(number: str) -> str:
    """Without the spaces or apostrophes that some languages put between thousands."""
    return re.sub(r"(?<=\d)[\s'\u2019](?=\d{3}|%)", "", number).replace("\u2212", "-")


def _last_mark(number: str) -> str:
    """The decimal mark, if it has one. A mark that comes twice is between thousands."""
    marks = re.findall("[.,]", number)
    return marks[-1] if marks and marks.count(marks[-1]) == 1 else ""
