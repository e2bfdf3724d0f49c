"""The solver's compiled loops, which play the game's own kernels.

The search is best-first. A node's first pick tries each action for one stride, which crosses easy
ground in a straight line. A node on the ground then returns to the queue at a rising cost, and each
later pick plays a random run of keys from it, timed to the step. That finds the jumps that need
exact timing, and the waits and detours, and spreads backwards from wherever the search is stuck.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import PLAYING, WON
from grovegym.engine.heap import drop_cheapest, push
from grovegym.engine.jit import compiled, kernel
from grovegym.engine.loops import Kernels, stepper
from grovegym.engine.random import uniform
from grovegym.engine.records import Array, Bytes, Record
from grovegym.platformer.controls import JUMP, LEFT, RIGHT, UP
from grovegym_agents.platformer.solver.distances import Guide, Transition, distance_at
from grovegym_agents.platformer.solver.grid import locate
from grovegym_agents.platformer.solver.tree import (
    NOT_FOUND,
    ROOT,
    Tree,
    Words,
    load,
    restore,
    store,
)

LONGEST_TRY = 6  # strides for which a first pick holds an action that has changed nothing yet
MOST_MOVES = 5  # in a random run
MOST_FURTHER_JUMPS = 8  # in a chain of jumps, which is one
LONGEST_RUN = 2 * MOST_FURTHER_JUMPS + 3  # moves
LONG_MOVE_CHANCE, LONG_MOVE_JUMPS = 0.02, 12  # such as waiting for a beetle to walk away
CLIMB_CHANCE = 0.2  # of a move in a random run, where there are ladders
MOST_NEW_NODES = 256  # from one pick
BUCKET_PX = 8

# In px of distance from the goal.
TIME_COST = 0.5  # per px that running would have covered
KEY_COST = 12.0  # per change of keys, which keeps routes plain
LIFE_COST = 400.0
GEM_COST = 48.0  # for each that is still needed, so that a tour takes those that it passes
FIRST_RETRY_COST = 96.0

_HASH_MIX = np.uint64(0x9E3779B97F4A7C15)


class Pose(NamedTuple):
    x: float  # the hero's centre
    y: float
    vy: float
    on_ground: bool
    lives: int
    mode: int  # whatever else tells two states in one place apart, coarsely
    keys: int  # a bit for each that has been taken
    doors: int  # and for each that is open
    carrier: int  # 0 none, 1 a ladder, or a number for each moving platform and its direction
    air_jumps: int  # left in this flight; 0 on the ground
    wall: int  # the side on which it can jump off a wall: -1, 0 for neither, or 1
    gems: int  # how many of the needed ones it has


class Footprint(Record):
    x: float
    y: float
    vy: float
    on_ground: bool
    is_carried: bool
    lives: int
    keys: int
    doors: int


PoseKernel = Callable[[Any], Pose]


@cache
def trace_loop(kernels: Kernels[Any], pose_of: PoseKernel) -> Callable[..., int]:
    open_world, hold = kernels.world, stepper(kernels)

    def trace(
        row: Bytes,
        shared: Bytes,
        keys: NDArray[np.int64],
        until_landing: bool,
        trail: Array[Footprint],
    ) -> int:
        """Plays an action a tick, notes the pose after each, and returns how many it played."""
        world, has_flown = open_world(row, shared), False
        for tick in range(len(keys)):
            hold(world, keys[tick], 1)
            pose, mark = pose_of(world), trail[tick]
            mark.x, mark.y, mark.vy = pose.x, pose.y, pose.vy
            mark.on_ground, mark.lives = pose.on_ground, pose.lives
            mark.keys, mark.doors, mark.is_carried = pose.keys, pose.doors, pose.carrier > 0
            has_landed = has_flown and pose.on_ground
            if world.episode.status != PLAYING or (until_landing and has_landed):
                return tick + 1
            has_flown |= not pose.on_ground
        return len(keys)

    return compiled(trace, kernels.name)


@cache
def search_loop(kernels: Kernels[Any], pose_of: PoseKernel) -> Callable[..., None]:
    open_world, hold = kernels.world, stepper(kernels)

    @kernel
    def follow(
        tree: Tree, world: Any, words: Words, guide: Guide, first_move: int, end_move: int
    ) -> bool:
        """Plays moves from the loaded node, and adds what is new. True if anything was."""
        pace, progress = tree.pace, tree.progress
        is_try, nodes_before = end_move == first_move + 1, progress.node_count
        start, parent = pose_of(world), tree.nodes[progress.loaded]
        leg, played, held, path_cost = int(parent.leg), 0, parent.action, parent.path_cost
        origin = _bucket(tree, start, leg)
        for move in tree.moves[first_move:end_move]:
            path_cost += KEY_COST * (move.action != held)
            held = move.action
            for done in range(0, move.steps, pace.stride_steps):
                steps = min(pace.stride_steps, move.steps - done)
                hold(world, held, steps * pace.step_ticks)
                progress.ticks += steps * pace.step_ticks
                played += steps
                path_cost += TIME_COST * pace.run_speed * steps * pace.step_ticks
                status, pose = world.episode.status, pose_of(world)
                if world.episode.ticks > progress.deadline:
                    return progress.node_count > nodes_before
                if len(tree.legs) > 0 and status == PLAYING:
                    leg = _next_leg(tree, words, pose, leg)
                    status = WON if tree.legs[leg].ends_on_ground and pose.on_ground else status
                if status == WON and progress.stops_at_win:
                    progress.winner = _add_node(tree, pose, first_move, played, held, path_cost)
                if status != PLAYING:
                    return progress.node_count > nodes_before
                bucket = _bucket(tree, pose, leg)
                if _is_new(tree, bucket) and progress.node_count < nodes_before + MOST_NEW_NODES:
                    distance = _distance(tree, guide, pose, leg)
                    if distance < math.inf or not progress.stops_at_win:
                        cost = path_cost + LIFE_COST * (start.lives - pose.lives)
                        index = _add_node(tree, pose, first_move, played, held, cost)
                        cell = _crowd_of(tree, guide, pose, leg)
                        tree.nodes[index].rank, tree.nodes[index].leg = tree.crowds[cell], leg
                        progress.furthest_leg = max(progress.furthest_leg, leg * pose.on_ground)
                        tree.crowds[cell] += 1
                        _enqueue(tree, index, distance)
                if is_try and bucket != origin:
                    return progress.node_count > nodes_before
        return progress.node_count > nodes_before

    def search(
        memory: Bytes,
        layout: Bytes,
        row: Bytes,
        words: Words,
        shared: Bytes,
        fields: NDArray[np.void],
        transitions: Array[Transition],
        last_tick: int,
    ) -> None:
        """Goes on until a win, `last_tick` or a full memory. `words` is a view of `row`."""
        tree, world = Tree(memory, layout), open_world(row, shared)
        pace, progress, guide = tree.pace, tree.progress, Guide(fields, transitions)
        _requeue(tree, guide)
        while progress.winner == NOT_FOUND and progress.ticks < last_tick and has_room(tree):
            index = tree.heap[0].index
            node = tree.nodes[index]
            progress.heap_size = drop_cheapest(tree.heap, progress.heap_size)
            if node.picks == 0 and index != ROOT:
                load(tree, node.parent)
                restore(tree, words)
                move, left = node.first_move, node.steps
                while left > 0:
                    steps = min(left, tree.moves[move].steps)
                    hold(world, tree.moves[move].action, steps * pace.step_ticks)
                    move, left = move + 1, left - steps
                progress.ticks += node.steps * pace.step_ticks
                store(tree, index, words)
            load(tree, index)
            for action in range(pace.action_count if node.picks == 0 else 1):
                first = progress.move_count
                end = _write_try(tree, action) if node.picks == 0 else _write_random_run(tree)
                restore(tree, words)
                if follow(tree, world, words, guide, first, end):
                    progress.move_count = end
                if progress.winner != NOT_FOUND:
                    break
            node.picks += 1
            if node.on_ground or index == ROOT:
                _enqueue(tree, index, _distance(tree, guide, node, int(node.leg)))

    return compiled(search, kernels.name)


@kernel
def _next_leg(tree: Tree, row: Words, pose: Pose, leg: int) -> int:
    """The first from `leg` on whose gem or key is still to be taken, or else the last."""
    while leg < len(tree.legs) - 1:
        stop = tree.legs[leg]
        if not (row[stop.word] & stop.bit or (stop.is_gem and pose.gems >= tree.pace.gems_needed)):
            break
        leg += 1
    return leg


@kernel
def _distance(tree: Tree, guide: Guide, place: Any, leg: int) -> float:
    """From a Pose or a Node to the goal, by way of the rest of the tour."""
    if len(tree.legs) == 0:
        return distance_at(guide, place)
    own = tree.legs[leg]
    transitions = guide.transitions[own.first_transition : own.end_transition]
    distance = distance_at(Guide(guide.fields[own.first_stage :], transitions), place)
    return float(distance + own.rest + GEM_COST * (tree.pace.gems_needed - place.gems))


@kernel
def has_room(tree: Tree) -> bool:
    """Whether the tree has memory for one more pick."""
    progress = tree.progress
    return (
        progress.node_count + MOST_NEW_NODES + 1 < len(tree.nodes)
        and progress.move_count + tree.pace.action_count + LONGEST_RUN < len(tree.moves)
        and progress.change_count + len(tree.base) < len(tree.changed_words)
    )


@kernel
def _write_try(tree: Tree, action: int) -> int:
    """Returns where the moves end. Actions go backwards, so ties favour the plainer.

    Up and down come last: away from a ladder they repeat what another has done, and add nothing.
    """
    move = tree.moves[tree.progress.move_count]
    move.action = UP - 1 - action if action < UP else action
    move.steps = LONGEST_TRY * tree.pace.stride_steps
    return tree.progress.move_count + 1


@kernel
def _write_random_run(tree: Tree) -> int:
    """Mostly one direction, with jump pressed and released in turn."""
    random, first = tree.progress.random, tree.progress.move_count
    if tree.pace.further_jumps > 0 and uniform(random) < 0.5:
        return _write_chain_of_jumps(tree)
    end = first + 2 + int(uniform(random) * (MOST_MOVES - 1))
    heading = LEFT if uniform(random) < 0.5 else RIGHT
    jumping = uniform(random) < 0.25
    for move in tree.moves[first:end]:
        key = heading if uniform(random) < 0.6 else int(uniform(random) * JUMP)
        move.action = key + JUMP * jumping
        share = uniform(random) if jumping else uniform(random) ** 2
        if tree.pace.action_count > UP and uniform(random) < CLIMB_CHANCE:
            move.action = UP + int(uniform(random) < 0.5)
        if uniform(random) < LONG_MOVE_CHANCE:
            share *= LONG_MOVE_JUMPS
        move.steps = 1 + int(share * tree.pace.jump_steps)
        jumping = not jumping if uniform(random) < 0.8 else jumping
    return end


@kernel
def _write_chain_of_jumps(tree: Tree) -> int:
    """A run-up, and then jumps of about one length: all one way, or from side to side."""
    random, pace, first = tree.progress.random, tree.pace, tree.progress.move_count
    end = first + 5 + 2 * int(math.sqrt(uniform(random)) * pace.further_jumps)
    heading = LEFT if uniform(random) < 0.5 else RIGHT
    turning, share = uniform(random) ** 3, 0.3 + 0.8 * uniform(random)
    run_up = tree.moves[first]
    run_up.action, run_up.steps = heading, 1 + int(uniform(random) ** 2 * pace.jump_steps)
    for index in range(first + 1, end, 2):
        hold, release = tree.moves[index], tree.moves[index + 1]
        hold.steps = 1 + int(share * (0.9 + 0.2 * uniform(random)) * pace.jump_steps)
        hold.action, release.action, release.steps = heading + JUMP, heading, 1
        heading = LEFT + RIGHT - heading if uniform(random) < turning else heading
    tree.moves[end - 1].steps = pace.jump_steps
    return end


@kernel
def _bucket(tree: Tree, pose: Pose, leg: int) -> np.uint64:
    """A hash that is equal for states too much alike to search from both."""
    code = _progress_code(tree, pose, leg)
    across, down = math.floor(pose.x / BUCKET_PX), math.floor(pose.y / BUCKET_PX)
    speed = math.floor(3 * pose.vy / tree.pace.jump_speed)
    for part in (across, down, speed, pose.lives, 2 * pose.mode + pose.on_ground):
        code = hash_with(code, part)
    return code


@kernel
def _crowd_of(tree: Tree, guide: Guide, pose: Pose, leg: int) -> int:
    column, row = locate(guide.fields[0], pose.x, pose.y)
    shift = int(hash_with(_progress_code(tree, pose, leg), pose.carrier) >> np.uint64(32))
    return int(column * guide.fields.shape[2] + row + shift) % len(tree.crowds)


@kernel
def _progress_code(tree: Tree, pose: Pose, leg: int) -> np.uint64:
    """On a tour, gems that are taken in passing make no new states."""
    tour = hash_with(np.uint64(0), leg if len(tree.legs) > 0 else pose.gems)
    return hash_with(hash_with(tour, pose.keys), pose.doors)


@kernel
def hash_with(code: np.uint64, part: int) -> np.uint64:
    code = (code + np.uint64(part)) * _HASH_MIX
    return code ^ code >> np.uint64(32)


@kernel
def hash_with_float(code: np.uint64, part: float) -> np.uint64:
    return hash_with(code, int(np.float64(part).view(np.int64)))


@kernel
def _is_new(tree: Tree, bucket: np.uint64) -> bool:
    """Also marks it as seen. A hash collision hides one state, which runs may still go through."""
    bit = int(bucket >> np.uint64(32)) % (8 * len(tree.seen))
    was = tree.seen[bit // 8]
    tree.seen[bit // 8] = was | 1 << bit % 8
    return bool(tree.seen[bit // 8] != was)


@kernel
def _add_node(
    tree: Tree, pose: Pose, first_move: int, steps: int, action: int, path_cost: float
) -> int:
    progress = tree.progress
    node = tree.nodes[progress.node_count]
    node.parent, node.depth = progress.loaded, tree.nodes[progress.loaded].depth + 1
    node.first_move, node.steps = first_move, steps
    node.x, node.y, node.on_ground = pose.x, pose.y, pose.on_ground
    node.action, node.path_cost, node.keys, node.doors = action, path_cost, pose.keys, pose.doors
    node.gems = pose.gems
    progress.node_count += 1
    return progress.node_count - 1


@kernel
def _enqueue(tree: Tree, index: int, distance: float) -> None:
    node, progress = tree.nodes[index], tree.progress
    distance += 0.0 if node.on_ground else progress.air_cost
    retries = FIRST_RETRY_COST * (node.picks > 0) + progress.retry_cost * node.picks
    cost = (
        distance
        + retries
        + progress.crowd_cost * node.rank
        + node.path_cost * progress.path_cost_weight
    )
    progress.heap_size = push(tree.heap, progress.heap_size, cost, index)


@kernel
def _requeue(tree: Tree, guide: Guide) -> None:
    """The guide and the style may have changed since the last call."""
    count, tree.progress.heap_size = tree.progress.heap_size, 0
    for slot in range(count):
        index = tree.heap[slot].index
        node = tree.nodes[index]
        _enqueue(tree, index, _distance(tree, guide, node, int(node.leg)))
