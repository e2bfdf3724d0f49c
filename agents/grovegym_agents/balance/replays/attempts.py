"""Recorded attempts: a folder of replays, and which game, rules and level each was played on."""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.files import user_path
from grovegym.files.folders import passed_over_text
from grovegym.game import Game
from grovegym.replay import Replay
from grovegym.rulebook import flattened
from grovegym.window.attempts import UNNAMED, find_replays
from grovegym_agents.balance.result import Finding, Shown, Table, counted
from grovegym_agents.balance.running.workers import Lab
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.statistics.likeness import Outline, likeness, outline_of, rows_of
from grovegym_agents.registry import kit_of

EDITED = 0.6  # the likeness from which one level is taken for another version of another
MOST_NAMED = 5  # replays in one finding; the table has them all

_LEVEL_OPTIONS = ("level", "difficulty", "start_level", "num_levels")
_NO_BEARING = ("frame_skip", "reward")  # on what happens to a player


class Terms(NamedTuple):
    """What must be the same for two games to be compared."""

    game: tuple[str, str | None]  # its title, and its kit
    rules: dict[str, Any]  # by dotted key
    level: dict[str, Any]

    @classmethod
    def of(cls, game: Game[Any]) -> "Terms":
        options = {k: v for k, v in game.spec.portable().items() if k not in _NO_BEARING}
        rules, level = options.pop("rules"), {key: options.pop(key, None) for key in _LEVEL_OPTIONS}
        if isinstance(level["level"], str) and level["level"].lower() != "random":
            level["level"] = game.fingerprint  # of a game that knows its levels only as files
        level |= {key: rules.pop(key, None) for key in game.rulebook.map_keys}
        return cls((game.title, kit_of(type(game))), dict(flattened(rules | options)), level)


class Attempt(NamedTuple):
    name: str  # within the folder
    path: Path
    player: str
    replay: Replay
    terms: Terms
    outline: Outline
    level_id: int

    @property
    def has_ended(self) -> bool:
        return self.replay.result["status"] != "truncated"

    def shown(self) -> Shown:
        return Shown(shlex.join(["grovegym", "replay", str(self.path)]), self.replay)

    def started(self) -> tuple[GameEnv, list[int]]:
        """An env at its first moment, and its actions."""
        env = self.replay.make_env()
        env.reset(seed=self.replay.seed)
        return env, list(self.replay.action_numbers(env.game))


@dataclass
class Recordings:
    attempts: list[Attempt] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # why, by the file's name
    passed_over: dict[str, str] = field(default_factory=dict)  # the files that are no replays

    def keep(self, reasons: Iterable[str]) -> None:
        """Leaves out each attempt for which there is a reason."""
        judged = list(zip(self.attempts, reasons, strict=True))
        self.left_out |= {attempt.name: reason for attempt, reason in judged if reason}
        self.attempts = [attempt for attempt, reason in judged if not reason]

    def on(self, levels: Mapping[str, Setup]) -> dict[str, list[Attempt]]:
        """The attempts at each of these levels, by its name. The others are left out."""
        known = {}
        for name, setup in levels.items():
            env = setup.make_env()
            env.reset(seed=0)
            known[name] = Terms.of(env.game), outline_of(rows_of(env))
        self.keep([_why_not(attempt, known) for attempt in self.attempts])
        return {
            name: [each for each in self.attempts if each.terms == terms]
            for name, (terms, _) in known.items()
        }

    def findings(self) -> list[Finding]:
        named = [f"{name} ({reason})" for name, reason in self.left_out.items()]
        if len(named) > MOST_NAMED:
            named[MOST_NAMED:] = [f"and {len(named) - MOST_NAMED:,} more"]
        notes = []
        if named:
            notes.append(f"{counted(len(self.left_out), 'replay')} left out: {'; '.join(named)}.")
        if self.passed_over:
            notes.append(passed_over_text(self.passed_over, "replays"))
        return [Finding("note", text) for text in notes]

    def tables(self) -> list[Table]:
        rows = list(self.left_out.items())
        return [Table("Replays left out", ["File", "Why"], rows)] * (len(rows) > MOST_NAMED)

    def as_json(self) -> dict[str, Any]:
        left_out = [{"file": name, "reason": reason} for name, reason in self.left_out.items()]
        others = list(self.passed_over)
        return {"replays": len(self.attempts), "left_out": left_out, "not_replays": others}


def read_attempts(folder: str | os.PathLike[str], lab: Lab) -> Recordings:
    """Plays a folder's replays again. A damaged one is left out, with the cause."""
    replays, left_out, passed_over, paths = find_replays(
        user_path(folder), lambda files: lab.progress(files, len(files), "Reading replays")
    )
    found = Recordings([], left_out, passed_over)
    for name, replay in lab.progress(replays.items(), len(replays), "Checking replays"):
        try:
            found.attempts.append(_attempt(name, paths[name], replay))
        except InputError as error:
            found.left_out[name] = str(error)
    return found


def _attempt(name: str, path: Path, replay: Replay) -> Attempt:
    result = replay.play()
    if any(result.get(key) != replay.result.get(key) for key in ("status", "score", "ticks")):
        raise InputError("its actions do not give the result that it records")
    env = replay.make_env()
    env.reset(seed=replay.seed)
    player = replay.player
    if player in UNNAMED:  # friends' attempts often come in a folder each
        player = name.partition("/")[0] if "/" in name else UNNAMED[1]
    terms, level_id = Terms.of(env.game), int(env.batch.world(0).episode.level_id)
    return Attempt(name, path, player, replay, terms, outline_of(rows_of(env)), level_id)


def other_game(attempt: Attempt) -> str:
    return f"it is of another game, {attempt.replay.game}"


def other_rules(played: Mapping[str, Any], wanted: Mapping[str, Any]) -> str:
    keys = [key for key in {**wanted, **played} if played.get(key) != wanted.get(key)]
    one, other = (f"{each.get(keys[0], 'not set')}"[:40] for each in (played, wanted))
    more = f", and {len(keys) - 1} more" * (len(keys) > 1)
    return f"other rules: {keys[0]} is {one} and not {other}{more}"


def _why_not(attempt: Attempt, known: Mapping[str, tuple[Terms, Outline]]) -> str:
    played = attempt.terms
    wanted: Sequence[Terms] = [terms for terms, _ in known.values()]
    if played in wanted:
        return ""
    if played.game != wanted[0].game:
        return other_game(attempt)
    for terms in wanted:
        if played.level == terms.level:
            return other_rules(played.rules, terms.rules)
    for terms in wanted:
        if all(
            played.level[key] == terms.level[key] for key in terms.level.keys() - _LEVEL_OPTIONS[1:]
        ):
            return other_rules(played.level, terms.level)
    alike, name = max((likeness(attempt.outline, edges), n) for n, (_, edges) in known.items())
    return f"another version of {name}" if alike >= EDITED else "another level"
