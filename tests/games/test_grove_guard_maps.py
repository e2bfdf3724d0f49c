"""Several paths, plots and groups that overlap, against results worked out by hand."""

import numpy as np
import pytest

from defence_scenes import after, scene
from grovegym import InputError
from grovegym.games.grove_guard.rules.board_checks import check_board
from grovegym.level_files import export_level
from grovegym.rules_text import rules_in_format
from playing import command, started

LONG, SHORT = [[-1, 2], [12, 2]], [[5, -1], [5, 5]]  # 13 and 6 cells; they cross
TWO = {"paths": [LONG, SHORT]}
BOARD = {"width": 12, "height": 5}
PLOTS = [[1, 1], [7, 3]]


def entering(env, ticks):
    """The tick, kind and path of each enemy that enters."""
    command(env, "start")
    seen = []
    for tick in range(ticks):
        command(env, "wait")
        seen += [(tick, e["kind"], e["path"]) for e in env.describe()["enemies"][len(seen) :]]
    return seen


def planes(env):
    features, rules = env.step(env.parse_action("sell 0 0"))[0], env.game.rules
    return features[env.game.first_plane_at :].reshape(-1, rules.height, rules.width)


def test_enemies_take_the_paths_in_turn_unless_their_group_names_one():
    wave = [{"enemy": "x", "count": 3}, {"enemy": "x", "count": 2, "path": 1}, {"enemy": "x"}]
    env = scene(enemies=[{"gap": 0}], wave=wave, **TWO)
    assert [path for *_, path in entering(env, 6)] == [1, 2, 1, 1, 1, 2]


@pytest.mark.parametrize("rules", [{}, {"maze": True}, {"enemies.x.flying": True}])
def test_each_goes_from_its_own_entrance_to_its_own_exit(rules):
    wave = [{"enemy": "x", "at": 0, "path": path} for path in (1, 2)]
    env = scene(wave=wave, **TWO, **rules)
    assert after(env, 200, "start", key="x") == [1, 5]
    assert after(env, 0, key="y") == [2, 1]
    assert after(env, 402, key="path") == [1]
    assert env.describe()["lives"] == 19


@pytest.mark.parametrize("maze", [False, True])
@pytest.mark.parametrize(("target", "left"), [("first", [100, 90]), ("last", [90, 100])])
def test_first_is_the_least_way_left(maze, target, left):
    env = scene([{"target": target}], wave=[{"enemy": "x", "count": 2, "gap": 3}], maze=maze, **TWO)
    after(env, 200, "start")  # one has walked 2 of 13, and the other 0.2 of 6
    assert after(env, 1, "build a 0 0") == left


def test_children_keep_to_their_parents_path():
    parent = {"hp": 1, "flying": True, "splits_into": "y", "split_count": 1}
    env = scene([{}], [parent, {}], [{"enemy": "x", "path": 2}], **TWO)
    after(env, 299, "start")  # it dies on the crossing
    assert after(env, 101, "build a 0 0", key="y") == [3]


def test_a_maze_keeps_every_path_open():
    env = scene([{}], maze=True, **TWO)
    assert command(env, "build a 5 0") == "a tower there would seal the exit"
    assert command(env, "build a 11 2") == "a tower there would seal the exit"
    assert command(env, "build a 5 2") is None
    assert [route.length for route in env.batch.world(0).routes] == [15, 8]


def test_the_features_show_every_path_and_how_much_of_the_wave_takes_it():
    wave = [{"enemy": "x", "count": 3, "path": 1}, {"enemy": "x", "path": 2}]
    env = scene(wave=wave, **TWO)
    route, ground = planes(env)[:2]
    assert env.observation_space == scene().observation_space
    assert [route[2, 11], route[4, 5], route[2, 5]] == pytest.approx(
        1 - np.array([1, 1, 3]) * 0.75 / 13
    )
    assert [ground[2, 0], ground[0, 5], ground[2, 5], ground[0, 0]] == [-0.375, -0.125, -0.5, 1]


def test_groups_overlap_and_one_without_a_time_follows_the_one_above():
    wave = [
        {"enemy": "x", "count": 3, "gap": 1},
        {"enemy": "y", "count": 2, "gap": 0.5, "at": 0.5},
        {"enemy": "z", "delay": 0.1},
    ]
    env = scene(enemies=[{}, {}, {}], wave=wave)
    half = env.game.rules.entries(1)[3].tick - 30  # the tutorial's timers may take a tick more
    assert half in (30, 31)
    ticks = {(tick, kind) for tick, kind, _ in entering(env, 130)}
    assert ticks == {
        (0, "x"),
        (60, "x"),
        (120, "x"),
        (30, "y"),
        (30 + half, "y"),
        (36 + 2 * half, "z"),
    }


def test_the_boss_waits_for_every_group():
    wave = [{"enemy": "x", "count": 2, "gap": 1}, {"enemy": "x", "at": 0, "gap": 0}]
    env = scene(enemies=[{}, {}], wave=wave, boss="y", wave_count=1)
    assert entering(env, 130) == [(0, "x", 1), (0, "x", 1), (60, "x", 1), (120, "y", 1)]


def test_the_features_show_an_overlap_in_the_same_space():
    def feature(**second):
        env = scene(wave=[{"enemy": "x", "gap": 1}, {"enemy": "x"} | second])
        return env.reset(seed=0)[0][4]

    assert [feature(), feature(at=0), feature(at=3)] == [0, 1, -0.5]


def test_a_sheet_has_at_and_path(tmp_path):
    sheet = "Wave;Enemy;Count;At (ms);Path\n1;runner;3;;\n1;scout;2;1500;Path 2\n2;brute;1;0;1\n"
    (tmp_path / "waves.csv").write_text(sheet)
    waves = started("GroveGuard", rules=[BOARD, TWO, tmp_path / "waves.csv"]).game.rules.waves
    assert [(g.at, g.path) for g in waves[1] + waves[2]] == [(None, None), (1.5, 2), (0, 1)]
    with pytest.raises(InputError, match=r"row 3, column E \(Path\): there is no path 2; .* only"):
        started("GroveGuard", rules=tmp_path / "waves.csv")


@pytest.mark.parametrize("form", ["toml", "json", "csv"])
def test_an_export_sends_the_same_enemies(form, tmp_path):
    wave = [{"enemy": "runner", "count": 9}, {"enemy": "scout", "at": 0.5, "path": 2}]
    base = ["extended", BOARD, TWO, {"plots": PLOTS}]
    game = started("GroveGuard", rules=[*base, {"waves": {10: wave}}]).game
    (file := tmp_path / f"all.{form}").write_text(rules_in_format(game, form), "utf-8")
    again = started("GroveGuard", rules=[*base, file] if form == "csv" else file).game
    assert again.fingerprint == game.fingerprint


@pytest.mark.parametrize("maze", [False, True])
def test_only_plots_can_be_built_on(maze):
    env = scene([{}], plots=PLOTS, maze=maze)
    allowed = {env.game.action_names[n] for n in np.flatnonzero(env.action_masks())}
    assert {words for words in allowed if "build a" in words} == {"build a 1 1", "build a 7 3"}
    assert command(env, "build a 2 1") == "towers go on plots, and that cell is not one"
    assert np.argwhere(planes(env)[1].T == 1).tolist() == env.describe()["plots"] == PLOTS
    assert after(env, 1, "build a 1 1", "start") == [90]
    assert env.batch.world(0).state.route_length == 13


@pytest.mark.parametrize("maze", [False, True])
@pytest.mark.parametrize("count", [2, 5, 16])
def test_a_random_map_has_as_many_paths_and_plots(count, maze):
    rules = {"paths": [LONG] * count, "plots": PLOTS, "maze": maze, "width": 8, "height": 7}
    env, ends = started("GroveGuard", rules=rules, level="random"), 0
    for seed in range(60):
        env.reset(seed=seed)
        now = env.describe()
        paths, rocks, plots = (
            [[tuple(at) for at in path] for path in now["paths"]],
            *([tuple(at) for at in now[key]] for key in ("blocked", "plots")),
        )
        check_board(8, 7, (), rocks, maze, paths, plots)
        assert (len(paths), len(plots)) == (count, 2)
        assert not {path[0] for path in paths} & {path[-1] for path in paths}
        ends += paths[0][0] != paths[1][0]
    assert ends > 55


@pytest.mark.parametrize("maze", [False, True])
@pytest.mark.parametrize("level", [None, "random"])
def test_rows_and_an_exported_level_give_the_same_map(level, maze, tmp_path):
    def seen(env):
        return [env.describe()[key] for key in ("paths", "plots", "blocked")]

    rules = {"paths": [LONG, SHORT], "plots": PLOTS, "width": 12, "height": 6, "maze": maze}
    env = started("GroveGuard", 3, rules=rules, level=level)
    export_level(env.game, env.batch.memory[0], tmp_path / "map.toml")
    assert seen(started("GroveGuard", level=tmp_path / "map.toml")) == seen(env)
    other = started("GroveGuard", rules={"width": 12, "height": 6, "maze": maze, "path": LONG})
    other.reset(options={"level": env.get_level()})
    assert seen(other) == seen(env)
    other.reset(options={"level": {"rows": ["S##########E", *["." * 12] * 5]}})
    assert seen(other) == [[[[-1, 0], [12, 0]]], [], []]


@pytest.mark.parametrize(
    ("rows", "paths"),
    [
        ("..S.. P.#.. S###E ..#.. ..E..", [[[2, -1], [2, 5]], [[-1, 2], [5, 2]]]),
        (
            "S##.. P.#.. ..##E ..#.. S##..",
            [[[-1, y], [2, y], [2, 2], [5, 2]] for y in (0, 4)],
        ),
        ("..E.. P.#.. S##.. ..#.. ..E..", [[[-1, 2], [2, 2], [2, y]] for y in (-1, 5)]),
    ],
)
def test_rows_may_cross_join_and_fork(rows, paths):
    env = started("GroveGuard")
    env.reset(options={"level": {"rows": rows.split()}})
    assert (env.describe()["paths"], env.describe()["plots"]) == (paths, [[0, 1]])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("S###E ..#.. S###E", 'give their corners as "paths"'),
        ("S###E S###E", 'row 1, column 1: .* give their corners as "paths"'),
        ("S###E ..... S#.#E", "row 3, column 1: this piece of path is not on a way"),
    ],
)
def test_rows_that_do_not_tell_the_paths_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        started("GroveGuard").reset(options={"level": {"rows": rows.split()}})


def test_path_and_paths_replace_each_other():
    assert started("GroveGuard", rules=[BOARD, TWO, {"path": SHORT}]).describe()["paths"] == [SHORT]
    one, other = (
        started("GroveGuard", rules=[BOARD, r]) for r in ({"path": LONG}, {"paths": [LONG]})
    )
    assert one.game.spec.portable() == other.game.spec.portable()


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (
            {"paths": [LONG, [[0, 0], [3, 3]]]},
            r"paths: path 2: the stretch from \[0, 0\] .* slanted",
        ),
        ({"paths": [LONG, [[0, 0]]]}, "paths: path 2: needs at least two points"),
        ({"paths": [LONG, [[0, 0], [0, 30]]]}, r"paths: path 2: \[0, 30\] is more than 2 cells"),
        ({"paths": LONG}, r"paths: this is one path, so call it `path`"),
        ({"paths": [LONG] * 17}, "paths: has too many items; the most is 16"),
        ({"path": [[0, 0], [3, 0]]}, "paths: this takes the place of path"),
        ({"blocked": [[5, 0]]}, r"blocked: \[5, 0\] is on path 2"),
        ({"blocked": [[5, 0]], "maze": True}, "blocked: these rocks seal the exit of path 2"),
        ({"plots": [[5, 0]]}, r"plots: \[5, 0\] is on path 2"),
        ({"plots": [[12, 0]]}, r"plots: \[12, 0\] is outside the 12 × 5 board"),
        ({"plots": PLOTS, "blocked": PLOTS}, r"plots: \[1, 1\] is blocked by a rock"),
        ({"waves.1.0.path": 3}, "waves.1.0.path: there is no path 3; the map has paths 1 to 2"),
        ({"waves.1.0.path": 0}, "waves.1.0.path: should be greater than or equal to 1"),
        ({"waves.1.0.at": -1}, "waves.1.0.at: should be greater"),
    ],
)
def test_a_bad_map_is_refused_by_name(rules, message):
    with pytest.raises(InputError, match=message):
        started("GroveGuard", rules=BOARD | TWO | rules)
