"""Whether a verdict is about the level that its maker drew: with its own goal, and its own hero."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from grovegym.errors import InputError
from grovegym.options import LevelData
from grovegym.platformer.importer.ends import is_a_side_scroller
from grovegym.platformer.layout import Cell, open_to
from grovegym.platformer.pieces import AIR, DOOR, KEY
from grovegym.platformer.terrain import TILE
from grovegym.reading import Reading
from grovegym_agents.platformer.solver.attempt import attempt
from grovegym_agents.platformer.solver.course import Course, Keys
from grovegym_agents.platformer.solver.grid import Mask
from grovegym_agents.platformer.solver.least_jump import (
    jump_in_tiles,
    least_jump,
    ticks_a_try,
    winning_moves,
)
from grovegym_agents.search.planner import Solution

QUICK_BUDGET = 1_000_000  # ticks; a win that is too easy takes fewer to find
SIGHT = 0.15  # of the level's longer side: a route passes what lies within this distance of it
LEAST_SIGHT, MOST_SIGHT = 4, 12  # tiles
ON_THE_WAY = 2  # tiles
FEW_FLOORS, FEW_GEMS = 1 / 3, 1 / 2  # a win that passes a smaller share of them is too easy
FEWEST_GEMS = 4  # fewer may well be secrets
JUMP_RULES = ("jump_speed", "run_speed", "gravity")


class Coverage(NamedTuple):
    """What a route passes."""

    floors: float  # as a share of those that no wall cuts off from the start
    gems: int
    all_gems: int

    def shortfall(self) -> str:
        """Why the win is too easy, if it is."""
        reasons = []
        if self.floors < FEW_FLOORS:
            reasons.append(f"visits {self.floors:.0%} of the level")
        if self.all_gems >= FEWEST_GEMS and self.gems < FEW_GEMS * self.all_gems:
            missed = self.all_gems - self.gems
            reasons.append(f"leaves {missed:,} of its {self.all_gems:,} pickups aside")
        return " and ".join(reasons)


def coverage(course: Course[Any], keys: Keys, is_goal_guessed: bool = False) -> Coverage:
    level = course.game.layout(course.world(course.row))
    trail = course.play(course.row.copy(), keys)
    cells = np.column_stack([trail["x"] // TILE, trail["y"].clip(0) // TILE]).astype(int)

    def within(tiles: int) -> Mask:
        mask = np.zeros(level.tiles.shape, bool)
        for x, y in np.unique(cells, axis=0).tolist():
            mask[max(y - tiles, 0) : y + tiles + 1, max(x - tiles, 0) : x + tiles + 1] = True
        return mask

    is_near = within(int(np.clip(SIGHT * max(level.tiles.shape), LEAST_SIGHT, MOST_SIGHT)))
    joined = open_to(level.tiles, Cell(int(course.pose.x // TILE), int(course.pose.y // TILE)))
    floors = is_near[:-1][level.floors[1:] & joined[:-1]]
    if is_goal_guessed and not (level.flag or is_a_side_scroller(level)):
        is_near = within(ON_THE_WAY)  # the pickups are as likely a goal as the right edge is
    gems = sum(bool(is_near[row, column]) for column, row in level.gems)
    return Coverage(float(floors.mean()) if len(floors) else 1.0, gems, len(level.gems))


def lacks_its_jump(course: Course[Any], reading: Reading | None) -> bool:
    """Whether the map was drawn for another game's hero, and no rule has changed our jump."""
    game = course.game
    is_foreign = bool(reading and reading.is_foreign and _is_at_start(course))
    default = game.rulebook.load(None)
    return is_foreign and all(getattr(course.rules, k) == getattr(default, k) for k in JUMP_RULES)


def require_a_likely_goal(course: Course[Any], reading: Reading) -> None:
    """Asks for the goal, if it is a guess and a short search finds it too easy."""
    if reading.guessed_goal and (result := attempt(course, QUICK_BUDGET)).verdict == "solved":
        _doubt(course, result.keys, reading)


def judged(
    solution: Solution, course: Course[Any], keys: Keys, budget: int, reading: Reading | None
) -> Solution:
    """Doubts a win that is too easy, and leads a loss with the least jump that wins.

    `course` is the state that was solved, and `keys` its route.
    """
    verdict, (first, *others), details = solution.verdict, solution.findings, solution.details
    if verdict == "solved" and _is_at_start(course):
        doubt, note = _doubt(course, keys, course.game.reading), ""
        if (is_won := _is_won_with_spare_keys(course, budget)) is not None:
            note = "The map has a key and no door for it, so it may open the exit. " + (
                "A route that fetches it first wins too."
                if is_won
                else "No route was found that fetches it first, and this win may skip it."
            )
        findings = [first, *filter(None, [doubt, note]), *others]
        doubt = doubt or (note if is_won is False else "")
        return Solution(verdict, findings, details | {"too_easy": doubt or None})
    if verdict == "solved" or details["late_win"] or not lacks_its_jump(course, reading):
        return solution
    if not (trial := least_jump(course, budget)):
        return solution
    ours = f"ours, which is {jump_in_tiles(course)}"
    if moves := " or ".join(f"`--set {move}`" for move in winning_moves(course, budget)):
        others.insert(0, f"With our jump, {moves} wins it.")
    if trial.verdict != "solved":
        text = (
            f"No jump up to `--jump {trial.jump}` was found to win it. It may need a move or a "
            "piece that was not read. `--jump HIGH,FAR` gives the hero's own jump, in tiles."
        )
        verdict = "unknown" if moves else trial.verdict
        return Solution(verdict, [first, text, *others], details | {"least_jump": None})
    doubt = _doubt(trial.course, trial.keys, course.game.reading)
    lead = (
        f"`--jump {trial.jump}` is the least jump found to win it, in tiles high and far. The map "
        f"was drawn for another hero, and no jump was given. The rest is about {ours}."
    )
    if trial.undecided:
        others.append(
            f"A lower jump may win too: the search with `--jump {trial.undecided}` ran out of "
            "budget. Give the hero's own jump, which gets the whole budget.",
        )
    speeds = {key: getattr(trial.course.rules, key) for key in ("jump_speed", "run_speed")}
    more = {"least_jump": list(trial.jump), "solved_with": [speeds]}
    return Solution("unknown", [lead, *filter(None, [doubt]), first, *others], details | more)


def _is_won_with_spare_keys(course: Course[Any], budget: int) -> bool | None:
    """Whether another game's map is won if its flag needs every key. None if doors use them.

    The keys stand in for the gems, since a flag can need those.
    """
    game, level = course.game, course.game.level
    if not (level and level.flag and game.reading and game.reading.is_foreign):
        return None
    if not (keys := level.cells_of(KEY)) or level.cells_of(DOOR):
        return None
    tiles = np.where(level.tiles == KEY, AIR, level.tiles).astype(np.int8)
    keyed = LevelData("level", replace(level, tiles=tiles, gems=tuple(keys)))
    spec = game.spec.with_level(keyed).with_rules({"gems_needed": "all"})
    return attempt(course.at_start(spec.game), ticks_a_try(budget)).verdict == "solved"


def _is_at_start(course: Course[Any]) -> bool:
    """Of a level from a file."""
    return bool(course.game.level and course.world(course.row).episode.ticks == 0)


def _doubt(course: Course[Any], keys: Keys, reading: Reading | None) -> str:
    """A sentence if the win is too easy. It raises if the goal is only a guess."""
    guess = reading.guessed_goal if reading else ""
    if not (shortfall := coverage(course, keys, bool(guess)).shortfall()):
        return ""
    if guess:
        level = course.game.layout(course.world(course.row))
        gems = level.gems and not level.collect_all
        raise InputError(
            f"no verdict can be given yet: {guess} was guessed to be the goal, but "
            f"a win there {shortfall}; give the goal with `--goal-at X,Y`"
            + (", or with `--set gems_needed=all` if it takes every pickup" if gems else "")
        )
    return f"The win may be too easy: it {shortfall}. Check the goal, and look for a short cut."
