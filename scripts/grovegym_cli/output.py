"""Results go to standard output, as a table or one JSON value; progress to standard error."""

import json
from collections.abc import Iterable, Sequence
from typing import Annotated, TypeVar

import typer
from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

Item = TypeVar("Item")

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value, and nothing else.")]
Force = Annotated[
    bool,
    typer.Option("--force", help="Replace a file that is not an earlier output. Never an input."),
]


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], title: str = "", note: str = ""
) -> None:
    """Cells are shown as written: users' names are never read as markup."""
    table = Table(title=Text(title, "bold") if title else None, title_justify="left")
    for header in headers:
        table.add_column(Text(header), overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    console = Console()
    console.print(table)
    if note:
        console.print(Text(note))


def with_progress(items: Iterable[Item], total: int, label: str) -> Iterable[Item]:
    console = Console(stderr=True)
    return track(
        items, label, total, console=console, transient=True, disable=not console.is_terminal
    )
