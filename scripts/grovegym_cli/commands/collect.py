"""`grovegym collect`"""

import sys
from contextlib import redirect_stdout
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from grovegym.errors import InputError, require_extra
from grovegym_cli.game_options import Choice, takes_game
from grovegym_cli.output import AsJson, print_json, with_progress
from grovegym_cli.readings import for_verdicts, levels_json

DEFAULT_AGENT, DEFAULT_EPISODES = "scripted", 100


@takes_game
def command(
    choice: Choice,
    dataset_id: Annotated[
        str, typer.Option("--dataset", metavar="ID", help="Such as grovegym/leaf-leap/expert-v0.")
    ],
    agent_name: Annotated[
        str | None, typer.Option("--agent", help=f"As for `eval`. Default: {DEFAULT_AGENT}.")
    ] = None,
    replays: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Take these replays, and not an agent's.")
    ] = None,
    episodes: Annotated[
        int | None,
        typer.Option(
            min=1,
            help=f"Episode i has seed --seed + i. Default: {DEFAULT_EPISODES}, or all replays.",
        ),
    ] = None,
    max_steps: Annotated[
        int | None, typer.Option(min=1, help="Stop a stuck player here. Default: by level length.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a dataset of that id.")] = False,
    as_json: AsJson = False,
) -> None:
    """Save an agent's episodes, or a folder of replays, as a Minari dataset."""
    for module in ("minari", "h5py", "PIL", "filelock"):
        require_extra("datasets", module, "`collect`")
    from grovegym.files.folders import passed_over_text
    from grovegym_agents import load
    from grovegym_agents.datasets.recording import record_episode
    from grovegym_agents.datasets.replay_folder import ReplayFolder
    from grovegym_agents.datasets.writing import DatasetOutput

    if replays and (agent_name or max_steps or choice.seed):
        raise InputError("--replays gives the episodes, so drop --agent, --seed and --max-steps")
    output, skipped = DatasetOutput(dataset_id, force), []
    choice, levels = for_verdicts(choice.stopping_at(max_steps))

    def skip(reason: str) -> None:
        skipped.append(reason)
        print("Skipped", reason, file=sys.stderr)

    with redirect_stdout(sys.stderr):  # what a user's agent prints is no part of the result
        if replays:
            if output.path.resolve() in (replays.resolve() / "any").parents:
                raise InputError(f"{replays} lies in the dataset that would be replaced")
            folder = ReplayFolder(replays, choice.entry, skip)
            env, count = folder.env_for(choice.options), episodes or len(folder.replays)
            if folder.passed_over:
                print(passed_over_text(folder.passed_over, "replays"), file=sys.stderr)
            played, player = islice(folder.episodes(env), count), "recorded players"
        else:
            env = choice.make_env()
            player, count = agent_name or DEFAULT_AGENT, episodes or DEFAULT_EPISODES
            agent, seeds = load(player, env), range(choice.seed, choice.seed + count)
            played = islice((record_episode(env, agent, seed, max_steps) for seed in seeds), count)
        shown = with_progress(played, count, "Playing")
        dataset = output.write(choice.entry.env_id, env, shown, player)
    size = {"episodes": int(dataset.total_episodes), "steps": int(dataset.total_steps)}
    if as_json:
        about = {"dataset": dataset_id, "path": str(output.path), **size, "skipped": skipped}
        print_json(about | levels_json(levels))
    else:
        print(f"Wrote {output.path}: episodes {size['episodes']:,}, steps {size['steps']:,}")
        print(f'Read it with minari.load_dataset("{dataset_id}").')
