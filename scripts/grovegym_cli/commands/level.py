"""`grovegym level`"""

from pathlib import Path
from typing import Annotated

import typer

from grovegym.files.outputs import EditableOutput, Kind, Output
from grovegym_cli.game_options import Choice, takes_game
from grovegym_cli.output import AsJson, Force, print_json
from grovegym_cli.readings import print_account, reading_json

PICTURE, LEVEL = Kind("picture of a level"), Kind("level")


@takes_game
def command(
    choice: Choice,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Write a picture (.png), a text level (.txt), a Tiled map (.tmj, .json, .tmx) "
            "or Grove Guard's rules (.toml).",
        ),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Show a level as text or as a picture, or export it to edit. Says how a map was read."""
    from grovegym.level_files import export_level, level_rows, write_picture

    env = choice.make_env_quietly()
    env.reset(seed=choice.seed)
    game, row = env.game, env.batch.memory[0]
    summary = {"game": choice.entry.name, "seed": choice.seed}
    if difficulty := env.describe().get("level"):
        summary["difficulty"] = difficulty

    if out is None:
        summary["rows"] = rows = level_rows(game, row)
        text = "\n".join(rows)
    else:
        summary["file"], text = str(out), f"Wrote {out}."
        if out.suffix.lower() == ".png":
            with Output(out, PICTURE, force).replacing() as draft:
                write_picture(game, row, draft)
        else:
            with EditableOutput(out, LEVEL, force).replacing() as draft:
                export_level(game, row, draft)
            text += " Load it with --level" + (
                f" and --difficulty {difficulty}." if difficulty else "."
            )
    if as_json:
        print_json(summary | reading_json(game))
    else:
        print(text)
        print_account(game)
