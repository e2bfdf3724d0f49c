"""Who plays what, and the sums that are kept of it."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import LOST, PLAYING, WON
from grovegym.errors import InputError
from grovegym.files import FileCopy
from grovegym_agents.balance.result import Table, counted, percent
from grovegym_agents.balance.setup import Setup
from grovegym_agents.evaluation import Z_95, Outcome, wilson_interval
from grovegym_agents.players.graded import Traces

COMPILED_CHUNK, OTHER_CHUNK = 50, 5  # episodes in a task
MOST_EPISODES = 10**8

Chunk = dict[str, Any]  # the episodes of one task, as JSON that journals store

_STATUS_CODES = {"won": WON, "lost": LOST, "truncated": PLAYING}


def as_chunk(outcomes: Sequence[Outcome], traces: Traces) -> Chunk:
    names = [name for name in outcomes[0].results if name != "score"] + ["score"]
    metrics = {name: [float(each.results[name]) for each in outcomes] for name in names}
    return {
        "statuses": [_STATUS_CODES[each.status] for each in outcomes],
        "harms": [each.harms for each in outcomes],
        "figures": metrics | {"seconds": [each.seconds for each in outcomes]},
        "traces": traces,
    }


@dataclass(frozen=True)
class Player:
    name: str
    file: FileCopy | None
    code: str  # a digest of what plays it
    is_compiled: bool
    repeats: bool  # every episode is the same, so one is enough and has no interval


class Match(NamedTuple):
    setup: Setup
    player: Player
    episodes: int
    seed: int
    traced: bool = False  # whether to keep where and how things happened

    def chunks(self) -> range:
        """The first seed of each chunk of episodes."""
        if not 1 <= self.episodes <= MOST_EPISODES or not 0 <= self.seed < 2**62:
            raise InputError(
                f"episodes run from 1 to {MOST_EPISODES:,} and seeds from 0 to 2^62, "
                f"got {self.episodes} and {self.seed}"
            )
        count = 1 if self.player.repeats else self.episodes
        size = COMPILED_CHUNK if self.player.is_compiled else OTHER_CHUNK
        return range(self.seed, self.seed + count, size)


@dataclass
class Tally:
    match: Match
    episodes: int = 0
    wins: int = 0
    unfinished: int = 0
    harms: int = 0  # lives lost
    outcomes: Counter[tuple[bool, int]] = field(default_factory=Counter)  # by win, and lives lost
    sums: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    squares: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    examples: dict[bool, int] = field(default_factory=dict)  # the seeds of a win and of a loss
    traces: dict[str, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, chunk: Chunk) -> None:
        for status in chunk["statuses"]:
            self.examples.setdefault(status == WON, self.match.seed + self.episodes)
            self.episodes += 1
            self.wins += status == WON
            self.unfinished += status == PLAYING
        self.harms += sum(chunk["harms"])
        won = (status == WON for status in chunk["statuses"])
        self.outcomes.update(zip(won, chunk["harms"], strict=True))
        for name, values in chunk["figures"].items():
            self.sums[name] += sum(values)
            self.squares[name] += sum(value**2 for value in values)
        for name, values in chunk["traces"].items():
            self.traces[name].update({int(index): value for index, value in values.items()})

    @property
    def name(self) -> str:
        return self.match.player.name

    @property
    def is_exact(self) -> bool:
        return self.match.player.repeats

    @property
    def rate(self) -> float:
        return self.wins / self.episodes

    @property
    def interval(self) -> tuple[float, float]:
        return self.interval_of(self.wins)

    @property
    def lives_lost(self) -> float:
        """The mean for one game."""
        return self.harms / self.episodes

    @property
    def lives_lost_error(self) -> float:
        """The standard error of that mean."""
        squares = sum(count * harms**2 for (_, harms), count in self.outcomes.items())
        spread = max(squares / self.episodes - self.lives_lost**2, 0)
        return math.sqrt(spread / max(self.episodes - 1, 1))

    def interval_of(self, count: float) -> tuple[float, float]:
        if self.is_exact:
            return count, count
        return wilson_interval(round(count), self.episodes)

    def mean(self, metric: str) -> float:
        return self.sums[metric] / self.episodes

    def margin(self, metric: str) -> float:
        """Half the width of the mean's 95% interval, by the normal approximation."""
        if self.episodes < 2:
            return 0.0
        spread = max(self.squares[metric] / self.episodes - self.mean(metric) ** 2, 0)
        return Z_95 * math.sqrt(spread / (self.episodes - 1))

    def trace(self, name: str, *shape: int) -> NDArray[np.float64]:
        values = np.zeros(shape)
        values.flat[list(self.traces[name])] = list(self.traces[name].values())
        return values

    def replay(self, won: bool) -> str | None:
        seed = self.examples.get(won)
        return None if seed is None else self.match.setup.replay(self.name, seed)

    def replays(self) -> list[tuple[str, str]]:
        commands = {"a win": self.replay(True), "a loss": self.replay(False)}
        return [(label, command) for label, command in commands.items() if command]

    def rate_text(self) -> str:
        if self.is_exact:
            return "wins" if self.wins else "loses"
        low, high = self.interval
        return f"{percent(self.rate)} ({percent(low)[:-1]}–{percent(high)})"

    def outcome(self) -> str:
        """Such as "wins 40% of 100 games (31–50%)", to follow a bot's name in a sentence."""
        if self.is_exact:
            return self.rate_text()
        low, high = self.interval
        games = counted(self.episodes, "game")
        return f"wins {percent(self.rate)} of {games} ({percent(low)[:-1]}–{percent(high)})"

    def row(self) -> dict[str, Any]:
        return {
            "bot": self.name,
            "episodes": self.episodes,
            "win_rate": self.rate,
            "win_rate_low": self.interval[0],
            "win_rate_high": self.interval[1],
            "exact": self.is_exact,
            "unfinished": self.unfinished,
            **{f"mean_{metric}": self.mean(metric) for metric in self.sums},
            "replay_win": self.replay(True),
            "replay_loss": self.replay(False),
        }


def tally_table(
    title: str, tallies: Sequence[Tally], first: dict[str, Sequence[str]] | None = None
) -> Table:
    """`first` has columns to put in front of each bot's name."""
    first, metrics = first or {}, list(tallies[0].sums)
    rows = [
        [
            *(column[index] for column in first.values()),
            tally.name,
            tally.rate_text(),
            *(
                f"{round(tally.mean(metric), 1 + (tally.mean(metric) < 1)):,g}"
                for metric in metrics
            ),
        ]
        for index, tally in enumerate(tallies)
    ]
    names = [metric.replace("_", " ").capitalize() for metric in metrics]
    headers = [*first, "Bot", "Wins (95% interval)", *names]
    return Table(title, headers, rows, [tally.replays() for tally in tallies])
