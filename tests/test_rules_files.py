import pickle
import tomllib

import pytest

from grovegym import InputError
from grovegym.registry import GAMES
from grovegym.rulebook import parse_assignment
from grovegym.rules_text import format_rules
from playing import CASES, started

SHIPPED = [
    (entry.env_id.removeprefix("grovegym/").rpartition("-")[0], {"rules": preset})
    for entry in GAMES.values()
    for preset in entry.load().rulebook.presets.names()
    if preset != "empty"  # only a base for other rules
] + [("GroveGuard", {"level": level}) for level in GAMES["grove-guard"].load().levels.names()]
ODD_NAME = {"towers": {'Sun "Ray".é': {"cost": 1, "range": 1, "rate": 1, "damage": 1}}}


@pytest.fixture
def load(tmp_path):
    def rules_from(content, name="rules.toml"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return started("GroveGuard", rules=path).game.rules

    return rules_from


@pytest.mark.parametrize(("name", "options"), [*SHIPPED, ("GroveGuard", {"rules": ODD_NAME})])
def test_printed_rules_load_again_unchanged(name, options, tmp_path):
    game = started(name, **options).game
    text = format_rules(game.rules, game.title)
    (tmp_path / "printed.toml").write_text(text, encoding="utf-8")
    again = started(name, rules=tmp_path / "printed.toml").game
    assert (again.rules, again.fingerprint) == (game.rules, game.fingerprint)
    assert tomllib.loads(text)["format"] == 1
    assert text.count("#") > len(type(game.rules).model_fields)


def test_later_rules_win_and_tables_merge_key_by_key():
    layers = [{"start_lives": 7, "start_gold": 1}, parse_assignment("start_gold = 2")]
    layers.append(parse_assignment("enemies.brute.armour=2"))
    rules = started("GroveGuard", level="meadow", rules=layers).game.rules
    assert (rules.wave_count, rules.start_lives, rules.start_gold) == (6, 7, 2)
    assert (rules.enemies["brute"].armour, rules.enemies["brute"].hp) == (2, 75)


def test_rules_that_were_read_load_the_same_after_their_files_have_gone(tmp_path):
    texts = {
        "map.toml": 'preset = "extended"\nstart_gold = 7\nwaves = "first.csv"\nwave_count = 9',
        "mine.toml": 'path = [[-1, 1], [10, 1]]\nwaves = "second.csv"',
        "first.csv": "wave,enemy,count\n1,scout,2",
        "second.csv": "wave,enemy,count\n2,brute,3",
        "third.csv": "wave,enemy,count\n3,ogre,4",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    book, own = GAMES["grove-guard"].load().rulebook, {"waves.4": [{"enemy": "scout"}]}
    third = parse_assignment(f"waves={tmp_path / 'third.csv'}")
    given = [tmp_path / "mine.toml", None, "classic", "extended", third, own]
    expected = book.load(given, tmp_path / "map.toml")
    layers, (level,) = book.read(given), book.read(tmp_path / "map.toml")
    own["waves.4"].clear()
    for name in texts:
        (tmp_path / name).unlink()
    assert book.read(layers) == layers == pickle.loads(pickle.dumps(layers))
    assert book.load(layers, level) == expected
    assert [len(expected.wave(number)) for number in (1, 2, 3, 4)] == [2, 3, 4, 1]


def test_naming_the_classic_preset_keeps_a_levels_own_rules():
    assert started("GroveGuard", level="meadow", rules="classic").game.rules.start_gold == 200


def test_files_as_people_save_them(load):
    clean = load("start_gold = 99\n[towers.dart]\ncost = 5\n")
    assert load("\ufeffstart_gold = 99 \r\n\r\n[towers.dart]\r\ncost = 5.0", "RULES.TOML") == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("start_glod = 1", "start_glod: unknown key; did you mean 'start_gold'"),
        ("[towers.dart]\ncots = 1", "towers.dart.cots: unknown key; did you mean 'cost'"),
        ("[towers.drat]\ncost = 1", "towers.drat.range: .* did you mean towers.dart"),
        ("hp_growth = nan", "hp_growth: should be a finite number"),
        ("hp_growth = inf", "hp_growth: should be a finite number"),
        ("start_gold = 1.5", "start_gold: should be a valid integer"),
        ("start_gold = true", "start_gold: cannot be true"),
        ("towers = 3", "towers: should be a table"),
        ("hp_growth = 1,4", "not valid TOML: .*line 1"),
        ("start_gold = " + "9" * 5000, "not valid TOML"),
        ("a" + ".a" * 1500 + " = 1", "nested too deeply|not valid TOML"),
        ("format = 2", "reads format 1, not 2"),
        ("a = 1".encode("utf-16"), "not UTF-8"),
        ("#" * 2**21, "larger than the limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_named_with_the_key_and_the_cause(load, content, message):
    with pytest.raises(InputError, match=f"^[^\n]*rules.toml: .*(?:{message})[^\n]*$"):
        load(content)


def test_the_error_names_the_source_at_fault():
    with pytest.raises(InputError, match=r"^--set: start_lives"):
        started("GroveGuard", rules=[parse_assignment("start_lives=0"), "extended"])


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("LeafLeap", {"rules": {"max_fall_speed": 4000}}, "max_fall_speed: should be less"),
        ("SlopeRunner", {"rules": {"run_speed": 2000}}, "run_speed: should be less"),
        ("LeafLeap", {"frame_skp": 2}, "did you mean 'frame_skip'"),
        ("LeafLeap", {"frame_skip": 0}, "frame_skip: should be greater"),
        ("LeafLeap", {"difficulty": (5, 1)}, "difficulty: the low end"),
        ("LeafLeap", {"difficulty": 101}, "difficulty: .* 1 to 100"),
        ("LeafLeap", {"reward": "dense"}, "reward: .*choose from gentle, shaped, sparse, score"),
        ("LeafLeap", {"level": "missing.txt"}, "missing.txt: No such file"),
        ("LeafLeap", {"layer": "ground"}, "only when level is a Tiled map"),
        ("GroveGuard", {"rules": "extnded"}, "did you mean 'extended'"),
        ("GroveGuard", {"level": "randon"}, "did you mean 'random'"),
        ("GroveGuard", {"rules": 3}, "rules: expected a preset"),
        ("GroveGuard", {"barred": ["canon"]}, "did you mean 'cannon'"),
    ],
)
def test_bad_options(name, options, message):
    with pytest.raises(InputError, match=message):
        started(name, **options)


def test_a_chosen_map_is_played_whole_under_rules_that_hold_another(tmp_path):
    spiral = started("GroveGuard", level="spiral").describe()
    both = started("GroveGuard", level="spiral", rules=CASES / "sniper.toml")
    assert [both.describe()[key] for key in ("path", "blocked")] == [spiral["path"], []]
    assert (both.game.rules.width, "sniper" in both.game.rules.towers) == (12, True)
    (tmp_path / "half.toml").write_text("width = 14")
    with pytest.raises(InputError, match=r"half.toml: width: this would change the chosen level"):
        started("GroveGuard", level="spiral", rules=tmp_path / "half.toml")
    wider = started("GroveGuard", level="spiral", rules=parse_assignment("width=14"))
    assert wider.game.rules.width == 14


def test_a_maps_own_preset_lies_under_it_even_if_it_is_named_again():
    alone, named = (started("GroveGuard", level="thicket", rules=r) for r in (None, "wilds"))
    assert alone.game.rules == named.game.rules
    assert (alone.game.rules.wave_count, alone.game.rules.boss) == (10, "hive")


def test_options_given_to_reset_are_refused_rather_than_dropped():
    with pytest.raises(InputError, match="no option 'difficulty'"):
        started("LeafLeap").reset(options={"difficulty": 3})


@pytest.mark.parametrize("choice", ["grove-guard --rules wilds", "leaf-leap --set gravity=1500"])
def test_rules_written_as_json_load_again(choice, grovegym, tmp_path):
    written = grovegym(f"rules {choice} --format json")
    (tmp_path / "mine.json").write_text(written)
    game = choice.split()[0]
    assert grovegym(f"rules {game} --format json --rules", tmp_path / "mine.json") == written
