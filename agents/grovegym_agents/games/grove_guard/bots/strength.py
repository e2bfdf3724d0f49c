"""The rule of thumb by which Grove Guard's bots rate one tower's fire against one enemy."""

from grovegym.engine.jit import kernel
from grovegym.games.grove_guard.state import Config, EnemyStats, TowerStats

EXTRA_HITS_PER_SPLASH = 0.8  # more enemies that a blast catches, per cell of its radius
CHANCE_OF_A_JUMP = 0.7  # that a chain finds one more enemy
SHARE_OF_POISON = 0.3  # of a dose that is not wasted on an enemy that is poisoned already
SHARE_SLOWED = 0.15  # of the enemies that pass a slowing tower


@kernel
def damage_per_hit(config: Config, tower: TowerStats, enemy: EnemyStats, hp_scale: float) -> float:
    """Under rules with traits, it leaves out what is more than the enemy's health."""
    if not tower.layers & enemy.layer:
        return 0.0
    damage = max(tower.damage - (0.0 if tower.ignores_armour else enemy.armour), 0.0)
    if not enemy.immune_to_poison:
        damage += tower.poison * min(tower.poison_ticks, 4 * tower.reload_ticks) * SHARE_OF_POISON
    return min(damage, enemy.hp * hp_scale) if config.has_traits else damage


@kernel
def hits_per_shot(tower: TowerStats) -> float:
    hits, jump = 1 + EXTRA_HITS_PER_SPLASH * tower.splash, 1.0
    for _ in range(tower.chain):
        jump *= CHANCE_OF_A_JUMP * tower.chain_falloff
        hits += jump
    return hits


@kernel
def boost_of(tower: TowerStats) -> float:
    """The share more damage a second that it gives its neighbours."""
    return (1 + tower.boost_damage) * (1 + tower.boost_rate) - 1
