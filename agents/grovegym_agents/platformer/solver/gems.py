"""Which gems cannot be had."""

from typing import NamedTuple

from grovegym_agents.platformer.solver.grid import to_place
from grovegym_agents.platformer.solver.roaming import visit
from grovegym_agents.platformer.solver.search import Search


class MissedGem(NamedTuple):
    column: int
    row: int
    proven: bool  # if not, the search only failed to get it


def missed_gems(search: Search, budget: int) -> list[MissedGem]:
    """A gem counts as reached if any way touches it, whether or not that goes on to a win."""
    course = search.course
    proven = {gem for gem in course.gems(search.row) if not course.could_touch(gem)}
    visit(search, lambda: map(to_place, set(course.gems(search.row)) - proven), budget)
    return [MissedGem(*gem, gem in proven) for gem in sorted(set(course.gems(search.row)))]
