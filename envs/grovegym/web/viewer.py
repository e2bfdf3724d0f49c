"""A page that plays episodes, with pause, speed and a scrubber."""

import html
import itertools
import os
from collections.abc import Iterable
from typing import Any

from grovegym.files.folders import printable
from grovegym.files.outputs import Kind, Output
from grovegym.replay import Replay
from grovegym.web.bundle import Bundle
from grovegym.web.hud import add_game
from grovegym.web.page import page

VIEWER = Kind("page of episodes", (".html", ".htm"))
INLINE_HEIGHT = 560  # CSS pixels


class Viewer:
    """Episodes to watch in a browser. As the value of a notebook's cell, it shows inline.

    Args:
        together: How many episodes play side by side, in the order in which they were added.
        speed: Times the game's own, to begin with.
    """

    def __init__(self, together: int = 1, speed: float = 1) -> None:
        self._bundle, self._title = Bundle(), ""
        self._clips: list[dict[str, Any]] = []
        self._settings = {"together": together, "speed": speed}

    @classmethod
    def of(cls, *replays: Replay) -> "Viewer":
        """These replays, side by side."""
        viewer = cls(len(replays))
        for replay in replays:
            env = replay.make_env()
            viewer.add(env, replay.seed, replay.action_numbers(env.game), replay.player)
        return viewer

    def add(self, env: Any, seed: int, actions: Iterable[int], player: str = "") -> int:
        """Adds what these actions give after `env.reset(seed=seed)`, and returns its index."""
        env = env.unwrapped
        if env.batch.spec.parts or env.batch.level_for_seed(seed):  # Python deals these out
            env = Replay.record(env, seed, ()).make_env()
        self._title = self._title or env.game.title
        runs = [(len(list(same)), int(action)) for action, same in itertools.groupby(actions)]
        clip = {"game": add_game(self._bundle, env), "seed": str(seed % 2**64), "runs": runs}
        self._clips.append(clip | {"player": printable(player)})
        return len(self._clips) - 1

    def html(self) -> str:
        """One file that needs no network."""
        body = '<main id="viewer"><noscript>This page plays with JavaScript.</noscript></main>'
        return self.inside(self._title, body)

    def inside(self, title: str, body: str, head: str = "") -> str:
        """Another page, whose links of the kinds that `viewer.js` lists play the episodes."""
        if not self._clips:
            return page(title, body, head=head)
        data = self._settings | {"clips": self._clips}
        return page(title, body, ["viewer.js"], ["hud.css", "viewer.css"], self._bundle, data, head)

    def save(self, path: str | os.PathLike[str], force: bool = False) -> None:
        """Writes the page. `force` lets it replace a file that is not an earlier one."""
        Output(path, VIEWER, force).write(self.html())

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox="allow-scripts" title="{html.escape(self._title)}" '
            f'style="width: 100%; height: {INLINE_HEIGHT}px; border: 0" '
            f'srcdoc="{html.escape(self.html())}"></iframe>'
        )
