"""What a bot can do with its keys. Times are in steps."""

import math
from typing import Any, NamedTuple

from grovegym.engine.jit import inlined, kernel
from grovegym.engine.records import Array, Record, blank, fill
from grovegym.platformer.controls import DOWN, JUMP, LEFT, NONE, RIGHT, UP
from grovegym.platformer.jump import height_of
from grovegym.platformer.pieces import LADDER
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.loops import Pose

NEVER = 10**6
MOST_AIR_JUMPS = 12  # in one move
MOMENTS_IN_A_JUMP = 10  # at which a press is tried, however short a step is
BASIC, COMMON, RARE, PREPARED = range(4)  # how soon a move comes to mind
NOT_DONE, LANDED, THROWN, HURT, WON = range(5)  # how a move ends; THROWN is anywhere in the air
RUN_RIGHT, RUN_LEFT, WAIT = range(3)  # the first moves


class Move(Record):
    """A pause, a run-up and a flight. The run-up's length is chosen anew each time."""

    pause_key: int
    pause: int
    key: int  # held during the run-up and the flight
    wall_key: int  # held instead during a run-up in the air, to slide down a wall
    unit: int  # run-ups are multiples of this
    hold: int  # of the jump key; 0 for no jump
    agains: int  # further presses of it, in the air
    again_after: int  # from one press to the next
    straight: int  # at the flight's start, with no key to the side
    then_at: int  # when `then_key` takes over, which `then_for` steps later is let go
    then_key: int
    then_for: int
    is_timed: bool  # whether the moment matters, so that hands can miss it
    has_forms: bool  # whether a second moment matters too: that of a release, or of a turn
    rarity: int


class Pace(Record):
    frame_skip: int
    stride: float  # px a step, at a run
    flight: int  # of a full jump on level ground
    longest: int  # after which a flight is judged where it is
    jumps_aloft: bool  # whether a press in the air can be a jump
    clings: bool  # whether a flight ends at a wall, where the bot chooses again


class _Flight(NamedTuple):
    """In shares of a full jump's time."""

    rarity: int
    hold: float
    straight: float = 0
    then_at: float = NEVER
    then_key: int = LEFT  # for a move to the right
    then_for: float = 0.25
    agains: int = 0
    again_after: float = NEVER


_FULL, _HOP, _TAP = 0.55, 0.2, 0.01
_FLIGHTS = [
    _Flight(BASIC, _FULL),
    _Flight(BASIC, _HOP),
    _Flight(COMMON, _FULL, then_at=0.55),
    _Flight(COMMON, _FULL, straight=0.3),
    _Flight(COMMON, 0, then_at=0),  # stop, or drop close to the edge
    _Flight(RARE, _FULL, then_at=0.8),
    _Flight(RARE, _FULL, then_at=0.3),
    _Flight(RARE, _TAP),
    _Flight(RARE, 0.32),
    _Flight(RARE, _HOP, then_at=0.3),
    _Flight(RARE, _FULL, straight=0.6),
    _Flight(RARE, _FULL, straight=0.3, then_at=0.7),
    _Flight(RARE, _FULL, then_at=0.1, then_for=NEVER),  # out from under a ledge, and onto it
    _Flight(RARE, _FULL, then_at=0.25, then_for=NEVER),
    _Flight(RARE, 0, then_at=0.15, then_for=NEVER),  # off a ledge, and in under it
    _Flight(RARE, 0, then_at=0.5),
]
_GRABS = [_Flight(COMMON, _FULL, 0, at, UP, NEVER) for at in (0.3, 0.7)]
_UPRIGHT = [_Flight(COMMON, _FULL), _Flight(COMMON, _FULL, 0, 0.4, UP, NEVER)]  # the second grabs


def _with_air_jumps(air_jumps: int, top: float) -> list[_Flight]:
    """`top` is the share of a jump that rises. A press there gains height; a later, length."""
    flights = []
    for agains in sorted({min(air_jumps, most) for most in (1, 2, 3, 5, MOST_AIR_JUMPS)} - {0}):
        high, last = _Flight(COMMON, _FULL, agains=agains, again_after=top), agains * top
        far, rare = high._replace(again_after=0.9), high._replace(rarity=RARE)
        flights += [high, far, high._replace(straight=last), high._replace(then_at=last + 0.4)]
        flights += [
            *(rare._replace(again_after=share) for share in (0.35, 0.7, 1.05, 1.25)),
            *(rare._replace(straight=last + share) for share in (-0.3, 0.3)),
            rare._replace(again_after=0.9, then_at=0.9 * agains + 0.5),
            *(rare._replace(then_at=share * last, then_for=NEVER) for share in (0.5, 1)),
        ]
    return flights


def pace_of(course: Course[Any]) -> Array[Pace]:
    game, rules, pace = course.game, course.rules, blank(Pace, 1)
    rate = game.ticks_per_second / game.frame_skip
    flight = max(round(min(course.jump_ticks / game.frame_skip, 3 * rate)), 2)
    jumps = 4 + min(course.air_jumps, MOST_AIR_JUMPS)
    longest = jumps * flight + min(course.grid.shape[1] * TILE / rules.max_fall_speed, 30) * rate
    fill(pace[0], frame_skip=game.frame_skip, stride=rules.run_speed / rate)
    fill(pace[0], flight=flight, longest=round(longest))
    fill(pace[0], jumps_aloft=course.air_jumps > 0 or course.wall_jump)
    fill(
        pace[0], clings=course.wall_jump and game.level is not None
    )  # only a chart has a use for it
    return pace


def repertoire(course: Course[Any], pace: Pace, moments: int = MOMENTS_IN_A_JUMP) -> Array[Move]:
    """In order of rarity. The first two run right and left, and the third waits."""
    unit = max(round(pace.flight / moments), 1)
    rate = course.game.ticks_per_second / pace.frame_skip
    has_ladders = bool((course.grid == LADDER).any())

    jump = course.game.jump_of(course.rules)
    top = min(jump.speed / jump.gravity * rate / pace.flight, 1)

    def steps(share: float) -> int:
        return max(round(share * pace.flight), int(share > 0))

    def steady(key: int, px_a_step: float) -> dict[str, int]:
        return {
            "key": key,
            "unit": math.ceil(TILE / 3 / px_a_step),
            "then_at": NEVER,
            "again_after": NEVER,
        }

    def flying(flight: _Flight, key: int) -> dict[str, int]:
        back = {RIGHT: LEFT, LEFT: RIGHT, NONE: NONE}[key]
        times = {
            name: steps(getattr(flight, name))
            for name in ("hold", "straight", "then_at", "then_for", "again_after")
        }
        if flight.hold == _FULL:
            times["hold"] = max(times["hold"], steps(top))
        times["agains"], times["again_after"] = flight.agains, max(times["again_after"], 2)
        keys = {"key": key, "then_key": back if flight.then_key == LEFT else flight.then_key}
        has_forms = key != NONE and (
            0 < flight.hold < _FULL or 0 < flight.then_at < NEVER or flight.agains > 0
        )
        kind = {"is_timed": key != NONE, "has_forms": has_forms, "rarity": flight.rarity}
        return times | keys | kind | {"unit": unit}

    moves = [steady(key, pace.stride) for key in (RIGHT, LEFT)]
    moves.append(steady(NONE, TILE) | {"unit": unit})
    if len(course.game.action_names) > UP:
        climb = course.rules.climb_speed / rate if has_ladders else TILE
        moves += [steady(key, climb) for key in ((UP, DOWN) if has_ladders else (DOWN,))]
    flights = _FLIGHTS + (_GRABS if has_ladders else []) + _with_air_jumps(course.air_jumps, top)
    moves += [flying(flight, key) for flight in flights for key in (RIGHT, LEFT)]
    moves += [flying(flight, NONE) for flight in (_UPRIGHT if has_ladders else _UPRIGHT[:1])]
    moves += [  # straight up, with each number of air jumps
        flying(flight, NONE)
        for flight in flights
        if flight.agains and flight.straight == top * flight.agains
    ]
    moves += [
        flying(flight, key) | {"pause_key": pause_key, "pause": steps(0.6), "rarity": PREPARED}
        for flight in _FLIGHTS[:4]
        for key, back in ((RIGHT, LEFT), (LEFT, RIGHT))
        for pause_key in (back, NONE)
    ]
    if height_of(jump, jump.speed) < 1 and not pace.jumps_aloft:  # as in play with no jumping
        moves = [move for move in moves if not move.get("hold")]
    packed = blank(Move, len(moves))
    moves.sort(key=lambda move: move.get("rarity", BASIC))
    for record, move in zip(packed, moves, strict=True):
        fill(record, **move)
    return packed


@inlined
def keys_of(move: Move, run_up: int, step: int, began_in_the_air: bool) -> int:
    """The action for one step of a move. In the air, a run-up is a wait."""
    flown, key = step - move.pause - run_up, move.key
    if step < move.pause:
        key = move.pause_key
    elif flown < 0:
        key = move.wall_key if began_in_the_air else key
    elif flown < move.straight or flown >= move.then_at + move.then_for:
        key = NONE
    elif flown >= move.then_at:
        key = move.then_key
    return key + JUMP * (0 <= _since_press(move, flown) < move.hold and key < UP)


@inlined
def _since_press(move: Move, flown: int) -> int:
    """Steps since the latest press of jump; negative before the first, and just before another."""
    if flown < 0 or flown >= move.agains * move.again_after:
        return flown - move.agains * move.again_after
    return (flown + 1) % move.again_after - 1


@kernel
def copy_move(source: Move, target: Move) -> None:
    target.pause_key, target.pause, target.key = source.pause_key, source.pause, source.key
    target.unit, target.hold, target.straight = source.unit, source.hold, source.straight
    target.then_at, target.then_key = source.then_at, source.then_key
    target.then_for, target.rarity = source.then_for, source.rarity
    target.agains, target.again_after = source.agains, source.again_after
    target.wall_key = source.wall_key
    target.is_timed, target.has_forms = source.is_timed, source.has_forms


@kernel
def mistime(move: Move, release: int, turn: int) -> None:
    """Makes the release of the jump key, and any turn or jump in the air, so many steps late."""
    if move.agains > 0:
        move.again_after = max(move.again_after + release, 2)
    elif move.hold > 0:
        move.hold = max(move.hold + release, 1)
    if 0 < move.then_at < NEVER:
        move.then_at = max(move.then_at + turn, 1)


@kernel
def take_form(move: Move, form: int, wall: int, target: Move) -> None:
    """Form 0 is as meant. In 1 and 2, what follows the take-off is a unit early, and late."""
    copy_move(move, target)
    target.wall_key = NONE if wall == 0 else LEFT if wall < 0 else RIGHT
    slip = move.unit * (2 * form - 3) if form else 0
    mistime(target, slip, slip)


@kernel
def is_blind_leap(move: Move, start: Pose, end: Pose) -> bool:
    """Whether an upright jump, which hands never miss, has carried a running hero somewhere."""
    is_upright = move.key == NONE and move.hold > 0 and start.on_ground and start.carrier == 0
    return is_upright and abs(end.x - start.x) > TILE


@inlined
def wall_held(pose: Pose) -> int:
    """The side of a wall that the hero is coming down, and could jump off; or 0."""
    return pose.wall if pose.vy >= 0 else 0


@inlined
def end_of(
    pace: Pace, move: Move, run_up: int, step: int, began_in_the_air: bool, vy: float, pose: Pose
) -> int:
    """After a step of a move, before which the hero's speed downwards was `vy`."""
    flown = step - move.pause - run_up
    if pose.on_ground:
        return LANDED if flown >= 0 or began_in_the_air else NOT_DONE
    can_jump = pace.jumps_aloft or not began_in_the_air
    is_own_jump = can_jump and 0 <= _since_press(move, flown) < min(move.hold, 2)
    if pose.vy < min(vy, 0.0) - 1 and not is_own_jump:  # by a spring, or off an enemy
        return THROWN
    is_at_wall = pace.clings and wall_held(pose) != 0 and flown >= move.agains * move.again_after
    return THROWN if is_at_wall or flown >= pace.longest else NOT_DONE
