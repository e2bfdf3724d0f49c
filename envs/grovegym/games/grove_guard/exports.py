"""Grove Guard's rules for other code: JSON, a sheet of waves, and the tutorial's JavaScript."""

from collections.abc import Iterator
from itertools import groupby

from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.rules import GroveGuardRules
from grovegym.games.grove_guard.rules.kinds import capitalised, tower_words
from grovegym.games.grove_guard.rules.wave_edits import spelt_out
from grovegym.games.grove_guard.rules.wave_table import write_waves
from grovegym.games.grove_guard.simulation.tables import ticks_for
from grovegym.rules_text import Ignored, changed_rules, comment, constants, literal, rules_as_json
from grovegym.rules_text import script as whole_script

SHOP_BUTTONS = 3
BRUTE_GAP, OTHER_GAP = 1.3, 0.75  # seconds; the tutorial goes by the name "brute"

# By the key that turns each on, with the keys that only matter then.
_TOWER_MECHANICS = {
    "target": "The tower picks another enemy than the first.",
    "poison": "A hit goes on hurting, by this much a second for poison_time seconds.",
    "chain": "A hit jumps to this many more enemies, within chain_range, weaker by chain_falloff.",
    "hits_air": "The tower cannot hit flying enemies.",
    "hits_ground": "The tower cannot hit walking enemies.",
    "ignores_armour": "Its hits pass through armour.",
    "boost_damage": "Towers in its range do this share more damage.",
    "boost_rate": "Towers in its range fire this share faster.",
    "upgrades": "The tower has its own levels, each with its cost and gains.",
    "branches": "At its top level the tower can become one of these.",
    "buildable": "The tower cannot be built on grass.",
}
_ENEMY_MECHANICS = {
    "armour": "This much is taken off each hit.",
    "flying": "The enemy flies straight from the entrance to the exit.",
    "regeneration": "The enemy regains this share of its full health a second.",
    "heals": "The enemy gives this much health a second to others within heal_range.",
    "splits_into": "When the enemy dies, split_count of these take its place.",
    "immune_to_slow": "Hits never slow the enemy.",
    "immune_to_poison": "Hits never poison the enemy.",
}


def as_json(game: GroveGuard) -> str:
    return rules_as_json(spelt_out(game.rules))


def as_csv(game: GroveGuard) -> str:
    return write_waves(game.rules)


def script(game: GroveGuard) -> str:
    rules = game.rules
    code = [
        constants(COLS=rules.width, ROWS=rules.height),
        constants(PATH=rules.path),
        constants(
            START_GOLD=rules.start_gold,
            START_LIVES=rules.start_lives,
            WAVES=rules.wave_count,
            MAX_LEVEL=rules.max_level,
        ),
        *_towers(rules),
        *_enemies(rules),
        *_waves(rules),
    ]
    where = 'In the tutorial\'s page, they replace all from "Settings" down to hpScale.'
    ignored = [*_ignored_rules(game), *_ignored_in_kinds(rules), *_ignored_in_waves(rules)]
    return whole_script(game, where, code, ignored)


def _towers(rules: GroveGuardRules) -> Iterator[str]:
    if len(rules.towers) > SHOP_BUTTONS:
        yield from comment("The shop shows the first three. Add buttons for the rest in resize().")
    yield "const TOWERS = ["
    for name, tower in rules.towers.items():
        numbers = tower.model_dump(include={"cost", "range", "rate", "damage", "splash", "slow"})
        used = {key: n for key, n in numbers.items() if n or key not in ("splash", "slow")}
        labels = {"name": capitalised(name), "info": tower_words(tower)}
        yield f"  {literal(labels | used | {'color': tower.colour})},"
    yield "];"


def _enemies(rules: GroveGuardRules) -> Iterator[str]:
    yield "const ENEMIES = {"
    for name, enemy in rules.enemies.items():
        numbers = enemy.model_dump(include={"hp", "speed", "reward", "lives"})
        is_word = name.isascii() and name.isalpha()
        key = name if is_word else f"[{literal(name)}]"
        yield f"  {key}: {literal(numbers | {'size': enemy.radius, 'color': enemy.colour})},"
    yield "};"


def _waves(rules: GroveGuardRules) -> Iterator[str]:
    numbers = range(1, rules.wave_count + 1)
    yield "function waveList(n) {"
    yield "  return ["
    for number in numbers:
        runs = groupby(name for name, _ in rules.wave(number))
        yield f"    {literal([[name, len(list(run))] for name, run in runs])},"
    yield "  ][n - 1].flatMap(([kind, count]) => Array(count).fill(kind));"
    yield "}"
    factors = [rules.hp_factor(number, rules.lineup(number)[0]) for number in numbers]
    table = f" * {literal(factors)}[n - 1]" if set(factors) != {1} else ""
    yield f"const hpScale = (n) => Math.pow({literal(rules.hp_growth)}, n - 1){table};"


def _ignored_rules(game: GroveGuard) -> Iterator[Ignored]:
    rules, keys = game.rules, ["maze", "wave_bonus", "wave_bonus_per_wave", "shot_speed"]
    keys += ["upgrade_cost", "upgrade_damage", "upgrade_range", "upgrade_rate"] * (
        rules.max_level > 1
    )
    keys += ["slow_factor"] * any(tower.slow for tower in rules.towers.values())
    keys += ["selling", "targeting", *["sell_refund"] * rules.selling]
    yield from changed_rules(game, keys)
    if game.random_map:
        yield "level = random", "Each game has its own path and rocks."
    elif rules.blocked:
        yield "blocked", "Nothing can be built on these rocks."


def _ignored_in_kinds(rules: GroveGuardRules) -> Iterator[Ignored]:
    slows = {tower.slow for tower in rules.towers.values() if not tower.splash} - {0}
    for name, tower in rules.towers.items():
        for key, sentence in _TOWER_MECHANICS.items():
            if getattr(tower, key) != type(tower).model_fields[key].default:
                yield f"towers.{name}.{key}", sentence
        if tower.slow and tower.splash:
            yield (
                f"towers.{name}.slow",
                "A blast slows all that it hits. The tutorial's slows none.",
            )
        elif tower.slow and len(slows) > 1:
            yield f"towers.{name}.slow", "A short slow never cuts a longer one, as it does there."
    playing = {name for number in range(rules.wave_count) for name in rules.census(number + 1)}
    for name, enemy in rules.enemies.items():
        for key, sentence in _ENEMY_MECHANICS.items() if name in playing else ():
            if getattr(enemy, key):
                yield f"enemies.{name}.{key}", sentence


def _ignored_in_waves(rules: GroveGuardRules) -> Iterator[Ignored]:
    gaps: dict[str, None] = {}
    for number in range(1, rules.wave_count + 1):
        lineup = rules.lineup(number)
        for place, group in enumerate(lineup):
            key, fixed = (
                f"waves.{number}.{place}",
                BRUTE_GAP if group.enemy == "brute" else OTHER_GAP,
            )
            is_followed = group.count > 1 or place < len(lineup) - 1
            if is_followed and ticks_for(rules.gap(group)) != ticks_for(fixed):
                gaps[f"enemies.{group.enemy}.gap" if group.gap is None else f"{key}.gap"] = None
            if group.delay:
                yield f"{key}.delay", "The group waits this many seconds more before it enters."
            if group.hp_factor != lineup[0].hp_factor:
                yield f"{key}.hp_factor", "The group's health differs from the rest of its wave's."
        if rules.bonus(number) != rules.wave_bonus + number * rules.wave_bonus_per_wave:
            yield (
                f"wave_bonuses.{number}",
                "Clearing the wave pays this, and not the formula's bonus.",
            )
    sentence = (
        f"Seconds between enemies. The tutorial has {BRUTE_GAP} after a brute, or {OTHER_GAP}."
    )
    yield from ((key, sentence) for key in gaps)
