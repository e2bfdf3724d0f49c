"""Trains a run to its last step, with an evaluation and a checkpoint at each interval."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import fmean
from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure

from grovegym.errors import InputError, WorkError
from grovegym.game import Game
from grovegym.variety.batch import VariedBatch
from grovegym.variety.stages import variety_of
from grovegym_agents.learning import checkpoint
from grovegym_agents.learning.documents import write_tensors
from grovegym_agents.learning.models import build_model, export, is_fast_on
from grovegym_agents.learning.policy import BEST, DESCRIPTION, LAST, Description, Policy
from grovegym_agents.learning.run_folder import (
    CHECKPOINT,
    CURVE,
    PROGRESS,
    RECORD,
    TENSORBOARD,
    Evaluation,
    Progress,
    Run,
)
from grovegym_agents.learning.settings import TrainingSettings, board_layout
from grovegym_agents.learning.vec_env import GameVecEnv

# Told the steps so far, the win rate of the latest training episodes, and any new evaluation.
Reporter = Callable[[int, float | None, Evaluation | None], None]

SECONDS_BETWEEN_LOGS = 0.5


def train(run: Run, device: str = "auto", report: Reporter = lambda *_: None) -> Progress:
    """Starts a run, or goes on from its checkpoint. A finished run is left as it is.

    Args:
        run: From `Run.create` or `Run.resume`.
        device: As torch names it. "auto" takes a GPU, if there is one, only for pixels.
        report: Is called now and then with the steps so far, the win rate of the latest
            training episodes, and any new evaluation.

    Returns:
        The run's `evaluations`, its `best` one, and its `steps`.
    """
    device = choose_device(device, run.record.settings)
    with run.claimed():
        return _train(run, device, report)


def _train(run: Run, device: str, report: Reporter) -> Progress:
    record, settings = run.record, run.record.settings
    if (run.folder / PROGRESS).exists() and not (run.folder / CHECKPOINT).exists():
        raise InputError(
            f"{run.folder}: {CHECKPOINT} is missing, and starting afresh would replace the policy"
        )
    progress = checkpoint.read_progress(run.folder / CHECKPOINT)
    if progress.steps >= settings.steps:
        return progress

    record.write(run.folder / RECORD)
    options = record.options
    step_budget = variety_of(run.make_game(options)).step_budget
    env = GameVecEnv(record.game, settings.n_envs, max_episode_steps=step_budget, **options)
    board = board_layout(env.game) if settings.network == "board" else None
    # Hashed, since env i takes the seed s + i: runs seeded 0 and 1 would share their levels.
    seed = int(np.random.SeedSequence([record.seed, progress.steps]).generate_state(1)[0])
    with _torch_set_up(1 if is_fast_on(settings, device) else settings.threads):
        model = build_model(env, settings, board, seed, device, progress.steps)
        if progress.steps:
            checkpoint.restore(run.folder / CHECKPOINT, model)
            model.num_timesteps = progress.steps
            if isinstance(model, DQN):  # its replay buffer starts empty again
                model.learning_starts += progress.steps
        description = Description.of(env.game, export(model)[0], settings.temperature)
        description.write(run.folder / DESCRIPTION)
        model.set_logger(configure(str(run.folder / TENSORBOARD), ["tensorboard"]))
        keeper = _Keeper(run, progress, report)
        try:
            remaining = settings.steps - progress.steps
            model.learn(remaining, keeper, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        finally:
            model.logger.close()
            if hasattr(model, "team"):
                model.team.close()
            if keeper.progress.evaluations:
                from grovegym_agents.learning.curve import draw_curve  # slow to import

                title = f"{env.game.title}: {settings.algorithm}, seed {record.seed}"
                draw_curve(run.folder / CURVE, title, keeper.progress)
    return keeper.progress


def evaluate(policy: Policy, game: Game[Any], episodes: int) -> tuple[float, float]:
    """The win rate and mean return, over the same episodes each time, all played at once."""
    batch = VariedBatch(game, episodes, variety_of(game).step_budget)
    batch.seed(0, batch.everyone())
    batch.reset(batch.everyone())
    observations, actions = batch.observe(), np.zeros(episodes, np.int64)
    wins, total, random = 0, 0.0, np.random.default_rng(0)
    while (playing := ~batch.finished).any():
        masks = batch.action_masks()[playing] if game.refuses_actions else None
        actions[playing] = policy.choose(observations[playing], masks, random)
        result = batch.step(actions)
        observations = result.observations
        wins, total = wins + int(result.won.sum()), total + float(result.rewards.sum())
    return wins / episodes, total / episodes


class _Keeper(BaseCallback):
    """Logs, evaluates and saves between rollouts, when the latest update is complete."""

    def __init__(self, run: Run, progress: Progress, report: Reporter) -> None:
        super().__init__()
        self.run, self.progress, self.report = run, progress, report
        self._held_out = run.make_game(run.record.held_out_options())
        self._logged_at = time.monotonic()
        earlier_seconds = progress.evaluations[-1].seconds if progress.evaluations else 0
        self._started_at = time.monotonic() - earlier_seconds

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        interval, steps = self.run.record.settings.checkpoint_every, self.model.num_timesteps
        if steps // interval > self.progress.steps // interval:
            self._save()
        elif time.monotonic() >= self._logged_at + SECONDS_BETWEEN_LOGS:
            self._stop_if_diverged()
            self._log(None)

    def _on_training_end(self) -> None:
        self._save()

    def _stop_if_diverged(self) -> None:
        if not all(each.isfinite().all() for each in self.model.policy.parameters()):
            raise WorkError(
                f"the training diverged by step {self.model.num_timesteps:,}: some weights are not "
                "finite, and were not saved; try a lower learning_rate"
            )

    def _save(self) -> None:
        self._stop_if_diverged()
        folder, settings = self.run.folder, self.run.record.settings
        network, weights = export(self.model)
        policy = Policy(Description.of(self._held_out, network, settings.temperature), weights)
        win_rate, mean_return = evaluate(policy, self._held_out, settings.eval_episodes)
        latest = Evaluation(
            steps=self.model.num_timesteps,
            seconds=round(time.monotonic() - self._started_at, 1),
            training_win_rate=_training_win_rate(self.model),
            win_rate=win_rate,
            mean_return=mean_return,
        )
        progress = Progress(evaluations=[*self.progress.evaluations, latest])
        write_tensors(folder / LAST, weights)
        if progress.best == latest:
            write_tensors(folder / BEST, weights)
        checkpoint.write_checkpoint(folder / CHECKPOINT, self.model, progress)
        progress.write(folder / PROGRESS)
        self.progress = progress
        self.logger.record("eval/success_rate", win_rate)
        self.logger.record("eval/mean_reward", mean_return)
        self._log(latest)

    def _log(self, evaluation: Evaluation | None) -> None:
        self.model.dump_logs()
        self._logged_at = time.monotonic()
        self.report(self.model.num_timesteps, _training_win_rate(self.model), evaluation)


def _training_win_rate(model: BaseAlgorithm) -> float | None:
    return fmean(model.ep_success_buffer) if model.ep_success_buffer else None


def choose_device(device: str, settings: TrainingSettings) -> str:
    """The default networks for features are so small that a GPU slows them down."""
    if device == "auto":
        return "cuda" if settings.network == "cnn" and torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(f"device: torch cannot use {device!r} here; try auto or cpu") from None
    return device


@contextmanager
def _torch_set_up(threads: int) -> Iterator[None]:
    """These are the whole process's settings, so they are put back afterwards."""
    distribution, cudnn = torch.distributions.Distribution, torch.backends.cudnn
    before = torch.get_num_threads(), distribution._validate_args, cudnn.deterministic
    torch.set_num_threads(threads)
    distribution.set_default_validate_args(False)
    try:
        yield
    finally:
        torch.set_num_threads(before[0])
        distribution.set_default_validate_args(before[1])
        cudnn.deterministic = before[2]  # SB3 turns it on when it seeds a GPU
