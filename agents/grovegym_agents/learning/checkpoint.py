"""Evaluates and saves a run at each interval.

All that it needs to go on is in one file, so that a kill cannot leave it half written.
"""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback

from grovegym.engine.loops import Flags
from grovegym.errors import InputError, WorkError
from grovegym.levels.batch import VariedBatch
from grovegym.levels.variety import Variety
from grovegym_agents.evaluation.runner import rollout
from grovegym_agents.learning.documents import read_tensors, write_tensors
from grovegym_agents.learning.models import export
from grovegym_agents.learning.policy import BEST, LAST, Description, Policy
from grovegym_agents.learning.run_folder import CHECKPOINT, PROGRESS, Evaluation, Progress, Run
from grovegym_agents.learning.teaching.teacher import Teacher

# Told the steps so far, the win rate of the latest training episodes, and any new evaluation.
Reporter = Callable[[int, float | None, Evaluation | None], None]

SECONDS_BETWEEN_LOGS = 0.5


def write_checkpoint(path: Path, model: BaseAlgorithm, progress: Progress) -> None:
    tensors = {f"policy/{name}": tensor for name, tensor in model.policy.state_dict().items()}
    for index, state in model.policy.optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{index}/{name}": tensor for name, tensor in state.items()}
    arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
    arrays["progress"] = np.frombuffer(progress.model_dump_json().encode(), np.uint8)
    write_tensors(path, arrays)


def read_progress(path: Path) -> Progress:
    if not path.exists():
        return Progress()
    return Progress.parse(bytes(read_tensors(path).get("progress", b"")), path)


def restore(path: Path, model: BaseAlgorithm) -> None:
    weights = {}
    optimizer: dict[str, Any] = model.policy.optimizer.state_dict()
    try:
        for key, array in read_tensors(path).items():
            match key.split("/"):
                case ["policy", name]:
                    weights[name] = torch.tensor(array)
                case ["optimizer", index, name]:
                    optimizer["state"].setdefault(int(index), {})[name] = torch.tensor(array)
        model.policy.load_state_dict(weights)
    except (RuntimeError, ValueError):
        raise InputError(f"{path}: its weights do not fit the run's network") from None
    model.policy.optimizer.load_state_dict(optimizer)


def evaluate(
    policy: Policy, variety: Variety, episodes: int, max_steps: int | None = None
) -> tuple[float, float]:
    """The win rate and mean return, over the same episodes each time, all played at once."""
    batch = VariedBatch(variety, episodes, limit := max_steps or variety.step_budget)
    actions, random = np.zeros(episodes, np.int64), np.random.default_rng(0)
    states = policy.initial_states(episodes)  # an env plays one episode, so none is cleared

    def act(observations: NDArray[Any], playing: Flags) -> NDArray[np.int64]:
        masks = batch.action_masks()[playing] if batch.game.refuses_actions else None
        actions[playing] = policy.choose(observations[playing], masks, random, states, playing)
        return actions

    wins, total = 0, 0.0
    for _, step, ended in rollout(batch, act, range(episodes), limit):
        wins += int(step.won.sum()) if ended else 0
        total += float(step.rewards.sum())
    return wins / episodes, total / episodes


class GoodEnoughError(Exception):
    """Ends `learn`, straight after the checkpoint that reached the `stop_win_rate`."""


class CheckpointCallback(BaseCallback):
    """Logs, evaluates and saves between rollouts, when the latest update is complete."""

    needs_env = False  # so the fast trainer can run it

    def __init__(
        self, run: Run, progress: Progress, report: Reporter, teacher: Teacher | None = None
    ) -> None:
        super().__init__()
        self.run, self.progress, self.report = run, progress, report
        self._teacher = teacher
        self._held_out = run.read(run.record.held_out_options())
        self._logged_at = time.monotonic()
        earlier_seconds = progress.evaluations[-1].seconds if progress.evaluations else 0
        self._started_at = time.monotonic() - earlier_seconds

    def _on_step(self) -> bool:
        return True

    def _on_training_start(self) -> None:
        """The policy that a run starts from counts too, so that its best is never worse."""
        if self.run.record.settings.init and not self.progress.evaluations:
            self._save()
        elif self._teacher and self.progress.steps:  # a resumed run finds its own routes again
            self._teacher.consolidate(self.model, self._policy)

    def _on_rollout_start(self) -> None:
        if self._teacher:
            self._teacher.fade(self.model)
        interval, steps = self.run.record.settings.checkpoint_every, self.model.num_timesteps
        if steps // interval > self.progress.steps // interval:
            self._save()
            if self.run.has_stopped_early(self.progress):
                raise GoodEnoughError
        elif time.monotonic() >= self._logged_at + SECONDS_BETWEEN_LOGS:
            self._stop_if_diverged()
            self._log(None)

    def _on_training_end(self) -> None:
        if self._teacher:
            self._teacher.fade(self.model)  # for the log
        self._save()

    def _stop_if_diverged(self) -> None:
        if not all(each.isfinite().all() for each in self.model.policy.parameters()):
            raise WorkError(
                f"the training diverged by step {self.model.num_timesteps:,}: some weights are not "
                "finite, and were not saved; try a lower learning_rate"
            )

    def _policy(self) -> Policy:
        (network, weights), settings = export(self.model), self.run.record.settings
        return Policy(Description.of(self._held_out.root, network, settings.temperature), weights)

    def _save(self) -> None:
        self._stop_if_diverged()
        folder, settings = self.run.folder, self.run.record.settings
        if self._teacher and self.model.num_timesteps:
            self._teacher.consolidate(self.model, self._policy)
        weights = (policy := self._policy()).weights
        limit = self._teacher.step_limit if self._teacher else None
        win_rate, mean_return = evaluate(policy, self._held_out, settings.eval_episodes, limit)
        latest = Evaluation(
            steps=self.model.num_timesteps,
            seconds=round(time.monotonic() - self._started_at, 1),
            training_win_rate=self._training_win_rate(),
            win_rate=win_rate,
            mean_return=mean_return,
        )
        progress = Progress(evaluations=[*self.progress.evaluations, latest])
        write_tensors(folder / LAST, weights)
        if progress.best == latest:
            write_tensors(folder / BEST, weights)
        write_checkpoint(folder / CHECKPOINT, self.model, progress)
        progress.write(folder / PROGRESS)
        self.progress = progress
        self.logger.record("eval/success_rate", win_rate)
        self.logger.record("eval/mean_reward", mean_return)
        self._log(latest)

    def _log(self, evaluation: Evaluation | None) -> None:
        self.model.dump_logs()
        self._logged_at = time.monotonic()
        self.report(self.model.num_timesteps, self._training_win_rate(), evaluation)

    def _training_win_rate(self) -> float | None:
        """A taught run has none, as its episodes start anywhere."""
        wins = self.model.ep_success_buffer
        return fmean(wins) if wins and not self._teacher else None
