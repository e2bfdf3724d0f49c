"""Trains and plays what the table needs. Finished work is kept, so a stopped run goes on."""

import hashlib
import logging
from pathlib import Path

from grovegym import registry
from grovegym.env import GameEnv
from grovegym_agents.baselines.tasks import PENALTY_WARMUP, SEEDS, TRAINED, Task, Training
from grovegym_agents.catalog import load
from grovegym_agents.evaluation import play_episodes
from grovegym_agents.learning.documents import Document
from grovegym_agents.learning.run_folder import RECORD, Run

_log = logging.getLogger("grovegym")


class Sample(Document):
    """One agent on one task: each figure's value in each episode."""

    values: dict[str, list[float]]


def measure(task: Task, folder: Path) -> dict[str, list[Sample]]:
    """For each player a sample, or for `trained` one for each seed."""
    return {
        player: [_sample(task, folder, player, seed) for seed in SEEDS]
        if player == TRAINED
        else [_sample(task, folder, player)]
        for player in task.episodes
    }


def _sample(task: Task, folder: Path, player: str, seed: int | None = None) -> Sample:
    figures, episodes = [figure.name for figure in task.figures], task.episodes[player]
    asked = (task.game, task.options, episodes, figures, seed is not None and task.training)
    label = player if seed is None else f"seed-{seed}"
    digest = hashlib.sha256(repr(asked).encode()).hexdigest()[:8]
    path = folder / "results" / f"{task.name}-{label}-{digest}.json"
    if path.exists():
        return Sample.read(path)
    agent = player if seed is None else _trained(task.training, folder, seed)
    _log.info("%s: playing %s", task.name, label)
    env = GameEnv(registry.find(task.game).entry_point, **task.options)
    outcomes = list(play_episodes(env, load(agent, env), episodes))
    values = {figure.name: [float(figure.of(each)) for each in outcomes] for figure in task.figures}
    sample = Sample(values=values)
    sample.write(path)
    return sample


def _trained(training: Training, folder: Path, seed: int) -> Path:
    from grovegym_agents.learning.training import train  # slow to import

    out = folder / "runs" / f"{training.name}-{seed}"
    if not out.exists():
        _log.info("%s: training seed %d", training.name, seed)
    begin = Run.resume if (out / RECORD).exists() else Run.create
    overrides = {"steps": training.steps, "penalty_warmup": PENALTY_WARMUP}
    train(begin(out, training.game, training.options, overrides, seed))
    return out
