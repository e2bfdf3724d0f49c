"""The compiled loops that every front end calls, built once per game."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import (
    ACCEPTED,
    ENDED_BY_HARM,
    ENDED_IN_A_WIN,
    GOING_ON,
    LOST,
    OUT_OF_TIME,
    PLAYING,
    UNTIL_STOPPED,
    WON,
    Episode,
)
from grovegym.engine.hardware import CACHE_LINE, prefetch
from grovegym.engine.jit import compiled, inlined, kernel, separate
from grovegym.engine.random import STICKING, between, side_draw
from grovegym.engine.records import Bytes
from grovegym.engine.splits import MOST_DRAWS, is_in_span
from grovegym.engine.step_config import (
    DIFFICULTY,
    ENDING,
    LEVEL_ID,
    POINTS,
    SCORE,
    WIN,
    StepConfig,
    StepConfigView,
)
from grovegym.engine.threads import Claims, claim
from grovegym.engine.world import World

Flags = NDArray[np.bool_]
Parts = tuple[float, float, float, float, float, float]  # of a reward, with their weights applied

BAD_ACTION = -1  # from a batch's step, in place of a count; it has changed nothing
CONTINUE = -1  # in place of an action, for `advancer`

_HEAD_BYTES = 8 * CACHE_LINE  # where a row keeps its records
_OWN_RULES_BYTES = 14 * CACHE_LINE  # where an env's own shared block keeps its table and rules
_ROUNDING = 1e-12  # what a sum in another order may leave of a reward
_NO_PARTS = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


@inlined
def _allow_everything(world: Any, mask: Flags) -> None:
    for action in range(len(mask)):
        mask[action] = True


@inlined
def _do_nothing(world: Any) -> None:
    pass


@inlined
def _hash_of_id(world: Any) -> np.uint64:
    return np.uint64(world.episode.level_id)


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
    prefetch: Callable[[World], None] = _do_nothing  # the arrays that the next step reads
    # Of a level that has just been generated, for the option `split`: equal for equal layouts.
    content_hash: Callable[[World], np.uint64] = _hash_of_id
    # Before a tick, it may play at once any of the step's ticks on which little happens. It
    # counts them in Episode.ticks and ticks_left. Not every loop calls it.
    skip: Callable[[World], None] = _do_nothing

    def __hash__(self) -> int:
        return hash(self.name)  # every step looks its loop up by this


@cache
def advancer(kernels: Kernels[World]) -> Callable[..., bool]:
    """A kernel that plays an action for up to `ticks`, and says if its step has more to come."""
    act, skip, tick = kernels.act, kernels.skip, kernels.tick

    @separate
    def advance(world: World, action: int, frame_skip: int, ticks: int) -> bool:
        episode = world.episode
        if action != CONTINUE:
            episode.reward, episode.refusal = 0.0, ACCEPTED
            if episode.status == PLAYING:
                episode.ticks_left = frame_skip
                act(world, action)
        until = episode.ticks + ticks
        while episode.ticks_left > 0 and episode.status == PLAYING:
            if ticks == UNTIL_STOPPED:
                skip(world)
                if episode.ticks_left == 0:
                    break
            elif episode.ticks >= until:
                return True
            episode.ticks_left -= 1
            episode.ticks += 1
            tick(world)
        return False

    return advance


@cache
def stepper(kernels: Kernels[World]) -> Callable[[World, int, int], None]:
    """A kernel that plays one action, from 0 up. Search and bots build their loops on it."""
    advance = advancer(kernels)

    @inlined
    def play(world: World, action: int, frame_skip: int) -> None:
        advance(world, np.int64(action), np.int64(frame_skip), UNTIL_STOPPED)  # one set of types

    return play


@cache
def resetter(kernels: Kernels[World]) -> Callable[[Bytes, Bytes, StepConfig], None]:
    open_world, reset_world, content_hash = kernels.world, kernels.reset, kernels.content_hash

    @separate
    def reset_row(row: Bytes, shared: Bytes, step_config: StepConfig) -> None:
        world = open_world(row, shared)
        episode, request = world.episode, world.episode.request
        asked = request.has_id, request.is_label, request.difficulty, request.level_id
        low, high = step_config.split_low, step_config.split_high
        takes_any = request.has_id or high - low == 1
        for _ in range(MOST_DRAWS):
            drawn = between(episode.level_draws, step_config.first_id, step_config.last_id)
            draws = episode.level_draws.counter
            for byte in range(len(row)):
                row[byte] = 0
            episode.level_draws.counter = draws
            request.has_id, request.is_label, request.difficulty, request.level_id = asked
            episode.level_id = request.level_id if request.has_id else drawn
            episode.random.counter = np.uint64(drawn if request.is_label else episode.level_id)
            reset_world(world)
            if takes_any or is_in_span(content_hash(world), low, high):
                break

    return reset_row


# In the loops below, env i's rules and level start at byte i × `stride` of `shared`. The stride is
# 0 where all envs have the same.


@cache
def reset_loop(kernels: Kernels[World]) -> Callable[..., None]:
    reset_row = resetter(kernels)

    def reset(memory: Bytes, shared: Bytes, stride: int, chosen: Flags, packed: Bytes) -> None:
        for slot in range(len(memory)):
            if chosen[slot]:
                reset_row(
                    memory[slot],
                    shared[slot * stride :],
                    StepConfigView(packed, packed).step_config,
                )

    open_world, play = kernels.world, stepper(kernels)

    def sequel(memory: Bytes, shared: Bytes, stride: int, chosen: Flags, packed: Bytes) -> None:
        play(open_world(memory[0], shared), 0, 1)

    return compiled(reset, kernels.name, sequel)


@cache
def observe_loop(kernels: Kernels[World]) -> Callable[..., None]:
    open_world, observe_world = kernels.world, kernels.observe

    def observe(
        memory: Bytes, shared: Bytes, stride: int, chosen: Flags, observations: NDArray[Any]
    ) -> None:
        for slot in range(len(memory)):
            if chosen[slot]:
                observe_world(open_world(memory[slot], shared[slot * stride :]), observations[slot])

    return compiled(observe, kernels.name)


@cache
def mask_loop(kernels: Kernels[World]) -> Callable[..., None]:
    open_world, legal = kernels.world, kernels.legal

    def mask(memory: Bytes, shared: Bytes, stride: int, masks: Flags) -> None:
        for slot in range(len(memory)):
            legal(open_world(memory[slot], shared[slot * stride :]), masks[slot])

    return compiled(mask, kernels.name)


@cache
def slot_stepper(kernels: Kernels[World]) -> Callable[..., tuple[float, Parts]]:
    """A kernel that steps one env, and returns its reward and the parts of that."""
    play = stepper(kernels)

    @inlined
    def step_slot(world: World, step_config: StepConfig, action: int) -> tuple[float, Parts]:
        episode, paid = world.episode, world.episode.parts
        if step_config.sticky == 0 or not _sticks(episode, step_config.sticky):
            episode.action = action
        was_playing, score_before = episode.status == PLAYING, episode.score
        paid.bonus = paid.penalty = paid.goal = 0.0
        play(world, episode.action, step_config.frame_skip)
        episode.steps += 1
        episode.finished = (episode.status != PLAYING) | _is_out_of_time(episode, step_config)
        reward = episode.reward
        main = reward - (paid.bonus + paid.penalty + paid.goal)
        main = main if abs(main) > _ROUNDING else 0.0
        parts = main, paid.bonus, paid.penalty, paid.goal, 0.0, 0.0
        if not step_config.is_shaped:
            weights = step_config.weights
            parts = (
                weights.main * main,
                weights.bonus * paid.bonus,
                weights.penalty * paid.penalty + 0.0,  # never -0.0
                weights.goal * paid.goal,
                weights.win * (was_playing & (episode.status == WON)),
                weights.score * (episode.score - score_before),
            )
            reward = parts[0] + parts[1] + parts[2] + parts[3] + parts[4] + parts[5]
        episode.total_reward += reward
        return reward, parts

    return step_slot


@kernel
def _sticks(episode: Episode, chance: float) -> bool:
    return episode.steps > 0 and side_draw(episode.level_draws, STICKING, episode.steps) < chance


@inlined
def _is_out_of_time(episode: Episode, step_config: StepConfig) -> bool:
    is_late = (episode.ticks >= episode.deadline) & (episode.deadline > 0)
    return step_config.has_time_limit & is_late & (episode.status == PLAYING)


@inlined
def _ending(episode: Episode, step_config: StepConfig) -> int:
    if episode.status == PLAYING:
        return OUT_OF_TIME if _is_out_of_time(episode, step_config) else GOING_ON
    return ENDED_BY_HARM + episode.events.harm_cause if episode.status == LOST else ENDED_IN_A_WIN


@cache
def single_step_loop(kernels: Kernels[World]) -> Callable[..., tuple[Any, ...]]:
    """One env, with the results as scalars: output arrays would cost more than the step."""
    open_world, step_slot, observe = kernels.world, slot_stepper(kernels), kernels.observe

    def single_step(
        memory: Bytes, shared: Bytes, packed: Bytes, action: int, observation: NDArray[Any]
    ) -> tuple[float, int, int, int, int, int, Parts]:
        world, step_config = (
            open_world(memory[0], shared),
            StepConfigView(packed, packed).step_config,
        )
        reward, parts = step_slot(world, step_config, action)
        observe(world, observation)
        now, ending = world.episode, _ending(world.episode, step_config)
        return reward, now.refusal, now.level_id, now.difficulty, now.score, ending, parts

    return compiled(single_step, kernels.name)


@cache
def batch_step_loop(kernels: Kernels[World]) -> Callable[..., int]:
    open_world, step_slot, observe = kernels.world, slot_stepper(kernels), kernels.observe
    reset_row, prefetch_arrays = resetter(kernels), kernels.prefetch

    def batch_step(
        thread: int,
        claims: Claims,
        memory: Bytes,
        shared: Bytes,
        stride: int,
        packed: Bytes,
        restarts: bool,
        actions: NDArray[np.int64],
        observations: NDArray[Any],
        rewards: NDArray[np.float64],
        terminated: Flags,
        truncated: Flags,
        won: Flags,
        refusals: NDArray[np.int64],
        metrics: NDArray[np.int64],
        reward_parts: NDArray[np.float64],
        finished: Flags,
    ) -> int:
        """Steps the envs that it claims, and returns how many of them are then finished.

        It does the bookkeeping too: right after this loop, each NumPy call costs a dozen envs.
        """
        step_config = StepConfigView(packed, packed).step_config
        if not _are_all_below(actions, step_config.action_count):
            return BAD_ACTION
        finished_count, last_slot = 0, len(memory) - 1
        pays_for_more = step_config.weights.win != 0 or step_config.weights.score != 0
        first, end = claim(claims, thread)
        while first < end:
            for slot in range(first, end):
                # Rows lie too far apart for the processor to guess which memory comes next. It
                # can wait for only a dozen cache lines at once, so they are asked for in lots.
                for byte in range(0, _HEAD_BYTES, CACHE_LINE):
                    prefetch(memory[min(slot + 4, last_slot)], byte)
                own_shared = shared[slot * stride :]
                world = open_world(memory[slot], own_shared)
                episode, reward, parts = world.episode, 0.0, _NO_PARTS
                plays = not episode.finished
                if plays:
                    reward, parts = step_slot(world, step_config, actions[slot])
                    episode.finished |= episode.steps >= step_config.max_steps
                elif restarts:
                    reset_row(memory[slot], own_shared, step_config)
                ahead = min(slot + 2, last_slot)
                prefetch_arrays(open_world(memory[ahead], shared[ahead * stride :]))
                if plays or restarts:
                    observe(world, observations[slot])
                for byte in range(0, _OWN_RULES_BYTES if stride else 0, CACHE_LINE):
                    prefetch(shared, (slot + 4) * stride + byte)
                ending = _ending(episode, step_config)
                rewards[slot] = reward
                terminated[slot] = plays & (episode.status != PLAYING)
                is_cut = (episode.steps >= step_config.max_steps) | (ending == OUT_OF_TIME)
                truncated[slot] = plays & is_cut
                won[slot] = plays & (episode.status == WON)
                refusals[slot] = episode.refusal if plays else ACCEPTED
                metrics[LEVEL_ID, slot], metrics[DIFFICULTY, slot] = (
                    episode.level_id,
                    episode.difficulty,
                )
                metrics[POINTS, slot], metrics[ENDING, slot] = episode.score, ending
                for part in range(WIN):
                    reward_parts[part, slot] = parts[part]
                if pays_for_more:
                    reward_parts[WIN, slot], reward_parts[SCORE, slot] = parts[WIN], parts[SCORE]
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
