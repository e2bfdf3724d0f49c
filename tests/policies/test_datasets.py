"""`grovegym collect`, and Minari's own collector."""

import gc
import json
import subprocess
import sys

import gymnasium as gym
import minari
import numpy as np
import pytest

from grovegym.registry import GAMES
from grovegym.replay import Replay
from grovegym_agents import evaluate, load

ID = "grovegym/trial/some-v0"


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path / "datasets"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def checked_episodes():
    """Each must play again, step for step, in the recovered env. Gives their seeds and returns."""
    dataset, returns = minari.load_dataset(ID), {}
    env = dataset.recover_environment()
    for episode, about in zip(
        dataset, dataset.storage.get_episode_metadata(range(len(dataset))), strict=True
    ):
        first = env.reset(seed=about["seed"])[0]
        observations, rewards, terminations, _, _ = zip(
            *map(env.step, episode.actions), strict=True
        )
        np.testing.assert_array_equal(episode.observations, [first, *observations])
        assert list(episode.rewards) == list(rewards)
        assert list(episode.terminations) == list(terminations)
        assert list(np.flatnonzero(episode.terminations | episode.truncations)) == [
            len(episode) - 1
        ]
        returns[about["seed"]] = sum(rewards)
    return returns


@pytest.mark.parametrize(
    "game",
    [
        *GAMES,
        "leaf-leap --obs-type pixels --obs-size 32",
        "leaf-leap --level treehouse --set gravity=1800",
        "grove-guard --rules wilds --level river --bar sell",
        "grovegym/LeafLeap-v0 --option sticky=0.3 --randomize gravity=1500:2500",
        "leaf-leap --level levels",
        "grove-guard --level maps --randomize start_gold=50:400",
    ],
)
def test_the_recovered_env_plays_the_episodes_again(grovegym, game, tmp_path):
    files = {"levels/a.txt": "P.*.F\n#####", "levels/b.txt": "P..b...F\n###.####"}
    files |= {f"maps/{y}.toml": f"path = [[-1, {y}], [10, {y}]]\nstart_lives = {y}" for y in (2, 5)}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    told = grovegym(
        f"collect {game} --agent random --episodes 6 --max-steps 30 --json --dataset", ID
    )
    assert told["episodes"] == 6
    assert list(checked_episodes()) == list(range(6))
    assert list(minari.list_local_datasets()) == [ID]


def test_it_has_the_episodes_of_eval_and_needs_no_file(grovegym, tmp_path):
    (level := tmp_path / "level.txt").write_text(".P..*.....F.\n#####..#####")
    grovegym(
        f"collect leaf-leap --level {level} --agent pretrained --seed 3 --episodes 2 --dataset", ID
    )
    rows = evaluate("pretrained", "leaf-leap", 2, seed=3, level=level)
    level.unlink()
    assert checked_episodes() == {row["seed"]: row["return"] for row in rows}


def test_it_keeps_the_masks_of_a_game_that_refuses_actions(grovegym):
    grovegym("collect grove-guard --agent random --episodes 1 --dataset", ID)
    episode = minari.load_dataset(ID)[0]
    masks = episode.infos["action_mask"]
    assert masks[np.arange(len(episode)), episode.actions].all()
    assert masks.shape == (len(episode) + 1, 401)
    assert not masks.all()


def test_only_force_replaces_a_dataset_and_only_with_a_whole_one(grovegym, root, tmp_path):
    line = f"collect leaf-leap --max-steps 9 --dataset {ID}"
    (tmp_path / "bot.py").write_text(
        "class Bot:\n"
        "  def __init__(self, env): self.moves = [2] * 12\n"
        "  def act(self, observation): return self.moves.pop()"
    )
    assert "IndexError" in grovegym(f"{line} --agent bot.py:Bot", status=2)
    assert not contents(root)
    grovegym(f"{line} --agent random --episodes 1")
    before = contents(root)
    assert "--force" in grovegym(f"{line} --agent random", status=2)
    grovegym(f"{line} --agent bot.py:Bot --force", status=2)
    assert contents(root) == before
    grovegym(f"{line} --agent random --episodes 3 --force")
    assert len(checked_episodes()) == 3


@pytest.mark.parametrize(
    "name", ["plain", "../up-v0", "/tmp/a-v0", "mine-v0", "old-v0/in-v0", "data/a-v0", "ab//c-v0"]
)
def test_a_bad_id_changes_nothing(grovegym, root, name):
    for folder in ("mine-v0/notes", "old-v0/data"):
        (root / folder).mkdir(parents=True)
    before = contents(root)
    assert name in grovegym("collect leaf-leap --force --dataset", name, status=2)
    assert contents(root) == before


def test_replays_that_do_not_belong_are_named_and_skipped(grovegym, tmp_path):
    record = "--agent pretrained --max-steps 60 --record runs --episodes"
    grovegym(f"eval leaf-leap --difficulty 2 {record} 3")
    grovegym(f"eval leaf-leap --difficulty 2 --set gravity=1900 --seed 10 {record} 1")
    grovegym(f"eval slope-runner --seed 20 {record} 1")
    (tmp_path / "runs" / "cut.json").write_text('{"format": 2, "ac')
    replay = json.loads(next(tmp_path.glob("runs/0-*")).read_text())
    (tmp_path / "runs" / "edited.json").write_text(json.dumps(replay | {"actions": [[5, "left"]]}))
    line = f"collect leaf-leap --replays runs --dataset {ID} --force"
    skipped = sorted(grovegym(f"{line} --json")["skipped"])
    causes = {"10-": "in rules", "20-": "slope-runner", "cut": "JSON", "edited": "its record"}
    for told, (name, cause) in zip(skipped, causes.items(), strict=True):
        assert told.startswith(f"runs/{name}")
        assert cause in told
    assert list(checked_episodes()) == [0, 1, 2]
    grovegym(f"{line} --difficulty 2 --set gravity=1900 --reward sparse")
    assert checked_episodes() == {10: 0}
    assert "no episode" in grovegym(f"{line} --set gravity=5", status=2)
    assert "--agent" in grovegym(f"{line} --agent random", status=2)


@pytest.mark.filterwarnings("ignore:`.*` is set to None")  # Minari asks for an author, and so on
@pytest.mark.filterwarnings("ignore:Implicitly cleaning up")  # its own scratch folders
@pytest.mark.parametrize("entry", GAMES.values(), ids=lambda entry: entry.name)
def test_minaris_own_collector_records_infos(entry):
    env = minari.DataCollector(gym.make(entry.env_id, max_episode_steps=12), record_infos=True)
    agent = load("random", env)
    for seed in range(2):
        observation, is_over = env.reset(seed=seed)[0], False
        agent.reset()
        while not is_over:
            observation, _, terminated, truncated, _ = env.step(agent.act(observation))
            is_over = terminated or truncated
    dataset = env.create_dataset(ID)
    env.close()
    del env
    gc.collect()  # while that warning is ignored
    assert [len(each.infos["is_success"]) - len(each) for each in dataset] == [1, 1]


def test_replays_of_episodes_that_drew_their_rules(grovegym):
    options = "leaf-leap --randomize gravity=1500:2500 --option sticky=0.2"
    grovegym(f"eval {options} --agent pretrained --max-steps 60 --episodes 3 --record runs")
    assert grovegym(f"collect {options} --replays runs --dataset {ID} --json")["skipped"] == []
    assert list(checked_episodes()) == [0, 1, 2]


CAMPAIGNS = {
    "leaf-leap": (
        {"a.txt": "P.*.F\n#####", "b.txt": "P..b...F\n###.####", "c.txt": "P.H..F\n######"},
        ["right"] * 40,
    ),
    "grove-guard": (
        {
            "a.toml": "path = [[-1, 2], [10, 2]]\nstart_lives = 3",
            "b.toml": "width = 12\nheight = 4\npath = [[-1, 1], [12, 1]]",
            "c.toml": "hp_growth = 2",
        },
        ["build dart 0 3", "start"],
    ),
}


@pytest.mark.parametrize("level", ["--level levels", ""])
@pytest.mark.parametrize("game", CAMPAIGNS)
def test_every_replay_of_a_campaign_is_kept(grovegym, tmp_path, game, level):
    files, actions = CAMPAIGNS[game]
    (tmp_path / "levels").mkdir()
    for name, text in files.items():
        (path := tmp_path / "levels" / name).write_text(text)
        env = gym.make(GAMES[game].env_id, level=path, frame_skip=1)
        for seed, player in enumerate(["ann", "bo/monday"]):
            Replay.record(env, seed, actions).save(f"runs/{player}/{path.stem}.json")
    told = grovegym(f"collect {game} --replays runs {level} --json --dataset", ID)
    assert (told["episodes"], told["skipped"]) == (6, [])
    checked_episodes()
    drawn = [episode.infos["level_id"][0] for episode in minari.load_dataset(ID)]
    assert drawn == [0, 1, 2, 0, 1, 2]


def test_what_a_killed_run_left_is_cleared_and_a_running_one_is_spared(grovegym, root, tmp_path):
    (tmp_path / "bot.py").write_text(
        "import sys\n"
        "class Bot:\n"
        "  def __init__(self, env): pass\n"
        "  def act(self, observation): print('playing', flush=True); sys.stdin.read()"
    )
    line = "collect slope-runner --episodes 1 --max-steps 3 --force --dataset"
    command = [sys.executable, "-m", "grovegym_cli", *line.split(), "a-v0", "--agent", "bot.py:Bot"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as other:
        try:
            assert b"playing\n" in other.stderr
            in_use = set(root.glob(".*"))
            grovegym(f"{line} {ID} --agent random")
            assert set(root.glob(".*")) == in_use != set()
        finally:
            other.kill()
    grovegym(f"{line} {ID} --agent random")
    assert list(root.glob(".*")) == []


def test_a_dataset_that_a_killed_run_had_moved_aside_comes_back(grovegym, root):
    line = f"collect slope-runner --agent random --episodes 2 --max-steps 3 --dataset {ID}"
    grovegym(line)
    (root / ".grovegym-1" / "new").mkdir(parents=True)
    (root / ".grovegym-1" / "id").write_text(ID)
    (root / ID).rename(root / ".grovegym-1" / "old")
    assert "--force" in grovegym(line, status=2)
    assert len(checked_episodes()) == 2
