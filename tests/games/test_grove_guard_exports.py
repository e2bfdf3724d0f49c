"""Grove Guard's rules as JavaScript, JSON and a sheet of waves."""

import json
import shutil
import subprocess
from itertools import combinations

import pytest

from defence_scenes import ONE_SHOT, TARGET
from grovegym.rules_text import rules_in_format
from playing import started
from random_defences import PATHS, PLOTS, random_rules

# The parts of the tutorial's page that the export builds on, with its shop for either screen.
PAGE = """
const listeners = [], window = { addEventListener: (_, listener) => listeners.push(listener) };
EXPORT
let H = 640, buttons = [], selected = 0, state = "playing", wide = true;
function resize() {
  buttons = [0, 1, 2, "wave", "speed"].map((id, i) => ({ id, x: 610, y: 44 + 84 * i, w: 208 }));
  if (!wide) buttons = [{ x: 8, y: 434 }, { x: 263, w: 119 }];
}
const layouts = [true, false].map((each) => ((wide = each), resize(), buttons));
const chosen = [2, 5, 9].map((digit) => {
  for (const listener of listeners) listener({ code: `Digit${digit}`, stopImmediatePropagation() {} });
  return selected;
});
const branches = typeof BRANCHES === "undefined" ? [] : BRANCHES;
const other = typeof OTHER_RULES === "undefined" ? {} : OTHER_RULES;
const wave = waveList(1);
console.log(JSON.stringify({ TOWERS, ENEMIES, PATH, branches, other, wave, layouts, chosen }));
"""  # noqa: E501


def game_of(rules):
    return started("GroveGuard", rules=rules).game


def in_node(rules):
    if not shutil.which("node"):
        pytest.skip("needs node")
    script = rules_in_format(game_of(rules), "js")
    assert "</" not in script
    page = PAGE.replace("EXPORT", script)
    done = subprocess.run(["node", "-"], input=page, capture_output=True, text=True, check=True)
    return json.loads(done.stdout), script


def own(towers, enemies=("goblin",), **rules):
    kinds = {"towers": towers, "enemies": {name: TARGET | {"every": 1} for name in enemies}}
    return [{"preset": "empty", **kinds}, rules]


@pytest.mark.parametrize(("count", "chosen"), [(1, [0, 0, 0]), (5, [1, 4, 4]), (64, [1, 4, 8])])
def test_the_shop_has_a_button_and_a_key_for_each_tower(count, chosen):
    page, _ = in_node(own({f"t{n}": ONE_SHOT for n in range(count)}))
    assert [tower["name"] for tower in page["TOWERS"]] == [f"T{n}" for n in range(count)]
    assert page["chosen"] == chosen
    for buttons, (left, right) in zip(page["layouts"], [(610, 818), (8, 382)], strict=True):
        assert [button["id"] for button in buttons] == [*range(count), "wave", "speed"]
        for at in buttons:
            assert left <= at["x"] < at["x"] + at["w"] < right + 1
            assert at["y"] + 5 < at["y"] + at["h"] < 640
        for one, two in combinations(buttons, 2):
            assert one["x"] + one["w"] < two["x"] or one["y"] + one["h"] < two["y"]


def test_kinds_that_are_removed_or_never_used_are_left_out():
    towers = {"dart": False, "cannon": {"buildable": False}, "frost": {"branches": ["hail"]}}
    towers["hail"] = ONE_SHOT | {"buildable": False}
    page, script = in_node({"towers": towers, "enemies": {"scout": False}, "wave_count": 4})
    assert [(at["name"], at["branches"]) for at in page["TOWERS"]] == [("Frost", ["Hail"])]
    assert [at["name"] for at in page["branches"]] == ["Hail"]
    assert list(page["ENEMIES"]) == ["runner"]
    assert not any(name in script.lower() for name in ("dart", "cannon", "scout", "brute"))


def test_values_that_the_tutorial_has_no_code_for_are_kept_and_listed():
    gun = {"stun": 1, "min_range": 2, "slow": 1, "slow_factor": 0.2, "damage_type": "fire"}
    gun |= {"poison": 4, "upgrades": [{"cost": 5, "stun": 2}]}
    hide = {"armour": 2, "immune_to_stun": True, "damage_taken": {"fire": 0.5}}
    groups = [{"enemy": "goblin", "count": 2, "gap": 2}, {"enemy": "wolf", "at": 1, "path": 2}]
    board = {"width": 7, "height": 6, "paths": PATHS, "plots": PLOTS, "selling": True}
    rules = own({"mage": ONE_SHOT | gun}, ["goblin", "wolf"], **board, waves={1: groups})
    page, script = in_node([*rules, {"enemies": {"wolf": hide}}])
    assert page["TOWERS"][0].items() >= (gun | {"poison_time": 3}).items()
    assert page["ENEMIES"]["wolf"].items() >= hide.items()
    assert page["wave"] == ["goblin", "wolf", "goblin"]
    assert [page["PATH"], page["other"]["paths"], page["other"]["plots"]] == [
        PATHS[0],
        PATHS,
        PLOTS,
    ]
    assert page["other"]["selling"]
    assert page["other"]["waves"]["1"][1].items() >= groups[1].items()
    listed = [row[5:].partition(":")[0] for row in script.splitlines() if row.startswith("// - ")]
    keys = [f"towers.mage.{key}" for key in gun if key != "slow"]
    keys += [*(f"enemies.wolf.{key}" for key in hide), "waves.1.1.at", "waves.1.1.path"]
    assert set(listed) >= {*keys, "paths", "plots"}


def test_names_stay_text(tmp_path):
    names = ["__proto__", "</script><!--", 'a"b`${c}\\', "=1+1", "żółw */"]
    rules = own({name: ONE_SHOT | {"damage_type": name} for name in names}, names, wave_count=1)
    rules.append({"enemies": {"=1+1": {"damage_taken": dict.fromkeys(names, 2)}}})
    page, _ = in_node(rules)
    assert [tower["damage_type"] for tower in page["TOWERS"]] == list(page["ENEMIES"]) == names
    assert list(page["ENEMIES"]["=1+1"]["damage_taken"]) == page["wave"][:5] == names
    assert_loads_again(rules, tmp_path)


def assert_loads_again(rules, folder):
    game = game_of(rules)
    for form in ("json", "csv"):
        (file := folder / f"rules.{form}").write_text(rules_in_format(game, form), "utf-8")
        again = game_of([*rules, file] if form == "csv" else file)
        assert again.fingerprint == game.fingerprint
        assert again.action_names == game.action_names


@pytest.mark.parametrize("seed", range(12))
def test_json_and_a_sheet_load_again_with_every_mechanic(tmp_path, seed):
    boss = {"wave_count": 2, "boss": "moth"} if seed % 2 else {}
    assert_loads_again([random_rules(seed) | boss], tmp_path)


@pytest.mark.parametrize("game", ["grove-guard", "leaf-leap", "slope-runner"])
def test_javascript_points_to_the_whole_game(grovegym, game):
    assert "// `grovegym web` writes the whole game" in grovegym(f"rules {game} --format js")
