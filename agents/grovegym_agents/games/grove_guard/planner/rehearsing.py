"""The bots that play a whole game in their heads before they start: `expert` and `simple`."""

from typing import Any, cast

import numpy as np

from grovegym.engine.batch import Batch
from grovegym.engine.episode import PLAYING, WON
from grovegym.engine.snapshot import Snapshot
from grovegym.env import GameEnv
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.state import World
from grovegym_agents.games.grove_guard.bots import intents
from grovegym_agents.games.grove_guard.bots.graded import EXPERT, Builder
from grovegym_agents.games.grove_guard.bots.loop import play_games
from grovegym_agents.games.grove_guard.bots.simple import Attempt, SimpleSearch
from grovegym_agents.games.grove_guard.planner.search import COLD, Plan, Search
from grovegym_agents.players.graded import END, GradedPlayer, Moves, Traces

LIVES_SPARED = 1  # if its own ideas lose no more, the expert looks no further
VARIATIONS = 40  # of the best simple strategy, that it tries


class BestSimple:
    """Finds the best simple strategy, and keeps it for as long as the board is the same."""

    def __init__(self) -> None:
        self._found: dict[bytes, Attempt | None] = {}

    def __call__(self, game: GroveGuard, start: Snapshot) -> Attempt | None:
        episode: Any = _world_of(game, start).episode
        if (board := start.memory[episode.nbytes :] + game.shared.tobytes()) not in self._found:
            self._found = {board: SimpleSearch(game, start).best()}
        return self._found[board]


class SimplePlayer(GradedPlayer):
    """Plays the best simple strategy."""

    varies = False

    def __init__(self, env: GameEnv) -> None:
        super().__init__(env)
        self._best, self._intent = BestSimple(), ""

    def intent(self) -> str:
        return self._intent

    def _play(self, batch: Batch[Any], moves: Moves, following: bool) -> Traces:
        game = cast(GroveGuard, batch.game)
        if following:
            return play_games(game, batch.memory, moves, following=True)
        best = [self._best(game, batch.get_state(slot)) for slot in range(batch.size)]
        self._intent = intents.wrapped(f"Keeps to {best[0].name}") if best[0] else ""
        return play_games(game, batch.memory, moves, orders=[b.order if b else () for b in best])


class Expert(Builder):
    """Plays its own ideas, unless a variation of the best simple strategy keeps more lives.

    A `Builder` judges one purchase at a time, and so can miss what pays only if done all game.
    """

    def __init__(self, env: GameEnv) -> None:
        super().__init__(EXPERT, env)
        self._best, self._intent = BestSimple(), ""

    def intent(self) -> str:
        return self._intent or super().intent()

    def _play(self, batch: Batch[Any], moves: Moves, following: bool) -> Traces:
        game, self._intent = cast(GroveGuard, batch.game), ""
        if following or all(_has_begun(batch.world(slot)) for slot in range(batch.size)):
            return super()._play(batch, moves, following)
        starts = [batch.get_state(slot) for slot in range(batch.size)]
        played = np.full((batch.size, game.step_budget), END, np.int64)
        traces = super()._play(batch, played, following)
        plans = [self._better_plan(game, start, batch.world(n)) for n, start in enumerate(starts)]
        most_steps = min(moves.shape[1] or game.step_budget, game.step_budget)
        if any(plans) or most_steps < game.step_budget:
            for slot, (start, plan) in enumerate(zip(starts, plans, strict=True)):
                batch.set_state(slot, start)
                if plan:
                    played[slot] = END
                    played[slot, : len(plan.actions)] = plan.actions[: game.step_budget]
            traces = super()._play(batch, played[:, :most_steps].copy(), following=True)
        moves[:, :most_steps] = played[:, : moves.shape[1]]
        return traces

    def _better_plan(self, game: GroveGuard, start: Snapshot, end: World) -> Plan | None:
        """A win with more lives than its own game, which ended so. Only for a whole game."""
        world = _world_of(game, start)
        lives = int(end.state.lives) if end.episode.status == WON else 0
        if _has_begun(world) or lives >= max(world.state.lives - LIVES_SPARED, 1):
            return None
        if not (simple := self._best(game, start)):
            return None
        seed = int(world.episode.level_draws.counter)
        search = Search(game, np.frombuffer(start.memory, np.uint8), seed)
        search.start_from(simple.order)
        search.anneal(VARIATIONS, until_won=False, hot=COLD)
        if not search.has_won or (plan := search.plan()).lives <= lives:
            return None
        self._intent = intents.of_rehearsal(simple.name, plan.lives, lives)
        return plan


def _has_begun(world: World) -> bool:
    return bool(world.state.wave or world.state.tower_count or world.episode.status != PLAYING)


def _world_of(game: GroveGuard, state: Snapshot) -> World:
    return game.world(np.frombuffer(bytearray(state.memory), np.uint8))
