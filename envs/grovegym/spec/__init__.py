"""A game as data: its rules, its level and its other options, with every file already read."""

import os
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Generic, Self, TypeVar

from grovegym.errors import InputError
from grovegym.files import FileCopy
from grovegym.options import Options
from grovegym.rulebook import Layer, undotted

G = TypeVar("G", bound=Any)  # a Game, whose module imports this one

VARYING = {"sticky": 0, "randomize": None}  # the options that make episodes differ, turned off
OBSERVATION = {"obs_type", "obs_size", "greyscale"}
# `portable` does not copy these: they affect no transition, or it stores their resolved values.
_NOT_PORTABLE = {
    *OBSERVATION,
    *("shortcuts", "default_reward", "time_limit", "rules", "level", "split"),
}


@dataclass(frozen=True, eq=False)
class Spec(Generic[G]):
    """A game with its rules, level and options, as a frozen value that needs no file.

    It can be pickled, and `GameEnv(spec)` plays it. `env.unwrapped.game.spec` is that of the
    present episode's game: one level, without `randomize` or `sticky`.

    Attributes:
        game_type: The subclass of `Game`.
        options: The env's, with the contents of files in place of their names.
        parts: Only where episodes differ, by a list of levels, `randomize` or `sticky`: for each
            level, a spec in which they do not.
    """

    game_type: type[G]
    options: Any
    parts: "tuple[Spec[G], ...]" = ()
    # Weak, since a sweep holds thousands of specs and a game can take megabytes.
    _built: "list[weakref.ref[G]]" = field(default_factory=list, repr=False)

    @classmethod
    def read(cls, game_type: type[G], options: Options) -> "Spec[G]":
        """Reads the files that the options name, for one level."""
        return cls(game_type, game_type.read_files(options))

    @classmethod
    def of_game(cls, game: G) -> "Spec[G]":
        return cls(type(game), game.read_files(game.options), (), [weakref.ref(game)])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.game_type, self.options, self.parts)

    @property
    def game(self) -> G:
        """The `Game`, built on demand. Of several levels, the first, with spaces that fit all."""
        if (game := self._built[0]() if self._built else None) is None:
            game = self._build()
            self._built[:] = [weakref.ref(game)]
        return game

    @property
    def level_names(self) -> list[Any]:
        """The levels that a reset draws from, as they were named. Empty if there is no list."""
        return self.options.level if isinstance(self.options.level, list) else []

    def with_rules(self, values: Mapping[str, Any], source: str = "rules") -> Self:
        """Overrides rules, by dotted keys. Bad ones raise when `game` is built, citing `source`."""
        rules = self.options.rules.plus(
            *self.game_type.rulebook.read(Layer(source, undotted(values)))
        )
        parts = tuple(part.with_rules(values, source) for part in self.parts)
        return type(self)(self.game_type, self.options.model_copy(update={"rules": rules}), parts)

    def with_level(self, level: Any, **options: Any) -> "Spec[G]":
        """On one other level, as the option `level` takes it. A file is read now."""
        self.require_one_game()
        if not isinstance(level, str | os.PathLike):
            options = self._file_option_defaults() | options
        return self.read(self.game_type, self.options.model_copy(update=options | {"level": level}))

    def with_options(self, **options: Any) -> "Spec[G]":
        """With other values for options of `gym.make`. Any file that they name is read now.

        A new `level` must be one level, and not a list or a folder.
        """
        given = self.options.model_fields_set - {"rules", "level", *self.options.input_only}
        checked = self.options.checked({key: getattr(self.options, key) for key in given} | options)
        if "level" in options and isinstance(checked.level, list):
            raise InputError("level: for a list of levels, make an env with gym.make")
        changes = {key: getattr(checked, key) for key in options if key not in VARYING}
        names = [] if "level" in options else self.level_names
        singles = (self.parts if names else self.parts[:1]) or (self,)
        parts = [self.read(self.game_type, at.options.model_copy(update=changes)) for at in singles]
        return self.joined(parts, names, checked)

    @classmethod
    def joined(cls, parts: "Sequence[Spec[G]]", names: Sequence[Any], options: Any) -> "Spec[G]":
        """One that draws from the named levels, with the `sticky` and `randomize` of `options`."""
        first, varying = parts[0], {key: getattr(options, key) for key in VARYING}
        if not (names or any(varying.values())):
            return first
        update = varying | ({"level": list(names)} if names else {})
        return cls(first.game_type, first.options.model_copy(update=update), tuple(parts))

    def flattened(self) -> "Spec[G]":
        """The same game from its `portable` form, in which all its rules are one layer."""
        portable = self.portable()
        if isinstance(self.options.level, FileCopy):
            del portable["level"]
        return self.with_options(**self._file_option_defaults() | portable)

    def portable(self) -> dict[str, Any]:
        """JSON-ready options of `gym.make`, with which the same actions give the same episode."""
        game, left_out = self.game, {*_NOT_PORTABLE, *VARYING, *self.options.input_only}
        left_out |= set(filter(self.options.is_unused_extra, type(self.options).model_fields))
        own: dict[str, Any] = self.options.model_dump(mode="json", exclude=left_out)
        settled: dict[str, Any] = (
            portable_levels(self.parts) if self.level_names else game.settled_options()
        )
        varying: dict[str, Any] = self.options.model_dump(
            mode="json", include=set(VARYING), exclude_defaults=True
        )
        reward = game.rewards.portable(game.weights)
        played = {"frame_skip": game.frame_skip, "reward": reward, "rules": game.rules.portable()}
        return own | played | settled | varying | ({"split": game.split} if game.split else {})

    def as_json(self) -> dict[str, Any]:
        """`portable`, plus the observation's options and the time limit."""
        more: dict[str, Any] = self.options.model_dump(
            mode="json", include={*OBSERVATION, "time_limit"}
        )
        return self.portable() | more

    def portable_level(self) -> Any:
        """Its level as JSON-ready data, which the option `level` takes alone or in a list."""
        game = self.game
        level = game.settled_options()["level"]
        if self.options.levels_are_rules:
            return {"rules": game.rules.portable(), "is_random": level is not None}
        return level

    def require_one_game(self) -> None:
        """Raises an `InputError` if the spec has a list of levels, `randomize` or `sticky`."""
        for key in VARYING:
            if getattr(self.options, key):
                raise InputError(
                    f"{key}: this cannot take that option; `eval`, `watch` and `train` can"
                )
        if self.parts:
            raise InputError(
                "level: this takes one level; for a folder, use `balance pack` or `eval`"
            )

    def _file_option_defaults(self) -> dict[str, Any]:
        """The defaults of the options that say how to read a level's file."""
        fields = self.game_type.options_model.model_fields
        return {key: fields[key].default for key in self.options.file_only}

    def _build(self) -> G:
        if self.parts:
            games: list[G] = [part.game for part in self.parts]
            return reduce(lambda one, other: one.grown_to_fit(other), games)
        game: G
        if isinstance(self.options.level, FileCopy):
            with self.options.level.opened() as path:
                game = self.game_type(self.options.model_copy(update={"level": path}))
            game.options = self.options
        else:
            game = self.game_type(self.options)
        game.spec = self
        return game


def portable_levels(specs: Sequence[Spec[Any]]) -> dict[str, Any]:
    """The options of `gym.make` with which each reset draws one of these specs' levels.

    Defaults that a game fills in may depend on the level, so those options stay unresolved.
    """
    first = specs[0]
    asked: dict[str, Any] = first.options.model_dump(
        mode="json", include={*first.game.settled_options()} - {"level"}
    )
    levels = {"level": [spec.portable_level() for spec in specs]}
    rules = first.game.rules.portable()
    shared = {key: rules[key] for key in rules if key not in first.game.level_rules}
    return asked | levels | {"rules": None if first.options.levels_are_rules else shared}
