"""Random Grove Guard rules that mix every mechanic."""

import numpy as np

# On a 7 × 6 board: they cross, share road, and differ in length.
PATHS = [
    [[-1, 1], [5, 1], [5, 4], [7, 4]],
    [[1, -1], [1, 4], [3, 4], [3, 6]],
    [[7, 1], [3, 1], [3, 6]],
]
PLOTS = [[0, 0], [2, 0], [4, 0], [2, 2], [4, 2], [6, 2], [0, 3], [2, 3], [4, 3], [2, 5], [6, 5]]
_BUSY = {
    *("poison", "chain", "hits_air", "hits_ground", "ignores_armour", "boost_damage", "boost_rate"),
    *("branches", "flying", "regeneration", "heals", "splits_into", "split_count"),
    *("immune_to_slow", "immune_to_poison"),
}


def random_rules(seed):
    """They can be played on their own map, and on random ones."""
    random = np.random.default_rng(seed)

    def some(chance=0.3, **ranges):
        """Each key by chance: true or false as given, or a number in its range."""
        chosen = {key: ends for key, ends in ranges.items() if random.random() < chance}
        return {key: draw(ends) for key, ends in chosen.items()}

    def draw(ends):
        if isinstance(ends, bool):
            return ends
        is_whole = isinstance(ends[0], int)
        return int(random.integers(*ends)) if is_whole else round(random.uniform(*ends), 2)

    def gun():
        keys = some(splash=(0.3, 1.5), slow=(0.1, 2), poison=(1.0, 9), chain=(1, 5))
        keys |= some(0.2, stun=(0.01, 1.5), min_range=(0.1, 0.99))
        keys |= some(0.6, slow_factor=(0.05, 1)) if "slow" in keys else {}
        return keys | {"damage_type": str(random.choice(["", "", "fire", "magic"]))}

    towers, enemies = {}, {}
    for name in ("dart", "cannon", "frost", "oak", "elm"):
        tower = some(1, cost=(10, 60), range=(1.0, 4), rate=(0.5, 6), damage=(1.0, 9)) | gun()
        tower |= some(0.15, hits_air=False, hits_ground=False, ignores_armour=True)
        tower |= some(0.2, boost_damage=(0.1, 1), boost_rate=(0.1, 2))
        if "min_range" in tower:
            tower["min_range"] *= tower["range"]
        tower["target"] = str(random.choice(["first", "last", "strongest", "closest"]))
        if random.random() < 0.5:
            tower["upgrades"] = [gun() | some(1, cost=(5, 30)) for _ in range(draw((0, 3)))]
        towers[name] = tower | ({"branches": ["elm"]} if name != "elm" else {})
    names = ["runner", "scout", "brute", "moth"]
    for place, name in enumerate(names):
        enemy = some(1, hp=(5.0, 60), speed=(0.5, 5), reward=(1, 9), lives=(0, 3), every=(1, 4))
        enemy |= some(flying=True, regeneration=(0.01, 0.3), heals=(1.0, 9), armour=(0.5, 3))
        enemy |= some(immune_to_slow=True, immune_to_poison=True, immune_to_stun=True)
        enemy["damage_taken"] = some(0.4, fire=(0.0, 2), magic=(0, 3))
        if place < 3 and random.random() < 0.5:
            enemy |= {"splits_into": names[draw((place + 1, 4))], "split_count": draw((1, 4))}
        enemies[name] = enemy | {"first_wave": 1}
    enemies["runner"]["every"] = 1
    paths, groups = PATHS[: draw((1, 4))], []
    for name in names:
        group = some(0.6, count=(1, 5), delay=(0.0, 2), gap=(0.0, 1), hp_factor=(0.5, 2))
        groups.append({"enemy": name} | group | some(0.4, at=(0, 3), path=(1, len(paths) + 1)))
    if random.random() < 0.3:  # none of the mechanics that make every tick busy
        for kind in (*towers.values(), *enemies.values()):
            for level in (kind, *kind.get("upgrades", ())):
                for key in _BUSY & set(level):
                    del level[key]
    if random.random() < 0.3:
        towers["cannon"] = False
    return {
        **some(0.5, maze=True, shot_speed=(4.0, 30), slow_factor=(0.2, 0.9)),
        **{"width": 7, "height": 6, "start_gold": 400, "start_lives": 500, "wave_count": 4},
        **{"selling": True, "targeting": True, "towers": towers, "enemies": enemies},
        **{"paths": paths, "plots": PLOTS if random.random() < 0.3 else []},
        "waves": {2: groups},
    }


def designed_rules(seed):
    """Options for a game such as a designer might make: new towers, new enemies, a new map."""
    random = np.random.default_rng(seed)

    def between(low, high):
        return round(float(np.exp(random.uniform(np.log(low), np.log(high)))), 2)

    tower_traits = [
        {},
        {"splash": between(0.6, 1.5)},
        {"slow": between(0.5, 2)},
        {"poison": between(3, 12)},
        {"chain": int(random.integers(2, 5))},
        {"ignores_armour": True},
        {"hits_ground": False},
        {"boost_damage": between(0.2, 0.6)},
    ]
    enemy_traits = [
        {},
        {"armour": between(1, 5)},
        {"flying": True},
        {"regeneration": between(0.02, 0.1)},
        {"heals": between(1, 4)},
        {"splits_into": "runner", "split_count": 2},
        {"immune_to_slow": True},
    ]
    towers, enemies = {}, {}
    for name in ["oak", "elm", "ash"][: random.integers(1, 4)]:
        cost, rate, reach = round(between(40, 180)), between(0.3, 4), between(1.5, 5.5)
        damage = round(cost * between(0.1, 0.35) / rate * (2.5 / reach) ** 0.7, 1)
        towers[name] = {"cost": cost, "range": reach, "rate": rate, "damage": damage}
        towers[name] |= {"target": str(random.choice(["first", "strongest", "closest"]))}
        towers[name] |= random.choice(tower_traits)
    if "elm" in towers and random.random() < 0.3:
        towers["dart"], towers["elm"]["buildable"] = {"branches": ["elm"]}, False
    for name in ["moth", "slime", "troll"][: random.integers(1, 4)]:
        hp = between(10, 70)
        enemies[name] = {"hp": hp, "speed": between(0.6, 2.2), "reward": round(3 + hp / 8)}
        enemies[name] |= {"lives": 1 + (hp > 40), "every": int(random.integers(3, 7))}
        enemies[name] |= {"first_wave": int(random.integers(3, 7))} | random.choice(enemy_traits)
    rules = {"towers": towers, "enemies": enemies, "wave_count": int(random.integers(8, 16))}
    rules |= {"start_gold": int(random.integers(120, 260))}
    rules |= {key: bool(random.random() < 0.5) for key in ("selling", "targeting")}
    rules |= {"width": int(random.integers(9, 15)), "height": int(random.integers(8, 12))}
    return {"rules": rules, "level": "random", "start_level": seed, "num_levels": 1}
