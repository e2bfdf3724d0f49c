"""Grove Guard's records. Distances are in cells, and times in ticks."""

from typing import Annotated

import numpy as np

from grovegym.engine.lanes import LANES, Lanes
from grovegym.engine.records import Array, Int8, Int16, Int32, Record
from grovegym.engine.world import BaseWorld, Shared

TICKS_PER_SECOND = 60
DT = 1 / TICKS_PER_SECOND
NONE = -1  # in place of an index

OUTSIDE, GRASS, PATH, ROCK, ROUGH = range(5)  # rough is grass that is no plot
FIRST, LAST, STRONGEST, CLOSEST = range(4)
GROUND, AIR = 1, 2  # layers, as bits
BLAST, JUMP, STRAY = range(3)
START, WAIT, BUILD, UPGRADE, SELL, TARGET = range(6)


class Point(Record):
    x: int
    y: int


class Route(Record):
    """One of the paths."""

    first_corner: int  # its entrance, in World.corners
    last_corner: int  # its exit
    length: int  # in a maze, as the towers now stand


class TowerStats(Record):
    """One kind of tower at one level. TowerRules explains the fields."""

    price: int  # of building it, or of the upgrade to this level
    range: float
    rate: float
    reload_ticks: int
    damage: float
    splash: float
    slow_ticks: int
    slow_factor: float  # its own, or the game's
    own_slow: float  # that factor if it is its own, or 0; only for drawing
    slow_rank: int  # an index into World.strong_slows, or past its end for the weakest slow
    stun_ticks: int
    min_range: float
    damage_type: int  # from 1; 0 for none
    poison: float  # per tick
    poison_ticks: int
    chain: int
    chain_range: float
    chain_falloff: float
    boost_damage: float
    boost_rate: float
    layers: int  # that it hits; 0 if it never fires
    ignores_armour: bool
    buildable: bool
    is_top: bool
    branches: int  # a bit for each kind
    parent: int  # the first kind that branches into it, or NONE
    targeting: int
    colour: int  # 0xRRGGBB
    observed_colour: int


class EnemyStats(Record):
    """EnemyRules explains the fields."""

    hp: float
    armour: float
    speed: float
    stride: float  # per tick
    slowed_stride: float  # under the weakest slow
    reward: int
    lives: int
    layer: int
    regeneration: float  # per tick
    heals: float  # per pulse
    heal_range: float
    splits_into: int
    children: int
    immune_to_slow: bool
    immune_to_poison: bool
    immune_to_stun: bool
    radius: float
    colour: int
    observed_colour: int


class Wave(Record):
    first_spawn: int
    spawn_count: int
    enemy_count: int  # with all that they split into
    delay_ticks: int
    bonus: int
    fewest_ticks_per_cell: float
    overlap: float  # as GroveGuardRules.overlap gives it


class Spawn(Record):
    kind: Int16
    route: Int16
    gap_ticks: Int32  # until the next; 0 if that enters on the same tick
    hp_scale: float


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
    shortcuts: bool
    has_traits: bool  # see GroveGuardRules
    has_flyers: bool
    shows_flight: bool  # whether a wave has one; only for drawing
    has_support: bool
    has_stuns: bool
    route_count: int
    plot_count: int  # 0 if all grass can be built on
    damage_types: int  # with 0, for none
    start_gold: int
    start_lives: int
    max_level: int  # of any tower
    tower_kinds: int
    boss_kind: int
    sell_refund: float
    shot_stride: float  # per tick
    shot_ticks: float  # per cell


class Cell(Record):
    ground: Int8
    on_route: bool  # whether a new enemy would walk here
    on_flight: bool  # or fly
    veto: Int8  # why a maze cannot take a tower here, or ACCEPTED
    tower: Int16
    routes: Annotated[int, np.uint16]  # a bit for each that walks here
    steps_to_exit: Int32  # only on a route; of several, the least


class Probe(Record):
    """A cell in the search for those that a maze cannot spare."""

    sides_tried: Int8
    needs: Int8  # who stands here or beyond
    cuts_off: Int8
    visit: Int16
    earliest_visit: Int16
    parent: Int16


class Tower(Record):
    x: int
    y: int
    range: float  # at its level
    min_range: float
    reload_ticks: int
    power: float  # a support tower multiplies its damage and poison by this
    haste: float  # and its rate by this
    layers: int
    targeting: int
    ready_at: int  # reloaded
    kind: int
    level: int
    stats: int  # an index into World.tower_stats
    cell: int  # and into World.cells
    spent: int
    dealt: float  # the health that it has removed, without overkill; by poison, once that is over
    covers_from: float  # the schedule's own, as a walker's distance with its Squad.lead
    covers_to: float
    target: int  # its last, and so most likely its next
    aim_x: float  # towards that; only for drawing
    aim_y: float


class Stretch(Record):
    """The straight piece of its way that an enemy is on."""

    start: float  # a distance along that way
    end: float
    from_x: float
    from_y: float
    heading_x: float  # a unit vector
    heading_y: float
    to_x: float
    to_y: float


class Poison(Record):
    damage: float  # per tick
    last_tick: int
    cell: int  # of the tower that it came from, or NONE


class Enemy(Record):
    """Its distance and its health are in its Squad, until it is cleared away."""

    stride: float  # per tick, as it is moving now
    speed: float  # as a share of a shot's; this and the next are the schedule's own
    closing: float  # 1 / (1 - speed²), or 0 if it is too fast to forecast
    stretch: Stretch
    head_start: float  # how much shorter its whole way is than the longest path
    present: bool
    layer: Int8
    kind: Int16
    route: Int16
    slot: Int16  # its own index into World.enemies
    squad: Int16  # an index into World.squads, or NONE
    lane: Annotated[int, np.uint8]  # in that
    next_corner: Int16
    birth_order: Int16  # among those that one enemy split into, from 1; only for drawing
    path_version: Int32  # this and the next two are the schedule's own
    changes_at: int
    paced_until: int  # the last tick of this stride, if nothing hits it
    slowed_until: int  # by any slow
    stunned_until: int  # the last tick on which it stands still
    stunnable_at: int
    full_hp: float
    final_hp: float
    final_distance: float
    poison: Poison
    last_hit: int  # the number of the landing, so that a chain never comes back


class Squad(Record):
    """Up to eight enemies, a lane each and in no order, so that they are handled at once."""

    distance: Lanes  # walked or flown
    hp: Lanes
    full_hp: Lanes
    regeneration: Lanes  # per tick
    dose: Lanes  # of poison, per tick
    poisoned_until: Lanes
    doses_taken: Lanes  # their sum, until it is added to Tower.dealt

    # From the Enemy and its Stretch, as the schedule last copied them.
    stride: Lanes
    paced_until: Lanes
    full_stride: Lanes  # its kind's own
    lead: Lanes  # with its distance, the more the nearer it is to its exit
    start: Lanes
    end: Lanes
    from_x: Lanes
    from_y: Lanes
    heading_x: Lanes
    heading_y: Lanes
    to_x: Lanes
    to_y: Lanes

    slots: Annotated[Array[int], np.dtype((np.int32, LANES))]  # indices into World.enemies
    on_layers: Annotated[Array[int], np.dtype((np.int64, 4))]  # lanes, by GROUND, AIR or both


class Alarms(Record):
    """The schedule's own: the ticks on which eight towers may next have a target."""

    at: Lanes


class Forecast(Record):
    """The schedule's note on a shot: how long it can be left, if its target goes on as it was."""

    due_at: int  # it cannot land before this tick
    lands: bool  # whether it is certain to land then
    is_new: bool  # the shot's target_x and target_y are yet to be set
    made_at: int  # the first tick that it has skipped
    path_version: int  # these four are the target's, as they were then
    distance: float
    stride: float
    stretch: Stretch


class Shot(Record):
    x: float
    y: float
    target_x: float  # where it last saw its target, as of the start of its forecast
    target_y: float
    power: float
    target: Int16
    stats: Int16  # index into tower_stats
    cell: Int32  # of its tower, whose upgrade strengthens it in mid-air
    forecast: Forecast


class Flash(Record):
    """A blast, one jump of a chain, or a shot that has lost its target. Only for drawing."""

    x: float
    y: float
    to_x: float
    to_y: float
    kind: Int32  # BLAST, JUMP or STRAY
    stats: Int32  # of the shot
    at: int


class Agenda(Record):
    """The schedule's own: the first tick on which each kind of work may be due."""

    enemies_at: int
    towers_at: int
    shots_at: int
    new_shots_at: int  # apart, since a forecast takes long and seldom decides what comes next
    skipped: int  # ticks just before this one, whose strides are still to be taken
    effort: int  # enemies looked at since Ctrl-C last had its chance


class State(Record):
    gold: int
    lives: int
    wave: int  # the latest to have started
    wave_active: bool
    wave_started_at: int
    next_spawn_at: int
    spawned: int  # that have entered
    enemy_count: int  # with those that they split into
    walker_count: int
    squad_count: int
    healer_count: int
    regenerator_count: int
    poison_ends_at: int  # no enemy takes a dose after this tick
    corner_count: int
    route_length: int  # of the longest
    tower_count: int
    shot_count: int
    shots_fired: int
    landings: int
    blasts: int
    flashes: int
    kills: int


class World(BaseWorld):
    config: Shared[Config]
    state: State
    agenda: Agenda

    path: Shared[Array[Point]]  # every path's corners, end to end
    path_sizes: Shared[Array[int]]  # how many each has
    plots: Shared[Array[Point]]
    rocks: Shared[Array[Point]]
    tower_stats: Shared[Array[TowerStats]]  # [kind, level]
    enemy_stats: Shared[Array[EnemyStats]]
    damage_factors: Shared[Array[float]]  # [kind of enemy, damage type]
    strong_slows: Shared[Array[float]]  # every slow factor but the weakest, the strongest first
    waves: Shared[Array[Wave]]
    spawns: Shared[Array[Spawn]]
    route_shares: Shared[Array[float]]  # [wave, route]: of the enemies that enter
    previews: Shared[Array[float]]  # [wave, feature]: what an agent is told of each wave
    traits: Shared[Array[float]]  # and of each kind of tower and enemy
    verbs: Shared[Array[Verb]]

    routes: Array[Route]
    corners: Array[Point]
    cells: Array[Cell]  # [y, x], with a margin all round
    flow: Array[Int16]  # [route, cell]: in a maze, the steps to that route's exit, or NONE
    queue: Array[Int16]  # of cells
    probes: Array[Probe]  # lie as the cells do; apart, since every observation reads those
    towers: Array[Tower]  # in build order
    alarms: Array[Alarms]  # likewise
    enemies: Array[Enemy]  # oldest first; shots refer to them, so a wave reuses no slot
    walkers: Array[Int16]  # the enemies that are present, oldest first
    squads: Array[Squad]  # those past State.squad_count are empty
    slow_timers: Array[int]  # [enemy, strong slow]: as Enemy.slowed_until
    flashes: Array[Flash]  # a ring of the latest
    strays: Array[Shot]  # likewise: the shot of each STRAY, whose place is worked out when drawn
    shots: Array[Shot]  # last, so that a copy can leave out the unused ones
