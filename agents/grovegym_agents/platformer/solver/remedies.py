"""A level may have been drawn for another game's jump. These are the least speeds that solve it."""

from collections.abc import Callable
from typing import Any

from grovegym.errors import InputError
from grovegym_agents.platformer.solver.attempt import Attempt, attempt
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.grid import to_place

FACTORS = (1.1, 1.25, 1.5, 2, 3)  # tried in turn, since too much speed can lose a level too
PRECISION = 1.01
BUDGET_SHARE = 0.03  # for each try
LEVERS = ("jump_speed",), ("run_speed",), ("jump_speed", "run_speed")


def may_be_too_weak(course: Course[Any], result: Attempt) -> bool:
    """Whether the hero's jump could be why the attempt failed.

    More speed also solves a level on which the search only ran out of patience. So unless the
    level is impossible, the search must have stopped for no other reason that can be seen: not at
    a moving platform, not on its way to a key or a door, and not at the time limit.
    """
    if result.verdict == "impossible":
        return True
    if result.late_ticks or not result.furthest or course.platforms()[0][to_place(result.furthest)]:
        return False
    course.play(end := course.row.copy(), result.keys)
    return course.at(end).obstacle() is None


def least_speeds(course: Course[Any], budget: int) -> list[dict[str, int]]:
    """Each of these changes solves the level. Both speeds rise only if neither is enough."""
    found: list[dict[str, int]] = []
    for keys in LEVERS:

        def scaled(factor: float, keys: tuple[str, ...] = keys) -> dict[str, int]:
            return {key: round(getattr(course.rules, key) * factor) for key in keys}

        if len(keys) == 1 or not found:
            factor = _least(lambda f: _is_solved(course, scaled(f), round(budget * BUDGET_SHARE)))
            found += [scaled(factor)] if factor else []
    return found


def _least(works: Callable[[float], bool]) -> float | None:
    low = 1.0
    for high in FACTORS:
        if works(high):
            while high > low * PRECISION:
                middle = (low + high) / 2
                low, high = (low, middle) if works(middle) else (middle, high)
            return high
        low = high
    return None


def _is_solved(course: Course[Any], speeds: dict[str, int], budget: int) -> bool:
    number = int(course.world(course.row).state.number)
    try:
        game = course.game.spec.flattened().with_options(difficulty=number).with_rules(speeds).game
    except InputError:  # past the rules' limit
        return False
    return attempt(course.at_start(game), max(budget, 1)).verdict == "solved"
