"""One search for a win. After the verdict it can go on to visit gems, and what may be traps."""

import math
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.records import Array, Bytes, blank, fill
from grovegym.engine.world import Packer
from grovegym_agents.platformer.solver.course import Course, Keys
from grovegym_agents.platformer.solver.distances import Guide, distance_field, guide_of, stage_of
from grovegym_agents.platformer.solver.grid import Place, places_of, to_cell, to_place
from grovegym_agents.platformer.solver.loops import MOST_FURTHER_JUMPS, has_room, search_loop
from grovegym_agents.platformer.solver.tree import NOT_FOUND, ROOT, Leg, Pace, Tree, moves_to, store

# About 300 MB in all, of which the system provides only the part that is used.
MOST_NODES, MOST_CHANGES = 1_500_000, 12_000_000
SEEN_BYTES_PER_CELL, MOST_SEEN_BYTES = 512, 2**24
STRIDE_PX, STRIDES_PER_JUMP = 13, 8  # a stride is as long as the shorter of these allows
WORD = 8  # bytes
MOST_ADOPTED_WORDS = 10**6  # in all the states that are kept of a bot's route
# `visit` heads for each place in turn, and comes back with more effort for those that it missed.
FIRST_EFFORT = 3_000  # ticks
LAST_EFFORT = 0.02  # as a share of the budget


class Style(NamedTuple):
    """Px added to a node's distance for each earlier pick of it, and each node in its cell."""

    retry_cost: float
    crowd_cost: float
    path_cost_weight: float = 1  # of the time and the key presses that led to a node
    air_cost: float = 0  # px added to a node in the air, which leaves jumps to the random runs


DIRECT = Style(8, 0)  # keeps to the shortest way, and hammers at a hard jump
WIDE = Style(2000, 300)  # spreads thinly, to find detours
ONWARD = Style(10, 20, 0.05, 1e4)  # seldom looks back, which suits a long way with waits and climbs
SCOUTING = Style(200, 1000, 0, 1e5)  # jumps at random from new ground, where the guide misleads
ROAMING = Style(300, 50, 0)


class Search:
    """Looks for a win from `row` by the tick `deadline`, changing keys only every `step_ticks`.

    With `legs` it follows a tour, and its guide has the fields of each leg in turn.
    """

    def __init__(
        self,
        course: Course[Any],
        row: Bytes,
        style: Style,
        step_ticks: int,
        deadline: float = math.inf,
        legs: Array[Leg] | None = None,
    ) -> None:
        self.course, self.row = course, row.copy()
        world = course.world(self.row)
        seen = SEEN_BYTES_PER_CELL * max(int(course.reach.cells.sum()), 1) * course.variety
        packer = Packer(Tree)
        packer.share("pace", _pace(course, step_ticks))
        packer.share("spans", [span_in(self.row, view) for view in course.changing(world)])
        packer.share("legs", blank(Leg, 0) if legs is None else legs)
        packer.reserve(
            base=len(row) // WORD,
            seen=min(seen, MOST_SEEN_BYTES),
            crowds=max(min(course.grid.size * course.variety, MOST_NODES), course.grid.size),
            nodes=MOST_NODES,
            heap=MOST_NODES,
            moves=MOST_NODES,
            changed_words=MOST_CHANGES,
            changed_bits=MOST_CHANGES,
        )
        self._layout, size = packer.build()
        self._memory = np.zeros(size, np.uint8)
        self._tree = tree = Tree(self._memory, self._layout)
        self._progress, pose = tree.progress, course.pose_in(row)
        np.asarray(tree.base)[:] = self.row.view(np.uint64)
        fill(tree.nodes[ROOT], x=pose.x, y=pose.y, on_ground=pose.on_ground)
        fill(tree.nodes[ROOT], keys=pose.keys, doors=pose.doors, gems=pose.gems)
        fill(
            self._progress,
            node_count=1,
            heap_size=1,
            winner=NOT_FOUND,
            stops_at_win=True,
            deadline=deadline,
            **style._asdict(),
        )

    @property
    def ticks(self) -> int:
        """Simulated so far."""
        return int(self._progress.ticks)

    @property
    def nodes(self) -> NDArray[np.void]:
        """Of Node: every state that it has kept."""
        return np.asarray(self._tree.nodes)[: self._progress.node_count]

    @property
    def queued(self) -> int:
        return int(self._progress.heap_size)

    @property
    def has_won(self) -> bool:
        return bool(self._progress.winner != NOT_FOUND)

    @property
    def is_full(self) -> bool:
        return not has_room(self._tree)

    @property
    def furthest_leg(self) -> int:
        return int(self._progress.furthest_leg)

    def furthest_node(self) -> int:
        """The win, or else the first ground on the furthest leg of its tour."""
        if self.has_won:
            return int(self._progress.winner)
        return int((self.nodes["on_ground"] & (self.nodes["leg"] == self.furthest_leg)).argmax())

    def set_style(self, style: Style) -> None:
        fill(self._progress, **style._asdict())

    def reseed(self, seed: int) -> None:
        fill(self._progress.random, counter=seed << 32)

    def run(self, guide: Guide, budget: int) -> None:
        """Follows `guide`, until it has won or has simulated `budget` ticks in all."""
        course = self.course
        loop = search_loop(course.game.feature_kernels, type(course).pose_of)
        words = self.row.view(np.uint64)
        loop(self._memory, self._layout, self.row, words, course.shared, *guide, budget)

    def adopt(self, route: Keys) -> None:
        """Adds states along another player's route to a new search, so that it can roam from them.

        The route starts at the root, and changes keys only between steps.
        """
        course, tree, progress = self.course, self._tree, self._progress
        step_ticks, words = tree.pace.step_ticks, sum(span.end - span.first for span in tree.spans)
        trail = course.play(self.row.copy(), route)[step_ticks - 1 : -1 : step_ticks]
        cells = np.stack([*places_of(course.grid, trail["x"], trail["y"]), trail["doors"]])
        grounded = np.flatnonzero(trail["on_ground"])
        firsts = np.sort(grounded[np.unique(cells[:, grounded], axis=1, return_index=True)[1]])
        ends = firsts[:: len(firsts) * words // MOST_ADOPTED_WORDS + 1] + 1
        for start, end in pairwise([0, *ends.tolist()]):
            keys, index = route[start * step_ticks : end * step_ticks], int(progress.node_count)
            fill(node := tree.nodes[index], parent=index - 1, depth=index, on_ground=True)
            fill(node, first_move=progress.move_count, steps=end - start)
            fill(node, **{name: trail[name][end - 1] for name in ("x", "y", "keys", "doors")})
            for steps, action in run_lengths(keys[::step_ticks]):
                fill(tree.moves[progress.move_count], steps=steps, action=action)
                progress.move_count += 1
            course.play(self.row, keys)
            store(tree, index, self.row.view(np.uint64))
            tree.heap[index].index = index  # the next run puts the heap in order
            progress.node_count = progress.heap_size = index + 1
        course.play(self.row, route[ends.max(initial=0) * step_ticks :])  # for the last gems

    def roam(self) -> None:
        """From now on a win is a dead end, and places that lead to no win are searched too."""
        fill(self._progress, stops_at_win=False, winner=NOT_FOUND, ticks=0, deadline=math.inf)
        self.set_style(ROAMING)
        np.asarray(self._tree.seen)[:] = np.asarray(self._tree.crowds)[:] = 0

    def best_keys(self) -> Keys:
        """To the win, or else to the ground that is nearest to the goal."""
        return self.keys_to(int(self._progress.winner) if self.has_won else self._nearest_node())

    def keys_to(self, node: int) -> Keys:
        moves = np.array(moves_to(self._tree, node), np.int64).reshape(-1, 2)
        return np.repeat(moves[:, 1], moves[:, 0] * self._tree.pace.step_ticks)

    def shortfall(self) -> float:
        """The distance from the nearest ground that it has stood on to the goal."""
        return float(self._distances().min())

    def _nearest_node(self) -> int:
        return int(np.lexsort((self.nodes["path_cost"], self._distances()))[0])

    def _distances(self) -> NDArray[np.float64]:
        nodes, (fields, transitions) = self.nodes, self.course.guide
        stages = np.zeros(len(nodes), int)
        if len(transitions):
            kinds, kind_of = np.unique(nodes[["keys", "doors"]], return_inverse=True)
            stages = np.array([stage_of(transitions, *kind) for kind in kinds.tolist()])[kind_of]
        places = places_of(self.course.grid, nodes["x"], nodes["y"])
        return np.where(nodes["on_ground"], fields["distance"][stages, *places], np.inf)


def _pace(course: Course[Any], step_ticks: int) -> Any:
    run_speed = course.rules.run_speed / course.game.ticks_per_second
    stride_ticks = min(STRIDE_PX / run_speed, course.jump_ticks / STRIDES_PER_JUMP)
    pace = blank(Pace, 1)
    fill(
        pace[0],
        step_ticks=step_ticks,
        stride_steps=max(round(stride_ticks / step_ticks), 1),
        jump_steps=math.ceil(course.jump_ticks / step_ticks),
        run_speed=run_speed,
        jump_speed=course.rules.jump_speed,
        action_count=len(course.game.action_names),
        further_jumps=min(course.air_jumps + 4 * course.wall_jump, MOST_FURTHER_JUMPS),
        gems_needed=course.gems_needed,
    )
    return pace


def run_lengths(keys: Keys) -> list[list[int]]:
    """As [count, action] pairs."""
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return np.stack([np.diff(starts, append=len(keys)), keys[starts]], axis=1).tolist()  # type: ignore[no-any-return]


def span_in(row: Bytes, view: Any) -> tuple[int, int]:
    """Where a view of `row` lies in it, in words."""
    start = np.asarray(view).ctypes.data - row.ctypes.data if view.nbytes else 0
    return start // WORD, math.ceil((start + view.nbytes) / WORD)


def search_along(course: Course[Any], row: Bytes, route: Keys, step_ticks: int) -> Search:
    """One that roams from that route. No number of gems ends it, so it can look for them all."""
    if course.gems_left:
        course.set_gems_left(row := row.copy(), len(course.gems_taken(row)) + 2**20)
    search = Search(course, row, WIDE, step_ticks)
    if len(route):
        search.adopt(route)
    return search


def visit(search: Search, still_wanted: Callable[[], Iterable[Place]], budget: int) -> None:
    course, effort, left = search.course, FIRST_EFFORT, set(still_wanted())
    search.roam()
    while left and search.ticks < budget and not search.is_full:
        for column, row in sorted(left):
            if (column, row) in left and search.ticks < budget:
                goals = course.cells_touching(to_cell(column, row))
                # A turn is long enough to pay for its field, and for reordering the queue.
                turn = effort + course.grid.size + search.queued
                guide = guide_of([distance_field(course.reach, goals)])
                search.run(guide, min(search.ticks + turn, budget))
                left.intersection_update(still_wanted())
        effort *= 4
        if effort > LAST_EFFORT * budget:
            break


class MissedGem(NamedTuple):
    column: int
    row: int
    proven: bool  # if not, the search only failed to get it


def missed_gems(search: Search, budget: int) -> list[MissedGem]:
    """A gem counts as reached if any way touches it, whether or not that goes on to a win."""
    course = search.course
    proven = {gem for gem in course.gems(search.row) if not course.could_touch(gem)}
    visit(search, lambda: map(to_place, set(course.gems(search.row)) - proven), budget)
    return [MissedGem(*gem, gem in proven) for gem in sorted(set(course.gems(search.row)))]
