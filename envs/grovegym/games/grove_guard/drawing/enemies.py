"""Enemies are creatures with eyes. Lengths are in cells.

A body shows how one moves, and its gear what it withstands. Its crest and coat go by its place
in the rules, so no two kinds look alike, whatever their colours.
"""

from grovegym.engine.jit import kernel
from grovegym.games.grove_guard.drawing.palette import INK, label
from grovegym.games.grove_guard.drawing.sprites import pose, sprites, stamp, sway
from grovegym.games.grove_guard.simulation.board import distance_of, hp_of, walker
from grovegym.games.grove_guard.simulation.geometry import position
from grovegym.games.grove_guard.simulation.health import HEAL_TICKS, damage_factor, is_poisoned
from grovegym.games.grove_guard.simulation.pace import is_stunned
from grovegym.games.grove_guard.state import AIR, DT, GROUND, NONE, Enemy, EnemyStats, World
from grovegym.render.canvas import WHITE, Canvas, faded, mixed
from grovegym.render.shapes import box, ellipse, ring

ROUND, SWIFT, HEAVY, BLOB, WINGED = sprites("bodies")
CRESTS, COATS = sprites("crests"), sprites("coats")
EYES, FROST, SNOWFLAKE, BUBBLES = sprites("gear", "eyes frost snowflake bubbles")
GEAR = sprites("gear", "flame heart muzzle helmet earmuff crown staff")
STAR, SHIELD, WEAK_SPOT = sprites("marks", "star shield weak_spot")
CHILLED, HEALTHY, HURT, DYING = 0x90CAF9, 0x76FF03, 0xFFD54F, 0xFF5252
SWIFT_STRIDE, HEAVY_STRIDE = 1.8 * DT, 0.8 * DT  # at least, and at most
MOST_MARKS = 4  # for the kinds of damage that it resists, or fears
CROWD, HIDDEN_WITHIN = 60, 0.3  # enemies, and cells
# Those that one enemy split into share a spot, and are drawn around it.
SCATTER_X, SCATTER_Y = (0.2, -0.16, 0.04, 0.12, -0.2), (0.04, 0.14, -0.2, 0.2, -0.1)


@kernel
def draw_enemies(world: World, canvas: Canvas) -> None:
    """In a crowd, one that lies almost under the last of its kind is left out."""
    count = world.state.walker_count
    for layer in (GROUND, AIR):
        last_kind, last_x, last_y = NONE, 0.0, 0.0
        for place in range(count - 1, -1, -1):
            enemy = walker(world, place)
            (x, y), kind = position(world, enemy), int(enemy.kind)
            is_hidden = kind == last_kind and abs(x - last_x) + abs(y - last_y) < HIDDEN_WITHIN
            if enemy.layer == layer and not (is_hidden and count > CROWD):
                _draw_enemy(world, canvas, enemy)
                last_kind, last_x, last_y = kind, x, y


@kernel
def _draw_enemy(world: World, canvas: Canvas, enemy: Enemy) -> None:
    kind, (x, y), now = world.enemy_stats[enemy.kind], position(world, enemy), world.episode.ticks
    if enemy.birth_order:
        spot = (enemy.birth_order + enemy.kind) % len(SCATTER_X)
        x, y = x + SCATTER_X[spot], y + SCATTER_Y[spot]
    radius, is_chilled = kind.radius, now < enemy.slowed_until
    flies, swing = enemy.layer == AIR, sway(distance_of(world, enemy), 0.6)
    if kind.heals > 0:  # a ring spreads to the edge of its range
        spread = (now - world.state.wave_started_at) % (4 * HEAL_TICKS) / (4 * HEAL_TICKS)
        ring(canvas, x, y, kind.heal_range * spread, 0.04, faded(WHITE, 0.8 - 0.7 * spread))
    shadow = (
        faded(label(int(enemy.route)), 0.7) if world.config.route_count > 1 else faded(INK, 0.22)
    )
    ellipse(canvas, x, y + radius + 0.14 * flies, 0.9 * radius, 0.28 * radius, shadow)
    if is_chilled and not flies:
        stamp(canvas, FROST, x, y, radius, WHITE)
    y -= 0.1 * flies + 0.08 * radius * abs(swing)
    facing = -radius if enemy.stretch.heading_x < 0 else radius
    colour = mixed(kind.colour, CHILLED, 0.25 * is_chilled)
    draw_creature(world, canvas, int(enemy.kind), x, y, facing, colour, swing)
    if is_chilled:
        pose(canvas, SNOWFLAKE, x, y, facing, 0.0, colour, swing)
    if is_poisoned(world, enemy):
        pose(canvas, BUBBLES, x, y, facing, 0.0, colour, swing)
    if is_stunned(world, enemy):  # stars circle its head
        for star in range(3):
            across, down = sway(now + 16.0 * star, 48.0), sway(now + 16.0 * star + 12, 48.0)
            stamp(canvas, STAR, x + radius * across, y - radius * (1 + 0.25 * down), 0.11, WHITE)
    if hp_of(world, enemy) < enemy.full_hp:
        _draw_health(
            canvas, x, y - 1.35 * radius - 0.1, max(hp_of(world, enemy) / enemy.full_hp, 0.0)
        )


@kernel
def draw_creature(
    world: World,
    canvas: Canvas,
    number: int,
    x: float,
    y: float,
    facing: float,
    colour: int,
    swing: float,
) -> None:
    """An enemy of the kind with this number. `facing` is its radius, and negative to the left."""
    kind, count = world.enemy_stats[number], len(CRESTS)
    coat = COATS[(number // count + max(number % count - 2, 0)) % len(COATS)]
    for sprite in (CRESTS[number % count], _body(kind), coat, EYES):
        pose(canvas, sprite, x, y, facing, 0.0, colour, swing)
    wears = (
        kind.immune_to_slow,
        kind.regeneration > 0,
        kind.immune_to_poison,
        kind.armour > 0,
        kind.immune_to_stun,
        number == world.config.boss_kind,
        kind.heals > 0,
    )
    for piece in range(len(GEAR)):
        if wears[piece]:
            pose(canvas, GEAR[piece], x, y, facing, 0.0, colour, swing)
    marks, radius = 0, abs(facing)
    for damage_type in range(1, world.config.damage_types):
        factor = damage_factor(world, number, damage_type)
        if factor != 1 and marks < MOST_MARKS:  # the further from 1, the larger
            size = radius * (0.52 - 0.2 * (factor if factor < 1 else 1 / factor))
            mark, mark_x = SHIELD if factor < 1 else WEAK_SPOT, x + facing * (0.85 - 0.6 * marks)
            stamp(canvas, mark, mark_x, y + 0.65 * radius, size, label(damage_type - 1))
            marks += 1


@kernel
def _body(kind: EnemyStats) -> int:
    if kind.layer == AIR:
        return WINGED
    if kind.children:
        return BLOB
    return SWIFT if kind.stride >= SWIFT_STRIDE else HEAVY if kind.stride <= HEAVY_STRIDE else ROUND


@kernel
def _draw_health(canvas: Canvas, x: float, y: float, share: float) -> None:
    colour = HEALTHY if share > 0.5 else HURT if share > 0.25 else DYING
    box(canvas, x - 0.27, y - 0.05, 0.54, 0.1, 0.04, INK)
    box(canvas, x - 0.25, y - 0.03, 0.5 * share, 0.06, 0.0, colour)
