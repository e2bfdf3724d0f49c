"""`grovegym rules`"""

import sys

from grovegym_cli.game_options import Choice, takes_game
from grovegym_cli.output import AsJson, print_json


@takes_game
def command(choice: Choice, as_json: AsJson = False) -> None:
    """Print the rules in force as commented TOML, ready to edit."""
    from grovegym.rules_text import format_rules

    game = choice.make_env().game
    if as_json:
        print_json(game.rules.model_dump(mode="json", exclude_none=True))
    else:
        # TOML is UTF-8, whatever the terminal's encoding.
        sys.stdout.buffer.write(format_rules(game.rules, game.title).encode())
