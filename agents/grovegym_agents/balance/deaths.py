"""What kills the players, and how often. With endless retries that says more than a win rate."""

from collections.abc import Sequence
from typing import Any

from grovegym.game import Game
from grovegym_agents.balance.result import Table
from grovegym_agents.balance.tally import Tally

TRACE = "deaths"  # lives lost, by an index into the game's `harm_causes`


def by_cause(game: Game[Any], tally: Tally) -> dict[str, float]:
    """The mean for one game. Empty if the game's traces do not tell causes apart."""
    counts = tally.traces.get(TRACE)
    if counts is None:
        return {}
    return {cause: counts[n] / tally.episodes for n, cause in enumerate(game.harm_causes)}


def per_clear(tally: Tally) -> float | None:
    """The lives that a player who keeps trying loses for each win. None if it never won."""
    return tally.harms / tally.wins if tally.wins else None


def deaths_json(game: Game[Any], tallies: Sequence[Tally]) -> dict[str, Any]:
    return {
        "deaths": {tally.name: by_cause(game, tally) for tally in tallies},
        "deaths_per_clear": {tally.name: per_clear(tally) for tally in tallies},
    }


def deaths_table(
    game: Game[Any], tallies: Sequence[Tally], levels: Sequence[str] = ()
) -> list[Table]:
    """No table, if nobody died of a known cause. `levels` has a name for each tally."""
    means = [by_cause(game, tally) for tally in tallies]
    causes = [cause for cause in game.harm_causes if any(each.get(cause) for each in means)]
    rows = [
        [
            *levels[number : number + 1],
            tally.name,
            "never clears it" if (each := per_clear(tally)) is None else f"{each:.1f}",
            *(f"{mean.get(cause, 0):.2f}" for cause in causes),
        ]
        for number, (tally, mean) in enumerate(zip(tallies, means, strict=True))
    ]
    named = [f"{cause.capitalize()}, in a game" for cause in causes]
    headers = [*(["Level"] if levels else []), "Bot", "For each clear", *named]
    return [Table("Deaths", headers, rows)] if causes else []
