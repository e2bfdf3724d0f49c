"""Plays many episodes, or solves many levels, and keeps only their sums."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from grovegym.env import GameEnv
from grovegym.files import FileCopy, tracking_files, user_path
from grovegym_agents.agent import Agent, RandomAgent
from grovegym_agents.balance.digests import agent_code_digest, code_digest
from grovegym_agents.balance.kit import kit_for
from grovegym_agents.balance.result import counted
from grovegym_agents.balance.running.workers import Lab, Task
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.tally import Chunk, Match, Player, Tally, as_chunk
from grovegym_agents.catalog import factory_of, is_named, load, names_code
from grovegym_agents.evaluation import play_episodes, play_seeds
from grovegym_agents.evaluation.runner import play_compiled, started_batch
from grovegym_agents.players.graded import GradedPlayer
from grovegym_agents.search.planner import Planner, load_planner, solve_seed

PROBES = 3  # episodes that must be alike, for a player to count as always playing the same game
CHUNK = 5  # levels in a task


def load_players(setup: Setup, names: Sequence[str]) -> list[Player]:
    """Checks each agent, and copies its file, so that workers need not read it again."""
    env = setup.make_env()
    game, has_one_level = type(env.game), kit_for(setup).has_one_level
    players = []
    for name in dict.fromkeys(map(str, names)):
        with tracking_files() as use:
            agent = load(name, env)
        if names_code(name):  # a worker loads it by that name
            file, code = None, agent_code_digest(name)
        else:
            file = None if is_named(name, game) else FileCopy(user_path(name), use.input_names)
            code = code_digest(factory := str(factory_of(name, game))) + factory
        # A user's code that seldom strays would often pass the probes.
        repeats = has_one_level and not names_code(name) and _always_plays_alike(env, agent)
        players.append(Player(name, file, code, isinstance(agent, GradedPlayer), repeats))
    return players


def _always_plays_alike(env: GameEnv, agent: Agent) -> bool:
    if isinstance(agent, GradedPlayer | RandomAgent):
        return not agent.varies
    games = (tuple(outcome.actions) for outcome in play_episodes(env, agent, PROBES))
    return isinstance(agent, Planner) or len(set(games)) == 1


def tasks_of(match: Match) -> Iterator[Task]:
    chunks = match.chunks()
    for first in chunks:
        count = min(chunks.step, chunks.stop - first)
        yield Task(play_chunk, (match.setup, match.player, first, count, match.traced))


def play(lab: Lab, matches: Sequence[Match], label: str) -> list[Tally]:
    tallies = [Tally(match) for match in matches]
    _play_into(lab, tallies, matches, label)
    return tallies


def play_more(lab: Lab, tallies: Sequence[Tally], episodes: int, label: str) -> None:
    """Brings each tally to that many episodes, on the seeds that follow its own."""
    tallies = [t for t in tallies if t.episodes < (1 if t.is_exact else episodes)]
    matches = [
        t.match._replace(episodes=episodes - t.episodes, seed=t.match.seed + t.episodes)
        for t in tallies
    ]
    _play_into(lab, tallies, matches, label)


def _play_into(lab: Lab, tallies: Sequence[Tally], matches: Sequence[Match], label: str) -> None:
    total = sum(len(match.chunks()) for match in matches)
    chunks = lab.run((task for match in matches for task in tasks_of(match)), total, label)
    for tally, match in zip(tallies, matches, strict=True):
        for chunk in islice(chunks, len(match.chunks())):
            tally.add(chunk)
    next(chunks, None)  # ends the progress bar


def play_chunk(setup: Setup, player: Player, first: int, count: int, traced: bool) -> Chunk:
    env, seeds = setup.make_env(), range(first, first + count)
    with player.file.opened() if player.file else nullcontext(player.name) as source:
        agent = load(source, env)
        if isinstance(agent, GradedPlayer):
            outcomes, traces = play_compiled(agent, seeds)
            return as_chunk(outcomes, traces if traced else {})
        outcomes, traces = list(play_seeds(agent, seeds)), {}
    if traced:
        scripts = [outcome.actions for outcome in outcomes]
        traces = kit_for(setup).trace(env, started_batch(env.game, seeds), scripts)
    return as_chunk(outcomes, traces)


@dataclass
class Solved:
    setup: Setup
    verdicts: Counter[str] = field(default_factory=Counter)
    failed_seed: int | None = None  # the first
    findings: list[str] = field(default_factory=list)  # of that level, or else of the first
    details: dict[str, Any] = field(default_factory=dict)  # its whole solution, unless brief

    @property
    def solved(self) -> int:
        return self.verdicts["solved"]

    @property
    def replay(self) -> str | None:
        return None if self.failed_seed is None else self.setup.replay("planner", self.failed_seed)

    def outcome(self) -> str:
        text = f"solves {self.solved:,} of {counted(self.verdicts.total(), 'level')}"
        if self.failed_seed is None:
            return text
        return (
            f"{text} ({self.verdicts['impossible']:,} impossible, {self.verdicts['unknown']:,} "
            f"unknown; the first has seed {self.failed_seed})"
        )

    def row(self) -> dict[str, Any]:
        return {"levels": self.verdicts.total(), **self.verdicts, "failed_seed": self.failed_seed}


def solve_levels(
    setup: Setup, levels: int, budget: int | None, seed: int, lab: Lab, brief: bool = True
) -> Solved:
    firsts = range(seed, seed + levels, CHUNK)
    tasks = (
        Task(solve_chunk, (setup, range(first, min(first + CHUNK, firsts.stop)), budget, brief))
        for first in firsts
    )
    result = Solved(setup)
    for chunk in lab.run(tasks, len(firsts), "Solving"):
        for level_seed, verdict, findings, details in chunk:
            is_first_failure = verdict != "solved" and result.failed_seed is None
            if is_first_failure or not result.findings:
                result.findings, result.details = findings, details
            result.failed_seed = level_seed if is_first_failure else result.failed_seed
            result.verdicts[verdict] += 1
    return result


def solve_chunk(setup: Setup, seeds: range, budget: int | None, brief: bool) -> list[Any]:
    planner = load_planner(setup.make_env())
    planner.reading = setup.reading  # which the flattened spec has lost
    solutions = (solve_seed(planner, seed, budget, brief) for seed in seeds)
    return [
        (each["seed"], each["verdict"], each["findings"], {} if brief else each)
        for each in solutions
    ]
