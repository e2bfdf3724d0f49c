"""The picture of `grovegym scores`: a learning curve with its band, for each set on each task."""

import io
import math
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from grovegym.files.outputs import Output
from grovegym_agents.balance.charts import COLOURS, STYLE

MOST_ACROSS = 3


def draw_curves(scores: dict[str, Any], output: Output) -> None:
    tasks = list(
        dict.fromkeys(curve["task"] for each in scores["sets"] for curve in each["curves"])
    )
    across = min(len(tasks), MOST_ACROSS)
    down, picture = math.ceil(len(tasks) / across), io.BytesIO()
    with matplotlib.rc_context(STYLE):
        figure = Figure((1 + 4.2 * across, 0.5 + 3 * down), layout="constrained")
        panels = {task: figure.add_subplot(down, across, 1 + at) for at, task in enumerate(tasks)}
        lines = {}
        for number, each in enumerate(scores["sets"]):
            colour = COLOURS[number % len(COLOURS)]
            for curve in each["curves"]:
                axes = panels[curve["task"]]
                (lines[each["name"]],) = axes.plot(
                    curve["steps"], curve["win_rate"], ".-", color=colour
                )
                if all(curve["band"]):
                    axes.fill_between(
                        curve["steps"], *np.transpose(curve["band"]), color=colour, alpha=0.2, lw=0
                    )
        for task, axes in panels.items():
            axes.set(
                title=task,
                xlabel="Steps",
                ylabel="Won at checkpoints",
                xlim=(0, None),
                ylim=(-0.03, 1.03),
            )
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.grid()
        figure.legend(list(lines.values()), list(lines), loc="outside lower center", ncols=across)
        figure.savefig(picture, format=output.path.suffix[1:].lower(), dpi=130)
    output.write(picture.getvalue())
