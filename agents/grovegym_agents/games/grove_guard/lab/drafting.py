"""Drafts a Grove Guard level: a map, and waves that bring in one kind of enemy at a time.

A rules file goes on top of a level. So the draft changes only what such a file seldom sets, and
plays the same with the user's rules as without them.
"""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

import tomlkit

from grovegym.errors import InputError
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.rules import GroveGuardRules
from grovegym.games.grove_guard.rules.kinds import family
from grovegym.games.grove_guard.rules.values import MAX_WAVE_SIZE, MAX_WAVE_TOTAL
from grovegym.rulebook import RULES_FORMAT
from grovegym_agents.balance.tools.tuned_rules import changes_from
from grovegym_agents.games.grove_guard.lab import boards

HEALTH_RANGE = 12  # the last wave's health is multiplied, or divided, by up to this
BREATHER = 0.75  # of its usual size, for the wave after the middle
MOST_KINDS = 16  # of enemy, in one level
MOST_GROWTH = 1.6  # of a wave's head count over the rules' own, where its enemies are weak


def draft(game: GroveGuard, seed: int, hardness: float, enemies: Sequence[str]) -> str:
    if not enemies:
        raise InputError("waves need enemies, so allow at least one")
    rules, random = game.rules, Random(seed)
    size, count = (rules.width, rules.height), len(rules.routes)
    paths, rocks = (boards.maze if rules.maze else boards.roads)(random, *size, count)
    values = changes_from(game.rulebook.load(None), rules)
    values |= {"width": rules.width, "height": rules.height}
    values |= {"path": paths[0]} if count == 1 else {"paths": paths}
    values["blocked"] = rocks
    values.pop("paths" if count == 1 else "path", None)
    if rules.plots:
        values["plots"] = boards.plots(random, *size, (paths, rocks), len(rules.plots), rules.maze)
    values.pop("waves", None)
    values.pop("wave_hp_factors", None)

    last = HEALTH_RANGE ** (2 * hardness - 1)
    opening = min(last, 1) ** 0.5  # the first wave is never the one that is made harder
    waves, factors = tomlkit.table(), tomlkit.table()
    for number, (theme, groups) in enumerate(_waves(random, rules, enemies), 1):
        written = tomlkit.array()
        for group in groups:
            written.append(table := tomlkit.inline_table())
            table.update(group)
        waves[str(number)] = written.comment(theme)
        factor = opening * (last / opening) ** (number / rules.wave_count)
        factors[str(number)] = rules.wave_hp_factors.get(number, float(f"{factor:.3g}"))
    document = {"format": RULES_FORMAT, **values, "waves": waves, "wave_hp_factors": factors}
    return "# Made by `grovegym generate`. It holds the rules that it was made under.\n" + (
        tomlkit.dumps(document)
    )


def _waves(
    random: Random, rules: GroveGuardRules, enemies: Sequence[str]
) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Each wave's theme and groups, with about the health of the rules' own. Written ones stay."""

    def health(name: str) -> float:
        return sum(rules.enemies[kind].hp * n for kind, n in family(rules.enemies, name).items())

    def group(name: str, share: float, **more: float) -> dict[str, Any]:
        most = min(MAX_WAVE_SIZE - 1, MAX_WAVE_TOTAL // 2 // family(rules.enemies, name).total())
        count = min(share * budget / health(name), share * heads * MOST_GROWTH, share * most)
        return {"enemy": name, "count": max(round(count), 1), **more}

    def packed(name: str) -> float:
        return round(0.6 * rules.enemies[name].gap, 2)

    def apart(path: int) -> dict[str, int]:
        """With several paths, two packs come down two of them at once."""
        return {"path": path, "at": 0} if len(rules.routes) > 1 else {}

    if len(enemies) > max(MOST_KINDS, rules.wave_count):  # so each level has a different few
        earliest = min(enemies, key=lambda name: (rules.enemies[name].first_wave, health(name)))
        enemies = list(dict.fromkeys([earliest, *random.sample(enemies, rules.wave_count // 2)]))
    unseen = sorted(enemies, key=lambda name: (rules.enemies[name].first_wave, health(name)))
    seen: list[str] = []
    themes: list[str] = []
    for number in range(1, rules.wave_count + 1):
        own = rules.groups(number)
        heads = sum(each.count for each in own)
        budget = sum(health(each.enemy) * each.count for each in own)
        is_due = unseen and (
            not seen
            or len(unseen) > rules.wave_count - number
            or (number >= rules.enemies[unseen[0]].first_wave and health(unseen[0]) < budget / 2)
        )
        if rules.waves.get(number):
            yield "from your rules", [each.portable() for each in own]
            continue
        if is_due:
            seen.append(new := unseen.pop(0))
            escort = [group(seen[0], 0.5)] if len(seen) > 1 else []
            yield "a new enemy", [*escort, group(new, 0.5, delay=2) if escort else group(new, 1)]
            continue
        fastest = max(seen, key=lambda name: rules.enemies[name].speed)
        toughest, (one, other) = max(seen, key=health), (random.sample(seen, len(seen)) * 2)[:2]
        themes = themes or random.sample(["a rush", "heavies first", "two packs", "an escort"], 4)
        if number == rules.wave_count:
            kinds = sorted(seen, key=health, reverse=True)[:4]
            yield "the finale", [group(name, 1 / len(kinds)) for name in kinds]
        elif number == rules.wave_count // 2 + 1:
            yield "a breather", [group(seen[0], BREATHER)]
        elif (theme := themes.pop() if len(seen) > 1 else "two packs") == "a rush":
            yield theme, [group(seen[0], 0.4), group(fastest, 0.6, gap=packed(fastest), delay=2)]
        elif theme == "heavies first":
            yield theme, [group(toughest, 0.55), group(fastest, 0.45, delay=3)]
        elif theme == "two packs":
            first = group(one, 0.5, gap=packed(one), **apart(1))
            later = apart(number % max(len(rules.routes) - 1, 1) + 2) or {"delay": 4}
            yield theme, [first, group(other, 0.5, gap=packed(other), **later)]
        else:
            yield theme, [group(seen[0], 0.3), group(toughest, 0.4), group(seen[0], 0.3)]
