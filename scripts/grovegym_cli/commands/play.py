"""`grovegym play`"""

import itertools
from contextlib import closing
from typing import TYPE_CHECKING

from grovegym_cli import showing
from grovegym_cli.game_options import Choice, takes_game

if TYPE_CHECKING:
    from grovegym.env import GameEnv


@takes_game
def command(
    choice: Choice,
    record: showing.Record = None,
    scale: showing.Scale = 1,
    mute: showing.Mute = False,
) -> None:
    """Play a game yourself."""
    from grovegym.display.screen import Window, require_display
    from grovegym.replay import result_of, save_replay
    from grovegym.window.play import Session
    from grovegym.window.sound import Speaker

    numbers = itertools.count(1)

    def report(env: "GameEnv", seed: int, actions: list[int]) -> None:
        if record:
            path = showing.numbered(record, next(numbers))
            showing.check_record(path)
            save_replay(path, env, seed, actions, "a person")
        print(f"Seed {seed}: {showing.describe_result(result_of(env))}", flush=True)

    if record:
        showing.check_record(record)
    with closing(Speaker(mute)) as speaker:
        session = Session(choice.entry.name, choice.options, choice.seed, speaker, report)
        require_display("play at a desktop, or film an agent with `watch GAME --video run.mp4`")
        session.warm_up()
        with closing(Window(session.env.game.title, session.view.size, scale)) as window:
            session.play(window)
