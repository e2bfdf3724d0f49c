"""Grove Guard's `planner` agent."""

from collections import deque
from typing import Any, cast

from numpy.typing import NDArray

from grovegym.engine.episode import PLAYING, WON
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.state import START, World
from grovegym_agents.games.grove_guard import MINDLESS, STYLES
from grovegym_agents.games.grove_guard.planner.openings import openings
from grovegym_agents.games.grove_guard.planner.search import COLD, Plan, Search
from grovegym_agents.search.planner import Planner, Solution, Verdict, bot_episodes

DEFAULT_BUDGET = 30_000  # games
FIRST_ROUND = 2_000  # games; each round starts afresh, and every second is half as long again
POLISH = 500  # games spent on saving lives, once it has a win
BOT_SEEDS = 3  # games by each bot, if the search finds no win


def search_for_win(env: GameEnv, budget: int = DEFAULT_BUDGET, brief: bool = False) -> Search:
    """The same state and budget always give the same search."""
    search = Search(cast(GroveGuard, env.game), env.batch.memory[0])
    starts = search.rank(openings(env), most=budget)
    rounds = 0
    while search.has_choices and not search.has_won and search.games < budget:
        # Rounds alternate between a new opening and the best order so far.
        search.start_from(search.best if rounds % 2 else starts[rounds // 2 % len(starts)])
        games = round(FIRST_ROUND * 1.5 ** (rounds // 2))
        search.anneal(min(games, budget - search.games), until_won=True)
        rounds += 1
    if not (brief or search.is_flawless) and search.games < budget:
        search.start_from(search.best)
        search.anneal(min(POLISH, budget - search.games), until_won=False, hot=COLD)
    return search


class GroveGuardPlanner(Planner):
    """Its budget counts games played, the ones that it resumes or drops midway too."""

    def __init__(self, env: GameEnv, budget: int = DEFAULT_BUDGET) -> None:
        super().__init__(env)
        self.budget = budget
        self._queue: deque[int] = deque()
        self._last: tuple[object, Plan] | None = None  # a fixed map needs only one search

    def reset(self) -> None:
        self._queue.clear()

    def act(self, observation: NDArray[Any]) -> int:
        if self.env.batch.world(0).episode.status != PLAYING:
            return START
        if not self._queue:
            asked = self._position(), self.budget
            if not self._last or self._last[0] != asked:
                self._last = asked, self._best_plan(search_for_win(self.env, self.budget))
            self._queue.extend(self._last[1].actions)
        return self._queue.popleft()

    def intent(self) -> str:
        if not self._last:
            return ""
        plan = self._last[1]
        end = f"wins; lives left: {plan.lives}" if plan.won else f"falls on wave {plan.wave}"
        return f"The best plan that it found\n{end}"

    def solve(self, budget: int | None = None, brief: bool = False) -> Solution:
        budget = self.budget if budget is None else budget
        if budget < 1:
            raise InputError(f"budget: must be at least 1 game, got {budget}")
        self.env.batch.require_started()
        world: World = self.env.batch.world(0)
        if world.episode.status == PLAYING:
            search = search_for_win(self.env, budget, brief)
            plan, games, is_final = self._best_plan(search), search.games, not search.has_choices
        else:
            wave, lives = int(world.state.wave), int(world.state.lives)
            plan, games, is_final = Plan(world.episode.status == WON, wave, lives, []), 0, True
        verdict: Verdict = "solved" if plan.won else "impossible" if is_final else "unknown"
        details = {
            "commands": [self.env.game.action_names[action] for action in plan.actions],
            "wave": plan.wave,
            "lives": plan.lives,
            "games": games,
            "budget": budget,
        }
        return Solution(verdict, [_finding(verdict, plan, games, world)], details)

    def _best_plan(self, search: Search) -> Plan:
        """The search's, unless that loses and a bot wins."""
        game, row = self.env.game, self.env.batch.row(0)
        if not search.has_won:
            for won in bot_episodes(self.env, row, STYLES + MINDLESS, BOT_SEEDS, game.frame_skip):
                if (end := game.world(won.end)).episode.status == WON:
                    return Plan(True, int(end.state.wave), int(end.state.lives), won.actions)
        return search.plan()

    def _position(self) -> bytes:
        """The state without the episode's record, which holds the seed."""
        record: Any = self.env.batch.world(0).episode
        return bytes(record.ticks.tobytes() + self.env.batch.memory[0, record.nbytes :].tobytes())


def _finding(verdict: Verdict, plan: Plan, games: int, world: World) -> str:
    searched = "1 game" if games == 1 else f"{games:,} games"
    if verdict == "solved":
        lives = f"{plan.lives} of {world.config.start_lives} lives"
        return f"This build order wins with {lives}. The search played {searched}."
    if verdict == "impossible":
        return f"The game is lost on wave {plan.wave}, and no tower can be built to prevent it."
    return (
        f"No win was found in {searched}; the best build order falls on wave {plan.wave}. "
        "A larger budget may find one."
    )
