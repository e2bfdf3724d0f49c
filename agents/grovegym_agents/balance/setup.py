"""A game with its rules and level, as plain data that any worker can turn into an env."""

import os
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from grovegym import registry
from grovegym.env import GameEnv
from grovegym.files import user_path
from grovegym.option_flags import as_arguments
from grovegym.rulebook import Layer, as_toml, key_part, undotted

Changes = Mapping[str, Any]  # rules by dotted key; a value may be a table of its own


@dataclass(frozen=True)
class Setup:
    name: str
    entry_point: str
    options: dict[str, Any]  # the env's, with the rules read out of their files
    fingerprint: str  # of the game before any changes, and so of its level's file too
    given: dict[str, Any] = field(repr=False)  # the options as the user gave them

    @classmethod
    def of(cls, game: str, **options: Any) -> "Setup":
        """`game` is a name or an id, and `options` are those of `gym.make`."""
        entry = registry.find(game)
        rules = options.get("rules") or []
        given = options | {"rules": list(rules) if isinstance(rules, list | tuple) else [rules]}
        made = registry.make_game(entry.entry_point, **given)
        read = given | {"rules": [made.rules.model_dump(mode="json", exclude_none=True)]}
        level = options.get("level")
        is_shipped = isinstance(level, str) and level.lower() in [*made.level_names(), "random"]
        if level is not None and not is_shipped:
            read["level"] = str(user_path(level).resolve())
        return cls(entry.name, entry.entry_point, read, made.fingerprint, given)

    def changed(self, changes: Changes, source: str = "rules") -> "Setup":
        """With other rules. They are checked when an env is made; `source` is for its message."""
        layers = [Layer(source, undotted({key: value})) for key, value in changes.items()]
        options, given = (
            {**each, "rules": [*each["rules"], *layers]} for each in (self.options, self.given)
        )
        return replace(self, options=options, given=given)

    def with_options(self, **options: Any) -> "Setup":
        return Setup.of(self.name, **self.given | options) if options else self

    def make_env(self) -> GameEnv:
        return GameEnv(self.entry_point, **self.options)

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

    def replay(self, agent: str, seed: int) -> str:
        words = ["grovegym", "watch", *self.arguments(), "--agent", agent, "--seed", str(seed)]
        return shlex.join(words)


def flattened(table: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key_part(key)}.")
        else:
            yield f"{prefix}{key_part(key)}", value
