"""Games with only the designer's own towers and enemies."""

import pytest

from defence_scenes import ONE_SHOT, TARGET
from grovegym import InputError
from grovegym.rules_text import rules_in_format
from playing import command, started

OWN = {
    "preset": "empty",
    "towers": {"archer": ONE_SHOT, "cannon": ONE_SHOT},
    "enemies": {"goblin": TARGET | {"every": 1}},
}


def test_a_removed_kind_has_no_actions_and_no_features():
    game = started("GroveGuard", rules={"towers.dart": False, "enemies.scout": False}).game
    assert (len(game.action_names), game.feature_count) == (401 - 100, 520 - 101 - 4)
    assert game.harm_causes == ("runner", "brute")
    assert {name for name, _ in game.rules.wave(3)} == {"runner"}


def test_a_kind_with_a_removed_ones_name_starts_anew_in_its_own_place():
    rules = started("GroveGuard", rules=OWN).game.rules
    assert (list(rules.towers), list(rules.enemies)) == (["archer", "cannon"], ["goblin"])
    assert (rules.towers["cannon"].splash, rules.start_gold) == (0, 120)


@pytest.mark.parametrize("rules", [OWN, {"towers.cannon": False}, {"enemies.brute": False}])
def test_removed_kinds_stay_removed_in_every_stored_form(rules, tmp_path, grovegym):
    game = started("GroveGuard", rules=rules).game
    assert started("GroveGuard", **game.spec.portable()).game.fingerprint == game.fingerprint
    for form in ("toml", "json"):
        (file := tmp_path / f"all.{form}").write_text(rules_in_format(game, form), "utf-8")
        assert started("GroveGuard", rules=file).game.fingerprint == game.fingerprint
        printed = grovegym(f"rules grove-guard --rules {file} --json")
        assert started("GroveGuard", rules=printed).game.fingerprint == game.fingerprint


def test_a_level_can_be_chosen_again_under_rules_that_remove_one_of_its_kinds():
    env = started("GroveGuard", level="ruins", rules={"towers.thorn": False})
    env.reset(options={"level": env.get_level()})
    assert "thorn" not in env.game.rules.towers


def test_a_branch_and_a_boss_go_with_their_kind():
    removed = {"towers.sniper": False, "enemies.hive": False}
    rules = started("GroveGuard", rules=["wilds", removed]).game.rules
    assert (rules.towers["dart"].branches, rules.boss) == (("gatling",), "")


def test_only_what_can_be_built_or_sent_is_shown():
    edits = {"towers.dart.buildable": False, "wave_count": 3, "boss": ""}
    game = started("GroveGuard", rules=["wilds", edits]).game
    assert game.rules.shown_towers == ["cannon", "frost", "thorn", "storm", "hawk", "totem"]
    assert game.rules.shown_enemies == ["runner", "scout", "slime", "droplet"]
    assert game.feature_count == started("GroveGuard", rules="wilds").game.feature_count


def test_64_kinds_of_each():
    towers = {f"t{n}": ONE_SHOT | {"upgrades": []} for n in range(64)}
    towers["t0"] |= {"branches": ["t63"]}
    enemies = {f"e{n}": TARGET | {"every": 1, "hp": 1} for n in range(64)}
    rules = OWN | {"towers": towers, "enemies": enemies, "wave_size": 62, "start_lives": 99}
    env = started("GroveGuard", rules=rules)
    assert command(env, "build t0 0 0", "build t62 0 0") == "that cell already has a tower"
    assert command(env, "build t63 0 0", "start") is None
    assert (env.describe()["towers"][0]["kind"], env.describe()["lives"]) == ("t63", 99 - 63)
    for kinds in (env.game.rules.towers, env.game.rules.enemies):
        assert len({kind.colour for kind in kinds.values()}) == 64
    with pytest.raises(InputError, match="towers: has too many items; the most is 64"):
        started("GroveGuard", rules=[rules, {"towers.more": ONE_SHOT}])


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("empty", r"towers: there are none; add one, as in \[towers.archer\]"),
        (OWN | {"enemies": {}}, "enemies: there are none"),
        (OWN | {"enemies": {"goblin": TARGET}}, "give one `every = 1`"),
        ({"towers.drat": False}, "towers.drat: there is no such tower to remove; .* 'dart'"),
        ({"towers.dart": True}, "towers.dart: should be a table"),
        (
            ["wilds", {"enemies.droplet": False}],
            "slime.splits_into: the enemy 'droplet' is removed",
        ),
        (OWN | {"boss": "brute"}, "boss: the enemy 'brute' is removed, by preset = \"empty\""),
        ({"towers.dart": False, "towers.frost.branches": ["dart"]}, "the tower 'dart' is removed"),
    ],
)
def test_what_cannot_be_played_is_refused_by_name(rules, message):
    with pytest.raises(InputError, match=message):
        started("GroveGuard", rules=rules)


def test_the_darts_scenario_needs_darts():
    with pytest.raises(InputError, match="darts-only needs the dart"):
        started("GroveGuard", rules=OWN, scenario="darts-only")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"waves": {"1": [{"enemy": "goblin", "count": 2}]}}, "wave 2 of 10 is not written"),
        ({"waves": [[{"enemy": "goblin", "count": 2}]]}, "waves: should be by number"),
        ({"path": [[[-1, 1], [10, 1]], [[-1, 3], [10, 3]]]}, "call it `paths`"),
        ({"paths": [[-1, 1], [10, 1]]}, "call it `path`"),
    ],
)
def test_a_beginners_mistake_is_told_with_the_right_form(change, message):
    with pytest.raises(InputError, match=message):
        started("GroveGuard", rules=OWN | {"enemies": {"goblin": TARGET}} | change)


def test_a_slip_in_the_file_that_a_map_builds_on_gets_a_note(tmp_path, caplog):
    (tmp_path / "base.toml").write_text("towers.dart.slow_factor = 0.3\nsell_refund = 0.1")
    (tmp_path / "map.toml").write_text('preset = "base.toml"\npath = [[-1, 1], [10, 1]]')
    with caplog.at_level("INFO", "grovegym"):
        started("GroveGuard", level=tmp_path / "map.toml")
    (note,) = {text for text in caplog.messages if text.startswith("Note")}
    assert note.endswith("no effect from towers.dart.slow_factor, as towers.dart.slow is 0.")


def test_a_game_in_which_nothing_can_be_built_can_be_shown():
    rules = OWN | {"towers": {"archer": ONE_SHOT | {"buildable": False}}}
    assert started("GroveGuard", rules=rules, render_mode="rgb_array").render().any()
