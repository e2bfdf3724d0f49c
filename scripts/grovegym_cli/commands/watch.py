"""`grovegym watch`"""

import sys
from contextlib import redirect_stdout
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from grovegym.errors import InputError
from grovegym_cli import showing
from grovegym_cli.game_options import Choice, takes_game
from grovegym_cli.output import AsJson, Force, print_json

if TYPE_CHECKING:
    from grovegym.env import GameEnv
    from grovegym.window.run import Player


@takes_game
def command(
    choice: Choice,
    agent_names: Annotated[
        list[str] | None,
        typer.Option(
            "--agent",
            help="A name from `grovegym list`, a run folder or a file. Default: scripted. "
            "With --page, repeat it to see several side by side.",
        ),
    ] = None,
    episodes: Annotated[int, typer.Option(min=1, help="Episode i has the seed --seed + i.")] = 1,
    max_steps: Annotated[
        int | None, typer.Option(min=1, help="Stop a stuck player here. Default: by level length.")
    ] = None,
    video: showing.Video = None,
    page: showing.Page = None,
    record: showing.Record = None,
    speed: showing.Speed = 1,
    overlay: showing.Overlay = None,
    scale: showing.Scale = 1,
    frame_rate: showing.FrameRate = 30,
    start: showing.Start = 0,
    seconds: showing.Seconds = None,
    mute: showing.Mute = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Watch an agent play, in a window, as a video or in a page."""
    from grovegym.replay import REPLAY, Replay, result_of
    from grovegym.window.reloading import Reloading
    from grovegym.window.run import Run
    from grovegym_agents import load

    names = agent_names or ["scripted"]
    if len(names) > 1 and not page:
        raise InputError("--agent: several play side by side only in a page; add --page FILE.html")
    screen = showing.Screen(
        video, page, speed, overlay, scale, frame_rate, start, seconds, mute, force
    )
    count, results = episodes * len(names), []

    def set_up(name: str) -> "tuple[GameEnv, Player]":
        env = choice.stopping_at(max_steps).make_env()
        return env, load(name, env)

    # What a user's agent prints must stay out of the JSON.
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        sources = [(Reloading(partial(set_up, name)), name) for name in names]
        replays = showing.numbered_outputs(record, count, REPLAY, force) if record else []
        show = screen.prepare(count, len(names))
        runs = (
            Run(*source.made, name, seed, max_steps, None if video or page else source)
            for seed in range(choice.seed, choice.seed + episodes)
            for source, name in sources
        )
        for number, run in enumerate(show(runs)):
            result = result_of(run.env) | {
                "steps": len(run.actions),
                "illegal_actions": run.refused,
            }
            whose = {"agent": run.name} if len(names) > 1 else {}
            results.append({"seed": run.seed, **whose, **result})
            if record:
                replays[number].write(
                    Replay.record(run.env, run.seed, run.actions, run.name).text()
                )
            if not as_json:
                heading = ", ".join([f"Seed {run.seed}", *whose.values()])
                print(f"{heading}: {showing.describe_result(result)}")
    if as_json:
        print_json({"game": choice.entry.name, "agent": ", ".join(names), "episodes": results})
