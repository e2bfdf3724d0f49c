"""Player files, and fitting one to the replays of a bot whose errors are known."""

from pathlib import Path

import pytest

from grovegym_agents import balance

STORED = Path(__file__).parents[1] / "stored"
SHORT = {"wave_count": 4, "hp_growth": 1.8}


def player(game, habits):
    Path("source.toml").write_text(f'game = "{game}"\n[habits]\n{habits}')
    return "source.toml"


def rates(setup, key, value, *players):
    rows = balance.sweep(setup, {key: [value]}, players, episodes=200, seed=10**6).rows
    return [row["win_rate"] for row in rows]


@pytest.mark.parametrize(
    ("game", "habits", "rules", "harder"),
    [
        ("slope-runner", "spread = 0.04\nlapses = 0\npauses = 0.6", {}, ("base_obstacles", 25)),
        ("leaf-leap", "spread = 0.15\nlateness = 0\npauses = 0", {}, ("base_length", 130)),
        ("grove-guard", "glances = 2\nforgetfulness = 0.25", SHORT, ("hp_growth", 2.0)),
    ],
)
def test_thirty_replays_predict_the_source_on_harder_levels(grovegym, game, habits, rules, harder):
    changes = "".join(f" --set {key}={value}" for key, value in rules.items())
    grovegym(f"eval {game}{changes} --agent {player(game, habits)} --episodes 30 --record r")
    grovegym(f"eval {game}{changes} --set {harder[0]}={harder[1]} --episodes 1 --record r/other")
    Path("r/cut.json").write_text('{"format": 2, "act')
    result = grovegym("balance fit r --out fitted.toml --effort 0.3 --json")
    assert [each["file"].split("/")[0] for each in result["left_out"]] == ["cut.json", "other"]
    assert (result["replays"], result["held_out"]["replays"]) == (30, 7)
    source, fitted = rates(
        balance.Setup.of(game, rules=rules), *harder, "source.toml", "fitted.toml"
    )
    assert 0.05 < source < 0.95
    assert abs(fitted - source) <= 0.15


def test_few_replays_are_said_to_be_few_and_an_edited_file_is_kept(grovegym):
    grovegym("eval slope-runner --agent novice --difficulty 1 --episodes 2 --record r")
    result = grovegym("balance fit r --effort 0.1 --json")
    assert (result["has_enough_replays"], result["held_out"]) == (False, None)
    spread = result["rows"][0]
    assert spread["high"] > 2 * spread["low"]
    assert any("unsure" in finding["text"] for finding in result["findings"])
    Path("player.toml").write_text(
        Path("player.toml").read_text().replace("greed = 0", "greed = 1")
    )
    assert "--force" in grovegym("balance fit r", status=2)
    assert "no replay is by 'ann'" in grovegym("balance fit r --player ann --out a.toml", status=2)


@pytest.mark.parametrize("game", ["leaf-leap", "grove-guard"])
def test_a_stored_player_plays_and_an_empty_one_is_the_average_bot(grovegym, game):
    def played(agent):
        return grovegym(f"eval {game} --episodes 5 --json --agent", agent) | {"agent": ""}

    assert played(player(game, "")) == played("average") != played(STORED / f"player-1-{game}.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gravity = 5", "not a player file"),
        ('game = "grove-guard"\n[habits]', "a player of Grove Guard"),
        ('game = "evil.py:make"\n[habits]', "no game is named"),
        ('game = "leaf-leap"\nagent = "evil:make"\n[habits]', "unknown key"),
        ('game = "leaf-leap"\n[habits]\nsprad = 1', "did you mean 'spread'"),
        ('game = "leaf-leap"\n[habits]\nlapses = 5', "habits.lapses"),
        ('format = 2\ngame = "leaf-leap"\n[habits]', "format"),
    ],
)
def test_a_bad_player_file_is_refused(grovegym, text, message):
    Path("p.toml").write_text(text)
    assert message in grovegym("eval slope-runner --agent p.toml", status=2)
