"""Grove Guard's rules for other code: JSON, a sheet of waves, and the tutorial's JavaScript."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from grovegym.games.grove_guard.drawing.palette import on_screen
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.rules import GroveGuardRules
from grovegym.games.grove_guard.rules.kinds import TowerRules, capitalised, tower_words
from grovegym.games.grove_guard.rules.wave_edits import spelt_out
from grovegym.games.grove_guard.rules.wave_table import write_waves
from grovegym.games.grove_guard.simulation.tables import ticks_for
from grovegym.rules_text import (
    Ignored,
    changed_rules,
    constants,
    literal,
    object_key,
    rules_as_json,
)
from grovegym.rules_text import script as whole_script
from grovegym.settings import Settings

SHOP_BUTTONS = 3
BRUTE_GAP, OTHER_GAP = 1.3, 0.75  # seconds; the tutorial goes by the name "brute"

# The tutorial has three buttons and three keys. This runs before its code, and wraps its `resize`.
_SHOP = """\
// A button for each tower, and the keys 1 to 9.
const layOutMap = resize;
resize = () => {
  layOutMap();
  const { x, y } = buttons[0], end = buttons[buttons.length - 1], isWide = end.x === x, gap = 6;
  const width = end.x + end.w - x, height = H - y - 8, count = TOWERS.length;
  const columns = Math.min(count, Math.max(1, Math.round(Math.sqrt((count * width) / height / 2.5))));
  const rows = Math.ceil(count / columns), w = (width + gap) / columns - gap;
  const h = Math.min(76, (height + gap) / (rows + (isWide ? 2 : 1)) - gap);
  const place = (id, column, row, w) => ({ id, x: x + column, y: y + row * (h + gap), w, h });
  buttons = TOWERS.map((_, n) => place(n, (n % columns) * (w + gap), Math.floor(n / columns), w));
  if (isWide) buttons.push(place("wave", 0, rows, width), place("speed", 0, rows + 1, width));
  else buttons.push(place("wave", 0, rows, 0.65 * width - gap), place("speed", 0.65 * width, rows, 0.35 * width));
};
window.addEventListener("keydown", (event) => {
  const digit = /^Digit([1-9])$/.exec(event.code);
  if (!digit) return;
  event.stopImmediatePropagation();
  if (state === "playing" && digit[1] <= TOWERS.length) selected = digit[1] - 1;
});"""  # noqa: E501

# By the key that turns each on.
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
    "buildable": "Only a branch leads to the tower, so it is in BRANCHES and not in the shop.",
    "damage_type": "Enemies take more or less of this kind of damage, by their damage_taken.",
    "stun": "A hit stops an enemy for this many seconds.",
    "min_range": "The tower cannot aim nearer than this.",
    "slow_factor": "An enemy that this tower slows keeps this share of its speed.",
}
_ENEMY_MECHANICS = {
    "armour": "This much is taken off each hit.",
    "flying": "The enemy flies straight from the entrance to the exit.",
    "regeneration": "The enemy regains this share of its full health a second.",
    "heals": "The enemy gives this much health a second to others within heal_range.",
    "splits_into": "When the enemy dies, split_count of these take its place.",
    "immune_to_slow": "Hits never slow the enemy.",
    "immune_to_poison": "Hits never poison the enemy.",
    "immune_to_stun": "Hits never stun the enemy.",
    "damage_taken": "Each damage_type is multiplied by its factor here.",
}
_GOES_WITH = {
    "poison": ["poison_time"],
    "chain": ["chain_range", "chain_falloff"],
    "heals": ["heal_range"],
    "splits_into": ["split_count"],
}
_MAP_RULES = {
    "blocked": "Nothing can be built on these rocks.",
    "paths": "Enemies take these paths in turn. PATH is only the first.",
    "plots": "Towers can be built only on these cells.",
}


def as_json(game: GroveGuard) -> str:
    return rules_as_json(spelt_out(game.rules))


def as_csv(game: GroveGuard) -> str:
    return write_waves(game.rules)


def script(game: GroveGuard) -> str:
    rules = game.rules
    code = [
        constants(COLS=rules.width, ROWS=rules.height),
        constants(PATH=rules.routes[0]),
        constants(
            START_GOLD=rules.start_gold,
            START_LIVES=rules.start_lives,
            WAVES=rules.wave_count,
            MAX_LEVEL=rules.max_level,
        ),
        *_towers(rules),
        *_enemies(rules),
        *_waves(rules),
        *_other_rules(game),
    ]
    where = 'In the tutorial\'s page, they replace all from "Settings" down to hpScale.'
    ignored = [*_ignored_rules(game), *_ignored_in_kinds(rules), *_ignored_in_waves(rules)]
    return whole_script(game, where, code, ignored)


def _towers(rules: GroveGuardRules) -> Iterator[str]:
    shown = {name: rules.towers[name] for name in rules.shown_towers}
    shop = [name for name, tower in shown.items() if tower.buildable]
    for table, names in ("TOWERS", shop), ("BRANCHES", [n for n in shown if n not in shop]):
        if names:
            yield f"const {table} = ["
            yield from (f"  {literal(_tower(name, shown[name]))}," for name in names)
            yield "];"
    if len(shop) != SHOP_BUTTONS:
        yield _SHOP


def _tower(name: str, tower: TowerRules) -> dict[str, Any]:
    info = tower_words(tower).rpartition(", ")[2]  # a button has room for one phrase
    labels = {"name": capitalised(name), "info": info}
    values = _set_values(tower, "colour", "buildable")
    if tower.branches:
        values["branches"] = list(map(capitalised, tower.branches))
    return labels | values | {"color": on_screen(tower.colour, "towers")}


def _enemies(rules: GroveGuardRules) -> Iterator[str]:
    yield "const ENEMIES = {"
    for name in rules.shown_enemies:
        enemy = rules.enemies[name]
        values = _set_values(enemy, "colour", "radius", "every", "first_wave")
        looks = {"size": enemy.radius, "color": on_screen(enemy.colour, "enemies")}
        yield f"  {object_key(name)}: {literal(values | looks)},"
    yield "};"


def _set_values(kind: Settings, *left_out: str) -> dict[str, Any]:
    """Those that are not defaults, each with the keys that go with it."""
    values = kind.model_dump(exclude=set(left_out), exclude_defaults=True)
    for switch, keys in _GOES_WITH.items():
        if switch in values:
            values |= {key: getattr(kind, key) for key in keys}
    return values


def _other_rules(game: GroveGuard) -> Iterator[str]:
    """The values that are in no other constant, if the tutorial's differ."""
    rules, tutorial = game.rules, game.rulebook.load(None)
    keys = [*_rules_in_force(rules), *([] if game.random_map else _MAP_RULES)]
    values = {key: at for key in keys if (at := getattr(rules, key)) != getattr(tutorial, key)}
    if any(_ignored_in_waves(rules)):
        values |= {key: spelt_out(rules)[key] for key in ("waves", "wave_bonuses")}
        values |= {"wave_hp_factors": rules.wave_hp_factors} if rules.wave_hp_factors else {}
    if not values:
        return
    yield "// For your own code: the tutorial's reads none of these."
    yield "const OTHER_RULES = {"
    for key, value in values.items():
        if key == "waves":
            yield "  waves: {"
            yield from (f"    {number}: {literal(groups)}," for number, groups in value.items())
            yield "  },"
        else:
            yield f"  {key}: {literal(value)},"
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
    table = f" * {factors}[n - 1]" if set(factors) != {1} else ""
    yield f"const hpScale = (n) => Math.pow({literal(rules.hp_growth)}, n - 1){table};"


def _rules_in_force(rules: GroveGuardRules) -> Iterator[str]:
    """The keys of those whose values are fixed in the tutorial's code."""
    yield from ("maze", "wave_bonus", "wave_bonus_per_wave", "shot_speed")
    if rules.max_level > 1:
        yield from ("upgrade_cost", "upgrade_damage", "upgrade_range", "upgrade_rate")
    if any(level.slow for name in rules.shown_towers for level in rules.levels(name)):
        yield "slow_factor"
    yield from ("selling", "targeting")
    if rules.selling:
        yield "sell_refund"


def _ignored_rules(game: GroveGuard) -> Iterator[Ignored]:
    yield from changed_rules(game, _rules_in_force(game.rules))
    if game.random_map:
        yield "level = random", "Each game has its own map."
    else:
        yield from (each for each in _MAP_RULES.items() if getattr(game.rules, each[0]))


def _ignored_in_kinds(rules: GroveGuardRules) -> Iterator[Ignored]:
    towers = {name: rules.towers[name] for name in rules.shown_towers}
    slows = {tower.slow for tower in towers.values() if not tower.splash} - {0}
    for name, tower in towers.items():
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
    for name in rules.shown_enemies:
        for key, sentence in _ENEMY_MECHANICS.items():
            if getattr(rules.enemies[name], key):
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
            if group.at is not None:
                yield f"{key}.at", "The group begins this many seconds after the wave's start."
            if group.path and rules.paths:
                yield f"{key}.path", "The group takes only this path."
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
