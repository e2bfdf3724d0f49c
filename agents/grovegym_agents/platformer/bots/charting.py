"""Makes a level's chart, by trying every move from every place, with no enemies about."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import PLAYING
from grovegym.engine.jit import compiled, kernel
from grovegym.engine.loops import Kernels, stepper
from grovegym.engine.records import Bytes
from grovegym.engine.stopping import raise_if_cancelled
from grovegym.platformer.controls import LEFT, NONE
from grovegym.platformer.terrain import TILE, cell_of
from grovegym_agents.platformer.bots.chart import (
    AT_A_PINCH,
    AT_GOAL,
    GEM_BITS,
    IN_HARM,
    NOWHERE,
    SAFELY,
    Chart,
    Outcome,
    find_place,
    footing_of,
    has_goal,
    key_in,
    key_of,
    slot_of,
    stage_code,
    takes,
)
from grovegym_agents.platformer.bots.memo import (
    Arrival,
    Attempt,
    Memo,
    Sums,
    open_attempt,
    recall,
    remember,
)
from grovegym_agents.platformer.bots.moves import (
    HURT,
    LANDED,
    NOT_DONE,
    RARE,
    RUN_LEFT,
    RUN_RIGHT,
    WON,
    is_blind_leap,
    take_form,
    wall_held,
)
from grovegym_agents.platformer.bots.risks import FORMS
from grovegym_agents.platformer.bots.sandbox import (
    ROOT,
    UNTRACKED,
    Sandbox,
    Tree,
    forget,
    sandbox_kernels,
)
from grovegym_agents.platformer.bots.trying import CORNERED, copy_row, trials
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.grid import Mask, locate
from grovegym_agents.platformer.solver.loops import Pose, hash_with

ENOUGH_PLACES = 400  # with a way to the goal and this many, no other order of keys is tried
MOST_BRAKING = 240  # ticks
PLACES_BETWEEN_CHECKS = 32  # for Ctrl-C
START, RUNNING, SPARE, LOCKED = (
    -1,
    -2,
    -3,
    -4,
)  # the last rows of the states: where moves are tried from


class Gems(NamedTuple):
    """Where gems are needed. A place is the same with any of them, and each move notes its own."""

    taken: NDArray[np.bool_]  # a view into the row on which moves are tried
    counter: NDArray[np.int64]  # the bytes of that row that say how many are still needed
    near_flag: Mask


class Bench(NamedTuple):
    """Where moves are tried."""

    sandbox: Sandbox
    row: Bytes  # the sandbox's, in full
    states: Bytes  # one for each place
    gems: Gems
    memo: Memo
    sums: Sums


@kernel
def _off_centre(pose: Pose) -> float:
    return abs(pose.x - (cell_of(pose.x) + 0.5) * TILE)


@kernel
def _place_for(chart: Chart, pose: Pose, row: Bytes, states: Bytes, off_centre: float) -> int:
    """The pose's place, added if new. Until charted, it keeps the safest and most central state."""
    key = key_of(pose, 0)
    slot = slot_of(chart, key)
    if not chart.slots[slot]:
        if chart.counts.places == len(chart.places):
            return NOWHERE
        new = chart.places[chart.counts.places]
        chart.slots[slot] = chart.counts.places = chart.counts.places + 1
        new.key, new.stage, new.off_centre = key, stage_code(pose), math.inf
        new.is_carried = pose.carrier > 1
        for bit in range(63):
            new.progress += (pose.keys >> bit & 1) + (pose.doors >> bit & 1)
    index = chart.slots[slot] - 1
    if _would_keep(chart, index, off_centre):
        chart.places[index].off_centre = off_centre
        copy_row(row, states[index])
    return index


@kernel
def _would_keep(chart: Chart, index: int, off_centre: float) -> bool:
    return not chart.places[index].is_charted and off_centre < chart.places[index].off_centre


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
def _set_outcome(outcome: Outcome, place: int, way: float, is_cornered: bool) -> None:
    outcome.place, outcome.way, outcome.is_cornered = place, way, is_cornered
    outcome.first_gem = outcome.gems = 0


@kernel
def _note_gems(outcome: Outcome, taken: NDArray[np.bool_]) -> None:
    for gem in range(len(taken)):
        if taken[gem] and outcome.gems == 0:
            outcome.first_gem = gem
        if taken[gem] and gem - outcome.first_gem < GEM_BITS:
            outcome.gems |= 1 << gem - outcome.first_gem


@kernel
def _add_outcome(chart: Chart, like: Outcome, place: int) -> None:
    outcome = chart.outcomes[chart.counts.outcomes]
    _set_outcome(outcome, place, like.way, like.is_cornered)
    if place >= 0:
        outcome.first_gem, outcome.gems = like.first_gem, like.gems
    chart.counts.outcomes += 1


@kernel
def _open_option(chart: Chart, first: int, move: int) -> bool:
    """Makes an option of the outcomes from `first` on, or drops them if none leads anywhere new.

    After a wait for a platform, a place that was already reached without one is not new.
    """
    leads_on, here, has_waited = False, chart.tried.place, chart.tried.has_waited
    for outcome in chart.outcomes[first : chart.counts.outcomes]:
        chart.counts.has_flag |= outcome.place == AT_GOAL
        leads_on |= outcome.place == AT_GOAL or outcome.gems != 0
        for gem in range(outcome.first_gem, outcome.first_gem + GEM_BITS * (outcome.gems != 0)):
            if takes(outcome, gem) and chart.gems[gem] != SAFELY:
                chart.gems[gem] = AT_A_PINCH if outcome.is_cornered else SAFELY
                chart.counts.gems += not outcome.is_cornered
        if outcome.place >= 0 and outcome.place != here and not chart.tried.has_gems:
            place = chart.places[outcome.place]
            leads_on |= not (has_waited and place.reached_from == here + 1)
            if not (has_waited or place.is_carried):
                place.reached_from = here + 1
    if leads_on:
        option = chart.options[chart.counts.options]
        option.first, option.move, option.run_ups = first, move, chart.counts.outcomes - first
        option.forms = move != NOWHERE and chart.moves[move].is_timed
        chart.counts.options += 1
    else:
        chart.counts.outcomes = first
    return leads_on


@kernel
def _has_room(chart: Chart) -> bool:
    """Whether the chart has memory to try every move once more."""
    counts, moves = chart.counts, len(chart.moves) + 1
    has_options = counts.options + moves < len(chart.options)
    outcomes = counts.outcomes + moves * FORMS * chart.survey.run_ups
    return has_options and outcomes < len(chart.outcomes)


@cache
def chart_loop(kernels: Kernels[Any], kind: type[Course[Any]]) -> Callable[..., None]:
    open_world, hold = kernels.world, stepper(kernels)
    motion_of, restart_platforms = kind.motion_of, kind.restart_platforms
    play_step, pose_of = sandbox_kernels(kernels, kind.pose_of, kind.may_meet_platform)
    simulate, run_up_to, room_after, _ = trials(play_step, pose_of)

    @kernel
    def play_run_ups(
        chart: Chart, bench: Bench, attempt: Attempt, count: int, is_plain: bool
    ) -> None:
        """Adds an arrival for each run-up of `chart.form`. It stops early if they are plain."""
        sandbox, row, states, gems, memo, _ = bench
        copy_row(states[START], row)
        copy_row(row, states[RUNNING])
        start, ran, step, pace, move = pose_of(sandbox), NOT_DONE, 0, chart.pace, chart.form
        path, is_flying, survey = sandbox.tree.path, not start.on_ground, chart.survey
        path.left, path.right, path.top, path.bottom = start.x, start.x, start.y, start.y
        for aim in range(count):
            if is_plain and aim == survey.plain_run_ups:
                break
            arrival, attempt.end = memo.arrivals[attempt.end], attempt.end + 1
            if ran != NOT_DONE:  # the move has ended before its take-off
                memo.arrivals[attempt.end - 1] = memo.arrivals[attempt.end - 2]
                continue
            run_up = aim * move.unit
            ran, step = run_up_to(
                sandbox, row, states[RUNNING], pace, move, run_up, step, is_flying
            )
            end, steps = ran, step
            if ran == NOT_DONE:
                end, steps = simulate(sandbox, pace, move, run_up, step, is_flying)
            pose, way = pose_of(sandbox), steps * pace.stride
            is_plain &= end == LANDED and pose.y == start.y and pose.carrier == start.carrier
            is_plain &= pose.gems == start.gems
            if end in (HURT, WON):
                place = IN_HARM if end == HURT else AT_GOAL
                _set_outcome(arrival.outcome, place, max(way, 1.0), False)
                continue
            if survey.is_at_rest:  # it will go on from the cell's middle
                way += ((cell_of(pose.x) + 0.5) * TILE - pose.x) * np.sign(pose.x - start.x)
            is_blind = survey.is_careful and is_blind_leap(move, start, pose)
            _set_outcome(arrival.outcome, NOWHERE, max(way, 1.0), is_blind)
            if pose.gems != start.gems:
                _note_gems(arrival.outcome, gems.taken)
            spot, arrival.off_centre = arrival.spot, _off_centre(pose)
            spot.footing, spot.air_jumps = footing_of(pose), pose.air_jumps
            spot.column, spot.row = cell_of(pose.x), cell_of(pose.y)
            arrival.stage_change = stage_code(pose) ^ chart.tried.stage
            if end == LANDED and survey.is_careful and not is_plain:
                room = room_after(sandbox, row, states[SPARE], pace, chart.moves, move.key)
                arrival.outcome.is_cornered |= room == CORNERED
                arrival.off_centre += TILE * (room == CORNERED)
        attempt.is_plain = is_plain

    @kernel
    def place_of(chart: Chart, bench: Bench, arrival: Arrival, aim: int) -> int:
        """Where a place would keep the state in which that run-up ends, it is played again."""
        spot, stage = arrival.spot, chart.tried.stage ^ arrival.stage_change
        place = find_place(
            chart, key_in(stage, spot.footing, spot.air_jumps, spot.column, spot.row)
        )
        if chart.tried.has_gems or not (place < 0 or _would_keep(chart, place, arrival.off_centre)):
            return place
        sandbox, row, states = bench[:3]
        copy_row(states[START], row)
        is_flying = not pose_of(sandbox).on_ground
        simulate(sandbox, chart.pace, chart.form, aim * chart.form.unit, 0, is_flying)
        return _place_for(chart, pose_of(sandbox), row, states, arrival.off_centre)

    @kernel
    def try_run_ups(
        chart: Chart, bench: Bench, move: int, form: int, count: int, is_plain: bool
    ) -> bool:
        """Adds an outcome for each run-up of that form of a move. True if they are plain."""
        memo, tried = bench.memo, chart.tried
        take_form(chart.moves[move], form, tried.wall, chart.form)
        code = hash_with(hash_with(tried.start, FORMS * move + form), 2 * count + is_plain)
        index = recall(memo, bench.sums, code, tried)
        if index == NOWHERE:
            play_run_ups(chart, bench, open_attempt(memo), count, is_plain)
            path = bench.sandbox.tree.path
            index = remember(memo, bench.sums, code, tried, path, chart.survey.reach)
        attempt = memo.attempts[index]
        for aim in range(attempt.end - attempt.first):
            arrival = memo.arrivals[attempt.first + aim]
            place = arrival.outcome.place
            place = place_of(chart, bench, arrival, aim) if place == NOWHERE else place
            _add_outcome(chart, arrival.outcome, place)
        return attempt.is_plain

    @kernel
    def is_level_ahead(chart: Chart, sandbox: Sandbox, row: Bytes, states: Bytes, run: int) -> bool:
        """Whether the hero can run that way for a jump's length."""
        copy_row(states[START], row)
        start, steps = pose_of(sandbox), chart.pace.flight
        end, took = simulate(sandbox, chart.pace, chart.moves[run], steps, 0, False)
        return (
            start.on_ground
            and end == LANDED
            and took == steps + 1
            and pose_of(sandbox).y == start.y
        )

    @kernel
    def try_moves(chart: Chart, bench: Bench, rarest: int) -> None:
        """Charts the moves from the state in `states[START]`."""
        sandbox, row, states, gems = bench[:4]
        copy_row(states[START], row)
        survey, tried, pose = chart.survey, chart.tried, pose_of(sandbox)
        tried.stage, tried.wall = stage_code(pose), wall_held(pose)
        tried.start, tried.clock = motion_of(sandbox.world)
        tried.start = hash_with(tried.start, tried.has_gems)
        for taken in gems.taken:
            tried.start = hash_with(tried.start, taken)
        to_right = is_level_ahead(chart, sandbox, row, states, RUN_RIGHT)
        to_left = is_level_ahead(chart, sandbox, row, states, RUN_LEFT)
        for index in range(len(chart.moves)):
            move, first = chart.moves[index], chart.counts.outcomes
            count = 1 if move.key == NONE else survey.run_ups * (move.rarity <= rarest)
            if move.rarity > RARE or count == 0:
                continue
            if not move.is_timed:
                count = min(count, survey.plain_run_ups + 1)
            is_plain = to_left if move.key == LEFT else to_right
            is_plain = try_run_ups(chart, bench, index, 0, count, is_plain & move.is_timed)
            if (
                _open_option(chart, first, index)
                and move.has_forms
                and survey.is_careful
                and not is_plain
            ):
                chart.options[chart.counts.options - 1].forms = FORMS
                for form in range(1, FORMS):
                    try_run_ups(chart, bench, index, form, count, is_plain)

    @kernel
    def try_for_flag(chart: Chart, bench: Bench, rarest: int) -> None:
        """Charts the moves that would win if the hero had its gems."""
        sandbox, row, states, gems = bench[:4]
        copy_row(states[START], states[LOCKED])
        copy_row(states[START], row)
        for byte in gems.counter:
            row[byte] = 0
        sandbox.episode.steps = UNTRACKED
        copy_row(row, states[START])
        chart.tried.has_gems = True
        try_moves(chart, bench, rarest)
        chart.tried.has_gems = False
        copy_row(states[LOCKED], states[START])

    @kernel
    def come_to_rest(chart: Chart, sandbox: Sandbox, key: np.uint64) -> bool:
        """Stops the hero in the middle of its cell, if it can stand there.

        Then a place's moves do not depend on how or when it was first reached, and an edit to a
        level changes only the moves that touch it.
        """
        start, harms = pose_of(sandbox), sandbox.episode.events.harms
        middle = (cell_of(start.x) + 0.5) * TILE
        for _ in range(MOST_BRAKING * (start.on_ground and start.carrier == 0)):
            sandbox.world.state.hero.x += middle - pose_of(sandbox).x
            hold(sandbox.world, NONE, 1)  # a whole step could take it into spikes, or off a ledge
            pose = pose_of(sandbox)
            if key_of(pose, 0) != key or sandbox.episode.events.harms > harms:
                break
            if abs(pose.x - middle) < 1e-6:
                restart_platforms(sandbox.world)
                return bool(sandbox.episode.status == PLAYING)
        return False

    @kernel
    def chart_place(chart: Chart, bench: Bench, near: Mask, here: int) -> None:
        """Near a moving platform, it tries again after each wait."""
        sandbox, row, states, gems = bench[:4]
        place, survey, tried = chart.places[here], chart.survey, chart.tried
        place.is_charted, place.first_option = True, chart.counts.options
        copy_row(states[here], row)
        if survey.is_at_rest and not come_to_rest(chart, sandbox, place.key):
            copy_row(states[here], row)
        for gem in range(len(gems.taken)):
            gems.taken[gem] = False
        pose, harms, has_left = pose_of(sandbox), sandbox.episode.events.harms, False
        stood, (column, line) = pose[:2], locate(near, pose.x, pose.y)
        waits = max(survey.waits, survey.riding_waits * (pose.carrier > 1))
        place.is_near_platform = near[column, line] and pose.on_ground
        sandbox.tree.sizes.spans_waits = place.is_near_platform and pose.carrier <= 1
        for waited in range(1 + waits * place.is_near_platform):
            if not _has_room(chart) or sandbox.episode.events.harms > harms:
                break
            is_at_rest = waited > 1 and pose_of(sandbox)[:2] == stood
            if not (is_at_rest and sandbox.tree.sizes.spans_waits):
                forget(sandbox.tree)
            stood, sandbox.episode.steps = pose_of(sandbox)[:2], ROOT
            copy_row(row, states[START])
            tried.place, tried.has_waited = here, waited > 0 and pose.carrier <= 1
            if key_of(pose_of(sandbox), 0) == place.key:
                try_moves(chart, bench, survey.rarest - (waited > 0))
                if gems.near_flag[column, line] and _has_room(chart):
                    try_for_flag(chart, bench, survey.rarest - (waited > 0))
            elif not has_left:  # it has been carried on
                first, has_left = chart.counts.outcomes, True
                now, ride = pose_of(sandbox), chart.outcomes[first]
                goes_to = _place_for(chart, now, row, states, _off_centre(now))
                _set_outcome(ride, goes_to, waited * survey.wait * chart.pace.stride, False)
                if goes_to != NOWHERE:
                    _note_gems(ride, gems.taken)
                chart.counts.outcomes += 1
                _open_option(chart, first, NOWHERE)
            elif not survey.riding_waits:
                break
            copy_row(states[START], row)
            hold(sandbox.world, NONE, survey.wait * chart.pace.frame_skip)
        place.end_option = chart.counts.options

    def make_chart(
        memory: Bytes,
        layout: Bytes,
        row: Bytes,
        shared: Bytes,
        states: Bytes,
        tree_memory: Bytes,
        tree_layout: Bytes,
        memo_memory: Bytes,
        memo_layout: Bytes,
        sums: Sums,
        near: Mask,
        taken: NDArray[np.bool_],
        counter: NDArray[np.int64],
        near_flag: Mask,
    ) -> None:
        """One set of keys and doors at a time."""
        chart, world, charted = Chart(memory, layout), open_world(row, shared), 0
        sandbox = Sandbox(
            world, world.episode, row[: states.shape[1]], Tree(tree_memory, tree_layout)
        )
        gems, start = Gems(taken, counter, near_flag), pose_of(sandbox)
        bench = Bench(sandbox, row, states, gems, Memo(memo_memory, memo_layout), sums)
        index = _place_for(chart, start, row, states, _off_centre(start))
        while index != NOWHERE and _has_room(chart):
            stage = chart.places[index].stage
            while index < chart.counts.places:
                if chart.places[index].stage == stage and not chart.places[index].is_charted:
                    chart_place(chart, bench, near, index)
                    charted += 1
                    if charted % PLACES_BETWEEN_CHECKS == 0:
                        raise_if_cancelled()
                index += 1
            is_enough = has_goal(chart) and charted > ENOUGH_PLACES
            index = NOWHERE if is_enough else _next_stage(chart)

    return compiled(make_chart, kernels.name)
