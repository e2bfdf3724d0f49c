"""`grovegym balance compare`"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grovegym.errors import InputError
from grovegym.files import user_path
from grovegym_cli.game_options import Choice
from grovegym_cli.lab_options import Episodes, Players, in_lab, setup_of, takes_game_in_lab

if TYPE_CHECKING:
    from grovegym_agents.balance import Lab, Result


@takes_game_in_lab()
@in_lab(draws=True)
def command(
    choice: Choice,
    lab: "Lab",
    a: Annotated[str, typer.Argument(metavar="A", help="A preset, a rules file or a level.")],
    b: Annotated[str, typer.Argument(metavar="B", help="Another. The options apply to both.")],
    players: Players = None,
    episodes: Episodes = 400,
) -> "Result":
    """Play two rule sets or two levels on the same seeds, and test whether they differ."""
    from grovegym_agents.balance import compare

    levels = [name for name in (a, b) if _is_level(choice, name)]
    if len(levels) == 1 and levels[0].lower().endswith(".toml"):
        other = b if levels[0] == a else a
        levels = levels if other.lower().endswith(".toml") else []  # beside a preset it is rules
    if not levels:
        setups = [setup_of(choice, a), setup_of(choice, b)]
    elif "level" in choice.options and choice.options["level"] != choice.entry.options.get("level"):
        raise InputError(f"{levels[0]} is a level, so leave out --level")
    elif len(levels) == 1 and not choice.entry.load().options_model.levels_are_rules:
        raise InputError(f"only {levels[0]} is a level; give two levels, or two rule sets")
    else:
        setups = [setup_of(replace(choice, options=choice.options | {"level": n})) for n in (a, b)]
    return compare(setups[0], setups[1], players or (), episodes, choice.seed, lab)


def _is_level(choice: Choice, name: str) -> bool:
    """A file that reads as rules is a level only if it is a map, and no whole rule set."""
    game, suffix = choice.entry.load(), Path(name).suffix.lower()
    try:
        layers = game.rulebook.read(name)
    except InputError:
        return name.lower() in game.level_names() or suffix not in ("", ".toml", ".csv")
    if suffix == ".toml" and "level" not in choice.options:
        values = layers[-1].values
        return bool({*values} & {*game.rulebook.map_keys}) and not game.rulebook.is_whole(values)
    return suffix == ".json" and bool(game.find_levels([user_path(name)]))  # as Tiled writes
