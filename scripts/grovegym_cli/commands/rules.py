"""`grovegym rules`"""

import sys
from typing import Annotated

import typer

from grovegym.errors import InputError
from grovegym_cli.game_options import Choice, takes_game
from grovegym_cli.output import AsJson, print_json


@takes_game
def command(
    choice: Choice,
    format_name: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="toml|json|js|csv|prompt",
            help="TOML to edit (the default), JSON with every wave spelt out, JavaScript for the "
            "tutorial's game, Grove Guard's waves for a spreadsheet, or a prompt for a language "
            "model.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print the rules in force."""
    from grovegym.prompts import rules_prompt
    from grovegym.rules_text import rules_in_format

    game = (env := choice.make_env()).game
    name = (format_name or "toml").lower()
    if as_json and not format_name:
        print_json(game.rules.model_dump(mode="json", exclude_none=True))
    elif as_json and name != "json":
        raise InputError(f"--json and --format {format_name} ask for two formats; give one")
    elif name == "prompt":
        env.reset(seed=choice.seed)
        sys.stdout.buffer.write(rules_prompt(env).encode())
    else:  # UTF-8, whatever the terminal's encoding
        sys.stdout.buffer.write(rules_in_format(game, name).encode())
