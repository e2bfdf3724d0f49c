"""Folders of levels: what is a level, their order, other rules, targets and recorded players."""

import json
from pathlib import Path

import pytest

from grovegym_agents import balance

HOSTILE = "<b>x&y"


def pits(width, count=3):
    floor = "######" + ("." * width + "######") * count
    return "\n".join(
        ["." * len(floor)] * 5 + [".P".ljust(len(floor) - 2, ".") + "F.", floor, floor]
    )


def grove(growth, row=4):
    return f"path = [[-1, {row}], [10, {row}]]\nwave_count = 4\nhp_growth = {growth}\n"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())


def test_a_pack_is_judged_and_ordered_whatever_else_lies_in_its_folder(grovegym):
    write(
        {
            "pack/level1.txt": pits(2, 1),
            "pack/level2.txt": pits(5),
            "pack/Level9.TXT": "\ufeff" + pits(4).replace("\n", "\r\n"),
            "pack/level10.txt": pits(12),
            "pack/level11.txt": pits(2).replace("F", "?"),
            f"pack/more levels/{HOSTILE}.txt": pits(2, 1),
            "pack/README.txt": "# Levels",
            "pack/ideas.txt": "Try a wider pit in the second level.",
            "pack/rules.toml": "gravity = 1000",
            "pack/.DS_Store": "\0",
        }
    )
    result = grovegym("balance pack leaf-leap pack --episodes 40 --csv rows.csv --json")
    twin = f"more levels/{HOSTILE}.txt"
    assert [(level["name"], level["verdict"]) for level in result["levels"]] == [
        ("level1.txt", "solved"),
        ("level2.txt", "solved"),
        ("Level9.TXT", "solved"),
        ("level10.txt", "impossible"),
        ("level11.txt", "error"),
        (twin, "solved"),
    ]
    assert result["order"] == ["level1.txt", twin, "Level9.TXT", "level2.txt", "level10.txt"]
    assert (result["spikes"], result["ties"]) == (["level2.txt"], [["level1.txt", twin]])
    assert result["passed_over"] == ["ideas.txt", "README.txt", "rules.toml"]
    assert list(result["levels"][0]["win_rates"]) == ["novice", "average", "expert"]
    page = Path("pack.html").read_text("utf-8")
    assert HOSTILE not in page
    assert page.count("<img") == 3 + 5


def test_levels_that_everyone_wins_are_ranked_by_lives_lost():
    write({"pack/a.txt": pits(4, 5), "pack/b.txt": pits(4, 2), "pack/c.txt": pits(0)})
    levels = balance.read_pack("leaf-leap", "pack", rules={"start_lives": 200})
    result = balance.pack(levels, players=["average"], episodes=60).details
    assert [level["win_rates"] for level in result["levels"]] == [{"average": 1}] * 3
    assert (result["order"], result["ties"]) == (["c.txt", "b.txt", "a.txt"], [])


def test_deaths_are_told_by_cause_and_for_each_clear(grovegym):
    write({"pack/1.txt": pits(4), "pack/2.txt": f"P....^^.....^^....b...F\n{'#' * 23}\n"})
    pit, spiked = grovegym("balance pack leaf-leap pack --agent novice --episodes 40 --json")[
        "levels"
    ]
    assert (pit["obstacles"], spiked["obstacles"]) == (
        {"enemies": 0, "gaps": 3},
        {"enemies": 1, "gaps": 0},
    )
    lost = pit["lives_lost"]["novice"]
    assert lost > 0
    assert pit["deaths"]["novice"] == {"pit": lost, "beetle": 0, "spikes": 0, "wasp": 0}
    assert pit["deaths_per_clear"]["novice"] == pytest.approx(lost / pit["win_rates"]["novice"])
    deaths = spiked["deaths"]["novice"]
    assert deaths["spikes"] > deaths["pit"] == 0
    assert sum(deaths.values()) == pytest.approx(spiked["lives_lost"]["novice"])


def test_other_rules_break_some_levels_and_ease_others(grovegym):
    write({"pack/a.txt": pits(0), "pack/b.txt": pits(5), "low.toml": "jump_speed = 300"})
    line = "balance pack leaf-leap pack --agent average --episodes 40 --json --against"
    for other, change in ("low.toml", "broken"), ("jump_speed=850", "easier"):
        changes = [level["change"] for level in grovegym(line, other)["against"]]
        assert changes == ["no clear change", change]


def test_grove_guards_maps_are_told_from_its_other_files(grovegym):
    write(
        {
            "pack/1.toml": grove(3),
            "pack/2.toml": grove(1),
            "pack/3.toml": "path = [[-1, 4],",
            "pack/harder-rules.toml": "hp_growth = 2",
            "pack/targets.toml": 'game = "grove-guard"\nrules = { path = [] }',
        }
    )
    result = grovegym("balance pack grove-guard pack --agent novice --episodes 10 --json")
    assert [level["verdict"] for level in result["levels"]] == ["unknown", "solved", "error"]
    assert result["order"] == ["2.toml", "1.toml"]
    assert result["passed_over"] == ["harder-rules.toml", "targets.toml"]


def test_an_ldtk_project_is_a_pack_in_its_own_order():
    def level(name, floor):
        grid = {"__identifier": "Ground", "__type": "IntGrid", "__gridSize": 16}
        grid |= {"__cWid": len(floor), "__cHei": 4, "intGridCsv": [0] * 3 * len(floor) + floor}
        return {"identifier": name, "pxWid": 16 * len(floor), "pxHei": 64, "layerInstances": [grid]}

    levels = [level("Start", [1] * 9), level("End", [1, 1, 1, *[0] * 5, 1]), {"identifier": "Bad"}]
    write({"world.ldtk": json.dumps({"defs": {}, "levels": levels})})
    for rules, verdict in (({"jump_speed": 210}, "impossible"), (None, "unknown")):
        result = balance.pack(
            balance.read_pack("slope-runner", "world.ldtk", rules=rules), episodes=4
        )
        verdicts = [(each["name"], each["verdict"]) for each in result.details["levels"]]
        assert verdicts == [("Start", "solved"), ("End", verdict), ("Bad", "error")]


def test_targets_cover_a_pack(grovegym):
    targets = Path(__file__).parents[1] / "stored" / "targets-1-pack.toml"
    write({"t.toml": targets.read_text(), "levels/1.txt": pits(0), "levels/2.txt": pits(2, 1)})
    assert len(grovegym("balance check t.toml --json")["rows"]) == 3
    write({"levels/3.txt": pits(12), "levels/4.txt": ""})
    rows = grovegym("balance check t.toml --json", status=1)["rows"]
    assert [row["target"] for row in rows if not row["met"]] == [
        "the level loads (4.txt)",
        "the level can be solved (3.txt)",
        "average wins at most 25 points less than on the level before (3.txt)",
    ]


@pytest.mark.parametrize("player", ["evil.py:make", "evil:make", "./evil.PY:make", " a.evil:b.c"])
def test_a_targets_file_may_not_name_code(grovegym, player, monkeypatch):
    monkeypatch.syspath_prepend(".")
    target = f'game = "slope-runner"\n[[target]]\nplayer = "{player}"\nresult = "wins"'
    write({"evil.py": "open('ran', 'w').close()", "t.toml": target})
    assert "names code" in grovegym("balance check t.toml", status=2)
    assert not Path("ran").exists()


def test_a_windows_path_is_not_code(grovegym):
    write({"t.toml": "game = 'grove-guard'\n[[target]]\nplayer = 'C:\\x.txt'\nresult = 'wins'"})
    assert "names code" not in grovegym("balance check t.toml", status=2)


def test_an_agent_that_names_code_reaches_load_as_it_was_typed(monkeypatch):
    from grovegym_agents import load

    names = []
    monkeypatch.setattr(
        "grovegym_agents.balance.trials.load",
        lambda name, env: names.append(name) or load("hopper", env),
    )
    write({"mine.py": "", "pack/a.txt": pits(0)})
    result = balance.pack(balance.read_pack("slope-runner", "pack"), players=["mine.py:make"])
    assert set(names) == {"mine.py:make"}
    assert result.details["levels"][0]["win_rates"] == {"mine.py:make": 1}


def test_recorded_players_stand_beside_the_bots_and_strays_are_named(grovegym):
    write({"pack/a.txt": pits(4), "edited.txt": pits(4).replace("F.", ".F"), "r/cut.json": "{"})
    record = "eval leaf-leap --agent novice --episodes"
    played = grovegym(f"{record} 10 --level pack/a.txt --frame-skip 4 --record r/ann --json")
    grovegym(f"{record} 1 --level pack/a.txt --set gravity=1900 --record r/rules")
    grovegym(f"{record} 1 --level edited.txt --record r/level")
    grovegym("eval slope-runner --episodes 1 --record r/game")
    result = grovegym("balance pack leaf-leap pack --replays r --episodes 5 --json")
    [player] = result["players"]
    assert (player["level"], player["attempts"], player["wins"]) == ("a.txt", 10, played["won"])
    assert [player["win_rate_low"], player["win_rate_high"]] == played["win_rate_interval"]
    reasons = {each["file"].split("/")[0]: each["reason"] for each in result["left_out"]}
    assert "not valid JSON" in reasons["cut.json"]
    assert "gravity is 1900" in reasons["rules"]
    assert reasons["level"] == "another version of a.txt"
    assert "another game" in reasons["game"]
    assert "10 recorded attempts" in Path("pack.html").read_text("utf-8")


def test_the_report_shows_attempts_at_the_live_game_with_their_leaks(grovegym):
    write({"map.toml": grove(1.6)})
    line = "eval grove-guard-live --level map.toml --agent scatter --episodes 4 --record r --json"
    played = grovegym(line)
    result = grovegym("balance report grove-guard --level map.toml --replays r --episodes 2 --json")
    [player] = result["players"]
    assert (player["attempts"], player["wins"]) == (4, played["won"])
    assert player["lives_lost"] >= 20 - played["mean_lives"] > 0
    assert "4 recorded attempts" in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("leaf-leap nowhere", "no such folder"),
        ("grove-guard pack", "no Grove Guard level"),
        ("leaf-leap pack --level meadow", "brings its own levels"),
        ("leaf-leap pack --set gravty=1", "gravity"),
        ("leaf-leap pack --replays pack", "no replay is there"),
    ],
)
def test_a_bad_request_gets_one_line(grovegym, line, message):
    write({"pack/a.txt": pits(2)})
    assert message in grovegym(f"balance pack {line}", status=2)


def test_no_spike_is_claimed_only_of_the_levels_that_were_compared(grovegym, tmp_path):
    (pack := tmp_path / "pack").mkdir()
    for name, gap in ("1-flat", 0), ("2-gulf", 18), ("3-hop", 1):
        floor = ("#" * 6 + "." * gap).ljust(30, "#")
        (pack / f"{name}.txt").write_text(f"{'.' * 30}\n.P{'.' * 26}F.\n{floor}\n")
    said = grovegym(f"balance pack leaf-leap {pack} --episodes 10 --workers 1")
    assert "Leaving out 2-gulf.txt, no level is a spike" in said
