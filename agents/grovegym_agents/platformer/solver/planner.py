"""The platformers' `planner` agent, and their side of `grovegym solve`."""

import heapq
import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import index, itemgetter
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import PLAYING
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.platformer.controls import NONE
from grovegym.reading import Reading
from grovegym_agents.platformer import MINDLESS, STYLES
from grovegym_agents.platformer.solver.attempt import Attempt, attempt
from grovegym_agents.platformer.solver.course import Course, Keys, Obstacle
from grovegym_agents.platformer.solver.findings import describe
from grovegym_agents.platformer.solver.grid import to_place
from grovegym_agents.platformer.solver.judging import judged, lacks_its_jump, require_a_likely_goal
from grovegym_agents.platformer.solver.jumps import measure_jumps
from grovegym_agents.platformer.solver.mending import mends_json
from grovegym_agents.platformer.solver.search import missed_gems, run_lengths
from grovegym_agents.platformer.solver.traps import find_traps
from grovegym_agents.search.planner import Planner, Solution, bot_episodes

DEFAULT_BUDGET = 100_000_000  # ticks for each level
TIGHTEST_KEPT = 5
NEAR = 3  # tiles
BOT_SEEDS = 4  # episodes by each bot, if the search finds no win that costs no life
# A level may have been drawn for another game's jump, so a failed one is tried with more speed.
FACTORS = (1.1, 1.25, 1.5, 2, 3)  # tried in turn, since too much speed can lose a level too
PRECISION = 1.01
BUDGET_SHARE = 0.03  # for each try
LEVERS = ("jump_speed",), ("run_speed",), ("jump_speed", "run_speed")


class PlatformerPlanner(Planner):
    """Its budget is in ticks simulated. A subclass says how to see its game as a Course."""

    course_type: ClassVar[type[Course[Any]]]

    def __init__(self, env: GameEnv) -> None:
        super().__init__(env)
        self.budget = DEFAULT_BUDGET
        self._plan: deque[tuple[int, object]] = deque()  # an action, and the (x, y) it is due at
        self._has_given_up = False

    def reset(self) -> None:
        self._plan.clear()
        self._has_given_up = False

    def act(self, observation: NDArray[Any]) -> int:
        """With no win in sight, it goes as far as it safely can, and stands still."""
        self.env.batch.require_started()
        world = self.env.batch.world(0)
        if self._plan and self._plan[0][1] != self.course_type.pose_of(world)[:2]:
            self.reset()  # someone else has moved the hero, such as a sticky-action wrapper
        if not self._plan and not self._has_given_up and world.episode.status == PLAYING:
            self._make_plan()
        return self._plan.popleft()[0] if self._plan else NONE

    def _make_plan(self) -> None:
        game = self.env.game
        course = self.course_type(game, self.env.batch.memory[0])
        result = attempt(
            course, self.budget, game.frame_skip, self._bot_routes(course, game.frame_skip)
        )
        trail = course.play(course.row.copy(), result.keys)
        places = [course.pose[:2], *trail[["x", "y"]].tolist()]
        steps = range(0, len(result.keys), game.frame_skip)
        self._plan.extend((int(result.keys[tick]), places[tick]) for tick in steps)
        self._has_given_up = result.verdict != "solved"

    def _bot_routes(self, course: Course[Any], *frame_skips: int) -> Iterator[tuple[str, Keys]]:
        for skip in dict.fromkeys(frame_skips):
            for each in bot_episodes(self.env, course.row, STYLES + MINDLESS, BOT_SEEDS, skip):
                yield each.bot, np.repeat(np.array(each.actions, np.int64), skip)

    def solve(self, budget: int | None = None, brief: bool = False) -> Solution:
        """Keys may change on any tick, whatever the env's frame_skip."""
        budget = index(self.budget if budget is None else budget)
        if budget < 1:
            raise InputError(f"budget: must be at least 1 tick, got {budget}")
        game = self.env.game
        if game.reading:
            game.reading.require_answers()
        self.env.batch.require_started()
        row = self.env.batch.memory[0].copy()
        world = game.world(row)
        if world.episode.status != PLAYING or self.course_type(game, row).ticks_left <= 0:
            raise InputError("the episode is over, so there is nothing to solve; call reset()")

        routes, gems, jumps, traps = [], [], [], []
        details: dict[str, Any] = {"ticks": 0, "lives_lost": 0, "searched_ticks": 0, "bot": None}
        while world.episode.status == PLAYING:  # a campaign goes on past the flag
            course, level = self.course_type(game, row), {"difficulty": int(world.state.number)}
            bot_routes = self._bot_routes(course, game.default_frame_skip, game.frame_skip)
            result = attempt(course, budget, bot_routes=bot_routes)
            details["bot"] = result.bot or details["bot"]
            if result.verdict != "solved":
                skips_speeds = brief or lacks_its_jump(course, self.reading)
                details |= _why_unsolved(course, result, budget, skips_speeds)
            if not brief:
                gems += [gem._asdict() | level for gem in missed_gems(result.search, budget)]
                jumps += [
                    jump._replace(tick=details["ticks"] + jump.tick)._asdict() | level
                    for jump in measure_jumps(course, result.keys)
                ]
                if result.verdict != "impossible":
                    traps += [trap._asdict() | level for trap in find_traps(result.search, budget)]
            routes.append(result.keys)
            details["ticks"] += len(result.keys)
            details["lives_lost"] += result.lives_lost
            details["searched_ticks"] += result.searched_ticks
            if result.verdict != "solved":
                break
            course.play(row, result.keys, shared=game.shared)

        details |= level
        if not brief:
            details["unreachable_gems"], details["traps"] = gems, traps
            details["tightest_jumps"] = heapq.nsmallest(TIGHTEST_KEPT, jumps, itemgetter("window"))
        if game.reading:
            _renumber_cells(details, game.reading)
        details["inputs"] = run_lengths(np.concatenate(routes))
        findings, topics = describe(result.verdict, details, game.ticks_per_second, len(routes) > 1)
        solution = Solution(result.verdict, findings, details)
        start = self.course_type(game, self.env.batch.memory[0])
        solution = judged(solution, start, routes[0], budget, self.reading)
        in_order = [topics.get(text) for text in solution.findings]
        return replace(solution, details=solution.details | {"topics": in_order})

    def require_a_likely_goal(self) -> None:
        if self.reading:
            require_a_likely_goal(self.course_type.at_start(self.env.game), self.reading)


def _renumber_cells(details: dict[str, Any], reading: Reading) -> None:
    """As the map's editor shows them, which differs in an infinite map."""
    things = [details.get("furthest"), details.get("obstacle")]
    for key in ("traps", "unreachable_gems", "tightest_jumps"):
        things += details.get(key, ())
    for thing in filter(None, things):
        thing["column"], thing["row"] = reading.in_editor((thing["column"], thing["row"]))
    for trap in details.get("traps", ()):
        trap["last_column"] = reading.in_editor((trap["last_column"], 0))[0]
        trap["opened_doors"] = [list(reading.in_editor(door)) for door in trap["opened_doors"]]
        trap["lost_gem"] = trap["lost_gem"] and list(reading.in_editor(trap["lost_gem"]))


def _why_unsolved(course: Course[Any], result: Attempt, budget: int, brief: bool) -> dict[str, Any]:
    course.play(end := course.row.copy(), result.keys)
    obstacle = None if result.late_ticks else course.at(end).obstacle()
    stop = result.furthest if result.verdict != "impossible" else None
    if obstacle and stop and math.dist(obstacle[1:3], stop) > NEAR:
        obstacle = None  # the search stopped short of it, for some other reason
    if result.missed_gem and not result.late_ticks:
        obstacle = Obstacle("gem", *result.missed_gem)
    is_drawn = course.game.level and course.world(course.row).episode.ticks == 0
    tries_speeds = is_drawn and not brief and _may_be_too_weak(course, result)
    late = result.late_ticks and {"ticks": result.late_ticks, "limit": int(course.ticks_left)}
    return {
        "furthest": result.furthest and result.furthest._asdict(),
        "out_of_memory": result.search.is_full,
        "obstacle": obstacle and obstacle._asdict(),
        "late_win": late,
        "mends": mends_json(course, result) if is_drawn and not (brief or late) else [],
        "solved_with": _least_speeds(course, budget) if tries_speeds else [],
    }


def _may_be_too_weak(course: Course[Any], result: Attempt) -> bool:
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


def _least_speeds(course: Course[Any], budget: int) -> list[dict[str, int]]:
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
