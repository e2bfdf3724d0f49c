"""Tries one move on a copy of the game. The chart and the bots' choices both rest on this."""

from collections.abc import Callable
from functools import cache
from typing import Any

from grovegym.engine.episode import PLAYING
from grovegym.engine.jit import kernel
from grovegym.engine.loops import Kernels
from grovegym.engine.records import Bytes
from grovegym_agents.platformer.bots.moves import Move, Pace, keys_of
from grovegym_agents.platformer.solver.loops import Pose, PoseKernel, holder

NOT_DONE, LANDED, THROWN, HURT, WON = range(5)  # how a move ends

Rehearse = Callable[[Any, Pace, Move, int, int, bool], tuple[int, int]]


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
def rehearser(kernels: Kernels[Any], pose_of: PoseKernel) -> Rehearse:
    hold = holder(kernels)

    @kernel
    def rehearse(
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

    return rehearse
