"""What the lab does alike for both platformers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from grovegym.engine.batch import Batch
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.platformer.game import Platformer
from grovegym.platformer.pieces import AIR, ONE_WAY
from grovegym_agents.balance.edits import Editor
from grovegym_agents.balance.kit import Kit, Range
from grovegym_agents.balance.result import Chart, Finding, Result, Table, counted, listed, percent
from grovegym_agents.balance.running.workers import Lab
from grovegym_agents.balance.setup import Changes, Setup
from grovegym_agents.balance.tally import Match, Tally
from grovegym_agents.balance.tools.compare import TOO_FEW, Pair, play_pairs
from grovegym_agents.balance.trials import Solved, load_players, solve_levels
from grovegym_agents.platformer import STYLES
from grovegym_agents.platformer.bots import graded
from grovegym_agents.platformer.lab import sections
from grovegym_agents.platformer.lab.editor import PlatformerEditor
from grovegym_agents.platformer.lab.imitation import JumperImitation
from grovegym_agents.platformer.lab.set_pieces import draft
from grovegym_agents.players.graded import Traces
from grovegym_agents.registry import SKILLS

NO_JUMP = {"jump_speed": 0.001}
LEVELS, EPISODES, TICKS = 30, 400, 3_000_000  # for each restriction, at an effort of 1
MAY_BE_NEEDED = "may be needed"


class PlatformerKit(Kit):
    styles = STYLES
    solver_budget = 20_000_000
    imitation = JumperImitation
    map_legend = "Circles mark where a failed jump began, or a life was lost. Larger is more."
    physics_levers: ClassVar[tuple[str, ...]]
    generator_levers: ClassVar[tuple[str, ...]]
    mechanics: ClassVar[dict[str, Changes]]  # the rules that take each away

    game: Platformer[Any]

    @property
    def skills(self) -> Sequence[str]:
        return SKILLS

    @property
    def has_one_level(self) -> bool:
        lowest, highest = self.game.difficulty
        return (self.game.level is not None and lowest == highest) or super().has_one_level

    @property
    def report_effort(self) -> float:
        """Each change of the rules needs a new chart, and one with moving platforms takes long."""
        level = self.game.level
        return 1.0 if not level else 0.25 if level.movers or "keys" in level.contents() else 0.5

    @property
    def slowed_by(self) -> str:
        movers = self.game.level.movers if self.game.level else ()
        has_platforms = any(not each.is_wasp and len(each.track) > 1 for each in movers)
        return "moving platforms" if has_platforms else ""

    def draft_level(self, seed: int, hardness: float, pieces: Sequence[str]) -> str:
        return draft(self.game, seed, hardness, pieces)

    def obstacles(self) -> dict[str, int]:
        """A gap is a run of columns that are open at the level's foot."""
        if not (level := self.game.level):
            return {}
        is_open = (level.tiles[-1] <= AIR) & (level.tiles[-1] != ONE_WAY)
        enemies = len(level.beetles) + sum(mover.is_wasp for mover in level.movers)
        return {"enemies": enemies, "gaps": int((np.diff(is_open, prepend=False) & is_open).sum())}

    def editor(self) -> Editor:
        if not self.game.level:
            raise InputError(
                "only a level from a file can be edited, so give --level; "
                "`grovegym level --out FILE` saves a generated one"
            )
        return PlatformerEditor(self.setup, self.game)

    def marked_map(self, title: str, seed: int, tallies: Sequence[Tally]) -> list[Chart]:
        return [sections.marked_map(self.setup, title, seed, tallies)]

    def lever_ranges(self) -> dict[str, Range]:
        return self.around(self.physics_levers + (() if self.game.level else self.generator_levers))

    def mindless(self) -> dict[str, tuple[Setup, str]]:
        return {
            "just runs at the goal": (self.setup, "hold-right"),
            "runs and jumps all the time": (self.setup, "hopper"),
        }

    def trace(self, env: GameEnv, batch: Batch[Any], scripts: Sequence[Sequence[int]]) -> Traces:
        return graded.expert(env).follow(batch, scripts)

    def maps(self, lab: Lab, matches: Sequence[Match]) -> Result:
        return sections.death_map(self, lab, matches)

    def sections(self, lab: Lab, tallies: Sequence[Tally]) -> Iterator[Result]:
        return sections.every_section(self, lab, tallies)

    def restricted_play(
        self, lab: Lab, seed: int, effort: float = 1, bars: Sequence[str] = ()
    ) -> Result:
        if bars or not self.mechanics:
            return super().restricted_play(lab, seed, effort, bars)
        setups = {
            name: self.setup.changed(rules)
            for name, rules in self.mechanics.items()
            if any(self.rules[key] != value for key, value in rules.items())
        }
        levels = 1 if self.has_one_level else max(round(LEVELS * effort), 1)
        budget = TICKS * (10 if self.has_one_level else 1)
        whole = Match(
            self.setup,
            load_players(self.setup, ["average"])[0],
            max(round(EPISODES * effort), 1),
            seed,
        )
        pairs = play_pairs(
            lab, [(whole, whole._replace(setup=s)) for s in setups.values()], "Barring"
        )

        def solved_under(name: str, setup: Setup, has_won: bool) -> Solved:
            if self.has_one_level and has_won:  # which settles it
                return Solved(setup, Counter(solved=1))
            # A win with no jump leaves few choices, so a short search finds it.
            return solve_levels(setup, levels, TICKS if name == "jumping" else budget, seed, lab)

        free = solved_under("", self.setup, any(pair.a.wins for pair in pairs))
        barred = [
            solved_under(name, setup, pair.b.wins > 0)
            for (name, setup), pair in zip(setups.items(), pairs, strict=True)
        ]
        rows: list[dict[str, Any]] = [
            {
                "restriction": f"without {name}",
                "without": name,
                "levels": levels,
                "solved": solved.solved,
                "solved_with_it": free.solved,
                "impossible": solved.verdicts["impossible"],
                "win_rate_change": pair.change,
                "change_low": pair.interval[0],
                "change_high": pair.interval[1],
                "verdict": _verdict(free, solved, pair),
            }
            | pair.b.row()
            for name, solved, pair in zip(setups, barred, pairs, strict=True)
        ]
        cells = [
            [row["without"], f"{row['solved']} of {levels}", pair.change_text(), row["verdict"]]
            for row, pair in zip(rows, pairs, strict=True)
        ]
        headers = ["Without", "The solver solves", "The average bot's wins", "Verdict"]
        return Result(
            "Restricted play",
            f"Each mechanic is taken away in turn. The solver then searches up to {budget:,} ticks "
            f"on each of {counted(levels, 'level')}, of which it solves {free.solved} with nothing "
            f"taken away. The average bot replays {whole.episodes:,} seeds."
            + (" Where it wins, that counts as solved." if self.has_one_level else ""),
            list(_findings(rows)),
            rows,
            [Table("Restricted play", headers, cells, [pair.b.replays() for pair in pairs])],
            details={
                key: [row["without"] for row in rows if row["verdict"] == verdict]
                for key, verdict in (("essential", "essential"), ("useless", "not missed"))
            },
        )


def _verdict(free: Solved, barred: Solved, pair: Pair) -> str:
    """Only a proof makes a mechanic essential. A search that ran out says little of the game."""
    if barred.verdicts["impossible"] > free.verdicts.total() - free.solved:
        return "essential"
    if barred.solved < free.solved and not pair.b.wins:
        return MAY_BE_NEEDED
    if pair.is_real:
        return "helps" if pair.change < 0 else "gets in the way"
    return TOO_FEW if pair.is_undecided else "not missed"


def _findings(rows: Sequence[dict[str, Any]]) -> Iterator[Finding]:
    for row in rows:
        name, after = row["without"], row["win_rate"]
        rates = f"from {percent(after - row['win_rate_change'])} to {percent(after)}"
        if row["verdict"] == "essential" and name != "jumping":
            lost = f"{row['impossible']} of {row['levels']} levels"
            lost = "the level" if row["levels"] == 1 else lost
            yield Finding("note", f"Without {name}, {lost} cannot be won. Teach the move early.")
        elif row["verdict"] == MAY_BE_NEEDED and name != "jumping":
            solved = f"a win on only {row['solved']} of {row['levels']} levels"
            text = (
                f"Without {name} the average bot never wins, and the solver found "
                f"{solved if row['solved'] else 'no win'} before its search ended. That is no "
                "proof, so try it yourself. If you need it too, teach it early."
            )
            yield Finding("note", text)
        elif row["verdict"] == "helps":
            text = f"Keep {name}, or the average bot's wins fall {rates}."
            yield Finding("note", text, row["replay_loss"], rests_on_rates=True, is_minor=True)
        elif row["verdict"] == "gets in the way":
            text = (
                f"Without {name} the average bot's wins rise {rates}. That may be the bot's own "
                "clumsiness, so play the game both ways before you change it."
            )
            yield Finding("note", text, rests_on_rates=True)
    if idle := [row["without"] for row in rows if row["verdict"] == "not missed"]:
        text = (
            f"The average bot wins about as often without any one of these: {listed(idle)}. "
            "If players should use one, add a place that needs it."
        )
        yield Finding("note", text, rests_on_rates=True)
    if open_ := [row for row in rows if row["verdict"] == TOO_FEW]:
        text = (
            f"{open_[0]['episodes']:,} games are {TOO_FEW} whether these matter: "
            f"{listed([row['without'] for row in open_])}. "
            "`balance exploits --effort 4` may settle it."
        )
        yield Finding("note", text, rests_on_rates=True, is_minor=True)
