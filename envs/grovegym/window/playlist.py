"""The levels that a person can choose from, in the window and on the page."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from grovegym import registry
from grovegym.env import GameEnv
from grovegym.files.folders import printable
from grovegym.render.view import View, view_class_of


class Playlist:
    """A `campaign` has levels by name, to be played in turn. Otherwise the options give one."""

    def __init__(
        self, game: str, options: dict[str, Any], campaign: Mapping[str, str] | None
    ) -> None:
        self._game, self.is_campaign = game, bool(campaign)
        self.options: dict[str, Any] = {"frame_skip": 1} | options
        self._choices: dict[str, dict[str, Any]] = {
            label: {"level": level} for label, level in (campaign or {}).items()
        } or {"As started": {}}

    @property
    def labels(self) -> list[str]:
        return list(self._choices)

    def offer(self, view: View[Any]) -> None:
        """Adds the game's own levels, except to a campaign."""
        self._choices |= {} if self.is_campaign else view.level_choices()

    def name_of(self, place: int) -> str:
        """The level's; the game's, where it makes its own."""
        label, choice = list(self._choices.items())[place]
        level = (self.options | choice).get("level")
        if not (self.is_campaign or isinstance(level, str | Path)):
            return self._game
        name = printable(Path(str(level)).name)
        project, _, part = (label if self.is_campaign else name).rpartition("#")
        return part if project else part.rsplit(".", 1)[0]

    def make_env(self, place: int) -> GameEnv:
        options, level = self.options, list(self._choices.values())[place]
        if level and not self.is_campaign:  # these belong to the level that it replaces
            options = {k: v for k, v in options.items() if k not in ("layer", "slope_tiles")}
        options = options | level
        name = view_class_of(registry.find(self._game).load()).played_as(self._game, options)
        return GameEnv(registry.find(name).entry_point, **options)
