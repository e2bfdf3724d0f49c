"""The verdict on one course."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from grovegym.engine.episode import WON
from grovegym.engine.records import Bytes
from grovegym.platformer.layout import Cell
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.solver.collecting import Collected, collect
from grovegym_agents.platformer.solver.course import Course, Keys
from grovegym_agents.platformer.solver.distances import distance_at
from grovegym_agents.platformer.solver.grid import locate, to_cell, to_place
from grovegym_agents.platformer.solver.search import (
    DIRECT,
    ONWARD,
    SCOUTING,
    WIDE,
    Search,
    Style,
    search_along,
)
from grovegym_agents.search.planner import Verdict

UNHARMED_SHARE = 0.6  # of the budget goes to a search that may not lose a life
SHORTEST_TURN, LONGEST_TURN = 400_000, 5_000_000  # ticks; Ctrl-C works between turns
LONG_WAY = 64 * TILE  # through a level with pieces


@dataclass(frozen=True)
class Attempt:
    verdict: Verdict
    keys: Keys  # to the win, or as far as the search got
    lives_lost: int
    searched_ticks: int
    search: Search  # to go on with
    furthest: Cell | None = None  # the ground nearest to the goal, unless solved
    late_ticks: int | None = None  # unless solved: of the quickest win past the time limit
    bot: str | None = None  # whose win it is, if not the search's
    missed_gem: Cell | None = None  # unless solved: a needed one that the search did not get


class _Win(NamedTuple):
    lives_lost: int
    keys: Keys
    bot: str | None


def attempt(
    course: Course[Any],
    budget: int,
    step_ticks: int = 1,
    bot_routes: Iterable[tuple[str, Keys]] = (),
) -> Attempt:
    """`bot_routes` has the name and the keys of each bot. It is read only if the search fails."""
    unharmed, has_spare_lives = course.with_one_life(), course.pose.lives > 1
    if not course.could_win():
        no_keys = np.zeros(0, np.int64)
        idle = search_along(course, unharmed, no_keys, step_ticks)
        return Attempt("impossible", no_keys, 0, 0, idle, _end_of_the_way(course))

    wins = _Wins(course, step_ticks)
    share = math.ceil(budget * UNHARMED_SHARE) if has_spare_lives else budget
    search, searched = _take_turns(wins, unharmed, share)
    for bot, keys in () if wins.is_unharmed else bot_routes:
        if wins.offer(keys, bot) and wins.is_unharmed:
            break
    if has_spare_lives and not wins.is_unharmed and searched < budget:
        del search  # to free its memory
        search, more = _take_turns(wins, course.row, budget - searched)
        searched += more

    if best := wins.best:
        if best.bot:
            row = course.row if best.lives_lost else unharmed
            search = search_along(course, row, best.keys, step_ticks)
        return Attempt("solved", best.keys, best.lives_lost, searched, search, bot=best.bot)
    keys = search.best_keys() if wins.tour is None else wins.tour.keys
    trail = course.play(course.row.copy(), keys)
    end = trail[-1] if len(trail) else course.pose
    lives_lost = int(course.pose.lives - end.lives)
    furthest = to_cell(*locate(course.grid, end.x, end.y))
    gem = wins.tour.missed if wins.tour else None
    return Attempt(
        "unknown", keys, lives_lost, searched, search, furthest, wins.late_ticks, missed_gem=gem
    )


class _Wins:
    """Replays routes, and keeps the one that wins within the time limit with the most lives."""

    def __init__(self, course: Course[Any], step_ticks: int) -> None:
        self.course, self.step_ticks = course, step_ticks
        self.best: _Win | None = None
        self.late_ticks: int | None = None
        self.tour: Collected | None = None  # the latest, where gems are needed

    @property
    def is_unharmed(self) -> bool:
        return self.best is not None and self.best.lives_lost == 0

    def offer(self, keys: Keys, bot: str | None = None) -> bool:
        """True if these keys win in time."""
        course = self.course
        trail = course.play(row := course.row.copy(), keys)
        if course.world(row).episode.status != WON:
            return False
        if len(trail) > course.ticks_left:
            self.late_ticks = min(len(trail), self.late_ticks or len(trail))
            return False
        lives_lost = int(course.pose.lives - trail["lives"][-1])
        if not self.best or lives_lost < self.best.lives_lost:
            self.best = _Win(lives_lost, keys[: len(trail)], bot)
        return True


def _take_turns(wins: _Wins, row: Bytes, budget: int) -> tuple[Search, int]:
    """The search that won or came nearest, and the ticks spent. Each style has its own tree.

    They heed the time limit only once a win has come too late, so that such a win can be reported.
    """
    course, spent = wins.course, 0
    if course.gems_left:
        wins.tour = tour = collect(course, row, wins.step_ticks, budget, wins.offer)
        return search_along(course, row, tour.keys, wins.step_ticks), tour.ticks
    searches: dict[Style, Search] = {}
    is_long = course.variety > 1 and distance_at(course.guide, course.pose) > LONG_WAY
    styles = [ONWARD, DIRECT, ONWARD, WIDE] if is_long else [DIRECT, WIDE]
    if course.air_jumps or course.wall_jump:  # the reach is then much wider than the truth
        styles.insert(1, SCOUTING)
    for style in itertools.cycle(styles):
        if style not in searches:
            deadline = course.deadline if wins.late_ticks else math.inf
            searches[style] = Search(course, row, style, wins.step_ticks, deadline)
        search = searches[style]
        turn, before = min(SHORTEST_TURN + spent // 8, LONGEST_TURN, budget - spent), search.ticks
        search.run(course.guide, before + turn)
        spent += search.ticks - before
        if search.has_won:
            if wins.offer(search.best_keys()):
                return search, spent
            searches = {style: Search(course, row, style, wins.step_ticks, course.deadline)}
        elif spent >= budget or (style == WIDE and all(s.is_full for s in searches.values())):
            break
    return min(searches.values(), key=Search.shortfall), spent


def _end_of_the_way(course: Course[Any]) -> Cell:
    """Of the ground within reach, the cell that is nearest to the goal as the crow flies.

    If the goal is overhead, that says nothing, and the ground that is the most jumps away is taken.
    """
    places, goals = np.argwhere(course.reach.footholds), np.argwhere(course.goals())
    obstacle = course.obstacle() if course.gems_left else None
    gem = Cell(obstacle.column, obstacle.row) if obstacle and obstacle.kind == "gem" else None
    if gem:
        goals = np.array([to_place(gem)])
    if not len(places):
        return to_cell(*locate(course.grid, course.pose.x, course.pose.y))
    offsets = places - places.clip(goals.min(axis=0), goals.max(axis=0))
    nearest = np.hypot(*offsets.T).argmin()
    if not gem and offsets[nearest, 0] == 0 and offsets[nearest, 1] > 0:
        return to_cell(
            *max(course.reach.last_stretch, key=lambda end: abs(end[0] - places[nearest, 0]))
        )
    return to_cell(*places[nearest])
