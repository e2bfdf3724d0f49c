"""What a move is expected to cost, in px of running, when the hands may slip.

A bot aims by its caution: it takes off as late as it dares. It then chooses among moves and routes
by what its real errors would cost at that aim. So a way that is shorter, but less forgiving, does
not tempt it.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import kernel
from grovegym.engine.records import Array, Record, blank, fill

HURT_COST = 2000.0  # px that it would go to save a life, as it aims
LIFE_COST = 8000.0  # and as it chooses its way: 80 px for each 1% of risk
CORNERED_COST = 300.0  # px; of a landing from which it must jump again at once
MOST_SLIP = 8  # units of a run-up, either way; a wider miss counts as this one
SLIPS = 2 * MOST_SLIP + 1
FORMS = 3  # of a move with a second press: as meant, and with that a unit early, and a unit late
MOST_FORM_CHANCE = 0.35
# The chance of harm that is assumed for a run-up longer than any that was tried. It is higher
# for its real errors, or the longest run-ups would seem safest just for hiding what follows.
FEARED_UNSEEN, REAL_UNSEEN = 0.3, 0.7
MOST_RETRIES = 5  # that a risk is multiplied by
AS_GOOD = 48.0  # px, within which a later aim is preferred

# The chance of each miss of the take-off; those again, for a move with forms; that of each form;
# and that of harm after an unseen run-up.
Slips = NDArray[np.float64]


class Prices(Record):
    is_careful: bool  # whether it weighs its real errors
    hurt: float  # px that it would go to save a life
    cornered: float


class Odds(NamedTuple):
    prices: Array[Prices]
    feared: Slips  # by its caution
    real: Slips


def slips_of(
    spread: float,
    lateness: float = 0,
    lapses: float = 0,
    lapse: float = 0,
    unseen: float = FEARED_UNSEEN,
) -> Slips:
    """Times are in units of a run-up. `lapses` is the chance of being `lapse` later still."""

    def chances(spread: float, late: float, lapses: float) -> Slips:
        cdf, edges = NormalDist(late, max(spread, 1e-9)).cdf, np.arange(-MOST_SLIP, MOST_SLIP) + 0.5
        below = [(1 - lapses) * cdf(edge) + lapses * cdf(edge - lapse) for edge in edges]
        return np.diff(below, prepend=0, append=1)

    form_chance = min(chances(spread, 0, 0)[:MOST_SLIP].sum(), MOST_FORM_CHANCE)
    # A second press can miss by more than a unit. The rest is counted as a miss of the take-off.
    wider = math.sqrt(spread**2 + max(spread**2 - 2 * form_chance, 0))
    return np.array(
        [*chances(spread, lateness, lapses), *chances(wider, lateness, lapses), form_chance, unseen]
    )


def odds_of(feared: Slips, real: Slips | None) -> Odds:
    """With no `real` errors to weigh, it goes by its caution alone."""
    prices = blank(Prices, 1)
    if real is None:
        fill(prices[0], hurt=HURT_COST, cornered=CORNERED_COST)
        return Odds(prices, feared, feared)
    late = real[MOST_SLIP + 1 : SLIPS].sum()
    fill(prices[0], is_careful=True, hurt=LIFE_COST, cornered=CORNERED_COST + LIFE_COST * late)
    return Odds(prices, feared, real)


@kernel
def risk_of(
    costs: Array[float], count: int, forms: int, aim: int, hurt: float, slips: Array[float]
) -> float:
    """What slips add on average to the cost of a move that is aimed at one of `count` run-ups.

    `costs` has one for each run-up, and so again for each further form. NaN is left out.
    """
    loss, first = 0.0, SLIPS * (forms > 1)
    form_chance, unseen = slips[2 * SLIPS], slips[2 * SLIPS + 1]
    for form in range(forms):
        share = form_chance if form else 1 - (forms - 1) * form_chance
        for slip in range(SLIPS):
            chance, run_up = share * slips[first + slip], max(aim + slip - MOST_SLIP, 0)
            if chance > 1e-5:
                worse = costs[form * count + min(run_up, count - 1)] - costs[aim]
                if not math.isnan(worse):
                    worse = max(worse, unseen * hurt) if run_up >= count else worse
                    loss += chance * min(max(worse, -hurt), hurt)
    return max(loss, 0.0) / max(1 - loss / hurt, 1 / MOST_RETRIES)  # a miss is tried again


@kernel
def dares_to_wait(
    costs: Array[float], count: int, aim: int, hurt: float, feared: Array[float]
) -> bool:
    """Whether trouble lies further on, and yet the next run-up looks as good as this one."""
    has_edge = False
    for later in range(aim + 1, count):
        has_edge |= costs[later] > costs[aim] + hurt / 2
    if not (has_edge and costs[aim + 1] < costs[aim] + hurt / 2):
        return False
    now = costs[aim] + risk_of(costs, count, 1, aim, hurt, feared)
    return costs[aim + 1] + risk_of(costs, count, 1, aim + 1, hurt, feared) < now + AS_GOOD
