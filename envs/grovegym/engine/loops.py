"""The compiled loops that every front end calls, built once per game."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import ACCEPTED, PLAYING, WON
from grovegym.engine.hardware import CACHE_LINE, prefetch
from grovegym.engine.jit import compiled, inlined
from grovegym.engine.random import between
from grovegym.engine.records import Bytes
from grovegym.engine.world import World

Flags = NDArray[np.bool_]

REWARDS = ("shaped", "sparse", "score")
SHAPED, SPARSE, SCORE = range(3)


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
def reset_loop(kernels: Kernels[World]) -> Callable[..., None]:
    open_world, reset_world = kernels.world, kernels.reset

    def reset(memory: Bytes, shared: Bytes, chosen: Flags, first_id: int, last_id: int) -> None:
        for slot in range(len(memory)):
            if not chosen[slot]:
                continue
            row = memory[slot]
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
    """A kernel that steps one env, writes its observation and returns its reward."""
    play, observe = stepper(kernels), kernels.observe

    @inlined
    def step_slot(
        world: World,
        frame_skip: int,
        reward_kind: int,
        action: int,
        observation: NDArray[Any],
    ) -> float:
        episode = world.episode
        status_before, score_before = episode.status, episode.score
        play(world, action, frame_skip)
        episode.steps += 1
        episode.finished = episode.status != PLAYING
        observe(world, observation)
        if reward_kind == SHAPED:
            return episode.reward
        if reward_kind == SPARSE:
            return 1.0 if episode.status == WON and status_before == PLAYING else 0.0
        return float(episode.score - score_before)

    return step_slot


@cache
def single_step_loop(kernels: Kernels[World]) -> Callable[..., tuple[float, int, int]]:
    """One env, with the results as scalars: output arrays would cost more than the step."""
    open_world, step_slot = kernels.world, slot_stepper(kernels)

    def single_step(
        memory: Bytes,
        shared: Bytes,
        frame_skip: int,
        reward_kind: int,
        action: int,
        observation: NDArray[Any],
    ) -> tuple[float, int, int]:
        world = open_world(memory[0], shared)
        reward = step_slot(world, frame_skip, reward_kind, action, observation)
        return reward, world.episode.status, world.episode.refusal

    return compiled(single_step, kernels.name)


@cache
def batch_step_loop(kernels: Kernels[World]) -> Callable[..., int]:
    open_world, step_slot = kernels.world, slot_stepper(kernels)
    prefetch_arrays = kernels.prefetch

    def batch_step(
        memory: Bytes,
        shared: Bytes,
        frame_skip: int,
        reward_kind: int,
        max_steps: int,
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
        """Steps the unfinished envs, and returns how many are finished afterwards.

        It does the bookkeeping too: right after this loop, each NumPy call costs a dozen envs.
        """
        finished_count = 0
        for slot in range(len(memory)):
            # Rows lie too far apart for the processor to guess which memory comes next.
            if slot + 2 < len(memory):
                for byte in range(0, _HEAD_BYTES, CACHE_LINE):
                    prefetch(memory[slot + 2], byte)
                prefetch_arrays(open_world(memory[slot + 1], shared))
            world = open_world(memory[slot], shared)
            episode = world.episode
            stepped[slot] = not episode.finished
            if episode.finished:
                rewards[slot] = refusals[slot] = 0
                terminated[slot] = truncated[slot] = won[slot] = False
                finished[slot] = True
                finished_count += 1
                continue
            rewards[slot] = step_slot(
                world, frame_skip, reward_kind, actions[slot], observations[slot]
            )
            terminated[slot] = episode.status != PLAYING
            truncated[slot] = episode.steps >= max_steps
            won[slot] = episode.status == WON
            refusals[slot] = episode.refusal
            finished[slot] = episode.finished = terminated[slot] | truncated[slot]
            finished_count += finished[slot]
        return finished_count

    return compiled(batch_step, kernels.name)


@cache
def bad_action_loop() -> Callable[[NDArray[np.int64], int], int]:
    def first_bad_action(actions: NDArray[np.int64], action_count: int) -> int:
        """Its slot, or -1."""
        for slot in range(len(actions)):
            if not 0 <= actions[slot] < action_count:
                return slot
        return -1

    return compiled(first_bad_action)
