"""`grovegym scores`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from grovegym.errors import require_extra
from grovegym.files.outputs import Kind, Output
from grovegym_cli.output import AsJson, Force, print_json, print_table, with_progress

CHART = Kind("chart", (".png", ".svg", ".pdf"))
FEW_RUNS = 5  # on a task; with fewer, a bootstrap's intervals are too narrow


def command(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="Run folders, or folders of runs.")
    ],
    episodes: Annotated[
        int, typer.Option(min=1, max=10**6, help="For each run, except with --suite.")
    ] = 500,
    suite: Annotated[
        bool, typer.Option("--suite", help="Score them on the benchmark's tasks, from 0 to 1.")
    ] = False,
    chart: Annotated[
        Path | None, typer.Option(help="Draw the learning curves in a .png, .svg or .pdf file.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Score sets of training runs on unseen levels, with intervals, and compare them."""
    from grovegym_agents.balance import Lab
    from grovegym_agents.experiments import score_runs

    if chart:
        require_extra("train", "matplotlib", "--chart")
    picture = chart and Output(chart, CHART, force)
    scores = score_runs(runs, episodes, suite, Lab(progress=with_progress))
    if picture:
        from grovegym_agents.experiments.curves import draw_curves

        draw_curves(scores, picture)
    if as_json:
        print_json(scores)
        return
    played = [run for each in scores["sets"] for run in each["runs"]]
    rows = [
        [
            r["run"],
            r["task"] + ("" if r["is_unseen"] else ", on its own training levels"),
            f"{r['steps']:,}" + ("" if r["is_finished"] else " so far"),
            f"{r['score']:.3f}",
        ]
        for r in played
    ]
    headers = ["Run", "Task", "Steps", scores["measure"].capitalize()]
    for key, header in (("teacher", "Taught by"), ("init", "Started from")):
        helps = [run[key] if run[key] not in (None, "none") else "" for run in played]
        if any(helps):
            headers.append(header)
            rows = [[*row, name] for row, name in zip(rows, helps, strict=True)]
    print_table(headers, rows)
    middles = [[e["name"], len(e["runs"]), _with_interval(e["iqm"], e)] for e in scores["sets"]]
    print_table(["Set", "Scores", "Interquartile mean (95% interval)"], middles)
    for each in scores["comparisons"]:
        chance = _with_interval(each["probability"], each)
        print(f"The chance that a run of {each['set']} beats one of {each['against']}: {chance}")
    if seen := [run["run"] for run in played if not run["is_unseen"]]:
        print(f"Not a test on unseen levels, as these trained on fixed ones: {', '.join(seen)}")
    if suite:
        print(f"These are scores on version {scores['suite_version']} of the suite.")
        if unsplit := dict.fromkeys(run["run"] for run in played if not run["is_split"]):
            print(f"Trained without --task, so perhaps on a test's layout: {', '.join(unsplit)}")
    if any(len(each["runs"]) < FEW_RUNS * len(each["curves"]) for each in scores["sets"]):
        print(f"With fewer than {FEW_RUNS} runs on a task, the intervals are too narrow.")


def _with_interval(value: float, estimate: dict[str, Any]) -> str:
    ends = estimate["interval"]
    return f"{value:.3f} " + (f"({ends[0]:.3f} to {ends[1]:.3f})" if ends else "(too few runs)")
