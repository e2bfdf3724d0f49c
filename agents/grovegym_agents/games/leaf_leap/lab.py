"""Leaf Leap's levers and mechanics."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from grovegym.errors import InputError
from grovegym_agents.balance.result import Bars, Result, Series
from grovegym_agents.balance.setup import Changes
from grovegym_agents.balance.tally import Match, Tally
from grovegym_agents.balance.workers import Lab
from grovegym_agents.platformer.lab.kit import NO_JUMP, PlatformerKit


class LeafLeapKit(PlatformerKit):
    physics_levers = "gravity", "jump_speed", "run_speed", "beetle_speed"
    generator_levers = ("pit_chance",)
    mechanics: ClassVar[dict[str, Changes]] = {
        "jumping": NO_JUMP,
        "short hops": {"short_hop": 1},
        "steering in the air": {"air_acceleration": 0},
        "coyote time": {"coyote_time": 0.001},
        "the jump buffer": {"jump_buffer": 0.01},
        "bouncing off beetles": {"stomp_bounce": 0},
        "spare lives": {"start_lives": 1, "max_lives": 1},
    }


class CampaignKit(LeafLeapKit):
    """A campaign's levels are Leaf Leap's, so what needs a single level is left to that game."""

    mechanics: ClassVar[dict[str, Changes]] = {}

    def lever_ranges(self) -> dict[str, tuple[float, float]]:
        return {}  # levers move the win rate, and no bot wins a whole campaign by default

    def maps(self, lab: Lab, matches: Sequence[Match]) -> Result:
        raise InputError("a map shows one level, so ask for leaf-leap and not for its campaign")

    def sections(self, lab: Lab, tallies: Sequence[Tally]) -> Iterator[Result]:
        names = [tally.name for tally in tallies]
        cleared = Series("levels", [tally.mean("levels_cleared") for tally in tallies])
        method = "For maps and a curve by level, make the report of leaf-leap."
        yield Result("How far bots get", method, charts=[Bars("Levels cleared", names, [cleared])])
