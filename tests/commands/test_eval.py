"""`grovegym eval`."""

import pytest


@pytest.mark.parametrize("game", ["leaf-leap", "slope-runner", "grove-guard", "grove-guard-live"])
def test_the_scripted_player_is_competent_and_the_random_one_is_not(grovegym, game):
    episodes = 3 if "guard" in game else 20
    scripted, random = (
        grovegym(f"eval {game} --agent {agent} --episodes {episodes} --json")
        for agent in ("scripted", "random")
    )
    assert scripted["win_rate"] == 1 > random["win_rate"]
    assert scripted["illegal_actions"] == random["illegal_actions"] == 0
    assert scripted["win_rate_interval"][0] < 1 == scripted["win_rate_interval"][1]


@pytest.mark.parametrize(
    "options",
    [
        "leaf-leap --frame-skip 1",
        "leaf-leap --difficulty 20 --set gravity=1600",
        "slope-runner --frame-skip 1",
        "slope-runner --difficulty 8-12 --set run_speed=120",
    ],
)
def test_the_scripted_runner_adapts(grovegym, options):
    assert grovegym(f"eval {options} --episodes 4 --json")["win_rate"] == 1


def test_the_same_seed_gives_the_same_evaluation(grovegym):
    one, same, other = (
        grovegym(f"eval leaf-leap --agent random --episodes 3 --json --seed {seed}")["mean_return"]
        for seed in (1, 1, 9)
    )
    assert one == same != other


def test_one_loss_in_thousands_is_not_rounded_away(grovegym, monkeypatch):
    summary = {"win_rate": 2999 / 3000, "win_rate_interval": (0.99812, 0.99994)}
    monkeypatch.setattr("grovegym_agents.evaluation.play_seeds", lambda *_: [])
    monkeypatch.setattr("grovegym_agents.evaluation.summarise", lambda _: summary)
    told = grovegym("eval slope-runner --episodes 3000")
    assert "99.97% (95% interval: 99.81% to 99.99%)" in told
