"""Towers and enemies in a few words, for the shop and the notes."""

from grovegym.games.grove_guard.enemy_rules import EnemyRules
from grovegym.games.grove_guard.tower_rules import TowerRules


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def trait_words(kind: TowerRules | EnemyRules) -> list[str]:
    return [trait for trait, amount in kind.traits().items() if amount]


def tower_words(tower: TowerRules) -> str:
    words = [trait for trait in trait_words(tower) if trait != "branches"]
    if tower.splash:
        words.append("slows an area" if tower.slow else "area damage")
    elif tower.slow:
        words.append("slows enemies")
    return ", ".join(words) or ("fast shots" if tower.rate >= 2 else "single shots")
