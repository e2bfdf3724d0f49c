"""Which rules matter most: Sobol's global sensitivity, over stated ranges."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from grovegym.errors import InputError, require_extra
from grovegym.rulebook import refuse_idle
from grovegym_agents.balance.kit import Kit, Range, kit_for
from grovegym_agents.balance.result import Bars, Finding, Result, Series, Table, listed, percent
from grovegym_agents.balance.running.workers import LOCAL, Lab
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.statistics.sobol import Indices, sobol_indices
from grovegym_agents.balance.tally import Match, Player, Tally
from grovegym_agents.balance.trials import load_players, play

FEWEST_SAMPLES, MOST_SAMPLES = 8, 8192
PILOT_EPISODES = 50
SOURCE = "levers"


def levers(
    setup: Setup,
    ranges: Mapping[str, Range] | None = None,
    player: str | None = None,
    samples: int = 128,
    episodes: int = 10,
    seed: int = 0,
    lab: Lab = LOCAL,
) -> Result:
    """Ranks rules by their impact on a bot's win rate, as `grovegym balance levers` does.

    It moves all the levers at once, over `samples` × (levers + 2) rule sets of `episodes` each.
    `ranges` has each lever's low and high end. Default: the game's main ones.
    """
    require_extra("lab", "SALib", "balance levers")
    from SALib.sample import sobol as design

    if not FEWEST_SAMPLES <= samples <= MOST_SAMPLES or samples.bit_count() != 1:
        allowed = f"a power of two from {FEWEST_SAMPLES} to {MOST_SAMPLES}"
        raise InputError(f"samples: expected {allowed}, got {samples}")
    kit = kit_for(setup)
    asked = list(ranges or ())
    if not (ranges := dict(ranges or kit.lever_ranges())):
        raise InputError(f"{kit.game.title} has no rule with a range of its own; name one")
    refuse_idle(SOURCE, asked, kit.check_ranges(ranges, SOURCE))
    if not player:
        pilots = [
            Match(setup, each, PILOT_EPISODES, seed) for each in load_players(setup, kit.skills)
        ]
        player = nearest_to_even(play(lab, pilots, "Choosing a bot"))
    bot = load_players(setup, [player])[0]

    problem = {"num_vars": len(ranges), "names": list(ranges), "bounds": list(ranges.values())}
    points = design.sample(problem, samples, calc_second_order=False, seed=seed + 1)
    halves = [1] if bot.repeats else [max(episodes // 2, 1), -(-episodes // 2)]
    matches = []
    for index, point in enumerate(points.tolist()):
        values = {key: kit.fitted(key, x) for key, x in zip(ranges, point, strict=True)}
        # The rule sets that the estimate subtracts from each other play the same seeds.
        first = seed + index // (len(ranges) + 2) * sum(halves)
        moved = kit.moved(values, SOURCE)
        matches += [Match(moved, bot, size, first + n * halves[0]) for n, size in enumerate(halves)]
    played = play(lab, matches, "Moving levers")
    tallies = played[:: len(halves)]
    measured = np.reshape([tally.rate for tally in played], (samples, -1, len(halves)))
    rates = np.average(measured, axis=2, weights=halves).ravel()

    title = f"{kit.game.title}: the levers"
    method = (
        f"The {bot.name} bot played {len(rates):,} rule sets, with every lever anywhere in its "
        "range. Impact is Sobol's total index: the share of the variance in the win rate that a "
        "lever has a hand in, without the bot's own noise. It holds only for these ranges. "
        "Intervals are 95%. Low and high are the outer quarters of a range."
    )
    details = {"game": setup.name, "seed": seed, "bot": bot.name}
    if not np.ptp(rates):
        text = (
            f"No lever matters to the {bot.name} bot in these ranges: it always wins "
            f"{percent(rates[0])}. Widen them with `balance levers --vary`, or try another bot."
        )
        return Result(title, method, [Finding("note", text)], details=details)
    indices = sobol_indices(measured[..., 0], measured[..., -1])
    rows = list(_rows(kit, ranges, points, tallies, rates, indices))
    rows.sort(key=lambda row: (-row["impact"], -row["impact_margin"]))
    names = [row["lever"] for row in rows]
    claim = kit.claimed_order if kit.is_the_tutorials else ()
    impact = Series("impact", [r["impact"] for r in rows], [_interval(r) for r in rows])
    return Result(
        title,
        method,
        [_ranking(rows, bot, indices.varies), *_against_the_claim(rows, claim)],
        rows,
        [_table(rows)],
        [Bars(f"Impact on the {bot.name} bot's wins", names, [impact], is_share=True)],
        details | {"order": names},
    )


def nearest_to_even(tallies: Sequence[Tally]) -> str:
    """Of bots from the weakest up. One that always wins, or never does, shows nothing."""
    ordered = tallies if tallies[-1].rate > 0.5 else tallies[::-1]
    return min(ordered, key=lambda tally: abs(tally.rate - 0.5)).name


def _rows(
    kit: Kit,
    ranges: Mapping[str, Range],
    points: Any,
    tallies: Sequence[Tally],
    rates: Any,
    indices: Indices,
) -> Iterator[dict[str, Any]]:
    quarter = len(tallies) // 4
    for column, (key, (low, high)) in enumerate(ranges.items()):
        order = points[:, column].argsort(kind="stable")
        ends = [tallies[order[0]], tallies[order[-1]]]
        replays = [end.match.setup.replay(end.name, end.match.seed) for end in ends]
        yield {
            "lever": key,
            "now": kit.lever_value(key),
            "low": low,
            "high": high,
            "impact": max(indices.total[column].share, 0.0),
            "impact_margin": indices.total[column].margin,
            "alone": max(indices.alone[column].share, 0.0),
            "alone_margin": indices.alone[column].margin,
            "win_rate_when_low": float(rates[order[:quarter]].mean()),
            "win_rate_when_high": float(rates[order[-quarter:]].mean()),
            "replay_low": replays[0],
            "replay_high": replays[1],
        }


def _interval(row: Mapping[str, Any]) -> tuple[float, float]:
    return max(row["impact"] - row["impact_margin"], 0.0), row["impact"] + row["impact_margin"]


def _table(rows: Sequence[Mapping[str, Any]]) -> Table:
    cells = [
        [
            row["lever"],
            f"{row['now']:g}",
            f"{row['low']:g} to {row['high']:g}",
            f"{row['impact']:.0%} ± {row['impact_margin']:.0%}",
            f"{percent(row['win_rate_when_low'])} → {percent(row['win_rate_when_high'])}",
        ]
        for row in rows
    ]
    replays = [
        [("near the low end", r["replay_low"]), ("the high", r["replay_high"])] for r in rows
    ]
    return Table("", ["Lever", "Now", "Range", "Impact", "Wins: low → high"], cells, replays)


def _ranking(rows: Sequence[Mapping[str, Any]], bot: Player, varies: bool) -> Finding:
    top = rows[0]
    if not varies or top["impact"] <= top["impact_margin"]:
        text = (
            "These games are too few to tell which lever matters. Raise `--samples` in `balance "
            "levers`, or widen the ranges."
        )
        if not varies:
            text = "No lever changed who wins. Widen the ranges with `balance levers --vary`."
        return Finding("note", text, is_minor=True)
    rivals = [row["lever"] for row in rows[1:] if not _is_clearly_above(top, row)]
    return Finding(
        "note",
        f"The strongest lever is {top['lever']}, so change that first: near {top['low']:g} the "
        f"{bot.name} bot wins {percent(top['win_rate_when_low'])}, and near {top['high']:g} it "
        f"wins {percent(top['win_rate_when_high'])}."
        + (f" {listed(rivals)} may matter as much." if rivals else ""),
    )


def _against_the_claim(rows: Sequence[Mapping[str, Any]], claim: Sequence[str]) -> list[Finding]:
    by_name = {row["lever"]: row for row in rows}
    claimed = [name for name in claim if name in by_name]
    if len(claimed) < 2:
        return []
    measured = [name for name in by_name if name in claimed]
    pairs = [(by_name[first], by_name[second]) for first, second in combinations(claimed, 2)]
    wrong = [f"{b['lever']} outweighs {a['lever']}" for a, b in pairs if _is_clearly_above(b, a)]
    if wrong:
        verdict = f"Measured, it is {', '.join(measured)}: {listed(wrong)}."
    elif all(_is_clearly_above(a, b) for a, b in pairs):
        verdict = "The measurement agrees."
    else:
        verdict = f"Measured, it is {', '.join(measured)}, with too few games to tell them apart."
    return [
        Finding(
            "note",
            f"The tutorial's order of impact is {', '.join(claimed)}. {verdict}",
            is_minor=True,
        )
    ]


def _is_clearly_above(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    margin = np.hypot(one["impact_margin"], other["impact_margin"])
    return bool(one["impact"] - other["impact"] > margin)
