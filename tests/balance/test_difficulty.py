"""When two levels are called different."""

from types import SimpleNamespace

import numpy as np
import pytest

from grovegym.engine.episode import LOST, WON
from grovegym_agents.balance.statistics.difficulty import Measured
from grovegym_agents.balance.tally import Match, Player, Tally


def level(*games_by_bot, repeats=False):
    """A game is the number of lives lost, of three."""
    tallies = []
    for harms in games_by_bot:
        tally = Tally(Match(None, Player("bot", None, "", True, repeats), len(harms), 0))
        statuses = [WON if count < 3 else LOST for count in harms]
        tally.add({"statuses": statuses, "harms": list(harms), "figures": {}, "traces": {}})
        tallies.append(tally)
    return Measured("", SimpleNamespace(start_lives=3), tallies, "solved", "")


def share_called_different(one, other, episodes, pairs):
    """`one` and `other` have each bot's chance to lose the next life."""
    random = np.random.default_rng(0)

    def drawn(risks):
        return level(*(np.minimum(random.geometric(1 - p, episodes) - 1, 3) for p in risks))

    return np.mean([drawn(one).differs_from(drawn(other), 0.05) for _ in range(pairs)])


@pytest.mark.parametrize("risks", [[0.8], [0.95, 0.8, 0.2], [0.1, 0.1, 0.1]])
@pytest.mark.parametrize("episodes", [1, 3, 20])
def test_copies_of_a_level_are_seldom_called_different(risks, episodes):
    assert share_called_different(risks, risks, episodes, 1000) < 0.07


def test_a_real_gap_is_found():
    assert share_called_different([0.95] * 3, [0.3] * 3, 3, 50) > 0.9
    assert share_called_different([0.85] * 3, [0.7] * 3, 100, 20) > 0.9


def test_a_bot_that_never_varies_needs_one_game():
    assert level([0], repeats=True).differs_from(level([1], repeats=True), 0.05)
    assert not level([1], repeats=True).differs_from(level([1], repeats=True), 0.05)


def test_three_wins_leave_room_for_error():
    assert level([0, 0, 0]).error > 20
    assert level([0], repeats=True).error == 0
