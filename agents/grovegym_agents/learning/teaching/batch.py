"""Envs whose episodes start along a teacher's routes, and are paid for following them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grovegym.engine.batch import Seeds, StepArrays, Transitions
from grovegym.engine.loops import Flags
from grovegym.levels.batch import VariedBatch
from grovegym.levels.variety import Variety
from grovegym_agents.learning.teaching import routes
from grovegym_agents.learning.teaching.lesson import Lesson

# Rewards, in the units of the platformers' shaped ones.
PER_PX, MOST_PX, FOR_A_WIN, FOR_FAILING = 0.05 / 32, 256, 2.0, -1.5
PATIENCE = 60  # steps without a gain, after which an episode is truncated
# The shares of starts that lie just before recent failures, and at a true start. The rest are even.
BEFORE_FAILURES, AT_THE_START = 0.5, 0.1
RUN_UP = 15  # waypoints before a failure
STEPS_BETWEEN_WEIGHINGS, MEMORY = 32, 0.8  # the share of the failures that a weighing keeps


class TaughtBatch(VariedBatch):
    """A guided episode begins in one of the lesson's states. Any other is as usual.

    If the game has positions, a guided episode is paid for its way along the route, in place of
    the game's reward, and ends once it is hurt, falls back or stalls.
    """

    def __init__(
        self, variety: Variety, size: int, guided_share: NDArray[np.float64], reward_scale: float
    ) -> None:
        """`guided_share` has one number, which may change. `reward_scale` is divided out."""
        super().__init__(variety, size, variety.step_budget)
        self._guided_share, self._reward_scale = guided_share, reward_scale
        self._random, self._locate = np.random.default_rng(0), routes.locator_of(self.game)
        self._tracker: routes.Tracker | None = None

    def teach(self, lesson: Lesson) -> None:
        """Episodes under way go on without guidance."""
        self._lesson, self._steps = lesson, 0
        self.set_starts(lesson.starts)
        self._failures = np.zeros(len(lesson.waypoints))
        if self._locate:
            self._tracker = routes.Tracker(self, self._locate, lesson.waypoints, PATIENCE)

    def copy_of(self, part: slice) -> "TaughtBatch":
        """Its episodes start afresh."""
        size = part.stop - part.start
        twin = TaughtBatch(self.variety, size, self._guided_share, self._reward_scale)
        twin.teach(self._lesson)
        twin.begin(int(self._random.integers(2**62)), twin.everyone())
        return twin

    def begin(self, seeds: Seeds, chosen: Flags, options: Any = None) -> None:
        super().begin(seeds, chosen, options)
        self._random = np.random.default_rng(self._level_draws[0])
        self.reset(chosen)

    def reset(self, chosen: Flags) -> None:
        guided = chosen & (self._random.random(self.size) < self._guided_share[0])
        super().reset(guided)
        if (free := chosen > guided).any():
            self._prepare(free)
            self._reset_prepared(free)
        if self._tracker:
            self._tracker.start(free, routes.NO_ROUTE)
            self._tracker.start(guided, self._lesson.waypoint_of[self.drawn_starts[guided]])

    def step(
        self, actions: ArrayLike, restarts: bool = False, out: StepArrays | None = None
    ) -> Transitions:
        result = super().step(actions, restarts, out)
        if not (tracker := self._tracker):
            return result
        tracker.update()
        outcomes = tracker.outcomes
        has_failed, has_stalled = outcomes == routes.HAS_FAILED, outcomes == routes.HAS_STALLED
        pay = PER_PX * np.minimum(tracker.gains, MOST_PX)
        pay += FOR_A_WIN * (outcomes == routes.HAS_WON) + FOR_FAILING * has_failed
        np.copyto(result.rewards, pay / self._reward_scale, where=tracker.reached >= 0)
        if (is_cut := has_failed | has_stalled).any():
            result.terminated[has_failed], result.truncated[has_stalled] = True, True
            np.add.at(self._failures, tracker.reached[is_cut], 1)
            self._set_finished(self.finished | is_cut)
        self._steps += 1
        if self._steps % STEPS_BETWEEN_WEIGHINGS == 0:
            self._weigh_starts()
        return result

    def _weigh_starts(self) -> None:
        lesson, totals = self._lesson, np.cumsum(self._failures)
        at = lesson.waypoint_of
        ahead = totals[np.minimum(at + RUN_UP, len(totals) - 1)] - totals[at] + self._failures[at]
        is_true_start = lesson.waypoints[at, routes.FIRST] == at
        weights = (1 - BEFORE_FAILURES - AT_THE_START) / len(at)
        weights += AT_THE_START * is_true_start / is_true_start.sum()
        weights += BEFORE_FAILURES * ahead.clip(0) / max(ahead.sum(), 1)
        assert self.starts
        self.starts.weigh(weights)
        self._failures *= MEMORY
