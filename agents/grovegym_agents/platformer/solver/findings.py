"""The solver's results in plain sentences."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from grovegym_agents.search.planner import Verdict

GEMS_NAMED, TRAPS_NAMED = 8, 5
TIGHT = 0.1  # s; about the spread of the average bot's timing

Topic = Literal["mend", "trap", "tight_jump", "jump"]


def describe(
    verdict: Verdict, details: Mapping[str, Any], tick_rate: int, names_levels: bool
) -> tuple[list[str], dict[str, Topic]]:
    """The sentences, and the topics of those that a report treats in a way of their own."""
    topics: dict[str, Topic] = {}

    def add(topic: Topic, text: str) -> None:
        findings.append(text)
        topics[text] = topic

    def place(thing: Mapping[str, Any]) -> str:
        level = f" of level {thing['difficulty']}" if names_levels else ""
        return f"({thing['column']}, {thing['row']}){level}"

    if verdict == "solved":
        lost = details["lives_lost"]
        cost = "without losing a life"
        if lost:
            cost = f"at the cost of {_count(lost, 'life', 'lives')}; no safer way was found"
        findings = [f"Won in {details['ticks'] / tick_rate:.1f} s, {cost}."]
        if details["bot"]:
            findings[0] += f" The bot `{details['bot']}` found the way."
    else:
        end = f"(column, row) = {place({**details, **details['furthest']})}"
        obstacle = details["obstacle"]
        if verdict == "impossible":
            reason = "no jump, fall or bounce leads on to the goal"
            if obstacle:
                reason = _in_the_way(obstacle, place({**details, **obstacle}))
            findings = [f"The way ends at {end}: {reason}."]
        elif late := details["late_win"]:
            findings = [
                f"The quickest win that was found takes {late['ticks'] / tick_rate:.1f} s, but the "
                f"time limit ends the episode after {late['limit'] / tick_rate:.1f} s. "
                "`--no-time-limit` turns the limit off."
            ]
        else:
            spent = "memory limit" if details["out_of_memory"] else "budget"
            findings = [
                f"The search got as far as {end}, and reached its {spent} after "
                f"{details['searched_ticks']:,} ticks. The level may still be winnable."
            ]
            if obstacle and obstacle["kind"] in ("door", "gem"):
                deed = "open the door" if obstacle["kind"] == "door" else "collect the gem"
                findings.append(f"It did not {deed} at {place({**details, **obstacle})}.")
        if mends := details.get("mends"):
            add("mend", _mending_text(mends))
        if changes := details["solved_with"]:
            ways = (" and ".join(f"{k} = {v}" for k, v in each.items()) for each in changes)
            advice = "It may be winnable without that change too."
            if verdict == "impossible":
                advice = (
                    "If the level was drawn for another jump, `--jump HIGH,FAR` states that in "
                    "tiles."
                )
            findings.append(
                f"It is solved with {', or with '.join(ways)}: the least that was found. {advice}"
            )

    traps = details.get("traps", ())
    for trap in traps[:TRAPS_NAMED]:
        doors = " and ".join(f"({column}, {row})" for column, row in trap["opened_doors"])
        having = f", having used a key on the door at {doors}," if doors else ""
        if trap["lost_gem"]:
            having += " without the gem at ({}, {})".format(*trap["lost_gem"])
        fate = "can neither win nor lose a life"
        if trap["can_be_hurt"]:
            fate = "cannot win, and losing a life does not help"
        advice = "Add a key, or drop that door." if doors else "Add a way out, or close the way in."
        add("trap", f"A trap: a hero that stands at {place(trap)}{having} {fate}. {advice}")
    if len(traps) > TRAPS_NAMED:
        findings.append(f"There are {len(traps):,} traps in all.")

    for proven, wording in ((True, "Out of reach"), (False, "Not reached by the search")):
        gems = [gem for gem in details.get("unreachable_gems", ()) if gem["proven"] == proven]
        if gems:
            more = f" and {len(gems) - GEMS_NAMED:,} more" if len(gems) > GEMS_NAMED else ""
            named = ", ".join(map(place, gems[:GEMS_NAMED]))
            them = "it" if len(gems) == 1 else "them"
            move = "Move" if proven else f"If you cannot reach {them} either, move"
            findings.append(
                f"{wording}: {_count(len(gems), 'gem', 'gems')}, at {named}{more}. "
                f"{move} {them} nearer, or add a ledge."
            )
    for jump in details.get("tightest_jumps", ()):
        window = jump["window"]
        text = (
            f"The jump from {place(jump)} must be timed within {1000 * window / tick_rate:.0f} "
            f"ms ({_count(window, 'tick', 'ticks')})."
        )
        if window < TIGHT * tick_rate:
            add("tight_jump", f"{text} Unless it is meant as a test, shorten it.")
        else:
            add("jump", text)
    return findings, topics


def _mending_text(mends: Sequence[Mapping[str, Any]]) -> str:
    def size(*edits: Mapping[str, Any]) -> str:
        return _count(sum(len(edit["cells"]) for edit in edits), "cell", "cells")

    ways = [way for mend in mends for way in (mend, mend["other"]) if way]
    sentences = [way["cause"] for way in ways if way["cause"]]
    edits = "; ".join(mend["edit"] for mend in mends)
    sentences.append(f"Change {size(*mends)}, and the solver wins: {edits}.")
    for mend in mends:
        if other := mend["other"]:
            start = "Or" if len(mends) == 1 else f"In place of “{mend['edit']}”, you could"
            sentences.append(f"{start} {other['edit']} ({size(other)}).")
    return " ".join(sentences)


def _in_the_way(obstacle: Mapping[str, Any], place: str) -> str:
    if obstacle["kind"] == "spikes":
        return f"the spikes at {place} cannot be passed"
    if obstacle["kind"] == "gem":
        return f"too few gems can be collected, and the one at {place} is out of reach"
    if obstacle["kind"] == "flag":
        return f"the flag at {place} is out of reach of any jump, fall or bounce"
    if not obstacle["keys"]:
        return f"the door at {place} has no key that the hero can get to"
    keys = _count(obstacle["keys"], "key", "keys")
    return f"no key is left for the door at {place}, since the hero can get to only {keys}"


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"
