"""The keys of Grove Guard's rules, each checked by itself. Distances are in cells."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, field_validator

from grovegym.games.grove_guard.rules.kinds import EnemyRules, TowerRules
from grovegym.games.grove_guard.rules.values import (
    BARRABLE_COMMANDS,
    MAX_BOARD,
    MAX_KINDS,
    MAX_LEVELS,
    MAX_PATHS,
    MAX_WAVE_HOURS,
    MAX_WAVE_SIZE,
    MAX_WAVES,
    PLAIN_COLOURS,
    Cells,
    Factor,
    Gold,
    Name,
    Seconds,
    as_typed,
    told_apart,
)
from grovegym.settings import Extra, SettingError, Settings

_MOST_CORNERS = 2000  # of a path


class Group(Settings):
    """Enemies of one kind that enter in a row."""

    enemy: str = Field(description="Who enters.")
    count: int = Field(1, ge=1, le=MAX_WAVE_SIZE, description="How many.")
    gap: Seconds | None = Field(None, description="Seconds after each, in place of the enemy's.")
    at: Extra[float | None] = Field(
        None,
        ge=0,
        le=MAX_WAVE_HOURS * 3600,
        description="Seconds from the wave's start. Without it, it follows the group above.",
    )
    delay: Extra[Seconds] = Field(0, description="Seconds more before its first enemy.")
    path: Extra[int | None] = Field(
        None, ge=1, description="Which of the paths, from 1. Without it, they take them in turn."
    )
    hp_factor: Extra[Factor] = Field(
        1, description="Multiplies health, on top of hp_growth and the wave's own factor."
    )
    boss: Extra[bool] = Field(
        False, description="If this is the boss in the last wave, no other is added."
    )


class RuleKeys(Settings):
    width: int = Field(ge=2, le=MAX_BOARD, description="The board's columns.")
    height: int = Field(ge=2, le=MAX_BOARD, description="The board's rows.")
    path: Cells = Field(
        max_length=_MOST_CORNERS,
        description="The corners as [x, y], from entrance to exit. The ends may be off the board.",
    )
    paths: Extra[tuple[Annotated[Cells, Field(max_length=_MOST_CORNERS)], ...]] = Field(
        (), max_length=MAX_PATHS, description="Several paths, in place of path."
    )
    plots: Extra[Cells] = Field(
        (), max_length=MAX_BOARD**2, description="The only cells to build on, or [] for all grass."
    )
    blocked: Cells = Field(
        max_length=MAX_BOARD**2, description="Rocks as [x, y]: nothing is built or walks there."
    )
    maze: bool = Field(description="If true, only the path's ends count, and towers block the way.")

    start_gold: Gold = Field(description="Gold at the start.")
    start_lives: int = Field(ge=1, le=10**9, description="Lives at the start.")
    wave_bonus: Gold = Field(description="Gold for clearing a wave, before the part that grows.")
    wave_bonus_per_wave: Gold = Field(description="That part: this times the wave's number.")

    wave_count: int = Field(ge=1, le=MAX_WAVES, description="Clearing this many wins.")
    wave_size: int = Field(
        ge=0, le=MAX_WAVE_SIZE, description="Enemies in a formula wave, before the part that grows."
    )
    wave_size_per_wave: int = Field(
        ge=0, le=MAX_WAVE_SIZE, description="That part: this times the wave's number."
    )
    hp_growth: float = Field(ge=0.01, le=100, description="Each wave multiplies health by this.")
    boss: str = Field(description='The enemy that ends the last wave, or "" for none.')

    max_level: int = Field(
        ge=1, le=MAX_LEVELS, description="A tower's top level; 1 means no upgrades."
    )
    upgrade_cost: float = Field(
        ge=0, le=1000, description="An upgrade costs this × the tower's cost × its present level."
    )
    upgrade_damage: float = Field(
        gt=0, le=100, description="Each level multiplies damage, poison and boosts by this."
    )
    upgrade_range: float = Field(ge=0, le=100, description="Each level adds this many cells.")
    upgrade_rate: float = Field(ge=0, le=100, description="Each level adds this share of the rate.")
    shot_speed: float = Field(ge=0.1, le=10_000, description="Cells a second.")
    slow_factor: float = Field(
        ge=0.01, le=1, description="The share of its speed a slowed enemy keeps."
    )

    selling: bool = Field(description="Allows the sell command.")
    sell_refund: float = Field(
        ge=0,
        le=1,
        description="The share of a tower's cost, upgrades included, that a sale returns.",
    )
    targeting: bool = Field(description="Allows the target command.")

    towers: dict[Name, TowerRules] = Field(
        max_length=MAX_KINDS, description="Any table here is a tower. dart = false removes one."
    )
    enemies: dict[Name, EnemyRules] = Field(
        max_length=MAX_KINDS, description="Any table here is an enemy. scout = false removes one."
    )
    waves: dict[int, tuple[Group, ...]] = Field(
        description="Hand-written waves take the formula's place: "
        '3 = [{enemy = "runner", count = 10, gap = 0.5}, {enemy = "brute", count = 3}]'
    )
    wave_hp_factors: Extra[dict[int, Factor]] = Field(
        {}, description="Multiplies health in single waves: 7 = 1.5"
    )
    wave_bonuses: Extra[dict[int, Gold]] = Field(
        {}, description="Gold for clearing single waves, in place of the formula's: 7 = 100"
    )

    @field_validator("towers", "enemies", mode="before")
    @classmethod
    def _names_are_distinct(cls, kinds: Any) -> Any:
        seen: dict[str, str] = {}
        for name in kinds if isinstance(kinds, Mapping) else ():
            typed = as_typed(name)
            if typed in BARRABLE_COMMANDS:
                raise SettingError(name, "that is the name of a command")
            if not (typed and name.isprintable()):
                raise ValueError(f"{name!r} cannot be typed in a command")
            if seen.setdefault(typed, name) != name:
                raise SettingError(name, f"commands cannot tell this from {seen[typed]!r}")
        return kinds

    @field_validator("towers", "enemies")
    @classmethod
    def _colours_differ(cls, kinds: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        return told_apart(kinds, PLAIN_COLOURS[str(info.field_name)])

    @field_validator("path", "paths", mode="before")
    @classmethod
    def _are_not_mixed_up(cls, given: Any, info: ValidationInfo) -> Any:
        depth, first = 0, given
        while isinstance(first, list | tuple) and first:
            depth, first = depth + 1, first[0]
        if (info.field_name, depth) == ("path", 3):
            raise ValueError("this holds several paths, so call it `paths`")
        if (info.field_name, depth) == ("paths", 2) and isinstance(first, int):
            raise ValueError("this is one path, so call it `path`")
        return given

    @field_validator("waves", mode="before")
    @classmethod
    def _are_lists_of_groups(cls, waves: Any) -> Any:
        if isinstance(waves, list | tuple):
            raise ValueError('should be by number: [waves] and then 1 = [{enemy = "runner", ...}]')
        for number, groups in waves.items() if isinstance(waves, Mapping) else ():
            if not isinstance(groups, list | tuple):
                raise SettingError(number, 'should look like [{enemy = "runner", count = 10}]')
        return waves

    @field_validator("wave_bonuses", mode="before")
    @classmethod
    def _none_is_the_formulas(cls, bonuses: Any) -> Any:
        is_table = isinstance(bonuses, Mapping)
        return {n: gold for n, gold in bonuses.items() if gold is not None} if is_table else bonuses

    @field_validator("waves", "wave_hp_factors", "wave_bonuses")
    @classmethod
    def _are_all_played(cls, waves: dict[int, Any], info: ValidationInfo) -> dict[int, Any]:
        """A later source may cut a map's waves short. Otherwise one past the end is a mistake."""
        count, set_by = info.data.get("wave_count", MAX_WAVES), (info.context or {})["set_by"]
        if info.field_name == "wave_hp_factors":
            waves = {number: factor for number, factor in waves.items() if factor != 1}
        for number, value in waves.items():
            is_cut = number > count and set_by("wave_count") > set_by(f"{info.field_name}.{number}")
            if value != () and not (1 <= number <= count or is_cut):
                raise SettingError(str(number), f"waves run from 1 to wave_count, which is {count}")
        return {number: value for number, value in waves.items() if number <= count}
