"""Trains a run to its last step, with an evaluation and a checkpoint at each interval."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.logger import Logger

from grovegym.errors import InputError
from grovegym_agents.learning import checkpoint
from grovegym_agents.learning.checkpoint import CheckpointCallback, GoodEnoughError, Reporter
from grovegym_agents.learning.logs import CsvLog, TensorBoardLog, draw_curve
from grovegym_agents.learning.models import build_model, export, is_fast_on, load_weights
from grovegym_agents.learning.policy import DESCRIPTION, Description
from grovegym_agents.learning.pretraining import initial_policy
from grovegym_agents.learning.run_folder import (
    CHECKPOINT,
    CSV_LOG,
    CURVE,
    FAILURES,
    PROGRESS,
    RECORD,
    TENSORBOARD,
    Progress,
    Run,
)
from grovegym_agents.learning.settings import UNTAUGHT, TrainingSettings, board_layout
from grovegym_agents.learning.teaching.teacher import Teacher
from grovegym_agents.learning.vec_env import GameVecEnv


def train(run: Run, device: str = "auto", report: Reporter = lambda *_: None) -> Progress:
    """Starts a run, or goes on from its checkpoint. A finished run is left as it is.

    Args:
        run: From `Run.create` or `Run.resume`.
        device: As torch names it. "auto" takes a GPU, if there is one, only for pixels
            with no teacher.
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
    if run.is_finished(progress):
        return progress

    record.write(run.folder / RECORD)
    (run.folder / FAILURES).unlink(missing_ok=True)  # it shows the policy of before
    variety = run.read(record.options)
    shown = run.demonstrations()
    teacher = Teacher(variety, shown.episodes, settings) if shown else None
    envs = teacher.batch if teacher else variety
    env = GameVecEnv(envs, settings.n_envs, max_episode_steps=variety.step_budget)
    board = board_layout(env.game, settings)
    # Hashed, since env i takes the seed s + i: runs seeded 0 and 1 would share their levels.
    seed = int(np.random.SeedSequence([record.seed, progress.steps]).generate_state(1)[0])
    with _torch_set_up(1 if is_fast_on(settings, device) else settings.threads):
        model = build_model(env, settings, board, seed, device, progress.steps)
        if progress.steps:
            checkpoint.restore(run.folder / CHECKPOINT, model)
            model.num_timesteps = progress.steps
            if isinstance(model, DQN):  # its replay buffer starts empty again
                model.learning_starts += progress.steps
        elif settings.init:
            load_weights(model, initial_policy(settings.init, env.game)[0].weights)
        description = Description.of(env.game, export(model)[0], settings.temperature)
        description.write(run.folder / DESCRIPTION)
        if teacher and not is_fast_on(settings, device):
            logging.getLogger("grovegym").warning(
                "Only the fast PPO, on a CPU, imitates a teacher. This run has just the "
                "teacher's starts and pay, and will learn far more slowly."
            )
        logs = [TensorBoardLog(run.folder / TENSORBOARD), CsvLog(run.folder / CSV_LOG)]
        model.set_logger(Logger(None, logs))
        callback = CheckpointCallback(run, progress, report, teacher)
        try:
            remaining = settings.steps - progress.steps
            model.learn(remaining, callback, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        except GoodEnoughError:
            pass
        finally:
            if callback.progress.evaluations:
                title = f"{env.game.title}: {settings.algorithm}, seed {record.seed}"
                draw_curve(run.folder / CURVE, title, callback.progress)
    return callback.progress


def choose_device(device: str, settings: TrainingSettings) -> str:
    """The default networks for features are so small that a GPU slows them down."""
    if device == "auto":
        is_worth_it = settings.network == "cnn" and settings.teacher == UNTAUGHT
        return "cuda" if is_worth_it and torch.cuda.is_available() else "cpu"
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
