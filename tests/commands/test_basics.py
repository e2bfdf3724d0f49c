import subprocess
import sys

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


class TestBuildOrders:
    def play(self, grovegym, tmp_path, text, status=0):
        path = tmp_path / "ORDER.TXT"
        path.write_bytes(text.encode())
        line = "eval grove-guard --episodes 1" + " --json" * (status == 0)
        return grovegym(line, "--agent", path, status=status)

    def test_plays_as_the_scenario_that_it_spells_out(self, grovegym, tmp_path):
        commands = grovegym("balance tutorial --json")["scenarios"][0]["commands"]
        purchases = [text.upper() + " " for text in commands if text != "start"]
        for lines in commands, ["\ufeff# the mixed defence", "", *purchases]:
            assert self.play(grovegym, tmp_path, "\r\n".join(lines))["mean_lives"] == 14

    @pytest.mark.parametrize(
        ("line", "cause"), [("biuld dart 1 2", "did you mean"), ("build dart 0 1", "on the path")]
    )
    def test_a_bad_line_is_named(self, grovegym, tmp_path, line, cause):
        error = self.play(grovegym, tmp_path, f"build dart 0 0\n\n{line}\n", status=2)
        assert "ORDER.TXT: line 3" in error
        assert cause in error


def test_list_and_rules(grovegym, tmp_path):
    games = {game["name"]: game for game in grovegym("list --json")["games"]}
    assert {"classic", "extended", "maze"} <= set(games["grove-guard"]["presets"])
    assert len(games["grove-guard"]["levels"]) >= 6
    assert "corners" in grovegym("list")
    printed = grovegym("rules grove-guard --rules extended --set towers.dart.cost=7")
    (tmp_path / "mine.toml").write_text(printed, encoding="utf-8")
    assert grovegym("rules grove-guard --rules", tmp_path / "mine.toml") == printed


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("eval leaf-lep", "did you mean 'leaf-leap'"),
        ("eval leaf-leap --agent scriptd", "did you mean 'scripted'"),
        ("eval leaf-leap --difficulty hard", "difficulty: expected a number"),
        ("rules leaf-leap --set gravity", "expected KEY=VALUE"),
        ("rules leaf-leap --set gravty=3", "--set: gravty: unknown key; did you mean 'gravity'"),
        ("rules leaf-leap --rules ~a.toml", "~a.toml: Could not determine"),
        ("eval leaf-leap --agent ~a/b.txt", "~a/b.txt: Could not determine"),
        ("rules leaf-leap --level " + "x" * 300, "too long"),
        ("rules grove-guard --difficulty 3", "difficulty: Grove Guard has no such option"),
        ("balance tutorial --rules nowhere.toml", "nowhere.toml: No such file"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(grovegym, line, message):
    error = grovegym(line, status=2)
    assert message in error
    assert error.count("\n") == 1


def test_a_replay_never_replaces_another_kind_of_file(grovegym, tmp_path):
    level, video = tmp_path / "level.json", tmp_path / "run.gif"
    grovegym("level slope-runner --out", level)
    before = level.read_bytes()
    assert "not a replay" in grovegym(
        "watch slope-runner --video", video, "--record", level, status=2
    )
    assert "two outputs" in grovegym(
        "watch slope-runner --video", video, "--record", video, status=2
    )
    assert level.read_bytes() == before


def test_help_imports_nothing_heavy():
    command_line = [sys.executable, "-X", "importtime", "-m", "grovegym_cli", "--help"]
    done = subprocess.run(command_line, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numba", "torch", "pygame", "pydantic", "scipy", "matplotlib"}


def test_bench_sets_each_row_beside_its_yardstick(grovegym):
    yardstick, *games = grovegym("bench --only batched --seconds 0.01 --json")["rows"]
    assert len(games) == 2
    for row in games:
        assert row["ratio"] == pytest.approx(row["figure"] / yardstick["figure"])
