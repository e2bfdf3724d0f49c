"""The solver's results in plain sentences."""

from collections.abc import Mapping
from typing import Any

from grovegym_agents.search.planner import Verdict

GEMS_NAMED = 8


def describe(
    verdict: Verdict, details: Mapping[str, Any], tick_rate: int, names_levels: bool
) -> list[str]:
    def place(thing: Mapping[str, Any]) -> str:
        level = f" of level {thing['difficulty']}" if names_levels else ""
        return f"({thing['column']}, {thing['row']}){level}"

    if verdict == "solved":
        lost = details["lives_lost"]
        cost = "without losing a life"
        if lost:
            cost = f"at the cost of {_count(lost, 'life', 'lives')}; no safer way was found"
        findings = [f"Won in {details['ticks'] / tick_rate:.1f} s, {cost}."]
    else:
        end = f"(column, row) = {place({**details, **details['furthest']})}"
        if verdict == "impossible":
            findings = [f"The way ends at {end}: no jump, fall or bounce leads on to the goal."]
        else:
            spent = "memory limit" if details["out_of_memory"] else "budget"
            findings = [
                f"The search got as far as {end}, and reached its {spent} after "
                f"{details['searched_ticks']:,} ticks. The level may still be winnable."
            ]

    for proven, wording in ((True, "Out of reach"), (False, "Not reached by the search")):
        gems = [gem for gem in details.get("unreachable_gems", ()) if gem["proven"] == proven]
        if gems:
            more = f" and {len(gems) - GEMS_NAMED:,} more" if len(gems) > GEMS_NAMED else ""
            named = ", ".join(map(place, gems[:GEMS_NAMED]))
            findings.append(f"{wording}: {_count(len(gems), 'gem', 'gems')}, at {named}{more}.")
    findings += [
        f"The jump from {place(jump)} has a window of {_count(jump['window'], 'tick', 'ticks')} "
        f"({1000 * jump['window'] / tick_rate:.0f} ms): {jump['early']} early, {jump['late']} late."
        for jump in details.get("tightest_jumps", ())
    ]
    return findings


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"
