"""All the games that one env may come to play: each of its levels, under each draw of its rules."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from grovegym.errors import InputError, ReadingWarning
from grovegym.game import Game
from grovegym.level_choice import LevelChoice
from grovegym.options import Options
from grovegym.variety.lists import Level, listed_levels
from grovegym.variety.ranges import SOURCE, Ranges

_VARYING = {"sticky": 0, "randomize": None}
_MOST_KEPT = 256  # chosen levels, whether or not an env is playing them


@dataclass(eq=False)
class Stage:
    """One level, or one generator, with a game for each combination of rules drawn so far."""

    source: LevelChoice | int  # or its place among the env's own levels
    game: Game[Any]  # under the highest value of every range
    versions: dict[int, Game[Any]] = field(default_factory=dict)


class Variety:
    """`root` is the game on its first level, with spaces that fit all its levels."""

    def __init__(
        self, games: Sequence[Game[Any]], options: Options, levels: list[Level] | None
    ) -> None:
        self.options, self.levels = options, levels  # None: it has one level, or a generator
        self.root = reduce(lambda one, other: one.grown_to_fit(other), games)
        self._games, self._first = games, games[0]  # other levels are made from the first
        self.ranges = Ranges(self.root, options.randomize or {})
        self.listed = [self._stage(place, game) for place, game in enumerate(games)]
        self._chosen: dict[LevelChoice, Stage] = {}

    @property
    def refusal(self) -> str:
        """For what can play only one level under one set of rules."""
        key = next((key for key in _VARYING if getattr(self.options, key)), "level")
        if key == "level":
            return "level: this takes one level; for a folder, use `balance pack` or `eval`"
        return f"{key}: this cannot take that option; `eval`, `watch` and `train` can"

    @property
    def step_budget(self) -> int:
        """Of its slowest level, at either end of the ranges."""
        games = [stage.game for stage in self.listed]
        if lowest := self.ranges.lowest():
            games += [game.with_rules(lowest, SOURCE) for game in games]
        return max(game.step_budget for game in games)

    def portable_options(self) -> dict[str, Any]:
        """As a game's, with what varies."""
        options = self.root.portable_options()
        if self.levels:
            options |= type(self.root).portable_list(self._games, self.options)
        return options | self.options.model_dump(
            mode="json", include=set(_VARYING), exclude_defaults=True
        )

    def stage_of(self, choice: LevelChoice) -> Stage:
        if self._first.plays(choice):
            return self.listed[0]
        choice = choice._replace(id=None)
        if choice.file is not None and not choice.copy:  # read each time, as it may be edited
            game = _read(self._first.with_level(choice))
            return self._stage(choice._replace(copy=game.copy_of_level()), game)
        if choice not in self._chosen:
            if len(self._chosen) >= _MOST_KEPT:
                del self._chosen[next(iter(self._chosen))]
            first, copied = self._first, choice.copy
            game = first.with_copied_level(copied) if copied else first.with_level(choice)
            self._chosen[choice] = self._stage(choice, game)
        return self._chosen[choice]

    def version(self, stage: Stage, combination: int) -> Game[Any]:
        if not self.ranges.packed:
            return stage.game
        if combination not in stage.versions:
            game = stage.game.with_rules(self.ranges.packed_values(combination), SOURCE)
            stage.versions[combination] = self._fitted(game, SOURCE)
        return stage.versions[combination]

    def _stage(self, source: LevelChoice | int, game: Game[Any]) -> Stage:
        level = game.options.level
        game = self._fitted(game, str(level) if isinstance(level, str | os.PathLike) else "level")
        if highest := self.ranges.highest():
            game = game.with_rules(highest, SOURCE)
        return Stage(source, game)

    def _fitted(self, game: Game[Any], name: str) -> Game[Any]:
        root = self.root
        game = game.grown_to_fit(root)
        is_alike = (
            game.feature_count == root.feature_count and game.kernels.name == root.kernels.name
        )
        if not (is_alike and game.action_names == root.action_names):
            raise InputError(
                f"{name}: this level needs other actions or observations than the env has; "
                f"{game.advice_on_spaces}"
            )
        return game


def varied_game(game: type[Game[Any]], options: Options) -> Game[Any]:
    """A plain game if its episodes differ in nothing. Otherwise it has a `variety`."""
    levels = listed_levels(game, options.level) if game.levels else None
    if levels is None and not any(getattr(options, key) for key in _VARYING):
        return _read(game(options))
    each = (_VARYING | {"level": level} for level in levels or [options.level])
    games = [_read(game(options.model_copy(update=plain))) for plain in each]
    variety = Variety(games, options, levels)
    return variety.root.changed(variety=variety)


def variety_of(game: Game[Any]) -> Variety:
    return game.variety or Variety([game], game.options, None)


def _read(game: Game[Any]) -> Game[Any]:
    if game.reading and (doubts := game.reading.doubts()):
        warnings.warn(" ".join([f"{game.options.level}:", *doubts]), ReadingWarning, stacklevel=4)
    return game
