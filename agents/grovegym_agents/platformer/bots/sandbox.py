"""The copy of the game on which a chart's moves are tried. It remembers the steps from one place.

Moves share their first steps, and a move that is tried again after a wait goes the same way until
it meets a platform. So the steps form a tree, and only those at a platform are played every time.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from grovegym.engine.jit import inlined, kernel
from grovegym.engine.loops import Kernels, stepper
from grovegym.engine.records import Array, Bytes, Int32, Record
from grovegym.engine.world import BaseWorld, Packer
from grovegym_agents.platformer.bots.trying import copy_row
from grovegym_agents.platformer.solver.loops import Pose, PoseKernel

MOST_NODES = 2**13
ROOT, UNTRACKED = 0, -1  # in Episode.steps, which holds a state's node


class Node(Record):
    """The step that leads to it, by the hero's centre."""

    x: float
    y: float
    to_x: float
    to_y: float


class Sizes(Record):
    nodes: int
    actions: int


class Tree(BaseWorld):
    sizes: Sizes
    nodes: Array[Node]
    children: Array[Int32]  # [node, action]; ROOT for none
    rows: Array[np.uint8]  # [node, byte]


class Sandbox(NamedTuple):
    world: Any
    episode: Any  # the world's
    row: Bytes  # as far as play changes it
    tree: Tree


def new_tree(row_bytes: int, actions: int) -> tuple[Bytes, Bytes]:
    """A `Tree`'s memory and its layout."""
    packer = Packer(Tree)
    packer.reserve(nodes=MOST_NODES, children=MOST_NODES * actions, rows=MOST_NODES * row_bytes)
    layout, size = packer.build()
    Tree(memory := np.zeros(size, np.uint8), layout).sizes.actions = actions
    return memory, layout


@kernel
def forget(tree: Tree) -> None:
    for link in range(tree.sizes.nodes * tree.sizes.actions):
        tree.children[link] = ROOT
    tree.sizes.nodes = 1


@cache
def sandbox_kernels(
    kernels: Kernels[Any], pose_of: PoseKernel, may_meet_platform: Callable[..., bool]
) -> tuple[Callable[[Sandbox, int, int], None], PoseKernel]:
    """What plays a step in a sandbox, always of the same ticks, and what gives its pose."""
    hold = stepper(kernels)

    @inlined
    def pose_in(sandbox: Sandbox) -> Pose:
        return pose_of(sandbox.world)

    @inlined
    def recall_or_play(sandbox: Sandbox, action: int, ticks: int) -> None:
        world, episode, row, tree = sandbox
        if episode.steps == UNTRACKED:
            hold(world, action, ticks)
            return
        link = episode.steps * tree.sizes.actions + action
        child, now = tree.children[link], episode.ticks
        if child != ROOT and not may_meet_platform(world, tree.nodes[child], ticks):
            copy_row(tree.rows[child * len(row) :], row)
            episode.ticks = now + ticks
            return
        before, new = pose_of(world), tree.sizes.nodes
        hold(world, action, ticks)
        episode.steps = UNTRACKED
        if child == ROOT and new < len(tree.nodes):
            node, after = tree.nodes[new], pose_of(world)
            node.x, node.y, node.to_x, node.to_y = before.x, before.y, after.x, after.y
            if not may_meet_platform(world, node, ticks):
                episode.steps = tree.children[link] = new
                copy_row(row, tree.rows[new * len(row) :])
                tree.sizes.nodes += 1

    return recall_or_play, pose_in
