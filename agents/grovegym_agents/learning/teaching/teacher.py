"""A teacher's part in a run: it sets up the envs and the imitation, and fades them out."""

from collections import deque
from collections.abc import Callable

import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm

from grovegym.levels.variety import Variety
from grovegym_agents.learning.fast.ppo import FastMixin
from grovegym_agents.learning.fast.shard import Imitation
from grovegym_agents.learning.fast.worker_pool import shared_zeros
from grovegym_agents.learning.policy import Policy
from grovegym_agents.learning.settings import TrainingSettings
from grovegym_agents.learning.teaching import routes
from grovegym_agents.learning.teaching.batch import TaughtBatch
from grovegym_agents.learning.teaching.cloning import clone
from grovegym_agents.learning.teaching.demonstrations import (
    Demonstration,
    Replayer,
    leaves_nothing_to_chance,
)
from grovegym_agents.learning.teaching.lesson import Lesson, Track, lesson_of, track_of
from grovegym_agents.learning.teaching.own_route import find_own_route

FADE_FROM, FADE_TO = 0.6, 0.95  # shares of a run's steps
MOST_SEARCHES = 10  # levels, at one checkpoint
PASSES = 3  # of searching and cloning, at one checkpoint
MOST_CLONED = 20_000  # steps


class Teacher:
    """Works from the demonstrations alone, so it never calls the agent that gave them.

    Attributes:
        batch: The envs to train in.
        step_limit: For an evaluation, which would otherwise spend most of its time on stuck envs.
    """

    def __init__(
        self, variety: Variety, demonstrations: list[Demonstration], settings: TrainingSettings
    ) -> None:
        self._settings, self._replayer = settings, Replayer(variety)
        self._lesson = lesson_of(self._replayer, demonstrations)
        self._help = shared_zeros((1,), np.float64)  # shards in other processes read it
        self._help[0] = 1
        self.batch = TaughtBatch(variety, settings.n_envs, self._help, settings.reward_scale)
        self.batch.teach(self._lesson)
        self.step_limit = variety.step_budget
        # By level, if its episodes are all alike: the teacher's wins, and the policy's own.
        self._shown: dict[str, list[tuple[Demonstration, Track]]] = {}
        self._own: dict[str, Track] = {}
        if leaves_nothing_to_chance(variety):
            longest = max(len(track.route) for track in self._lesson.tracks)
            self.step_limit = min(self.step_limit, 3 * longest // 2 + 300)
            for shown, track in zip(demonstrations, self._lesson.tracks, strict=True):
                self._shown.setdefault(track.starts[0].fingerprint, []).append((shown, track))
        self._turns = deque(self._shown if routes.locator_of(variety.root) else ())

    def fade(self, model: BaseAlgorithm) -> None:
        """Call it before each rollout."""
        settings = self._settings
        left = FADE_TO - model.num_timesteps / settings.steps
        self._help[0] = help_ = min(max(left / (FADE_TO - FADE_FROM), 0), 1)
        model.logger.record("teacher/help", help_)
        model.logger.record("teacher/own_routes", len(self._own))
        if isinstance(model, FastMixin):
            model.examples = self._lesson.examples
            is_own = self._own and len(self._own) == len(self._shown)
            weight = settings.imitation_coef * (1 if is_own else help_)
            model.imitation = Imitation(settings.imitation_share if weight else 0, weight)

    def consolidate(self, model: BaseAlgorithm, policy_of: Callable[[], Policy]) -> None:
        """Where nothing is left to chance, has the model learn a win on each level by heart.

        If the search finds one, that is a win of the policy's own, which replaces the teacher's.
        """
        is_stack = isinstance(model, OnPolicyAlgorithm) and self._settings.network != "board"
        if self._settings.is_recurrent or not (self._shown and is_stack):
            return
        if isinstance(model, FastMixin):
            model.stop_shards()
        for _ in range(PASSES):
            # A route that comes back to an observation is learnt without that loop, and then
            # meets what follows at other moments.
            has_learnt = self._learn_wins(model, policy_of())
            if not has_learnt or all(track.is_repeatable for track in self._own.values()):
                break

    def _learn_wins(self, model: BaseAlgorithm, policy: Policy) -> bool:
        has_new_routes = self._find_own_routes(policy, np.random.default_rng(model.num_timesteps))
        others = [both for level, both in self._shown.items() if level not in self._own]
        if has_new_routes and isinstance(model, FastMixin):
            self._lesson = Lesson([*self._own.values(), *(t for both in others for _, t in both)])
            self.batch.teach(self._lesson)
            self.batch.reset(self.batch.everyone())
            self.fade(model)
        taught = [both[0][1] for both in others if both[0][1].is_repeatable and self._help[0]]
        wins = [*self._own.values(), *taught]
        steps = sum(len(track.route) for track in wins)
        return 0 < steps <= MOST_CLONED and clone(model.policy, Lesson(wins).examples)

    def _find_own_routes(self, policy: Policy, random: np.random.Generator) -> bool:
        """On the levels whose turn it is. True if it found any."""
        found = False
        for _ in range(min(len(self._turns), MOST_SEARCHES)):
            self._turns.rotate()
            shown, track = self._shown[level := self._turns[0]][0]
            if own := find_own_route(policy, self._replayer, shown, track, random):
                stride = int(track.start_steps[:2].max()) or 1
                self._own[level], found = track_of(self._replayer, own, stride), True
                self.step_limit = max(self.step_limit, len(own.actions))
        return found
