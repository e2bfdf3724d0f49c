"""`grovegym solve`"""

import textwrap
import warnings
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grovegym_cli.exits import AnswerIsNo
from grovegym_cli.game_options import Choice, takes_game
from grovegym_cli.lab_options import Workers
from grovegym_cli.output import AsJson, print_json, print_table, with_progress
from grovegym_cli.readings import levels_json, print_doubts, read_levels, reading_json

if TYPE_CHECKING:
    from grovegym.levels.lists import Listing
    from grovegym_agents.search.planner import Planner

FAILURES_SHOWN = 20  # in the table, with --levels; the JSON has them all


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
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Search for a way to win. The exit status is 1 unless every level is solved."""
    from grovegym_agents.search.planner import load_planner

    if (listing := read_levels(choice)) or levels:
        solved = _solve_many(choice, listing, levels, budget, brief is not False, workers, as_json)
    else:
        planner = load_planner(choice.make_env_quietly())
        solved = _solve_one(choice, planner, budget, bool(brief), as_json)
    if not solved:
        raise AnswerIsNo


def _solve_one(
    choice: Choice, planner: "Planner", budget: int | None, brief: bool, as_json: bool
) -> bool:
    from grovegym_agents.search.planner import solve_seed

    solution = solve_seed(planner, choice.seed, budget, brief)
    if as_json:
        print_json({"game": choice.entry.name, **solution, **reading_json(planner.env.game)})
    else:
        print(f"{planner.env.game.title}: {_verdict(solution)}", *_findings(solution), sep="\n")
        print_doubts(planner.env.game)
        _print_moves(solution, planner.env.game.action_names)
    return bool(solution["verdict"] == "solved")


def _verdict(solution: dict[str, Any]) -> str:
    if jump := solution.get("least_jump"):
        return f"can be won with --jump {jump[0]:g},{jump[1]:g}"
    return f"{solution['verdict']}{', but too easily' if solution.get('too_easy') else ''}"


def _findings(solution: dict[str, Any]) -> list[str]:
    drawn = [f"{key} = {value:g}" for key, value in solution.get("drawn", {}).items()]
    return ([f"The rules drawn: {', '.join(drawn)}."] if drawn else []) + list(solution["findings"])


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
    choice: Choice,
    listing: "Listing | None",
    count: int | None,
    budget: int | None,
    brief: bool,
    workers: int | None,
    as_json: bool,
) -> bool:
    from grovegym.errors import ReadingWarning
    from grovegym_agents.balance import Lab
    from grovegym_agents.balance.tools.solve import solve_many

    game = listing.games[0] if listing else choice.make_env_quietly().game
    with warnings.catch_warnings(action="ignore", category=ReadingWarning):  # told below
        summary = solve_many(
            choice.make_env, listing, choice.seed, count, budget, brief, Lab(workers, with_progress)
        )
    failures = [each for each in summary["results"] if each["verdict"] != "solved"]
    if as_json:
        about = {"game": choice.entry.name, "seed": choice.seed}
        print_json(about | summary | reading_json(game) | levels_json(listing))
        return not failures
    rows = [["solved", f"{summary['solved']:,} ({summary['share_solved']:.2%})"]]
    rows += [[verdict, f"{summary[verdict]:,}"] for verdict in ("impossible", "unknown")]
    if summary["error"]:
        rows.append(["not loaded, or no goal", f"{summary['error']:,}"])
    rows.append(["levels per CPU-second", f"{summary['levels_per_cpu_second']:,.1f}"])
    print_table([game.title, f"{summary['levels']:,} levels from seed {choice.seed}"], rows)
    doubted = [at for at in summary["results"] if at["verdict"] != "solved" or at.get("too_easy")]
    if listed := doubted if brief else summary["results"]:
        shown = listed if listing and not count else listed[:FAILURES_SHOWN]
        hidden = len(listed) - len(shown)
        print_table(
            ["Level" if listing else "Seed", "Verdict", "Findings"],
            [
                [each.get("level", each["seed"]), _verdict(each), "\n".join(_findings(each))]
                for each in shown
            ],
            note=f"--json lists the other {hidden:,} too." if hidden else "",
        )
    if listing and (untried := len(listing.levels) - (count or len(listing.levels))) > 0:
        print(f"--levels {count} leaves the folder's last {untried:,} untried.")
    print_doubts(game, listing)
    return not failures
