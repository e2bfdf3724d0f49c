"""Makes a level's chart, by trying every move from every place, with no enemies about."""

import math
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from grovegym.engine.jit import compiled, kernel
from grovegym.engine.loops import Kernels
from grovegym.engine.records import Bytes, blank, fill
from grovegym.engine.stopping import raise_if_cancelled
from grovegym.engine.world import Packer
from grovegym.platformer.controls import NONE
from grovegym.platformer.terrain import TILE, cell_of
from grovegym_agents.platformer.bots.chart import (
    AT_GOAL,
    IN_HARM,
    NOWHERE,
    Chart,
    Survey,
    key_of,
    slot_of,
    stage_code,
)
from grovegym_agents.platformer.bots.moves import (
    COMMON,
    HURT,
    RARE,
    WON,
    Pace,
    copy_row,
    pace_of,
    repertoire,
    simulator,
)
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.distances import Guide, Spot, guide_of
from grovegym_agents.platformer.solver.grid import Mask, locate
from grovegym_agents.platformer.solver.loops import Pose, PoseKernel, holder
from grovegym_agents.platformer.solver.search import WORD, span_in

# About 200 MB in all, of which the system provides only the part that is used.
MOST_PLACES, MOST_OPTIONS, MOST_OUTCOMES = 60_000, 3_000_000, 12_000_000
ENOUGH_PLACES = 400  # with a way to the goal and this many, no other order of keys is tried
MOST_WAITS = 40
PLACES_BETWEEN_CHECKS = 32  # for Ctrl-C
CHARTS_KEPT = 4
# The rarest move, the run-ups, the moments in a jump, and the platforms' round trips to wait.
QUICK, THOROUGH = (COMMON, 5, 10, 1), (RARE, 12, 20, 3)


class Atlas(NamedTuple):
    """A chart. Where that has no way to the goal, the solver's guide gives a direction."""

    memory: Bytes
    layout: Bytes
    guide: Guide

    @property
    def chart(self) -> Chart:
        return Chart(self.memory, self.layout)


_kept: dict[tuple[str, int], Atlas] = {}
_lock = threading.Lock()


def atlas_of(course: Course[Any]) -> Atlas:
    """`course` is at the start of a level that every episode plays."""
    key = course.game.fingerprint, course.game.frame_skip
    if (atlas := _kept.get(key)) is None:
        atlas = _charted(course, *QUICK)
        if not atlas.chart.counts.has_goal and course.could_win():
            atlas = _charted(course, *THOROUGH)
        if not atlas.chart.counts.has_goal:
            atlas = atlas._replace(guide=course.guide)
    with _lock:
        _kept.pop(key, None)
        _kept[key] = atlas
        if len(_kept) > CHARTS_KEPT:
            del _kept[next(iter(_kept))]
    return atlas


def empty_atlas() -> Atlas:
    return _packed([], blank(Survey, 1), blank(Pace, 1), 1)


def _charted(course: Course[Any], rarest: int, run_ups: int, moments: int, trips: int) -> Atlas:
    pace, row = pace_of(course), course.without_enemies(course.row)
    near, trip_ticks, tile_ticks = course.platforms()
    trip, survey = trip_ticks / course.game.frame_skip, blank(Survey, 1)
    wait = math.ceil(max(tile_ticks / course.game.frame_skip / trips, trip / MOST_WAITS, 1))
    row_bytes = WORD * span_in(row, course.world(row).state)[1]  # nothing after it will matter
    fill(survey[0], rarest=rarest, run_ups=run_ups, wait=wait, waits=math.ceil(trip / wait))
    fill(survey[0], riding_waits=trips * survey[0].waits * (trips > 1))
    atlas = _packed(repertoire(course, pace[0], moments), survey, pace, MOST_PLACES)
    states = np.zeros((MOST_PLACES + 1, row_bytes), np.uint8)
    loop = _chart_loop(course.game.kernels, type(course).pose_of)
    loop(atlas.memory, atlas.layout, row, course.shared, states, near)
    return atlas


def _packed(moves: Any, survey: Any, pace: Any, places: int) -> Atlas:
    packer = Packer(Chart)
    packer.share("pace", pace)
    packer.share("survey", survey)
    packer.share("moves", moves)
    share = places / MOST_PLACES
    packer.reserve(slots=2 * places + 1, places=places)
    packer.reserve(options=round(MOST_OPTIONS * share), outcomes=round(MOST_OUTCOMES * share))
    layout, size = packer.build()
    nowhere = np.asarray(blank(Spot, 9)).reshape(3, 3)
    nowhere["distance"] = np.inf
    return Atlas(np.zeros(size, np.uint8), layout, guide_of([nowhere]))


@kernel
def _place_for(chart: Chart, pose: Pose, row: Bytes, states: Bytes) -> int:
    """The pose's place, added if new. Until charted, it keeps the state nearest to its middle."""
    key = key_of(pose, 0)
    slot = slot_of(chart, key)
    if not chart.slots[slot]:
        if chart.counts.places == len(chart.places):
            return NOWHERE
        new = chart.places[chart.counts.places]
        chart.slots[slot] = chart.counts.places = chart.counts.places + 1
        new.key, new.stage, new.off_centre = key, stage_code(pose), math.inf
        for bit in range(63):
            new.progress += (pose.keys >> bit & 1) + (pose.doors >> bit & 1)
    index = chart.slots[slot] - 1
    place, off_centre = chart.places[index], abs(pose.x - (cell_of(pose.x) + 0.5) * TILE)
    if not place.is_charted and off_centre < place.off_centre:
        place.off_centre = off_centre
        copy_row(row, states[index])
    return index


@kernel
def _next_stage(chart: Chart) -> int:
    """The first uncharted place of those with the most keys and doors, or NOWHERE."""
    best = NOWHERE
    for index in range(chart.counts.places):
        place = chart.places[index]
        if not place.is_charted and (best < 0 or place.progress > chart.places[best].progress):
            best = index
    return best


@kernel
def _add_outcome(chart: Chart, place: int, steps: int) -> None:
    outcome = chart.outcomes[chart.counts.outcomes]
    outcome.place, outcome.steps = place, steps
    chart.counts.outcomes += 1
    chart.counts.has_goal |= place == AT_GOAL


@kernel
def _close_option(chart: Chart, first: int, unit: int, here: int) -> None:
    """Makes an option of the outcomes from `first` on, or drops them if none leads elsewhere."""
    leads_on = False
    for index in range(first, chart.counts.outcomes):
        leads_on |= chart.outcomes[index].place not in (here, IN_HARM, NOWHERE)
    if leads_on:
        option = chart.options[chart.counts.options]
        option.first, option.end, option.unit = first, chart.counts.outcomes, unit
        chart.counts.options += 1
    else:
        chart.counts.outcomes = first


@kernel
def _has_room(chart: Chart) -> bool:
    """Whether the chart has memory to try every move once more."""
    counts, moves = chart.counts, len(chart.moves) + 1
    has_options = counts.options + moves < len(chart.options)
    return has_options and counts.outcomes + moves * chart.survey.run_ups < len(chart.outcomes)


@cache
def _chart_loop(kernels: Kernels[Any], pose_of: PoseKernel) -> Callable[..., None]:
    open_world, simulate, hold = kernels.world, simulator(kernels, pose_of), holder(kernels)

    @kernel
    def try_moves(
        chart: Chart, world: Any, row: Bytes, states: Bytes, here: int, rarest: int
    ) -> None:
        """Charts the moves from the state in the last row of `states`."""
        is_flying = not pose_of(world).on_ground
        for move in chart.moves:
            first = chart.counts.outcomes
            count = 1 if move.key == NONE else chart.survey.run_ups * (move.rarity <= rarest)
            for run_up in range(count * (move.rarity <= RARE)):
                copy_row(states[-1], row)
                end, steps = simulate(world, chart.pace, move, run_up * move.unit, 0, is_flying)
                if end in (HURT, WON):
                    _add_outcome(chart, IN_HARM if end == HURT else AT_GOAL, steps)
                else:
                    _add_outcome(chart, _place_for(chart, pose_of(world), row, states), steps)
            _close_option(chart, first, move.unit * move.is_timed, here)

    @kernel
    def chart_place(
        chart: Chart, world: Any, row: Bytes, states: Bytes, near: Mask, here: int
    ) -> None:
        """Near a moving platform, it tries again after each wait."""
        place, survey = chart.places[here], chart.survey
        place.is_charted, place.first_option = True, chart.counts.options
        copy_row(states[here], row)
        pose, harms, has_left = pose_of(world), world.episode.events.harms, False
        column, line = locate(near, pose.x, pose.y)
        waits = max(survey.waits, survey.riding_waits * (pose.carrier > 1))
        place.is_near_platform = near[column, line] and pose.on_ground
        for waited in range(1 + waits * place.is_near_platform):
            if not _has_room(chart) or world.episode.events.harms > harms:
                break
            copy_row(row, states[-1])
            if key_of(pose_of(world), 0) == place.key:
                try_moves(chart, world, row, states, here, survey.rarest - (waited > 0))
            elif not has_left:  # it has been carried on
                first, has_left = chart.counts.outcomes, True
                goes_to = _place_for(chart, pose_of(world), row, states)
                _add_outcome(chart, goes_to, waited * survey.wait)
                _close_option(chart, first, 0, here)
            elif not survey.riding_waits:
                break
            copy_row(states[-1], row)
            hold(world, NONE, survey.wait * chart.pace.frame_skip)
        place.end_option = chart.counts.options

    def make_chart(
        memory: Bytes, layout: Bytes, row: Bytes, shared: Bytes, states: Bytes, near: Mask
    ) -> None:
        """One set of keys and doors at a time."""
        chart, world, charted = Chart(memory, layout), open_world(row, shared), 0
        index = _place_for(chart, pose_of(world), row, states)
        while index != NOWHERE and _has_room(chart):
            stage = chart.places[index].stage
            while index < chart.counts.places:
                if chart.places[index].stage == stage and not chart.places[index].is_charted:
                    chart_place(chart, world, row, states, near, index)
                    charted += 1
                    if charted % PLACES_BETWEEN_CHECKS == 0:
                        raise_if_cancelled()
                index += 1
            is_enough = chart.counts.has_goal and charted > ENOUGH_PLACES
            index = NOWHERE if is_enough else _next_stage(chart)

    return compiled(make_chart, kernels.name)
