"""Which rules can have no effect, and why."""

from collections.abc import Iterator
from typing import Any

from grovegym.games.grove_guard.rules.content import Content
from grovegym.games.grove_guard.rules.kinds import EnemyRules, TowerRules
from grovegym.games.grove_guard.rules.values import as_typed
from grovegym.rulebook import key_part
from grovegym.settings import Idle

_FORMULA_KEYS = ("every", "first_wave")  # of an enemy
# A tower's mechanics, each with the keys that count only while it is on.
_TOWER_SWITCHES = {
    "poison": ["poison_time"],
    "chain": ["chain_range", "chain_falloff"],
    "slow": ["slow_factor"],
}


def idle_rules(rules: Content, game: Any) -> dict[str, Idle]:
    barred = game.options.barred_openings(rules.towers) if game else set()
    found = [*_in_waves(rules), *_in_towers(rules, barred)]
    if game and game.random_map:
        found.append((["path", "blocked"], Idle("a random level draws its own")))
    return {key: why for keys, why in found for key in keys}


def _in_waves(rules: Content) -> Iterator[tuple[list[str], Idle]]:
    numbers = range(1, rules.wave_count + 1)
    groups = [group for number in numbers for group in rules.lineup(number)]
    present, dealt = rules.shown_enemies, rules.damage_types
    timed = {group.enemy for group in groups if group.gap is None}
    is_written = all(map(rules.waves.get, numbers))
    written = Idle("every wave is written out; change one, as in waves.1.0.count")
    if is_written:
        yield ["wave_size", "wave_size_per_wave"], written
    if all(number in rules.wave_bonuses for number in numbers):
        reason = "every wave has its own bonus; change one, as in waves.1.bonus"
        yield ["wave_bonus", "wave_bonus_per_wave"], Idle(reason)
    if rules.wave_count == 1:
        yield ["hp_growth"], Idle("there is only one wave", "wave_count")
    for name, enemy in rules.enemies.items():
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
        for word in enemy.damage_taken.keys() - dealt:
            yield (
                [f"{at}damage_taken.{key_part(word)}"],
                Idle(f"no tower deals {word} damage", is_about_one_kind=True),
            )
        if not enemy.heals:
            yield [at + "heal_range"], _switched_off(at + "heals", "is 0")
        if not enemy.splits_into:
            yield [at + "split_count"], _switched_off(at + "splits_into", "is not set")


def _in_towers(rules: Content, barred: set[str]) -> Iterator[tuple[list[str], Idle]]:
    formula = ["upgrade_cost", "upgrade_damage", "upgrade_range", "upgrade_rate"]
    if all(tower.upgrades is not None for tower in rules.towers.values()):
        yield ["max_level", *formula], Idle("every tower has its own upgrades")
    elif rules.max_level == 1:
        yield formula, Idle("max_level is 1", "max_level")
    elif "upgrade" in barred:
        yield formula, Idle("upgrading is barred")
    if not rules.selling:
        yield ["sell_refund"], Idle("selling is false", "selling")
    elif "sell" in barred:
        yield ["sell_refund"], Idle("selling is barred")
    levels = {name: rules.levels(name) for name in rules.towers}
    slowing = [level for own in levels.values() for level in own if level.slow]
    if not slowing:
        yield ["slow_factor"], Idle("no tower slows")
    elif all(level.slow_factor for level in slowing):
        yield ["slow_factor"], Idle("every tower that slows has its own")
    shown = rules.shown_towers
    for name in rules.towers:
        at = f"towers.{key_part(name)}."
        for switch, keys in _TOWER_SWITCHES.items():
            if not any(getattr(level, switch) for level in levels[name]):
                yield [at + key for key in keys], _switched_off(at + switch, "is 0")
        keys = [at + key for key in TowerRules.model_fields if key != "buildable"]
        if name not in shown:
            yield keys, Idle(f"the {name} is not buildable, nor a branch", at + "buildable")
        elif f"build {as_typed(name)}" in barred:
            yield keys, Idle(f"the {name} is barred")


def _switched_off(switch: str, state: str) -> Idle:
    return Idle(f"{switch} {state}", switch, is_about_one_kind=True)
