"""The folder of a training run: what was asked for, and how far it has got."""

import logging
import os
import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout
from pydantic import Field

from grovegym import registry
from grovegym.errors import InputError
from grovegym.files import user_path
from grovegym.levels.variety import Variety
from grovegym.options import ALL_LEVELS
from grovegym.settings import Settings
from grovegym_agents.catalog import agent_names
from grovegym_agents.learning.documents import Document
from grovegym_agents.learning.pretraining import initial_policy
from grovegym_agents.learning.settings import AUTO, UNTAUGHT, TrainingSettings, choose_settings
from grovegym_agents.learning.settings import RECORD as RECORD
from grovegym_agents.learning.teaching.demonstrations import (
    Demonstrations,
    NoWinError,
    Replayer,
    demonstrate,
    is_generated,
    leaves_nothing_to_chance,
    recorded_name,
)
from grovegym_agents.learning.teaching.lesson import lesson_of, ramps_for
from grovegym_agents.registry import training_of

PROGRESS, CHECKPOINT, LOCK = "progress.json", "checkpoint.safetensors", ".lock"
CURVE, FAILURES, TENSORBOARD, CSV_LOG = "curve.png", "failures.png", "tensorboard", "progress.csv"
DEMONSTRATIONS = "demonstrations.json"
RECORD_FORMAT = 3
PACKAGES = ("grovegym", "gymnasium", "numba", "numpy", "sb3-contrib", "stable-baselines3", "torch")

_log = logging.getLogger("grovegym")


class RunRecord(Document):
    format: int = RECORD_FORMAT
    game: str
    seed: int = Field(ge=0)
    settings: TrainingSettings
    versions: dict[str, str]
    options: dict[str, Any] = Field(description="The env's, with the rules and level in full.")

    def held_out_options(self) -> dict[str, Any]:
        """Levels that neither training nor a default `eval` meets; they pick the best policy."""
        start = 2 * ALL_LEVELS
        if abs(self.options.get("start_level", 0) - start) < ALL_LEVELS:
            start = 4 * ALL_LEVELS
        split = {"split": "validation"} if self.options.get("split") == "train" else {}
        return self.options | {"start_level": start, "num_levels": None} | split


class Evaluation(Settings):
    steps: int
    seconds: float = Field(description="Since the start, across resumes.")
    training_win_rate: float | None = Field(description="Of the latest episodes, if any ended.")
    win_rate: float
    mean_return: float


class Progress(Document):
    evaluations: list[Evaluation] = Field(default_factory=list)

    @property
    def steps(self) -> int:
        return self.evaluations[-1].steps if self.evaluations else 0

    @property
    def last(self) -> Evaluation:
        return self.evaluations[-1]

    @property
    def best(self) -> Evaluation:
        return max(self.evaluations, key=lambda each: (each.win_rate, each.mean_return, each.steps))


@dataclass
class Run:
    """A training run to pass to `train`. Make one with `create` or `resume`."""

    folder: Path
    record: RunRecord
    is_new: bool = False  # until its record is written
    shown: Demonstrations | None = None  # a teacher's, which a new run has yet to write

    @classmethod
    def create(
        cls,
        folder: str | os.PathLike[str],
        game: str,
        options: Mapping[str, Any] | None = None,
        overrides: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> Self:
        """A new run. This checks everything, lets any teacher play, and writes nothing.

        Args:
            folder: Where it goes: new, or empty.
            game: A name, such as "leaf-leap", or a Gymnasium id.
            options: Those of `gym.make`.
            overrides: Training settings, as `--param` takes them, `steps`, `init` and `teacher`.
            seed: Decides the first weights and the levels.
        """
        _require_unused(folder := user_path(folder))
        entry = registry.find(game)
        variety = _to_train_on(entry, options or {})
        settings, shown = _plan(variety, options or {}, dict(overrides or {}))
        record = RunRecord(
            game=entry.name,
            seed=seed,
            settings=settings,
            versions={"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
            options=variety.spec.as_json(),
        )
        return cls(folder, record, is_new=True, shown=shown)

    @classmethod
    def resume(
        cls,
        folder: str | os.PathLike[str],
        game: str,
        options: Mapping[str, Any] | None = None,
        overrides: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> Self:
        """The run in a folder. It takes the arguments of `create`.

        What is given must be as it was, apart from `steps`. A seed of 0 counts as not given.
        """
        folder = user_path(folder)
        if not (folder / RECORD).exists():
            if seeds := _seeds_in(folder):
                raise InputError(
                    f"{folder} holds a run for each seed; go on with --resume --seeds {seeds}"
                )
            raise InputError(f"{folder}: no run to resume, as there is no {RECORD}")
        record = RunRecord.read(folder / RECORD)
        upgraded = registry.find(record.game).load().upgraded
        stored = {"time_limit": False} | upgraded(record.options, record.format)
        record = record.model_copy(update={"format": RECORD_FORMAT, "options": stored})
        entry, overrides = registry.find(game), dict(overrides or {})
        if (teacher := recorded_name(overrides.pop("teacher", AUTO), entry.load())) != AUTO:
            overrides["teacher"] = teacher
        settings = TrainingSettings.checked(record.settings.model_dump() | overrides)
        given = {"game": entry.name, "seed": seed or record.seed}
        given |= settings.model_dump(exclude={"steps"})
        if options and entry.name == record.game:
            # Options that were left to their defaults keep those of the release that began it.
            kept = {"time_limit": stored["time_limit"], "reward": stored["reward"]}
            in_full = _to_train_on(entry, kept | dict(options)).spec.as_json()
            # The command that began a run of format 1 goes on with it, by the rules of then.
            given |= stored if upgraded(in_full, 1) == stored else in_full
        earlier = record.model_dump() | record.options | record.settings.model_dump()
        for key, was, now in _differences(earlier, given):
            raise InputError(
                f"{folder}: the run has {key} = {was!r:.60}, not {now!r:.60}; "
                "--resume can change only --steps, so repeat the whole command, "
                "or give just the game and --out"
            )
        if settings.steps != record.settings.steps and cls(folder, record).has_stopped_early():
            settings = settings.model_copy(update={"stop_win_rate": None})
        return cls(folder, record.model_copy(update={"settings": settings}))

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> Self:
        """The run in a folder, as it stands."""
        return cls.resume(folder, RunRecord.read(user_path(folder) / RECORD).game)

    def for_seed(self, folder: Path, seed: int) -> Self:
        """A new run like this one."""
        _require_unused(folder)
        record = RunRecord.checked(dict(self.record) | {"seed": seed})
        return type(self)(folder, record, is_new=True, shown=self.demonstrations())

    def demonstrations(self) -> Demonstrations | None:
        """The teacher's wins. The folder keeps them, so a resumed run needs no teacher."""
        if self.record.settings.teacher == UNTAUGHT:
            return None
        return self.shown or Demonstrations.read(self.folder / DEMONSTRATIONS)

    def is_finished(self, progress: Progress | None = None) -> bool:
        progress = progress or self.progress()
        return progress.steps >= self.record.settings.steps or self.has_stopped_early(progress)

    def has_stopped_early(self, progress: Progress | None = None) -> bool:
        """Whether its latest evaluation has reached the `stop_win_rate`."""
        progress, enough = progress or self.progress(), self.record.settings.stop_win_rate
        return enough is not None and progress.steps > 0 and progress.last.win_rate >= enough

    def has_options(self, options: Mapping[str, Any]) -> bool:
        entry = registry.find(self.record.game)
        return _to_train_on(entry, options).spec.as_json() == self.record.options

    def could_be_taught(self, options: Mapping[str, Any], overrides: Mapping[str, Any]) -> bool:
        """Whether a new run, with these arguments of `create` and the planner, may do better."""
        variety = self.read(self.record.options)
        game, is_by_default = (
            type(variety.root),
            _auto_teacher(variety, options, overrides) != UNTAUGHT,
        )
        if self.record.settings.teacher != UNTAUGHT or (
            is_by_default and "teacher" not in overrides
        ):
            return False
        has_routes = any(each.position for each in training_of(game))
        is_worth_it = is_by_default or (has_routes and "planner" in agent_names(game))
        return is_worth_it and self.has_options(options)

    def has_fixed_levels(self) -> bool:
        """Whether any level that it trains on is not generated, and so the same in every test."""
        return not all(map(is_generated, self.read(self.record.options).listed))

    def progress(self) -> Progress:
        path = self.folder / PROGRESS
        return Progress.read(path) if path.exists() else Progress()

    def announce(self) -> None:
        """Writes its record, so that another process can open it."""
        with self.claimed():
            self.record.write(self.folder / RECORD)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keeps others out of the folder. The system lets go of the lock if the process dies."""
        lock = FileLock(self.folder / LOCK, blocking=False)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise InputError(f"{self.folder}: another run is training there now") from None
        except OSError as error:
            raise InputError(f"cannot write {self.folder}: {error.strerror}") from None
        try:
            if self.is_new:
                _refuse_a_run_in(self.folder)
                if self.shown:
                    self.shown.write(self.folder / DEMONSTRATIONS)
                self.record.write(self.folder / RECORD)
                self.is_new = False
            yield
        finally:
            lock.release()

    def read(self, options: Mapping[str, Any]) -> Variety:
        """Its game under these options of `gym.make`."""
        return registry.find(self.record.game).read(**options)


def _auto_teacher(
    variety: Variety, options: Mapping[str, Any], overrides: Mapping[str, Any]
) -> str:
    """Researchers measure plain runs on generated levels, and on a game's usual board."""
    has_a_file = options.get("level") is not None and not all(map(is_generated, variety.listed))
    is_wanted = has_a_file and overrides.get("defaults") != "plain"
    return "planner" if is_wanted and "planner" in agent_names(type(variety.root)) else UNTAUGHT


def _plan(
    variety: Variety, options: Mapping[str, Any], overrides: dict[str, Any]
) -> tuple[TrainingSettings, Demonstrations | None]:
    """A new run's settings, and its teacher's wins."""
    teacher = recorded_name(overrides.pop("teacher", AUTO), type(variety.root))
    if is_auto := teacher == AUTO:
        teacher = _auto_teacher(variety, options, overrides)
    if teacher == UNTAUGHT:
        return _settings_for(variety, overrides), None
    settings = _settings_for(variety, overrides | {"teacher": teacher})
    if is_auto:
        _log.info(
            "The planner teaches this run, as it is on a fixed level; --teacher none stops that."
        )
    try:
        shown = demonstrate(teacher, variety, settings.demonstrations)
    except NoWinError as error:
        if not is_auto:
            raise
        _log.warning("Training without a teacher: %s.", str(error).removeprefix("teacher: "))
        return _settings_for(variety, overrides), None
    generates = any(map(is_generated, variety.listed))
    if settings.network == "mlp" and not (generates or settings.init or "ramps" in overrides):
        ramps = ramps_for(lesson_of(Replayer(variety), shown).examples.observations)
        settings = _settings_for(variety, overrides | {"teacher": teacher, "ramps": ramps})
    return settings, Demonstrations(episodes=shown)


def _settings_for(variety: Variety, overrides: Mapping[str, Any]) -> TrainingSettings:
    """A run that starts from a saved policy takes its network."""
    game, fixed = variety.root, len(variety.listed) if leaves_nothing_to_chance(variety) else 0
    settings = choose_settings(game, overrides, fixed)
    if not settings.init:
        return settings
    network = initial_policy(settings.init, game)[1]
    if settings.is_recurrent and not network.get("lstm_hidden_size"):
        raise InputError(f"init: {settings.algorithm} can start only from a policy with an LSTM")
    for key, was, now in _differences(network, settings.model_dump(include=set(network))):
        if key in overrides:
            raise InputError(f"{key}: the policy of --init has {was!r:.60}, not {now!r:.60}")
    return choose_settings(game, {**overrides, **network}, fixed)


def _seeds_in(folder: Path) -> str:
    """Those that `train --seeds` has begun there, as that option takes them."""
    names = (path.parent.name.removeprefix("seed-") for path in folder.glob(f"seed-*/{RECORD}"))
    return ",".join(sorted(filter(str.isdecimal, names), key=int))


def _require_unused(folder: Path) -> None:
    _refuse_a_run_in(folder)
    if seeds := _seeds_in(folder):
        raise InputError(
            f"{folder} already holds runs; go on with --resume --seeds {seeds}, "
            "or choose another --out"
        )
    if folder.exists() and (not folder.is_dir() or {f.name for f in folder.iterdir()} - {LOCK}):
        raise InputError(f"{folder} is not an empty folder; choose another --out")


def _refuse_a_run_in(folder: Path) -> None:
    if (folder / RECORD).exists():
        raise InputError(
            f"{folder} already holds a run; go on with --resume, or choose another --out"
        )


def _to_train_on(entry: registry.Entry, options: Mapping[str, Any]) -> Variety:
    """Unless the user chose a set, its levels lie past all that `eval` plays by default."""
    chosen = "start_level" in options or "num_levels" in options
    levels = {} if chosen else {"start_level": ALL_LEVELS}
    return entry.read(**{**levels, **options})


def _differences(
    earlier: Mapping[str, Any], given: Mapping[str, Any], prefix: str = ""
) -> Iterator[tuple[str, Any, Any]]:
    for key, now in given.items():
        was = earlier.get(key)
        if isinstance(was, dict) and isinstance(now, dict):
            yield from _differences(was, dict.fromkeys(was) | now, f"{prefix}{key}.")
        elif was != now:
            yield prefix + key, was, now
