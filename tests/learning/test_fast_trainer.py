"""The fast trainer does what Stable-Baselines3's own does, to rounding."""

from unittest.mock import Mock

import numpy as np
import pytest
import torch
from stable_baselines3.common.callbacks import CallbackList, CheckpointCallback
from stable_baselines3.common.logger import Logger

from grovegym_agents.learning.fast import kernels, worker_pool
from grovegym_agents.learning.models import build_model, export
from grovegym_agents.learning.settings import board_layout, choose_settings
from grovegym_agents.learning.vec_env import GameVecEnv

SMALL = {"n_envs": 6, "n_steps": 20, "batch_size": 40, "n_epochs": 3, "learning_rate": 3e-3}
SEPARATE = {"network": "separate", "ramps": [], "layers": [16, 16]}
RAMPS = [{"feature": 0, "low": 0, "high": 0.7, "count": 5}]
DIRECTED = {"directed": True, "layers": [21, 9, 32], "ramps": RAMPS}
CASES = {
    "mlp": ("leaf-leap", {}, {}),
    "one thread": ("slope-runner", {}, {"threads": 1}),
    "separate": ("slope-runner", {}, SEPARATE),
    "masked mlp": ("grove-guard", {}, {"network": "mlp"}),
    "board": ("grove-guard", {"rules": "extended"}, {"threads": 3}),
    "cnn": ("leaf-leap", {"obs_type": "pixels", "obs_size": (30, 44)}, {}),
    "odd widths": ("leaf-leap", {}, {"layers": [70, 1, 33], "threads": 4}),
    "odd board": ("grove-guard", {"rules": "wilds"}, {"layers": [5, 19], "threads": 1}),
    "directed board": ("grove-guard", {"level": "random"}, DIRECTED),
}


def make_model(case, **more):
    game, options, overrides = CASES[case]
    env = GameVecEnv(game, SMALL["n_envs"], max_episode_steps=13, **options)
    settings = choose_settings(
        env.game, SMALL | {"penalty_warmup": 0, "rate_warmup": 0} | overrides | more
    )
    board = board_layout(env.game, settings)
    model = build_model(env, settings, board, 0, "cpu")
    model.set_logger(Logger(None, []))
    return model


def with_one_rollout(case, monkeypatch):
    """A fast model, and a stock one that has been made to take the same actions in its envs."""
    fast, stock = make_model(case), make_model(case, trainer="stock")
    fast.is_parallel = False  # so that every shard can be watched
    for model in (fast, stock):
        torch.manual_seed(1)  # heads start near zero, which would hide most mistakes
        for parameter in model.policy.parameters():
            parameter.data += 0.05 * torch.randn(parameter.shape)
    fast.collect_rollouts(fast.env, fast._setup_learn(1000)[1])
    # For each of the stock buffer's samples, env by env, the fast one's row.
    rows = np.hstack(
        [np.arange(p.start * 20, p.stop * 20).reshape(20, -1) for p in fast._env_parts]
    )
    taken = iter(torch.tensor(fast.samples.rollout[rows, kernels.ACTION]).long())

    def forward(observations, **masks):
        actions = next(taken)
        if masks:
            masks = {"action_masks": torch.tensor(masks["action_masks"])}
        return actions, *stock.policy.evaluate_actions(observations, actions, **masks)[:2]

    monkeypatch.setattr(stock.policy, "forward", forward)
    stock.collect_rollouts(stock.env, stock._setup_learn(1000)[1], stock.rollout_buffer, 20)
    return fast, stock, rows


@pytest.mark.parametrize("case", CASES)
def test_a_rollout_has_the_same_values_log_probs_and_advantages(case, monkeypatch):
    """Episodes are cut short after 13 steps, so truncation must bootstrap in both."""
    fast, stock, rows = with_one_rollout(case, monkeypatch)
    rollout, theirs = fast.samples.rollout[rows], stock.rollout_buffer
    assert not rollout[..., kernels.NOT_DONE].all()
    for column, expected in {
        kernels.VALUE: theirs.values,
        kernels.LOG_PROB: theirs.log_probs,
        kernels.REWARD: theirs.rewards,
        kernels.ADVANTAGE: theirs.advantages,
        kernels.RETURN: theirs.returns,
    }.items():
        np.testing.assert_allclose(rollout[..., column], expected, rtol=1e-4, atol=2e-5)
    assert sorted(fast.ep_success_buffer) == sorted(stock.ep_success_buffer)


@pytest.mark.parametrize("case", CASES)
def test_the_losses_gradients_and_weights_agree_on_the_same_minibatches(case, monkeypatch):
    fast, stock, rows = with_one_rollout(case, monkeypatch)
    order, ours, theirs = fast._shuffled_minibatches(), [], []
    monkeypatch.setattr(fast, "_shuffled_minibatches", lambda: order)
    monkeypatch.setattr(np.random, "permutation", lambda _: rows.T.ravel().argsort()[order.ravel()])
    clip = torch.nn.utils.clip_grad_norm_

    def note_and_clip(parameters, most):
        theirs.append([each.grad.clone() for each in stock.policy.parameters()])
        return clip(parameters, most)

    monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", note_and_clip)
    stock.train()
    weights, step = fast.weights, fast.weights.step

    def note_and_step(shard, config):
        yield
        if shard == 0:
            grads = weights.grads.sum(0)
            ours.append([weights.as_torch(grads, each) for each in fast.policy.parameters()])
        yield from step(shard, config)

    monkeypatch.setattr(weights, "step", note_and_step)
    fast.train()

    assert len(ours) == 9
    torch.testing.assert_close(ours[0], theirs[0], rtol=1e-3, atol=2e-6)
    torch.testing.assert_close(ours, theirs, rtol=1e-2, atol=2e-4)
    torch.testing.assert_close(
        fast.policy.state_dict(), stock.policy.state_dict(), rtol=0, atol=1e-4
    )
    logged = [model.logger.name_to_value for model in (fast, stock)]
    assert logged[1]["train/clip_fraction"] > 0
    for name in ("policy_gradient_loss", "value_loss", "entropy_loss", "clip_fraction"):
        assert logged[0][f"train/{name}"] == pytest.approx(logged[1][f"train/{name}"], abs=1e-4)


def test_actions_are_drawn_by_their_probabilities_and_never_against_the_mask():
    count, probs = 40_000, np.array([0.1, 0.0, 0.6, 0.3, 0.0])
    outputs = np.tile(np.float32([np.log(0.1), 9, np.log(0.6), np.log(0.3), 9, 0]), (count, 1))
    logits, actions = np.empty((count, 5), np.float32), np.empty(count, np.int64)
    kernels.mask_logits(outputs, np.tile(probs > 0, (count, 1)), np.arange(count), logits)
    uniforms = np.linspace(0, 1, count, dtype=np.float32)
    rollout = np.empty((count, kernels.ROLLOUT_COLUMNS), np.float32)
    kernels.sample_actions(outputs, logits, np.exp(logits), uniforms, actions, rollout)
    np.testing.assert_allclose(np.bincount(actions, minlength=5) / count, probs, rtol=1e-3)


@pytest.mark.parametrize("case", ["mlp", "board", "cnn"])
def test_a_seed_gives_the_same_weights_in_turn_on_threads_and_in_processes(case, monkeypatch):
    weights = []
    for is_parallel, can_fork in (False, False), (True, False), (True, worker_pool.CAN_FORK):
        monkeypatch.setattr(worker_pool, "CAN_FORK", can_fork)
        model = make_model(case)
        model.is_parallel = is_parallel
        weights.append(export(model.learn(360))[1])
        assert len(model.shards) > 1
    np.testing.assert_equal(weights[1], weights[0])
    np.testing.assert_equal(weights[2], weights[0])


def test_every_shard_plays_with_weights_that_were_loaded_between_rollouts():
    model = make_model("mlp")
    model.collect_rollouts(model.env, model._setup_learn(240)[1])
    model.policy.load_state_dict({name: 0 * e for name, e in model.policy.state_dict().items()})
    model.collect_rollouts(model.env, model._init_callback(None))
    assert len(model.shards) == 2
    assert not model.samples.rollout[:, kernels.VALUE].any()


def test_learning_goes_on_after_an_interrupt_has_ended_the_workers(monkeypatch):
    model = make_model("mlp").learn(120)
    with monkeypatch.context() as patch:
        patch.setattr(kernels, "compute_gae", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            model.learn(120, reset_num_timesteps=False)
    assert model.learn(120, reset_num_timesteps=False).num_timesteps == 240


def test_an_epoch_takes_each_sample_once():
    order = make_model("odd widths").learn(120).samples.minibatches
    assert order.shape == (3, 40)
    assert sorted(order.ravel()) == list(range(120))


def test_callbacks_hear_of_every_step_and_can_save_the_model(tmp_path):
    model, saving = make_model("separate"), CheckpointCallback(30, str(tmp_path))
    model.learn(240, CallbackList([saving]))
    assert saving.n_calls == 40
    assert [file.name for file in tmp_path.iterdir()] == ["rl_model_180_steps.zip"]
