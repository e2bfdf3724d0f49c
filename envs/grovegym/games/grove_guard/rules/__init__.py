"""Grove Guard's rules as a whole: the checks between keys, and the form that is stored."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

from pydantic import (
    SerializerFunctionWrapHandler,
    ValidationInfo,
    model_serializer,
    model_validator,
)

from grovegym.errors import mistyped, suggest
from grovegym.games.grove_guard.rules.board_checks import check_board
from grovegym.games.grove_guard.rules.content import Content
from grovegym.games.grove_guard.rules.idle import idle_rules
from grovegym.games.grove_guard.rules.keys import Group
from grovegym.games.grove_guard.rules.kinds import family
from grovegym.games.grove_guard.rules.removals import NOUNS, removed_by, without_removed
from grovegym.games.grove_guard.rules.values import (
    MAX_WAVE_TOTAL,
    PLAIN_COLOURS,
    TUTORIAL_KINDS,
    as_declared,
    as_typed,
    path_keys,
)
from grovegym.settings import Idle, SettingError

__all__ = ["Group", "GroveGuardRules"]


class GroveGuardRules(Content):
    @model_validator(mode="before")
    @classmethod
    def _false_removes_a_kind(cls, values: Any, info: ValidationInfo) -> Any:
        return without_removed(values, info.context or {})

    @model_validator(mode="after")
    def _makes_sense(self, info: ValidationInfo) -> Self:
        context = info.context or {}
        is_random = context.get("random_map")  # and so has its own paths, plots and rocks
        if not is_random:
            board = self.width, self.height, self.path, self.blocked, self.maze
            check_board(*board, self.paths, self.plots)
        for table, example in ("towers", "archer"), ("enemies", "goblin"):
            if not getattr(self, table):
                raise SettingError(table, f"there are none; add one, as in [{table}.{example}]")
        rules = self._with_names_as_declared(context)
        if len(self.paths) == 1:
            rules = rules.model_copy(update=path_keys(self.paths))
        if rules.adds_boss(self.wave_count) and self._ends_as_a_sheet_says(context):
            rules = rules.model_copy(update={"boss": ""})
        rules._check_towers()
        rules._check_enemies(is_random)
        rules._check_waves()
        return rules

    def _check_towers(self) -> None:
        for name, tower in self.towers.items():
            levels = self.levels(name) if tower.min_range or tower.upgrades else ()
            for number, level in enumerate(levels, 1):
                if level.min_range >= level.range:
                    reason = f"should be less than its range, {level.range:g} at level {number}"
                    raise SettingError(f"towers.{name}.min_range", reason)

    def _check_enemies(self, is_random: object) -> None:
        loops = [n for n, route in enumerate(self.routes, 1) if route[:1] == route[-1:]]
        dealt = self.damage_types
        for name, enemy in self.enemies.items():
            family(self.enemies, name)
            if enemy.flying and loops and not is_random:
                path = f"path {loops[0]}" if self.paths else "the path"
                reason = f"{path} ends where it starts, so there is no way to fly"
                raise SettingError(f"enemies.{name}.flying", reason)
            for word in sorted(enemy.damage_taken.keys() - dealt):
                meant = mistyped(word, set(dealt) - enemy.damage_taken.keys())
                if meant and not word[-1].isdigit():  # numbered types are all alike
                    reason = f"no tower deals {word} damage; did you mean {meant!r}?"
                    raise SettingError(f"enemies.{name}.damage_taken.{word}", reason)

    def _check_waves(self) -> None:
        routes = len(self.routes)
        for number in range(1, self.wave_count + 1):
            for place, group in enumerate(self.waves.get(number, ())):
                if group.path and group.path > routes:
                    has = f"paths 1 to {routes}" if self.paths else "only one"
                    reason = f"there is no path {group.path}; the map has {has}"
                    raise SettingError(f"waves.{number}.{place}.path", reason)
            if (total := self.census(number).total()) > MAX_WAVE_TOTAL:
                raise SettingError(
                    f"waves.{number}",
                    f"its enemies split into {total:,} in all; the limit is {MAX_WAVE_TOTAL:,}",
                )

    def _ends_as_a_sheet_says(self, context: Mapping[str, Any]) -> bool:
        """A sheet lists all of a wave, so an earlier source's boss is not added to it."""
        groups, layers = self.waves.get(self.wave_count), context["layers"]
        since = layers[context["set_by"]("boss") + 1 :]
        is_listed = any(f"waves.{self.wave_count}" in layer.places for layer in since)
        return is_listed and bool(groups and all(group.boss for group in groups))

    def _with_names_as_declared(self, context: Mapping[str, Any]) -> Self:
        """A tower or enemy may be referred to in any letter case."""

        def declared(key: str, name: str, table: str = "enemies") -> str:
            kinds: Mapping[str, Any] = getattr(self, table)
            for own in [name] if name in kinds else kinds:
                if as_typed(own) == as_typed(name):
                    return own
            if source := removed_by(table, name, context):
                raise SettingError(key, f"the {NOUNS[table]} {name!r} is removed, by {source}")
            raise SettingError(key, f"no {NOUNS[table]} is named {name!r}; {suggest(name, kinds)}")

        def groups(number: int) -> Iterator[Group]:
            for place, group in enumerate(self.waves[number]):
                name = declared(f"waves.{number}.{place}.enemy", group.enemy)
                is_boss = group.boss and name == boss and number == self.wave_count
                yield group.model_copy(update={"enemy": name, "boss": is_boss})

        boss, towers, enemies = self.boss and declared("boss", self.boss), {}, {}
        for name, tower in self.towers.items():
            key = f"towers.{name}.branches"
            branches = tuple(declared(key, each, "towers") for each in tower.branches)
            if name in branches:
                raise SettingError(key, "a tower cannot be its own branch")
            towers[name] = tower.model_copy(update={"branches": branches})
        for name, kind in self.enemies.items():
            child = kind.splits_into and declared(f"enemies.{name}.splits_into", kind.splits_into)
            enemies[name] = kind.model_copy(update={"splits_into": child})
        waves = {number: tuple(groups(number)) for number in self.waves}
        return self.model_copy(
            update={"boss": boss, "towers": towers, "enemies": enemies, "waves": waves}
        )

    @model_serializer(mode="wrap")
    def _names_its_base(self, dump: SerializerFunctionWrapHandler) -> Any:
        """Read on top of the tutorial's rules, it would get the kinds back that it has removed."""
        return ({"preset": "empty"} if self._lacks_tutorial_kinds else {}) | dump(self)

    @property
    def _lacks_tutorial_kinds(self) -> bool:
        tables = TUTORIAL_KINDS.items()
        return any(list(getattr(self, table))[: len(names)] != names for table, names in tables)

    def portable(self) -> dict[str, Any]:
        data = super().portable()
        for table in PLAIN_COLOURS:
            for name, colour in self.observed_colours(table).items():
                data[table][name]["colour"] = colour
        return data

    def idle_rules(self, game: Any = None) -> dict[str, Idle]:
        return idle_rules(self, game)

    def observed_colours(self, table: str) -> dict[str, str]:
        """In pixel observations. Those of the -v0 ids have no spare colours for plain kinds."""
        colours = {name: kind.colour for name, kind in getattr(self, table).items()}
        if self._lacks_tutorial_kinds or self.damage_types or self.used_traits():
            return colours
        return {name: as_declared(own, PLAIN_COLOURS[table]) for name, own in colours.items()}
