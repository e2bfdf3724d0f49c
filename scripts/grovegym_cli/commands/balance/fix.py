"""`grovegym balance fix`"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grovegym.errors import InputError, split_range
from grovegym_cli.game_options import Choice
from grovegym_cli.lab_options import in_lab, setup_of, takes_game_in_lab
from grovegym_cli.output import Force

if TYPE_CHECKING:
    from grovegym_agents.balance import Lab, Result


@takes_game_in_lab()
@in_lab(draws=True)
def command(
    choice: Choice,
    lab: "Lab",
    win_rate: Annotated[
        str, typer.Option(metavar="LOW:HIGH", help="The range to meet: 0.4:0.6, or 40%:60%.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The new level. Its picture goes beside it.")
    ],
    player: Annotated[
        str | None,
        typer.Option("--player", "--agent", help="A bot, run folder or file. Default: average."),
    ] = None,
    effort: Annotated[float, typer.Option(help="Scales how long it searches.")] = 1,
    force: Force = False,
) -> "Result":
    """Make a level easier or harder with a few edits. The exit status is 1 if it falls short."""
    from grovegym_agents.balance import fix

    return fix(setup_of(choice), player, _shares(win_rate), out, effort, choice.seed, lab, force)


def _shares(text: str) -> tuple[float, float]:
    """They are percentages if they say so, or if the high end is above 1."""
    try:
        low, high = (float(end.removesuffix("%")) for end in split_range(text))
    except ValueError:
        low = high = math.nan
    whole = 100 if "%" in text or high > 1 else 1
    is_mixed = "%" not in text and 0 < low < 1 < high
    if is_mixed or not 0 <= low <= high <= whole:
        raise InputError(f"--win-rate {text}: expected LOW:HIGH, as in 0.4:0.6 or 40%:60%")
    return low / whole, high / whole
