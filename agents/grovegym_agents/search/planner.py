"""What `grovegym solve` asks of any game's `planner` agent."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from grovegym.engine.batch import Batch
from grovegym.engine.records import Bytes
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.game import Game, patched
from grovegym_agents.agent import Agent
from grovegym_agents.catalog import agent_names, load
from grovegym_agents.players.graded import GradedPlayer
from grovegym_agents.registry import SKILLS

Verdict = Literal["solved", "impossible", "unknown"]


@dataclass(frozen=True)
class Solution:
    verdict: Verdict
    findings: list[str]  # plain sentences
    details: dict[str, Any]  # JSON-ready; it holds the `inputs` or the `commands`


class Planner(Agent):
    def __init__(self, env: GameEnv) -> None:
        super().__init__(env)
        self.reading = env.game.reading  # the lab sets it, since its games are made from data

    def require_a_likely_goal(self) -> None:
        """Raises an `InputError` if a goal that was guessed from a map is too easy to be it."""

    @abstractmethod
    def solve(self, budget: int | None = None, brief: bool = False) -> Solution:
        """Searches from the env's present state, and leaves the env as it is.

        Each planner states the unit of its budget. `brief` skips all but the verdict and the moves.
        """


class BotEpisode(NamedTuple):
    bot: str
    actions: list[int]
    end: Bytes  # the state that they lead to


def bot_episodes(
    env: GameEnv, row: Bytes, others: Sequence[str], seeds: int, frame_skip: int
) -> Iterator[BotEpisode]:
    """Lets `scripted`, the graded bots and `others` play from the state `row`, the best first.

    A solver whose search has failed looks here for a win. A bot that makes random errors plays
    once for each of the first `seeds` seeds.
    """
    game = patched(env.game, frame_skip=frame_skip)
    (twin := GameEnv(game.spec)).set_state(env.get_state())
    for name in ("scripted", *reversed(SKILLS), *others):
        if isinstance(bot := load(name, twin), GradedPlayer):  # a plug-in may have replaced it
            batch = Batch(twin.game, seeds if bot.varies else 1)
            batch.seed(0, batch.everyone())
            batch.reset(batch.everyone())
            draws = batch.episodes["level_draws"].copy()  # which seed the bot's errors
            size = twin.game.state_bytes
            batch.memory[:, :size], batch.episodes["level_draws"] = row[:size], draws
            for slot, actions in enumerate(bot.record(batch, twin.game.step_budget)):
                yield BotEpisode(name, actions, batch.row(slot))


def load_planner(env: GameEnv) -> Planner:
    agent = load("planner", env) if "planner" in agent_names(type(env.game)) else None
    if not isinstance(agent, Planner):
        raise InputError(
            f"{env.game.title} has no solver; register a Planner as its agent named 'planner'"
        )
    return agent


def require_answers(game: Game[Any]) -> None:
    """Refuses a level on which no verdict can be given until its start or its goal is known."""
    if game.reading:
        game.reading.require_answers()
        if game.reading.guessed_goal:
            load_planner(GameEnv(game.spec)).require_a_likely_goal()


def solve_seed(
    planner: Planner, seed: int, budget: int | None = None, brief: bool = False
) -> dict[str, Any]:
    """The solution for the level that `env.reset(seed=seed)` gives, as JSON-ready data.

    Under `randomize`, `drawn` has the rules that were drawn.
    """
    planner.env.reset(seed=seed)
    batch = planner.env.batch
    which: dict[str, Any] = {}
    if keys := [each.key for each in batch.variety.ranges.all]:
        which["drawn"] = dict(zip(keys, batch.contexts[0].tolist(), strict=True))
    planner.reset()
    solution = planner.solve(budget, brief)
    return {
        "seed": seed,
        **which,
        "verdict": solution.verdict,
        "findings": solution.findings,
        **solution.details,
    }
