"""`grovegym play`"""

import itertools
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from grovegym.outputs import Output
from grovegym_cli import showing
from grovegym_cli.game_options import Choice, takes_game
from grovegym_cli.output import Force

if TYPE_CHECKING:
    from grovegym.env import GameEnv


@takes_game
def command(
    choice: Choice,
    record: showing.Record = None,
    scale: showing.Scale = 1,
    mute: showing.Mute = False,
    force: Force = False,
) -> None:
    """Play a game yourself."""
    from grovegym.display.screen import Window, require_display
    from grovegym.replay import REPLAY, Replay, is_replay, result_of
    from grovegym.window.play import Session
    from grovegym.window.sound import Speaker

    def outputs(path: Path) -> Iterator[Output]:
        """A later name that another file has taken is passed over, so that no game is lost."""
        for number in itertools.count(2):
            later = showing.numbered(path, number)
            if not later.exists() or is_replay(later):
                yield Output(later, REPLAY)

    def report(env: "GameEnv", seed: int, actions: list[int]) -> None:
        if record:
            next(replays).write(Replay.record(env, seed, actions, "a person").text())
        print(f"Seed {seed}: {showing.describe_result(result_of(env))}", flush=True)

    if record:
        replays = itertools.chain([Output(record, REPLAY, force)], outputs(record))
    with closing(Speaker(mute)) as speaker:
        session = Session(choice.entry.name, choice.options, choice.seed, speaker, report)
        require_display("play at a desktop, or film an agent with `watch GAME --video run.mp4`")
        session.warm_up()
        with closing(Window(session.env.game.title, session.view.size, scale)) as window:
            session.play(window)
