"""Levels on demand."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from grovegym.errors import InputError
from grovegym_agents import balance
from grovegym_agents.balance.kit import Kit, kit_for
from grovegym_agents.balance.result import Overlay
from grovegym_agents.balance.statistics.likeness import likeness, outline_of
from grovegym_agents.balance.tools.drafts import setup_with
from grovegym_agents.balance.tools.generate import _shrunk

RULES = {
    "leaf-leap": "jump_speed = 560\nrun_speed = 240",
    "slope-runner": "run_speed = 80",
    "grove-guard": "wave_count = 4\nhp_growth = 1.5\nwidth = 11\ntowers.dart.cost = 60",
}


@pytest.mark.parametrize("game", RULES)
def test_levels_rise_and_keep_their_rates_under_the_users_rules(grovegym, game):
    Path("mine.toml").write_text(RULES[game])
    line = f"generate {game} --rules mine.toml --player novice --win-rate 20%:80% --count 2"
    easy, hard = grovegym(f"{line} --episodes 100 --out new --json")["levels"]
    assert 0.8 >= easy["win_rate"] >= 0.5 >= hard["win_rate"] >= 0.2
    for level in easy, hard:
        assert Path("new", level["name"]).read_text() == level["text"]
        again = f"eval {game} --rules mine.toml --level new/{level['name']} --agent novice --json"
        same = grovegym(f"{again} --episodes 100 --seed {level['seed']}")
        assert (same["win_rate"], level["verdict"]) == (level["win_rate"], "solved")
    assert Path("new/sheet.png").read_bytes().startswith(b"\x89PNG")
    assert "may hold your edits" in grovegym(f"{line} --out new", status=2)


def test_a_rate_that_cannot_be_met_gives_the_nearest_and_no_level(grovegym):
    line = "generate slope-runner --player hold-right --win-rate 0.9:1 --count 1 --out new --json"
    result = grovegym(line, status=1)
    assert (result["levels"], result["nearest"][0]["win_rate"]) == ([], 0)
    assert [file.name for file in Path("new").iterdir()] == ["sheet.png"]


def test_drafts_hold_the_pieces_allowed_and_no_others_and_differ():
    kit = kit_for(balance.Setup.of("leaf-leap"))

    def contents(seed, pieces):
        level = setup_with(kit.setup, kit.draft_level(seed, 0.5, pieces)).make_env().game.level
        return {{"keys": "keys and doors"}.get(n, n) for n in level.contents() if n != "doors"}

    assert contents(0, []) == set()
    for seed, piece in enumerate(kit.pieces()):
        assert contents(seed, [piece]) == {piece}
    assert contents(7, kit.pieces()) | contents(8, kit.pieces()) == set(kit.pieces())
    outlines = [outline_of(kit.draft_level(seed, 0.5, []).split()) for seed in range(20)]
    assert max(likeness(*pair) for pair in combinations(outlines, 2)) < 0.5


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("leaf-leap", ["extended", {"jump_speed": 100, "spring_speed": 50}]),
        ("leaf-leap", ["extended", {"gravity": 1, "run_speed": 3600}]),
        ("slope-runner", {"run_speed": 5, "jump_speed": 900}),
        ("grove-guard", "wilds"),
        ("grove-guard", ["wilds", "maze"]),
        ("grove-guard", {"width": 2, "height": 3, "path": [[-1, 0], [2, 0]], "wave_count": 1}),
        ("grove-guard", {"width": 40, "height": 12, "waves": {"2": [{"enemy": "brute"}]}}),
    ],
)
def test_drafts_load_under_unusual_rules(game, rules):
    kit = kit_for(balance.Setup.of(game, rules=rules))
    for seed in range(6):
        text = kit.draft_level(seed, seed / 5, list(kit.pieces()))
        assert text == kit.draft_level(seed, seed / 5, list(kit.pieces()))
        env = setup_with(kit.setup, text).make_env()
        env.reset(seed=0)
        assert env.describe()["status"] == "playing"


def test_a_map_holds_its_rules_and_only_the_enemies_allowed():
    kit = kit_for(balance.Setup.of("grove-guard", rules=["wilds", {"boss": ""}]))
    text = kit.draft_level(3, 0.4, ["bat", "slime"])
    Path("map.toml").write_text(text)
    rules = balance.Setup.of("grove-guard", level="map.toml").make_env().game.rules
    assert rules == setup_with(kit.setup, text).make_env().game.rules
    assert {group.enemy for wave in rules.waves.values() for group in wave} == {"bat", "slime"}


def test_a_stored_map_loads():
    level = Path(__file__).parents[1] / "stored" / "levels" / "generated-1.toml"
    rules = balance.Setup.of("grove-guard", level=level).make_env().game.rules
    assert (rules.census(10)["brute"], rules.wave_hp_factors[10]) == (3, 1.36)


def test_a_game_with_no_drafts_says_so():
    setup = balance.Setup.of("slope-runner")
    with pytest.raises(InputError, match="cannot make levels of Slope Runner"):
        Kit(setup, setup.make_env().game).draft_level(0, 0.5, [])


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--win-rate 0.5:200", "expected LOW:HIGH"),
        ("--win-rate half", "expected LOW:HIGH"),
        ("--count 101", "from 1 to 100"),
        ("--allow spkes", "did you mean 'spikes'"),
        ("--level meadow", "leave this option out"),
        ("--player nobody", "no Leaf Leap agent"),
    ],
)
def test_a_bad_request_gets_one_line(grovegym, option, message):
    assert message in grovegym(f"generate leaf-leap {option}", status=2)
    assert not Path("levels").exists()


def test_a_large_picture_is_kept_small_until_the_sheet_is_drawn():
    picture = np.zeros((481, 5000, 3), np.uint8)
    picture[:, 2500:] = 255, 128, 0
    small = _shrunk(Overlay("long", picture)).picture
    assert small.shape == (160, 1666, 3)
    assert small[-1, [0, -1]].tolist() == [[0, 0, 0], [255, 128, 0]]
    assert np.array_equal(_shrunk(Overlay("short", picture[:, -400:])).picture, picture[:, -400:])
