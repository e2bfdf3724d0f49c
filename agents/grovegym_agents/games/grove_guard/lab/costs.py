"""What each restriction costs the solver, and the verdict that follows.

A cost is the share by which the last wave's health must fall, for the solver still to win.
"""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.rules.kinds import trait_words
from grovegym_agents.games.grove_guard.bots.loop import MANY_KINDS
from grovegym_agents.games.grove_guard.lab.bars import Restriction, allowed_towers
from grovegym_agents.games.grove_guard.lab.climbing import RUNG, Plan, best_plan

USELESS_BELOW = 0.02  # if barring it costs less
SOUND_ALONE_BELOW = 0.35  # then it is only replaceable, if barring all the other towers costs less
DOMINANT_ALONE_BELOW = 0.1  # if barring all the other towers costs less
DOMINANT_ABOVE = 0.4  # if barring a tower costs more
FEWEST_GAMES = 200  # under each restriction, for any verdict
FEWEST_TO_MISS = 1000  # and for one that a longer search could overturn


class Verdict(StrEnum):
    NONE = ""
    DOMINANT = "dominant"
    EARNS_ITS_PLACE = "earns its place"
    WEAKER_THAN_A_MIX = "weaker than a mix"
    REPLACEABLE = "replaceable"
    NOT_MISSED = "not missed"
    USELESS = "useless"
    UNCLEAR = "the searches disagree"
    ENOUGH_ALONE = "enough alone"
    TOO_FEW = "too few to tell"


class Cost(NamedTuple):
    restriction: Restriction
    plan: Plan | None  # the best that keeps to it
    value: float  # of all the searches together
    low: float  # and of any one
    high: float
    lead: float  # as the value, but it goes on below 0, to tell tuning how far a tower is from use

    @property
    def wins(self) -> bool:
        """Whether it can win under the designer's own rules."""
        return bool(self.plan and self.plan.rung >= 0)


def cost_of(restriction: Restriction, repeats: Sequence[Sequence[Plan]]) -> Cost:
    """`repeats` has the plans of each separate search. At least one must have found a plan."""
    found = [plan for plans in repeats for plan in plans]
    costs = [_shortfall(plans, restriction, plans) for plans in [found, *repeats] if plans]
    users = [plan for plan in found if not plan.keeps_to(restriction)]
    lead = _shortfall(found, restriction, users) if users else costs[0]
    return Cost(restriction, best_plan(found, restriction), costs[0], min(costs), max(costs), lead)


def best_alone(costs: Sequence[Cost]) -> Cost | None:
    alone = (cost for cost in costs if cost.restriction.only)
    return min(alone, key=lambda cost: cost.value, default=None)


def is_strong(tower: str, costs: Sequence[Cost], enough: Sequence[str]) -> bool:
    """Whether it wins the designer's game alone, or is among the `enough` of `verdict_on`."""
    alone = (cost.restriction.only for cost in costs if cost.restriction.only and cost.wins)
    return tower in (*enough, *alone)


def verdict_on(
    cost: Cost, costs: Sequence[Cost], game: GroveGuard, games: int, enough: Sequence[str]
) -> Verdict:
    """What a restriction's cost says of its tower or command.

    `games` were played under it. With the towers in `enough`, a first guess matches the expert.
    """
    restriction = cost.restriction
    verdict = _agreed_verdict(cost, costs, game)
    if verdict is Verdict.USELESS and is_strong(restriction.without, costs, enough):
        verdict = Verdict.REPLACEABLE
    tower = game.rules.towers.get(restriction.without)
    may_be_missed = verdict in (Verdict.NOT_MISSED, Verdict.REPLACEABLE) or (
        verdict is Verdict.USELESS and (not tower or tower.slow)  # it can pay only in a mix
    )
    if verdict and games < (FEWEST_TO_MISS if may_be_missed else FEWEST_GAMES):
        verdict = Verdict.TOO_FEW
    is_open = verdict in (Verdict.UNCLEAR, Verdict.TOO_FEW)
    return Verdict.ENOUGH_ALONE if restriction.only and cost.wins and is_open else verdict


def _agreed_verdict(cost: Cost, costs: Sequence[Cost], game: GroveGuard) -> Verdict:
    """On which all the searches agree."""
    if cost.restriction.only:
        if cost.high < DOMINANT_ALONE_BELOW:
            return Verdict.DOMINANT
        return Verdict.WEAKER_THAN_A_MIX if cost.low >= USELESS_BELOW else Verdict.UNCLEAR
    if not (name := cost.restriction.without):
        return Verdict.NONE
    if cost.high < USELESS_BELOW:
        return _verdict_on_unneeded(name, costs, game)
    towers = allowed_towers(game, on_grass=True)
    if cost.low > DOMINANT_ABOVE and name in towers and len(towers) > 1:
        return Verdict.DOMINANT
    return Verdict.EARNS_ITS_PLACE if cost.low >= USELESS_BELOW else Verdict.UNCLEAR


def _verdict_on_unneeded(name: str, costs: Sequence[Cost], game: GroveGuard) -> Verdict:
    tower = game.rules.towers.get(name)
    is_one_of_many = len(allowed_towers(game)) > MANY_KINDS
    if tower and (trait_words(tower) or not tower.buildable or is_one_of_many):
        return Verdict.NOT_MISSED  # it pays only in a mix, which a search can miss
    alone = next((cost for cost in costs if cost.restriction.only == name), None)
    is_sound = alone and (alone.low < SOUND_ALONE_BELOW or alone is best_alone(costs))
    return Verdict.REPLACEABLE if is_sound else Verdict.USELESS


def _shortfall(plans: Sequence[Plan], restriction: Restriction, rivals: Sequence[Plan]) -> float:
    """Of the best of `plans` that keeps to the restriction, against the best of `rivals`."""
    if not (plan := best_plan(plans, restriction)):
        return 1.0
    return float(1 - RUNG ** (plan.rung - max(rival.rung for rival in rivals)))
