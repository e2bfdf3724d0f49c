"""Leaf Leap's levers and mechanics."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from grovegym.errors import InputError
from grovegym.games.leaf_leap.game import LeafLeap
from grovegym_agents.balance.result import Bars, Chart, Result, Series
from grovegym_agents.balance.running.workers import Lab
from grovegym_agents.balance.setup import Changes
from grovegym_agents.balance.tally import Match, Tally
from grovegym_agents.platformer.lab.kit import NO_JUMP, PlatformerKit
from grovegym_agents.platformer.lab.set_pieces import BY_PIECE

HARDEST_DRAFT = 20  # a quest's difficulty; beyond it, charting a level takes many seconds


class LeafLeapKit(PlatformerKit):
    physics_levers = "gravity", "jump_speed", "run_speed", "beetle_speed"
    generator_levers: ClassVar[tuple[str, ...]] = ("pit_chance",)
    mechanics: ClassVar[dict[str, Changes]] = {
        "jumping": NO_JUMP,
        "short hops": {"short_hop": 1},
        "steering in the air": {"air_acceleration": 0},
        "air jumps": {"air_jumps": 0},
        "wall jumps": {"wall_jump": False},
        "coyote time": {"coyote_time": 0.001},
        "the jump buffer": {"jump_buffer": 0},
        "bouncing off beetles": {"stomp_bounce": 0},
        "spare lives": {"start_lives": 1, "max_lives": 1},
    }

    game: LeafLeap

    def pieces(self) -> dict[str, bool]:
        """By default the tutorial's, or all of them under the extended rules."""
        names = ["gems", *BY_PIECE, "checkpoints"]
        return {name: name in ("gems", "beetles") or self.game.rules.extended for name in names}


class CampaignKit(LeafLeapKit):
    """A campaign's levels are Leaf Leap's, so what needs a single level is left to that game."""

    mechanics: ClassVar[dict[str, Changes]] = {}

    def lever_ranges(self) -> dict[str, tuple[float, float]]:
        return {}  # levers move the win rate, and no bot wins a whole campaign by default

    def draft_level(self, seed: int, hardness: float, pieces: Sequence[str]) -> str:
        raise InputError("the campaign makes its own levels, so generate them for leaf-leap")

    def marked_map(self, title: str, seed: int, tallies: Sequence[Tally]) -> list[Chart]:
        return []  # its games cross many levels

    def maps(self, lab: Lab, matches: Sequence[Match]) -> Result:
        raise InputError("a map shows one level, so ask for leaf-leap and not for its campaign")

    def sections(self, lab: Lab, tallies: Sequence[Tally]) -> Iterator[Result]:
        names = [tally.name for tally in tallies]
        cleared = Series("levels", [tally.mean("levels_cleared") for tally in tallies])
        method = "For maps and a curve by level, make the report of leaf-leap."
        yield Result("How far bots get", method, charts=[Bars("Levels cleared", names, [cleared])])


class QuestKit(LeafLeapKit):
    """Bots chart a level before they play it, and here each game has a new one."""

    generator_levers = ()

    @property
    def slowed_by(self) -> str:
        return super().slowed_by if self.game.level else "a new maze in every game"

    @property
    def report_effort(self) -> float:
        return super().report_effort if self.game.level else 0.05

    def pieces(self) -> dict[str, bool]:
        return {}  # the difficulty decides them

    def draft_level(self, seed: int, hardness: float, pieces: Sequence[str]) -> str:
        """One of the quest's own levels."""
        env, difficulty = self.setup.make_env(), 1 + round(hardness * (HARDEST_DRAFT - 1))
        env.reset(options={"level": {"id": seed, "difficulty": difficulty}})
        return "\n".join(env.get_level()["rows"]) + "\n"
