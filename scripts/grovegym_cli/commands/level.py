"""`grovegym level`"""

from pathlib import Path
from typing import Annotated

import typer

from grovegym.errors import InputError
from grovegym.files import user_path
from grovegym_cli.game_options import Choice, takes_game
from grovegym_cli.output import AsJson, print_json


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
    force: Annotated[bool, typer.Option("--force", help="Replace a level file.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show a level as text or as a picture, or export it to edit."""
    from grovegym.level_files import export_level, level_rows, write_picture

    env = choice.make_env()
    env.reset(seed=choice.seed)
    game, row = env.game, env.batch.memory[0]
    summary = {"game": choice.entry.name, "seed": choice.seed}
    if difficulty := env.describe().get("level"):
        summary["difficulty"] = difficulty

    if out is None:
        summary["rows"] = rows = level_rows(game, row)
        text = "\n".join(rows)
    else:
        out = user_path(out)
        summary["file"], text = str(out), f"Wrote {out}."
        if out.suffix.lower() == ".png":
            write_picture(game, row, out)
        elif out.exists() and not force:
            raise InputError(f"{out} exists, and may hold your edits; --force replaces it")
        else:
            export_level(game, row, out)
            text += " Load it with --level" + (
                f" and --difficulty {difficulty}." if difficulty else "."
            )
    if as_json:
        print_json(summary)
    else:
        print(text)
