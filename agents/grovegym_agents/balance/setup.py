"""A game with its rules and level, as plain data that any worker can turn into an env."""

import hashlib
import os
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from grovegym import registry
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.files import tracking_files, user_path
from grovegym.option_flags import as_arguments
from grovegym.options import Options
from grovegym.reading import Reading
from grovegym.rulebook import Layer, as_toml, key_part, undotted
from grovegym_agents.balance.inputs import FileCopy, code_digest, is_installed
from grovegym_agents.catalog import factory_of, names_code
from grovegym_agents.registry import kit_of

Changes = Mapping[str, Any]  # rules by dotted key; a value may be a table of its own

MOST_CHANGES_NAMED = 4


@dataclass(frozen=True, repr=False)
class Setup:
    """A game with its rules and level, for the lab's tools. Make one with `Setup.of`.

    It reads its files once, so a later edit changes nothing, and a worker needs none of them.
    """

    name: str
    entry_point: str
    options: dict[str, Any]  # the env's, with the rules and level in full
    level_file: FileCopy | None  # for a game that knows its levels only as files
    code: str  # a digest of what plays it
    given: dict[str, Any]  # the options as the user gave them
    reading: Reading | None = None

    @classmethod
    def of(cls, game: str, **options: Any) -> "Setup":
        """`game` is a name or an id, and `options` are those of `gym.make`."""
        entry = registry.find(game)
        rules = options.get("rules") or []
        given = {**entry.options, **options} | {
            "rules": list(rules) if isinstance(rules, list | tuple) else [rules]
        }
        with tracking_files() as use:
            made = registry.make_game(entry.entry_point, **given)
        if made.variety:
            raise InputError(made.variety.refusal)
        if made.reading:
            made.reading.require_answers()
        portable, given = made.portable_options(), made.with_rules_spelt_out(given)
        kept = {key: value for key, value in given.items() if key not in _inputs(made.options)}
        read = kept | {"rules": [portable["rules"]], "level": (level := portable["level"])}
        copy = None
        if isinstance(level, str) and level.lower() not in [*made.level_names(), "random"]:
            beside = user_path(level).parent
            copy = FileCopy(user_path(level), (f for f in use.input_names if beside in f.parents))
        code = code_digest(entry.entry_point, kit_of(type(made)) or entry.entry_point)
        return cls(entry.name, entry.entry_point, read, copy, code, given, made.reading)

    def __repr__(self) -> str:
        return f"Setup({self.name}, {self._digest})"

    @cached_property
    def _digest(self) -> str:
        played = self.entry_point, self.options, self.level_file, self.code
        return hashlib.sha256(repr(played).encode()).hexdigest()

    def changed(self, changes: Changes, source: str = "rules") -> "Setup":
        """With other rules. They are checked when an env is made; `source` is for its message."""
        layers = [Layer(source, undotted({key: value})) for key, value in changes.items()]
        options, given = (
            {**each, "rules": [*each["rules"], *layers]} for each in (self.options, self.given)
        )
        return replace(self, options=options, given=given)

    def with_options(self, **options: Any) -> "Setup":
        """With other options of the env. Only another level or other rules read files again."""
        if _inputs(registry.load_game(self.entry_point).options_model) & set(options):
            return Setup.of(self.name, **self.given | options)
        changed = replace(self, options=self.options | options, given=self.given | options)
        changed.make_env()
        return changed

    def make_env(self) -> GameEnv:
        """A new, unwrapped env."""
        if not self.level_file:
            return GameEnv(self.entry_point, **self.options)
        with self.level_file.opened() as level:
            options: dict[str, Any] = self.options | {"level": level}
            return GameEnv(self.entry_point, **options)

    def arguments(self) -> list[str]:
        """The same choice on the command line."""
        words = [self.name]
        for source in self.given["rules"]:
            if isinstance(source, str | os.PathLike):
                words += ["--rules", str(source)]
                continue
            for key, value in flattened(source.values if isinstance(source, Layer) else source):
                words += ["--set", f"{key}={as_toml(value)}"]
        others = {key: value for key, value in self.given.items() if key != "rules"}
        return words + as_arguments(registry.load_game(self.entry_point).options_model, others)

    def description(self) -> str:
        """Which level and rules, for a heading."""
        level, parts = self.given.get("level"), []
        if isinstance(level, str | os.PathLike):
            parts.append(f"level {Path(level).name}")
        elif level:
            parts.append("a level given as data")
        if self.given.get("difficulty"):
            parts.append(f"difficulty {'-'.join(map(str, np.ravel(self.given['difficulty'])))}")
        files = [
            Path(each).name for each in self.given["rules"] if isinstance(each, str | os.PathLike)
        ]
        changes = [word for flag, word in pairwise(self.arguments()) if flag == "--set"]
        if len(changes) > MOST_CHANGES_NAMED or len("".join(changes)) > 100:
            changes = [f"{len(changes)} more"]
        named = " + ".join(files + changes)
        return ", ".join([*parts, f"rules {named}" if named else "the tutorial's rules"])

    def replay(self, agent: str, seed: int) -> str | None:
        """The command that shows an episode. None for a game or agent that only Python knows."""
        factory = (
            None if names_code(agent) else factory_of(agent, registry.load_game(self.entry_point))
        )
        if not (is_installed(self.entry_point) and is_installed(factory or self.entry_point)):
            return None
        words = ["grovegym", "watch", *self.arguments(), "--agent", agent, "--seed", str(seed)]
        return shlex.join(words)


def _inputs(options: Options | type[Options]) -> set[str]:
    """The options that say which files are read, and how."""
    return {"rules", "level", *options.input_only}


def flattened(table: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key_part(key)}.")
        else:
            yield f"{prefix}{key_part(key)}", value
