"""Recorded replays as the episodes of one env, since a dataset has only one."""

import itertools
import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

from minari.data_collector import EpisodeBuffer

from grovegym import registry
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.files.folders import printable
from grovegym.game import Game
from grovegym.replay import Replay, result_of
from grovegym.spec import OBSERVATION, portable_levels
from grovegym.spec.level_choice import LevelChoice
from grovegym.window.attempts import find_replays
from grovegym.window.run import ReplayPlayer
from grovegym_agents.datasets.recording import record_episode

# Options that leave the play as it is, so the dataset may have others than a replay had.
_FREE_OPTIONS = {"reward", "default_reward", "time_limit", "shortcuts", *OBSERVATION}


class ReplayFolder:
    """`skip` is told of each replay that is left out, in a line that names it."""

    def __init__(self, folder: Path, entry: registry.Entry, skip: Callable[[str], None]) -> None:
        self._folder = folder if folder.is_dir() else folder.parent
        self._entry, self._skip = entry, skip
        found, left_out, self.passed_over, _ = find_replays(folder)
        self.replays: dict[str, Replay] = {}
        self._settings: dict[str, str] = {}  # by the replay's name
        self._games: dict[str, Game[Any]] = {}  # by their settings
        for name, replay in found.items():
            if registry.find(replay.game).entry_point != entry.entry_point:
                left_out[name] = f"it is a replay of {replay.game}"
            elif not replay.steps:
                left_out[name] = "it has no steps"
            else:
                game = replay.make_env().game
                settings = _settings_of(game, replay.options.get("sticky", 0))
                self.replays[name], self._settings[name] = replay, settings
                self._games.setdefault(settings, game)
        for name in sorted(left_out):
            self._leave_out(name, left_out[name])

    def env_for(self, options: dict[str, Any]) -> GameEnv:
        """The env of the user's options, where those name rules or a level.

        Otherwise it is the env that most of the replays were played in. People play at another
        `frame_skip` than agents do, so by default that is the replays' own.
        """
        asked = GameEnv(self._entry.entry_point, **options)
        own = asked.batch.spec.options
        counts = Counter(self._settings.values())
        if not counts or _settings_of(asked.game, own.sticky) in counts:
            return asked
        commonest = [settings for settings, _ in counts.most_common()]
        if options.keys() - _FREE_OPTIONS:
            skips = Counter(self._games[each].frame_skip for each in self._settings.values())
            if asked.game.frame_skip in skips or own.frame_skip:
                return asked
            usual: dict[str, Any] = {"frame_skip": skips.most_common(1)[0][0]}
            return GameEnv(self._entry.entry_point, **options | usual)
        recorded = json.loads(commonest[0]) | {name: getattr(own, name) for name in _FREE_OPTIONS}
        if len(games := self._campaign(commonest)) > 1:
            levels = portable_levels([game.spec for game in games])
            with suppress(InputError):  # no env has the actions and observations of them all
                return GameEnv(self._entry.entry_point, **recorded | levels)
        return GameEnv(self._entry.entry_point, **recorded)

    def episodes(self, env: GameEnv) -> Iterator[EpisodeBuffer]:
        """Those that were played as `env` plays, and that end as they were recorded."""
        variety = env.batch.variety
        sticky, seeds = variety.spec.options.sticky, _seed_for_each_level(env)
        for name, replay in self.replays.items():
            game = self._games[self._settings[name]].grown_to_fit(variety.root)
            theirs, seed = _settings_of(game, replay.options.get("sticky", 0)), replay.seed
            env.reset(seed=seed)  # the seed may draw the level and the rules
            if (ours := _settings_of(env.game, sticky)) != theirs:
                seed = seeds.get(theirs, seed)
            differing = _differences(json.loads(ours), json.loads(theirs))
            if differing and seed == replay.seed:
                self._leave_out(name, f"it differs from the dataset's env in {differing}")
                continue
            episode = record_episode(env, ReplayPlayer(replay, env), seed, replay.steps)
            result = result_of(env)
            if differing := _differences({n: result.get(n) for n in replay.result}, replay.result):
                self._leave_out(name, f"played again, it differs from its record in {differing}")
                continue
            yield episode

    def _leave_out(self, name: str, reason: str) -> None:
        self._skip(f"{printable(str(self._folder / name))}: {reason}")

    def _campaign(self, commonest: list[str]) -> list[Game[Any]]:
        """A game for each hand-made level that was played under the first one's other settings."""
        by_level: dict[str, Game[Any]] = {}
        first, games = None, [self._games[settings] for settings in commonest]
        widest = reduce(lambda one, other: one.grown_to_fit(other), games)
        for settings, game in zip(commonest, games, strict=True):
            others = json.loads(settings)
            level = [others.pop("level", None)]
            if map_keys := game.rulebook.map_keys:  # then a level may set any rule
                rules = others.pop("rules")
                level += [rules.get(key) for key in map_keys]
            else:  # a level's pieces may still switch some on
                others["rules"] = game.grown_to_fit(widest).rules.portable()
            is_hand_made = any(level) and not game.plays(LevelChoice())
            if first is None and not is_hand_made:
                break
            if is_hand_made and others == (first := first or others):
                by_level.setdefault(json.dumps(level), game)
        return list(by_level.values())


def _seed_for_each_level(env: GameEnv) -> dict[str, int]:
    """By a listed level's settings, a seed that draws it. A hand-made one needs no more of it."""
    variety = env.batch.variety
    seeds, waiting = {}, set(range(len(variety.spec.level_names)))
    for seed in itertools.count():
        if not waiting:
            break
        if (place := env.reset(seed=seed)[1]["level_id"]) in waiting:
            waiting.remove(place)
            if not env.game.plays(LevelChoice()):
                seeds[_settings_of(env.game, variety.spec.options.sticky)] = seed
    return seeds


def _settings_of(game: Game[Any], sticky: float) -> str:
    """As JSON. A level that is only a file's name is left out, and shows in a replay's result."""
    played = game.spec.portable() | {"sticky": float(sticky)}
    options = {key: at for key, at in played.items() if key not in _FREE_OPTIONS}
    if isinstance(level := options["level"], str) and Path(level).suffix:
        del options["level"]
    return json.dumps(options)


def _differences(ours: dict[str, Any], theirs: dict[str, Any]) -> str:
    return ", ".join(key for key in ours | theirs if ours.get(key) != theirs.get(key))
