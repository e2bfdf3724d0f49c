"""How hard each of a pack's levels is for the bots, and which differences are more than noise."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from grovegym_agents.balance.kit import Kit, kit_for
from grovegym_agents.balance.running.workers import Lab, Task
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.statistics.verdicts import reasons_to_distrust
from grovegym_agents.balance.tally import Match, Tally
from grovegym_agents.balance.trials import load_players, play, solve_chunk
from grovegym_agents.catalog import agent_names
from grovegym_agents.evaluation import Z_95

EPISODES = 100  # for each bot on a level, by default
SLOW_EPISODES, FEWEST_EPISODES = 30, 3  # where games are slow; and where they take minutes
LIVES_WEIGHT = 10  # points of 100 that lives lost decide; games lost decide the rest
QUICK_TICKS = 1_000_000  # for the solver on a map that bots win, to find a win that is too easy
PERMUTATIONS = 1000  # drawn at a time in a permutation test


@dataclass(frozen=True)
class Measured:
    name: str
    kit: Kit
    tallies: Sequence[Tally]  # the skills come first, unless other players were asked for
    verdict: str  # solved, impossible or unknown
    reason: str  # for the verdict
    too_easy: str = ""  # the solver's doubt about a win that skips most of another game's map

    @property
    def difficulty(self) -> float:
        """0 if no bot ever loses a life, and 100 if every game and every life is lost."""
        return fmean(
            (100 - LIVES_WEIGHT) * (1 - tally.rate)
            + LIVES_WEIGHT * min(tally.lives_lost / self.kit.start_lives, 1)
            for tally in self.tallies
        )

    @property
    def error(self) -> float:
        """About the standard error of that. Its two parts rise together, so theirs are added.

        The win rate's part is from the far end of its interval, so it is not 0 at a rate of 0 or 1.
        """
        errors = (
            (100 - LIVES_WEIGHT) * max(abs(end - tally.rate) for end in tally.interval) / Z_95
            + LIVES_WEIGHT * tally.lives_lost_error / self.kit.start_lives
            for tally in self.tallies
        )
        return math.hypot(*errors) / len(self.tallies)

    @property
    def rank(self) -> tuple[bool, float, float]:
        """Of levels that every bot loses, the one in which they get further is the easier."""
        closeness = fmean(map(self.kit.closeness, self.tallies))
        return self.verdict == "impossible", self.difficulty, -closeness

    @property
    def doubt(self) -> str:
        """Why the bots' rates say little here, if so. That is no fault of the level."""
        skills = [tally for tally in self.tallies if tally.name in self.kit.skills]
        if self.verdict == "impossible" or not skills:
            return ""
        return next(iter(reasons_to_distrust(skills, [])), "")

    @property
    def is_judged(self) -> bool:
        return self.verdict != "impossible" and not self.doubt

    def differs_from(self, other: "Measured", alpha: float) -> bool:
        """A permutation test, which calls equal levels different with a chance of at most `alpha`.

        It holds for any number of games. Each bot's games are dealt out to the two levels at
        random, and the gap in difficulty must be one that few deals reach.
        """
        gap, pools = 0.0, []
        for one, two in zip(self.tallies, other.tallies, strict=True):
            games = self._points(one), other._points(two)
            gap += games[0].mean() - games[1].mean()
            if not (one.is_exact and two.is_exact):
                most = max(map(len, games))  # a bot that never varies played only one
                sides = [np.resize(side, most) if len(side) == 1 else side for side in games]
                pools.append((*np.unique(np.concatenate(sides), return_counts=True), len(sides[0])))
        random, batches, as_large = np.random.default_rng(0), math.ceil(0.2 / alpha), 0
        for _ in range(batches):
            gaps = np.zeros(PERMUTATIONS)
            for values, counts, size in pools:
                dealt = random.multivariate_hypergeometric(counts, size, PERMUTATIONS) @ values
                gaps += dealt / size - (counts @ values - dealt) / (counts.sum() - size)
            as_large += int((abs(gaps) >= abs(gap) - 1e-9).sum())
            if as_large + 1 > alpha * (batches * PERMUTATIONS + 1):
                return False
        return True

    def _points(self, tally: Tally) -> NDArray[np.float64]:
        """The difficulty of each game."""
        points = [
            (100 - LIVES_WEIGHT) * (not won) + LIVES_WEIGHT * min(harms / self.kit.start_lives, 1)
            for won, harms in tally.outcomes
        ]
        return np.repeat(np.array(points, float), list(tally.outcomes.values()))


def _default_episodes(kit: Kit) -> int:
    usual = EPISODES / kit.slowness()
    return max(int(round(usual, -1)), min(round(2 * usual), SLOW_EPISODES), FEWEST_EPISODES)


def measure_levels(
    levels: Mapping[str, Setup], players: Sequence[str], episodes: int | None, seed: int, lab: Lab
) -> list[Measured]:
    """A game that a bot wins proves that a level can be finished, so the solver gets the rest."""
    kits = {name: kit_for(setup) for name, setup in levels.items()}
    matches = [
        [
            Match(kit.setup, bot, episodes or _default_episodes(kit), seed, traced=True)
            for bot in load_players(kit.setup, players or kit.skills)
        ]
        for kit in kits.values()
    ]
    played = iter(play(lab, [match for own in matches for match in own], "Playing the levels"))
    tallies = {
        name: list(islice(played, len(own))) for name, own in zip(kits, matches, strict=True)
    }
    verdicts = {
        name: ("solved", "A bot won it.")
        if any(tally.wins for tally in own)
        else ("unknown", "No bot won it, and the game has no solver.")
        for name, own in tallies.items()
    }
    budgets = {
        name: QUICK_TICKS if verdicts[name][0] == "solved" else kit.solver_budget
        for name, kit in kits.items()
        if "planner" in agent_names(type(kit.game))
        and (verdicts[name][0] != "solved" or (kit.setup.reading and kit.setup.reading.is_foreign))
    }
    seeds = range(seed, seed + 1)
    tasks = [Task(solve_chunk, (kits[name].setup, seeds, n, True)) for name, n in budgets.items()]
    solutions, doubts = list(lab.run(tasks, len(tasks), "Solving")), dict.fromkeys(kits, "")
    for name, [(_, verdict, findings, _)] in zip(budgets, solutions, strict=True):
        if verdict == "solved":
            doubts[name] = " ".join(findings[1:])
        if verdicts[name][0] != "solved":
            verdicts[name] = verdict, " ".join(findings)
    return [
        Measured(name, kit, tallies[name], *verdicts[name], doubts[name])
        for name, kit in kits.items()
    ]
