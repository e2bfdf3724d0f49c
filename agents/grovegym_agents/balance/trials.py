"""Plays many episodes, and keeps only their sums.

Trial i of any match has the seed `seed + i`. That decides the level and the player's errors, so a
result does not depend on who computed it or when, and `grovegym watch` can show any one trial.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.batch import Batch
from grovegym.engine.episode import PLAYING, WON
from grovegym.errors import InputError
from grovegym.files import user_path
from grovegym_agents.agent import RandomAgent
from grovegym_agents.balance.kit import kit_for
from grovegym_agents.balance.result import Table, counted, percent
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.workers import Lab, Task
from grovegym_agents.catalog import agent_names, load
from grovegym_agents.evaluation import play_episode, wilson_interval
from grovegym_agents.graded_player import GradedPlayer
from grovegym_agents.search.planner import Planner

COMPILED_CHUNK, OTHER_CHUNK = 50, 5  # episodes in a task
MOST_EPISODES = 10**8
PROBES = 3  # episodes that must be alike, for a player to count as always playing the same game

Chunk = dict[str, Any]


@dataclass(frozen=True)
class Player:
    name: str
    source: str  # the name, or the file's full path
    digest: str  # of the file or folder
    is_compiled: bool
    repeats: bool  # every episode is the same, so one is enough and has no interval


def enlist(setup: Setup, names: Sequence[str]) -> list[Player]:
    env = setup.make_env()
    has_one_level = kit_for(setup).has_one_level
    players = []
    for name in dict.fromkeys(map(str, names)):
        agent, source, digest = load(name, env), name, ""
        if name.lower() not in agent_names(type(env.game)):
            path = user_path(name).resolve()
            source, digest = str(path), _digest(path)
        if isinstance(agent, GradedPlayer | RandomAgent):
            repeats = has_one_level and not agent.varies
        elif isinstance(agent, Planner) or not has_one_level:
            repeats = has_one_level
        else:
            moves = {tuple(play_episode(env, agent, seed).actions) for seed in range(PROBES)}
            repeats = len(moves) == 1
        players.append(Player(name, source, digest, isinstance(agent, GradedPlayer), repeats))
    return players


class Match(NamedTuple):
    setup: Setup
    player: Player
    episodes: int
    seed: int
    traced: bool = False  # whether to keep where and how things happened

    def chunks(self) -> range:
        """The first seed of each."""
        if not 1 <= self.episodes <= MOST_EPISODES or not 0 <= self.seed < 2**62:
            raise InputError(
                f"episodes run from 1 to {MOST_EPISODES:,} and seeds from 0 to 2^62, "
                f"got {self.episodes} and {self.seed}"
            )
        count = 1 if self.player.repeats else self.episodes
        size = COMPILED_CHUNK if self.player.is_compiled else OTHER_CHUNK
        return range(self.seed, self.seed + count, size)

    def tasks(self) -> Iterator[Task]:
        chunks = self.chunks()
        for first in chunks:
            count = min(chunks.step, chunks.stop - first)
            yield Task(play_chunk, (self.setup, self.player, first, count, self.traced))


@dataclass
class Tally:
    match: Match
    episodes: int = 0
    wins: int = 0
    unfinished: int = 0
    sums: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    examples: dict[bool, int] = field(default_factory=dict)  # the seeds of a win and of a loss
    traces: dict[str, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, chunk: Chunk) -> None:
        for status in chunk["statuses"]:
            self.examples.setdefault(status == WON, self.match.seed + self.episodes)
            self.episodes += 1
            self.wins += status == WON
            self.unfinished += status == PLAYING
        for name, values in chunk["figures"].items():
            self.sums[name] += sum(values)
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

    def interval_of(self, count: float) -> tuple[float, float]:
        if self.is_exact:
            return count, count
        return wilson_interval(round(count), self.episodes)

    def mean(self, figure: str) -> float:
        return self.sums[figure] / self.episodes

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
        """To follow a bot's name in a sentence."""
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
            **{f"mean_{figure}": self.mean(figure) for figure in self.sums},
            "replay_win": self.replay(True),
            "replay_loss": self.replay(False),
        }


def play(lab: Lab, matches: Sequence[Match], label: str) -> list[Tally]:
    total = sum(len(match.chunks()) for match in matches)
    chunks = lab.run((task for match in matches for task in match.tasks()), total, label)
    tallies = [Tally(match) for match in matches]
    for tally in tallies:
        for chunk in islice(chunks, len(tally.match.chunks())):
            tally.add(chunk)
    next(chunks, None)  # ends the progress bar
    return tallies


def tally_table(
    title: str, tallies: Sequence[Tally], first: dict[str, Sequence[str]] | None = None
) -> Table:
    """`first` has columns to put in front of each bot's name."""
    first, figures = first or {}, list(tallies[0].sums)
    rows = [
        [
            *(column[index] for column in first.values()),
            tally.name,
            tally.rate_text(),
            *(
                f"{round(tally.mean(figure), 1 + (tally.mean(figure) < 1)):,g}"
                for figure in figures
            ),
        ]
        for index, tally in enumerate(tallies)
    ]
    names = [figure.replace("_", " ").capitalize() for figure in figures]
    headers = [*first, "Bot", "Wins (95% interval)", *names]
    return Table(title, headers, rows, [tally.replays() for tally in tallies])


def play_chunk(setup: Setup, player: Player, first: int, count: int, traced: bool) -> Chunk:
    env = setup.make_env()
    game, agent = env.game, load(player.source, env)
    batch = Batch(game, count)
    batch.seed(first, batch.everyone())
    batch.reset(batch.everyone())
    if isinstance(agent, GradedPlayer):
        traces, ends = agent.play(batch), batch.memory
    else:
        scripts, ends = [], np.empty_like(batch.memory)
        for slot in range(count):
            scripts.append(play_episode(env, agent, first + slot).actions)
            ends[slot] = env.batch.memory[0]
        traces = kit_for(setup).trace(env, batch, scripts) if traced else {}
    statuses, figures = [], defaultdict(list)
    for world in map(game.world, ends):
        statuses.append(int(world.episode.status))
        seconds = world.episode.ticks / game.ticks_per_second
        results = {**game.results(world), "score": world.episode.score, "seconds": seconds}
        for name, value in results.items():
            figures[name].append(float(value))
    return {"statuses": statuses, "figures": figures, "traces": traces if traced else {}}


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(path.glob("*.*")) if path.is_dir() else [path]:
        with file.open("rb") as opened:
            digest.update(hashlib.file_digest(opened, "sha256").digest())
    return digest.hexdigest()
