"""`grovegym balance sweep`"""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from grovegym.errors import InputError, split_range
from grovegym_cli.game_options import Choice
from grovegym_cli.lab_options import (
    Episodes,
    Players,
    in_lab,
    parse_range,
    setup_of,
    takes_game_in_lab,
)

if TYPE_CHECKING:
    from grovegym_agents.balance import Lab, Result, Setup


@takes_game_in_lab()
@in_lab(draws=True)
def command(
    choice: Choice,
    lab: "Lab",
    axes: Annotated[
        list[str],
        typer.Option(
            "--vary",
            metavar="KEY=VALUES",
            help="A list, start_gold=100,150, or a range, hp_growth=1.3:1.5:9. Repeat for a grid.",
        ),
    ],
    players: Players = None,
    episodes: Episodes = 100,
) -> "Result":
    """Play a grid of rule sets."""
    from grovegym_agents.balance import sweep

    setup = setup_of(choice)
    grid = dict(_parse_axis(setup, text) for text in axes)
    if len(grid) < len(axes):
        raise InputError("--vary: a key is given twice; list its values together, as in key=1,2")
    return sweep(setup, grid, players or (), episodes, choice.seed, lab)


def _parse_axis(setup: "Setup", text: str) -> tuple[str, list[Any]]:
    from grovegym.rulebook import parse_value, split_assignment
    from grovegym_agents.balance.kit import kit_for
    from grovegym_agents.balance.tools.sweep import spaced

    key, written = split_assignment("--vary", text, expected := "KEY=A,B,C or KEY=LOW:HIGH:COUNT")
    if not written:
        raise InputError(f"--vary {text}: expected {expected}")
    is_one_item = "," not in written and not written[0].isalpha()
    if ":" in written or (is_one_item and len(split_range(written)) > 1):
        key, (low, high, *count) = parse_range("--vary", text, most_parts=3)
        return key, spaced(kit_for(setup), key, low, high, *map(round, count))
    values = parse_value(f"[{written}]")
    if isinstance(values, str):  # bare words, such as first,last
        values = [word.strip() for word in written.split(",")]
    return key, values
