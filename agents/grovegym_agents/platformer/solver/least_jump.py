"""The least jump that wins a level which was drawn for another game's hero."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from grovegym.errors import InputError
from grovegym.platformer.jump import (
    CLEARANCE,
    effective_speed,
    height_of,
    seconds_aloft,
    speeds_for_jump,
)
from grovegym.platformer.terrain import TILE
from grovegym.rulebook import as_toml
from grovegym_agents.platformer.solver.attempt import attempt
from grovegym_agents.platformer.solver.course import Course, Keys
from grovegym_agents.search.planner import Verdict

STEP = 0.5  # tiles
FACTORS = (1.25, 1.6, 2, 3, 5, 8)  # of our jump; in turn, since too much can lose a level too
BUDGET_SHARE, FEWEST_TICKS = 0.04, 1_000_000  # for each try
MOVES = {"air_jumps": 1, "wall_jump": True}


class Jump(NamedTuple):
    """In tiles."""

    high: float
    far: float

    def __str__(self) -> str:
        return f"{self.high:g},{self.far:g}"


class Trial(NamedTuple):
    jump: Jump
    verdict: Verdict
    course: Course[Any]
    keys: Keys
    undecided: Jump | None = None  # the lowest of the lower jumps whose search ran out of budget


def jump_in_tiles(course: Course[Any]) -> Jump:
    model = course.game.jump_of(course.rules)
    speed = effective_speed(model, model.speed)
    high = height_of(model, speed) - CLEARANCE
    far = model.run_speed * seconds_aloft(model, speed, 0.0)
    return Jump(round(high / TILE, 1), round(far / TILE, 1))


def least_jump(course: Course[Any], budget: int) -> Trial | None:
    """The lowest and then the shortest jump that wins, or else the largest that was tried.

    Neither side goes below the course's own jump.
    """
    own, trials = jump_in_tiles(course), dict[Jump, Trial | None]()
    ticks = ticks_a_try(budget)

    def wins(high: float, far: float) -> bool:
        if (jump := Jump(high, far)) not in trials:
            trials[jump] = _try(course, jump, {}, ticks)
        return (trial := trials[jump]) is not None and trial.verdict == "solved"

    for factor in FACTORS:
        high, far = (math.ceil(side * factor / STEP) * STEP for side in own)
        if wins(high, far):
            break
    else:
        return next(filter(None, reversed(trials.values())), None)
    high = _least(own.high, high, lambda lower: wins(lower, far))
    least = trials[Jump(high, _least(own.far, far, lambda shorter: wins(high, shorter)))]
    lower = (t.jump for t in trials.values() if t and t.verdict == "unknown" and t.jump.high < high)
    return least and least._replace(undecided=min(lower, default=None))


def winning_moves(course: Course[Any], budget: int) -> list[str]:
    """The moves of which each wins with the course's own jump, as `--set` takes them."""
    jump, ticks = jump_in_tiles(course), ticks_a_try(budget)
    unused = (key for key in MOVES if not getattr(course.rules, key, True))
    trials = {key: _try(course, jump, {key: MOVES[key]}, ticks) for key in unused}
    return [
        f"{key}={as_toml(MOVES[key])}"
        for key, trial in trials.items()
        if trial and trial.verdict == "solved"
    ]


def ticks_a_try(budget: int) -> int:
    return max(round(budget * BUDGET_SHARE), min(budget, FEWEST_TICKS))


def _least(lowest: float, enough: float, works: Callable[[float], bool]) -> float:
    """By bisection, in steps."""
    low, high = math.floor(lowest / STEP) - 1, round(enough / STEP)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if works(middle * STEP) else (middle, high)
    return high * STEP


def _try(course: Course[Any], jump: Jump, moves: dict[str, Any], budget: int) -> Trial | None:
    """With these moves added, or else with that jump."""
    rules = moves or speeds_for_jump(course.game.jump_of(course.rules), *jump)
    try:
        start = course.at_start(course.game.spec.with_rules(rules).game)
    except InputError:  # past the rules' limit
        return None
    result = attempt(start, budget)
    return Trial(jump, result.verdict, start, result.keys)
