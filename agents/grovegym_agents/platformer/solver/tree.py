"""The search's memory: a tree of game states, each stored as the words that differ from its parent.

A state costs a few hundred bytes however large the level is, and only once it has been picked.
Changes are kept as exclusive-ors, so the same list leads from a parent to its child and back.
"""

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.heap import Entry
from grovegym.engine.jit import kernel
from grovegym.engine.random import Stream
from grovegym.engine.records import Array, Int8, Int16, Int32, Record
from grovegym.engine.world import BaseWorld, Shared

ROOT = 0
NOT_FOUND = -1

Words = NDArray[np.uint64]  # an env's row of memory


class Node(Record):
    parent: int
    depth: Int32
    first_move: Int32  # it is `steps` steps from its parent, by the moves that start here
    steps: Int32
    first_change: Int32
    end_change: Int32
    picks: Int32
    rank: Int32  # how many nodes its cell had before it
    gems: Int32  # as in Pose
    leg: Int16  # of the tour, if there is one
    action: Int8  # the last one held
    on_ground: bool
    x: float
    y: float
    keys: int  # as in Pose
    doors: int
    path_cost: float  # px added to its distance, for the time, keys and lives that it has used


class Move(Record):
    action: int
    steps: int


class Span(Record):
    """Words of the row that play can change."""

    first: int
    end: int


class Leg(Record):
    """Of a tour: the way to a gem or a key, or last, to the goal."""

    word: int  # of the row, in which `bit` is set once that has been taken
    bit: np.uint64
    is_gem: bool
    ends_on_ground: bool  # for the last leg, where the tour ends short of a win
    first_stage: int  # its part of the guide
    first_transition: int
    end_transition: int
    rest: float  # px, of the legs that follow


class Pace(Record):
    step_ticks: int  # keys change only between steps
    stride_steps: int  # how often a state is looked at
    jump_steps: int  # how long a jump lasts
    run_speed: float  # px per tick
    jump_speed: float  # px/s
    action_count: int
    further_jumps: int  # in the air or off walls, that a random run may make in one flight
    gems_needed: int


class Progress(Record):
    node_count: int
    move_count: int
    change_count: int
    heap_size: int
    loaded: int  # the node whose state is in `base`
    winner: int
    furthest_leg: int  # of a node on the ground
    ticks: int  # simulated
    deadline: float  # the episode's tick after which a state is a dead end
    retry_cost: float  # see Style
    crowd_cost: float
    path_cost_weight: float
    air_cost: float
    stops_at_win: bool  # if not, it only roams, and any way to a place is as good as another
    random: Stream


class Tree(BaseWorld):
    pace: Shared[Pace]
    progress: Progress
    spans: Shared[Array[Span]]
    legs: Shared[Array[Leg]]  # empty unless it follows a tour
    base: Array[np.uint64]
    seen: Array[Int8]  # a bit per hashed bucket of states
    crowds: Array[Int32]  # how many nodes each cell has, apart by keys, doors and gems
    nodes: Array[Node]
    heap: Array[Entry]
    moves: Array[Move]
    changed_words: Array[Int32]
    changed_bits: Array[np.uint64]


@kernel
def store(tree: Tree, index: int, row: Words) -> None:
    """`row` is the state of node `index`, whose parent is loaded. Now the node itself is."""
    progress, base, count = tree.progress, tree.base, tree.progress.change_count
    tree.nodes[index].first_change = count
    for span in tree.spans:
        for word in range(span.first, span.end):
            if row[word] != base[word]:
                tree.changed_words[count], tree.changed_bits[count] = word, row[word] ^ base[word]
                base[word] = row[word]
                count += 1
    tree.nodes[index].end_change = progress.change_count = count
    progress.loaded = index


@kernel
def load(tree: Tree, index: int) -> None:
    """Walks to a stored node, by way of the ancestor that it shares with the loaded one."""
    nodes, base, words, bits = tree.nodes, tree.base, tree.changed_words, tree.changed_bits
    deeper, other = tree.progress.loaded, index
    while deeper != other:
        if nodes[deeper].depth < nodes[other].depth:
            deeper, other = other, deeper
        for change in range(nodes[deeper].first_change, nodes[deeper].end_change):
            base[words[change]] ^= bits[change]
        deeper = nodes[deeper].parent
    tree.progress.loaded = index


@kernel
def restore(tree: Tree, row: Words) -> None:
    """Puts the loaded node's state in `row`."""
    for span in tree.spans:
        source, target = tree.base[span.first : span.end], row[span.first : span.end]
        for word in range(len(target)):
            target[word] = source[word]


def moves_to(tree: Tree, index: int) -> list[tuple[int, int]]:
    """The (steps, action) pairs that lead from the root to a node."""
    nodes, moves = np.asarray(tree.nodes), np.asarray(tree.moves)
    parents, firsts, lengths = nodes["parent"], nodes["first_move"], nodes["steps"]
    actions, durations = moves["action"], moves["steps"]
    edges = []
    while index != ROOT:
        edges.append((firsts.item(index), lengths.item(index)))
        index = parents.item(index)
    route: list[tuple[int, int]] = []
    for move, left in reversed(edges):
        while left:
            steps, action = min(left, durations.item(move)), actions.item(move)
            left, move = left - steps, move + 1
            if route and route[-1][1] == action:
                steps += route.pop()[0]
            route.append((steps, action))
    return route
