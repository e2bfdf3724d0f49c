"""What it costs to get to the goal from each place, in px of running, for hands of some skill."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import compiled, kernel
from grovegym.engine.records import Array, Bytes
from grovegym_agents.platformer.bots.chart import AT_GOAL, Chart, Outcome
from grovegym_agents.platformer.bots.charting import Atlas

HURT_COST = 2000.0  # px


def costs_to_go(atlas: Atlas, spread: float) -> NDArray[np.float64]:
    """Infinite where the chart has no way. `spread` is that of a press's moment, in steps."""
    counts = atlas.chart.counts
    costs, risks = np.empty(counts.places), np.zeros(counts.outcomes)
    _cost_loop()(
        atlas.memory, atlas.layout, spread, costs, risks, np.zeros(atlas.chart.survey.run_ups)
    )
    return costs


@kernel
def risk_of(costs: Array[float], count: int, aim: int, spread: float) -> float:
    """What missing the moment costs on average. `costs` has one for each run-up."""
    loss, weights, reach = 0.0, 0.0, math.ceil(2.5 * spread)
    for miss in range(-reach, reach + 1):
        weight = math.exp(-0.5 * (miss / spread) ** 2) if miss else 1.0
        worse = costs[min(max(aim + miss, 0), count - 1)] - costs[aim]
        loss += weight * min(max(worse, 0.0), HURT_COST)
        weights += weight
    return loss / weights


@kernel
def _cost_of(chart: Chart, outcome: Outcome, costs: Array[float]) -> float:
    if outcome.place < 0:
        return outcome.steps * chart.pace.stride if outcome.place == AT_GOAL else math.inf
    return outcome.steps * chart.pace.stride + costs[outcome.place]


@kernel
def _bellman_ford(chart: Chart, costs: Array[float], risks: Array[float]) -> None:
    """Places lie in the order in which they were found, so each pass goes backwards."""
    for index in range(len(costs)):
        costs[index] = math.inf
    has_changed = True
    while has_changed:
        has_changed = False
        for index in range(len(costs) - 1, -1, -1):
            place = chart.places[index]
            if place.end_option > place.first_option:
                first, last = chart.options[place.first_option], chart.options[place.end_option - 1]
                for each in range(first.first, last.end):
                    cost = _cost_of(chart, chart.outcomes[each], costs) + risks[each]
                    if cost < costs[index]:
                        costs[index], has_changed = cost, True


@cache
def _cost_loop() -> Callable[..., None]:
    def find_costs(
        memory: Bytes,
        layout: Bytes,
        spread: float,
        costs: Array[float],
        risks: Array[float],
        ends: Array[float],
    ) -> None:
        """A miss is priced by what it would cost a flawless player to go on from there."""
        chart = Chart(memory, layout)
        _bellman_ford(chart, costs, risks)
        for index in range(chart.counts.options):
            option = chart.options[index]
            count = (option.end - option.first) * (option.unit > 0)
            for aim in range(count):
                ends[aim] = _cost_of(chart, chart.outcomes[option.first + aim], costs)
            for aim in range(count):
                if ends[aim] < math.inf:
                    risks[option.first + aim] = risk_of(ends, count, aim, spread / option.unit)
        _bellman_ford(chart, costs, risks)

    return compiled(find_costs)
