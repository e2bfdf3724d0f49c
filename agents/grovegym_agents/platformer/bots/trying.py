"""How a bot tries a move, on a copy of the game's state."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from grovegym.engine.episode import PLAYING
from grovegym.engine.jit import kernel
from grovegym.engine.records import Array, Bytes
from grovegym.platformer.controls import LEFT, RIGHT
from grovegym_agents.platformer.bots.moves import (
    BASIC,
    HURT,
    NEVER,
    NOT_DONE,
    RUN_LEFT,
    RUN_RIGHT,
    WAIT,
    WON,
    Move,
    Pace,
    end_of,
    keys_of,
)
from grovegym_agents.platformer.solver.loops import PoseKernel

# After a landing the hero can run on; must stop or turn back; or must jump again at once.
ROOMY, TIGHT, CORNERED = range(3)
LANDING_SHARE = 0.3  # of a jump's time, for which it looks on from a landing


class Trials(NamedTuple):
    simulate: Callable[..., tuple[int, int]]
    run_up_to: Callable[..., tuple[int, int]]
    room_after: Callable[..., int]
    is_doomed: Callable[..., bool]


@kernel
def copy_row(source: Bytes | Array[Any], target: Bytes | Array[Any]) -> None:
    for byte in range(min(len(source), len(target))):
        target[byte] = source[byte]


@cache
def trials(hold: Callable[[Any, int, int], None], pose_of: PoseKernel) -> Trials:
    """`hold` plays an action for some ticks."""

    @kernel
    def play(
        world: Any, pace: Pace, move: Move, run_up: int, step: int, until: int, is_flying: bool
    ) -> tuple[int, int]:
        episode, end, vy = world.episode, NOT_DONE, pose_of(world).vy
        harms, goals = episode.events.harms, episode.events.goals
        while end == NOT_DONE and step < until:
            hold(world, keys_of(move, run_up, step, is_flying), pace.frame_skip)
            pose = pose_of(world)
            end, vy = end_of(pace, move, run_up, step, is_flying, vy, pose), pose.vy
            if episode.events.goals > goals:
                end = WON
            elif episode.events.harms > harms or episode.status != PLAYING:
                end = HURT
            step += 1
        return end, step

    @kernel
    def simulate(
        world: Any, pace: Pace, move: Move, run_up: int, step: int, began_in_the_air: bool
    ) -> tuple[int, int]:
        """From that step of the move on. Gives how it ends, and after how many steps."""
        return play(world, pace, move, run_up, step, step + NEVER, began_in_the_air)

    @kernel
    def run_up_to(
        world: Any,
        row: Bytes,
        saved: Bytes,
        pace: Pace,
        move: Move,
        run_up: int,
        step: int,
        began_in_the_air: bool,
    ) -> tuple[int, int]:
        """Brings `saved` from that step to the take-off, and copies it to the world's `row`.

        So a move's run-ups are played once, and not once each. It gives NOT_DONE if it gets there.
        """
        copy_row(saved, row)
        end, step = play(world, pace, move, run_up, step, move.pause + run_up, began_in_the_air)
        copy_row(row, saved)
        return end, step

    @kernel
    def room_after(
        world: Any, row: Bytes, spare: Bytes, pace: Pace, moves: Array[Move], key: int
    ) -> int:
        """ROOMY, TIGHT or CORNERED, where a move with that key has landed. It plays on."""
        onwards = RUN_LEFT if key == LEFT else RUN_RIGHT
        steps = max(round(LANDING_SHARE * pace.flight), 1)
        copy_row(row, spare)
        first = WAIT if key not in (LEFT, RIGHT) else onwards
        if simulate(world, pace, moves[first], steps, 0, False)[0] != HURT:
            return ROOMY
        for other in (WAIT, RUN_LEFT + RUN_RIGHT - onwards):
            copy_row(spare, row)
            if simulate(world, pace, moves[other], steps, 0, False)[0] != HURT:
                return TIGHT
        return CORNERED

    @kernel
    def is_doomed(world: Any, row: Bytes, spare: Bytes, pace: Pace, moves: Array[Move]) -> bool:
        """Whether even a jump comes too late, where `room_after` has just found it cornered."""
        steps = max(round(LANDING_SHARE * pace.flight), 1)
        for move in moves:
            if move.rarity == BASIC and move.hold > 0:
                copy_row(spare, row)
                if play(world, pace, move, 0, 0, steps, False)[0] != HURT:
                    return False
        return True

    return Trials(simulate, run_up_to, room_after, is_doomed)
