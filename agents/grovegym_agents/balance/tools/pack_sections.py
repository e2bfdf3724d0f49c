"""The parts of a pack's page."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any

from grovegym.files.folders import printable
from grovegym_agents.balance.deaths import deaths_json, deaths_table
from grovegym_agents.balance.packs import Level, Pack
from grovegym_agents.balance.replays.people import recorded_map
from grovegym_agents.balance.result import (
    Bars,
    Chart,
    Finding,
    Lines,
    Result,
    Series,
    Table,
    counted,
    listed,
    percent,
)
from grovegym_agents.balance.statistics.difficulty import LIVES_WEIGHT, Measured
from grovegym_agents.balance.tally import Tally
from grovegym_agents.balance.tools.compare import FALSE_ALARMS
from grovegym_agents.evaluation import Z_95

ERROR = "error"  # the verdict on a level that cannot be loaded
UNJUDGED = "the bots cannot judge"  # a change whose direction is in doubt
SPIKE = 0.3  # a fall in some bot's win rate, from one level to the next
MOST_LISTED = 12  # names in a sentence

_FINISHABLE = {"solved": "yes", "impossible": "no", "unknown": "unknown", ERROR: "not loaded"}

Levels = Mapping[str, Measured]  # by name, in the designer's order


def level_json(level: Level, measured: Measured | None) -> dict[str, Any]:
    if not measured:
        return {"name": level.name, "verdict": ERROR, "win_rates": {}, "error": level.error}
    reading = measured.kit.setup.reading
    return {
        "name": level.name,
        "verdict": measured.verdict,
        "win_rates": {tally.name: tally.rate for tally in measured.tallies},
        "intervals": {tally.name: tally.interval for tally in measured.tallies},
        "lives_lost": {tally.name: tally.lives_lost for tally in measured.tallies},
        **deaths_json(measured.kit.game, measured.tallies),
        "obstacles": measured.kit.obstacles(),
        "difficulty": measured.difficulty,
        "difficulty_error": measured.error,
        "rates_are_trusted": not measured.doubt,
        "too_easy": measured.too_easy or None,
        "assumed": reading.doubts() if reading else [],
    }


def overview(pack: Pack, levels: Levels) -> Result:
    bots = [tally.name for tally in next(iter(levels.values())).tallies]
    cells, replays = [], []
    rows: list[dict[str, Any]] = []
    for number, level in enumerate(pack.levels, 1):
        measured = levels.get(level.name)
        tallies, verdict = (measured.tallies, measured.verdict) if measured else ([], ERROR)
        figures = [""] * (len(bots) + 1)
        if measured:
            lives = fmean(tally.lives_lost for tally in tallies)
            figures = [*(tally.rate_text() for tally in tallies), f"{lives:.2f}"]
        cells.append([str(number), level.name, _FINISHABLE[verdict], *figures])
        replays.append([(f"{t.name}, {n}", command) for t in tallies for n, command in t.replays()])
        named: dict[str, Any] = {"level": level.name, "verdict": verdict}
        rows += [named | t.row() | {"lives_lost": t.lives_lost} for t in tallies] or [named]
    headers = ["#", "Level", "Can be finished", *bots, "Lives lost"]
    counts = sorted({t.match.episodes for each in levels.values() for t in each.tallies})
    times = " to ".join(map(str, dict.fromkeys([counts[0], counts[-1]])))
    game = next(iter(levels.values())).kit.game
    played = [tally for each in levels.values() for tally in each.tallies]
    names = [name for name, each in levels.items() for _ in each.tallies]
    return Result(
        "Levels",
        f"Each bot plays each level {times} times, and its win rate has a "
        "95% interval. Where no bot wins, the solver searches for a way.",
        list(_level_findings(pack, levels)),
        rows,
        [Table("", headers, cells, replays), *deaths_table(game, played, names)],
    )


def _level_findings(pack: Pack, levels: Levels) -> Iterator[Finding]:
    for level in pack.levels:
        if level.error:
            reason = level.error.removeprefix(f"{printable(level.source)}: ")
            yield Finding("problem", f"{level.name} cannot be loaded: {reason}")
    for name, each in levels.items():
        setup, last = each.kit.setup, each.tallies[-1]
        if each.verdict == "impossible":
            replay = setup.replay("planner", last.match.seed)
            yield Finding("problem", f"{name} cannot be finished. {each.reason}", replay)
        elif each.verdict == "unknown":
            yield Finding("note", f"It is not known whether {name} can be finished. {each.reason}")
        elif not any(tally.wins for tally in each.tallies):
            text = f"The solver finishes {name}, but no bot does. Play it to see if it is fair."
            yield Finding("note", text, setup.replay("planner", last.match.seed))
        if each.too_easy:
            replay = setup.replay("planner", last.match.seed)
            yield Finding("note", f"{name}: {each.too_easy}", replay)
        if each.doubt:
            text = (
                f"The bots cannot judge {name}, so its place in the order is a guess: {each.doubt}."
            )
            yield Finding("note", text, last.replay(False))
        if setup.reading and (doubts := setup.reading.doubts()):
            yield Finding("note", f"How {name} was read: {' '.join(doubts)}")
    if sum(each.verdict == "solved" for each in levels.values()) == len(pack.levels):
        yield Finding("good", "Every level can be finished.")
    yield from pack.notes()


def curve(pack: Pack, levels: Levels) -> Result:
    numbers = [number for number, level in enumerate(pack.levels, 1) if level.name in levels]
    by_bot = zip(*(each.tallies for each in levels.values()), strict=True)
    wins = [Series(b[0].name, [t.rate for t in b], [t.interval for t in b]) for b in by_bot]
    findings, spikes = [], []
    for before, after in pairwise(each for each in levels.values() if each.is_judged):
        pairs = zip(before.tallies, after.tallies, strict=True)
        falls = [
            (a, b) for a, b in pairs if a.rate - b.rate >= SPIKE and a.interval[0] > b.interval[1]
        ]
        if falls:
            easy, hard = max(falls, key=lambda pair: pair[0].rate - pair[1].rate)
            text = (
                f"{after.name} is a spike: the {hard.name} bot's wins fall to "
                f"{percent(hard.rate)}, from {percent(easy.rate)} on {before.name}. "
                "Move it later, or ease it with `grovegym balance fix`."
            )
            findings.append(Finding("problem", text, hard.replay(False)))
            spikes.append(after.name)
    if not spikes and sum(each.is_judged for each in levels.values()) > 1:
        left_out = [name for name, each in levels.items() if not each.is_judged]
        subject = f"Leaving out {_some(left_out)}, no level" if left_out else "No level"
        text = f"{subject} is a spike, far harder than the one before."
        findings.append(Finding("note" if left_out else "good", text))
    axis = "level, in your order"
    return Result(
        "The curve, in your order",
        f"A spike is a clear fall of {100 * SPIKE:.0f} points or more in some bot's win rate. "
        f"Of the 100 points of difficulty, {100 - LIVES_WEIGHT} are for the games that the bots "
        f"lose, and {LIVES_WEIGHT} for the lives. Bands are 95% intervals.",
        findings,
        charts=[
            Lines("Bots' win rates", axis, numbers, wins, is_share=True),
            Lines("Difficulty", axis, numbers, [_difficulties(list(levels.values()))]),
        ],
        details={"spikes": spikes},
    )


def suggested_order(levels: Levels) -> Result:
    ranked = sorted(levels.values(), key=lambda each: each.rank)
    order = [each.name for each in ranked]
    ties = [
        [one.name, other.name]
        for one, other in pairwise(ranked)
        if not one.differs_from(other, FALSE_ALARMS) and one.rank[0] == other.rank[0]
    ]
    findings = [Finding("note", f"From easiest to hardest, for the bots: {_some(order)}.")]
    if order == list(levels):
        findings = [
            Finding("good", "Your order already runs from easiest to hardest for the bots.")
        ]
    if ties:
        pairs = _some([f"{one} from {other}" for one, other in ties], MOST_LISTED // 3)
        text = (
            f"The bots cannot tell {pairs} in difficulty, so either may come first. "
            "More `--episodes` may settle it."
        )
        findings.append(Finding("note", text))
    tied = {other for _, other in ties}

    def remark(level: Measured) -> str:
        if level.rank[0]:
            return "cannot be finished"
        if level.doubt:
            return "a guess"
        return "not clearly harder than the one above" if level.name in tied else ""

    counts = [each.kit.obstacles() for each in ranked]
    cells = [
        [
            str(number),
            each.name,
            f"{each.difficulty:.1f} ± {Z_95 * each.error:.1f}",
            *(str(count.get(kind, "")) for kind in counts[0]),
            remark(each),
        ]
        for number, (each, count) in enumerate(zip(ranked, counts, strict=True), 1)
    ]
    headers = ["#", "Level", "Difficulty", *map(str.capitalize, counts[0]), ""]
    caution = " For people, the plain counts beside it may be as good a guide." if counts[0] else ""
    return Result(
        "Suggested order",
        "By difficulty, so levels that every bot wins are ranked by the lives that they cost."
        + caution,
        findings,
        tables=[Table("Suggested order", headers, cells)],
        charts=[Bars("Difficulty", order, [_difficulties(ranked)])],
        details={"order": order, "ties": ties},
    )


def under_other_rules(levels: Levels, other: Pack, changed: Levels) -> Result:
    alpha = FALSE_ALARMS / len(levels)  # Bonferroni's correction
    rows, cells, findings = [], [], []
    for level in other.levels:
        before, after = levels.get(level.name), changed.get(level.name)
        if not before:
            continue
        change = _change(before, after, alpha)
        rows.append(level_json(level, after) | {"change": change})
        rates = [""] * len(before.tallies)
        if after:
            pairs = zip(before.tallies, after.tallies, strict=True)
            rates = [f"{percent(one.rate)} → {percent(two.rate)}" for one, two in pairs]
        cells.append([level.name, change, _FINISHABLE[rows[-1]["verdict"]], *rates])
        if change == "broken":
            reason = after.reason if after else level.error
            findings.append(Finding("problem", f"The other rules break {level.name}. {reason}"))
    for change in ("mended", "easier", "harder"):
        if names := [row["name"] for row in rows if row["change"] == change]:
            what = "possible to finish" if change == "mended" else change
            findings.append(Finding("note", f"The other rules make {_some(names)} {what}."))
    if names := [row["name"] for row in rows if row["change"] == "in doubt"]:
        text = (
            f"Under the other rules, neither bots nor solver found a way through {_some(names)}. "
            "There may still be one, so look for it yourself before you adopt those rules."
        )
        findings.append(Finding("problem", text))
    if names := [row["name"] for row in rows if row["change"] == UNJUDGED]:
        text = f"The other rules change {_some(names)}, which the bots cannot judge: play them."
        findings.append(Finding("note", text))
    both = [name for name in levels if name in changed]
    series = [
        _difficulties([each[name] for name in both])._replace(label=label)
        for label, each in (("your rules", levels), ("the other rules", changed))
    ]
    bots = [tally.name for tally in next(iter(levels.values())).tallies]
    return Result(
        "Under the other rules",
        "The bots play the same seeds again. A level is easier or harder if its difficulty moves "
        "by more than noise, allowing for the number of levels.",
        findings or [Finding("good", "The other rules make no clear difference to any level.")],
        tables=[
            Table("Under the other rules", ["Level", "Change", "Can be finished", *bots], cells)
        ],
        charts=[Bars("Difficulty", both, series)] if both else [],
        details={"against": rows},
    )


def _change(before: Measured, after: Measured | None, alpha: float) -> str:
    if not after or after.verdict == "impossible" != before.verdict:
        return "broken"
    if before.verdict != after.verdict:
        if after.verdict == "solved":
            return "mended"
        return "in doubt" if before.verdict == "solved" else "no clear change"
    if before.verdict == "impossible" or not after.differs_from(before, alpha):
        return "no clear change"
    if before.doubt or after.doubt:
        return UNJUDGED
    return "harder" if after.difficulty > before.difficulty else "easier"


def pictures(pack: Pack, levels: Levels, players: Mapping[str, Sequence[Tally]]) -> Result:
    charts: list[Chart] = []
    for number, level in enumerate(pack.levels, 1):
        if each := levels.get(level.name):
            title = f"{number}. {level.name}"
            rates = " / ".join(percent(tally.rate) for tally in each.tallies)
            about = "cannot be finished" if each.verdict == "impossible" else f"bots win {rates}"
            charts += each.kit.marked_map(
                f"{title}: {about}", each.tallies[0].match.seed, each.tallies
            )
            if recorded := players.get(level.name):
                charts += recorded_map(each.kit, title, recorded)
    return Result("Pictures", next(iter(levels.values())).kit.map_legend, charts=charts)


def _difficulties(levels: Sequence[Measured]) -> Series:
    ends = [
        (each.difficulty - Z_95 * each.error, each.difficulty + Z_95 * each.error)
        for each in levels
    ]
    bands = [(max(low, 0), min(high, 100)) for low, high in ends]
    return Series("all bots", [each.difficulty for each in levels], bands)


def _some(names: Sequence[str], most: int = MOST_LISTED) -> str:
    more = len(names) - most
    return listed([*names[:most], counted(more, "other")] if more > 0 else names)
