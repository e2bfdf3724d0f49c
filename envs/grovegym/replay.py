"""Replays: a run's rules, level, seed and actions, as JSON that plays on any machine."""

import itertools
import json
import operator
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Self, SupportsIndex

from pydantic import Field, field_validator

from grovegym import files, registry
from grovegym.engine.episode import PLAYING, STATUS_NAMES
from grovegym.env import GameEnv
from grovegym.errors import InputError, naming
from grovegym.files.outputs import Kind
from grovegym.game import Game
from grovegym.levels.batch import VariedBatch
from grovegym.levels.variety import Variety
from grovegym.settings import Settings
from grovegym.spec import OBSERVATION

REPLAY_FORMAT = 2
MAX_STEPS = 10_000_000
MAX_BYTES = 64 * files.MEGABYTE

Result = dict[str, str | int | float]


class LevelFile(Settings):
    """For a game that knows its levels only as files."""

    suffix: str = Field(pattern=r"^(\.\w{1,16})?$")
    text: str


class Replay(Settings):
    """A recorded episode: its game, rules, level, seed and actions. It needs no other file."""

    format: int
    game: str
    player: str = ""
    result: Result = Field(min_length=1)  # as it was recorded
    seed: int = Field(ge=0)
    options: dict[str, Any]  # of the env, with the rules in full and the level itself
    level_file: LevelFile | None = None
    actions: list[tuple[Annotated[int, Field(ge=1)], str]]  # how many steps, and the action

    @field_validator("actions")
    @classmethod
    def _ends_in_time(cls, actions: list[tuple[int, str]]) -> list[tuple[int, str]]:
        if (steps := sum(count for count, _ in actions)) > MAX_STEPS:
            raise ValueError(f"{steps:,} steps, and the limit is {MAX_STEPS:,}")
        return actions

    @classmethod
    def record(
        cls, env: Any, seed: int, actions: Iterable[SupportsIndex | str], player: str = ""
    ) -> Self:
        """The run that these actions give after `env.reset(seed=seed)`. `env` is left as it is."""
        game, options = _as_played(env.unwrapped.batch, operator.index(seed))
        names = (game.action_names[_number(game, action)] for action in actions)
        unplayed = cls.checked(
            {
                **replay_header(game, options),
                "player": player,
                "result": {"status": "unplayed"},
                "seed": operator.index(seed),
                "actions": [(len(list(same)), name) for name, same in itertools.groupby(names)],
            }
        )
        return unplayed.model_copy(update={"result": unplayed.play()})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a replay file, and checks that its rules, level and actions are valid."""
        text = files.read_text(files.user_path(path), MAX_BYTES)
        with naming(path):
            return cls.of(files.parse_json(text))

    @classmethod
    def of(cls, values: Any) -> Self:
        """As `load`, from the file's JSON."""
        replay = cls.checked(_in_our_format(values))
        game = replay.make_env().game
        for name in dict.fromkeys(name for _, name in replay.actions):
            game.parse_action(name)
        return replay

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the replay as JSON, in place of any file of that name."""
        files.write_text(files.user_path(path), self.text())

    def text(self) -> str:
        """JSON, with a line for each key."""
        values = self.model_dump(mode="json", exclude_defaults=True)
        lines = [
            f'"{key}": {json.dumps(value, separators=(",", ":"))}' for key, value in values.items()
        ]
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def make_env(self) -> GameEnv:
        """A new env with the recorded rules, level and options."""
        header = self.model_dump(include={"format", "options", "level_file"})
        return GameEnv(_variety_of(registry.find(self.game).entry_point, json.dumps(header)))

    @property
    def steps(self) -> int:
        return sum(count for count, _ in self.actions)

    def action_numbers(self, game: Game[Any]) -> Iterator[int]:
        for count, name in self.actions:
            yield from itertools.repeat(game.parse_action(name), count)

    def play(self) -> Result:
        """Plays the actions again. Returns `status`, `score`, `ticks` and the game's figures."""
        env = self.make_env()
        env.reset(seed=self.seed)
        for action in self.action_numbers(env.game):
            if env.step(action)[2]:
                break
        return result_of(env)


def save_replay(
    path: str | os.PathLike[str],
    env: Any,
    seed: int,
    actions: Iterable[SupportsIndex | str],
    player: str = "",
) -> None:
    """Saves the episode that some actions give after `env.reset(seed=seed)`.

    Args:
        path: The JSON file to write. A file of that name is replaced.
        env: Gives the game, rules and level. It may be wrapped, or a vector env.
        seed: As given to `reset`.
        actions: Numbers, or text such as "build dart 6 2".
        player: A name to show with the replay.
    """
    Replay.record(env, seed, actions, player).save(path)


def replay_header(game: Game[Any], options: dict[str, Any]) -> dict[str, Any]:
    """The keys that all replays of one level and one set of rules share."""
    header = {"format": REPLAY_FORMAT, "game": _registered_name(game), "options": options}
    if isinstance(copy := game.options.level, files.FileCopy):
        header["options"] = options | {"level": None}
        header["level_file"] = {"suffix": Path(copy).suffix, "text": copy.text}
    return header


def is_replay(path: Path) -> bool:
    """It does not count as reading the file, which may be about to be replaced."""
    try:
        if path.stat().st_size <= MAX_BYTES:
            values = files.parse_json(path.read_text("utf-8-sig"))
            return bool(Replay.checked(_in_our_format(values)))
    except (InputError, OSError, UnicodeDecodeError):
        pass
    return False


REPLAY = Kind("replay", recognise=is_replay)


def result_of(env: GameEnv) -> Result:
    world = env.batch.world(0)
    episode, figures = world.episode, env.game.results(world)
    return {
        "status": "truncated" if episode.status == PLAYING else STATUS_NAMES[episode.status],
        "score": int(episode.score),
        "ticks": int(episode.ticks),
        **{name: n if isinstance(n, int) else float(n) for name, n in figures.items()},
    }


def _as_played(batch: VariedBatch, seed: int) -> tuple[Game[Any], dict[str, Any]]:
    """The game of that seed's episode, and options that give its very level and rules."""
    trial = VariedBatch(batch.variety, 1)
    trial.seed([seed], trial.everyone())
    trial.reset_on_levels(trial.everyone(), {0: batch.level_for_seed(seed)})
    game, request = trial.game_of(0), trial.world(0).episode.request
    options = game.spec.portable()
    if request.has_id and not request.is_label:
        options |= {"start_level": int(request.level_id), "num_levels": 1}
    if request.difficulty:
        options["difficulty"] = int(request.difficulty)
    sticky = batch.spec.options.sticky
    return game, options | ({"sticky": sticky} if sticky else {})


@lru_cache(64)  # a playtest has many attempts at each level
def _variety_of(entry_point: str, header: str) -> Variety:
    """A replay may come from a stranger, so it gets no file but the game's own."""
    game, given = registry.load_game(entry_point), json.loads(header)
    shelves = filter(None, [game.rulebook.presets, game.levels])
    shipped = [shelf.find(name) for shelf in shelves for name in shelf.names()]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(files.confined_to(folder, *{file.parent for file in shipped}))
        game.options_model.checked(given["options"])  # so that none passes for GameEnv's own
        options = {key: value for key, value in given["options"].items() if key not in OBSERVATION}
        options = game.upgraded(options | {"time_limit": False}, given["format"])
        if level_file := given["level_file"]:
            options["level"] = Path(folder, f"level{level_file['suffix']}")
            files.write_text(options["level"], level_file["text"])
        return registry.variety_of(entry_point, **options)


def _in_our_format(values: Any) -> dict[str, Any]:
    if isinstance(values, dict) and "attempts" in values:
        raise InputError("it holds a page's attempts, and not one replay; `find_replays` reads it")
    if not (isinstance(values, dict) and {"format", "actions"} <= set(values)):
        raise InputError("not a replay; `watch`, `play` and `eval` write them with --record")
    if values["format"] not in range(1, REPLAY_FORMAT + 1):
        given = f"{values['format']!r:.60}"
        raise InputError(f"format: this grovegym reads formats 1 to {REPLAY_FORMAT}, not {given}")
    return values


def _number(game: Game[Any], action: SupportsIndex | str) -> int:
    if isinstance(action, str):
        return game.parse_action(action)
    if not (isinstance(action, SupportsIndex) and 0 <= operator.index(action) < game.action_count):
        raise game.bad_action(action)
    return operator.index(action)


def _registered_name(game: Game[Any]) -> str:
    for entry in registry.GAMES.values():
        if entry.load() is type(game):
            return entry.name
    raise InputError(f"a replay names its game, so {game.title} must be registered first")
