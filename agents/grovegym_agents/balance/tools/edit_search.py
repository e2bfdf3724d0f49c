"""Finds edits that move a bot's win rate, by racing an editor's proposals on the same seeds."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from grovegym.errors import InputError
from grovegym_agents.balance.edits import Edit, Edits, Proposer, followed_by
from grovegym_agents.balance.running.workers import Lab
from grovegym_agents.balance.tally import Match, Tally
from grovegym_agents.balance.trials import play_more

HEAT_SECONDS = 0.6  # of one core, for each candidate's first games
FEWEST_IN_HEAT, MOST_IN_HEAT = 20, 100  # games
FINAL_FACTOR = 5  # the best candidates then play this many times as often
FRESH_SEEDS = 10**6  # after the search's first seed; each confirmation has such a block of its own
ENTRANTS, FINALISTS = 10, 3
STUCK = 0.05  # a win rate this near to 0 or 1 says little, so the editor's `ease` counts too
EASE_WEIGHT = 0.3
SIZE_COST = 0.01  # the win rate that one unit of an edit's size must be worth
MOST_ROUNDS = 40
# A search that takes this much longer than its estimate, as with a slow agent, ends by the clock.
OVERRUN, LEAST_CUT_OFF = 1.3, 90.0  # times the budget; s


class Aim(NamedTuple):
    """A range of win rates."""

    low: float
    high: float

    def holds(self, rate: float) -> bool:
        return self.low <= rate <= self.high

    def miss(self, standing: float) -> float:
        """How far outside it that is. An end at 0 or 1 is open, as a standing can lie beyond."""
        under = self.low - standing if self.low > 0 else 0
        over = standing - self.high if self.high < 1 else 0
        return max(under, over, 0)

    def narrowed(self, share: float) -> "Aim":
        """By a share of its width at each end, except at 0 and 1."""
        step = share * (self.high - self.low)
        return Aim(self.low + step if self.low > 0 else 0, self.high - step if self.high < 1 else 1)


class Race:
    """Plays edited levels on the seeds of `original`, a few traced games on the unedited one.

    `budget` is in the seconds of `Cost`, and `scale` multiplies the games in a heat.
    """

    def __init__(
        self, editor: Proposer, original: Tally, lab: Lab, budget: float, scale: float = 1
    ) -> None:
        self.editor, self.lab, self.budget = editor, lab, budget
        self.player, self.seed = original.match.player, original.match.seed
        self.cost = editor.cost(original)
        self._cut_off = time.process_time() + max(OVERRUN * budget, LEAST_CUT_OFF)
        games = min(max(HEAT_SECONDS / self.cost.game, FEWEST_IN_HEAT), MOST_IN_HEAT)
        self.heat_games = max(round(games * scale), 1)
        self.final_games = FINAL_FACTOR * self.heat_games
        # None: the editor refuses it.
        self.tallies: dict[frozenset[Edit], Tally | None] = {frozenset(): original}
        self._finalists: dict[frozenset[Edit], Edits] = {}

    def tally(self, edits: Edits) -> Tally:
        tally = self.tallies[frozenset(edits)]
        assert tally is not None
        return tally

    def finalists(self) -> list[Edits]:
        """Every set of edits that has been measured well."""
        return list(self._finalists.values())

    def is_new(self, edits: Edits) -> bool:
        return frozenset(edits) not in self.tallies

    def playable(self, candidates: Iterable[Edits]) -> Iterator[Edits]:
        for edits in candidates:
            if self.is_new(edits):
                try:
                    match = Match(self.editor.applied(edits), self.player, 1, self.seed, True)
                    match.setup.make_env()
                    self.tallies[frozenset(edits)] = Tally(match)
                except InputError:
                    self.tallies[frozenset(edits)] = None
            if self.tallies[frozenset(edits)]:
                yield edits

    def play(self, candidates: Iterable[Edits], episodes: int) -> list[Edits]:
        """Brings each to that many games, and returns those that can be played."""
        played = list({frozenset(each): each for each in self.playable(candidates)}.values())
        episodes = 1 if self.player.repeats else episodes
        short = [tally for tally in map(self.tally, played) if tally.episodes < episodes]
        missing = [episodes - tally.episodes for tally in short]
        play_more(self.lab, short, episodes, "Trying edits")
        for tally, games in zip(short, missing, strict=True):
            level, game = self.editor.cost(tally)
            self.budget -= level + games * game
        if time.process_time() > self._cut_off:
            self.budget = min(self.budget, 0)
        return played

    def settle(self, candidates: Sequence[Edits], aim: Aim) -> list[Edits]:
        """Measures them well. Where more edits must follow anyway, fewer games will do."""
        played = self.play(candidates, 2 * self.heat_games)
        self.play([each for each in played if self._is_near(each, aim)], self.final_games)
        self._finalists |= {frozenset(each): each for each in played}
        return played

    def price(self, games: int) -> float:
        return self.cost.level + (1 if self.player.repeats else games) * self.cost.game

    def standing(self, edits: Edits) -> float:
        """The win rate, continued below 0 and above 1 by how well the bot did."""
        tally = self.tally(edits)
        if STUCK <= tally.rate <= 1 - STUCK:
            return tally.rate
        return tally.rate + EASE_WEIGHT * (self.editor.ease(tally) - (tally.rate < STUCK))

    def loss(self, edits: Edits, aim: Aim) -> float:
        return aim.miss(self.standing(edits)) + SIZE_COST * sum(edit.size for edit in edits)

    def heat(self, made: Edits, aim: Aim, entrants: int) -> list[Edits]:
        """Plays a few games with each of the next untried proposals. The best comes first."""
        tally = self.tally(made)
        proposals = self.editor.propose(made, tally, tally.rate < (aim.low + aim.high) / 2)
        untried = filter(self.is_new, (followed_by(made, edit) for edit in proposals))
        played = self.play(list(islice(self.playable(untried), entrants)), self.heat_games)
        return sorted(played, key=lambda edits: self.loss(edits, aim))

    def step(self, made: Edits, aim: Aim) -> Edits | None:
        """One edit more or fewer, or a few together while the aim is far. None: nothing is left."""
        affordable = self.budget / 4 / self.price(self.heat_games)
        ranked = self.heat(made, aim, round(min(max(affordable, FINALISTS + 1), ENTRANTS)))
        if not ranked:
            return None
        finalists = ranked[:FINALISTS]
        if self._falls_short(made, ranked[0], aim):
            together = self.play(self._together(made, ranked, aim), self.heat_games)
            finalists = sorted(finalists + together, key=lambda each: self.loss(each, aim))
            finalists = finalists[:FINALISTS]
        affordable = max(round(self.budget / 2 / self.price(self.final_games)), 1)
        near = [each for each in finalists if self._is_near(each, aim)]
        finalists = self.settle(near[:affordable] or finalists[:1], aim)
        return min(finalists, key=lambda edits: self.loss(edits, aim))

    def beyond(self, made: Edits, aim: Aim, exhausted: set[frozenset[Edit]]) -> Edits | None:
        """The nearest that has overshot, from which an edit the other way may meet the aim."""
        is_under = self.tally(made).rate < aim.low
        crossed = [
            tuple(sorted(edits, key=lambda edit: edit.text))
            for edits, tally in self.tallies.items()
            if tally and tally.episodes and edits not in exhausted
            if (tally.rate > aim.high if is_under else tally.rate < aim.low)
        ]
        nearest = sorted(crossed, key=lambda edits: self.loss(edits, aim))[:1]
        return next(iter(self.settle(nearest, aim)), None)

    def trimmed(self, made: Edits, aim: Aim) -> Edits:
        """Without the edits that the aim can do without."""
        while len(made) > 1 and self.budget > 0:
            fewer = [tuple(e for e in made if e != edit) for edit in made]
            fewer = sorted(
                self.play(fewer, self.heat_games), key=lambda edits: self.loss(edits, aim)
            )
            near = [each for each in fewer[:2] if aim.miss(self.tally(each).rate) < 0.1]
            near = [each for each in near if self.tally(each).wins or not self.tally(made).wins]
            if not (met := [e for e in self.settle(near, aim) if aim.holds(self.tally(e).rate)]):
                break
            made = met[0]
        return made

    def _is_near(self, edits: Edits, aim: Aim) -> bool:
        """Whether more games might show that it meets the aim."""
        tally = self.tally(edits)
        return aim.miss(tally.rate) <= 1 / math.sqrt(tally.episodes)

    def _falls_short(self, made: Edits, best: Edits, aim: Aim) -> bool:
        before, after = self.standing(made), self.standing(best)
        return max(before, after) < aim.low or min(before, after) > aim.high

    def _together(self, made: Edits, ranked: Sequence[Edits], aim: Aim) -> list[Edits]:
        """The best two and the best three of those that help, each at a place of its own."""
        helpful: dict[object, Edit] = {}
        for edits in ranked:
            if aim.miss(self.standing(edits)) < aim.miss(self.standing(made)):
                edit = next(each for each in edits if each not in made)
                helpful.setdefault(edit.place, edit)
        best = list(helpful.values())[:3]
        return [followed_by(made, *best[:count]) for count in range(2, len(best) + 1)]


def approaches(race: Race, start: Edits, aim: Aim) -> Iterator[Edits]:
    """Yields each set of edits that meets the aim, for the caller to confirm or go on.

    The caller may add games to a yielded set's tally, and the search then heeds them.
    """
    made, exhausted = start, set[frozenset[Edit]]()
    race.settle([made], aim)
    for _ in range(MOST_ROUNDS):
        if aim.holds(race.tally(made).rate):
            yield (made := race.trimmed(made, aim))
            if aim.holds(race.tally(made).rate):
                continue
        if race.budget <= 0:
            return
        if (best := race.step(made, aim)) is None:
            exhausted.add(frozenset(made))
            if (other_side := race.beyond(made, aim, exhausted)) is None:
                return
            made = other_side
            continue
        rate = race.tally(made).rate
        is_stuck = min(rate, 1 - rate) < STUCK and race.tally(best).rate == rate
        gain = aim.miss(race.standing(made)) - aim.miss(race.standing(best))
        if gain > SIZE_COST or aim.holds(race.tally(best).rate) or (is_stuck and gain >= 0):
            made = best
