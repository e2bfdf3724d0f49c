"""The picture of a run's learning curve."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from grovegym import files
from grovegym_agents.learning.run_folder import Progress


def draw_curve(path: Path, title: str, progress: Progress) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    figure.suptitle(title)
    wins, returns = figure.subplots(1, 2)
    points, best = progress.evaluations, progress.best
    steps = [each.steps for each in points]
    trained = [each for each in points if each.training_win_rate is not None]
    wins.plot(steps, [each.win_rate for each in points], ".-", label="evaluation")
    wins.plot(
        [each.steps for each in trained],
        [each.training_win_rate or 0 for each in trained],
        ".--",
        label="training, while exploring",
    )
    wins.plot(best.steps, best.win_rate, "k*", markersize=10, label="best policy")
    wins.set(ylabel="Episodes won", ylim=(-0.03, 1.03))
    wins.yaxis.set_major_formatter(PercentFormatter(1))
    wins.legend()
    returns.plot(steps, [each.mean_return for each in points], ".-")
    returns.set(ylabel="Mean return in evaluation")
    for axes in (wins, returns):
        axes.set(xlabel="Steps", xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
    with files.replacing(path) as draft:
        figure.savefig(draft, dpi=110)
