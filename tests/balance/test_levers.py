"""`balance levers`, and the Sobol indices behind it."""

import numpy as np
import pytest
from SALib.sample import sobol

from grovegym_agents import balance
from grovegym_agents.balance import Setup, levers
from grovegym_agents.balance.statistics.sobol import sobol_indices


@pytest.fixture(scope="module")
def classic():
    return Setup.of("grove-guard")


def test_levers_rank_growth_first_and_a_rule_with_no_effect_last(classic):
    ranges = {"sell_refund": (0.1, 0.9), "hp_growth": (1.25, 1.45), "start_gold": (110, 130)}
    result = levers(classic.changed({"selling": True}), ranges, "novice", samples=16, episodes=4)
    assert result.details["order"] == ["hp_growth", "start_gold", "sell_refund"]
    assert result.rows[-1]["impact"] == 0
    assert result.rows[0]["win_rate_when_low"] > result.rows[0]["win_rate_when_high"]


def test_sobol_indices_of_a_known_function_under_the_noise_of_ten_episodes():
    """The win rate is 0.5 + 0.6a + 0.3b, so the indices are 0.8, 0.2 and 0."""
    problem = {"num_vars": 3, "names": list("abc"), "bounds": [(-0.5, 0.5)] * 3}
    found = []
    for seed in range(1000):
        points = sobol.sample(problem, 128, calc_second_order=False, seed=seed + 1)
        rates = (0.5 + points @ [0.6, 0.3, 0]).reshape(128, 5)
        random = np.random.default_rng(seed)
        found.append(sobol_indices(*random.binomial(5, rates, (2, 128, 5)) / 5).total)
    shares, margins = np.transpose(found, (2, 0, 1))
    assert shares.mean(axis=0) == pytest.approx([0.8, 0.2, 0], abs=0.02)
    assert ((abs(shares - [0.8, 0.2, 0]) <= margins).mean(axis=0) > 0.9).all()


def test_levers_that_only_stir_a_bots_luck_have_no_impact():
    setup = balance.Setup.of("grove-guard")
    result = balance.levers(
        setup.changed({"selling": True}), {"sell_refund": (0.1, 0.9)}, "novice", samples=16
    )
    assert "strongest" not in result.findings[0].text
    ranges = {"hp_growth": (1.25, 1.41), "shot_speed": (8.999, 9.001)}
    idle = balance.levers(setup, ranges, "novice", samples=32).rows[-1]
    assert idle["lever"] == "shot_speed"
    assert idle["impact"] <= idle["impact_margin"]
