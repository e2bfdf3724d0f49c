"""`grovegym solve`"""

import textwrap
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grovegym_cli.exits import AnswerIsNo
from grovegym_cli.game_options import Choice, takes_game
from grovegym_cli.output import AsJson, print_json, print_table, with_progress
from grovegym_cli.readings import print_doubts, reading_json

if TYPE_CHECKING:
    from grovegym_agents.search.planner import Planner

FAILURES_SHOWN = 20  # in the table; the JSON has them all


@takes_game
def command(
    choice: Choice,
    levels: Annotated[
        int | None,
        typer.Option(
            min=1,
            help="Solve this many levels. Level i has the seed --seed + i. "
            "Default: one, or all of a folder.",
        ),
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(
            min=1, max=10**15, help="For each level: a platformer's ticks, or Grove Guard's games."
        ),
    ] = None,
    brief: Annotated[
        bool | None,
        typer.Option(
            "--brief/--full",
            help="Skip, or add, all but the verdict and the moves. Default: full for one level.",
            show_default=False,
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Search for a way to win. The exit status is 1 unless every level is solved."""
    from grovegym_agents.search.batch import load_planner

    planner = load_planner(choice.make_env_quietly())
    if listed := planner.env.batch.variety.levels:
        levels = levels or len(listed)
    if levels is None:
        solved = _solve_one(choice, planner, budget, bool(brief), as_json)
    else:
        solved = _solve_many(choice, planner, levels, budget, brief is not False, as_json)
    if not solved:
        raise AnswerIsNo


def _solve_one(
    choice: Choice, planner: "Planner", budget: int | None, brief: bool, as_json: bool
) -> bool:
    from grovegym_agents.search.batch import solve_seed

    solution = solve_seed(planner, choice.seed, budget, brief)
    if as_json:
        print_json({"game": choice.entry.name, **solution, **reading_json(planner.env.game)})
    else:
        print(f"{planner.env.game.title}: {solution['verdict']}", *_findings(solution), sep="\n")
        print_doubts(planner.env.game)
        _print_moves(solution, planner.env.game.action_names)
    return bool(solution["verdict"] == "solved")


def _findings(solution: dict[str, Any]) -> list[str]:
    drawn = [f"{key} = {value:g}" for key, value in solution.get("drawn", {}).items()]
    return [f"The rules drawn: {', '.join(drawn)}."] * bool(drawn) + list(solution["findings"])


def _print_moves(solution: dict[str, Any], action_names: list[str]) -> None:
    if solution.get("commands"):
        print("", *solution["commands"], sep="\n")
    elif solution.get("inputs"):
        held = [f"{action_names[action]}:{ticks}" for ticks, action in solution["inputs"]]
        print(
            "\nKeys, and the ticks for which each is held:",
            *textwrap.wrap(" ".join(held), 100),
            sep="\n",
        )


def _solve_many(
    choice: Choice, planner: "Planner", count: int, budget: int | None, brief: bool, as_json: bool
) -> bool:
    from grovegym_agents.search.batch import solve_seeds

    seeds = range(choice.seed, choice.seed + count)
    files = planner.env.batch.variety.levels or ()
    summary = solve_seeds(planner, with_progress(seeds, count, "Solving"), budget, brief, files)
    failures = [each for each in summary["results"] if each["verdict"] != "solved"]
    if as_json:
        print_json(
            {
                "game": choice.entry.name,
                "seed": choice.seed,
                **summary | reading_json(planner.env.game),
            }
        )
        return not failures
    print_table(
        [planner.env.game.title, f"{count:,} levels from seed {choice.seed}"],
        [
            ["solved", f"{summary['solved']:,} ({summary['share_solved']:.2%})"],
            ["impossible", f"{summary['impossible']:,}"],
            ["unknown", f"{summary['unknown']:,}"],
            ["levels per CPU-second", f"{summary['levels_per_cpu_second']:,.1f}"],
        ],
    )
    if listed := failures if brief else summary["results"]:
        hidden = len(listed) - FAILURES_SHOWN
        print_table(
            ["Level" if files else "Seed", "Verdict", "Findings"],
            [
                [each.get("level", each["seed"]), each["verdict"], "\n".join(_findings(each))]
                for each in listed[:FAILURES_SHOWN]
            ],
            note=f"--json lists the other {hidden:,} too." if hidden > 0 else "",
        )
    print_doubts(planner.env.game)
    return not failures
