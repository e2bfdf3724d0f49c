"""`grovegym level`"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grovegym.errors import InputError, listed
from grovegym.files.outputs import EditableOutput, Kind, Output
from grovegym_cli.game_options import Choice, takes_game
from grovegym_cli.output import AsJson, Force, print_json
from grovegym_cli.readings import print_account, reading_json

if TYPE_CHECKING:
    from grovegym.game import Game

PICTURE, LEVEL = Kind("picture of a level"), Kind("level")
HINTS = Kind("rules file", (".toml",))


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
    write_hints: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.toml",
            help="Write every word of a map, with what it is taken for, as a rules file to edit.",
        ),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Show a level as text or as a picture, or export it to edit. Says how a map was read."""
    from grovegym.level_files import export_level, level_rows, write_picture

    if write_hints:
        if out:
            raise InputError("--write-hints and --out each write a file; give one at a time")
        _write_hints(choice, write_hints, force, as_json)
        return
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
            flags = ["--level", *([f"--difficulty {difficulty}"] if difficulty else [])]
            flags += [f"--set {k}={str(v).lower()}" for k, v in _own_rules(game).items()]
            text += f" Load it with {listed(flags)}."
    if as_json:
        print_json(summary | reading_json(game))
    else:
        print(text)
        print_account(game)


def _own_rules(game: "Game[Any]") -> dict[str, Any]:
    """Those of a platformer's level, which no exported file holds."""
    from grovegym.platformer.game import Platformer

    if not (isinstance(game, Platformer) and game.level):
        return {}
    return {**game.level.rules, **({"gems_needed": "all"} if game.level.collect_all else {})}


def _write_hints(choice: Choice, path: Path, force: bool, as_json: bool) -> None:
    from grovegym.levels.lists import is_folder
    from grovegym.platformer.formats.hints import hints_file
    from grovegym.platformer.game import Platformer

    game_type = choice.entry.load()
    if not issubclass(game_type, Platformer):
        raise InputError(f"--write-hints: {game_type.title} reads no other game's maps")
    options = game_type.options_model.checked(choice.options)
    if is_folder(game_type, options.level):
        raise InputError("--write-hints takes one map. Its file then serves the others too")
    text = hints_file(game_type, options)
    EditableOutput(path, HINTS, force).write(text)
    if as_json:
        print_json({"game": choice.entry.name, "file": str(path)})
    else:
        print(f"Wrote {path}. Edit it, and add --rules {shlex.quote(str(path))} to your command.")
