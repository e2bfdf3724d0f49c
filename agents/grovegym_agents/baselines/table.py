"""Sums the samples up, and sets them out as Markdown."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

from grovegym_agents.baselines.measure import Sample
from grovegym_agents.baselines.tasks import PLAYERS, TRAINED, Figure, Task
from grovegym_agents.evaluation import wilson_interval

Row = dict[str, Any]  # JSON-ready

# Student's t for a 95% interval, from each number of episodes upwards.
_STUDENT = {2: 12.71, 3: 4.30, 5: 2.78, 10: 2.26, 20: 2.09, 100: 1.98}


def rows_of(task: Task, samples: Mapping[str, Sequence[Sample]]) -> Iterator[Row]:
    for figure in task.figures:
        yield {
            "task": task.name,
            "title": task.title,
            "figure": figure.name,
            "is_rate": figure.is_rate,
            "training_steps": task.training.steps,
            "players": {player: _estimate(figure, each) for player, each in samples.items()},
        }


def _estimate(figure: Figure, samples: Sequence[Sample]) -> dict[str, Any]:
    """The interval is 95% for one agent. For several seeds it runs from the worst to the best."""
    values = samples[0].values[figure.name]
    means = [fmean(sample.values[figure.name]) for sample in samples]
    mean, count = fmean(means), len(values)
    if len(samples) > 1:
        return {
            "mean": mean,
            "interval": (min(means), max(means)),
            "episodes": count,
            "seeds": means,
        }
    interval = None
    if count > 1 and figure.is_rate:
        interval = wilson_interval(round(sum(values)), count)
    elif count > 1:
        student = _STUDENT[max(size for size in _STUDENT if size <= count)]
        spread = student * stdev(values) / math.sqrt(count)
        interval = mean - spread, mean + spread
    return {"mean": mean, "interval": interval, "episodes": count}


def markdown(rows: Iterable[Row]) -> str:
    headers = ["Task", "Figure", *(f"`{name}`" for name in PLAYERS if name != TRAINED)]
    headers += ["PPO, three seeds", "PPO's steps"]
    lines = [headers, ["---"] * len(headers)]
    for row in rows:
        cells = [_cell(row["players"].get(player), row["is_rate"]) for player in PLAYERS]
        lines.append([row["title"], row["figure"], *cells, f"{row['training_steps'] / 1e6:g}M"])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _cell(estimate: dict[str, Any] | None, is_rate: bool) -> str:
    if estimate is None:
        return ""
    scale, unit = (100, "%") if is_rate else (1, "")
    text = f"**{estimate['mean'] * scale:.1f}{unit}**"
    if estimate["interval"]:
        low, high = (f"{end * scale:z.1f}" for end in estimate["interval"])
        text += f" [{low}, {high}]" if "seeds" in estimate else f" ({low}, {high})"
    return f"{text} n={estimate['episodes']}"
