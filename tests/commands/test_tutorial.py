"""`balance tutorial`: the four scenarios."""

import pytest

from playing import command, started


def scenarios(grovegym, options=""):
    found = grovegym(f"balance tutorial --json {options}")["scenarios"]
    return {each["name"]: (each["status"], each["wave"], each["lives"]) for each in found}


def test_the_tutorials_four_results(grovegym):
    assert scenarios(grovegym) == {
        "mixed": ("won", 10, 14),
        "no-upgrades": ("lost", 10, 0),
        "corners": ("lost", 3, 0),
        "darts-only": ("won", 10, 20),
    }
    assert "won with 14 lives" in grovegym("balance tutorial")


def test_other_rules_give_other_results(grovegym):
    assert scenarios(grovegym, "--set hp_growth=1.36")["mixed"][0] == "lost"
    assert scenarios(grovegym, "--set hp_growth=1.36")["darts-only"][0] == "won"
    assert scenarios(grovegym, "--set enemies.brute.armour=2")["mixed"] == ("lost", 9, 0)


@pytest.mark.parametrize(
    "options", [{"rules": {"path": [[0, 0], [9, 0], [9, 9]]}}, {"rules": "maze"}]
)
def test_the_commands_replay_to_the_same_result(grovegym, options, tmp_path):
    flag = "maze" if options["rules"] == "maze" else tmp_path / "rules.toml"
    (tmp_path / "rules.toml").write_text("path = [[0, 0], [9, 0], [9, 9]]")
    for scenario in grovegym("balance tutorial --json --rules", flag)["scenarios"]:
        env = started("GroveGuard", **options)
        assert command(env, *scenario["commands"]) is None
        assert scenario["commands"][-1] == "start"
        assert all(env.describe()[key] == scenario[key] for key in ("status", "wave", "lives"))
