"""Random Grove Guard games with none of the tutorial's kinds, as a designer might make them."""

import math
from random import Random

from grovegym_agents.games.grove_guard.lab import boards

DAMAGE_TYPES = ["iron", "fire", "magic"]


def own_game(seed, towers=5, enemies=6):
    """Rules with one to three paths, groups that overlap, resistances, and often plots."""
    random = Random(seed)

    def between(low, high):
        return round(math.exp(random.uniform(math.log(low), math.log(high))), 2)

    def tower(number):
        cost, rate, reach = round(between(40, 140)), between(0.4, 3), between(1.8, 4)
        damage = round(cost * between(0.14, 0.3) / rate * (2.5 / reach) ** 0.7, 1)
        traits = [
            {},
            {"splash": between(0.6, 1.3), "min_range": round(reach / 2, 1)},
            {"stun": between(0.2, 1), "damage": damage / 2},
            {"slow": between(1, 2), "slow_factor": between(0.3, 0.7), "damage": damage / 3},
            {"poison": between(3, 10)},
        ]
        plain = {"cost": cost, "range": reach, "rate": rate, "damage": damage}
        return plain | {"damage_type": DAMAGE_TYPES[number % 3]} | random.choice(traits)

    def enemy():
        hp, resisted = between(12, 50), random.sample(DAMAGE_TYPES, random.randint(0, 2))
        return {
            **{"hp": hp, "speed": between(0.7, 1.8), "reward": round(3 + hp / 8), "lives": 1},
            "damage_taken": {name: random.choice([0, 0.25, 0.5]) for name in resisted},
            "flying": random.random() < 0.15,
        }

    width, height, count = random.randint(11, 15), random.randint(9, 12), random.randint(1, 3)
    board = boards.roads(random, width, height, count)
    rules = {"preset": "empty", "width": width, "height": height, "paths": board[0]}
    if random.random() < 0.5:
        rules["plots"] = boards.plots(random, width, height, board, random.randint(6, 16), False)

    def group(wave):
        own = {"path": random.randint(1, count)} if random.random() < 0.6 else {}
        name = f"e{random.randrange(math.ceil(enemies * min(wave / 6, 1)))}"
        return {"enemy": name, "count": 3 + wave, "at": random.randint(0, 5), **own}

    return rules | {
        "towers": {f"t{number}": tower(number) for number in range(towers)},
        "enemies": {f"e{number}": enemy() for number in range(enemies)},
        "waves": {wave: [group(wave), group(wave)] for wave in range(1, 9)},
        **{"wave_count": 8, "start_gold": 220, "selling": random.random() < 0.5},
    }
