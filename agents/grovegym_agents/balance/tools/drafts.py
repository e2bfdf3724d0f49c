"""Makes one design as hard as is wanted: drafts it, has a player try it, and drafts it again."""

import math
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from grovegym_agents.balance.kit import kit_for
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.tally import Match, Player, Tally
from grovegym_agents.balance.trials import play_chunk, solve_chunk

MOST_DRAFTS = 9  # of one design
ONE_WAY_DRAFTS = 3  # if so many all miss on one side, the extreme shows if the aim is in reach
# After these shares of the order's episodes, a draft is dropped if it is clearly off its aim.
LOOKS, FEWEST_GAMES = (0.04, 0.14, 0.4), 6
MOST_UNFINISHED = 0.1  # of the games; more, and the rate tells of the bot's limits, not the level
FRESH = 2**40  # added to a seed, for games that the search has not seen


class Order(NamedTuple):
    """What is wanted of a level."""

    setup: Setup
    player: Player
    pieces: tuple[str, ...]
    low: float
    high: float
    episodes: int  # that confirm the rate


def setup_with(setup: Setup, text: str) -> Setup:
    """With the level that a file of this text gives."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"level{kit_for(setup).level_suffix}")
        path.write_text(text, encoding="utf-8")
        return Setup.of(setup.name, **setup.spec.as_json() | {"level": str(path)})


def work_on(order: Order, design: int) -> dict[str, Any]:
    """The draft that came nearest, by bisection on its hardness. Its rate is from fresh seeds."""
    kit, aim = kit_for(order.setup), (order.low + order.high) / 2
    easy, hard, hardness = 0.0, 1.0, 0.5
    tried: dict[str, Tally] = {}

    def miss(tally: Tally) -> float:
        return abs(tally.rate - aim) + _is_stuck(tally)

    # Well inside the range, so that fresh seeds agree. Nothing lies beyond 0 or 1.
    margin = (order.high - order.low) / 2 * (0.7 if 0 < order.low < order.high < 1 else 1)
    for number in range(1, MOST_DRAFTS + 1):
        text = kit.draft_level(design, hardness, order.pieces)
        if text not in tried:
            tried[text] = _tried(order, setup_with(order.setup, text), design)
        if miss(tried[text]) <= margin + 1e-9:
            break
        easy, hard = (hardness, hard) if tried[text].rate > aim else (easy, hardness)
        hardness = (easy + hard) / 2
        if number == ONE_WAY_DRAFTS and (easy == 0 or hard == 1):
            hardness = float(hard == 1)
    text = min(tried, key=lambda each: miss(tried[each]))
    setup, is_near = tried[text].match.setup, miss(tried[text]) <= order.high - order.low + 0.05
    fresh = Tally(Match(setup, order.player, order.episodes, FRESH + design))
    _play_up_to(fresh, order.episodes if is_near else math.ceil(order.episodes * LOOKS[1]))
    verdict = "solved"  # a game that was won proves it
    if not fresh.wins:
        [(_, verdict, _)] = solve_chunk(setup, range(1), kit.solver_budget, True)
    return {
        "text": text,
        "verdict": verdict,
        "wins": fresh.wins,
        "episodes": fresh.episodes,
        "seed": fresh.match.seed,
        "is_confirmed": is_near and not _is_stuck(fresh),
    }


def _tried(order: Order, setup: Setup, seed: int) -> Tally:
    tally = Tally(Match(setup, order.player, order.episodes, seed))
    for share in LOOKS:
        _play_up_to(tally, max(round(share * order.episodes), FEWEST_GAMES))
        if tally.interval[1] < order.low or tally.interval[0] > order.high:
            break
    return tally


def _play_up_to(tally: Tally, games: int) -> None:
    match = tally.match
    if count := (1 if match.player.repeats else games) - tally.episodes:
        tally.add(play_chunk(match.setup, match.player, match.seed + tally.episodes, count, False))


def _is_stuck(tally: Tally) -> bool:
    return tally.match.player.is_compiled and tally.unfinished > MOST_UNFINISHED * tally.episodes
