"""Grove Guard's rules as JSON, and its waves as a spreadsheet."""

from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.wave_edits import spelt_out
from grovegym.games.grove_guard.wave_table import write_waves
from grovegym.rules_text import rules_as_json


def as_json(game: GroveGuard) -> str:
    return rules_as_json(spelt_out(game.rules))


def as_csv(game: GroveGuard) -> str:
    return write_waves(game.rules)
