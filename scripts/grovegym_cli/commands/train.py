"""`grovegym train`"""

import gc
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grovegym.errors import InputError, require_extra, split_range
from grovegym_cli.exits import INTERRUPTED
from grovegym_cli.game_options import Choice, takes_game
from grovegym_cli.lab_options import Cluster, Workers
from grovegym_cli.output import AsJson, print_json, print_table, progress_bar, with_progress
from grovegym_cli.parsing import once_each

if TYPE_CHECKING:
    from grovegym_agents.learning.checkpoint import Reporter
    from grovegym_agents.learning.run_folder import Evaluation, Run


def _game_of_task(given: dict[str, Any]) -> str:
    if given["task"] is None:
        raise InputError("name a game, as in `grovegym train leaf-leap`, or give --task")
    from grovegym_agents.experiments.suite import find_task

    return find_task(given["task"]).game


@partial(takes_game, implied=_game_of_task)
def command(
    choice: Choice,
    out: Annotated[Path, typer.Option(help="The run's folder: new, or empty.")],
    task: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A task of the benchmark: its game, options and steps."),
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="In all. Default: by game.")] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the folder's last checkpoint.")
    ] = False,
    algorithm: Annotated[
        str | None,
        typer.Option(
            help="ppo, maskable-ppo, recurrent-ppo, a2c or dqn. Default: the PPO that fits."
        ),
    ] = None,
    init: Annotated[
        str | None,
        typer.Option(metavar="AGENT", help="Start from a run's weights, or from pretrained."),
    ] = None,
    teacher: Annotated[
        str,
        typer.Option(
            metavar="AGENT",
            help="Learn with help from the planner, a bot, any agent or a folder of replays. "
            "none is plain learning; auto takes the planner on levels from files.",
        ),
    ] = "auto",
    params: Annotated[
        list[str] | None,
        typer.Option(
            "--param", metavar="KEY=VALUE", help="Change a training setting, as in gamma=0.99."
        ),
    ] = None,
    device: Annotated[
        str, typer.Option(help="As torch names it. auto takes a GPU only for pixels.")
    ] = "auto",
    seeds: Annotated[
        str | None,
        typer.Option(metavar="0-4|0,2,5", help="Train a run for each seed, in --out/seed-N."),
    ] = None,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Train an agent with Stable-Baselines3. Afterwards its folder works as --agent."""
    for module in ("stable_baselines3", "sb3_contrib", "tensorboard", "matplotlib"):
        require_extra("train", module, "grovegym train")
    from grovegym.rulebook import parse_value, split_assignment
    from grovegym_agents.learning.run_folder import CURVE, RECORD, Run

    typed = (split_assignment("--param", p, "KEY=VALUE, as in gamma=0.99") for p in params or [])
    pairs = [(key, parse_value(written)) for key, written in typed]
    pairs += [("steps", steps), ("algorithm", algorithm), ("init", init)]
    pairs += [("teacher", teacher)] if teacher != "auto" else []
    overrides = once_each("--param", (pair for pair in pairs if pair[1] is not None))
    if task is not None:
        choice, overrides = _on_task(task, choice, overrides, resume and any(out.rglob(RECORD)))
    if seeds is not None:
        from grovegym_agents.balance import open_lab
        from grovegym_agents.experiments import train_seeds

        numbers = _parse_seeds(seeds, choice.seed)
        with _resumable(), open_lab(workers, cluster, progress=with_progress) as lab:
            asked = choice.entry.name, numbers, choice.options, overrides
            folders = train_seeds(out, *asked, resume=resume, device=device, lab=lab)
        _show_runs(out, list(map(Run.open, folders)), choice, overrides, task, as_json)
        return
    if workers or cluster:
        raise InputError("--workers and --cluster share out the runs of --seeds; give that too")
    begin = Run.resume if resume else Run.create
    run = begin(out, choice.entry.name, choice.options, overrides, choice.seed)
    was_finished = run.is_finished()
    with _lasting_objects():
        from grovegym_agents.learning.training import train  # slow to import, so after the checks

    with _resumable(), _reporter(run.record.settings.steps) as report:
        progress = train(run, device, report)
    best, last = progress.best, progress.last
    failure, advice = _explained(run, choice, overrides, draws=not was_finished)
    scored = _validated(run, task)
    if as_json:
        summary = {"game": run.record.game, "out": str(out), "steps": progress.steps, **scored}
        summary["teacher"] = run.record.settings.teacher
        print_json(summary | {"best": best.model_dump(), "last": last.model_dump(), **failure})
        return
    print_table(
        ["Policy", "Steps", "Won in evaluation", "Mean return"],
        (
            [name, f"{each.steps:,}", f"{each.win_rate:.1%}", f"{each.mean_return:.2f}"]
            for name, each in (("best", best), ("last", last))
        ),
    )
    _say_who_taught(run)
    why = ", since it wins (--steps trains on)" if run.has_stopped_early() else ""
    print(f"The run is finished{why}. Its curve is {out / CURVE}.")
    if task:
        rate, score = (scored["validation"][key] for key in ("win_rate", "score"))
        print(f"On the validation levels it wins {rate:.1%}, a score of {score:.2f}.")
        print(
            "Once your settings are final, test it: grovegym scores --suite", shlex.quote(str(out))
        )
    print(advice or f"Use it with --agent {shlex.quote(str(out))}")


def _on_task(
    name: str, choice: Choice, overrides: dict[str, Any], is_begun: bool
) -> tuple[Choice, dict[str, Any]]:
    from grovegym_agents.experiments.suite import find_task

    task = find_task(name)
    if choice.entry.name != task.game:
        raise InputError(f"--task {name}: its game is {task.game}, and not {choice.entry.name}")
    for key in choice.options:
        if choice.options[key] != choice.entry.options.get(key):
            raise InputError(f"--task {name}: it fixes the env's options, so leave out {key}")
    settings = task.overrides(overrides)  # which also holds a resumed run to the budget
    return replace(choice, options=task.options("train")), overrides if is_begun else settings


def _validated(run: "Run", task: str | None) -> dict[str, Any]:
    """For --task: the best policy's results on the validation levels, as JSON."""
    if not task:
        return {}
    from grovegym_agents.experiments import score_on_task

    return {"task": task, "validation": score_on_task(task, run.folder, "validation")}


def _say_who_taught(run: "Run") -> None:
    if (teacher := run.record.settings.teacher) != "none":
        print(f"Its teacher was {teacher}. In evaluation it played alone, from the true start.")


def _explained(
    run: "Run", choice: Choice, overrides: dict[str, Any], seeds: str = "", draws: bool = True
) -> tuple[dict[str, Any], str]:
    """For a run that seldom wins: why, and what to try next, as JSON and as text."""
    from grovegym_agents.experiments.failures import explain

    if not (failures := explain(run, draws)):
        return {}, ""
    out = run.folder.parent if seeds else run.folder
    words = ["--out", str(out), "--resume", "--steps", str(3 * run.record.settings.steps)]
    if run.could_be_taught(choice.options, overrides):
        words = [*_as_typed(choice), "--teacher", "planner", "--out", f"{out.resolve()}-taught"]
    words += ["--seeds", seeds] if seeds else []
    command = shlex.join(["grovegym", "train", run.record.game, *words])
    lines = [f"{run.folder} wins under half of its episodes.", *failures.lines(), f"Try: {command}"]
    return {"failure": failures.as_json() | {"next": command}}, "\n".join(lines)


def _as_typed(choice: Choice) -> list[str]:
    """The arguments that give these options of the env."""
    from grovegym.rulebook import SET_FLAG, Layer, as_toml, flattened
    from grovegym.spec.flags import as_arguments

    rules = choice.options.get("rules", [])
    options = {k: v for k, v in choice.options.items() if v != choice.entry.options.get(k)}
    options["rules"] = [each for each in rules if not isinstance(each, Layer)]
    changes = (pair for each in rules if isinstance(each, Layer) for pair in flattened(each.values))
    assignments = [word for key, at in changes for word in (SET_FLAG, f"{key}={as_toml(at)}")]
    return as_arguments(choice.entry.load().options_model, options) + assignments


def _parse_seeds(text: str, seed: int) -> list[int]:
    from grovegym_agents.experiments.seeds import MAX_SEEDS

    if seed:
        raise InputError("--seeds: give either this or --seed")
    numbers: list[int] = []
    for part in re.split(r"\s*,[,\s]*|(?<=\d)\s+(?=\d)", text.strip(", ")):
        ends = split_range(part)
        is_valid = len(ends) <= 2 and all(re.fullmatch("[0-9]{1,18}", end) for end in ends)
        if not is_valid or not (span := range(int(ends[0]), int(ends[-1]) + 1)):
            raise InputError(
                f"--seeds {text}: expected a range such as 0-4, or a list such as 0,2,5"
            )
        numbers += span[: MAX_SEEDS + 1]
    return numbers


def _show_runs(
    out: Path,
    runs: list["Run"],
    choice: Choice,
    overrides: dict[str, Any],
    task: str | None,
    as_json: bool,
) -> None:
    bests = [(run, run.progress().best) for run in runs]
    worst = min(bests, key=lambda each: each[1].win_rate)[0]
    failure, advice = _explained(
        worst, choice, overrides, ",".join(str(run.record.seed) for run in runs)
    )
    if as_json:
        listed = [
            {
                "seed": r.record.seed,
                "out": str(r.folder),
                "best": b.model_dump(),
                **_validated(r, task),
            }
            for r, b in bests
        ]
        summary = {"game": worst.record.game, "out": str(out), "runs": listed}
        print_json(summary | {"teacher": worst.record.settings.teacher, **failure})
        return
    rows = ([run.folder, f"{best.steps:,}", f"{best.win_rate:.1%}"] for run, best in bests)
    print_table(["Run", "Best policy's steps", "Won in evaluation"], rows)
    _say_who_taught(worst)
    print("Score them with: grovegym scores", *(["--suite"] if task else []), shlex.quote(str(out)))
    if advice:
        print(advice)


@contextmanager
def _lasting_objects() -> Iterator[None]:
    """Searching torch's modules for garbage would take a second, between the start and the exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("Stopped. Add --resume to go on from the last checkpoint.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None


@contextmanager
def _reporter(total: int) -> Iterator["Reporter"]:
    """A live bar on a terminal, and everywhere a line for each checkpoint."""
    with progress_bar("Starting", total) as move:

        def report(steps: int, win_rate: float | None, evaluation: "Evaluation | None") -> None:
            status = f"{steps:,} steps"
            if win_rate is not None:
                status += f", winning {win_rate:.0%} in training"
            move(steps, status)
            if evaluation:
                print(
                    f"{status}; evaluation: {evaluation.win_rate:.1%} won, "
                    f"return {evaluation.mean_return:.2f} ({evaluation.seconds:.0f} s)",
                    file=sys.stderr,
                )

        yield report
