"""`grovegym watch`"""

import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from grovegym_cli import showing
from grovegym_cli.game_options import AgentName, Choice, takes_game
from grovegym_cli.output import AsJson, Force, print_json


@takes_game
def command(
    choice: Choice,
    agent_name: AgentName = "scripted",
    episodes: Annotated[int, typer.Option(min=1, help="Episode i has the seed --seed + i.")] = 1,
    max_steps: Annotated[
        int | None, typer.Option(min=1, help="Stop a stuck player here. Default: by level length.")
    ] = None,
    video: showing.Video = None,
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
    """Watch an agent play, in a window or as a video."""
    from grovegym.replay import REPLAY, Replay, result_of
    from grovegym.window.run import Run
    from grovegym_agents import load

    screen = showing.Screen(video, speed, overlay, scale, frame_rate, start, seconds, mute, force)
    env = choice.stopping_at(max_steps).make_env()
    results = []
    # What a user's agent prints must stay out of the JSON.
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        agent = load(agent_name, env)
        replays = showing.numbered_outputs(record, episodes, REPLAY, force) if record else []
        show = screen.prepare(episodes)
        runs = (
            Run(env, agent, agent_name, choice.seed + index, max_steps) for index in range(episodes)
        )
        for number, run in enumerate(show(runs)):
            result = result_of(env) | {"steps": len(run.actions), "illegal_actions": run.refused}
            results.append({"seed": run.seed, **result})
            if record:
                replays[number].write(Replay.record(env, run.seed, run.actions, agent_name).text())
            if not as_json:
                print(f"Seed {run.seed}: {showing.describe_result(result)}")
    if as_json:
        print_json({"game": choice.entry.name, "agent": agent_name, "episodes": results})
