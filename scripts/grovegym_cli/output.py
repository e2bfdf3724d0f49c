"""Results go to standard output, as a table or one JSON value; progress to standard error."""

import json
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Annotated, TypeVar

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from grovegym.engine.compiler import notices
from grovegym.engine.compiler.notices import BARS

Item = TypeVar("Item")

_BARS_CHANGE = threading.Lock()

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


@cache
def _bars() -> Progress:
    """One display for them all, since a compile can begin under another bar, in any thread."""
    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    console = Console(stderr=True, soft_wrap=True)
    return Progress(*columns, console=console, transient=True, redirect_stdout=False)


@contextmanager
def progress_bar(label: str, total: float | None) -> Iterator[Callable[..., None]]:
    """On a terminal. It gives a function of how much is done, and perhaps of a new label."""
    if not Console(stderr=True).is_terminal:
        yield lambda done, label=None: None
        return
    with _BARS_CHANGE:
        bars = _bars()
        task = bars.add_task(label, total=total)
        bars.start()
    try:
        yield lambda done, label=None: bars.update(task, completed=done, description=label)
    finally:
        with _BARS_CHANGE:
            bars.remove_task(task)
            if not bars.tasks:
                bars.stop()


@contextmanager
def showing_compiles() -> Iterator[None]:
    BARS.append(progress_bar)
    notices.MAY_FORK = sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1
    try:
        yield
    finally:
        notices.MAY_FORK = False
        BARS.clear()
        if _bars.cache_info().currsize:
            _bars().stop()  # another thread's bar would leave the cursor hidden


def _leave_bars_to_parent() -> None:
    notices.leave_bars()
    sys.stderr = getattr(sys.stderr, "rich_proxied_file", sys.stderr)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_bars_to_parent)


def with_progress(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    with progress_bar(label, total) as move:
        for done, item in enumerate(items, 1):
            yield item
            move(done)
