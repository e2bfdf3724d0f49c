"""What every player has in common, and the simplest of them."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from grovegym.env import GameEnv


class Agent(ABC):
    """Plays one env. It may look at the env's state, but only the caller steps it."""

    def __init__(self, env: "GameEnv") -> None:
        self.env = env

    def reset(self) -> None:  # noqa: B027
        """Call this after each env.reset() or env.set_state()."""

    @abstractmethod
    def act(self, observation: NDArray[Any]) -> int:
        """The action to take, given what the env's latest reset or step returned."""

    def intent(self) -> str:
        """What it meant by its latest decision, in up to four short lines, for the overlay."""
        return ""


class RandomAgent(Agent):
    """Any legal action, all equally likely. The env's seed decides its choices too."""

    varies = True  # whether another seed may play the same level differently

    def __init__(self, env: "GameEnv") -> None:
        super().__init__(env)
        self._random = np.random.default_rng(0)

    def reset(self) -> None:
        self._random = np.random.default_rng(self.env.batch.world(0).episode.level_draws.counter)

    def act(self, observation: NDArray[Any]) -> int:
        if not self.env.game.refuses_actions:
            return int(self._random.integers(self.env.game.action_count))
        return int(self._random.choice(np.flatnonzero(self.env.action_masks())))
