"""The folder of a training run: what was asked for, and how far it has got."""

import os
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from pydantic import Field
from pydantic_core import to_jsonable_python

from grovegym import registry
from grovegym.errors import InputError
from grovegym.game import ALL_LEVELS, Game
from grovegym.settings import Settings
from grovegym_agents.learning.documents import Document
from grovegym_agents.learning.settings import TrainingSettings, choose_settings

RECORD, PROGRESS, CHECKPOINT = "run.json", "progress.json", "checkpoint.safetensors"
CURVE, TENSORBOARD = "curve.png", "tensorboard"
PACKAGES = ("grovegym", "gymnasium", "numba", "numpy", "sb3-contrib", "stable-baselines3", "torch")


class Record(Document):
    game: str
    seed: int = Field(ge=0)
    options: dict[str, Any] = Field(description="The env's, as given.")
    settings: TrainingSettings
    versions: dict[str, str]
    rules: dict[str, Any] = Field(description="In full, so that a later edit cannot change a run.")

    def training_options(self) -> dict[str, Any]:
        """Unless the user chose a set, the levels lie past all that `eval` plays by default."""
        chosen = "start_level" in self.options or "num_levels" in self.options
        return {"start_level": 0 if chosen else ALL_LEVELS, **self.options, "rules": self.rules}

    def held_out_options(self) -> dict[str, Any]:
        """Levels that neither training nor a default `eval` meets; they pick the best policy."""
        options, start = self.training_options(), 2 * ALL_LEVELS
        if abs(options["start_level"] - start) < ALL_LEVELS:
            start = 4 * ALL_LEVELS
        return options | {"start_level": start, "num_levels": None}


class Evaluation(Settings):
    steps: int
    seconds: float = Field(description="Since the start, over all sittings.")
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


@dataclass(frozen=True)
class Run:
    folder: Path
    record: Record

    @classmethod
    def create(
        cls,
        folder: Path,
        game: str,
        options: Mapping[str, Any] | None = None,
        overrides: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> Self:
        """Checks everything, and writes nothing. `overrides` change the training's settings."""
        if (folder / RECORD).exists():
            raise InputError(
                f"{folder} already holds a run; go on with --resume, or choose another --out"
            )
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} is not an empty folder; choose another --out")
        entry, options = registry.find(game), _as_recorded(options or {})
        made = registry.make_game(entry.entry_point, **options)
        record = Record(
            game=entry.name,
            seed=seed,
            options=options,
            settings=choose_settings(entry.name, made, overrides or {}),
            versions={"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
            rules=made.rules.model_dump(mode="json"),
        )
        return cls(folder, record)

    @classmethod
    def resume(
        cls,
        folder: Path,
        game: str,
        options: Mapping[str, Any] | None = None,
        overrides: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> Self:
        """What is given must be as it was, apart from `steps`. A seed of 0 counts as not given."""
        if not (folder / RECORD).exists():
            raise InputError(f"{folder}: no run to resume, as there is no {RECORD}")
        record = Record.read(folder / RECORD)
        settings = TrainingSettings.checked(record.settings.model_dump() | dict(overrides or {}))
        given = {"game": registry.find(game).name, "seed": seed or record.seed}
        given |= _as_recorded(options or {}) | settings.model_dump(exclude={"steps"})
        earlier = record.model_dump() | record.options | record.settings.model_dump()
        for key, value in given.items():
            if earlier.get(key) != value:
                was = record.options.get(key) if key == "rules" else earlier.get(key)
                raise InputError(
                    f"{folder}: the run has {key} = {was!r}, not {value!r}; "
                    "--resume can change only --steps"
                )
        return cls(folder, record.model_copy(update={"settings": settings}))

    def make_game(self, options: Mapping[str, Any]) -> Game[Any]:
        return registry.make_game(registry.find(self.record.game).entry_point, **options)


def _as_recorded(options: Mapping[str, Any]) -> dict[str, Any]:
    """As JSON, and with a level's file named so that any working folder finds it."""
    recorded: dict[str, Any] = to_jsonable_python(options)
    if isinstance(level := recorded.get("level"), str) and Path(level).is_file():
        recorded["level"] = os.fspath(Path(level).resolve())
    return recorded
