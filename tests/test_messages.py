"""The wording of refusals: hints for typos, and pydantic's errors in plain words."""

import pytest

from grovegym import InputError
from grovegym.errors import mistyped
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.leaf_leap.rules import LeafLeapRules
from grovegym.platformer.options import PlatformerOptions

RULES = [*LeafLeapRules.model_fields, *GroveGuard.rulebook.model.model_fields, "armour", "gap"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *[("gravty", "gravity"), ("Gravity", "gravity"), ("grvaity", "gravity"), ("gep", "gap")],
        *[("armor", "armour"), ("runspeed", "run_speed"), ("run-speed", "run_speed")],
        *[("wasps_speed", "wasp_speed"), ("starts_gol", "start_gold")],
        *[(word, None) for word in ("dash_speed", "swim_speed", "walk_speed", "min_lives")],
        *[(word, None) for word in ("start_mana", "coin_score", "wall_grip", "wave_delay", "")],
    ],
)
def test_only_a_typo_gets_a_hint(typed, meant):
    assert mistyped(typed, RULES) == meant


def test_any_one_slip_in_a_rule_is_found():
    for name in (rule for rule in RULES if len(rule) > 4):
        for at in range(len(name) - 1):
            left_out, doubled = name[:at] + name[at + 1 :], name[: at + 1] + name[at:]
            swapped = name[:at] + name[at + 1] + name[at] + name[at + 2 :]
            slips = {left_out, doubled, swapped} - {"patsh"}  # one slip from both path and paths
            assert {mistyped(slip, RULES) for slip in slips} == {name}


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"path": [[1, 2, 3]]}, "path.0: has too many items; the most is 2, got [1, 2, 3]"),
        ({"path": [[1]]}, "path.0: has too few items, got [1]"),
        ({"path": "x"}, "path: should be a list in [brackets], got 'x'"),
        ({"width": 2.5}, "width: should be a valid integer, got 2.5"),
        ({"width": "ten"}, "width: should be a valid integer, got 'ten'"),
        ({"hp_growth": "fast"}, "hp_growth: should be a number, got 'fast'"),
        ({"selling": "maybe"}, "selling: should be true or false, got 'maybe'"),
        ({"boss": 3}, "boss: should be text, got 3"),
        (
            {"start_gold": 2 * 10**9},
            "should be less than or equal to 1,000,000,000, got 2000000000",
        ),
        ({"enemies.brute.hp": 0}, "hp: should be greater than or equal to 0.000001, got 0"),
        ({"towers.dart.colour": "red"}, """should be a colour such as "#4fc3f7", got 'red'"""),
        ({"towers.dart.target": 1}, "should be 'first', 'last', 'strongest' or 'closest', got 1"),
        ({"towers.dart": 1}, "towers.dart: should be a table, got 1"),
        ({"wave_bonuses.x": 1}, "wave_bonuses.x: should be a valid integer, got 'x'"),
    ],
)
def test_a_bad_value_is_told_in_plain_words(rules, message):
    with pytest.raises(InputError) as refusal:
        GroveGuard.rulebook.load(rules)
    assert str(refusal.value).endswith(message)


def test_an_option_of_several_types_is_named_without_them():
    with pytest.raises(InputError, match=r"^legend: should be text, got 3$"):
        PlatformerOptions.checked({"legend": 3})
