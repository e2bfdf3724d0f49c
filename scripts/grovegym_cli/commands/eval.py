"""`grovegym eval`"""

import re
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from grovegym.files.outputs import Output
from grovegym_cli.game_options import AgentName, Choice, takes_game
from grovegym_cli.output import AsJson, Force, print_json, print_table, with_progress
from grovegym_cli.readings import for_verdicts, levels_json, print_doubts, reading_json


@takes_game
def command(
    choice: Choice,
    agent_name: AgentName = "scripted",
    episodes: Annotated[int, typer.Option(min=1, help="Episode i has the seed --seed + i.")] = 100,
    max_steps: Annotated[
        int | None, typer.Option(min=1, help="Stop a stuck player here. Default: by level length.")
    ] = None,
    record: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Save each episode's replay, as SEED-STATUS.json."),
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a row for each episode.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Measure an agent's win rate."""
    from grovegym.files.spreadsheets import as_csv
    from grovegym.replay import REPLAY, Replay
    from grovegym_agents import load
    from grovegym_agents.evaluation import play_seeds, summarise
    from grovegym_agents.evaluation.outcomes import EPISODE_TABLE, TRUNCATED

    choice, levels = for_verdicts(choice.stopping_at(max_steps))
    env = choice.make_env_quietly()
    table = Output(csv, EPISODE_TABLE, force) if csv else None
    seeds = range(choice.seed, choice.seed + episodes)
    taken = {path: Output(path, REPLAY, force) for path in _taken_names(record, seeds)}
    played = []
    with redirect_stdout(sys.stderr):  # what a user's agent prints is no part of the result
        outcomes = play_seeds(load(agent_name, env), seeds, max_steps)
        for outcome in with_progress(outcomes, episodes, "Playing"):
            played.append(outcome)
            if record:
                path = record / f"{outcome.seed}-{outcome.status}.json"
                replay = Replay.record(env, outcome.seed, outcome.to_replay, agent_name)
                (taken.get(path) or Output(path, REPLAY, force)).write(replay.text())
    env.reset(seed=seeds[-1])  # of several levels, the last one played is described below
    if table:
        names = {"game": choice.entry.name, "agent": agent_name}
        table.write(as_csv([outcome.row() | names for outcome in played]))
    summary = summarise(played)
    if as_json:
        summary |= reading_json(env.game) | levels_json(levels)
        print_json({"game": choice.entry.name, "agent": agent_name, "seed": choice.seed, **summary})
        return
    rate, (low, high) = summary.pop("win_rate"), summary.pop("win_rate_interval")
    form = f".{max(1, len(str(episodes - 1)) - 2)}%"  # fine enough to show a single loss
    rows = [["win rate", f"{rate:{form}} (95% interval: {low:{form}} to {high:{form}})"]]
    rows += [[key.replace("_", " "), f"{round(value, 2):,}"] for key, value in summary.items()]
    print_table([env.game.title, f"The bot {agent_name}"], rows)
    if stopped := sum(outcome.status == TRUNCATED for outcome in played):
        typer.echo(
            f"{stopped:,} of the episodes were stopped unfinished, which may be the "
            "bot's own limit. `grovegym solve` tells whether there is a way to win."
        )
    print_doubts(env.game, levels)


def _taken_names(folder: Path | None, seeds: range) -> list[Path]:
    """The files that these episodes could replace, however they end."""
    files = sorted(folder.glob("*.json")) if folder else []
    named = ((file, re.fullmatch(r"(\d+)-(won|lost|truncated)", file.stem)) for file in files)
    return [file for file, match in named if match and int(match[1]) in seeds]
