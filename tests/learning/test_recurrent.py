"""`recurrent-ppo`, and policies with an LSTM in every player."""

import json
from statistics import fmean

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy

from grovegym import InputError
from grovegym_agents import evaluate, load, make_vec_env
from grovegym_agents.evaluation import play_episodes, play_seeds
from grovegym_agents.learning import checkpoint
from grovegym_agents.learning.documents import read_tensors, write_tensors
from grovegym_agents.learning.models import build_model, export, load_weights
from grovegym_agents.learning.policy import Description, read_policy
from grovegym_agents.learning.run_folder import Run
from grovegym_agents.learning.settings import choose_settings
from grovegym_agents.learning.training import train
from playing import started

RECURRENT = {"algorithm": "recurrent-ppo", "lstm_hidden_size": 12}
STEPS = 25  # of each episode


def built(tiny, obs_type="features", **overrides):
    env = make_vec_env("leaf-leap", 8, obs_type=obs_type, max_episode_steps=5)
    settings = choose_settings(env.game, tiny | RECURRENT | overrides)
    return build_model(env, settings, None, 0, "cpu"), env.game


def with_a_long_memory(model):
    """An untrained LSTM's state hardly sways its choices, so a wrong one would go unnoticed."""
    for name, tensor in model.policy.lstm_actor.named_parameters():
        torch.nn.init.normal_(tensor, std=1 if "weight_hh" in name else tensor.shape[-1] ** -0.5)
    torch.nn.init.normal_(model.policy.action_net.weight)
    return model


def save(folder, model, game, temperature=0):
    network, weights = export(model)
    Description.of(game, network, temperature).write(folder / "policy.json")
    write_tensors(folder / "best.safetensors", weights)
    return folder


@pytest.mark.parametrize(("defaults", "remembers"), [("tuned", True), ("plain", False)])
def test_a_new_lstm_of_ours_keeps_its_cell_for_many_steps(tiny, defaults, remembers):
    lstm = built(tiny, defaults=defaults)[0].policy.lstm_actor
    blank, hidden = torch.zeros(20, lstm.input_size), torch.zeros(1, lstm.hidden_size)
    full, empty = (lstm(blank, (hidden, hidden + cell))[1][1] for cell in (1, 0))
    assert bool((full - empty).abs().mean() > 0.1) == remembers


def assert_plays_as_predict(path, model, obs_type):
    env = started("LeafLeap", obs_type=obs_type)
    agent, state, would_differ = load(path, env), None, 0
    for outcome in play_episodes(env, agent, 3, max_steps=STEPS):
        observation, _ = env.reset(seed=outcome.seed)
        for step, action in enumerate(outcome.actions):
            expected, state = model.predict(observation, state, np.array([step == 0]), True)
            assert action == expected
            would_differ += action != model.predict(observation, deterministic=True)[0]
            observation = env.step(action)[0]
    assert would_differ  # or else a player with no memory would pass


@pytest.mark.parametrize(
    "overrides", [{}, {"defaults": "plain"}, {"obs_type": "pixels", "critic_lstm": "shared"}]
)
def test_a_saved_policy_plays_as_sb3_predicts(tmp_path, tiny, overrides):
    model, game = built(tiny, **overrides)
    save(tmp_path, with_a_long_memory(model), game)
    assert_plays_as_predict(tmp_path, model, overrides.get("obs_type", "features"))


@pytest.mark.parametrize(
    ("policy", "obs_type"), [("MlpLstmPolicy", "features"), ("CnnLstmPolicy", "pixels")]
)
def test_a_zip_plays_as_sb3_predicts(tmp_path, no_unpickling, policy, obs_type):
    arguments = {"lstm_hidden_size": 12, "n_lstm_layers": 2, "lstm_kwargs": {"dropout": 0.5}}
    env = started("LeafLeap", obs_type=obs_type)
    model = RecurrentPPO(policy, env, policy_kwargs=arguments, seed=0, device="cpu")
    with_a_long_memory(model).save(tmp_path / "model.zip")
    env.step(0)
    no_unpickling()
    assert_plays_as_predict(tmp_path / "model.zip", model, obs_type)


def test_a_zip_with_another_kind_of_lstm_is_refused(tmp_path):
    env, arguments = started("LeafLeap"), {"lstm_kwargs": {"batch_first": True}}
    RecurrentPPO("MlpLstmPolicy", env, policy_kwargs=arguments).save(tmp_path / "model.zip")
    with pytest.raises(InputError, match="lstm_kwargs set batch_first"):
        load(tmp_path / "model.zip", env)


@pytest.fixture
def remembering(tmp_path, tiny):
    model, game = built(tiny)
    return lambda temperature: save(tmp_path, with_a_long_memory(model), game, temperature)


@pytest.mark.parametrize("frame_skip", [2, 4])
def test_a_batch_plays_each_episode_as_one_env_does(remembering, frame_skip):
    env = started("LeafLeap", frame_skip=frame_skip)
    agent = load(remembering(0.3), env)
    envs = gym.make_vec("grovegym/LeafLeap-v1", 2, frame_skip=frame_skip)
    alone = [each.actions for each in play_episodes(env, agent, 5, max_steps=STEPS)]
    assert [each.actions for each in play_seeds(agent, range(5), STEPS, envs)] == alone


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_an_autoreset_clears_only_the_state_of_its_env(remembering, mode):
    folder, played = remembering(0), []
    for kind, options in (
        ("vector_entry_point", {"autoreset_mode": mode}),
        ("sync", {"vector_kwargs": {"autoreset_mode": gym.vector.AutoresetMode(mode)}}),
    ):
        envs = gym.make_vec("grovegym/LeafLeap-v1", 2, kind, max_episode_steps=9, **options)
        agent, (observations, _) = load(folder, envs), envs.reset(seed=0)
        for step in range(30):
            if step == 4:  # so that their episodes end at different steps
                observations, _ = envs.reset(options={"reset_mask": np.array([True, False])})
            actions = agent.act(observations)
            observations, *_ = envs.step(actions)
            played.append(observations)
    np.testing.assert_array_equal(played[:30], played[30:])


def test_a_checkpoint_is_evaluated_with_its_memory(remembering):
    folder, variety = remembering(0), started("LeafLeap").batch.variety
    rows = evaluate(folder, "leaf-leap", 4, max_steps=60)
    mean_return = checkpoint.evaluate(read_policy(folder), variety, 4, 60)[1]
    assert mean_return == pytest.approx(fmean(row["return"] for row in rows))


def test_our_policy_trains_to_the_weights_of_the_stock_one(tiny):
    ours = export(built(tiny)[0].learn(128))[1]
    stock = built(tiny)[0]
    stock.policy._process_sequence = RecurrentActorCriticPolicy._process_sequence
    for name, weights in export(stock.learn(128))[1].items():
        np.testing.assert_allclose(ours[name], weights, atol=1e-4)


@pytest.mark.parametrize("critic_lstm", ["separate", "shared", "none"])
def test_the_saved_weights_are_all_of_the_actors_and_the_critics(tiny, critic_lstm):
    trained, other = (built(tiny, critic_lstm=critic_lstm)[0] for _ in range(2))
    load_weights(other, export(trained.learn(64))[1])
    torch.testing.assert_close(other.policy.state_dict(), trained.policy.state_dict())


def test_a_run_resumes_and_starts_another(grovegym, tmp_path, tiny, tiny_flags):
    first, second = tmp_path / "first", tmp_path / "second"
    grovegym("train", "leaf-leap", "--out", first, "--algorithm", "RecurrentPPO", *tiny_flags)
    before = read_tensors(first / "last.safetensors")["lstm.weight_hh_l0"]
    assert train(Run.resume(first, "leaf-leap", overrides={"steps": 384})).steps == 384
    change = read_tensors(first / "last.safetensors")["lstm.weight_hh_l0"] - before
    assert 0 < np.abs(change).max() < 0.02

    progress = train(Run.create(second, "leaf-leap", overrides=tiny | {"init": str(first)}))
    assert progress.evaluations[0].mean_return == Run.open(first).progress().best.mean_return
    assert json.loads((second / "policy.json").read_text())["network"]["kind"] == "recurrent"
    with pytest.raises(InputError, match="--init has 'recurrent-ppo', not 'ppo'"):
        Run.create(tmp_path / "x", "leaf-leap", overrides={"init": str(first), "algorithm": "ppo"})


def test_a_taught_run_says_that_it_does_not_imitate(tmp_path, tiny, caplog):
    (level := tmp_path / "flat.txt").write_text("P......F\n########")
    overrides = tiny | RECURRENT | {"teacher": "random", "demonstrations": 1}
    assert (
        train(Run.create(tmp_path / "run", "leaf-leap", {"level": level}, overrides)).steps == 256
    )
    assert "Only the fast PPO" in caplog.text


@pytest.mark.parametrize(
    ("game", "overrides", "message"),
    [
        ("grove-guard", RECURRENT, "cannot use a mask"),
        ("leaf-leap", RECURRENT | {"init": "pretrained"}, "only from a policy with an LSTM"),
        ("leaf-leap", {"lstm_hidden_size": 8}, "no other algorithm takes it"),
    ],
)
def test_what_it_cannot_do_is_refused(tmp_path, game, overrides, message):
    with pytest.raises(InputError, match=message):
        Run.create(tmp_path, game, overrides=overrides)
