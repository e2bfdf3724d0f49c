"""Grove Guard's rules as users write them. Distances are in cells."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from typing import Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from grovegym.errors import suggest
from grovegym.games.grove_guard.rules.board_checks import check_board
from grovegym.games.grove_guard.rules.kinds import EnemyRules, TowerRules, family
from grovegym.games.grove_guard.rules.values import (
    BARRABLE_COMMANDS,
    MAX_BOARD,
    MAX_KINDS,
    MAX_LEVELS,
    MAX_WAVE_SIZE,
    MAX_WAVE_TOTAL,
    MAX_WAVES,
    PLAIN_ENEMY,
    PLAIN_TOWER,
    Cells,
    Factor,
    Gold,
    Name,
    Seconds,
    as_declared,
    as_typed,
    round_price,
    told_apart,
)
from grovegym.rulebook import key_part
from grovegym.settings import Extra, Idle, SettingError, Settings

_PLAIN_COLOURS = {"towers": PLAIN_TOWER, "enemies": PLAIN_ENEMY}
_FORMULA_KEYS = ("every", "first_wave")  # of an enemy
# A tower's mechanics, each with the keys that count only while it is on.
_TOWER_SWITCHES = {"poison": ["poison_time"], "chain": ["chain_range", "chain_falloff"]}


class Group(Settings):
    """Enemies of one kind that enter in a row."""

    enemy: str
    count: int = Field(1, ge=1, le=MAX_WAVE_SIZE)
    gap: Seconds | None = None  # None: the enemy's own
    delay: Extra[Seconds] = 0  # before its first enemy, on top of the last group's gap
    hp_factor: Extra[Factor] = 1
    boss: Extra[bool] = False  # if this is the boss in the last wave, no other is added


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
        max_length=MAX_KINDS, description="Any table here is a tower."
    )
    enemies: dict[Name, EnemyRules] = Field(
        max_length=MAX_KINDS, description="Any table here is an enemy."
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
        return told_apart(kinds, _PLAIN_COLOURS[str(info.field_name)])

    @field_validator("waves", mode="before")
    @classmethod
    def _are_lists_of_groups(cls, waves: Any) -> Any:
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

    @model_validator(mode="after")
    def _makes_sense(self, info: ValidationInfo) -> Self:
        is_random = (info.context or {}).get("random_map")  # and so has its own path and rocks
        if not is_random:
            check_board(self.width, self.height, self.path, self.blocked, self.maze)
        rules = self._with_names_as_declared()
        if rules.adds_boss(self.wave_count) and self._ends_as_a_sheet_says(info.context or {}):
            rules = rules.model_copy(update={"boss": ""})
        for name, enemy in rules.enemies.items():
            family(rules.enemies, name)
            if enemy.flying and self.path[:1] == self.path[-1:] and not is_random:
                reason = "the path ends where it starts, so there is no way to fly"
                raise SettingError(f"enemies.{name}.flying", reason)
        for number in range(1, self.wave_count + 1):
            if (total := rules.census(number).total()) > MAX_WAVE_TOTAL:
                raise SettingError(
                    f"waves.{number}",
                    f"its enemies split into {total:,} in all; the limit is {MAX_WAVE_TOTAL:,}",
                )
        return rules

    def _ends_as_a_sheet_says(self, context: Mapping[str, Any]) -> bool:
        """A sheet lists all of a wave, so an earlier source's boss is not added to it."""
        groups, sheets = self.waves.get(self.wave_count), context["places"]
        since = sheets[context["set_by"]("boss") + 1 :]
        is_listed = any(f"waves.{self.wave_count}" in places for places in since)
        return is_listed and bool(groups and all(group.boss for group in groups))

    def _with_names_as_declared(self) -> Self:
        """A tower or enemy may be referred to in any letter case."""

        def enemy(key: str, name: str) -> str:
            return _declared(key, name, "enemy", self.enemies)

        def groups(number: int) -> Iterator[Group]:
            for place, group in enumerate(self.waves[number]):
                name = enemy(f"waves.{number}.{place}.enemy", group.enemy)
                is_boss = group.boss and name == boss and number == self.wave_count
                yield group.model_copy(update={"enemy": name, "boss": is_boss})

        boss, towers, enemies = self.boss and enemy("boss", self.boss), {}, {}
        for name, tower in self.towers.items():
            key = f"towers.{name}.branches"
            branches = tuple(_declared(key, each, "tower", self.towers) for each in tower.branches)
            if name in branches:
                raise SettingError(key, "a tower cannot be its own branch")
            towers[name] = tower.model_copy(update={"branches": branches})
        for name, kind in self.enemies.items():
            child = kind.splits_into and enemy(f"enemies.{name}.splits_into", kind.splits_into)
            enemies[name] = kind.model_copy(update={"splits_into": child})
        waves = {number: tuple(groups(number)) for number in self.waves}
        return self.model_copy(
            update={"boss": boss, "towers": towers, "enemies": enemies, "waves": waves}
        )

    def portable(self) -> dict[str, Any]:
        data = super().portable()
        for table in _PLAIN_COLOURS:
            for name, colour in self.observed_colours(table).items():
                data[table][name]["colour"] = colour
        return data

    def idle_rules(self, game: Any = None) -> dict[str, Idle]:
        barred = game.options.barred_openings(self.towers) if game else set()
        found = [*self._idle_in_waves(), *self._idle_in_towers(barred)]
        if game and game.random_map:
            found.append((["path", "blocked"], Idle("a random level draws its own")))
        return {key: why for keys, why in found for key in keys}

    def _idle_in_waves(self) -> Iterator[tuple[list[str], Idle]]:
        numbers = range(1, self.wave_count + 1)
        groups = [group for number in numbers for group in self.lineup(number)]
        entering = {group.enemy for group in groups}
        present = {kind for name in entering for kind in family(self.enemies, name)}
        timed = {group.enemy for group in groups if group.gap is None}
        is_written = all(map(self.waves.get, numbers))
        written = Idle("every wave is written out; change one, as in waves.1.0.count")
        if is_written:
            yield ["wave_size", "wave_size_per_wave"], written
        if all(number in self.wave_bonuses for number in numbers):
            reason = "every wave has its own bonus; change one, as in waves.1.bonus"
            yield ["wave_bonus", "wave_bonus_per_wave"], Idle(reason)
        if self.wave_count == 1:
            yield ["hp_growth"], Idle("there is only one wave", "wave_count")
        for name, enemy in self.enemies.items():
            at = f"enemies.{key_part(name)}."
            if name not in present:
                keys = [at + key for key in EnemyRules.model_fields if key not in _FORMULA_KEYS]
                yield keys, Idle(f"no wave has a {name}", at + "every")
            elif name not in timed:
                reason = f"no group leaves its gap to the {name}; change a group's, as in "
                yield [at + "gap"], Idle(reason + "waves.1.0.gap")
            if is_written:
                yield [at + key for key in _FORMULA_KEYS], written
            elif not enemy.every:
                yield [at + "first_wave"], Idle(f"{at}every is 0", at + "every")
            if not enemy.heals:
                yield [at + "heal_range"], Idle(f"{at}heals is 0", at + "heals")
            if not enemy.splits_into:
                yield [at + "split_count"], Idle(f"{at}splits_into is not set", at + "splits_into")

    def _idle_in_towers(self, barred: set[str]) -> Iterator[tuple[list[str], Idle]]:
        formula = ["upgrade_cost", "upgrade_damage", "upgrade_range", "upgrade_rate"]
        if all(tower.upgrades is not None for tower in self.towers.values()):
            yield ["max_level", *formula], Idle("every tower has its own upgrades")
        elif self.max_level == 1:
            yield formula, Idle("max_level is 1", "max_level")
        elif "upgrade" in barred:
            yield formula, Idle("upgrading is barred")
        if not self.selling:
            yield ["sell_refund"], Idle("selling is false", "selling")
        elif "sell" in barred:
            yield ["sell_refund"], Idle("selling is barred")
        levels = {name: self.levels(name) for name in self.towers}
        if not any(level.slow for own in levels.values() for level in own):
            yield ["slow_factor"], Idle("no tower slows")
        branches = {name for tower in self.towers.values() for name in tower.branches}
        for name, tower in self.towers.items():
            at = f"towers.{key_part(name)}."
            for switch, keys in _TOWER_SWITCHES.items():
                if not any(getattr(level, switch) for level in levels[name]):
                    yield [at + key for key in keys], Idle(f"{at}{switch} is 0", at + switch)
            keys = [at + key for key in TowerRules.model_fields if key != "buildable"]
            if not (tower.buildable or name in branches):
                yield keys, Idle(f"the {name} is not buildable, nor a branch", at + "buildable")
            elif f"build {as_typed(name)}" in barred:
                yield keys, Idle(f"the {name} is barred")

    def observed_colours(self, table: str) -> dict[str, str]:
        """In pixel observations. Those of the -v0 ids have no spare colours without a trait."""
        colours = {name: kind.colour for name, kind in getattr(self, table).items()}
        if self.has_traits:
            return colours
        return {name: as_declared(own, _PLAIN_COLOURS[table]) for name, own in colours.items()}

    @property
    def has_traits(self) -> bool:
        """Whether any tower or enemy does what the tutorial's cannot. Agents then see more."""
        kinds = [*self.enemies.values(), *(at for name in self.towers for at in self.levels(name))]
        return any(any(kind.traits().values()) for kind in kinds)  # type: ignore[attr-defined]

    @property
    def top_level(self) -> int:
        """The highest that any tower reaches."""
        own = (tower.upgrades for tower in self.towers.values())
        return max(self.max_level if each is None else len(each) + 1 for each in own)

    def levels(self, name: str) -> list[TowerRules]:
        """A tower at each of its levels. Each has the price of reaching it as its `cost`."""
        levels = [tower := self.towers[name]]
        for upgrade in tower.upgrades or ():
            levels.append(levels[-1].model_copy(update=upgrade))
        for count in range(1, self.max_level if tower.upgrades is None else 1):
            growing = "damage", "poison", "boost_damage", "boost_rate"
            gains = {key: getattr(tower, key) * self.upgrade_damage**count for key in growing}
            gains["cost"] = round_price(tower.cost * self.upgrade_cost * count)
            gains["range"] = tower.range + self.upgrade_range * count
            gains["rate"] = tower.rate * (1 + self.upgrade_rate * count)
            levels.append(tower.model_copy(update=gains))
        return levels

    def groups(self, number: int) -> list[Group]:
        """A wave as it is written, or as the formula makes it, without the boss."""
        if written := self.waves.get(number):
            self._check_size(number, f"waves.{number}", sum(group.count for group in written))
            return list(written)
        size = self.wave_size + number * self.wave_size_per_wave
        key = "wave_size" if 2 * self.wave_size >= size else "wave_size_per_wave"
        self._check_size(number, key, size)
        return [_group(name, len(list(run))) for name, run in groupby(self._formula(number, size))]

    def lineup(self, number: int) -> list[Group]:
        """All that enters in a wave, the boss too."""
        boss = [Group(enemy=self.boss, boss=True)] if self.adds_boss(number) else []
        return self.groups(number) + boss

    def wave(self, number: int) -> list[tuple[str, float]]:
        """Each enemy that enters, with its gap in seconds."""
        return [(g.enemy, self.gap(g)) for g in self.lineup(number) for _ in range(g.count)]

    def gap(self, group: Group) -> float:
        return self.enemies[group.enemy].gap if group.gap is None else group.gap

    def hp_factor(self, number: int, group: Group) -> float:
        return self.wave_hp_factors.get(number, 1.0) * group.hp_factor

    def growth(self, number: int) -> float:
        return float(self.hp_growth ** (number - 1))

    def bonus(self, number: int) -> int:
        return self.wave_bonuses.get(number, self.wave_bonus + number * self.wave_bonus_per_wave)

    def census(self, number: int) -> Counter[str]:
        """How many of each kind a wave holds, with all that they split into."""
        entering: Counter[str] = Counter()
        for group in self.lineup(number):
            entering[group.enemy] += group.count
        members: Counter[str] = Counter()
        for name, count in entering.items():
            members.update({kind: n * count for kind, n in family(self.enemies, name).items()})
        return members

    def adds_boss(self, number: int) -> bool:
        is_listed = any(group.boss for group in self.waves.get(number, ()))
        return bool(self.boss) and number == self.wave_count and not is_listed

    def _check_size(self, number: int, key: str, size: int) -> None:
        if not 1 <= (size := size + self.adds_boss(number)) <= MAX_WAVE_SIZE:
            reason = f"wave {number} has {size} enemies; allowed: 1 to {MAX_WAVE_SIZE}"
            raise SettingError(key, reason)

    def _formula(self, number: int, size: int) -> Iterator[str]:
        kinds: dict[int, list[str]] = {}  # by their `every`, the rarest first
        for name, enemy in sorted(self.enemies.items(), key=lambda item: -item[1].every):
            if enemy.every and number >= enemy.first_wave:
                kinds.setdefault(enemy.every, []).append(name)
        if size and 1 not in kinds:
            reason = f"the formula has no enemy for wave {number}; give one `every = 1`"
            raise SettingError("enemies", reason)
        for place in range(1, size + 1):
            every = next(every for every in kinds if place % every == 0)
            yield kinds[every][(place // every - 1) % len(kinds[every])]


@lru_cache(maxsize=1024)
def _group(enemy: str, count: int) -> Group:
    """The lab makes thousands of games, and the formula's groups are few."""
    return Group(enemy=enemy, count=count)


def _declared(key: str, name: str, noun: str, kinds: Mapping[str, Any]) -> str:
    for declared in [name] if name in kinds else kinds:
        if as_typed(declared) == as_typed(name):
            return declared
    raise SettingError(key, f"no {noun} is named {name!r}; {suggest(name, kinds)}")
