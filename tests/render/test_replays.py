import json

import pytest

from grovegym.platformer.formats.data import level_data, read_level_data
from grovegym.platformer.layout import Cell, Layout
from grovegym.platformer.text import parse_rows
from grovegym.replay import Replay, save_replay
from render.scenes import IDS, play, started

WAVES = {"waves": {2: [{"enemy": "brute", "count": 2}]}}
CASES = [(name, {}) for name in IDS] + [
    ("LeafLeap", {"difficulty": 9, "frame_skip": 3, "start_level": 70, "rules": {"gravity": 1700}}),
    ("GroveGuard", {"level": "random", "rules": ["maze", WAVES], "barred": "frost"}),
    ("GroveGuardLive", {"level": "spiral", "rules": "extended", "scenario": "no-upgrades"}),
]


@pytest.fixture
def saved(tmp_path):
    """A short run of Grove Guard."""
    path = tmp_path / "run.json"
    save_replay(path, started("GroveGuard"), 0, ["build dart 6 2", "start"])
    return path


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def played_back(path):
    replay = Replay.load(path)
    env = replay.make_env()
    env.reset(seed=replay.seed)
    for action in replay.action_numbers(env.game):
        env.step(action)
    return env


@pytest.mark.parametrize(("name", "options"), CASES)
def test_a_replay_ends_in_the_same_state(tmp_path, name, options):
    env = started(name, 7, **options)
    actions = play(env, 60)
    state = env.get_state()
    save_replay(tmp_path / "run.json", env, 7, actions)
    assert played_back(tmp_path / "run.json").get_state() == state == env.get_state()


def test_a_replay_needs_neither_the_level_file_nor_the_rules_file(tmp_path, level):
    rules, rows = tmp_path / "fast.toml", level("....*.....", ".P....b..F", "##########")
    rules.write_text("run_speed = 300")
    env = started("LeafLeap", level=rows, rules=rules)
    save_replay(tmp_path / "run.json", env, 0, play(env, 30))
    rules.unlink()
    rows.unlink()
    assert played_back(tmp_path / "run.json").describe() == env.describe()
    assert str(tmp_path) not in (tmp_path / "run.json").read_text()


def test_level_data_keeps_markers_that_text_cannot():
    shared = Cell(2, 0)
    layout = Layout(parse_rows(["#..", "###"]).tiles, Cell(0, -1), shared, (shared,), (shared,))
    back = read_level_data(json.loads(json.dumps(level_data(layout))))
    assert (back.start, back.flag, back.gems, back.beetles) == (
        Cell(0, -1),
        shared,
        (shared,),
        (shared,),
    )


def test_replay_says_whether_the_result_is_the_recorded_one(cli, saved):
    status, out, _ = cli("replay", saved, "--check")
    assert (status, out[:11]) == (0, "As recorded")
    edit(saved, actions=[[1, "start"]])
    status, out, _ = cli("replay", saved, "--speed=64")
    assert status == 1
    assert "differs from the recorded one, in lives" in out
    assert json.loads(cli("replay", saved, "--check", "--json")[1])["same"] is False


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 3}, "reads formats 1 to 2, not 3"),
        ({"game": "grove-gaurd"}, "did you mean 'grove-guard'"),
        ({"actions": [[1, "build drat 1 1"]]}, "did you mean 'build dart X Y'"),
        ({"actions": [[10**12, "start"]]}, "the limit is 10,000,000"),
        ({"options": {"render_mode": "human"}}, "render_mode: unknown key"),
        ({"options": {"rules": {"start_gold": -1}}}, "start_gold"),
        (
            {"game": "leaf-leap", "options": {"level": {"rows": ["##"], "gems": [[9, 0]]}}},
            "outside",
        ),
    ],
)
def test_a_bad_replay_is_explained(cli, saved, changes, message):
    edit(saved, **changes)
    status, _, error = cli("replay", saved)
    assert status == 2
    assert error.startswith(f"Error: {saved}: ")
    assert message in error


@pytest.mark.parametrize("text", ["", "{", "[1]", '{"type": "map"}', "[" * 100_000], ids=len)
def test_other_files_are_refused(cli, saved, text):
    saved.write_text(text)
    assert cli("replay", saved)[0] == 2


def test_a_replay_saved_on_windows_reads_the_same(saved):
    before = Replay.load(saved)
    saved.write_bytes(b"\xef\xbb\xbf" + saved.read_bytes().replace(b"\n", b"\r\n"))
    assert Replay.load(saved) == before


def test_watch_with_seed_n_is_episode_n_of_eval(cli, tmp_path):
    game = "leaf-leap", "--agent=random", "--max-steps=40"
    assert cli("eval", *game, "--episodes=3", "--record", tmp_path)[0] == 0
    assert cli("watch", *game, "--seed=2", "--record", tmp_path / "seen.json")[0] == 0
    assert Replay.load(tmp_path / "seen.json") == Replay.load(tmp_path / "2-truncated.json")
