"""A level and rules for each env: `set_levels`, lists of levels, `randomize` and `sticky`."""

import copy
import pickle
import shutil

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.vec_env import DummyVecEnv

from grovegym import InputError, ReadingWarning
from grovegym.registry import GAMES
from grovegym.replay import Replay, result_of
from grovegym_agents import make_vec_env
from grovegym_agents.contract.runs import assert_same, pick, play

LEAP, SLOPE, GUARD = (GAMES[n].env_id for n in ("leaf-leap", "slope-runner", "grove-guard"))
SHORT = ["P....F", "######"]
LONG = ["." * 700] * 30 + ["P" + "." * 698 + "F", "#" * 700]
BEND = ["......", "S###..", "...#O.", "...##E", "......"]
CHOICES = {
    LEAP: [{"id": 41, "difficulty": 3}, {"id": 5, "difficulty": 60}, {"rows": LONG}, "meadow"],
    SLOPE: [{"id": 41, "difficulty": 30}, {"rows": SHORT}, {"rows": LONG}, {"id": 2}],
    GUARD: [{"id": 41}, {"rows": BEND}, "random", {"rows": BEND[1:], "id": 7}],
}
RANGES = {
    LEAP: {"gravity": (1500, 2500), "start_lives": (1, 4), "base_length": (30, 200)},
    SLOPE: {"run_speed": (40, 200), "base_obstacles": (1, 9)},
    GUARD: {"hp_growth": (1.1, 1.6), "start_gold": (50, 400), "towers.dart.cost": (20, 90)},
}
every_game = pytest.mark.parametrize("env_id", CHOICES)


def make(env_id, **options):
    return gym.make(env_id, **options).unwrapped


def actions_for(envs, random):
    return np.array([pick(mask, random) for mask in envs.call("action_masks")])


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@every_game
def test_a_mixed_batch_plays_as_single_envs_do(env_id, mode):
    options = {"max_episode_steps": 25, "randomize": RANGES[env_id], "sticky": 0.3}
    native = gym.make_vec(env_id, 5, autoreset_mode=mode, num_threads=2, **options)
    singles = gym.make_vec(env_id, 5, "sync", vector_kwargs={"autoreset_mode": mode}, **options)
    assert_same(native.reset(seed=3), singles.reset(seed=3))
    random = np.random.default_rng(0)
    for step in range(160):
        if step % 50 == 10:
            choices = np.roll(np.array([*CHOICES[env_id], None], object), step // 50)
            native.set_levels(choices)
            for env, choice in zip(singles.envs, choices, strict=True):
                env.unwrapped.set_levels(choice)
        actions = actions_for(native, random)
        assert_same(native.step(actions), singles.step(actions))
    assert_same(native.call("describe"), singles.call("describe"))


@every_game
def test_the_sb3_env_takes_levels_as_its_dummy_does(env_id):
    native = make_vec_env(env_id, 4, max_episode_steps=9)
    dummy = DummyVecEnv([lambda: gym.make(env_id, max_episode_steps=9)] * 4)
    for envs in (native, dummy):
        envs.seed(0)
        envs.set_options([{"level": choice} for choice in CHOICES[env_id]])
        envs.env_method("set_levels", CHOICES[env_id][1], indices=[0, 3])
    assert_same(native.reset(), dummy.reset())
    for _ in range(30):
        assert_same(native.reset_infos, dummy.reset_infos)
        assert native.get_levels() == dummy.env_method("get_level")
        assert_same(native.step(np.zeros(4, int))[:3], dummy.step(np.zeros(4, int))[:3])


@pytest.mark.parametrize("difficulty", [2, 40])
@pytest.mark.parametrize("env_id", [LEAP, SLOPE])
def test_an_id_and_a_difficulty_give_the_level_that_options_give(env_id, difficulty):
    chosen, plain = make(env_id), make(env_id, start_level=41, num_levels=1, difficulty=difficulty)
    start = chosen.reset(seed=0, options={"level": {"id": 41, "difficulty": difficulty}})
    assert (start[1]["level_id"], start[1]["difficulty"]) == (41, difficulty)
    assert_same(start, plain.reset(seed=0))
    assert chosen.describe() == plain.describe()


def test_a_reset_option_lasts_an_episode_and_a_set_level_until_it_is_set_again():
    env = make(LEAP)
    assert env.reset(seed=0, options={"level": {"id": 1}})[1]["level_id"] == 1
    assert env.reset()[1]["level_id"] > 1000
    drawn = env.describe()
    env.set_levels([{"id": 2}])
    assert env.describe() == drawn
    assert env.reset(options={"level": "meadow"})[1]["level_id"] == -1
    assert [env.reset()[1]["level_id"] for _ in range(2)] == [2, 2]
    env.set_levels([None])
    assert env.reset()[1]["level_id"] > 1000


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        (LEAP, {}),
        (LEAP, {"level": "summit"}),
        (SLOPE, {}),
        (GUARD, {"level": "random"}),
        (GUARD, {"level": "random", "rules": "maze"}),
        (GUARD, {}),
    ],
)
def test_a_level_that_is_read_back_plays_the_same(env_id, options):
    env, other = make(env_id, **options), make(env_id, **options)
    for seed in range(8):
        first = env.reset(seed=seed)
        assert_same(other.reset(seed=99, options={"level": env.get_level()}), first)
        random = np.random.default_rng(seed)
        for _ in range(40):
            action = pick(env.action_masks(), random)
            assert_same(env.step(action)[:3], other.step(action)[:3])


def test_a_map_is_traced_from_its_rows_once_they_no_longer_show_its_path():
    env = make(GUARD, level="random")
    for seed in range(30):
        env.reset(seed=seed, options={"level": None})
        level, path = env.get_level(), env.describe()["path"]
        env.reset(options={"level": level | {"path": [[-1, 0], [10, 0]]}})
        assert env.describe()["path"] == path


def test_a_small_map_on_a_large_board_is_the_same_game():
    small = make(GUARD, rules={"width": 6, "height": 5, "path": [[-1, 1], [3, 1], [3, 3], [6, 3]]})
    large = make(GUARD)
    small.reset(seed=0)
    large.reset(seed=0, options={"level": {"rows": BEND}})
    assert large.step(large.parse_action("build dart 8 8"))[4]["refusal"]
    for command in ("build dart 2 2", "start", "start", "start"):
        rewards = [env.step(env.parse_action(command))[1] for env in (small, large)]
        assert rewards[0] == rewards[1]
    assert small.describe()["gold"] == large.describe()["gold"]


def test_a_folder_is_drawn_from_evenly_and_its_other_files_are_passed_over(tmp_path):
    (tmp_path / "level10.TXT").write_text("\n".join(LONG))
    (tmp_path / "level9.txt").write_text("P.H..F\n######")
    (tmp_path / "README.txt").write_text("My levels!")
    (tmp_path / "._level9.txt").write_bytes(b"\0\5")
    (tmp_path / "cover.png").write_bytes(b"")
    envs = gym.make_vec(LEAP, 200, level=[tmp_path, "meadow"])
    places = envs.reset(seed=0)[1]["level_id"]
    assert envs.single_action_space.n == 8
    assert np.bincount(places).min() > 45
    widths = {(place, len(e["rows"][0])) for place, e in zip(places, envs.describe(), strict=True)}
    assert widths == {(0, 6), (1, 700), (2, make(LEAP, level="meadow").game.level.columns)}


def test_maps_of_different_sizes_share_a_list(tmp_path):
    (tmp_path / "wide.toml").write_text("width = 14\nheight = 4\npath = [[-1, 1], [14, 1]]")
    (tmp_path / "tall.toml").write_text("width = 3\nheight = 12\npath = [[1, -1], [1, 12]]")
    envs = gym.make_vec(GUARD, 16, level=tmp_path)
    envs.reset(seed=0)
    assert (envs.game.rules.width, envs.game.rules.height) == (14, 12)
    assert {str(each["path"][-1]) for each in envs.describe()} == {"[14, 1]", "[1, 12]"}


@every_game
def test_each_episode_plays_by_the_rules_that_its_context_names(env_id):
    env, contexts = make(env_id, randomize=RANGES[env_id]), []
    for seed in range(6):
        observation, info = env.reset(seed=seed)
        contexts.append(info["context"])
        plain = make(env_id, rules=dict(zip(RANGES[env_id], info["context"].tolist(), strict=True)))
        assert env.game.rules == plain.game.rules
        assert_same(observation, plain.reset(seed=seed)[0])
        random = np.random.default_rng(seed)
        for _ in range(80):
            action = pick(env.action_masks(), random)
            assert_same(env.step(action)[:4], plain.step(action)[:4])
    assert len(np.unique(contexts, axis=0)) == 6


@every_game
def test_draws_cover_each_range_evenly(env_id):
    contexts = gym.make_vec(env_id, 600, randomize=RANGES[env_id]).reset(seed=0)[1]["context"]
    for values, (low, high) in zip(contexts.T, RANGES[env_id].values(), strict=True):
        assert low <= values.min() < low + 0.02 * (high - low)
        assert high >= values.max() > high - 0.02 * (high - low)
        assert values.mean() == pytest.approx((low + high) / 2, abs=0.05 * (high - low))
    assert abs(np.corrcoef(contexts.T)[0, 1]) < 0.2


def test_sticky_steps_repeat_the_last_action_at_the_given_rate():
    envs, repeats = gym.make_vec(SLOPE, 500, sticky=0.25, frame_skip=1), []
    envs.reset(seed=0)
    last = envs.step(np.full(500, 2))[0][:, 96]
    heading = np.ones(500)
    for _ in range(8):
        now = envs.step(np.where(heading > 0, 1, 2))[0][:, 96]
        moved = np.sign((now - last + 1) % 2 - 1)
        repeats.append(moved == heading)
        last, heading = now, moved
    assert np.mean(repeats) == pytest.approx(0.25, abs=0.025)


@every_game
def test_snapshots_copies_and_replays_hold_the_level_the_rules_and_the_sticking(env_id, tmp_path):
    options = {"randomize": RANGES[env_id], "sticky": 0.4}
    for once, later in zip(CHOICES[env_id], [None, *CHOICES[env_id]], strict=False):
        env, other = make(env_id, **options), make(env_id, **options)
        env.set_levels([later])
        env.reset(seed=4, options={"level": once})
        random, actions = np.random.default_rng(0), []
        for _ in range(30):
            actions.append(pick(env.action_masks(), random))
            observation = env.step(actions[-1])[0]
        Replay.record(env, 4, actions).save(tmp_path / "replay.json")
        assert Replay.load(tmp_path / "replay.json").play() == result_of(env)
        assert_same(other.set_state(pickle.loads(pickle.dumps(env.get_state()))), observation)
        twins = other, copy.deepcopy(env), pickle.loads(pickle.dumps(env))
        expected = play(env, 30), env.reset(), play(env, 10)
        for twin in twins:
            assert_same((play(twin, 30), twin.reset(), play(twin, 10)), expected)


def test_some_envs_can_be_given_a_state():
    envs = gym.make_vec(LEAP, 4)
    envs.set_levels(["meadow"], [3])
    first = envs.reset(seed=0)[0]
    start = envs.get_state([3])
    later = envs.step(np.full(4, 5))[0]
    assert_same(envs.set_state(start * 2, [0, 3]), np.array([first[3], *later[1:3], first[3]]))
    assert envs.get_levels(0) == envs.get_levels(3)


def test_a_state_keeps_its_level_when_the_file_is_edited(tmp_path):
    level = tmp_path / "level.txt"
    level.write_text("\n".join(SHORT))
    env = make(LEAP)
    env.reset(seed=0, options={"level": level})
    state = env.get_state()
    shutil.copy(env.game.levels.find("meadow"), level)
    (other := make(LEAP)).set_state(state)
    assert other.get_level()["rows"] == env.get_level()["rows"]


@pytest.mark.parametrize(
    ("env_id", "choice", "message"),
    [
        (LEAP, {"id": -1}, "id must be a whole number from 0"),
        (LEAP, {"id": 1.5}, "id must be a whole number"),
        (LEAP, {"id": 1, "difficulty": 101}, "up to 100"),
        (LEAP, {"id": 1, "dificulty": 2}, "did you mean 'difficulty'"),
        (LEAP, 41, "expected"),
        (LEAP, {}, "empty"),
        (LEAP, {"rows": []}, "empty"),
        (LEAP, {"rows": [1, 2]}, "list of texts"),
        (LEAP, {"rows": ["P.?F", "####"]}, "line 1, column 3"),
        (LEAP, {"rows": ["P.HF", "####"]}, 'rules="extended"'),
        (LEAP, "medow", "did you mean 'meadow'"),
        (SLOPE, {"rows": ["P.bF", "####"]}, "no beetles"),
        (GUARD, {"id": 1, "difficulty": 2}, "no difficulty"),
        (GUARD, {"rows": ["S#.#E", "....."]}, "breaks off"),
        (GUARD, {"rows": ["S###E", ".##.."]}, "forks"),
        (GUARD, {"rows": ["S" + "#" * 20 + "E", "."]}, "at least as large"),
    ],
)
def test_a_bad_choice_is_named_and_changes_no_env(env_id, choice, message):
    envs = gym.make_vec(env_id, 2)
    envs.reset(seed=0)
    before = envs.get_state()
    with pytest.raises(InputError, match=f"choice 1: .*{message}"):
        envs.set_levels([CHOICES[env_id][1], choice])
    with pytest.raises(InputError, match=message):
        envs.reset(seed=5, options={"level": choice})
    assert envs.get_state() == before


@pytest.mark.parametrize("indices", [[2], [-1], [0.5], "a"])
def test_bad_indices_are_named(indices):
    with pytest.raises(InputError, match="indices"):
        gym.make_vec(LEAP, 2).set_levels([None], indices)


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        (LEAP, {"randomize": {"gravty": (1, 2)}}, "randomize: gravty: .* did you mean 'gravity'"),
        (LEAP, {"randomize": {"gravity": (-5, 2000)}}, "randomize: gravity: should be greater"),
        (LEAP, {"randomize": {"gravity": (2500, 1500)}}, "gravity: the low end"),
        (LEAP, {"randomize": {"gravity": 2000}}, "gravity: expected a .low, high. pair"),
        (LEAP, {"randomize": {"gravity": (1, float("nan"))}}, "gravity.* finite"),
        (LEAP, {"randomize": {"start_lives": (1.5, 3)}}, "start_lives: should be a valid integer"),
        (LEAP, {"randomize": {"extended": (0, 1)}}, "extended: this rule is not a number"),
        (GUARD, {"randomize": {"width": (10, 12)}}, "width: at 12 it changes the actions"),
        (LEAP, {"sticky": 1.5}, "sticky"),
        (LEAP, {"level": []}, "level: the list is empty"),
        (LEAP, {"reward": {"lif": 0}}, "did you mean 'life'"),
        (LEAP, {"reward": {"life": "none"}}, "reward.life: expected a number"),
    ],
)
def test_bad_options_are_named(env_id, options, message):
    with pytest.raises(InputError, match=message):
        gym.make(env_id, **options)


def test_a_refused_step_leaves_a_finished_env_its_level():
    envs = gym.make_vec(LEAP, 1, max_episode_steps=1)
    envs.reset(seed=0)
    envs.step([0])
    envs.set_levels({"rows": LONG})
    before = envs.describe()
    with pytest.raises(InputError):
        envs.step([99])
    assert envs.describe() == before


@pytest.fixture
def maps(tmp_path):
    for name, gold, y in (("rich", 500, 2), ("poor", 60, 5)):
        (tmp_path / f"{name}.toml").write_text(
            f"start_gold = {gold}\npath = [[-1, {y}], [10, {y}]]"
        )
    return tmp_path


@pytest.mark.parametrize("randomize", [None, {"hp_growth": (1.1, 1.2)}])
def test_a_map_that_is_read_back_keeps_its_own_rules(maps, randomize):
    env = make(GUARD, level=maps, randomize=randomize)
    for choice, gold in ((maps / "rich.toml", 500), (maps / "poor.toml", 60), ({"id": 5}, 120)):
        for _ in range(3):
            env.reset(options={"level": choice})
            assert env.describe()["gold"] == gold
            choice = env.get_level()
    env.reset(options={"level": {"rows": BEND}})
    assert env.describe()["gold"] == 120


def test_each_env_has_its_own_game(maps):
    for envs in (gym.make_vec(GUARD, 2), make_vec_env("grove-guard", 2)):
        envs.set_levels([maps / "rich.toml", maps / "poor.toml"])
        envs.reset()
        assert [game.rules.start_gold for game in envs.get_attr("game")] == [500, 60]


@pytest.mark.parametrize(
    ("env_id", "name", "text"),
    [(LEAP, "mine.txt", "P.*..F\n######"), (GUARD, "mine.toml", "path = [[-1, 2], [10, 2]]")],
)
def test_a_snapshot_outlives_the_chosen_file(env_id, name, text, tmp_path):
    (file := tmp_path / name).write_text(text)
    env = make(env_id)
    env.set_levels(file)
    env.reset(seed=0)
    state, level = pickle.loads(pickle.dumps(env.get_state())), env.get_level()["rows"]
    file.unlink()
    other = make(env_id)
    other.reset(seed=1)
    other.set_state(state)
    assert other.describe() == env.describe()
    other.reset()
    assert other.get_level()["rows"] == level


def test_a_first_reset_that_is_refused_harms_nothing():
    env = gym.make(LEAP)
    with pytest.raises(InputError, match="meadow"):
        env.reset(options={"level": "medow"})
    env.reset(options={"level": "meadow"})
    assert env.step(0)[0] in env.observation_space


def test_a_level_with_a_note_in_it_is_not_passed_over(tmp_path):
    (tmp_path / "good.txt").write_text("\n".join(SHORT))
    (tmp_path / "noted.txt").write_text("\n".join([*SHORT, "my note about this level"]))
    with pytest.warns(ReadingWarning, match=r"noted\.txt is left out.* line 3"):
        make(LEAP, level=tmp_path)
