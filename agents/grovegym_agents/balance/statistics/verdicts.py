"""What the report makes of the bots' win rates, once it has checked that they can be trusted."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from grovegym_agents.balance.result import Finding, counted, percent
from grovegym_agents.balance.tally import Tally

EASY_ABOVE, HARD_BELOW = 0.6, 0.5  # win rates
SKILL_MATTERS = 0.2  # of a win rate; games that leave a larger gap open are too few to tell
CLEARLY_BETTER = 0.1  # of a win rate; a fixed script has no errors, which is worth this much


def reasons_to_distrust(skills: Sequence[Tally], simpler: Sequence[Tally]) -> list[str]:
    best, reasons = skills[-1], []
    if best.unfinished > best.episodes / 2:
        share = percent(best.unfinished / best.episodes)
        reasons.append(f"the {best.name} bot leaves {share} of its games unfinished")
    pairs = [*combinations(skills, 2)]
    pairs += [(each, best) for each in simpler if each.rate > best.rate + CLEARLY_BETTER]
    reasons += [
        f"the {one.name} bot {one.outcome()}, while the {other.name} bot {other.outcome()}"
        for one, other in pairs
        if one.interval[0] > other.interval[1]
    ]
    return reasons


def distrust(skills: Sequence[Tally], simpler: Sequence[Tally]) -> Finding | None:
    """Why the rates cannot be trusted, if so. That is a limit of the bots, not of the game."""
    if not (reasons := reasons_to_distrust(skills, simpler)):
        return None
    text = (
        f"The bots' win rates cannot be trusted here: {reasons[0]}. That is a limit of the bots, "
        "so the report draws nothing from those rates. Go by the solver, and by people's replays."
    )
    return Finding("note", text, skills[-1].replay(False))


def verdicts(skills: Sequence[Tally], others: Sequence[Tally]) -> Iterator[Finding]:
    weakest, strongest = skills[0], skills[-1]
    weak, strong = (f"the {tally.name} bot {tally.outcome()}" for tally in (weakest, strongest))
    if weakest.interval[0] > EASY_ABOVE:
        text = f"The game is easy: even {weak}. Unless it is meant for beginners, make it harder."
        yield Finding("problem", text, weakest.replay(True))
    is_easy_for_none = all(tally.rate < EASY_ABOVE for tally in [*skills, *others])
    if strongest.interval[1] < HARD_BELOW and is_easy_for_none:
        text = (
            f"The game is hard for the bots: even {strong}. If people struggle too, and it is not "
            "meant for experts, make it easier."
        )
        yield Finding("problem", text, strongest.replay(False))
    if weakest is strongest or not (weakest.wins or strongest.wins):
        return
    if strongest.interval[0] > weakest.interval[1]:
        low, high = (f"{percent(t.rate)} for the {t.name} bot" for t in (weakest, strongest))
        yield Finding(
            "good", f"Skill pays: wins rise from {low} to {high}.", strongest.replay(True)
        )
    elif strongest.interval[1] - weakest.interval[0] > SKILL_MATTERS:
        text = (
            f"{counted(weakest.episodes, 'game')} each are too few to tell whether skill pays. "
            f"`--episodes {max(4 * weakest.episodes, 200)}` may settle it."
        )
        yield Finding("note", text)
    elif weakest.interval[0] <= EASY_ABOVE:  # or else it has been said that the game is easy
        text = (
            f"Skill makes little difference: {weak}, and {strong}. "
            "Add something that careful play gets past, and careless play does not."
        )
        yield Finding("problem", text)
