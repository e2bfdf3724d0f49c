"""`grovegym bench`"""

from typing import Annotated

import typer

from grovegym.errors import InputError, suggest
from grovegym_cli.output import AsJson, print_json, print_table, with_progress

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
            "or training (only if named)."
        ),
    ] = None,
    seconds: Annotated[float, typer.Option(min=0.01, max=600, help="Per row.")] = 1.5,
    as_json: AsJson = False,
) -> None:
    """Measure speed on this machine, beside the yardsticks. Run nothing else meanwhile."""
    from grovegym_agents.bench.rows import DEFAULT_GROUPS, GROUPS

    names = only or list(DEFAULT_GROUPS)
    for name in set(names) - set(GROUPS):
        raise InputError(f"--only: no group is named {name!r}; {suggest(name, GROUPS)}")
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
