"""`grovegym web`"""

from pathlib import Path
from typing import Annotated

import typer

from grovegym.files.outputs import Output
from grovegym_cli import showing
from grovegym_cli.commands.play import Pack, campaign_of
from grovegym_cli.game_options import Choice, takes_game
from grovegym_cli.output import Force


@takes_game
def command(
    choice: Choice,
    pack: Pack = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="The page. Default: GAME.html.")
    ] = None,
    title: Annotated[str, typer.Option(help="Of the page. Default: the game's.")] = "",
    player: Annotated[
        str, typer.Option(metavar="NAME", help="Who is playing, until they type a name.")
    ] = "a person",
    mute: showing.Mute = False,
    force: Force = False,
) -> None:
    """Write a game, a level or a pack as one page to play in a browser."""
    from grovegym.web.playable import PLAYABLE_PAGE, playable_page
    from grovegym.window.playlist import Playlist

    output = Output(out or f"{choice.entry.name}.html", PLAYABLE_PAGE, force)
    levels = Playlist(choice.entry.name, *campaign_of(choice, pack))
    output.write(playable_page(levels, choice.seed, title, player, mute))
    print(f"Wrote {output.path} ({output.path.stat().st_size / 1000:,.0f} kB).")
