"""The compiled loops that every front end calls, built once per game."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import ACCEPTED, PLAYING, WON
from grovegym.engine.hardware import CACHE_LINE, prefetch
from grovegym.engine.jit import compiled, inlined, kernel
from grovegym.engine.random import between
from grovegym.engine.records import Bytes
from grovegym.engine.threads import Claims, claim
from grovegym.engine.world import World

Flags = NDArray[np.bool_]

REWARDS = ("shaped", "sparse", "score")
SHAPED, SPARSE, SCORE = range(3)
BAD_ACTION = -1  # from a batch's step, in place of a count; it has changed nothing

_HEAD_BYTES = 6 * CACHE_LINE  # where a row keeps its records


@inlined
def _allow_everything(world: Any, mask: Flags) -> None:
    for action in range(len(mask)):
        mask[action] = True


@inlined
def _prefetch_nothing(world: Any) -> None:
    pass


@dataclass(frozen=True)
class Kernels(Generic[World]):
    """A game's compiled side."""

    name: str
    world: type[World]
    reset: Callable[[World], None]  # starts from zeroed memory
    act: Callable[[World, int], None]  # takes in an action, before the step's ticks
    tick: Callable[[World], None]
    observe: Callable[[World, NDArray[Any]], None]  # must write every element
    legal: Callable[[World, Flags], None] = _allow_everything  # must write every element
    prefetch: Callable[[World], None] = _prefetch_nothing  # the arrays that the next step reads

    def __hash__(self) -> int:
        return hash(self.name)  # every step looks its loop up by this


@cache
def stepper(kernels: Kernels[World]) -> Callable[[World, int, int], None]:
    """A kernel that plays one action. Search and scripted players build their loops on it."""
    act, tick = kernels.act, kernels.tick

    @inlined
    def play(world: World, action: int, frame_skip: int) -> None:
        episode = world.episode
        episode.reward = 0.0
        episode.refusal = ACCEPTED
        if episode.status != PLAYING:
            return
        episode.ticks_left = frame_skip
        act(world, action)
        while episode.ticks_left > 0 and episode.status == PLAYING:
            episode.ticks_left -= 1
            episode.ticks += 1
            tick(world)

    return play


@cache
def _resetter(kernels: Kernels[World]) -> Callable[[Bytes, Bytes, int, int], None]:
    open_world, reset_world = kernels.world, kernels.reset

    @kernel
    def reset_row(row: Bytes, shared: Bytes, first_id: int, last_id: int) -> None:
        world = open_world(row, shared)
        episode = world.episode
        level_id = between(episode.level_draws, first_id, last_id)
        draws = episode.level_draws.counter
        for byte in range(len(row)):
            row[byte] = 0
        episode.level_draws.counter = draws
        episode.level_id = level_id
        episode.random.counter = np.uint64(level_id)
        reset_world(world)

    return reset_row


@cache
def reset_loop(kernels: Kernels[World]) -> Callable[..., None]:
    reset_row = _resetter(kernels)

    def reset(memory: Bytes, shared: Bytes, chosen: Flags, first_id: int, last_id: int) -> None:
        for slot in range(len(memory)):
            if chosen[slot]:
                reset_row(memory[slot], shared, first_id, last_id)

    return compiled(reset, kernels.name)


@cache
def observe_loop(kernels: Kernels[World]) -> Callable[..., None]:
    open_world, observe_world = kernels.world, kernels.observe

    def observe(memory: Bytes, shared: Bytes, chosen: Flags, observations: NDArray[Any]) -> None:
        for slot in range(len(memory)):
            if chosen[slot]:
                observe_world(open_world(memory[slot], shared), observations[slot])

    return compiled(observe, kernels.name)


@cache
def mask_loop(kernels: Kernels[World]) -> Callable[..., None]:
    open_world, legal = kernels.world, kernels.legal

    def mask(memory: Bytes, shared: Bytes, masks: Flags) -> None:
        for slot in range(len(memory)):
            legal(open_world(memory[slot], shared), masks[slot])

    return compiled(mask, kernels.name)


@cache
def slot_stepper(kernels: Kernels[World]) -> Callable[..., float]:
    """A kernel that steps one env, and returns its reward."""
    play = stepper(kernels)

    @inlined
    def step_slot(world: World, frame_skip: int, reward_kind: int, action: int) -> float:
        episode = world.episode
        status_before, score_before = episode.status, episode.score
        play(world, action, frame_skip)
        episode.steps += 1
        episode.finished = episode.status != PLAYING
        if reward_kind == SHAPED:
            reward = episode.reward
        elif reward_kind == SPARSE:
            reward = 1.0 if episode.status == WON and status_before == PLAYING else 0.0
        else:
            reward = float(episode.score - score_before)
        episode.total_reward += reward
        return reward

    return step_slot


@cache
def single_step_loop(kernels: Kernels[World]) -> Callable[..., tuple[float, int, int]]:
    """One env, with the results as scalars: output arrays would cost more than the step."""
    open_world, step_slot, observe = kernels.world, slot_stepper(kernels), kernels.observe

    def single_step(
        memory: Bytes,
        shared: Bytes,
        frame_skip: int,
        reward_kind: int,
        action: int,
        observation: NDArray[Any],
    ) -> tuple[float, int, int]:
        world = open_world(memory[0], shared)
        reward = step_slot(world, frame_skip, reward_kind, action)
        observe(world, observation)
        return reward, world.episode.status, world.episode.refusal

    return compiled(single_step, kernels.name)


@cache
def batch_step_loop(kernels: Kernels[World]) -> Callable[..., int]:
    open_world, step_slot, observe = kernels.world, slot_stepper(kernels), kernels.observe
    reset_row, prefetch_arrays = _resetter(kernels), kernels.prefetch

    def batch_step(
        thread: int,
        claims: Claims,
        memory: Bytes,
        shared: Bytes,
        frame_skip: int,
        reward_kind: int,
        max_steps: int,
        first_id: int,
        last_id: int,
        action_count: int,
        restarts: bool,
        actions: NDArray[np.int64],
        observations: NDArray[Any],
        rewards: NDArray[np.float64],
        terminated: Flags,
        truncated: Flags,
        won: Flags,
        refusals: NDArray[np.int64],
        stepped: Flags,
        finished: Flags,
    ) -> int:
        """Steps the envs that it claims, and returns how many of them are then finished.

        It does the bookkeeping too: right after this loop, each NumPy call costs a dozen envs.
        """
        if not _are_all_below(actions, action_count):
            return BAD_ACTION
        finished_count, last_slot = 0, len(memory) - 1
        first, end = claim(claims, thread)
        while first < end:
            for slot in range(first, end):
                # Rows lie too far apart for the processor to guess which memory comes next. It
                # can wait for only a dozen cache lines at once, so they are asked for in two lots.
                for byte in range(0, _HEAD_BYTES, CACHE_LINE):
                    prefetch(memory[min(slot + 4, last_slot)], byte)
                world = open_world(memory[slot], shared)
                episode, reward = world.episode, 0.0
                stepped[slot] = plays = not episode.finished
                if plays:
                    reward = step_slot(world, frame_skip, reward_kind, actions[slot])
                    episode.finished |= episode.steps >= max_steps
                elif restarts:
                    reset_row(memory[slot], shared, first_id, last_id)
                prefetch_arrays(open_world(memory[min(slot + 2, last_slot)], shared))
                if plays or restarts:
                    observe(world, observations[slot])
                rewards[slot] = reward
                terminated[slot] = plays and episode.status != PLAYING
                truncated[slot] = plays and episode.steps >= max_steps
                won[slot] = plays and episode.status == WON
                refusals[slot] = episode.refusal if plays else ACCEPTED
                finished[slot] = episode.finished
                finished_count += episode.finished
            first, end = claim(claims, thread)
        return finished_count

    return compiled(batch_step, kernels.name)


@kernel
def _are_all_below(actions: NDArray[np.int64], limit: int) -> bool:
    highest = np.uint64(0)  # unsigned, so that a negative action is too high as well
    for slot in range(len(actions)):
        highest = max(highest, np.uint64(actions[slot]))
    return bool(highest < np.uint64(limit))
