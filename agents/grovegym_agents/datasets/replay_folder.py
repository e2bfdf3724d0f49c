"""A folder of replays as the episodes of one env, since a dataset has only one."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from minari.data_collector import EpisodeBuffer

from grovegym import registry
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.replay import Replay, result_of
from grovegym.window.run import ReplayPlayer
from grovegym_agents.datasets.recording import record_episode
from grovegym_agents.datasets.writing import OBSERVATION_OPTIONS

# Options that leave the play as it is, so the dataset may have others than a replay had.
_FREE_OPTIONS = {"reward", "default_reward", "time_limit", "shortcuts", *OBSERVATION_OPTIONS}


class ReplayFolder:
    """`skip` is told of each replay that is left out, in a line that names it."""

    def __init__(self, folder: Path, entry: registry.Entry, skip: Callable[[str], None]) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: not a folder of replays")
        self._entry, self._skip = entry, skip
        self.replays: dict[Path, Replay] = {}
        self._settings: dict[Path, str] = {}
        paths = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".json")
        if not paths:
            raise InputError(f"{folder}: it holds no .json file; --record writes replays")
        for path in paths:
            try:
                self._read(path)
            except InputError as error:
                skip(str(error))

    def _read(self, path: Path) -> None:
        replay = Replay.load(path)
        if registry.find(replay.game).entry_point != self._entry.entry_point:
            raise InputError(f"{path}: it is a replay of {replay.game}")
        if not replay.steps:
            raise InputError(f"{path}: it has no steps")
        self.replays[path], self._settings[path] = replay, _settings_of(replay.make_env())

    def env_for(self, asked: GameEnv, chosen: set[str]) -> GameEnv:
        """`asked`, unless no replay was played in it and the user has `chosen` no rules or level.

        Then it is the env that most of the replays were played in.
        """
        counts = Counter(self._settings.values())
        if chosen - _FREE_OPTIONS or not counts or _settings_of(asked) in counts:
            return asked
        options = asked.batch.variety.options
        free = {name: getattr(options, name) for name in _FREE_OPTIONS}
        recorded = json.loads(counts.most_common(1)[0][0])
        return GameEnv(self._entry.entry_point, **recorded | free)

    def episodes(self, env: GameEnv) -> Iterator[EpisodeBuffer]:
        """Those that were played as `env` plays, and that end as they were recorded."""
        for path, replay in self.replays.items():
            env.reset(seed=replay.seed)  # the seed may draw the level and the rules
            ours, theirs = json.loads(_settings_of(env)), json.loads(self._settings[path])
            if differing := _differences(ours, theirs):
                self._skip(f"{path}: it differs from the dataset's env in {differing}")
                continue
            episode = record_episode(env, ReplayPlayer(replay, env), replay.seed, replay.steps)
            result = result_of(env)
            if differing := _differences({n: result.get(n) for n in replay.result}, replay.result):
                self._skip(f"{path}: played again, it differs from its record in {differing}")
                continue
            yield episode


def _settings_of(env: GameEnv) -> str:
    """As JSON. A level that is only a file's name is left out, and shows in a replay's result."""
    played = env.game.portable_options() | {"sticky": env.batch.variety.options.sticky}
    options = {key: at for key, at in played.items() if key not in _FREE_OPTIONS}
    if isinstance(level := options["level"], str) and Path(level).suffix:
        del options["level"]
    return json.dumps(options)


def _differences(ours: dict[str, Any], theirs: dict[str, Any]) -> str:
    return ", ".join(key for key in ours | theirs if ours.get(key) != theirs.get(key))
