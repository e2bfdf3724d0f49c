import json

import numpy as np
import pytest

from grovegym.errors import InputError
from grovegym_agents import load
from grovegym_agents.evaluation import play_episode
from grovegym_agents.platformer.solver import planner, search
from grovegym_agents.platformer.solver.jumps import measure_jumps
from grovegym_cli.main import main
from levels.tiled_maps import chunk, chunked_layer, json_map, tileset
from playing import CASES
from search.platformer_levels import (
    BOTH,
    CAMPAIGN,
    LEAF_LEAP,
    SLOPE_RUNNER,
    pit,
    replay,
    solve,
    started,
    wall,
)

RIGHT, RIGHT_JUMP = 2, 5


@pytest.mark.parametrize("env_id", BOTH)
def test_inputs_replay_to_a_win_with_no_life_lost(env_id):
    env = started(env_id, difficulty=(1, 8))
    for seed in range(8):
        env.reset(seed=seed)
        before = env.get_state()
        solution = solve(env)
        assert env.get_state() == before
        assert (solution.verdict, solution.details["lives_lost"]) == ("solved", 0)
        end = replay(env, solution.details["inputs"])
        assert (end["status"], end.get("lives", 4)) == ("won", 4)


@pytest.mark.parametrize("env_id", BOTH)
def test_it_solves_from_the_middle_of_a_jump(env_id):
    env = started(env_id, pit(2))
    for _ in range(20):
        env.step(RIGHT_JUMP)
    assert replay(env, solve(env).details["inputs"])["status"] == "won"


@pytest.mark.parametrize(
    ("env_id", "rows", "verdict"),
    [
        (LEAF_LEAP, pit(5), "solved"),
        (LEAF_LEAP, pit(7), "impossible"),
        (LEAF_LEAP, pit(14), "impossible"),
        (LEAF_LEAP, wall(3), "solved"),
        (LEAF_LEAP, wall(4), "impossible"),
        (SLOPE_RUNNER, pit(2), "solved"),
        (SLOPE_RUNNER, pit(3), "impossible"),
        (SLOPE_RUNNER, pit(14), "impossible"),
        (SLOPE_RUNNER, wall(1), "solved"),
        (SLOPE_RUNNER, wall(2), "impossible"),
    ],
)
def test_the_widest_pit_and_the_highest_wall(env_id, rows, verdict):
    solution = solve(started(env_id, rows))
    assert solution.verdict == verdict
    if verdict == "impossible":
        assert solution.details["furthest"] == {"column": 7, "row": len(rows) - 2}
        assert f"(7, {len(rows) - 2})" in solution.findings[0]


@pytest.mark.parametrize(
    "rules", [{"gravity": 300}, {"run_speed": 900}, {"coyote_time": 3, "max_fall_speed": 10}]
)
def test_other_rules_carry_the_hero_over_a_pit_of_14(rules):
    env = started(LEAF_LEAP, pit(14), rules=rules)
    assert replay(env, solve(env).details["inputs"])["status"] == "won"


def test_with_the_flag_overhead_the_way_ends_at_the_last_ledge():
    rows = [".F", "###", "", "", "", "", ".P", "###.###.###......"]
    solution = solve(started(SLOPE_RUNNER, [row.ljust(17, ".") for row in rows]))
    assert solution.verdict == "impossible"
    assert solution.details["furthest"] == {"column": 10, "row": 6}


def test_with_the_flag_sealed_below_the_way_ends_above_it():
    env = started(SLOPE_RUNNER, [".P......", "########", "#####F##", "########"])
    solution = load("planner", env).solve()
    assert (solution.verdict, solution.details["furthest"]) == (
        "impossible",
        {"column": 5, "row": 0},
    )


@pytest.mark.filterwarnings("ignore::grovegym.errors.ReadingWarning")
def test_cells_in_an_infinite_map_are_the_editors(tmp_path):
    grid = [[0] * 12] * 2 + [[8] * 4 + [0] * 4 + [8] * 4]
    path = json_map(
        tmp_path, chunked_layer(chunk(-16, 32, grid)), tilesets=[tileset(8)], infinite=True
    )
    solution = solve(started(SLOPE_RUNNER, level=path, start_at=(-15, 33), goal_at=(-6, 33)))
    assert solution.details["furthest"] == {"column": -13, "row": 33}
    assert any("The way ends at (column, row) = (-13, 33)" in each for each in solution.findings)


def test_a_gem_beyond_the_flag_is_proven_out_of_reach():
    solution = load("planner", started(LEAF_LEAP, [".P..F...*", "#########"])).solve()
    assert [gem["proven"] for gem in solution.details["unreachable_gems"]] == [True]


def test_it_spends_a_life_where_there_is_no_other_way():
    rows = ["#" * 30, ".P..................b.......F.", "#" * 30]
    env = started(LEAF_LEAP, rows, rules={"start_invulnerability": 0, "jump_speed": 1})
    solution = solve(env, 500_000)
    assert (solution.verdict, solution.details["lives_lost"]) == ("solved", 1)
    end = replay(env, solution.details["inputs"])
    assert (end["status"], end["lives"]) == ("won", 3)


@pytest.fixture
def no_bots(monkeypatch):
    monkeypatch.setattr(planner, "bot_episodes", lambda *_: ())


@pytest.mark.parametrize("env_id", BOTH)
@pytest.mark.parametrize("frame_skip", [1, 5])
def test_a_bots_win_solves_a_level_on_which_the_search_ran_out(env_id, frame_skip):
    solution = solve(started(env_id, difficulty=6, frame_skip=frame_skip), 100, brief=False)
    assert (solution.verdict, solution.details["bot"]) == ("solved", "scripted")
    assert replay(started(env_id, difficulty=6), solution.details["inputs"])["status"] == "won"


def test_a_bot_can_solve_each_level_of_the_campaign():
    env = started(CAMPAIGN, rules={"campaign_levels": 3})
    assert replay(env, solve(env, 100).details["inputs"])["status"] == "won"


@pytest.mark.parametrize("env_id", BOTH)
def test_a_route_that_the_time_limit_would_cut_short_is_no_solution(env_id):
    def waited(ticks_left, **options):
        env = started(env_id.replace("-v0", "-v1"), [".P" + "." * 20, "#" * 22], **options)
        for _ in range(env.batch.world(0).episode.deadline - ticks_left):
            env.step(0)
        return env

    needed = solve(waited(2000)).details["ticks"]
    env = waited(needed)
    assert replay(env, solve(env).details["inputs"])["status"] == "won"
    late = solve(waited(needed - 20), 500_000, brief=False)
    assert (late.verdict, late.details["late_win"]["limit"]) == ("unknown", needed - 20)
    assert late.details["late_win"]["ticks"] == pytest.approx(needed, abs=10)
    assert "the time limit ends the episode" in late.findings[0]
    assert "`--no-time-limit`" in late.findings[0]
    assert solve(waited(needed - 20, time_limit=False)).verdict == "solved"
    with pytest.raises(InputError, match="episode is over"):
        solve(waited(0))


@pytest.mark.usefixtures("no_bots")
def test_speeds_are_not_blamed_where_the_search_gave_up_at_a_ferry():
    env = started(LEAF_LEAP, level=CASES / "levels/long-ferry.txt")
    solution = solve(env, 10_000_000, brief=False)
    assert (solution.verdict, solution.details["solved_with"]) == ("unknown", [])


@pytest.mark.usefixtures("no_bots")
@pytest.mark.parametrize("env_id", BOTH)
def test_unknown_shows_how_far_it_got(env_id):
    env = started(env_id, difficulty=20)
    solution = solve(env, 10_000)
    assert solution.verdict == "unknown"
    end = replay(env, solution.details["inputs"])
    assert end["status"] == "playing"
    assert solution.details["furthest"]["column"] > 5
    assert abs(solution.details["furthest"]["column"] - end["player"]["x"] // 32) <= 1


@pytest.mark.usefixtures("no_bots")
def test_a_full_memory_ends_the_search(monkeypatch):
    monkeypatch.setattr(search, "MOST_NODES", 600)
    solution = solve(started(LEAF_LEAP, difficulty=20))
    assert (solution.verdict, solution.details["out_of_memory"]) == ("unknown", True)


@pytest.mark.parametrize("env_id", BOTH)
def test_a_level_of_2048_by_256(env_id):
    beetles = "........b......." if env_id == LEAF_LEAP else "." * 16
    rows = ["." * 2048] * 254 + [".P" + "." * 14 + beetles * 127, "#############.##" * 128]
    assert solve(started(env_id, rows), 20_000_000).verdict == "solved"


def test_it_reports_only_the_gems_that_cannot_be_had():
    rows = [
        "..*.......",
        *["." * 10] * 5,
        "*.....###.",
        "......#*#.",
        "......###.",
        "...P",
        "#" * 10,
    ]
    gems = solve(started(LEAF_LEAP, rows), brief=False).details["unreachable_gems"]
    assert [(gem["column"], gem["row"], gem["proven"]) for gem in gems] == [
        (2, 0, True),
        (7, 7, True),
    ]


@pytest.mark.parametrize(("env_id", "width"), [(LEAF_LEAP, 4), (LEAF_LEAP, 5), (SLOPE_RUNNER, 2)])
def test_a_jumps_window_is_the_number_of_presses_that_get_across(env_id, width):
    env = started(env_id, pit(width))
    [jump] = solve(env, brief=False).details["tightest_jumps"]
    assert (jump["column"], jump["early"] + 1 + jump["late"]) == (7, jump["window"])
    wins, hero = 0, env.batch.world(0).state.hero
    while hero.y < 6 * 32:
        state = env.get_state()
        for _ in range(100):
            env.step(RIGHT_JUMP)
            if hero.on_ground:
                break
        end = env.describe()
        is_across = end["player"]["x"] > (7 + width) * 32 and end["player"]["y"] < 6 * 32
        wins += is_across and end.get("lives", 3) == 3
        env.set_state(state)
        env.step(RIGHT)
    assert abs(jump["window"] - wins) <= 1  # the run-ups differ by a fraction of a pixel


def test_a_window_is_that_of_the_most_forgiving_way():
    def tightest(rows):
        env = started(LEAF_LEAP, rows)
        course = load("planner", env).course_type(env.game, env.batch.memory[0])
        return min(jump.window for jump in measure_jumps(course, leap))

    ticks, actions = np.array(solve(started(LEAF_LEAP, pit(5))).details["inputs"]).T
    leap, with_island = np.repeat(actions, ticks), [*pit(5)[:-1], "########..#..########"]
    assert tightest(with_island) > 2 * tightest(pit(5))


def test_a_spike_fewer_makes_no_jump_tighter():
    rules = CASES / "levels" / "hero.toml"
    before, after = (
        solve(started(LEAF_LEAP, level=CASES / "one-spike" / name, rules=rules), brief=False)
        for name in ("before.txt", "after.txt")
    )
    assert [jump["window"] for jump in before.details["tightest_jumps"]][:3] == [14, 14, 27]
    assert [jump["window"] for jump in after.details["tightest_jumps"]][:3] == [14, 27, 27]


@pytest.mark.parametrize("env_id", BOTH)
@pytest.mark.parametrize("frame_skip", [3, 8, 13])
def test_the_agent_wins_at_the_envs_frame_skip(env_id, frame_skip):
    env = started(env_id, frame_skip=frame_skip, difficulty=3)
    agent = load("planner", env)
    assert [play_episode(env, agent, seed).status for seed in range(3)] == ["won"] * 3


def test_the_agent_plans_again_when_its_actions_are_overruled():
    env = started(LEAF_LEAP, frame_skip=8, difficulty=2)
    agent = load("planner", env)
    for step in range(env.game.step_budget):
        action = agent.act(None)
        if env.step(0 if 2 < step < 12 else action)[2]:
            break
    assert (env.describe()["status"], env.describe()["lives"]) == ("won", 4)


def test_the_agent_stands_still_in_an_impossible_level():
    env = started(LEAF_LEAP, pit(14), frame_skip=8)
    assert set(play_episode(env, load("planner", env), 0, max_steps=20).actions) == {0}


def test_the_campaign_is_played_and_solved_to_its_end():
    rules = {"campaign_levels": 3}
    env = started(CAMPAIGN, rules=rules, frame_skip=8)
    outcome = play_episode(env, load("planner", env), 0)
    assert (outcome.status, outcome.results["levels_cleared"]) == ("won", 3)
    env = started(CAMPAIGN, rules=rules)
    assert replay(env, solve(env).details["inputs"])["status"] == "won"
    with pytest.raises(InputError, match="episode is over"):
        solve(env)


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["solve", *map(str, arguments), "--json"])
    return stop.value.code, json.loads(capsys.readouterr().out)


def test_the_command_solves_the_level_that_the_seed_gives(capsys):
    status, answer = run(capsys, "leaf-leap", "--seed", 7, "--difficulty", 3)
    assert (status, answer["verdict"]) == (0, "solved")
    assert replay(started(LEAF_LEAP, seed=7, difficulty=3), answer["inputs"])["status"] == "won"
    windows = [jump["window"] for jump in answer["tightest_jumps"]]
    assert windows == sorted(windows) != []


def test_the_command_says_no_with_status_1(capsys, tmp_path):
    (tmp_path / "pit.txt").write_text("\n".join(pit(14)))
    status, answer = run(capsys, "slope-runner", "--level", tmp_path / "pit.txt")
    assert (status, answer["verdict"]) == (1, "impossible")


def test_the_command_counts_verdicts_over_many_levels(capsys):
    status, answer = run(capsys, "slope-runner", "--levels", 200, "--difficulty", "1-20")
    assert (status, answer["solved"], answer["share_solved"]) == (0, 200, 1)
    status, answer = run(capsys, "slope-runner", "--levels", 5, "--set", "jump_speed=100")
    assert (status, answer["impossible"]) == (1, 5)
    assert np.array_equal([each["seed"] for each in answer["results"]], range(5))
