"""Chooses how thoroughly a level is charted, and keeps the latest charts."""

import hashlib
import math
import threading
import weakref
from typing import Any, NamedTuple

import numpy as np

from grovegym.engine.records import Bytes, blank, fill
from grovegym.engine.world import Packer
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.bots.chart import (
    Chart,
    Survey,
    has_goal,
)
from grovegym_agents.platformer.bots.charting import chart_loop
from grovegym_agents.platformer.bots.memo import cell_sums, memos
from grovegym_agents.platformer.bots.moves import (
    COMMON,
    RARE,
    Pace,
    pace_of,
    repertoire,
)
from grovegym_agents.platformer.bots.run_ups import LOCKED, Gems
from grovegym_agents.platformer.bots.sandbox import new_tree
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.distances import Guide, Spot, guide_of
from grovegym_agents.platformer.solver.search import WORD, span_in

# About 200 MB in all, of which the system provides only the part that is used.
MOST_PLACES = 60_000
_MOST = {"places": MOST_PLACES, "options": 3_000_000, "outcomes": 12_000_000}
MOST_WAITS = 40
ENDLESS_GEMS = 2**30
CHARTS_KEPT, BYTES_KEPT = 32, 2**28  # a report comes back to about twenty
CAREFUL_RUN_UPS = 10  # enough to see what a lapse would do
# The rarest move, the run-ups, the moments in a jump, and the platforms' round trips to wait.
QUICK, WIDER, THOROUGH = (COMMON, 5, 10, 1), (RARE, 5, 10, 1), (RARE, 12, 20, 3)


class Atlas(NamedTuple):
    """A chart. Where that has no way to the goal, the solver's guide gives a direction."""

    memory: Bytes
    layout: Bytes
    guide: Guide
    costs: dict[bytes, Any]  # by the odds, as `costs.py` keeps them

    @property
    def chart(self) -> Chart:
        return Chart(self.memory, self.layout)


_kept: dict[tuple[str, int, bool], Atlas] = {}
_lock = threading.Lock()
_surveying = weakref.WeakValueDictionary[object, threading.Lock]()  # so that each is made once


def _surveyed(course: Course[Any], is_careful: bool) -> Atlas:
    """By the quickest survey that finds a way to the goal."""
    for survey in (QUICK, WIDER, THOROUGH):
        atlas = charted(course, *survey, is_careful)
        if has_goal(atlas.chart):
            return atlas
        if not course.could_win():
            break
    return atlas._replace(guide=course.guide)


def atlas_of(course: Course[Any], is_careful: bool = False) -> Atlas:
    """`course` is at the start of a level that every episode plays.

    A careful chart is for a bot that weighs its own errors, and takes about three times as long.
    """
    own_key = course.game.fingerprint, course.game.frame_skip, is_careful
    key = _digests(course)[1], *own_key[1:]
    with _lock:
        turn = _surveying.setdefault(key, threading.Lock())
    with turn:
        atlas = _kept.get(key) or _kept.get(own_key) or _trimmed(_surveyed(course, is_careful))
        key = key if has_goal(atlas.chart) else own_key  # a guide allows for enemies too
        with _lock:
            _kept.pop(key, None)
            while _kept and (len(_kept) >= CHARTS_KEPT or _bytes_kept() > BYTES_KEPT):
                del _kept[next(iter(_kept))]
            _kept[key] = atlas
    return atlas


def _digests(course: Course[Any]) -> tuple[str, str]:
    """Of the rules that make a difference to a chart, and of those and the level."""
    game, shared = course.game, course.shared.copy()
    rules = game.kernels.world(course.row, shared).config.rules
    fill(rules, **dict.fromkeys(course.uncharted_rules, 0))
    of_rules, of_all = (hashlib.sha256(each.tobytes()).hexdigest() for each in (rules, shared))
    return f"{game.feature_kernels.name}:{of_rules}", f"{game.feature_kernels.name}:{of_all}"


def _bytes_kept() -> int:
    costs = [each for atlas in _kept.values() for each in list(atlas.costs.values())]
    arrays = [atlas.memory for atlas in _kept.values()] + [x for each in costs for x in each[:2]]
    return sum(each.nbytes for each in arrays)


def _trimmed(atlas: Atlas) -> Atlas:
    """Without the room that its chart has not used."""
    chart = atlas.chart
    used = {name: int(getattr(chart.counts, name)) for name in _MOST}
    survey, pace = np.array([chart.survey]), np.array([chart.pace])
    trimmed = _packed(chart.moves, survey, pace, len(chart.gems), len(chart.slots), used)
    trimmed.chart.take_state(chart)
    for name, count in used.items():
        getattr(trimmed.chart, name)[:] = getattr(chart, name)[:count]
    return trimmed._replace(guide=atlas.guide)


def empty_atlas() -> Atlas:
    return _packed([], blank(Survey, 1), blank(Pace, 1), 0, 1, dict.fromkeys(_MOST, 1))


def charted(
    course: Course[Any],
    rarest: int,
    run_ups: int,
    moments: int,
    trips: int,
    is_careful: bool = False,
) -> Atlas:
    # With a spare life, how a move ends could depend on where the hero would return to.
    pace, row = pace_of(course), course.without_enemies(course.with_one_life())
    near, trip_ticks, tile_ticks = course.platforms()
    trip, survey = trip_ticks / course.game.frame_skip, blank(Survey, 1)
    wait = math.ceil(max(tile_ticks / course.game.frame_skip / trips, trip / MOST_WAITS, 1))
    row_bytes = WORD * span_in(row, course.world(row).state)[1]  # nothing after it will matter
    gems = _gems_in(course, row)
    if len(gems.taken):
        row_bytes = WORD * span_in(row, gems.taken)[1]
    fill(survey[0], gems_needed=course.gems_left, has_flag=course.has_flag)
    fill(survey[0], rarest=rarest, wait=wait, waits=math.ceil(trip / wait))
    fill(survey[0], riding_waits=trips * survey[0].waits * (trips > 1))
    moves = repertoire(course, pace[0], moments)
    in_a_tile = math.ceil(
        TILE / (max(move.unit * move.is_timed for move in moves) * pace[0].stride)
    )
    is_thorough = (rarest, run_ups, moments, trips) == THOROUGH
    plain_run_ups = run_ups if is_thorough else min(in_a_tile + 1, run_ups)
    fill(
        survey[0],
        is_careful=is_careful,
        is_at_rest=is_careful and not is_thorough,
        plain_run_ups=plain_run_ups,
    )
    fill(survey[0], reach=TILE + course.top_speed * course.game.frame_skip)
    fill(survey[0], run_ups=max(run_ups, CAREFUL_RUN_UPS * is_careful))
    atlas = _packed(moves, survey, pace, len(gems.taken), 2 * MOST_PLACES + 1, _MOST)
    states = np.zeros((MOST_PLACES - LOCKED, row_bytes), np.uint8)
    tree = new_tree(row_bytes, course.game.action_count, spans_waits=True)
    loop, sums = chart_loop(course.game.feature_kernels, type(course)), cell_sums(course)
    repertory = [np.asarray(each).tobytes() for each in (moves, pace)]
    manner = is_careful, is_thorough, plain_run_ups, *repertory
    with memos((_digests(course)[0], course.grid.shape, manner)) as memo:
        bench = row, course.shared, states, *tree, *memo, sums
        loop(atlas.memory, atlas.layout, *bench, near, *gems)
    return atlas


def _gems_in(course: Course[Any], row: Bytes) -> Gems:
    """If any are needed, it changes `row` so that they never are enough."""
    near_flag = np.zeros(course.grid.shape, bool)
    if not course.gems_left:
        return Gems(np.zeros(0, bool), np.zeros(0, np.int64), near_flag)
    if course.has_flag:
        pace, columns = pace_of(course)[0], np.flatnonzero(course.goals().any(axis=1))
        reach = math.ceil((2 + course.air_jumps) * pace.flight * pace.stride / TILE)
        near_flag[
            max(columns.min(initial=len(near_flag)) - reach, 0) : columns.max(initial=0) + reach
        ] = True
    course.set_gems_left(zeros := row.copy(), 0)
    course.set_gems_left(ones := row.copy(), -1)
    course.set_gems_left(row, ENDLESS_GEMS)
    return Gems(course.gems_taken(row), np.flatnonzero(zeros != ones), near_flag)


def _packed(
    moves: Any, survey: Any, pace: Any, gems: int, slots: int, room: dict[str, int]
) -> Atlas:
    packer = Packer(Chart)
    packer.share("pace", pace)
    packer.share("survey", survey)
    packer.share("moves", moves)
    packer.reserve(gems=gems, slots=slots, **room)
    layout, size = packer.build()
    nowhere = np.asarray(blank(Spot, 9)).reshape(3, 3)
    nowhere["distance"] = np.inf
    return Atlas(np.zeros(size, np.uint8), layout, guide_of([nowhere]), {})
