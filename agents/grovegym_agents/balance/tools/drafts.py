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
# After these shares of the request's episodes, a draft is dropped if it is clearly off its aim.
LOOKS, FEWEST_GAMES = (0.04, 0.14, 0.4), 6
MOST_UNFINISHED = 0.1  # of the games; more, and the rate tells of the bot's limits, not the level
FRESH = 2**40  # added to a seed, for games that the search has not seen


class Request(NamedTuple):
    """What is wanted of a level."""

    setup: Setup
    player: Player
    pieces: tuple[str, ...]
    low: float
    high: float
    episodes: int  # that confirm the rate


def setup_with(setup: Setup, text: str) -> Setup:
    """The setup, on the level that a file with this text would give."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"level{kit_for(setup).level_suffix}")
        path.write_text(text, encoding="utf-8")
        rules = setup.spec.portable()["rules"]  # so that no file is read again
        return Setup.of(setup.name, **setup.given | {"rules": rules, "level": str(path)})


def calibrate(request: Request, design: int) -> dict[str, Any]:
    """The draft that came nearest, by bisection on its hardness. Its rate is from fresh seeds."""
    kit, aim = kit_for(request.setup), (request.low + request.high) / 2
    easy, hard, hardness = 0.0, 1.0, 0.5
    tried: dict[str, Tally] = {}

    def miss(tally: Tally) -> float:
        return abs(tally.rate - aim) + _is_stuck(tally)

    # Well inside the range, so that fresh seeds agree. Nothing lies beyond 0 or 1.
    margin = (request.high - request.low) / 2 * (0.7 if 0 < request.low < request.high < 1 else 1)
    for number in range(1, MOST_DRAFTS + 1):
        text = kit.draft_level(design, hardness, request.pieces)
        if text not in tried:
            tried[text] = _tried(request, setup_with(request.setup, text), design)
        if miss(tried[text]) <= margin + 1e-9:
            break
        easy, hard = (hardness, hard) if tried[text].rate > aim else (easy, hardness)
        hardness = (easy + hard) / 2
        if number == ONE_WAY_DRAFTS and (easy == 0 or hard == 1):
            hardness = float(hard == 1)
    text = min(tried, key=lambda each: miss(tried[each]))
    setup, is_near = tried[text].match.setup, miss(tried[text]) <= request.high - request.low + 0.05
    fresh = Tally(Match(setup, request.player, request.episodes, FRESH + design))
    _play_up_to(fresh, request.episodes if is_near else math.ceil(request.episodes * LOOKS[1]))
    verdict = "solved"  # a game that was won proves it
    if not fresh.wins:
        [(_, verdict, *_)] = solve_chunk(setup, range(1), kit.solver_budget, True)
    return {
        "text": text,
        "verdict": verdict,
        "wins": fresh.wins,
        "episodes": fresh.episodes,
        "seed": fresh.match.seed,
        "is_confirmed": is_near and not _is_stuck(fresh),
    }


def _tried(request: Request, setup: Setup, seed: int) -> Tally:
    tally = Tally(Match(setup, request.player, request.episodes, seed))
    for share in LOOKS:
        _play_up_to(tally, max(round(share * request.episodes), FEWEST_GAMES))
        if tally.interval[1] < request.low or tally.interval[0] > request.high:
            break
    return tally


def _play_up_to(tally: Tally, games: int) -> None:
    match = tally.match
    if count := (1 if match.player.repeats else games) - tally.episodes:
        tally.add(play_chunk(match.setup, match.player, match.seed + tally.episodes, count, False))


def _is_stuck(tally: Tally) -> bool:
    return tally.match.player.is_compiled and tally.unfinished > MOST_UNFINISHED * tally.episodes
