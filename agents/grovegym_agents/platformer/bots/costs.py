"""What it costs to get from each place to the flag, or to a gem, in px of running."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import compiled, kernel
from grovegym.engine.records import Array, Bytes
from grovegym.engine.stopping import raise_if_cancelled
from grovegym.platformer.shortest_ways import plan_tour
from grovegym_agents.platformer.bots.atlas import Atlas
from grovegym_agents.platformer.bots.chart import AT_GOAL, Chart, Outcome, takes
from grovegym_agents.platformer.bots.risks import FORMS, Odds, Prices, Slips, dares_to_wait, risk_of

FLAG, FIRST_GEM = range(2)  # targets
RARITY_COST = 6.0
NO_RETURN_COST = 1e5  # for going where fewer of the gems can be reached
HINTS = 2  # from one place; twice as many near a platform
HINT_SLACK = 100.0  # by which a move may cost more than the best, and still be a hint
COSTS_KEPT = 8  # for each chart; a report has five bots
HINT_BITS = 63  # only so many of the first moves can be hints


class Costs(NamedTuple):
    to_go: NDArray[np.float64]  # [target, place]; infinite where the chart has no way
    hints: NDArray[np.int64]  # [target, place]: a bit for each of the best few moves from there
    afterwards: NDArray[np.float64]  # of landing in each place with a gem
    tour: list[int]  # the gems' targets, in the order in which to take them


class _Target(NamedTuple):
    gem: int  # negative for the flag
    costs: Array[float]
    afterwards: Array[float]
    risks: Array[float]  # of aiming for each outcome
    cornered: float


def costs_to_go(atlas: Atlas, odds: Odds) -> Costs:
    """The atlas keeps the first few, while they take less memory than its chart."""
    key = b"".join(np.asarray(each).tobytes() for each in odds)
    costs: Costs = atlas.costs.get(key) or _costs_to_go(atlas, odds)
    if len(atlas.costs) < COSTS_KEPT and 2 * COSTS_KEPT * costs.to_go.nbytes < atlas.memory.nbytes:
        atlas.costs[key] = costs
    return costs


def _costs_to_go(atlas: Atlas, odds: Odds) -> Costs:
    chart = atlas.chart
    shape = FIRST_GEM + len(chart.gems), chart.counts.places
    costs = Costs(np.full(shape, np.inf), np.zeros(shape, np.int64), np.zeros(shape[1]), [])
    risks, ends = np.empty(chart.counts.outcomes), np.zeros(FORMS * chart.survey.run_ups)

    def find(target: int, repricings: int) -> None:
        raise_if_cancelled()
        risks[:] = 0
        field = costs.to_go[target], costs.hints[target], costs.afterwards, risks, ends
        _cost_loop()(atlas.memory, atlas.layout, *odds, target - FIRST_GEM, repricings, *field)

    if chart.counts.places:
        find(FLAG, 2 if odds.prices[0].is_careful else 1)
    if gems := (FIRST_GEM + np.flatnonzero(np.asarray(chart.gems))).tolist():
        for gem in gems:
            find(gem, 0)
        is_lost = np.isinf(costs.to_go)
        lost = is_lost[gems].sum(axis=0) + is_lost[FLAG] * len(is_lost)
        costs.afterwards[:] = NO_RETURN_COST * np.unique(lost, return_inverse=True)[1]
        for gem in gems:
            find(gem, 1)
        costs.tour.extend(_tour(costs, gems, chart.survey.gems_needed))
    return costs


def _tour(costs: Costs, gems: list[int], needed: int) -> list[int]:
    """The needed ones, with those last from which there is no way back; and then the others."""
    to_gems = costs.to_go[gems]
    beside, ranks = to_gems.argmin(axis=1), to_gems.min(axis=1) // NO_RETURN_COST
    to_flag = (
        costs.to_go[FLAG] if np.isfinite(costs.to_go[FLAG]).any() else np.zeros(len(to_gems.T))
    )
    ways = np.vstack([to_gems - NO_RETURN_COST * ranks[:, None], to_flag])[:, [*beside, 0]].T
    tour = plan_tour(ways.clip(max=10 * NO_RETURN_COST), min(needed, len(gems)))
    tour.sort(key=ranks.__getitem__)
    return [gems[stop] for stop in dict.fromkeys([*tour, *ranks.argsort(kind="stable").tolist()])]


@kernel
def _cost_of(outcome: Outcome, target: _Target) -> float:
    if outcome.place < 0:
        return outcome.way if outcome.place == AT_GOAL and target.gem < 0 else math.inf
    left = target.costs[outcome.place]
    if outcome.gems != 0 and takes(outcome, target.gem):
        left = target.afterwards[outcome.place]
    return outcome.way + left + target.cornered * outcome.is_cornered


@kernel
def _least_of(chart: Chart, option: int, target: _Target) -> float:
    least, first = math.inf, chart.options[option].first
    for each in range(first, first + chart.options[option].run_ups):
        least = min(least, _cost_of(chart.outcomes[each], target) + target.risks[each])
    return least


@kernel
def _bellman_ford(chart: Chart, target: _Target) -> None:
    """Places lie in the order in which they were found, so passes go backwards and forwards."""
    costs, has_changed, passes = target.costs, True, 0
    for index in range(len(costs)):
        costs[index] = math.inf
    while has_changed:
        has_changed, passes = False, passes + 1
        for turn in range(len(costs)):
            index = turn if passes % 2 == 0 and target.gem >= 0 else len(costs) - 1 - turn
            place = chart.places[index]
            for option in range(place.first_option, place.end_option):
                cost = _least_of(chart, option, target)
                if cost < costs[index]:
                    costs[index], has_changed = cost, True


@kernel
def _price_risks(chart: Chart, odds: Odds, target: _Target, ends: Array[float]) -> None:
    """A miss is priced by the cost to go from where it ends."""
    prices = odds.prices[0]
    for index in range(chart.counts.options):
        option = chart.options[index]
        for each in range(option.run_ups * option.forms):
            ends[each] = _cost_of(chart.outcomes[option.first + each], target)
        count, risk = option.run_ups, 0.0
        for aim in range(count * (option.forms > 0) - 1, -1, -1):
            if ends[aim] < math.inf:
                waits = prices.is_careful and dares_to_wait(
                    ends, count, aim, prices.hurt, odds.feared
                )
                own = risk_of(ends, count, option.forms, aim, prices.hurt, odds.real)
                target.risks[option.first + aim] = risk = max(own, risk * waits)


@kernel
def _hints_for(chart: Chart, index: int, target: _Target) -> int:
    """Of moves that are about as good, the plainest few."""
    place, hints = chart.places[index], 0
    for _ in range(HINTS * (2 if place.is_near_platform else 1)):
        least, best = target.costs[index] + HINT_SLACK, 0
        for option in range(place.first_option, place.end_option):
            move = chart.options[option].move
            if 0 <= move < HINT_BITS and not hints >> move & 1:
                cost = _least_of(chart, option, target) + RARITY_COST * chart.moves[move].rarity
                if cost < least:
                    least, best = cost, 1 << move
        hints |= best
    return hints


@cache
def _cost_loop() -> Callable[..., None]:
    def find_costs(
        memory: Bytes,
        layout: Bytes,
        prices: Array[Prices],
        feared: Slips,
        real: Slips,
        gem: int,
        repricings: int,
        costs: Array[float],
        hints: Array[int],
        afterwards: Array[float],
        risks: Array[float],
        ends: Array[float],
    ) -> None:
        """First for flawless hands. Each repricing adds the risks that follow one more miss."""
        chart = Chart(memory, layout)
        target = _Target(gem, costs, afterwards, risks, prices[0].cornered)
        _bellman_ford(chart, target)
        for _ in range(repricings):
            _price_risks(chart, Odds(prices, feared, real), target, ends)
            _bellman_ford(chart, target)
        for index in range(len(costs) * (repricings > 0)):
            hints[index] = _hints_for(chart, index, target)

    return compiled(find_costs)
