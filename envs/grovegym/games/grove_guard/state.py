"""Grove Guard's records. Distances are in cells, and times in ticks."""

from grovegym.engine.records import Array, Int8, Int16, Int32, Record
from grovegym.engine.world import BaseWorld, Shared

TICKS_PER_SECOND = 60
DT = 1 / TICKS_PER_SECOND
NONE = -1  # in place of an index

OUTSIDE, GRASS, PATH, ROCK = range(4)
FIRST, LAST, STRONGEST, CLOSEST = range(4)
START, WAIT, BUILD, UPGRADE, SELL, TARGET = range(6)


class Point(Record):
    x: int
    y: int


class TowerStats(Record):
    """One kind of tower at one level."""

    price: int  # of building it, or of the upgrade to this level
    range: float
    damage: float
    splash: float
    reload_ticks: int
    slow_ticks: int
    targeting: int
    colour: int  # 0xRRGGBB


class EnemyStats(Record):
    hp: float
    armour: float
    stride: float  # per tick
    slowed_stride: float
    reward: int
    lives: int
    radius: float
    colour: int


class Wave(Record):
    first_spawn: int
    enemy_count: int
    hp_scale: float
    bonus: int
    fewest_ticks_per_cell: float


class Spawn(Record):
    kind: Int32
    gap_ticks: Int32


class Verb(Record):
    """A command that has an action for each cell."""

    code: int  # BUILD, UPGRADE, SELL or TARGET
    argument: int  # the kind to build, or the targeting
    barred: bool


class Config(Record):
    width: int
    height: int
    live: bool
    maze: bool
    random_map: bool
    corners_only: bool
    shows_targeting: bool
    start_gold: int
    start_lives: int
    max_level: int
    tower_kinds: int
    boss_kind: int
    sell_refund: float
    shot_stride: float  # per tick


class Cell(Record):
    ground: Int8
    on_route: bool  # whether a new enemy would walk here
    veto: Int8  # why a maze cannot take a tower here, or ACCEPTED
    tower: Int16
    steps_to_exit: Int32

    # The search for cells that a maze cannot spare.
    sides_tried: Int8
    needs: Int8  # who stands here or beyond
    cuts_off: Int8
    visit: Int16
    earliest_visit: Int16
    parent: Int16


class Tower(Record):
    x: int
    y: int
    kind: int
    level: int
    targeting: int
    range: float  # at its level
    spent: int
    dealt: float  # the health that it has removed, after armour and without overkill
    ready_at: int  # reloaded
    looks_at: int  # reloaded, and an enemy could be in range
    aim_x: float  # towards its last target; only for drawing
    aim_y: float


class Enemy(Record):
    present: bool
    kind: Int16
    next_corner: Int16
    upsets: Int32  # counts its changes of stride, and its death; not its corners
    distance: float  # walked
    slowed_until: int
    stride: float  # per tick, as it is walking now
    changes_at: int  # no later than its next corner, or the end of a slow
    hp: float

    # The straight stretch that it is on.
    leg_start: float  # a distance
    leg_end: float
    from_x: float
    from_y: float
    to_x: float
    to_y: float
    heading_x: float  # -1, 0 or 1
    heading_y: float


class Shot(Record):
    x: float
    y: float
    target_x: float
    target_y: float
    target: Int32
    stats: Int32  # index into tower_stats
    cell: Int32  # of its tower, whose upgrade strengthens it in mid-air
    target_upsets: Int32  # this and the next two are from when it was fired
    target_distance: float
    target_stride: float
    fired_at: int
    lands_at: int  # NONE unless it is coasting, while which its x and y stand still


class Blast(Record):
    x: float
    y: float
    radius: float
    at: int


class State(Record):
    gold: int
    lives: int
    wave: int  # the latest to have started
    wave_active: bool
    next_spawn_at: int
    spawned: int
    walker_count: int
    first_change_at: int  # the earliest of the enemies' changes_at
    corner_count: int
    route_length: int
    tower_count: int
    first_look_at: int  # the earliest of the towers' looks_at
    shot_count: int
    shots_due_at: int  # their earliest lands_at; in the past if one is not coasting, or is upset
    shots_fired: int
    blasts_seen: int
    kills: int


class World(BaseWorld):
    config: Shared[Config]
    state: State

    path: Shared[Array[Point]]
    rocks: Shared[Array[Point]]
    tower_stats: Shared[Array[TowerStats]]  # [kind, level]
    enemy_stats: Shared[Array[EnemyStats]]
    waves: Shared[Array[Wave]]
    spawns: Shared[Array[Spawn]]
    previews: Shared[Array[float]]  # [wave, feature]: what an agent is told of each wave
    verbs: Shared[Array[Verb]]

    corners: Array[Point]
    cells: Array[Cell]  # [y, x], with a margin all round
    queue: Array[Int16]  # of cells
    towers: Array[Tower]  # in build order
    lookers: Array[Int16]  # the towers that look for a target on this tick
    enemies: Array[Enemy]  # in spawn order; shots refer to them, so a wave reuses no slot
    walkers: Array[Int16]  # the enemies that are present, oldest first
    shots: Array[Shot]
    blasts: Array[Blast]  # a ring of the latest
