"""`grovegym play`"""

import itertools
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grovegym.files.outputs import Output
from grovegym_cli import showing
from grovegym_cli.game_options import Choice, takes_game
from grovegym_cli.output import Force

if TYPE_CHECKING:
    from grovegym.env import GameEnv

Pack = Annotated[
    Path | None,
    typer.Argument(metavar="[PACK]", help="A folder of levels, an LDtk project or a Tiled world."),
]


@takes_game
def command(
    choice: Choice,
    pack: Pack = None,
    record: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER|FILE.json",
            help="Keep every attempt in a folder. After a file, further ones get -2, -3...",
        ),
    ] = None,
    player: Annotated[
        str, typer.Option(metavar="NAME", help="Who is playing, for the replays.")
    ] = "a person",
    scale: showing.Scale = 1,
    mute: showing.Mute = False,
    force: Force = False,
) -> None:
    """Play a game yourself."""
    from grovegym.display.screen import Window, require_display
    from grovegym.replay import REPLAY, Replay, is_replay, result_of
    from grovegym.window.attempts import AttemptFolder, is_folder
    from grovegym.window.play import Session
    from grovegym.window.sound import Speaker

    def outputs(path: Path) -> Iterator[Output]:
        """A later name that another file has taken is passed over, so that no game is lost."""
        for number in itertools.count(2):
            later = showing.numbered(path, number)
            if not later.exists() or is_replay(later):
                yield Output(later, REPLAY)

    def report(env: "GameEnv", seed: int, actions: list[int]) -> None:
        if folder:
            folder.save(Replay.record(env, seed, actions, player), session.level_name)
        elif record:
            next(replays).write(Replay.record(env, seed, actions, player).text())
        where = f"{session.level_name}, seed" if campaign else "Seed"
        if (result := result_of(env))["status"] == "truncated":  # the person quit or restarted
            result["status"] = "stopped before the end"
        print(f"{where} {seed}: {showing.describe_result(result)}", flush=True)

    options, campaign = campaign_of(choice, pack)
    folder = AttemptFolder(record) if record and is_folder(record) else None
    if record and not folder:
        replays = itertools.chain([Output(record, REPLAY, force)], outputs(record))
    with closing(Speaker(mute)) as speaker:
        session = Session(choice.entry.name, options, choice.seed, speaker, report, campaign)
        require_display("play at a desktop, or film an agent with `watch GAME --video run.mp4`")
        session.warm_up()
        with closing(Window(session.env.game.title, session.view.size, scale)) as window:
            session.play(window)


def campaign_of(choice: Choice, pack: Path | None) -> tuple[dict[str, Any], dict[str, str]]:
    """The env's other options, and the pack's levels by name. `--level` may name a pack too."""
    from grovegym.files import user_path

    options, level = dict(choice.options), choice.options.get("level")
    if (
        not pack
        and isinstance(level, str)
        and level.lower() not in choice.entry.load().level_names()
    ):
        path = user_path(level)
        if level.lower() != "random" and (
            path.is_dir() or path.suffix.lower() in (".ldtk", ".world")
        ):
            pack = user_path(options.pop("level"))
    if not pack:
        return options, {}
    from grovegym_agents.balance import read_pack

    found = read_pack(choice.entry.name, pack, **options)
    found.require_a_level()
    for each in found.levels:
        if each.error:
            print(f"Left out: {each.name}: {each.error}", file=sys.stderr)
    for note in found.notes():
        print(note.text, file=sys.stderr)
    return options, {each.name: each.source for each in found.levels if not each.error}
