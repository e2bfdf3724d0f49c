"""Grove Guard's own options: restrictions on the player. They leave the spaces as they are."""

from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator

from grovegym.errors import InputError, suggest
from grovegym.games.grove_guard.rules.values import BARRABLE_COMMANDS, as_typed
from grovegym.options import Flag, Options
from grovegym.settings import Settings

DART = "dart"

Scenario = Literal["mixed", "no-upgrades", "corners", "darts-only"]


class StoredMap(Settings):
    """One level of a list, as a training run keeps it."""

    rules: dict[str, Any]
    is_random: bool


class DrawnMap(Settings):
    """A level that is chosen as rows."""

    rows: list[str]
    path: list[tuple[int, int]] | None = None  # the route's corners, where the rows cannot tell
    paths: list[list[tuple[int, int]]] | None = None  # in place of `path`
    plots: list[tuple[int, int]] = Field([])  # where the mark of an end hides one
    rules: dict[str, Any] | None = None  # what its file set beside the map


class GroveGuardOptions(Options):
    levels_are_rules: ClassVar = True

    scenario: Annotated[Scenario, Flag()] = Field(
        "mixed", description="Hold the player to one of the tutorial's scenarios."
    )
    barred: Annotated[tuple[str, ...], Flag("--bar", "NAME", repeats=True)] = Field(
        (), description="Bar a kind of tower, or upgrade, sell or target. Repeat it for more."
    )

    @field_validator("level")
    @classmethod
    def _name_or_file(cls, level: Any) -> Any:
        is_stored = isinstance(level, dict) and "rules" in level
        return level if is_stored else super()._name_or_file(level)

    @field_validator("barred", mode="before")
    @classmethod
    def _one_name_is_a_list(cls, barred: Any) -> Any:
        return (barred,) if isinstance(barred, str) else barred

    def barred_openings(self, tower_names: Iterable[str]) -> set[str]:
        """How the barred commands begin: "build cannon", "upgrade"."""
        towers = {as_typed(name): f"build {as_typed(name)}" for name in tower_names}
        known = towers | {command: command for command in BARRABLE_COMMANDS}
        names = {as_typed(name) for name in self.barred}
        for name in sorted(names - set(known)):
            raise InputError(f"barred: {name!r} is no tower or command; {suggest(name, known)}")
        if self.scenario == "no-upgrades":
            names.add("upgrade")
        elif self.scenario == "darts-only":
            if DART not in towers:
                raise InputError("scenario: darts-only needs the dart, which these rules remove")
            names |= set(towers) - {DART}
        return {known[name] for name in names}
