"""What learning needs to know of Grove Guard in particular."""

from pathlib import Path
from typing import Any, cast

from numpy.typing import NDArray

from grovegym.env import GameEnv
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.state import WAIT
from grovegym_agents.agent import Agent, RandomAgent
from grovegym_agents.learning.board import BoardLayout
from grovegym_agents.learning.player import PRETRAINED_NAME, PolicyAgent, shipped_policy
from grovegym_agents.learning.policy import Policy, read_policy


class TurnTaker(RandomAgent):
    """A turn-based policy in the live game: it gives its commands between the waves."""

    def __init__(self, env: GameEnv, policy: Policy, source: Path) -> None:
        super().__init__(env)
        turns = GroveGuard(cast(GroveGuard, env.game).options)
        policy.check_fit(turns, source)
        self.policy, self.varies = policy, policy.description.temperature > 0
        self._feature_count = turns.feature_count  # the live game's enemy planes come after these
        self._actions = [env.parse_action(name) for name in turns.action_names]

    def act(self, observation: NDArray[Any]) -> int:
        if self.env.batch.world(0).state.wave_active:
            return WAIT
        seen = observation[: self._feature_count] if observation.ndim == 1 else observation
        mask = self.env.action_masks()[self._actions]
        return self._actions[int(self.policy.choose(seen[None], mask, self._random)[0])]


def saved_live_agent(env: GameEnv, path: Path) -> Agent:
    policy = read_policy(path)
    player = PolicyAgent if "wait" in policy.description.actions else TurnTaker
    return player(env, policy, path)


def pretrained_live(env: GameEnv) -> Agent:
    return TurnTaker(
        env, shipped_policy(GroveGuard(cast(GroveGuard, env.game).options)), PRETRAINED_NAME
    )


def board_layout(game: GroveGuard) -> BoardLayout:
    rules = game.rules
    area = rules.width * rules.height
    status = game.first_plane_at
    return BoardLayout.checked(
        {
            "width": rules.width,
            "height": rules.height,
            "status": status,
            "planes": (game.feature_count - status) // area,
            "first_piece_plane": game.first_tower_plane,
            "plain_actions": game.action_count - len(game.verbs) * area,
            "verbs": len(game.verbs),
        }
    )
