"""Two rule sets or levels on the same seeds, and whether they differ by more than noise."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby
from typing import Any

from grovegym.engine.episode import WON
from grovegym.errors import InputError, require_extra
from grovegym.level_files import level_rows
from grovegym.rulebook import as_toml
from grovegym_agents.balance.kit import Kit, kit_for
from grovegym_agents.balance.result import Bars, Finding, Result, Series, Table, counted, percent
from grovegym_agents.balance.running.workers import LOCAL, Lab
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.tally import Chunk, Match, Tally
from grovegym_agents.balance.trials import load_players, tasks_of
from grovegym_agents.evaluation import Z_95

FALSE_ALARMS = 0.05  # the chance that any one of a set of equal pairs is called different
SMALL = 0.1  # of a win rate; games that leave a larger change open are too few to tell
TOO_FEW = "too few to tell"
CELLS_SHOWN = 20
# Futility bounds: after each share of its games, the z-score that a pair must pass to play on.
# They halve the games where nothing differs, and take two to four points off the test's power.
_LOOKS, FEWEST_AT_A_LOOK = ((1 / 3, 0.0), (2 / 3, 1.2)), 10


@dataclass
class Pair:
    """One player's episodes under A and under B, seed by seed."""

    a: Tally
    b: Tally
    only_a: int = 0  # seeds won under A and not under B
    only_b: int = 0
    squares: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # of differences
    split_seed: int | None = None  # the first on which they differ
    is_real: bool = False

    def add(self, a: Chunk, b: Chunk) -> None:
        first = self.a.match.seed + self.a.episodes
        for seed, (one, other) in enumerate(zip(a["statuses"], b["statuses"], strict=True), first):
            self.only_a += one == WON != other
            self.only_b += other == WON != one
            if self.split_seed is None and (one == WON) != (other == WON):
                self.split_seed = seed
        for name, values in a["figures"].items():
            pairs = zip(values, b["figures"][name], strict=True)
            self.squares[name] += sum((other - one) ** 2 for one, other in pairs)
        self.a.add(a)
        self.b.add(b)

    @property
    def games(self) -> int:
        """How many it plays, unless it stops early."""
        return 1 if self.a.is_exact else self.a.match.episodes

    @property
    def change(self) -> float:
        return self.b.rate - self.a.rate

    @property
    def interval(self) -> tuple[float, float]:
        """Bonett and Price's, for paired rates."""
        if self.a.is_exact:
            return self.change, self.change
        lost, gained = ((n + 1) / (self.a.episodes + 2) for n in (self.only_a, self.only_b))
        spread = Z_95 * math.sqrt((lost + gained - (gained - lost) ** 2) / (self.a.episodes + 2))
        return max(gained - lost - spread, -1.0), min(gained - lost + spread, 1.0)

    @property
    def p_value(self) -> float:
        """McNemar's exact test. A player that always plays the same game has no noise."""
        from scipy.special import bdtr  # scipy.stats takes most of a second to import

        if not (split := self.only_a + self.only_b):
            return 1.0
        rarer = min(self.only_a, self.only_b)
        return 0.0 if self.a.is_exact else min(2 * float(bdtr(rarer, split, 0.5)), 1.0)

    @property
    def z_score(self) -> float:
        """The change, in McNemar's standard errors."""
        return (self.only_b - self.only_a) / math.sqrt(max(self.only_a + self.only_b, 1))

    @property
    def is_undecided(self) -> bool:
        """Whether the games show no difference, and yet cannot rule out one that matters."""
        return not self.is_real and max(map(abs, self.interval)) > SMALL

    def figure_change(self, name: str) -> tuple[float, float]:
        """The mean, and the half-width of its interval."""
        from scipy.stats import t

        count, mean = self.a.episodes, self.b.mean(name) - self.a.mean(name)
        if count == 1:
            return mean, 0.0
        variance = max(self.squares[name] / count - mean**2, 0) / (count - 1)
        return mean, float(t.ppf(0.975, count - 1)) * math.sqrt(variance)

    def change_text(self) -> str:
        low, high = (100 * end for end in self.interval)
        interval = "" if self.a.is_exact else f" ({low:+.0f} to {high:+.0f})"
        return f"{100 * self.change:+.0f} points{interval}"


def play_pairs(
    lab: Lab, matches: Sequence[tuple[Match, Match]], label: str, sought: int = 0
) -> list[Pair]:
    """Pairs in a row that have the same first match play it only once.

    With `sought`, 1 or -1, a pair stops early if it shows no sign of a change that way.
    """
    require_extra("lab", "scipy", "comparing")
    playing = pairs = [Pair(Tally(a), Tally(b)) for a, b in matches]
    for pair in pairs:
        pair.a.match.chunks()  # refuses a bad count now, and not a share of it later
    for share, least_z in _LOOKS if sought else ():
        early = [p for p in playing if share * p.games >= FEWEST_AT_A_LOOK]
        _play_up_to(lab, early, share, label)
        playing = [p for p in playing if not p.a.episodes or sought * p.z_score > least_z]
    _play_up_to(lab, playing, 1, label)
    # Holm's method, since several pairs give noise several chances.
    for rank, pair in enumerate(sorted(pairs, key=lambda each: each.p_value)):
        if pair.p_value >= FALSE_ALARMS / (len(pairs) - rank):
            break
        pair.is_real = True
    return pairs


def _play_up_to(lab: Lab, pairs: Sequence[Pair], share: float, label: str) -> None:
    """Brings each to that share of its games, on the seeds that follow those that it has played."""
    if not pairs:
        return
    groups = [list(group) for _, group in groupby(pairs, lambda pair: id(pair.a.match))]
    sides = []
    for group in groups:
        first, played = group[0].a.match, group[0].a.episodes
        left, matches = round(share * first.episodes) - played, [first, *(p.b.match for p in group)]
        sides.append([each._replace(episodes=left, seed=each.seed + played) for each in matches])
    total = sum(len(each) * len(each[0].chunks()) for each in sides)
    in_step = (zip(*map(tasks_of, each), strict=True) for each in sides)
    chunks = lab.run(chain.from_iterable(chain.from_iterable(in_step)), total, label)
    for group, (first, *_) in zip(groups, sides, strict=True):
        for _ in first.chunks():
            shared = next(chunks)
            for pair in group:
                pair.add(shared, next(chunks))
    next(chunks, None)  # ends the progress bar


def compare(
    a: Setup,
    b: Setup,
    players: Sequence[str] = (),
    episodes: int = 400,
    seed: int = 0,
    lab: Lab = LOCAL,
) -> Result:
    """Plays two setups on the same seeds, and says whether they differ by more than noise.

    `players` are agents' names or files. Default: the game's bots, from novice to expert.
    """
    kits = kit_for(a), kit_for(b)
    matches = []
    for one, other in zip(
        *(load_players(s, players or kits[0].skills) for s in (a, b)), strict=True
    ):
        bot = other if one.repeats else one
        matches.append((Match(a, bot, episodes, seed), Match(b, bot, episodes, seed)))
    pairs = play_pairs(lab, matches, "Comparing")

    before, after = (kit.rules for kit in kits)
    differences = {
        key: [before.get(key), after.get(key)]
        for key in before | after
        if before.get(key) != after.get(key)
    }
    shown = [
        [key, *("none" if value is None else as_toml(value) for value in values)]
        for key, values in differences.items()
    ]
    cells, figures = _cells_that_differ(*kits), list(pairs[0].a.sums)
    changes = [
        [pair.a.name, *("{:+.2f} ± {:.2f}".format(*pair.figure_change(name)) for name in figures)]
        for pair in pairs
    ]
    sides = {"A": [pair.a for pair in pairs], "B": [pair.b for pair in pairs]}
    series = [
        Series(side, [each.rate for each in tallies], [each.interval for each in tallies])
        for side, tallies in sides.items()
    ]
    return Result(
        f"{kits[0].game.title}: A against B",
        f"A has {a.description()}, and B has {b.description()}. Both play the same seeds. The "
        "test is McNemar's, with Holm's correction for the number of bots. Intervals are 95%.",
        findings=[_finding(pair) for pair in pairs],
        rows=[_row(pair) for pair in pairs],
        tables=[
            Table("Rules that differ", ["Rule", "A", "B"], shown),
            Table(
                f"Cells that differ: {len(cells):,}",
                ["Cell", "A", "B"],
                [[f"({c['column']}, {c['row']})", c["a"], c["b"]] for c in cells[:CELLS_SHOWN]],
            ),
            _rates_table(pairs),
            Table("Means, B less A", ["Bot", *figures], changes),
        ],
        charts=[Bars("Bots' win rates", [pair.a.name for pair in pairs], series, is_share=True)],
        details={
            "game": a.name,
            "seed": seed,
            "different": any(pair.is_real for pair in pairs),
            "rules_that_differ": differences,
            "cells_that_differ": cells,
        },
    )


def _cells_that_differ(a: Kit, b: Kit) -> list[dict[str, Any]]:
    """Nothing, unless both are single levels of one size that have a text form."""
    if not (a.has_one_level and b.has_one_level):
        return []
    texts = []
    for kit in (a, b):
        (env := kit.setup.make_env()).reset(seed=0)
        try:
            texts.append(level_rows(env.game, env.batch.memory[0]))
        except InputError:
            return []
    if list(map(len, texts[0])) != list(map(len, texts[1])):
        return []
    left, top = a.setup.reading.in_editor((0, 0)) if a.setup.reading else (0, 0)
    return [
        {"column": column, "row": row, "a": one, "b": other}
        for row, lines in enumerate(zip(*texts, strict=True), top)
        for column, (one, other) in enumerate(zip(*lines, strict=True), left)
        if one != other
    ]


def _rates_table(pairs: Sequence[Pair]) -> Table:
    rows = [
        [
            pair.a.name,
            pair.a.rate_text(),
            pair.b.rate_text(),
            pair.change_text(),
            "yes" if pair.is_real else TOO_FEW if pair.is_undecided else "no",
        ]
        for pair in pairs
    ]
    replays = [list(_replays(pair).items()) for pair in pairs]
    return Table("Wins", ["Bot", "A", "B", "B less A", "A real difference"], rows, replays)


def _finding(pair: Pair) -> Finding:
    bot = f"the {pair.a.name} bot"
    if pair.is_real:
        direction = "easier" if pair.change > 0 else "harder"
        text = f"B is {direction} for {bot}: it {pair.a.outcome()} under A and {pair.b.outcome()} "
        return Finding("note", f"{text}under B.", _replays(pair)["B"])
    if pair.a.is_exact:
        return Finding("note", f"Under both, {bot} {pair.a.outcome()}.")
    rates = f"it wins {percent(pair.a.rate)} under A and {percent(pair.b.rate)} under B"
    if pair.is_undecided:
        games = counted(pair.a.episodes, "game")
        text = f"For {bot}, {games} {'is' if pair.a.episodes == 1 else 'are'} {TOO_FEW}: {rates}."
        return Finding(
            "note", f"{text} `--episodes {max(4 * pair.a.episodes, 400)}` may settle it."
        )
    most = math.ceil(100 * max(map(abs, pair.interval)))
    text = (
        f"A and B are about as hard for {bot}: {rates}, and they differ by {most} points at most."
    )
    return Finding("note", text)


def _replays(pair: Pair) -> dict[str, str | None]:
    seed = pair.a.match.seed if pair.split_seed is None else pair.split_seed
    sides = {"A": pair.a, "B": pair.b}
    return {side: tally.match.setup.replay(tally.name, seed) for side, tally in sides.items()}


def _row(pair: Pair) -> dict[str, object]:
    row: dict[str, object] = {"bot": pair.a.name, "episodes": pair.a.episodes}
    for side, tally in (("a", pair.a), ("b", pair.b)):
        low, high = tally.interval
        row |= {f"win_rate_{side}": tally.rate, f"{side}_low": low, f"{side}_high": high}
    row |= {"change": pair.change, "change_low": pair.interval[0], "change_high": pair.interval[1]}
    row |= {"p_value": pair.p_value, "different": pair.is_real, "exact": pair.a.is_exact}
    row["too_few_to_tell"] = pair.is_undecided
    for name in pair.a.sums:
        row[f"{name}_change"], row[f"{name}_change_margin"] = pair.figure_change(name)
    return row | {f"replay_{side.lower()}": command for side, command in _replays(pair).items()}
