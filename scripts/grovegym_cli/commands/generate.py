"""`grovegym generate`"""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grovegym.errors import InputError
from grovegym_cli.game_options import Choice
from grovegym_cli.lab_options import in_lab, setup_of, takes_game_in_lab
from grovegym_cli.output import Force

if TYPE_CHECKING:
    from grovegym_agents.balance import Lab, Result

AROUND = 0.05  # on each side of a single rate
FOR_MAP_FILES = ("layer", "slope_tiles", "pieces", "start_at", "goal_at", "legend", "guess")


@takes_game_in_lab("level", "start_level", "num_levels", *FOR_MAP_FILES)
@in_lab(draws=False)
def command(
    choice: Choice,
    lab: "Lab",
    player: Annotated[
        str, typer.Option("--player", "--agent", help="A bot, player file or other agent.")
    ] = "average",
    win_rate: Annotated[
        str,
        typer.Option(metavar="LOW:HIGH", help="The levels are spread over it, the easiest first."),
    ] = "0.4:0.8",
    count: Annotated[int, typer.Option(min=1, help="How many levels.")] = 4,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="For their files.")] = Path("levels"),
    allow: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PIECES",
            help="Pieces or enemies, as in spikes,springs; or all. Default: what the rules use.",
        ),
    ] = None,
    episodes: Annotated[
        int | None,
        typer.Option(
            min=1, max=10**5, help="Fresh games that confirm each rate: 300, or fewer if slow."
        ),
    ] = None,
    force: Force = False,
) -> "Result":
    """Make new levels that a player wins at a given rate. The exit status is 1 if it cannot."""
    from grovegym_agents.balance import generate

    rates = _parse_rates(win_rate)
    pieces = [word for text in allow for word in text.split(",") if word.strip()] if allow else None
    return generate(
        setup_of(choice), player, rates, count, out, pieces, episodes, choice.seed, lab, force
    )


def _parse_rates(text: str) -> tuple[float, float]:
    number = r"\s*(\d+\.?\d*|\.\d+)\s*%?\s*"
    match = re.fullmatch(f"{number}(?:[:–-]{number})?", text)
    rates = [float(each) for each in match.groups() if each] if match else []
    if "%" in text or (rates and max(rates) > 1 and all(r == 0 or r > 1 for r in rates)):
        rates = [rate / 100 for rate in rates]
    if not rates or max(rates) > 1:
        raise InputError(f"--win-rate {text:.60}: expected LOW:HIGH, as in 0.4:0.6 or 40%:60%")
    if len(set(rates)) == 1 and 0 < rates[0] < 1:
        return max(round(rates[0] - AROUND, 6), 0), min(round(rates[0] + AROUND, 6), 1)
    return min(rates), max(rates)
