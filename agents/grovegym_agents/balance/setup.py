"""A game with its rules and level, as plain data that any worker can turn into an env."""

import hashlib
import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from grovegym import registry
from grovegym.env import GameEnv
from grovegym.files import FileCopy
from grovegym.reading import Reading
from grovegym.rulebook import Layer, as_toml, flattened, undotted
from grovegym.spec import Spec
from grovegym.spec.flags import as_arguments
from grovegym_agents.balance.digests import code_digest, is_installed
from grovegym_agents.balance.result import BotGame, Shown
from grovegym_agents.catalog import factory_of, names_code
from grovegym_agents.registry import kit_of
from grovegym_agents.search.planner import require_answers

Changes = Mapping[str, Any]  # rules by dotted key; a value may be a table of its own

MOST_CHANGES_NAMED = 4


@dataclass(frozen=True, repr=False)
class Setup:
    """A game with its rules and level, for the lab's tools. Make one with `Setup.of`.

    It reads its files once, so a later edit changes nothing, and a worker needs none of them.
    """

    name: str
    entry_point: str
    spec: Spec[Any]
    code: str  # a digest of what plays it
    identity: str  # a digest of its code, rules, level and options, under which results are kept
    given: dict[str, Any]  # the options as the user gave them, for the commands that reports print
    reading: Reading | None = None

    @classmethod
    def of(cls, game: str, **options: Any) -> "Setup":
        """`game` is a name or an id, and `options` are those of `gym.make`."""
        entry = registry.find(game)
        rules = options.get("rules") or []
        given = {**entry.options, **options} | {
            "rules": list(rules) if isinstance(rules, list | tuple) else [rules]
        }
        variety = entry.read(**given)
        variety.spec.require_one_game()
        made = variety.root
        require_answers(made)
        # An option such as `jump` has become rules. Printed as those, later rules can override it.
        for layer in made.options.rules:
            if layer.source in made.options.input_only and not layer.file:
                given |= {layer.source: None, "rules": [*given["rules"], layer]}
        code = code_digest(entry.entry_point, kit_of(type(made)) or entry.entry_point)
        spec, copy = made.spec.flattened(), made.options.level
        played = made.spec.as_json(), copy if isinstance(copy, FileCopy) else None
        identity = _digest(entry.entry_point, code, played)
        return cls(entry.name, entry.entry_point, spec, code, identity, given, made.reading)

    def __repr__(self) -> str:
        return f"Setup({self.name}, {self.identity})"

    def changed(self, changes: Changes, source: str = "rules") -> "Setup":
        """With other rules. They are checked when an env is made; `source` is for its message."""
        spec, layers = self.spec, []
        for key, value in changes.items():
            spec = spec.with_rules({key: value}, source)
            layers.append(Layer(source, undotted({key: value})))
        given = self.given | {"rules": [*self.given["rules"], *layers]}
        identity = reduce(_digest, (layer.values for layer in layers), self.identity)
        return replace(self, spec=spec, identity=identity, given=given)

    def with_options(self, **options: Any) -> "Setup":
        """With other options of the env. Only another level or other rules read files again."""
        if {"rules", "level", *self.spec.options.input_only} & set(options):
            return Setup.of(self.name, **self.given | options)
        spec = self.spec.with_options(**options)
        identity = self.identity
        if (now := spec.as_json()) != self.spec.as_json():  # which checks the options, too
            identity = _digest(identity, now)
        return replace(self, spec=spec, identity=identity, given=self.given | options)

    def with_level(self, level: Mapping[str, Any]) -> "Setup":
        """On a level given as data, under the same rules. It reads no file."""
        given = {
            key: at for key, at in self.given.items() if key not in self.spec.options.file_only
        }
        spec, identity = self.spec.with_level(level), _digest(self.identity, level)
        return replace(self, spec=spec, identity=identity, given=given | {"level": level})

    def make_env(self) -> GameEnv:
        """A new, unwrapped env."""
        return GameEnv(self.spec)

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
        return words + as_arguments(self.spec.game_type.options_model, others)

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
        if named := " + ".join(files + changes):
            parts.append(f"rules {named}")
        elif not (level and self.spec.options.levels_are_rules):
            parts.append("the tutorial's rules")
        return ", ".join(parts)

    def replay(self, agent: str, seed: int, text: str | None = None) -> str | None:
        """The command that shows an episode. None for a game or agent that only Python knows.

        `text` is that of the agent's file, where the reader has yet to save it.
        """
        factory = None if names_code(agent) else factory_of(agent, self.spec.game_type)
        if not (is_installed(self.entry_point) and is_installed(factory or self.entry_point)):
            return None
        words = ["grovegym", "watch", *self.arguments(), "--agent", agent, "--seed", str(seed)]
        return Shown(shlex.join(words), BotGame(self, agent, seed, text))


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()
