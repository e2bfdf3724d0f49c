"""The folder of a training run: what was asked for, and how far it has got."""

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
from grovegym.game import Game
from grovegym.levels.variety import Variety
from grovegym.options import ALL_LEVELS
from grovegym.settings import Settings
from grovegym.spec.level_choice import LevelChoice
from grovegym_agents.learning.documents import Document
from grovegym_agents.learning.pretraining import initial_policy
from grovegym_agents.learning.settings import RECORD as RECORD
from grovegym_agents.learning.settings import TrainingSettings, choose_settings

PROGRESS, CHECKPOINT, LOCK = "progress.json", "checkpoint.safetensors", ".lock"
CURVE, FAILURES, TENSORBOARD, CSV_LOG = "curve.png", "failures.png", "tensorboard", "progress.csv"
RECORD_FORMAT = 3
PACKAGES = ("grovegym", "gymnasium", "numba", "numpy", "sb3-contrib", "stable-baselines3", "torch")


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
        return self.options | {"start_level": start, "num_levels": None}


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
    def best(self) -> Evaluation:
        return max(self.evaluations, key=lambda each: (each.win_rate, each.mean_return, each.steps))


@dataclass
class Run:
    """A training run to pass to `train`. Make one with `create` or `resume`."""

    folder: Path
    record: RunRecord
    is_new: bool = False  # until its record is written

    @classmethod
    def create(
        cls,
        folder: str | os.PathLike[str],
        game: str,
        options: Mapping[str, Any] | None = None,
        overrides: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> Self:
        """A new run. This checks everything, and writes nothing.

        Args:
            folder: Where it goes: new, or empty.
            game: A name, such as "leaf-leap", or a Gymnasium id.
            options: Those of `gym.make`.
            overrides: Training settings, as `--param` takes them, and `steps` and `init`.
            seed: Decides the first weights and the levels.
        """
        _require_unused(folder := user_path(folder))
        entry = registry.find(game)
        variety = _to_train_on(entry, options or {})
        record = RunRecord(
            game=entry.name,
            seed=seed,
            settings=_settings_for(variety.root, overrides or {}),
            versions={"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
            options=variety.spec.as_json(),
        )
        return cls(folder, record, is_new=True)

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
        settings = TrainingSettings.checked(record.settings.model_dump() | dict(overrides or {}))
        entry = registry.find(game)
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
        return cls(folder, record.model_copy(update={"settings": settings}))

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> Self:
        """The run in a folder, as it stands."""
        return cls.resume(folder, RunRecord.read(user_path(folder) / RECORD).game)

    def for_seed(self, folder: Path, seed: int) -> Self:
        """A new run like this one."""
        _require_unused(folder)
        return type(self)(
            folder, RunRecord.checked(dict(self.record) | {"seed": seed}), is_new=True
        )

    def has_options(self, options: Mapping[str, Any]) -> bool:
        entry = registry.find(self.record.game)
        return _to_train_on(entry, options).spec.as_json() == self.record.options

    def has_fixed_levels(self) -> bool:
        """Whether any level that it trains on is not generated, and so the same in every test."""
        listed = self.read(self.record.options).listed
        return not all(stage.game.plays(LevelChoice()) for stage in listed)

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
                self.record.write(self.folder / RECORD)
                self.is_new = False
            yield
        finally:
            lock.release()

    def read(self, options: Mapping[str, Any]) -> Variety:
        """Its game under these options of `gym.make`."""
        return registry.find(self.record.game).read(**options)


def _settings_for(game: Game[Any], overrides: Mapping[str, Any]) -> TrainingSettings:
    """A run that starts from a saved policy takes its network."""
    settings = choose_settings(game, overrides)
    if not settings.init:
        return settings
    network = initial_policy(settings.init, game)[1]
    for key, was, now in _differences(network, settings.model_dump(include=set(network))):
        if key in overrides:
            raise InputError(f"{key}: the policy of --init has {was!r:.60}, not {now!r:.60}")
    return choose_settings(game, {**overrides, **network})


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
