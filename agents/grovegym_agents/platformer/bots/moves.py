"""What a bot can do with its keys, and how it tries a move on a copy. Times are in steps."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from grovegym.engine.episode import PLAYING
from grovegym.engine.jit import kernel
from grovegym.engine.loops import Kernels
from grovegym.engine.records import Array, Bytes, Record, blank, fill
from grovegym.platformer.controls import DOWN, JUMP, LEFT, NONE, RIGHT, UP
from grovegym.platformer.pieces import LADDER
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.loops import Pose, PoseKernel, holder

NEVER = 10**6
MOMENTS_IN_A_JUMP = 10  # at which a press is tried, however short a step is
BASIC, COMMON, RARE, PREPARED = range(4)  # how soon a move comes to mind
NOT_DONE, LANDED, THROWN, HURT, WON = range(5)  # how a move ends


class Move(Record):
    """A pause, a run-up and a flight. The run-up's length is chosen anew each time."""

    pause_key: int
    pause: int
    key: int  # held during the run-up and the flight
    unit: int  # run-ups are multiples of this
    hold: int  # of the jump key; 0 for no jump
    straight: int  # at the flight's start, with no key to the side
    then_at: int  # when `then_key` takes over, which `then_for` steps later is let go
    then_key: int
    then_for: int
    is_timed: bool  # whether the moment matters, so that hands can miss it
    rarity: int


class Pace(Record):
    frame_skip: int
    stride: float  # px a step, at a run
    flight: int  # of a full jump on level ground
    longest: int  # after which a flight is judged where it is


class _Flight(NamedTuple):
    """In shares of a full jump's time."""

    rarity: int
    hold: float
    straight: float = 0
    then_at: float = NEVER
    then_key: int = LEFT  # for a move to the right
    then_for: float = 0.25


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


def pace_of(course: Course[Any]) -> Array[Pace]:
    game, rules, pace = course.game, course.rules, blank(Pace, 1)
    rate = game.ticks_per_second / game.frame_skip
    flight = max(round(min(course.jump_ticks / game.frame_skip, 3 * rate)), 2)
    longest = 4 * flight + min(course.grid.shape[1] * TILE / rules.max_fall_speed, 30) * rate
    fill(pace[0], frame_skip=game.frame_skip, stride=rules.run_speed / rate)
    fill(pace[0], flight=flight, longest=round(longest))
    return pace


def repertoire(course: Course[Any], pace: Pace, moments: int = MOMENTS_IN_A_JUMP) -> Array[Move]:
    """In order of rarity. The first two run right and left, and the third waits."""
    unit = max(round(pace.flight / moments), 1)
    rate = course.game.ticks_per_second / pace.frame_skip
    has_ladders = bool((course.grid == LADDER).any())

    def steps(share: float) -> int:
        return max(round(share * pace.flight), int(share > 0))

    def steady(key: int, px_a_step: float) -> dict[str, int]:
        return {"key": key, "unit": math.ceil(TILE / 3 / px_a_step), "then_at": NEVER}

    def flying(flight: _Flight, key: int) -> dict[str, int]:
        back = {RIGHT: LEFT, LEFT: RIGHT, NONE: NONE}[key]
        times = {
            name: steps(getattr(flight, name))
            for name in ("hold", "straight", "then_at", "then_for")
        }
        keys = {"key": key, "then_key": back if flight.then_key == LEFT else flight.then_key}
        return times | keys | {"unit": unit, "is_timed": key != NONE, "rarity": flight.rarity}

    moves = [steady(key, pace.stride) for key in (RIGHT, LEFT)]
    moves.append(steady(NONE, TILE) | {"unit": unit})
    if len(course.game.action_names) > UP:
        climb = course.rules.climb_speed / rate if has_ladders else TILE
        moves += [steady(key, climb) for key in ((UP, DOWN) if has_ladders else (DOWN,))]
    flights = _FLIGHTS + _GRABS if has_ladders else _FLIGHTS
    moves += [flying(flight, key) for flight in flights for key in (RIGHT, LEFT)]
    moves += [flying(flight, NONE) for flight in (_UPRIGHT if has_ladders else _UPRIGHT[:1])]
    moves += [
        flying(flight, key) | {"pause_key": pause_key, "pause": steps(0.6), "rarity": PREPARED}
        for flight in _FLIGHTS[:4]
        for key, back in ((RIGHT, LEFT), (LEFT, RIGHT))
        for pause_key in (back, NONE)
    ]
    packed = blank(Move, len(moves))
    moves.sort(key=lambda move: move.get("rarity", BASIC))
    for record, move in zip(packed, moves, strict=True):
        fill(record, **move)
    return packed


@kernel
def keys_of(move: Move, run_up: int, step: int, began_in_the_air: bool) -> int:
    """The action for one step of a move. In the air, a run-up is a wait."""
    flown, key = step - move.pause - run_up, move.key
    if step < move.pause:
        key = move.pause_key
    elif flown < 0:
        key = NONE if began_in_the_air else key
    elif flown < move.straight or flown >= move.then_at + move.then_for:
        key = NONE
    elif flown >= move.then_at:
        key = move.then_key
    return key + JUMP * (0 <= flown < move.hold and key < UP)


@kernel
def copy_row(source: Bytes, target: Bytes) -> None:
    for byte in range(min(len(source), len(target))):
        target[byte] = source[byte]


@kernel
def end_of(
    pace: Pace, move: Move, run_up: int, step: int, began_in_the_air: bool, vy: float, pose: Pose
) -> int:
    """After a step of a move, before which the hero's speed downwards was `vy`."""
    flown = step - move.pause - run_up
    if pose.on_ground:
        return LANDED if flown >= 0 or began_in_the_air else NOT_DONE
    is_own_jump = 0 <= flown < min(move.hold, 2) and not began_in_the_air
    if pose.vy < min(vy, 0.0) - 1 and not is_own_jump:  # by a spring, or off an enemy
        return THROWN
    return THROWN if flown >= pace.longest else NOT_DONE


@cache
def simulator(kernels: Kernels[Any], pose_of: PoseKernel) -> Callable[..., tuple[int, int]]:
    hold = holder(kernels)

    @kernel
    def simulate(
        world: Any, pace: Pace, move: Move, run_up: int, step: int, began_in_the_air: bool
    ) -> tuple[int, int]:
        """From that step of the move on. Gives how it ends, and after how many steps."""
        episode, end, vy = world.episode, NOT_DONE, pose_of(world).vy
        harms, goals = episode.events.harms, episode.events.goals
        while end == NOT_DONE:
            hold(world, keys_of(move, run_up, step, began_in_the_air), pace.frame_skip)
            pose = pose_of(world)
            end, vy = end_of(pace, move, run_up, step, began_in_the_air, vy, pose), pose.vy
            if episode.events.goals > goals:
                end = WON
            elif episode.events.harms > harms or episode.status != PLAYING:
                end = HURT
            step += 1
        return end, step

    return simulate
