"""The search in a level where gems must be collected.

It follows a tour, with a guide to each stop, so its work grows with the number of gems and not with
the number of their subsets. Where it sticks, the tour is planned again with that stop earlier, in
case the hero had passed a point of no return. If fewer gems will do, another may take its place.
"""

import math
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.records import Array, Bytes, blank, fill
from grovegym.platformer.layout import Cell
from grovegym.platformer.shortest_ways import plan_tour
from grovegym_agents.platformer.solver.course import Course, Keys, Pickup
from grovegym_agents.platformer.solver.distances import NO_WAY, Guide
from grovegym_agents.platformer.solver.grid import Place, locate, places_of
from grovegym_agents.platformer.solver.search import DIRECT, ONWARD, SCOUTING, WIDE, Search
from grovegym_agents.platformer.solver.tree import Leg

STYLES = DIRECT, SCOUTING, ONWARD, SCOUTING, WIDE
SHORTEST_TURN, LONGEST_TURN = 100_000, 5_000_000  # ticks
# More gems than one tour can hold are collected by several tours, each of the nearest ones.
FEWEST_STOPS, MOST_STOPS, MOST_CELLS = 8, 150, 2**22  # cells in all the guides' fields
# In px of distance.
STOP_GAIN = 200.0  # so that a state is always better for having made a stop
STUCK_COST, NO_WAY_COST = 2e4, 1e7  # of a leg


class Collected(NamedTuple):
    keys: Keys  # to the win, or else of the way that got the most gems
    ticks: int  # simulated
    missed: Cell | None = None  # the gem at which it stuck most often


def collect(
    course: Course[Any], row: Bytes, step_ticks: int, budget: int, offer: Callable[[Keys], bool]
) -> Collected:
    """`offer` accepts a win or not."""
    done, spent, deadline = np.zeros(0, np.int64), 0, math.inf
    row, tours = row.copy(), _Tours(course)
    best: tuple[tuple[int, float], Keys] = (-1, 0.0), done
    while spent < budget:
        guide, legs = tours.next_tour()
        search = Search(course, row, DIRECT, step_ticks, deadline, legs)
        search.reseed(tours.count)
        turn = min(SHORTEST_TURN + spent // 16, LONGEST_TURN)
        _search_while_it_gains(search, guide, turn, budget - spent)
        spent += search.ticks
        end = search.furthest_node()
        keys = np.concatenate([done, search.keys_to(end)])
        if not search.has_won:
            node = search.nodes[end]
            best = max(best, ((int(node["gems"]), -len(keys)), keys), key=lambda each: each[0])
            tours.note_stuck(int(node["leg"]))
        elif not tours.is_last:
            course.play(row, keys[len(done) :])
            if not (there := course.at(row)).could_win():
                return Collected(keys, spent)
            done, tours = keys, _Tours(there)
        elif offer(keys):
            return Collected(keys, spent)
        elif deadline < math.inf:
            break
        else:
            deadline = course.deadline
    return Collected(best[1], spent, tours.worst_gem())


def _search_while_it_gains(search: Search, guide: Guide, turn: int, budget: int) -> None:
    """Keeps to a style while it gets to later legs. Stops once no style finds any new ground."""
    idle, next_style, gained = 0, cycle(STYLES), (0, 0)
    search.set_style(next(next_style))
    while idle < len(STYLES) and search.ticks < budget and not search.is_full:
        search.run(guide, min(search.ticks + turn, budget))
        if search.has_won:
            break
        leg, nodes = search.furthest_leg, search.nodes
        nodes = nodes[nodes["on_ground"] & (nodes["leg"] == leg)]
        stood = np.zeros(search.course.grid.shape, bool)
        stood[places_of(stood, nodes["x"], nodes["y"])] = True
        before, gained = gained, (leg, int(stood.sum()))
        idle = 0 if gained > before else idle + 1
        if leg == before[0]:
            search.set_style(next(next_style))


class _Tours:
    """Plans tours from a course's state, each with what the earlier ones have shown."""

    def __init__(self, course: Course[Any]) -> None:
        pose, wanted = course.pose, course.gems_left
        start = locate(course.grid, pose.x, pose.y)
        gems, keys = course.pickups()
        room = max(min(MOST_CELLS // course.guide.fields.size, MOST_STOPS), FEWEST_STOPS)
        gems = sorted(gems, key=lambda gem: math.dist(gem.place, start))[:room]
        self.is_last, self.count = wanted <= len(gems), 0
        self._gems, self._wanted = len(gems), min(wanted, len(gems))
        self._stops: Sequence[Pickup] = [*gems, *keys]
        self._guides = [*(course.guide_to(stop.cells) for stop in self._stops), course.guide]
        self._places = [*(stop.place for stop in self._stops), start]
        costs = [_distances(guide, self._places).min(axis=0) for guide in self._guides]
        self._costs = np.where(np.less(costs, NO_WAY), costs, NO_WAY_COST).T
        if not (self.is_last and course.has_flag):
            self._costs[:, -1] = 0
        if not self.is_last:  # any ground will do to go on from
            self._guides[-1] = course.guide_to(course.reach.footholds)
        self._failures = np.zeros(len(self._places), int)
        self._tour: list[int] = []

    def next_tour(self) -> tuple[Guide, Array[Leg]]:
        """A guide fetches the keys that its stop needs. Some tours fetch them all."""
        self.count += 1
        self._tour = self._planned(range(self._gems), self._wanted)
        if self.count % 3 == 2 and len(self._stops) > self._gems:
            stops = [*self._tour, *range(self._gems, len(self._stops))]
            self._tour = self._planned(stops, len(stops))
        guides = [self._guides[stop] for stop in [*self._tour, -1]]
        legs, stages, transitions = blank(Leg, len(guides)), 0, 0
        for leg, guide in zip(legs, guides, strict=True):
            fill(leg, first_stage=stages, first_transition=transitions)
            stages, transitions = stages + len(guide.fields), transitions + len(guide.transitions)
            fill(leg, end_transition=transitions)
        fill(legs[-1], ends_on_ground=not self.is_last)
        for place, stop in reversed(list(enumerate(self._tour))):
            pickup, onwards = self._stops[stop], _distances(guides[place + 1], [self._places[stop]])
            rest = legs[place + 1].rest + onwards[onwards < NO_WAY].max(initial=0) + STOP_GAIN
            fill(legs[place], word=pickup.word, bit=pickup.bit, is_gem=stop < self._gems, rest=rest)
        return Guide(*map(np.concatenate, zip(*guides, strict=True))), legs

    def note_stuck(self, leg: int) -> None:
        """Makes that leg's stop dear to get to from the stops before it: each time from more."""
        stop = [*self._tour, -1][leg]
        back = 2 ** (self._failures[stop] % (leg.bit_length() + 2))
        self._failures[stop] += 1
        origins = [-1, *self._tour][max(leg + 1 - back, 0) :]
        self._costs[origins, stop] += STUCK_COST

    def worst_gem(self) -> Cell | None:
        stop = int(self._failures.argmax())
        return self._stops[stop].cell if stop < self._gems and self._failures[stop] else None

    def _planned(self, stops: Sequence[int], count: int) -> list[int]:
        """In turn: always to the nearest, as short legs are easy to search, or the shortest."""
        chosen = [*stops, -1]
        plan = _nearest_first if self.count % 2 else plan_tour
        return [stops[at] for at in plan(self._costs[np.ix_(chosen, chosen)], count)]


def _nearest_first(costs: NDArray[np.float64], count: int) -> list[int]:
    """As `plan_tour`. It puts off any stop from which too few others, or the end, can be got to."""
    tour, left = [-1], np.arange(len(costs) - 1)
    for still_wanted in reversed(range(count)):
        leads_on = costs[left] < NO_WAY_COST
        lacking = np.maximum(still_wanted + 1 - leads_on[:, left].sum(axis=1), 0) + ~leads_on[:, -1]
        choice = int((costs[tour[-1], left] + NO_WAY_COST * lacking).argmin())
        tour.append(int(left[choice]))
        left = np.delete(left, choice)
    return tour[1:]


def _distances(guide: Guide, places: Sequence[Place]) -> NDArray[np.float64]:
    """[stage, place]"""
    return np.asarray(guide.fields["distance"][:, *np.transpose(places)])
