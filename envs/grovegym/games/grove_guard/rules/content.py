"""What the keys come to: each tower's levels, each wave's enemies, and the kinds in play."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import cycle, groupby
from typing import Any, NamedTuple

from grovegym.games.grove_guard.rules.keys import Group, RuleKeys
from grovegym.games.grove_guard.rules.kinds import COMMON_TRAITS, EnemyRules, TowerRules, family
from grovegym.games.grove_guard.rules.values import (
    MAX_WAVE_SIZE,
    TUTORIAL_KINDS,
    Cells,
    round_price,
    ticks_for,
)
from grovegym.games.grove_guard.state import TICKS_PER_SECOND
from grovegym.settings import SettingError

_ticks_for = lru_cache(maxsize=1024)(ticks_for)


class Entry(NamedTuple):
    """One enemy's coming."""

    tick: int  # from the wave's start
    group: Group
    route: int  # an index into `routes`


class Content(RuleKeys):
    @property
    def routes(self) -> tuple[Cells, ...]:
        """Its paths, whether it has one or several."""
        return self.paths or (self.path,)

    @property
    def shown_towers(self) -> list[str]:
        """Those that can be built, or reached by a branch. The others keep their actions."""
        found = [name for name, tower in self.towers.items() if tower.buildable]
        for name in found:
            found += set(self.towers[name].branches) - set(found)
        return [name for name in self.towers if name in found]

    @property
    def shown_enemies(self) -> list[str]:
        """Those that some wave holds. The others keep their features."""
        entering = {group.enemy for n in range(self.wave_count) for group in self.lineup(n + 1)}
        present = {kind for name in entering for kind in family(self.enemies, name)}
        return [name for name in self.enemies if name in present]

    @property
    def has_tutorial_kinds(self) -> bool:
        has_its_towers = self.shown_towers == TUTORIAL_KINDS["towers"]
        return has_its_towers and set(self.shown_enemies) <= set(TUTORIAL_KINDS["enemies"])

    @property
    def has_traits(self) -> bool:
        """Whether any tower or enemy has one of COMMON_TRAITS."""
        return not COMMON_TRAITS.isdisjoint(self.used_traits())

    def used_traits(self) -> set[str]:
        kinds: list[TowerRules | EnemyRules] = [*self.enemies.values(), *self.all_levels()]
        return {trait for kind in kinds for trait, amount in kind.traits().items() if amount}

    @property
    def damage_types(self) -> list[str]:
        """Those that some tower deals."""
        own = {tower.damage_type for tower in self.towers.values()}
        upgrades = (each for tower in self.towers.values() for each in tower.upgrades or ())
        return sorted(own.union(each.get("damage_type", "") for each in upgrades) - {""})

    def slow_factor_of(self, tower: TowerRules) -> float:
        return self.slow_factor if tower.slow_factor is None else tower.slow_factor

    def all_levels(self) -> Iterator[TowerRules]:
        return (level for name in self.towers for level in self.levels(name))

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
        return list(self._formula(number, size))

    def lineup(self, number: int) -> list[Group]:
        """All that enters in a wave, the boss too."""
        groups = self.groups(number)
        if not self.adds_boss(number):
            return groups
        ends = [ticks.stop for ticks in self._timetable(groups)]
        is_overtaken = ends and ends[-1] < max(ends)  # the boss waits for every group
        at = max(ends) / TICKS_PER_SECOND if is_overtaken else None
        return [*groups, Group(enemy=self.boss, boss=True, at=at)]

    def entries(self, number: int) -> list[Entry]:
        """In order. Enemies that are given no path take the paths in turn, as they are listed."""
        lineup, turns = self.lineup(number), cycle(range(len(self.routes)))
        listed = (
            Entry(tick, group, group.path - 1 if group.path else next(turns))
            for group, ticks in zip(lineup, self._timetable(lineup), strict=True)
            for tick in ticks
        )
        return sorted(listed, key=lambda entry: entry.tick)

    def overlap(self, number: int) -> float:
        """From -1 to 1: how much sooner `at` makes a wave's enemies enter, on average."""
        if all(group.at is None for group in self.waves.get(number, ())):
            return 0.0
        lineup = self.lineup(number)
        in_a_row = [group.model_copy(update={"at": None}) for group in lineup]
        timed, plain = (sum(map(sum, self._timetable(each))) for each in (lineup, in_a_row))
        return (plain - timed) / max(plain + timed, 1)

    def _timetable(self, groups: list[Group]) -> Iterator[range]:
        """The ticks at which each group's enemies enter. Two in a row never share one."""
        free, earliest = 0, 0
        for group in groups:
            if group.at is not None:
                free, earliest = round(group.at * TICKS_PER_SECOND), 0
            first = max(free + round(group.delay * TICKS_PER_SECOND), earliest)
            gap = _ticks_for(self.gap(group))
            ticks = range(first, first + group.count * max(gap, 1), max(gap, 1))
            free, earliest = ticks[-1] + gap, ticks[-1] + 1
            yield ticks

    def wave(self, number: int) -> list[tuple[str, float]]:
        """Each enemy that enters, with its gap in seconds."""
        return [(entry.group.enemy, self.gap(entry.group)) for entry in self.entries(number)]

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

    def _formula(self, number: int, size: int) -> tuple[Group, ...]:
        kinds: dict[int, list[str]] = {}  # by their `every`, the rarest first
        for name, enemy in sorted(self.enemies.items(), key=lambda item: -item[1].every):
            if enemy.every and number >= enemy.first_wave:
                kinds.setdefault(enemy.every, []).append(name)
        if size and 1 not in kinds and self.waves:
            reason = (
                f"wave {number} of {self.wave_count} is not written; write it, lower wave_count, "
                "or let the formula fill it by giving an enemy `every = 1`"
            )
            raise SettingError("waves", reason)
        if size and 1 not in kinds:
            reason = f"the formula has no enemy for wave {number}; give one `every = 1`"
            raise SettingError("enemies", reason)
        return _taking_turns(size, *((every, *names) for every, names in kinds.items()))


@lru_cache(maxsize=1024)
def _taking_turns(size: int, *kinds: tuple[Any, ...]) -> tuple[Group, ...]:
    """Each of `kinds` is an `every`, and the names that have it. The lab asks this often."""
    chosen = []
    for place in range(1, size + 1):
        every, *names = next(each for each in kinds if place % each[0] == 0)
        chosen.append(names[(place // every - 1) % len(names)])
    return tuple(Group(enemy=name, count=len(list(run))) for name, run in groupby(chosen))
