"""Options are read once, into a spec from which every later game is made."""

import json
import pickle
import random
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from grovegym import InputError, registry
from grovegym.env import GameEnv
from grovegym.game import Game
from grovegym.games.slope_runner.game import SlopeRunner
from grovegym.platformer.formats.data import editable_level, level_data, read_level_data
from grovegym.platformer.layout import Cell, Layout, Mover
from grovegym.platformer.pieces import GROUND, LADDER
from grovegym.platformer.text import read_text_level
from grovegym.replay import Replay
from grovegym_agents import load
from grovegym_agents.balance import Setup
from grovegym_agents.contract.runs import assert_same, play

pytestmark = pytest.mark.filterwarnings("ignore::grovegym.ReadingWarning")

CASES = Path(__file__).with_name("cases")
FILES = {
    "guard.toml": 'start_gold = 333\nwaves = "waves.csv"',
    "waves.csv": "wave,enemy,count\n1,scout,3\n2,scout,4",
    "map.toml": "path = [[-1, 2], [10, 2]]\nstart_lives = 7",
    "hero.toml": "gravity = 1900",
    "level.txt": "P....F\nXXXXXX",
    "legend.json": '{"tiles": {"X": ["solid"], "P": ["start"], "F": ["goal"], ".": ["empty"]}}',
}
ON_FILES = {
    "grove-guard": {"rules": "guard.toml", "level": "map.toml"},
    "leaf-leap": {"rules": "hero.toml", "level": "level.txt", "legend": "legend.json"},
}
VARIED = {
    "grove-guard": ({"hp_growth": (1.1, 1.5)}, ["random", {"rows": ["S##E", "...."]}]),
    "leaf-leap": ({"gravity": (1800, 2000)}, [{"id": 3}, {"rows": ["P.F", "###"]}]),
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "files").mkdir()
    for name, text in FILES.items():
        (tmp_path / "files" / name).write_text(text)
    monkeypatch.chdir(tmp_path / "files")
    return tmp_path / "files"


def empty(folder):
    for file in folder.iterdir():
        file.unlink()


@pytest.mark.parametrize("game", ON_FILES)
def test_an_env_reads_its_files_once(game, folder):
    ranges, levels = VARIED[game]
    options = ON_FILES[game] | {"rules": [ON_FILES[game]["rules"], "extended"], "randomize": ranges}

    def episodes(env):
        seen = []
        for seed, level in enumerate([None, None, *levels]):
            seen += [env.reset(seed=seed, options={"level": level}), env.game.rules.portable()]
            seen += [play(env, 5), Replay.record(env, seed, [0]).options]
        return seen

    before, after = (GameEnv(registry.find(game).entry_point, **options) for _ in range(2))
    expected = episodes(before)
    empty(folder)
    assert_same(episodes(after), expected)


def test_a_file_that_is_chosen_later_is_read_with_the_legend_as_it_was(folder):
    env = gym.make("grovegym/LeafLeap-v1", **ON_FILES["leaf-leap"]).unwrapped
    empty(folder)
    Path("other.txt").write_text("P.F\nXXX")
    env.reset(options={"level": "other.txt"})
    assert (env.get_level()["rows"], env.game.rules.gravity) == (["P.F", "###"], 1900)


def test_a_dict_of_rules_is_copied():
    rules = {"towers": {"dart": {"cost": 11}}}
    env = gym.make("grovegym/GroveGuard-v0", rules=rules).unwrapped
    rules["towers"]["dart"]["cost"] = 99
    env.reset(options={"level": "random"})
    assert env.game.rules.towers["dart"].cost == 11


@pytest.mark.parametrize("game", ON_FILES)
def test_agents_for_a_vector_env_need_no_files(game, folder):
    envs = gym.make_vec(registry.find(game).env_id, 2, **ON_FILES[game])
    empty(folder)
    observations, _ = envs.reset(seed=0)
    agent = load("random", envs)
    agent.reset()
    assert len(agent.act(observations)) == 2


@pytest.mark.parametrize("game", ON_FILES)
@pytest.mark.parametrize("is_listed", [False, True])
def test_a_spec_gives_the_same_env_when_pickled_and_as_json(game, is_listed, folder):
    options = ON_FILES[game] | {"reward": "sparse"}
    if is_listed:
        options |= {"level": [options["level"]] * 2, "sticky": 0.3}
    entry = registry.find(game)
    spec = entry.read(**options).spec
    empty(folder)
    from_json = entry.read(**json.loads(json.dumps(spec.as_json()))).spec
    assert from_json.as_json() == spec.as_json()
    envs = [GameEnv(each) for each in (spec, pickle.loads(pickle.dumps(spec)), from_json)]
    first, *others = ([env.reset(seed=1), play(env, 20)] for env in envs)
    for other in others:
        assert_same(other, first)


def test_a_spec_with_other_rules_or_another_level_leaves_the_first_as_it_is(folder):
    spec = registry.find("grove-guard").read(**ON_FILES["grove-guard"]).spec
    richer, elsewhere = spec.with_rules({"start_gold": 900}), spec.with_level(None)
    games = [each.game for each in (spec, richer, elsewhere)]
    figures = [(game.rules.start_gold, game.rules.start_lives) for game in games]
    assert figures == [(333, 7), (900, 7), (333, 20)]
    with pytest.raises(InputError, match=r"^mine: start_gold: "):
        _ = spec.with_rules({"start_gold": -1}, "mine").game


class ReadsItsOwnFile(SlopeRunner):
    """As a plug-in would, it knows its levels only as files."""

    read_files = classmethod(Game.read_files.__func__)
    settled_options = Game.settled_options

    def __init__(self, options):
        Game.__init__(self, options)
        self.rules, self.difficulty = self.rulebook.load(options.rules), (1, 1)
        self.level = read_text_level(self.levels.find(options.level))
        self._pack()


def test_a_plug_ins_level_file_is_read_once_too(tmp_path, monkeypatch):
    entry = registry.Entry("own", "test/Own-v0", f"{__name__}:ReadsItsOwnFile", 1000)
    monkeypatch.setitem(registry.GAMES, entry.name, entry)
    (path := tmp_path / "level.txt").write_text("P.F\n###")
    env = GameEnv(entry.entry_point, level=path, randomize={"gravity": (900, 1000)})
    setup, text = Setup.of("own", level=path), Replay.record(env, 0, ["right"] * 20).text()
    path.write_text(text)
    assert Replay.load(path).play()["status"] == "won"
    assert Replay.record(env, 0, ["right"] * 20).text() == text
    assert setup.changed({"gravity": 950}).make_env().game.level.columns == 3


def same_after_reading_back(env, seed):
    first = env.reset(seed=seed)[0]
    level = json.loads(json.dumps(env.get_level()))
    actions = np.random.default_rng(seed).integers(env.action_space.n, size=60)
    played = [env.step(action)[:4] for action in actions]
    again = env.reset(seed=seed + 1, options={"level": level})[0]
    assert env.get_level() == level
    assert_same((again, [env.step(action)[:4] for action in actions]), (first, played))
    return level


def test_a_bent_track_is_read_back_beside_the_rows():
    env = gym.make("grovegym/LeafLeap-v1", level=CASES / "maps" / "bent-track.tmj").unwrapped
    level = same_after_reading_back(env, 0)
    assert len(level["movers"]) == 1
    level["rows"][0] = "#" + level["rows"][0][1:]
    env.reset(options={"level": level})
    assert env.get_level() == level


@pytest.mark.parametrize("name", ["leaf-leap-campaign", "leaf-leap-quest", "leaf-leap"])
def test_a_generated_level_is_the_same_when_read_back(name):
    env = GameEnv(registry.find(name).entry_point, difficulty=(2, 9))
    for seed in range(40):
        same_after_reading_back(env, seed)


def test_a_campaign_is_read_back_from_its_first_level():
    env = gym.make("grovegym/LeafLeapCampaign-v1", difficulty=2).unwrapped
    observation, info = env.reset(seed=0)
    level, agent = env.get_level(), load("scripted", env)
    agent.reset()
    while info["difficulty"] < 3:
        observation, *_, info = env.step(agent.act(observation))
    assert env.get_level() == level == {"id": info["level_id"], "difficulty": 2}


def test_any_layout_is_the_same_when_read_back():
    for chance in map(random.Random, range(400)):

        def cells(most, chance=chance):
            count = chance.randint(0, most)
            return [Cell(chance.randrange(7), chance.randrange(5)) for _ in range(count)]

        tiles = np.array(chance.choices([0, GROUND, LADDER], [8, 1, 1], k=45), np.int8)
        tracks = [(0, 0), (2, 0)], [(0, -1), (0, 0)], [(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1)]
        movers = tuple(
            Mover(at, 1, chance.random() < 0.5, tuple(Cell(*to) for to in chance.choice(tracks)))
            for at in cells(3)
            if 0 < at.row < 4
        )
        ends = Cell(chance.randrange(7), chance.randint(-1, 4)), next(iter(cells(1)), None)
        layout = Layout(tiles.reshape(5, 9), *ends, tuple(cells(4)), tuple(cells(3)), movers)
        forms = [level_data(each) for each in (layout, read_level_data(editable_level(layout)))]
        for form in forms:
            form["gems"].sort()
            form["beetles"].sort()
        assert forms[0] == forms[1]


def test_randomize_goes_on_top_of_jump_and_is_refused_where_it_has_no_effect():
    env = gym.make("grovegym/LeafLeap-v1", jump=(3, 5), randomize={"run_speed": (201, 201)})
    env.reset(seed=0)
    assert env.unwrapped.game.rules.run_speed == 201
    with pytest.raises(InputError, match="randomize: pit_chance: this can have no effect"):
        gym.make("grovegym/LeafLeap-v1", level="meadow", randomize={"pit_chance": (0, 0.1)})


def test_other_options_keep_what_varies_between_episodes():
    entry, varied = registry.find("leaf-leap"), {"level": ["meadow", "burrow"], "sticky": 0.5}
    expected = entry.read(**varied, reward="sparse").spec.as_json()
    assert entry.read(**varied).spec.with_options(reward="sparse").as_json() == expected
    plain = entry.read(level="meadow").spec
    sticky = plain.with_options(sticky=0.5)
    assert sticky.with_options(sticky=0).as_json() == plain.as_json() != sticky.as_json()
    env = GameEnv(sticky)
    env.reset(options={"level": "burrow"})
    assert Replay.record(env, 0, [0]).options["sticky"] == 0.5
