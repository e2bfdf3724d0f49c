"""The tick of a level with pieces. Away from them it is the classic one."""

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap import coasting
from grovegym.games.leaf_leap import hero as classic
from grovegym.games.leaf_leap.beetles import meet_beetles
from grovegym.games.leaf_leap.bodies import fall
from grovegym.games.leaf_leap.extended.beetles import step_among_pieces
from grovegym.games.leaf_leap.extended.observe import update_gem_features
from grovegym.games.leaf_leap.extended.riding import coast_on_platform
from grovegym.games.leaf_leap.hero import BY_PIT, BY_SPIKES, collect_gems
from grovegym.games.leaf_leap.moves import use_moves
from grovegym.games.leaf_leap.pieces import checkpoints, doors, ladders, movers, tiles
from grovegym.games.leaf_leap.pieces.ground import (
    GEM_NEAR,
    LONGEST_STEP,
    PIECE_NEAR,
    PLATFORM_NEAR,
    SLOPE_NEAR,
    TOUCH_NEAR,
    WASP_NEAR,
    Ground,
    follow_ground,
    go_across,
    ground_around,
    nearby_bits,
    nearby_in,
)
from grovegym.games.leaf_leap.state import DT, HERO_HEIGHT, HERO_WIDTH, NONE, World, terrain_of
from grovegym.games.leaf_leap.tick import end_tick, start_episode
from grovegym.platformer.controls import DOWN, UP

GEM_TICKS = 32  # so often it looks even far from any gem, which keeps State.next_gem near


@kernel
def reset(world: World) -> None:
    start_episode(world, step_among_pieces)


@inlined
def act(world: World, action: int) -> None:
    pieces = world.state.pieces
    if pieces.is_dropping_in:
        pieces.action_on_landing = action
    else:
        classic.act(world, action)
        pieces.climb = int(action == DOWN) - int(action == UP)


@kernel
def _take_keys_once_landed(world: World) -> None:
    """In mid-step too, so that the game does not depend on `frame_skip`."""
    pieces = world.state.pieces
    if world.state.hero.on_ground:
        pieces.is_dropping_in = False
        act(world, int(pieces.action_on_landing))


@inlined
def tick(world: World) -> None:
    hero, rules, pieces = world.state.hero, world.config.rules, world.state.pieces
    if pieces.is_dropping_in:
        _take_keys_once_landed(world)
    x, y, nearby = hero.x, hero.y, nearby_bits(world, hero)
    classic.run(hero, rules)
    classic.jump(hero, rules)
    pieces.is_thrown &= hero.vy < 0
    if not pieces.is_thrown:
        classic.cut_jump_short(hero, rules)
    if world.config.has_moves:
        use_moves(world)
    if nearby & (PIECE_NEAR | PLATFORM_NEAR):
        _move_among_pieces(world, nearby)
    else:
        classic.move(world)
    is_spiked = nearby & TOUCH_NEAR != 0 and tiles.touch_tiles(world)
    checkpoints.remember_firm_spot(world)
    meet_beetles(world, step_among_pieces)
    if nearby & WASP_NEAR:
        movers.meet_wasps(world)
    if (nearby & GEM_NEAR or world.episode.ticks % GEM_TICKS == 0) and collect_gems(world):
        update_gem_features(world)
    if is_spiked or classic.is_in_pit(world):
        checkpoints.return_to_safety(world, BY_SPIKES if is_spiked else BY_PIT)
        x, y = hero.x, hero.y
    end_tick(world, x, y, step_among_pieces)


@inlined
def coast(world: World) -> None:
    """As `coasting.coast`. Among slopes a long move is made in steps, and so rounded otherwise."""
    pieces, ticks = world.state.pieces, coasting.ticks_to_try(world)
    if (ticks == 0) | pieces.is_dropping_in | pieces.is_climbing | (pieces.platform != NONE):
        if ticks and pieces.platform != NONE and not pieces.is_dropping_in:
            coast_on_platform(world, ticks)
        return
    box = coasting.swept_box(world, ticks)
    room = coasting.room_in(world, box, coasting.highest_ledge(world, box, ticks))
    if not coasting.is_empty(world, box, room, ticks):
        return
    nearby = nearby_in(world, box) if len(world.nearby) else GEM_NEAR
    if nearby & SLOPE_NEAR and world.config.rules.run_speed * DT >= LONGEST_STEP:
        return
    if nearby & GEM_NEAR and classic.may_take_gem(world, box):
        return
    if nearby & (PLATFORM_NEAR | WASP_NEAR) and movers.may_meet_mover(world, box, ticks, NONE):
        return
    coasting.play(world, room, ticks, step_among_pieces, checkpoints.remember_firm_spot)


@inlined
def _move_among_pieces(world: World, nearby: int) -> None:
    hero, pieces = world.state.hero, world.state.pieces
    ground = Ground(terrain_of(world), pieces.doors_opened, nearby & SLOPE_NEAR != 0)
    hero.invulnerable -= DT
    if pieces.platform != NONE:
        movers.carry_rider(world, ground)
        pieces.platform = NONE
    is_climbing = ladders.hold_or_let_go(world, ground)
    if is_climbing:
        hero.vy = pieces.climb * world.config.rules.climb_speed
    else:
        fall(hero, world.config.rules)
    if pieces.keys_held > 0:
        doors.unlock_doors_ahead(world)
        ground = ground_around(world, hero, pieces.doors_opened)
    if is_climbing:
        ladders.climb(world, ground)
        return
    x, y, stays_on_ledges = hero.x, hero.y, pieces.climb <= 0
    if go_across(hero, hero.vx * DT, HERO_WIDTH, HERO_HEIGHT, ground):
        hero.vx = 0.0
    walked = abs(hero.x - x) if hero.on_ground else 0.0
    hero.on_ground = follow_ground(hero, walked, HERO_WIDTH, HERO_HEIGHT, ground, stays_on_ledges)
    if nearby & PLATFORM_NEAR and stays_on_ledges:
        movers.board_platform(world, ground, y)
