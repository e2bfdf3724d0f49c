"""`info`, the reward's parts, and what the `-v1` ids change."""

import gc

import gymnasium as gym
import minari
import numpy as np
import pytest

from grovegym.registry import EARLIER_IDS, GAMES
from grovegym_agents import evaluate
from grovegym_agents.contract.runs import assert_same, play
from playing import LEFT, NONE, RIGHT, RIGHT_JUMP

IDS = [entry.env_id for entry in GAMES.values()]


def parts(info):
    return {key: value for key, value in info.items() if key.startswith("reward_")}


@pytest.mark.parametrize("reward", [None, "shaped", "sparse", "score", {"goal": 3, "score": 0.5}])
@pytest.mark.parametrize("env_id", IDS)
def test_reset_and_step_give_the_same_keys_and_the_parts_add_up(env_id, reward):
    env = gym.make(env_id, reward=reward)
    first = env.reset(seed=0)[1]
    for *result, info in play(env, 300):
        assert info.keys() == first.keys()
        assert all(type(info[key]) is type(first[key]) for key in first)
        paid = result[1] if len(result) > 1 else 0
        assert sum(parts(info).values()) == pytest.approx(paid, abs=1e-9)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_env_has_the_same_keys_whether_or_not_it_refuses(mode):
    envs = gym.make_vec("grovegym/GroveGuard-v0", 2, autoreset_mode=mode)
    first = envs.reset(seed=0)[1]
    build = envs.parse_action("build dart 6 2")
    accepted, refused = envs.step([build, build])[4], envs.step([build, 0])[4]
    assert first.keys() == accepted.keys() == refused.keys()
    assert list(first["refusal"]) == list(accepted["refusal"]) == ["", ""]
    assert [bool(text) for text in refused["refusal"]] == [True, False]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_the_action_mask_is_that_of_the_observation_beside_it(mode):
    envs = gym.make_vec("grovegym/GroveGuard-v0", 2, autoreset_mode=mode, max_episode_steps=3)
    first = envs.reset(seed=0)[1]["action_mask"]
    info, ends = {"action_mask": first}, 0
    for _ in range(8):
        *_, truncated, info = envs.step(399 - info["action_mask"][:, -2::-1].argmax(axis=1))
        assert_same(info["action_mask"], envs.action_masks())
        if truncated.all():
            ends += 1
            last = info.get("final_info", info)["action_mask"]
            assert last.sum() < first.sum()  # the gold is spent
            if mode != "SameStep":
                info = envs.step([0, 0])[4] if mode == "NextStep" else envs.reset()[1]
            assert_same(info["action_mask"], first)
    assert ends == 2


def test_only_a_game_that_refuses_actions_has_a_mask():
    env = gym.make("grovegym/GroveGuardLive-v0").unwrapped
    assert_same(env.reset(seed=0)[1]["action_mask"], env.action_masks())
    build = env.parse_action("build dart 6 2")
    assert_same(mask := env.step(build)[4]["action_mask"], env.action_masks())
    assert not mask[build]
    assert "action_mask" not in gym.make("grovegym/LeafLeap-v1").reset(seed=0)[1]
    assert not any("mask" in key for key in evaluate("random", "grove-guard", 2)[0])


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::ResourceWarning")  # Minari's own
def test_minari_records_the_infos_of_refused_and_accepted_steps(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(gym.make("grovegym/GroveGuard-v0"), record_infos=True)
    env.reset(seed=0)
    build = env.unwrapped.parse_action("build dart 6 2")
    texts = [env.step(action)[4]["refusal"] for action in (build, build, 0)]
    (episode,) = env.create_dataset("infos-v0")
    del env
    gc.collect()
    assert [bool(text) for text in texts] == [False, True, False]
    assert np.asarray(episode.infos["refusal"]).astype(str).tolist() == ["", *texts]


def run_right(env_id, **options):
    env, infos = gym.make(env_id, **options), []
    env.reset(seed=0)
    while not (infos and infos[-1]["ending"]):
        infos.append(env.step(RIGHT)[4])
    totals = {key: sum(info[key] for info in infos) for key in parts(infos[0])}
    return totals, env.unwrapped.game.endings[infos[-1]["ending"]]


def test_weights_scale_their_own_parts_and_leave_the_ids_defaults_to_the_others(tmp_path):
    (level := tmp_path / "pit.txt").write_text("P.*.......F\n#####.....#")
    plain, ending = run_right("grovegym/LeafLeap-v0", level=level)
    assert (plain["reward_life"], plain["reward_gem"], ending) == (-3, 0.02, "lost: pit")
    doubled = run_right("grovegym/LeafLeap-v0", level=level, reward={"gem": 2})[0]
    assert doubled == plain | {"reward_gem": 0.04}
    for weight in (0.5, -0.5):
        halved = run_right("grovegym/LeafLeap-v1", level=level, reward={"life": weight})[0]
        assert halved["reward_life"] == -1.5
    gentle = run_right("grovegym/LeafLeap-v1", level=level, reward={"gem": 2})[0]
    assert gentle["reward_life"] == run_right("grovegym/LeafLeap-v1", level=level)[0]["reward_life"]


@pytest.mark.parametrize("earlier", EARLIER_IDS.values(), ids=EARLIER_IDS)
def test_v1_differs_from_v0_only_in_its_default_options(earlier):
    old = gym.make(earlier.env_id)
    new = gym.make(GAMES[earlier.name].env_id, reward="shaped", time_limit=False)
    assert_same(old.reset(seed=1), new.reset(seed=1))
    assert_same(play(old, 400), play(new, 400))


@pytest.mark.parametrize("earlier", EARLIER_IDS.values(), ids=EARLIER_IDS)
def test_a_stuck_episode_is_cut_short_at_a_time_that_fits_its_level(earlier):
    envs = gym.make_vec(GAMES[earlier.name].env_id, 2, autoreset_mode="SameStep")
    old = gym.make_vec(earlier.env_id, 2)
    envs.reset(seed=0, options={"level": [{"difficulty": 1}, {"difficulty": 12}]})
    old.reset(seed=0)
    lengths = {}
    for step in range(3000):
        *_, terminated, truncated, info = envs.step([NONE, NONE])
        assert not (terminated | old.step([NONE, NONE])[3]).any()
        for slot in np.flatnonzero(truncated):
            assert envs.game.endings[info["final_info"]["ending"][slot]] == "out of time"
            lengths.setdefault(slot, step)
    assert 400 < lengths[0] < lengths[1] / 2


@pytest.mark.parametrize("earlier", EARLIER_IDS.values(), ids=EARLIER_IDS)
def test_going_over_the_same_ground_pays_nothing_more(earlier):
    env = gym.make(GAMES[earlier.name].env_id)
    env.reset(seed=0)
    laps = [sum(env.step(a)[1] for a in [RIGHT] * 4 + [LEFT] * 60) for _ in range(6)]
    assert laps[0] > 0
    assert laps[1:] == [0] * 5


def test_each_level_of_a_campaign_has_its_own_time():
    env = gym.make("grovegym/LeafLeapCampaign-v1", rules={"max_pit_chance": 0, "start_lives": 999})
    env.reset(seed=0)
    for step in range(4000):
        *_, truncated, info = env.step(RIGHT_JUMP if step % 12 < 9 else RIGHT)
        assert not truncated
    assert info["difficulty"] > 3
