"""A file of each format, as 0.2.0 wrote it, opens whole. Never edit `stored/0.2.0`."""

import csv
import json
import shutil
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import grovegym_agents
from grovegym.files.outputs import Output
from grovegym.replay import REPLAY, Replay
from grovegym.window import scores
from grovegym.window.video import VIDEO
from grovegym_agents.balance import result
from grovegym_agents.evaluation import play_episode
from grovegym_agents.evaluation.outcomes import EPISODE_TABLE
from grovegym_cli.commands.level import PICTURE

STORED = Path(__file__).with_name("stored") / "0.2.0"
EXPECTED = json.loads((STORED / "expected.json").read_text())  # what 0.2.0 made of these files
RUNS = {
    "leaf-leap-list": ("LeafLeap-v1", {}),  # trained on a folder, with `randomize` and `sticky`
    "leaf-leap-tiled": ("LeafLeap-v1", {}),  # on a Tiled map, with `jump`
    "grove-guard-map": ("GroveGuard-v0", {"level": "levels/map.toml"}),
    "slope-runner/seed-1": ("SlopeRunner-v1", {}),  # by the fast trainer, under --seeds
}

pytestmark = pytest.mark.filterwarnings("ignore::grovegym.errors.ReadingWarning")


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    ignored = shutil.ignore_patterns("episodes")
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored", ignore=ignored))


def started(name, **options):
    env = gym.make(f"grovegym/{name}", **options).unwrapped
    env.reset(seed=0)
    return env


def read_json(name):
    return json.loads(Path(name).read_text())


def read_csv(name):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def within(now, stored):
    """`now` without the keys that later releases added."""
    if isinstance(now, dict) and isinstance(stored, dict):
        return {key: within(now[key], stored[key]) for key in stored if key in now}
    if isinstance(now, list) and isinstance(stored, list) and len(now) == len(stored):
        return list(map(within, now, stored))
    return now


def form(value):
    """The keys, at every depth."""
    if isinstance(value, dict):
        return {key: form(each) for key, each in value.items()}
    return form(value[0]) if isinstance(value, list) and value else None


@pytest.mark.parametrize("path", sorted(STORED.glob("replays/*")), ids=lambda path: path.stem)
def test_a_replay_gives_its_recorded_result(path):
    assert Replay.load(path).play() == read_json(path)["result"]


@pytest.mark.parametrize("run", RUNS)
def test_a_policy_makes_the_same_moves(run):
    name, options = RUNS[run]
    env, policy = started(name, **options), Path(f"training/{run}/policy.json")
    policy.write_text(json.dumps(read_json(policy) | {"temperature": 0.001}))  # so weights decide
    outcome = play_episode(env, grovegym_agents.load(f"training/{run}", env), 21, 40)
    assert outcome.actions == EXPECTED["actions"][run]


@pytest.mark.parametrize(
    ("run", "options"),
    [
        *((run, "") for run in RUNS),
        ("leaf-leap-list", "--level pack --randomize gravity=1700:2000 --sticky 0.25"),
        ("leaf-leap-tiled", "--level levels/pit.tmx --jump 4,6"),
        ("grove-guard-map", "--level levels/map.toml"),
    ],
)
def test_a_run_resumes_with_its_levels_and_rules(run, options, grovegym):
    record, progress = (f"training/{run}/{name}.json" for name in ("run", "progress"))
    before, evaluations = read_json(record), read_json(progress)["evaluations"]
    grovegym(f"train {before['game']} --resume --steps 192 --out training/{run} {options}")
    after = read_json(progress)["evaluations"]
    assert (within(after[:-1], evaluations), after[-1]["steps"]) == (evaluations, 192)
    assert within(read_json(record)["options"], before["options"]) == before["options"]


def test_scores_keep_their_form_and_replace_their_chart(grovegym):
    Path("training").rename("runs")
    now = grovegym("scores runs/slope-runner --episodes 4 --json --chart sealed/curves.svg")
    stored = read_json("scores.json")
    assert within(now, stored) == stored


@pytest.mark.parametrize(
    ("name", "options", "best"),
    [
        ("LeafLeapCampaign-v1", {}, 201),
        ("LeafLeapQuest-v0", {}, 202),
        ("LeafLeap-v1", {"level": "pack/2-gap.txt"}, 203),
        ("LeafLeap-v1", {"level": "levels/pit.tmx", "jump": (4, 6)}, 204),
        ("SlopeRunner-v1", {}, 205),
        ("GroveGuardLive-v0", {"rules": "wilds"}, 206),
        ("GroveGuardLive-v0", {"level": "levels/map.toml"}, 207),
    ],
)
def test_a_best_score_is_still_found(name, options, best, monkeypatch):
    monkeypatch.setattr(scores, "scores_path", lambda: Path("best-scores.json"))
    assert scores.best_score(started(name, frame_skip=1, **options).game) == best


@pytest.mark.parametrize("suffix", ["toml", "json"])
@pytest.mark.parametrize("game", ["leaf-leap", "leaf-leap-quest", "slope-runner", "grove-guard"])
def test_a_rules_file_gives_the_same_rules(game, suffix, grovegym):
    stored = read_json(f"rules/{game}.json")
    now = json.loads(grovegym(f"rules {game} --format json --rules rules/{game}.{suffix}"))
    assert within(now, stored) == stored


def test_a_sheet_gives_the_same_waves(grovegym):
    line = "rules grove-guard --format json --rules wilds --rules rules/grove-guard.csv"
    stored = read_json("rules/grove-guard.json")["waves"]
    assert within(json.loads(grovegym(line))["waves"], stored) == stored


def test_the_tutorials_javascript_has_only_gained_the_brutes_gap_and_a_pointer_to_web(grovegym):
    script, _, pointer = grovegym("rules grove-guard --format js").partition("// `grovegym web`")
    assert script.replace(" gap: 1.3,", "") == Path("rules/classic.js").read_text()
    assert all(line.startswith("//") for line in pointer.splitlines()[1:])


@pytest.mark.parametrize("name", EXPECTED["rows"])
def test_a_level_file_gives_the_same_level(name):
    game = "GroveGuard-v0" if name.endswith(".toml") else "LeafLeap-v1"
    assert started(game, level=f"levels/{name}").get_level()["rows"] == EXPECTED["rows"][name]


def test_a_legend_gives_the_same_level():
    env = started("LeafLeap-v1", level="levels/theirs.txt", legend="levels/legend.json")
    assert env.get_level() == started("LeafLeap-v1", level="pack/2-gap.txt").get_level()


def test_a_build_order_plays_the_same_game():
    env, replay = started("GroveGuard-v0"), Replay.load("replays/grove-guard-order.json")
    outcome = play_episode(env, grovegym_agents.load("levels/order.txt", env), replay.seed)
    assert outcome.actions == list(replay.action_numbers(env.game))


def test_a_player_file_gives_its_habits():
    path = Path("players/leaf-leap.toml")
    player = grovegym_agents.load(path, started("LeafLeap-v1"))
    stored = tomllib.loads(path.read_text())["habits"]
    assert {habit: getattr(player._skill, habit) for habit in stored} == stored


def test_a_table_of_episodes_keeps_its_columns(grovegym):
    stored = read_csv("episodes.csv")
    grovegym("eval leaf-leap --episodes 3 --seed 20 --csv episodes.csv")
    now = read_csv("episodes.csv")
    assert now[0].keys() >= stored[0].keys()
    assert [row["level_id"] for row in now] == [row["level_id"] for row in stored]


def test_a_dataset_gives_an_env_that_plays_its_episodes(monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path("datasets").resolve()))
    shutil.rmtree("pack")  # its levels
    dataset = minari.load_dataset("stored/pack-v0")
    env = dataset.recover_environment()
    assert (dataset.total_episodes, dataset.total_steps) == (2, 53)
    for seed, episode in enumerate(dataset, 20):
        first = env.reset(seed=seed)[0]
        observations, rewards, terminated, *_ = zip(*map(env.step, episode.actions), strict=True)
        np.testing.assert_array_equal([first, *observations], episode.observations)
        np.testing.assert_array_equal(rewards, episode.rewards)
        np.testing.assert_array_equal(terminated, episode.terminations)


def test_a_sweep_keeps_its_journal_and_gives_the_same_rows(grovegym):
    def entries():
        with closing(sqlite3.connect("lab/journal.sqlite")) as database:
            return set(database.execute("SELECT key, result FROM results"))

    before, stored, table = entries(), read_json("lab/sweep.json"), read_csv("lab/sweep.csv")
    now = grovegym(
        "balance sweep grove-guard --vary hp_growth=1.3,1.4 --agent novice --episodes 4 --json "
        "--journal lab/journal.sqlite --csv lab/sweep.csv --chart lab/sweep.html"
    )
    assert set() < before <= entries()
    assert now.keys() >= stored.keys()
    assert within(now["rows"], stored["rows"]) == stored["rows"]
    assert within(read_csv("lab/sweep.csv"), table) == table


@pytest.mark.parametrize(
    ("name", "line", "status"),
    [
        ("check", "check lab/targets.toml", 1),
        ("tune", "tune lab/targets.toml --trials 6 --out sealed/tuned.toml", 0),
        ("pack", "pack leaf-leap pack --episodes 4", 0),
    ],
)
def test_the_labs_results_keep_their_form(name, line, status, grovegym):
    stored = form(read_json(f"lab/{name}.json"))
    assert within(form(grovegym(f"balance {line} --json", status=status)), stored) == stored


def test_tuned_rules_meet_their_targets(grovegym):
    assert grovegym("balance check lab/targets.toml --rules sealed/tuned.toml --json")["ok"]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("sealed/video.mp4", VIDEO),
        ("sealed/video.gif", VIDEO),
        ("sealed/level.png", PICTURE),
        ("sealed/curves.svg", result.CHART),
        ("sealed/sheet.png", result.SHEET),
        ("sealed/tuned.toml", result.TUNED_RULES),
        ("players/leaf-leap.toml", result.PLAYER),
        ("lab/sweep.html", result.PAGE),
        ("lab/sweep.csv", result.TABLE),
        ("episodes.csv", EPISODE_TABLE),
        ("replays/leaf-leap.json", REPLAY),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_output_still_counts_as_an_earlier_one(name, kind):
    assert Output(name, kind).path.name == Path(name).name  # any other file there is refused
