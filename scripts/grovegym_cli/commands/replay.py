"""`grovegym replay`"""

from pathlib import Path
from typing import Annotated

import typer

from grovegym_cli import showing
from grovegym_cli.exits import AnswerIsNo
from grovegym_cli.output import AsJson, Force, print_json


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A replay, saved with --record.")],
    check: Annotated[bool, typer.Option("--check", help="Only compare the results.")] = False,
    video: showing.Video = None,
    speed: showing.Speed = 1,
    overlay: showing.Overlay = False,
    scale: showing.Scale = 1,
    frame_rate: showing.FrameRate = 30,
    start: showing.Start = 0,
    seconds: showing.Seconds = None,
    mute: showing.Mute = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Play a saved run back. The exit status is 1 if its result differs from the recorded one."""
    from grovegym.replay import Replay
    from grovegym.window.run import ReplayPlayer, Run

    screen = showing.Screen(video, speed, overlay, scale, frame_rate, start, seconds, mute, force)
    replay = Replay.load(file)
    show = screen.prepare() if video or not check else None
    result = replay.play()
    differing = [name for name, value in replay.result.items() if result.get(name) != value]
    if as_json:
        verdict = {"same": not differing, "result": result, "recorded": replay.result}
        print_json({"game": replay.game, "seed": replay.seed, **verdict})
    elif differing:
        print(f"The result differs from the recorded one, in {', '.join(differing)}.")
        print(f"Recorded: {showing.describe_result(replay.result)}")
        print(f"Here: {showing.describe_result(result)}")
    else:
        print(f"As recorded: {showing.describe_result(result)}")
    if show:
        env = replay.make_env()
        run = Run(env, ReplayPlayer(replay, env), replay.player, replay.seed, replay.steps)
        list(show([run]))
    if differing:
        raise AnswerIsNo
