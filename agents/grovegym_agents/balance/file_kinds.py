"""The files that the lab writes, and how an earlier one is known."""

import csv
import os
from pathlib import Path

from grovegym.outputs import Kind, Output
from grovegym_agents.balance.result import FORMAT

PAGE_SUFFIXES = (".html", ".htm")

_FOOTER = b"<footer>Made by grovegym "
_PAGE_END = b"</footer>\n</body>\n</html>"
_LONGEST_FOOTER = 2**20  # bytes; it holds the command


def _is_page(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _LONGEST_FOOTER, 0))
        end = file.read().replace(b"\r\n", b"\n").rstrip()
    return _FOOTER in end and end.endswith(_PAGE_END)


def _is_table(path: Path) -> bool:
    """Each of our rows starts with the format's number. Excel saves other line ends."""
    with path.open(encoding="utf-8", newline="") as file:
        try:
            header = file.readline(2**20)
            is_ours = header.startswith("format,") and not header.endswith("\r\n")
            return is_ours and all(row[:1] == [str(FORMAT)] for row in csv.reader(file))
        except (UnicodeDecodeError, csv.Error):
            return False


PAGE = Kind("page of results", PAGE_SUFFIXES, _is_page)
TABLE = Kind("table of results", (".csv",), _is_table)
CHART = Kind("chart", (".html", ".png", ".svg", ".pdf"))
PLAYER = Kind("fitted player file", (".toml",))
LEVEL = Kind("level")
SHEET = Kind("sheet of levels", (".png",))
TUNED_RULES = Kind("tuned rules file")


def chart_output(name: str | os.PathLike[str], force: bool = False) -> Output:
    return Output(name, PAGE if Path(name).suffix.lower() in PAGE_SUFFIXES else CHART, force)
