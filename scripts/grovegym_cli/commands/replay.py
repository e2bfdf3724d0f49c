"""`grovegym replay`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from grovegym.errors import InputError
from grovegym.files import user_path
from grovegym_cli import showing
from grovegym_cli.exits import AnswerIsNo
from grovegym_cli.output import AsJson, Force, print_json


def command(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="A replay, a page's file of attempts (FILE#3 for its third), or a folder of them.",
        ),
    ],
    check: Annotated[bool, typer.Option("--check", help="Only compare the results.")] = False,
    video: showing.Video = None,
    page: showing.Page = None,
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
    """Play saved runs back. The exit status is 1 if a result differs from the recorded one."""
    from grovegym.files.folders import passed_over_text
    from grovegym.window.attempts import find_replays
    from grovegym.window.run import ReplayPlayer, Run

    screen = showing.Screen(
        video, page, speed, overlay, scale, frame_rate, start, seconds, mute, force
    )
    replays, left_out, passed_over, paths = find_replays(file := user_path(file))
    problems = [f"{paths.get(name, name)}: {reason}" for name, reason in left_out.items()]
    if not replays:
        raise InputError(problems[0])
    for problem in problems:
        print("Skipped", problem, file=sys.stderr)
    if passed_over:
        print(passed_over_text(passed_over, "replays"), file=sys.stderr)
    show = screen.prepare(len(replays)) if video or page or not check else None
    is_one, verdicts = file in paths.values(), []
    for name, replay in replays.items():
        result = replay.play()
        differing = [key for key, value in replay.result.items() if result.get(key) != value]
        verdict = {"same": not differing, "result": result, "recorded": replay.result}
        about = {} if is_one else {"file": name, "player": replay.player}
        verdicts.append({**about, "game": replay.game, "seed": replay.seed, **verdict})
        if as_json:
            continue
        print("" if is_one else f"{name}: ", end="")
        if differing:
            print(f"The result differs from the recorded one, in {', '.join(differing)}.")
            print(f"Recorded: {showing.describe_result(replay.result)}")
            print(f"Here: {showing.describe_result(result)}")
        else:
            print(f"As recorded: {showing.describe_result(result)}")
    are_same = all(verdict["same"] for verdict in verdicts) and not left_out
    if as_json:
        every = {"same": are_same, "replays": verdicts, "skipped": problems}
        print_json(verdicts[0] if is_one else every)
    if show:
        envs = ((replay.make_env(), replay) for replay in replays.values())
        list(show(Run(env, ReplayPlayer(r, env), r.player, r.seed, r.steps) for env, r in envs))
    if not are_same:
        raise AnswerIsNo
