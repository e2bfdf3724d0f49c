"""Grove Guard's rules as users write them. Distances are in cells."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, ValidationInfo, field_validator, model_validator

from grovegym.errors import suggest
from grovegym.games.grove_guard.board_checks import check_board
from grovegym.settings import SettingError, Settings

MAX_BOARD = 64
MAX_KINDS = 16
MAX_WAVES = 100
MAX_WAVE_SIZE = 2000
BARRABLE_COMMANDS = ("upgrade", "sell", "target")

Targeting = Literal["first", "last", "strongest", "closest"]
TARGETING_NAMES: tuple[str, ...] = get_args(Targeting)

Gold = Annotated[int, Field(ge=0, le=10**9)]
Seconds = Annotated[float, Field(ge=0, le=600)]
Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]
Name = Annotated[str, Field(min_length=1, max_length=40)]
Cells = tuple[tuple[int, int], ...]


def as_typed(name: str) -> str:
    """A tower's name as commands spell it."""
    return " ".join(name.lower().split())


class TowerRules(Settings):
    cost: Gold = Field(description="Gold.")
    range: float = Field(gt=0, le=200, description="Cells.")
    rate: float = Field(ge=0.01, le=60, description="Shots a second.")
    damage: float = Field(ge=0, le=1e9, description="Per hit.")
    splash: float = Field(0, ge=0, le=200, description="The blast's radius in cells; 0 for none.")
    slow: Seconds = Field(0, description="Seconds for which a hit slows; 0 for none.")
    target: Targeting = Field("first", description="first, last, strongest or closest, when new.")
    colour: Colour = Field("#eceff1", description="Only for drawing.")


class EnemyRules(Settings):
    hp: float = Field(ge=1e-6, le=1e12, description="Health in wave 1.")
    speed: float = Field(ge=0.01, le=60, description="Cells a second.")
    reward: Gold = Field(description="Gold for a kill.")
    lives: int = Field(ge=0, le=10**9, description="Lives lost if it gets through.")
    armour: float = Field(0, ge=0, le=1e9, description="Taken off each hit, down to no damage.")
    gap: Seconds = Field(0.75, description="Seconds until the next enemy enters.")
    every: int = Field(
        0,
        ge=0,
        le=MAX_WAVE_SIZE,
        description="The formula makes each nth enemy this kind; "
        "the largest n wins, and equals take turns; 0 never.",
    )
    first_wave: int = Field(1, ge=1, le=MAX_WAVES, description="The formula uses it from here.")
    radius: float = Field(0.3, gt=0, le=2, description="Cells. Only for drawing.")
    colour: Colour = Field("#f48fb1", description="Only for drawing.")


class Group(Settings):
    enemy: str
    count: int = Field(1, ge=1, le=MAX_WAVE_SIZE)
    gap: Seconds | None = None  # None: the enemy's own


class GroveGuardRules(Settings):
    width: int = Field(ge=2, le=MAX_BOARD, description="The board's columns.")
    height: int = Field(ge=2, le=MAX_BOARD, description="The board's rows.")
    path: Cells = Field(
        max_length=2000,
        description="The corners as [x, y], from entrance to exit. The ends may be off the board.",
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

    max_level: int = Field(ge=1, le=20, description="A tower's top level; 1 means no upgrades.")
    upgrade_cost: float = Field(
        ge=0, le=1000, description="An upgrade costs this × the tower's cost × its present level."
    )
    upgrade_damage: float = Field(gt=0, le=100, description="Each level multiplies damage by this.")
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
        max_length=MAX_KINDS, description="Any table here is a tower."
    )
    enemies: dict[Name, EnemyRules] = Field(
        max_length=MAX_KINDS, description="Any table here is an enemy."
    )
    waves: dict[int, tuple[Group, ...]] = Field(
        description="Hand-written waves take the formula's place: "
        '3 = [{enemy = "runner", count = 10, gap = 0.5}, {enemy = "brute", count = 3}]'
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

    @field_validator("waves", mode="before")
    @classmethod
    def _are_lists_of_groups(cls, waves: Any) -> Any:
        for number, groups in waves.items() if isinstance(waves, Mapping) else ():
            if not isinstance(groups, list | tuple):
                raise SettingError(number, 'should look like [{enemy = "runner", count = 10}]')
        return waves

    @field_validator("waves")
    @classmethod
    def _are_all_played(cls, waves: dict[int, Any], info: ValidationInfo) -> dict[int, Any]:
        """A later source may cut a map's waves short. Otherwise one past the end is a mistake."""
        count, set_by = info.data.get("wave_count", MAX_WAVES), (info.context or {})["set_by"]
        for number, groups in waves.items():
            is_cut = number > count and set_by("wave_count") > set_by(f"waves.{number}")
            if groups and not (1 <= number <= count or is_cut):
                raise SettingError(str(number), f"waves run from 1 to wave_count, which is {count}")
        return {number: groups for number, groups in waves.items() if number <= count}

    @model_validator(mode="after")
    def _makes_sense(self, info: ValidationInfo) -> Self:
        if not (info.context or {}).get("random_map"):  # which has its own path and rocks
            check_board(self.width, self.height, self.path, self.blocked, self.maze)
        named = {"boss": self.boss} if self.boss else {}
        for number, groups in self.waves.items():
            named |= {f"waves.{number}.{i}.enemy": group.enemy for i, group in enumerate(groups)}
        for key, name in named.items():
            if name not in self.enemies:
                raise SettingError(
                    key, f"no enemy is named {name!r}; {suggest(name, self.enemies)}"
                )
        for number in range(1, self.wave_count + 1):
            self.wave(number)
        return self

    def wave(self, number: int) -> list[tuple[str, float]]:
        """Each enemy's kind, and the seconds until the next one."""
        groups = self.waves.get(number)
        if groups:
            key, size = f"waves.{number}", sum(group.count for group in groups)
        else:
            size = self.wave_size + number * self.wave_size_per_wave
            key = "wave_size" if 2 * self.wave_size >= size else "wave_size_per_wave"
        boss = [(self.boss, None)] if self.boss and number == self.wave_count else []
        if not 1 <= size + len(boss) <= MAX_WAVE_SIZE:
            raise SettingError(
                key, f"wave {number} has {size + len(boss)} enemies; allowed: 1 to {MAX_WAVE_SIZE}"
            )
        if groups:
            listed = [(group.enemy, group.gap) for group in groups for _ in range(group.count)]
        else:
            listed = [(self._formula_enemy(number, place), None) for place in range(1, size + 1)]
        return [
            (name, self.enemies[name].gap if gap is None else gap) for name, gap in listed + boss
        ]

    def _formula_enemy(self, number: int, place: int) -> str:
        fitting = {
            name: enemy.every
            for name, enemy in self.enemies.items()
            if enemy.every and place % enemy.every == 0 and number >= enemy.first_wave
        }
        if not fitting:
            raise SettingError(
                "enemies", f"the formula has no enemy for wave {number}; give one `every = 1`"
            )
        rarest = max(fitting.values())
        tied = [name for name, every in fitting.items() if every == rarest]
        return tied[(place // rarest - 1) % len(tied)]
