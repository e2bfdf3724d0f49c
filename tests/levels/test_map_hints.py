"""`grovegym level --write-hints`, and loading its file."""

import tomllib

import pytest

from levels.tiled_maps import at, json_map, layer, object_layer, properties, tileset

ODD_WORDS = [
    'a "b" \\',
    "x,y",
    "1,2",
    " pad ",
    "a.b=c",
    "one\n[two]",
    "del\x7f\u2028#",
    "Ünï😀",
    "1",
]


@pytest.fixture
def level(tmp_path):
    names = ["Player", "spike", "floor_spike", "Door", "Door", "tooth"]
    things = [at(column, 2, name=name) for column, name in enumerate(names)]
    things += [at(column % 6, 0, name=name) for column, name in enumerate([*ODD_WORDS, "\ud800"])]
    tiles = [{"id": 0, **properties(collides=True)}]
    ground = layer("Ground", "...... 23.... ...... 111111")
    return json_map(
        tmp_path, ground, object_layer(*things), width=6, tilesets=[tileset(8, tiles=tiles)]
    )


@pytest.fixture
def hints(tmp_path):
    return tmp_path / "hints.toml"


@pytest.fixture
def run(grovegym, level):
    def run(line, *more, status=0):
        return grovegym(f"level leaf-leap {line}", *more, "--level", level, status=status)

    return run


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_every_word_is_listed_and_the_file_changes_nothing(run, hints):
    run("--write-hints", hints)
    text = hints.read_text(encoding="utf-8")
    assert tomllib.loads(text)["pieces"] == {
        **{"Ground": "solid", "collides": "solid", "Player": "start", "Door": "air"},
        **dict.fromkeys(["spike", "floor_spike"], "spikes"),
        **dict.fromkeys(["tooth", "tiles:1", "tiles:2", *ODD_WORDS], "ignore"),
    }
    assert '"collides" = "solid"  # 6\n' in text
    assert "one_way, ladder" in text
    assert run("--json --rules", hints) == run("--json")


def test_an_edit_changes_its_own_word_and_no_other(run, hints):
    run("--write-hints", hints)
    for word, old, new in [
        ("spike", "spikes", "gem"),
        ("tooth", "ignore", "enemy"),
        ("x,y", "ignore", "gem"),
        ("1", "ignore", "ladder"),
        ("tiles:1", "ignore", "solid"),
    ]:
        edit(hints, f'"{word}" = "{old}"', f'"{word}" = "{new}"')
    edit(hints, "# goal_at = [column, row]", "goal_at = [5, 1]")
    assert run("--json --rules", hints)["rows"] == [".*H...", "#....F", "P*^..b", "######"]


def test_the_users_own_words_are_kept(run, hints):
    given = "--piece tooth=wasp --piece spike=ignore --start-at 4,2"
    run(f"{given} --write-hints", hints)
    assert run("--json --rules", hints)["rows"] == run(f"--json {given}")["rows"]


def test_edits_are_never_overwritten(run, hints):
    run("--write-hints", hints), run("--write-hints", hints)
    edit(hints, '"tooth" = "ignore"', '"tooth" = "beetle"')
    edited = hints.read_bytes()
    assert "may hold your edits" in run("--write-hints", hints, status=2)
    run("--force --rules", hints, "--write-hints", hints, status=2)
    assert hints.read_bytes() == edited


def test_a_map_that_does_not_load_can_be_corrected(tmp_path, grovegym, hints):
    layers = layer("One", ".... 1111"), layer("Two", "1... ....")
    level = (
        "level leaf-leap --json --level",
        json_map(tmp_path, *layers, height=2, tilesets=[tileset(8)]),
    )
    assert "unclear which layer" in grovegym("level leaf-leap --level", level[1], status=2)
    grovegym(*level, "--write-hints", hints)
    edit(hints, '"One" = "ignore"', '"One" = "solid"')
    assert grovegym(*level, "--rules", hints)["rows"] == ["....", "####"]


def test_text_lists_its_characters(tmp_path, grovegym, hints):
    (path := tmp_path / "level.txt").write_text('P," \nXX#X\n')
    grovegym("level leaf-leap --level", path, "--write-hints", hints)
    edit(hints, '"X" = "ignore"  # 3, unknown', '"X" = "solid"')
    assert grovegym("level leaf-leap --json --level", path, "--rules", hints)["rows"][1] == "####"
