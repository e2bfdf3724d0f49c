"""`grovegym bench`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grovegym.errors import InputError, suggest
from grovegym_cli.output import AsJson, print_json, print_table, with_progress

if TYPE_CHECKING:
    from grovegym_agents.bench.commands import Row

COMMANDS = "commands"
NOTE = (
    "Random actions, frame_skip 4 (8 in `quest`), resets and observations included. "
    "V and S are Gymnasium's "
    "CartPole, batched and single. The imports are gymnasium and numba. Compare ratios, not "
    "figures, between machines."
)


def command(
    only: Annotated[
        list[str] | None,
        typer.Option(
            help="batched, pieces, quest, single, defence, threads, scale, startup, "
            "or, only if named, training or commands."
        ),
    ] = None,
    seconds: Annotated[float, typer.Option(min=0.01, max=600, help="Per row.")] = 1.5,
    case: Annotated[
        list[str] | None,
        typer.Option(help='For commands: only these, as in eval or "balance report".'),
    ] = None,
    beside: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="For commands: run and time that checkout too."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure speed on this machine, beside the yardsticks. Run nothing else meanwhile."""
    if only and set(only) == {COMMANDS}:
        _time_commands(case or [], beside, as_json)
        return
    if case or beside or COMMANDS in (only or ()):
        raise InputError("--case and --beside need --only commands, which takes no other group")
    from grovegym_agents.bench.rows import DEFAULT_GROUPS, GROUPS

    names = only or list(DEFAULT_GROUPS)
    for name in set(names) - set(GROUPS):
        raise InputError(
            f"--only: no group is named {name!r}; {suggest(name, [*GROUPS, COMMANDS])}"
        )
    groups = with_progress(names, len(names), "Measuring")
    rows = [row for name in groups for row in GROUPS[name](seconds)]
    if as_json:
        print_json({"rows": [row._asdict() for row in rows]})
        return
    print_table(
        ["Work", "Measured", "Ratio"],
        (
            [
                row.work,
                f"{row.figure:,.{0 if row.figure >= 100 else 2}f} {row.unit}",
                f"{row.ratio:.2f} × {row.against}",
            ]
            for row in rows
        ),
        note=NOTE,
    )


def _time_commands(names: list[str], beside: Path | None, as_json: bool) -> None:
    """It imports nothing large, which would count towards each child's peak memory."""
    from grovegym_agents.bench.commands import choose_cases, time_case

    cases = choose_cases(names)
    shown = with_progress(cases, len(cases), "Measuring")
    rows = [row for case in shown for row in time_case(case, beside)]
    if as_json:
        print_json({"rows": list(map(_as_json, rows))})
        return
    headers = ["Case", "Input", "Cache", "Wall s", "CPU s", "MB", "Compiles"]
    note = "The last column is our time over that checkout's." if beside else ""
    print_table([*headers, *(["Wall, CPU"] if beside else [])], map(_cells, rows), note=note)


def _as_json(row: "Row") -> dict[str, Any]:
    return row._asdict() | {
        "ours": row.ours._asdict(),
        "beside": row.beside and row.beside._asdict(),
    }


def _cells(row: "Row") -> list[str]:
    ours, theirs, named = row.ours, row.beside, [row.case, row.size, row.cache]
    if ours.error:
        return [*named, f"failed: {ours.error}"]
    cells = [f"{ours.seconds:.1f}", f"{ours.cpu_seconds:.1f}", f"{ours.megabytes:,.0f}"]
    cells.append("yes" if ours.compiles else "no")
    if theirs and theirs.error:
        cells.append(f"it failed: {theirs.error}")
    elif theirs:
        ratios = ours.seconds / theirs.seconds, ours.cpu_seconds / theirs.cpu_seconds
        cells.append(", ".join(f"{ratio:.2f} ×" for ratio in ratios))
    return named + cells
