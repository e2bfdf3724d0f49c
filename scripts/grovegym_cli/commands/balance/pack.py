"""`grovegym balance pack`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grovegym_cli.game_options import Choice
from grovegym_cli.lab_options import (
    Players,
    Replays,
    in_lab,
    refuse_unused_assignments,
    takes_game_in_lab,
)
from grovegym_cli.output import Force

if TYPE_CHECKING:
    from grovegym_agents.balance import Lab, Result


@takes_game_in_lab("level", "start_level", "num_levels")
@in_lab(draws=False)
def command(
    choice: Choice,
    lab: "Lab",
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="A folder of levels, or an LDtk project.")
    ],
    out: Annotated[Path, typer.Option(help="The HTML page to write.")] = Path("pack.html"),
    players: Players = None,
    episodes: Annotated[
        int | None,
        typer.Option(
            min=1, max=10**6, help="For each bot on each level: 100, or fewer on a slow one."
        ),
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RULES",
            help="Rules to compare: a preset or file in place of --rules, or KEY=VALUE on top.",
        ),
    ] = None,
    replays: Replays = None,
    force: Force = False,
) -> "Result":
    """Check a folder of levels: which can be finished, the difficulty curve, and a better order."""
    from grovegym.files import user_path
    from grovegym.rulebook import parse_assignment
    from grovegym_agents.balance import pack, read_pack

    levels, other = read_pack(choice.entry.name, folder, **choice.options), None
    refuse_unused_assignments(choice.options.get("rules", []), levels.loaded.values())
    if against:
        changes = [each for each in against if "=" in each and not user_path(each).exists()]
        files, own = (
            [each for each in against if each not in changes],
            choice.options.get("rules", []),
        )
        kept = [layer for layer in own if not (files and isinstance(layer, str))]
        rules = [*files, *kept, *map(parse_assignment, changes)]
        other = levels.under(rules)
    return pack(levels, out, players or (), episodes, choice.seed, other, replays, lab, force)
