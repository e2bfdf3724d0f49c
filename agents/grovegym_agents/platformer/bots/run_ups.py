"""Charts one move from one state, with an outcome for each run-up."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import kernel
from grovegym.engine.records import Bytes
from grovegym.platformer.terrain import TILE, cell_of
from grovegym_agents.platformer.bots.chart import (
    AT_GOAL,
    GEM_BITS,
    IN_HARM,
    NOWHERE,
    Chart,
    Outcome,
    find_place,
    footing_of,
    key_in,
    key_of,
    slot_of,
    stage_code,
)
from grovegym_agents.platformer.bots.memo import (
    Arrival,
    Attempt,
    Memo,
    Sums,
    copy_attempt,
    enclose,
    open_attempt,
    recall,
    remember,
)
from grovegym_agents.platformer.bots.moves import (
    HURT,
    LANDED,
    NOT_DONE,
    WON,
    is_blind_leap,
    take_form,
)
from grovegym_agents.platformer.bots.risks import FORMS
from grovegym_agents.platformer.bots.sandbox import (
    Sandbox,
)
from grovegym_agents.platformer.bots.trying import CORNERED, copy_row, trials
from grovegym_agents.platformer.solver.grid import Mask
from grovegym_agents.platformer.solver.loops import Pose, PoseKernel, hash_with

START, RUNNING, SPARE, LOCKED = -1, -2, -3, -4  # the last of the states: where moves are tried from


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
    earlier: Memo  # of another chart; it is only read
    sums: Sums


@kernel
def off_centre_of(pose: Pose) -> float:
    return abs(pose.x - (cell_of(pose.x) + 0.5) * TILE)


@kernel
def place_for(chart: Chart, pose: Pose, row: Bytes, states: Bytes, off_centre: float) -> int:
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
def set_outcome(outcome: Outcome, place: int, way: float, is_cornered: bool) -> None:
    outcome.place, outcome.way, outcome.is_cornered = place, way, is_cornered
    outcome.first_gem = outcome.gems = 0


@kernel
def note_gems(outcome: Outcome, taken: NDArray[np.bool_]) -> None:
    for gem in range(len(taken)):
        if taken[gem] and outcome.gems == 0:
            outcome.first_gem = gem
        if taken[gem] and gem - outcome.first_gem < GEM_BITS:
            outcome.gems |= 1 << gem - outcome.first_gem


@kernel
def _add_outcome(chart: Chart, like: Outcome, place: int) -> None:
    outcome = chart.outcomes[chart.counts.outcomes]
    set_outcome(outcome, place, like.way, like.is_cornered)
    if place >= 0:
        outcome.first_gem, outcome.gems = like.first_gem, like.gems
    chart.counts.outcomes += 1


@cache
def run_up_trier(
    play_step: Callable[[Sandbox, int, int], None], pose_of: PoseKernel
) -> Callable[..., bool]:
    simulate, run_up_to, room_after, _ = trials(play_step, pose_of)

    @kernel
    def play_run_ups(
        chart: Chart, bench: Bench, attempt: Attempt, count: int, is_plain: bool
    ) -> None:
        """Adds an arrival for each run-up of `chart.form`. It stops early if they are plain."""
        sandbox, row, states, gems, memo = bench[:5]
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
                set_outcome(arrival.outcome, place, max(way, 1.0), False)
                continue
            if survey.is_at_rest:  # it will go on from the cell's middle
                way += ((cell_of(pose.x) + 0.5) * TILE - pose.x) * np.sign(pose.x - start.x)
            is_blind = survey.is_careful and is_blind_leap(move, start, pose)
            set_outcome(arrival.outcome, NOWHERE, max(way, 1.0), is_blind)
            if pose.gems != start.gems:
                note_gems(arrival.outcome, gems.taken)
            stance, arrival.off_centre = arrival.stance, off_centre_of(pose)
            stance.footing, stance.air_jumps = footing_of(pose), pose.air_jumps
            stance.column, stance.row = cell_of(pose.x), cell_of(pose.y)
            arrival.stage_change = stage_code(pose) ^ chart.tried.stage
            if end == LANDED and survey.is_careful and not is_plain:
                room = room_after(sandbox, row, states[SPARE], pace, chart.moves, move.key)
                arrival.outcome.is_cornered |= room == CORNERED
                arrival.off_centre += TILE * (room == CORNERED)
        attempt.is_plain, memo.counts.played = is_plain, memo.counts.played + 1
        enclose(attempt, bench.sums, path, survey.reach)

    @kernel
    def place_of(chart: Chart, bench: Bench, arrival: Arrival, aim: int) -> int:
        """Where a place would keep the state in which that run-up ends, it is played again."""
        stance, stage = arrival.stance, chart.tried.stage ^ arrival.stage_change
        key = key_in(stage, stance.footing, stance.air_jumps, stance.column, stance.row)
        place = find_place(chart, key)
        if chart.tried.has_gems or not (place < 0 or _would_keep(chart, place, arrival.off_centre)):
            return place
        sandbox, row, states = bench[:3]
        copy_row(states[START], row)
        is_flying = not pose_of(sandbox).on_ground
        simulate(sandbox, chart.pace, chart.form, aim * chart.form.unit, 0, is_flying)
        return place_for(chart, pose_of(sandbox), row, states, arrival.off_centre)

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
            index = recall(bench.earlier, bench.sums, code, tried)
            if index == NOWHERE:
                play_run_ups(chart, bench, open_attempt(memo), count, is_plain)
            else:
                copy_attempt(bench.earlier, index, memo)
            index = remember(memo, bench.sums, code, tried)
        attempt = memo.attempts[index]
        for aim in range(attempt.end - attempt.first):
            arrival = memo.arrivals[attempt.first + aim]
            place = arrival.outcome.place
            place = place_of(chart, bench, arrival, aim) if place == NOWHERE else place
            _add_outcome(chart, arrival.outcome, place)
        return attempt.is_plain

    return try_run_ups
