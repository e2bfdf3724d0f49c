"""Makes a level's chart, by trying every move from every place, with no enemies about."""

from collections.abc import Callable
from functools import cache
from typing import Any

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
    NOWHERE,
    SAFELY,
    Chart,
    has_goal,
    key_of,
    stage_code,
    takes,
)
from grovegym_agents.platformer.bots.memo import (
    Memo,
    Sums,
)
from grovegym_agents.platformer.bots.moves import (
    LANDED,
    RARE,
    RUN_LEFT,
    RUN_RIGHT,
    wall_held,
)
from grovegym_agents.platformer.bots.risks import FORMS
from grovegym_agents.platformer.bots.run_ups import (
    LOCKED,
    START,
    Bench,
    Gems,
    note_gems,
    off_centre_of,
    place_for,
    run_up_trier,
    set_outcome,
)
from grovegym_agents.platformer.bots.sandbox import (
    ROOT,
    UNTRACKED,
    Sandbox,
    Tree,
    forget,
    sandbox_kernels,
)
from grovegym_agents.platformer.bots.trying import copy_row, trials
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.grid import Mask, locate
from grovegym_agents.platformer.solver.loops import hash_with

ENOUGH_PLACES = 400  # with a way to the goal and this many, no other order of keys is tried
MOST_BRAKING = 240  # ticks
PLACES_BETWEEN_CHECKS = 32  # for Ctrl-C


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
    simulate, try_run_ups = trials(play_step, pose_of).simulate, run_up_trier(play_step, pose_of)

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
                goes_to = place_for(chart, now, row, states, off_centre_of(now))
                set_outcome(ride, goes_to, waited * survey.wait * chart.pace.stride, False)
                if goes_to != NOWHERE:
                    note_gems(ride, gems.taken)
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
        earlier_memory: Bytes,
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
        memo, earlier = Memo(memo_memory, memo_layout), Memo(earlier_memory, memo_layout)
        bench = Bench(sandbox, row, states, gems, memo, earlier, sums)
        index = place_for(chart, start, row, states, off_centre_of(start))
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
