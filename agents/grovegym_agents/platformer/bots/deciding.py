"""How a bot chooses its next move: the one that leaves the least to go, allowing for its hands."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from grovegym.engine.jit import kernel
from grovegym.engine.loops import Kernels
from grovegym.engine.records import Bytes
from grovegym.platformer.controls import LEFT, NONE, RIGHT
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.bots.bot import (
    GOAL_VALUE,
    NO_WAY,
    RUNS_ON,
    SETBACK,
    Bot,
    copy_candidate,
    cost_to_go,
    keep,
    penalty_slot,
)
from grovegym_agents.platformer.bots.chart import NOWHERE, Chart, find_place, key_of
from grovegym_agents.platformer.bots.costs import HINT_BITS, RARITY_COST
from grovegym_agents.platformer.bots.moves import (
    BASIC,
    COMMON,
    HURT,
    LANDED,
    NOT_DONE,
    PREPARED,
    RARE,
    RUN_LEFT,
    RUN_RIGHT,
    THROWN,
    WAIT,
    WON,
    Move,
    copy_move,
    is_blind_leap,
    take_form,
    wall_held,
)
from grovegym_agents.platformer.bots.risks import FORMS, HURT_COST, dares_to_wait, risk_of
from grovegym_agents.platformer.bots.sandbox import UNTRACKED, Sandbox, forget, sandbox_kernels
from grovegym_agents.platformer.bots.trying import CORNERED, LANDING_SHARE, TIGHT, copy_row, trials
from grovegym_agents.platformer.solver.distances import Guide
from grovegym_agents.platformer.solver.loops import Pose, PoseKernel

TRIED, RUNNING, SPARE, START = range(4)  # the rows on which moves are tried
ROWS = 4

# In px of the way to the goal.
TIME_COST = 0.3  # for each px that running would have covered
TIGHT_COST = 48.0  # of a landing from which it cannot run on
SAFE_ENOUGH = 300.0  # with a move that loses no more than this, the rare ones can wait
CONTENDER = 4.0 * TILE  # a landing that is within this of the best is looked at more closely
SLIGHT_RISK = 80.0  # with no more than this, it looks for no better footing
IMPATIENCE = 40.0  # about doubled by each jump's time with no progress
# The weights of the errors that it fears, and of its real ones. A risk counts for a little less now
# than on the chart, so that it does not put one off for ever.
FEAR, WORRY = 0.5, 0.75
CLEAR = 0.7  # the share of a run that must be progress, for it to look no further
GOOD_ENOUGH = 0.3  # of a jump's length; with such a gain, it thinks of no rarer move
STALLED = 3  # jumps' time with no progress, after which it tries other moments
FULL_SEARCH_AFTER = 1.5, 4.0  # jumps' time; the least and most until it tries every move again
MOST_THROWS = 3  # that a simulated move follows

# The order in which moves are tried: their rarity, and whether they turn back.
_MOVE_GROUPS = (
    (BASIC, False),
    (COMMON, False),
    (BASIC, True),
    (COMMON, True),
    (RARE, False),
    (RARE, True),
    (PREPARED, False),
    (PREPARED, True),
)
USUAL_GROUPS = 2
# Keys change only between steps, so a jump may be safer after a stutter or a step back. Each of
# these has whether it turns back, and for how many units.
_SHUFFLES = ((False, 1), (True, 1), (True, 2), (True, 4))


@kernel
def _stuck_for(bot: Bot) -> float:
    """In jumps' time."""
    return (bot.memory.steps - bot.memory.nearest_at) / bot.pace.flight


@kernel
def _is_good(bot: Bot, groups: int) -> bool:
    """Whether the best move so far will do, once so many groups have been tried.

    A careful chart has a price on every risk ahead, so a move need only live up to that.
    """
    memory, least = bot.memory, GOOD_ENOUGH * bot.pace.stride * bot.pace.flight
    if bot.prices.is_careful and groups > 0 and memory.best.ending.left < memory.here - 1:
        least = -SAFE_ENOUGH * (groups >= USUAL_GROUPS)
    return memory.here - memory.best.cost > least


@kernel
def _settles_for_jump(bot: Bot) -> bool:
    """Where nothing moves, waiting will not help. So it takes a jump that is nearly as charted."""
    memory = bot.memory
    if memory.best_jump.cost >= memory.here + SAFE_ENOUGH:
        return False
    if memory.best.ending.left >= min(memory.nearest, memory.here):
        copy_candidate(memory.best_jump, memory.best)
    return True


@kernel
def _choose_aim(bot: Bot, move: Move, count: int, forms: int, shift: int, keeps: bool) -> bool:
    """Whether any of the run-ups that have been tried beats the best move, or the best jump."""
    memory, is_better = bot.memory, False
    for aim in range(count):
        # A jump may win back ground after a miss. Walking to and fro gains none.
        beaten = memory.here - TILE if move.is_timed else -math.inf
        is_nearer = bot.endings[aim].left < max(min(memory.nearest, memory.here), beaten)
        cost, risk = bot.ends[aim] + (0.0 if is_nearer else memory.impatience), 0.0
        is_jump = move.is_timed and is_nearer
        bar = memory.best_jump.cost if is_jump else memory.best.cost
        if move.is_timed and cost < bar:
            cost += (FEAR if bot.prices.is_careful else 1.0) * risk_of(
                bot.ends, count, forms, aim, HURT_COST, bot.feared
            )
        if move.is_timed and cost < bar and bot.prices.is_careful:
            if dares_to_wait(bot.terrain_ends, count, aim, bot.prices.hurt, bot.feared):
                continue
            risk = risk_of(bot.terrain_ends, count, forms, aim, bot.prices.hurt, bot.real)
            cost += WORRY * risk
        is_better |= cost < bar
        if keeps and is_jump and cost < bar:
            keep(move, aim * move.unit + shift, risk, cost, bot.endings[aim], memory.best_jump)
        if keeps and cost < memory.best.cost:
            keep(move, aim * move.unit + shift, risk, cost, bot.endings[aim], memory.best)
    return is_better


@cache
def decider(
    kernels: Kernels[Any], pose_of_world: PoseKernel, may_meet_platform: Callable[..., bool]
) -> Callable[..., None]:
    play_step, pose_of = sandbox_kernels(kernels, pose_of_world, may_meet_platform)
    simulate, run_up_to, room_after, is_doomed = trials(play_step, pose_of)

    @kernel
    def judge(
        bot: Bot,
        chart: Chart,
        guide: Guide,
        sandbox: Sandbox,
        row: Bytes,
        move: Move,
        run_up: int,
        end: int,
        steps: int,
        is_flying: bool,
    ) -> tuple[int, int, float]:
        """Plays the rest of a move. Gives how it ends, its steps, and what is then left to go."""
        here, first = bot.memory.here, steps
        for _ in range(1 + MOST_THROWS):
            if end == NOT_DONE or (
                end == THROWN and find_place(chart, key_of(pose_of(sandbox), 0)) == NOWHERE
            ):
                end, steps = simulate(sandbox, bot.pace, move, run_up, steps, is_flying)
        bot.memory.tried += 1 + steps - first
        if end == WON:
            return end, steps, min(here, 0.0) - GOAL_VALUE
        pose = pose_of(sandbox)
        left = cost_to_go(bot, chart, guide, row, pose) + bot.penalties[penalty_slot(bot, pose)]
        if end == HURT:  # from a dead end, losing a life may be the way on
            is_way_out = here >= NO_WAY > left and pose.lives > 0
            return end, steps, 2 * bot.prices.hurt + (left if is_way_out else here)
        return end, steps, left

    @kernel
    def overshoot(
        bot: Bot, chart: Chart, guide: Guide, rows: Bytes, sandbox: Sandbox, key: int
    ) -> float:
        """The way that is lost by a walk, which ended in `rows[SPARE]` too fast to stay on a ledge.

        The chart has one cost for a place, whichever way the hero is moving there.
        """
        copy_row(rows[SPARE], rows[TRIED])
        left, least = cost_to_go(bot, chart, guide, rows[TRIED], pose_of(sandbox)), math.inf
        steps = max(round(LANDING_SHARE * bot.pace.flight), 1)
        for brake in (WAIT, RUN_RIGHT if key == LEFT else RUN_LEFT):
            copy_row(rows[SPARE], rows[TRIED])
            if simulate(sandbox, bot.pace, bot.moves[brake], steps, 0, False)[0] != LANDED:
                return 0.0  # harm is priced as being cornered
            least = min(least, cost_to_go(bot, chart, guide, rows[TRIED], pose_of(sandbox)) - left)
            if least < SETBACK:
                return 0.0
        return min(least, bot.prices.hurt)

    @kernel
    def try_run_ups(
        bot: Bot,
        chart: Chart,
        guide: Guide,
        real: Bytes,
        rows: Bytes,
        sandbox: Sandbox,
        move: Move,
        first: int,
        count: int,
        shift: int,
    ) -> None:
        """Puts what each costs in `bot.ends`, from `first` on."""
        habits, pace, row = bot.habits, bot.pace, rows[TRIED]
        copy_row(real, row)
        copy_row(real, rows[RUNNING])
        score, start = sandbox.episode.score, pose_of(sandbox)
        is_flying = not start.on_ground
        ran, step = NOT_DONE, 0
        for aim in range(count):
            run_up, ending = aim * move.unit + shift, bot.endings[first + aim]
            if ran != NOT_DONE:  # the move has ended before its take-off
                bot.ends[first + aim], ending.left = bot.ends[first + aim - 1], math.inf
                bot.terrain_ends[first + aim] = bot.terrain_ends[first + aim - 1]
                continue
            ran, step = run_up_to(sandbox, row, rows[RUNNING], pace, move, run_up, step, is_flying)
            ending.take_off_x, ending.take_off_y = pose_of(sandbox)[:2]
            end, steps, left = judge(
                bot, chart, guide, sandbox, row, move, run_up, ran, step, is_flying
            )
            ending.x, ending.y = pose_of(sandbox)[:2]
            if bot.prices.is_careful and is_blind_leap(move, start, pose_of(sandbox)):
                left += bot.prices.hurt  # a last resort, for it would spare the bot its errors
            ending.end, ending.score, ending.left = end, sandbox.episode.score, left
            is_bitten = (
                end == HURT and habits.enemy_harms >> sandbox.episode.events.harm_cause & 1 == 1
            )
            bot.memory.has_met_enemy |= is_bitten
            left += TIME_COST * pace.stride * max(steps, habits.wait + 1)
            left += RARITY_COST * (move.rarity - (move.key == NONE and move.hold == 0))
            left -= habits.greed * (sandbox.episode.score - score) * (end != HURT)
            if end == LANDED and left < bot.memory.best.cost + CONTENDER:
                room = room_after(sandbox, row, rows[SPARE], pace, bot.moves, move.key)
                left += TIGHT_COST * (room == TIGHT) + bot.prices.cornered * (room == CORNERED)
                if room == CORNERED and bot.prices.is_careful:
                    left += bot.prices.hurt * is_doomed(sandbox, row, rows[SPARE], pace, bot.moves)
                elif bot.prices.is_careful and not move.is_timed and move.key in (LEFT, RIGHT):
                    left += overshoot(bot, chart, guide, rows, sandbox, move.key)
            bot.ends[first + aim] = left
            bot.terrain_ends[first + aim] = math.nan if is_bitten else left

    @kernel
    def weigh(
        bot: Bot, chart: Chart, guide: Guide, real: Bytes, rows: Bytes, sandbox: Sandbox, move: Move
    ) -> None:
        """Tries a move with each run-up, and keeps it if it is the best so far."""
        memory = bot.memory
        count = 1 if move.key == NONE else len(bot.ends) // FORMS // (1 if move.is_timed else 2)
        shift = memory.steps % move.unit * (_stuck_for(bot) > STALLED)  # the moments in between
        if move.key == NONE and move.hold == 0:
            shift = bot.habits.wait
        forms = FORMS if move.has_forms and bot.prices.is_careful else 1
        for form in range(forms):
            take_form(move, form, memory.wall, memory.form)
            try_run_ups(
                bot, chart, guide, real, rows, sandbox, memory.form, form * count, count, shift
            )
            # The other forms are tried only if the move would be worth making without them.
            if form != 1 and not _choose_aim(bot, move, count, form + 1, shift, form == forms - 1):
                break

    @kernel
    def shuffle(
        bot: Bot, chart: Chart, guide: Guide, real: Bytes, rows: Bytes, sandbox: Sandbox, hints: int
    ) -> None:
        """Tries the best jump again after other footwork, or else a hint that has not worked."""
        jump, move = bot.memory.best_jump, bot.memory.shuffled
        copy_move(jump.move, move)
        if jump.cost == math.inf and not bot.memory.has_met_enemy:
            for index in range(min(len(bot.moves), HINT_BITS) - 1, -1, -1):
                if hints >> index & 1 and bot.moves[index].is_timed:
                    copy_move(bot.moves[index], move)
                    jump.risk = math.inf
        for turns_back, units in _SHUFFLES:
            if jump.risk < SLIGHT_RISK or _is_good(bot, 1):
                break
            is_swamped = bot.habits.spread > move.unit and units < _SHUFFLES[-1][1]  # by its errors
            if jump.cost == math.inf or not is_swamped:
                move.pause_key = LEFT + RIGHT - move.key if turns_back else NONE
                move.pause = units * move.unit
                weigh(bot, chart, guide, real, rows, sandbox, move)

    @kernel
    def search(
        bot: Bot,
        chart: Chart,
        guide: Guide,
        real: Bytes,
        rows: Bytes,
        sandbox: Sandbox,
        pose: Pose,
        is_clear: bool,
    ) -> None:
        """The chart's hints first, and then ever rarer moves, until one is good enough."""
        habits, memory, pace = bot.habits, bot.memory, bot.pace
        place, stuck = find_place(chart, key_of(pose, 0)), memory.steps - memory.nearest_at
        hints = bot.hints[memory.target * len(bot.afterwards) + place] if place != NOWHERE else 0
        memory.wall = wall_held(pose)
        is_waiting = hints != 0 and chart.places[place].is_near_platform
        doubling = max(pace.flight, habits.trip * is_waiting / 3)
        memory.impatience = IMPATIENCE * (2 ** min(stuck / doubling, 12.0) - 1)
        memory.best.cost = memory.best_jump.cost = math.inf
        memory.best_jump.risk, memory.has_met_enemy = -math.inf, False
        backwards = bot.moves[memory.heading ^ 1].key
        rest = min(max(_stuck_for(bot), FULL_SEARCH_AFTER[0]), FULL_SEARCH_AFTER[1])
        is_fresh = memory.steps - memory.full_search_at >= pace.flight * rest
        hints |= is_waiting << WAIT
        for group in range(-1, len(_MOVE_GROUPS)):
            if group >= 0:
                if group == 1 and pose.on_ground and bot.prices.is_careful:
                    shuffle(bot, chart, guide, real, rows, sandbox, hints * (not is_waiting))
                    if not (is_waiting or memory.has_met_enemy) and _settles_for_jump(bot):
                        break
                is_safe = memory.best.cost < memory.here + memory.impatience + SAFE_ENOUGH
                is_calm = is_waiting and stuck < habits.trip
                can_wait = is_safe and (is_calm or (group >= USUAL_GROUPS and not is_fresh))
                if (is_clear and group > 0) or _is_good(bot, group) or can_wait:
                    break
            if group == USUAL_GROUPS:
                memory.full_search_at = memory.steps
            for index in range(len(bot.moves)):
                move, kind = bot.moves[index], _MOVE_GROUPS[max(group, 0)]
                is_hint = index < HINT_BITS and hints >> index & 1 == 1
                is_in_group = (move.rarity, move.key == backwards) == kind and not is_hint
                if is_hint if group < 0 else is_in_group:
                    weigh(bot, chart, guide, real, rows, sandbox, move)

    @kernel
    def decide(
        bot: Bot,
        chart: Chart,
        guide: Guide,
        state: Bytes,
        rows: Bytes,
        sandbox: Sandbox,
        pose: Pose,
    ) -> None:
        """Puts its choice in `bot.memory.best`. The sandbox is on the first of the rows."""
        copy_row(state, sandbox.row)
        if sandbox.tree.sizes.present == UNTRACKED:
            forget(sandbox.tree)
        sandbox.episode.steps, real = sandbox.tree.sizes.present, rows[START]
        copy_row(sandbox.row, real)
        habits, memory, pace, best = bot.habits, bot.memory, bot.pace, bot.memory.best
        memory.here = here = (
            cost_to_go(bot, chart, guide, real, pose) + bot.penalties[penalty_slot(bot, pose)]
        )
        is_clear, running_score = False, 0
        for turn in range(2 * pose.on_ground):
            copy_row(real, rows[TRIED])
            run = bot.moves[memory.heading ^ turn]
            _, steps, left = judge(
                bot, chart, guide, sandbox, rows[TRIED], run, habits.look_ahead, NOT_DONE, 0, False
            )
            is_clear, running_score = (
                here - left > CLEAR * pace.stride * steps,
                sandbox.episode.score,
            )
            if is_clear:
                memory.heading ^= turn
                break
        if not is_clear or (habits.greed > 0 and memory.steps % habits.look_ahead == 0):
            search(bot, chart, guide, real, rows, sandbox, pose, is_clear)
            is_clear &= best.cost > here or best.ending.score <= running_score
        if is_clear:
            copy_move(bot.moves[memory.heading], best.move)
            best.run_up = RUNS_ON
        elif best.move.key in (LEFT, RIGHT):
            memory.heading = RUN_LEFT if best.move.key == LEFT else RUN_RIGHT

    return decide
