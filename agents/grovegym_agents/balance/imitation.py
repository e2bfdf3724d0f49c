"""What a game tells `balance fit`: the habits that its bot can have, and how they show in play."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from grovegym.env import GameEnv
from grovegym.settings import Settings
from grovegym_agents.graded_player import GradedPlayer

OUTCOMES = 3  # the first clues: whether it won, the lives lost, and the levels or waves cleared


class Span(NamedTuple):
    """The values of one habit that a fit considers."""

    low: float
    high: float
    is_ratio: bool = False  # whether doubling it matters about equally anywhere

    def at(self, share: float) -> float:
        if self.is_ratio:
            return float(self.low * (self.high / self.low) ** share)
        return float(self.low + (self.high - self.low) * share)

    def share_of(self, value: float) -> float:
        if self.is_ratio:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


class Imitation(ABC):
    """Is made for one env, whose level its methods then play."""

    habits: ClassVar[type[Settings]]  # as a player file holds them

    def __init__(self, env: GameEnv) -> None:
        self.env = env

    def grades(self) -> Sequence[Mapping[str, float]]:
        """The habits of typical players, from weak to strong, if the game has such.

        A habit that replays hardly show is then guessed from those that they do show.
        """
        return ()

    def styles(self, clues: Sequence[float]) -> list[dict[str, Any]]:
        """The ways to play that might give these clues on average, each as some fixed habits."""
        return [{}]

    @abstractmethod
    def spans(self) -> dict[str, Span]:
        """The habits that replays under these rules can reveal."""

    @abstractmethod
    def bot(self, habits: Mapping[str, Any]) -> GradedPlayer: ...

    @abstractmethod
    def clues(self, actions: Sequence[int], most_ticks: int) -> list[float]:
        """Plays from the env's state, and describes how, always in the same count of numbers.

        They begin with the `OUTCOMES`. A difference of less than 0.1 should mean little.
        """
