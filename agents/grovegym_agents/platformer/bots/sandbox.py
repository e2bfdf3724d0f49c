"""The copy of the game on which moves are tried. It remembers the steps from one state.

Moves share their first steps, so those form a tree. On a chart, a move that is tried again after a
wait goes the same way until it meets a platform, and only from there is it played every time.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from grovegym.engine.jit import inlined, kernel
from grovegym.engine.loops import Kernels, stepper
from grovegym.engine.records import Array, Bytes, Int32, Record, fill
from grovegym.engine.world import BaseWorld, Packer
from grovegym_agents.platformer.bots.trying import copy_row
from grovegym_agents.platformer.solver.loops import Pose, PoseKernel

MOST_NODES = 2**12
LONGEST_ROW = 2048  # bytes; a longer one takes about as long to copy as a step to play
MOST_KEPT = 2**9  # nodes, as play goes on; more would not stay in the processor's cache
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
    present: int  # the node of the real game's state, or UNTRACKED
    spans_waits: bool  # whether its root stands for several times


class Path(Record):
    """A box around the hero's centre at the start of each step."""

    left: float
    right: float
    top: float
    bottom: float


class Tree(BaseWorld):
    sizes: Sizes
    path: Path
    nodes: Array[Node]
    children: Array[Int32]  # [node, action]; ROOT for none
    rows: Array[np.uint8]  # [node, byte]


class Sandbox(NamedTuple):
    world: Any
    episode: Any  # the world's
    row: Bytes  # as far as play changes it
    tree: Tree


def new_tree(row_bytes: int, actions: int, spans_waits: bool) -> tuple[Bytes, Bytes]:
    """A `Tree`'s memory and its layout."""
    packer, most = Packer(Tree), MOST_NODES if spans_waits or row_bytes <= LONGEST_ROW else 1
    packer.reserve(nodes=most, children=most * actions, rows=most * row_bytes)
    layout, size = packer.build()
    memory = np.zeros(size, np.uint8)
    fill(Tree(memory, layout).sizes, actions=actions, spans_waits=spans_waits)
    return memory, layout


@kernel
def forget(tree: Tree) -> None:
    for link in range(tree.sizes.nodes * tree.sizes.actions):
        tree.children[link] = ROOT
    tree.sizes.nodes, tree.sizes.present = 1, ROOT


@inlined
def follow(tree: Tree, action: int) -> None:
    """After a step of the real game. What was tried beyond that step need not be tried again."""
    sizes = tree.sizes
    if sizes.present != UNTRACKED:
        child = tree.children[sizes.present * sizes.actions + action]
        sizes.present = child if child != ROOT and sizes.nodes < MOST_KEPT else UNTRACKED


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
    def holds_now(sandbox: Sandbox, node: int, ticks: int) -> bool:
        tree = sandbox.tree
        return not (
            tree.sizes.spans_waits and may_meet_platform(sandbox.world, tree.nodes[node], ticks)
        )

    @inlined
    def recall_or_play(sandbox: Sandbox, action: int, ticks: int) -> None:
        world, episode, row, tree = sandbox
        before, path = pose_of(world), tree.path
        path.left, path.right = min(path.left, before.x), max(path.right, before.x)
        path.top, path.bottom = min(path.top, before.y), max(path.bottom, before.y)
        if episode.steps == UNTRACKED:
            hold(world, action, ticks)
            return
        link = episode.steps * tree.sizes.actions + action
        child, now = tree.children[link], episode.ticks
        if child != ROOT and holds_now(sandbox, child, ticks):
            copy_row(tree.rows[child * len(row) :], row)
            episode.ticks = now + ticks
            return
        new = tree.sizes.nodes
        hold(world, action, ticks)
        episode.steps = UNTRACKED
        if child == ROOT and new < len(tree.nodes):
            node, after = tree.nodes[new], pose_of(world)
            node.x, node.y, node.to_x, node.to_y = before.x, before.y, after.x, after.y
            if holds_now(sandbox, new, ticks):
                episode.steps = tree.children[link] = new
                copy_row(row, tree.rows[new * len(row) :])
                tree.sizes.nodes += 1

    return recall_or_play, pose_in
