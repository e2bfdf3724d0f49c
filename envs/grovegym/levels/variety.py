"""All the games that one env may come to play: each of its levels, under each draw of its rules."""

import json
import warnings
from dataclasses import dataclass, field
from typing import Any

from grovegym.errors import InputError, ReadingWarning
from grovegym.files import FileCopy
from grovegym.game import Game
from grovegym.levels.lists import load_levels
from grovegym.levels.ranges import SOURCE, Ranges
from grovegym.options import Options
from grovegym.rulebook import refuse_idle
from grovegym.spec import VARYING, Spec
from grovegym.spec.level_choice import LevelChoice

_MAX_CACHED = 256  # in the cache of chosen levels; the oldest goes first


@dataclass(eq=False)
class Stage:
    """One level, or one generator, with a game for each combination of rules drawn so far."""

    source: LevelChoice | int  # a level chosen at run time, or an index into `Variety.listed`
    game: Game[Any]  # with each randomised rule at its highest, which needs the most memory
    versions: dict[int, Game[Any]] = field(default_factory=dict)


class Variety:
    """Builds and caches the games of a spec's levels, and of levels chosen at run time.

    Attributes:
        root: The game on its first level, with actions and observations that fit all its levels.
        listed: A stage for each of the spec's levels.
    """

    def __init__(self, spec: Spec[Any]) -> None:
        self.spec = spec
        self._games: list[Game[Any]] = [part.game for part in spec.parts or [spec]]
        self.root: Game[Any] = spec.game
        self.ranges = Ranges(self.root, spec.options.randomize or {})
        self.listed = [self._stage(place, game) for place, game in enumerate(self._games)]
        self._chosen: dict[LevelChoice, Stage] = {}

    @classmethod
    def read(cls, game_type: type[Game[Any]], options: Options) -> "Variety":
        """From a user's options. This is where an env's files are read."""
        plain = options.model_copy(
            update=VARYING | {"rules": game_type.rulebook.read(options.rules)}
        )

        def load(level: Any) -> Game[Any]:
            return _build_and_warn(Spec.read(game_type, plain.model_copy(update={"level": level})))

        listing = load_levels(game_type, options, load)
        games = listing.games if listing else [load(options.level)]
        names = listing.levels if listing else []
        if options.split and (listing or not games[0].split):
            hint = ", so give the level `random`" if game_type.generated_level else ""
            raise InputError(f"split: it divides generated levels, and not files or lists{hint}")
        variety = cls(Spec.joined([game.spec for game in games], names, options))
        if not game_type.rulebook.is_whole(options.rules):  # a stored run must still load
            refuse_idle(SOURCE, options.randomize or (), [each.game for each in variety.listed])
        return variety

    @property
    def step_budget(self) -> int:
        """The largest of its levels', with the randomised rules all lowest or all highest."""
        games = [stage.game for stage in self.listed]
        if lowest := self.ranges.lowest():
            games += [game.spec.with_rules(lowest, SOURCE).game for game in games]
        return max(game.step_budget for game in games)

    def stage_of(self, choice: LevelChoice) -> Stage:
        if self._games[0].plays(choice):
            return self.listed[0]
        choice = choice._replace(id=None)
        if choice.file is not None and not choice.copy:  # read each time, as it may be edited
            game = _build_and_warn(self._games[0].spec.with_level(choice.file))
            level = game.options.level
            copy = level if isinstance(level, FileCopy) else json.dumps(game.spec.portable_level())
            return self._stage(choice._replace(copy=copy), game)
        if choice not in self._chosen:
            if len(self._chosen) >= _MAX_CACHED:
                del self._chosen[next(iter(self._chosen))]
            self._chosen[choice] = self._stage(choice, self._game_of(choice))
        return self._chosen[choice]

    def version(self, stage: Stage, combination: int) -> Game[Any]:
        """The stage's game under one combination of the rules that `randomize` draws."""
        if not self.ranges.packed:
            return stage.game
        if combination not in stage.versions:
            spec = stage.game.spec.with_rules(self.ranges.packed_values(combination), SOURCE)
            stage.versions[combination] = self._fitted(spec.game, SOURCE)
        return stage.versions[combination]

    def _game_of(self, choice: LevelChoice) -> Game[Any]:
        """For a choice that needs no file."""
        first, options = self._games[0], {}
        if choice.difficulty:
            if "difficulty" not in first.options_model.model_fields:
                raise InputError(f"level: {first.title} takes no difficulty")
            options["difficulty"] = choice.difficulty, choice.difficulty
        if choice.rows is not None:
            level = {"rows": list(choice.rows), **json.loads(choice.beside_rows or "{}")}
            return first.on_rows(level, **options)
        copied = json.loads(choice.copy) if isinstance(choice.copy, str) else choice.copy
        return first.spec.with_level(copied or first.generated_level, **options).game

    def _stage(self, source: LevelChoice | int, game: Game[Any]) -> Stage:
        game = self._fitted(game, str(game.options.level or "level"))
        if highest := self.ranges.highest():
            game = game.spec.with_rules(highest, SOURCE).game
        return Stage(source, game)

    def _fitted(self, game: Game[Any], name: str) -> Game[Any]:
        """The game with the env's spaces. If it cannot have them, the error cites `name`."""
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


def _build_and_warn(spec: Spec[Game[Any]]) -> Game[Any]:
    """Builds the game, and warns of any guesses made in reading its level's file."""
    game = spec.game
    if game.reading and (doubts := game.reading.doubts()):
        warnings.warn(" ".join([f"{game.options.level}:", *doubts]), ReadingWarning, stacklevel=4)
    return game
