"""What `grovegym solve` asks of any game's `planner` agent."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Literal

from grovegym_agents.agent import Agent

Verdict = Literal["solved", "impossible", "unknown"]


@dataclass(frozen=True)
class Solution:
    verdict: Verdict
    findings: list[str]  # plain sentences
    details: dict[str, Any]  # JSON-ready; it holds the `inputs` or the `commands`


class Planner(Agent):
    @abstractmethod
    def solve(self, budget: int | None = None, brief: bool = False) -> Solution:
        """Searches from the env's present state, and leaves the env as it is.

        Each planner states the unit of its budget. `brief` skips all but the verdict and the moves.
        """
