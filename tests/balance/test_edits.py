"""`balance fix`, a report's best changes, and `compare` on two levels."""

import shlex
from pathlib import Path

import pytest

from grovegym.errors import InputError
from grovegym_agents import balance
from grovegym_agents.balance import Setup

SKY = ("." * 40 + "\n") * 4
EASY = SKY + ".P" + "." * 36 + "F.\n" + "#" * 40 + "\n"
HARD = SKY + ".P" + "." * 36 + "F.\n" + "######..#######..#######..######..######\n"


def write(name, text):
    Path(name).write_bytes(text.encode())
    return name


def win_rate(grovegym, arguments, bot="novice"):
    """By another command, on seeds that `fix` has not seen."""
    line = f"eval --agent {bot} --episodes 300 --seed 777000 --json"
    return grovegym(line, *arguments)["win_rate"]


@pytest.mark.parametrize(("text", "low", "high"), [(HARD, 0.35, 0.75), (EASY, 0.3, 0.7)])
def test_a_few_edits_meet_the_range(grovegym, text, low, high):
    write("level.txt", text)
    line = f"--level level.txt --player novice --win-rate {low}:{high} --out new.txt --effort 0.3"
    result = grovegym(f"balance fix slope-runner {line} --json")
    assert not low <= result["win_rate_before"] <= high
    assert 1 <= len(result["edits"]) <= 3
    assert low - 0.05 <= win_rate(grovegym, result["arguments"]) <= high + 0.05
    assert Path("level.txt").read_text() == text
    changed = sum(a != b for a, b in zip(text, Path("new.txt").read_text(), strict=True))
    assert changed == sum(len(row["cells"]) for row in result["rows"])
    assert Path("new.png").read_bytes().startswith(b"\x89PNG")


def test_a_text_level_keeps_its_alphabet_and_line_ends(grovegym):
    rows = ["-" * 24, "-P" + "-" * 20 + "F-", "X" * 7 + "-" * 9 + "X" * 8]
    write("level.txt", "\r\n".join(rows) + "\r\n")
    options = "slope-runner --level level.txt --piece X=solid --piece=-=air"
    result = grovegym(
        f"balance fix {options} --player scripted --win-rate 1:1 --out new.txt --json"
    )
    assert "add ground" in result["edits"][0]
    new = Path("new.txt").read_bytes().decode()
    assert set(new) == set("-PFX\r\n")
    assert new.count("\r\n") == 3
    assert win_rate(grovegym, result["arguments"], "scripted") == 1


def test_a_tiled_map_is_not_misread_by_the_originals_hints(grovegym):
    write("level.txt", HARD)
    grovegym("level slope-runner --level level.txt --out level.tmx")
    write("rules.toml", "run_speed = 170\n[pieces]\nunused = 'solid'")
    line = "--level level.tmx --rules rules.toml --win-rate 80%:100% --out new.tmj --effort 0.1"
    result = grovegym(f"balance fix slope-runner {line} --json")
    assert grovegym("rules --json", *result["arguments"])["run_speed"] == 170
    assert win_rate(grovegym, result["arguments"], "average") > 0.75


def test_a_level_that_needs_no_edit_is_not_called_changed(grovegym):
    write("level.txt", "P..F\n####\n")
    said = grovegym("balance fix slope-runner --level level.txt --win-rate 0.9:1 --out new.txt")
    assert "unchanged copy" in said
    assert "what changed" not in said


def test_a_range_that_is_out_of_reach_shows_the_nearest(grovegym):
    write("level.txt", "P..F\n####\n")
    line = "balance fix slope-runner --level level.txt --win-rate 0.4:0.6 --out new.txt"
    assert "No edit was found" in grovegym(line, status=1)
    assert not Path("new.txt").exists()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("--win-rate 0.4:0.6 --out level.txt --force", "the command reads this file"),
        ("--win-rate 0.4:0.6 --out mine.txt", "mine.txt exists"),
        ("--win-rate 0.4:0.6 --out art.txt", "art.png exists"),
        ("--win-rate 0.4:0.6 --out new.ldtk", "ends in .txt"),
        ("--win-rate 0.6:0.4 --out new.txt", "expected LOW:HIGH"),
        ("--win-rate 0.4:60 --out new.txt", "expected LOW:HIGH"),
    ],
)
def test_it_refuses_before_it_works(grovegym, more, message):
    files = {"level.txt": HARD, "mine.txt": "notes", "art.png": "a drawing"}
    for name, text in files.items():
        write(name, text)
    assert message in grovegym(f"balance fix slope-runner --level level.txt {more}", status=2)
    assert {name: Path(name).read_text() for name in files} == files


def test_python_cannot_replace_the_original_either():
    setup = Setup.of("slope-runner", level=write("level.txt", HARD))
    with pytest.raises(InputError, match="reads this file"):
        balance.fix(setup, None, (0.8, 1), "./level.txt", force=True)


def test_generated_levels_are_not_edited(grovegym):
    line = "balance fix slope-runner --win-rate 0:1 --out new.txt"
    assert "give --level" in grovegym(line, status=2)


def test_a_report_opens_with_few_findings_and_changes_that_hold(grovegym):
    write("level.txt", HARD)
    result = grovegym("balance report slope-runner --level level.txt --episodes 40 --json")
    assert 1 <= len(result["first_screen"]) <= min(5, len(result["findings"]) - 1)
    assert len(result["best_changes"]) == 3
    best = result["best_changes"][0]
    rows = [list(row) for row in HARD.split()]
    for cell in best["edits"][0]["cells"]:
        rows[cell["row"]][cell["column"]] = cell["now"]
    write("new.txt", "\n".join(map("".join, rows)))
    rate = win_rate(grovegym, ["slope-runner", "--level", "new.txt"], best["bot"])
    assert rate == pytest.approx(best["win_rate"], abs=0.12)
    assert best["change_low"] > 0
    page = Path("report.html").read_text("utf-8")
    assert page[: page.index('id="part-1"')].count("<li ") == len(result["first_screen"]) + 3


def test_a_report_on_a_level_that_cannot_be_won_begins_with_its_mend(grovegym):
    write("level.txt", "." * 24 + "\n.P" + "." * 20 + "F.\n" + "#" * 7 + "." * 4 + "#" * 13)
    text = grovegym("balance report slope-runner --level level.txt --episodes 20")
    findings = [line for line in text.splitlines() if line.startswith(("! ", "- ", "+ "))]
    assert "Change 1 cell, and the solver wins: add ground" in findings[1]
    assert "bot goes from 0% to" in text


def test_compare_takes_two_levels(grovegym):
    write("a.txt", HARD)
    write("b.txt", HARD.replace("######..", "########", 2))
    result = grovegym("balance compare slope-runner a.txt b.txt --agent novice --json")
    assert result["rows"][0]["change_low"] > 0
    assert [cell["column"] for cell in result["cells_that_differ"]] == [6, 7, 15, 16]
    assert "b.txt" in shlex.split(result["rows"][0]["replay_b"])
    same = grovegym("balance compare slope-runner a.txt a.txt --agent novice --json")
    assert (same["rows"][0]["change"], same["rows"][0]["too_few_to_tell"]) == (0, False)
    assert "two levels" in grovegym("balance compare slope-runner a.txt classic", status=2)


def test_few_games_are_too_few_to_tell(grovegym):
    write("a.txt", HARD)
    assert "too few to tell" in grovegym("balance compare slope-runner a.txt a.txt --episodes 5")
    setup = Setup.of("leaf-leap", level={"rows": ["P....F", "##.###"]})
    rows = balance.exploits(setup, 4, effort=0.01).rows
    verdicts = {row["without"]: row["verdict"] for row in rows if "without" in row}
    assert verdicts["coyote time"] == "too few to tell"
    assert "not missed" not in verdicts.values()


def test_compare_plays_two_maps_under_the_rules_as_play_does(grovegym):
    for name, end in (("a.toml", 9), ("b.toml", 5)):
        write(name, f"path = [[0, 1], [{end}, 1]]\nstart_gold = {end}00")
    write("campaign.toml", "start_gold = 50\nwave_count = 1")
    line = "balance compare grove-guard a.toml b.toml --rules campaign.toml --agent random"
    assert list(grovegym(f"{line} --episodes 2 --json")["rules_that_differ"]) == ["path"]
