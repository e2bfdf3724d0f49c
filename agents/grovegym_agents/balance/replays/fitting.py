"""Has bots with many different habits play the levels of some replays, to find those most alike."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from grovegym import registry
from grovegym.env import GameEnv
from grovegym.settings import Settings
from grovegym_agents.balance.kit import Imitation, Span, kit_for, kit_type
from grovegym_agents.balance.replays.attempts import Attempt
from grovegym_agents.balance.replays.inference import Box, Emulator, Estimate, Floats
from grovegym_agents.balance.running.workers import Lab, Task
from grovegym_agents.balance.setup import Setup

# Each round is in a narrower box. The first is too rough to tell styles apart, so each gets two.
STYLE_GAMES, LAST_GAMES = (400, 600), 1300
CHUNK = 30  # games in a task
FEWEST_GAMES = 4  # on each level, in a round
NO_LIMIT = 2**62


class Stage(NamedTuple):
    """Where one recorded attempt was made."""

    setup: Setup
    seed: int
    most_ticks: int  # of one that was given up, so that the bots stop there too


def imitation_of(env: GameEnv) -> Imitation:
    return cast(type[Imitation], kit_type(type(env.game)).imitation)(env)


def play_like(stage: Stage, bots: Sequence[Mapping[str, Any]], first: int) -> list[list[float]]:
    """The clues of one game by each. Their errors have seeds of their own, from `first` on."""
    env = stage.setup.make_env()
    imitation, clues = imitation_of(env), []
    for seed, habits in enumerate(bots, first):
        env.reset(seed=stage.seed)
        env.batch.seed(seed, env.batch.everyone())
        actions = imitation.bot(habits).plan(env.game.step_budget)
        clues.append(imitation.clues(actions, stage.most_ticks))
    return clues


@dataclass(frozen=True)
class Fitted:
    style: Mapping[str, Any]
    whole: Estimate
    trained: Estimate  # without the replays that were held out


class Fitter:
    def __init__(self, attempts: Sequence[Attempt], effort: float, seed: int, lab: Lab) -> None:
        self._effort, self._seed, self._lab = effort, seed, lab
        self._random = np.random.default_rng(seed)
        self.stages, seen = [], []
        for attempt in lab.progress(attempts, len(attempts), "Studying replays"):
            env, actions = attempt.started()
            ticks = NO_LIMIT if attempt.has_ended else int(attempt.replay.result["ticks"]) + 1
            seen.append(imitation_of(env).clues(actions, ticks))
            name = next(e.name for e in registry.GAMES.values() if e.load() is type(env.game))
            setup = kit_for(Setup.of(name, **env.game.spec.portable())).for_bots()
            self.stages.append(Stage(setup, attempt.replay.seed, ticks))
        self.seen = np.array(seen, float)
        self._imitation = imitation_of(self.stages[0].setup.make_env())

    def spans(self, style: Mapping[str, Any]) -> dict[str, Span]:
        return {key: span for key, span in self._imitation.spans().items() if key not in style}

    def habits(self, style: Mapping[str, Any], shares: Floats) -> Settings:
        model, values = self._imitation.habits, dict(style)
        for (key, span), share in zip(self.spans(style).items(), shares, strict=True):
            is_whole = model.model_fields[key].annotation is int
            values[key] = max(round(span.at(share)), 1) if is_whole else round(span.at(share), 3)
        return model.checked(values)

    def fit(self, training: NDArray[np.bool_]) -> Fitted:
        """Only the `training` replays steer the search, so the others can test it."""
        tried = []
        for style in self._imitation.styles(self.seen[training].mean(axis=0).tolist()):
            count = len(self.spans(style))
            box = Box(np.zeros(count), np.ones(count))
            for games in STYLE_GAMES:
                emulator = self._emulate(style, box, games)
                box = (estimate := emulator.estimate(self.seen, training, self._seed)).box()
            tried.append((style, estimate))
        style, estimate = min(tried, key=lambda pair: pair[1].surprise)
        emulator = self._emulate(style, estimate.box(), LAST_GAMES)
        estimate = emulator.estimate(self.seen, training, self._seed)
        return Fitted(style, emulator.estimate(self.seen, training | True, self._seed), estimate)

    def games_of(self, habits: Settings, chosen: NDArray[np.bool_], games: int) -> Floats:
        """[game, clue]: of one bot, equally often on each of the chosen replays' levels."""
        stages = [stage for stage, is_in in zip(self.stages, chosen, strict=True) if is_in]
        bots = [[habits] * math.ceil(games * self._effort / len(stages))] * len(stages)
        return self._play(stages, bots, "Testing the fit").reshape(-1, self.seen.shape[1])

    def _emulate(self, style: Mapping[str, Any], box: Box, games: int) -> Emulator:
        each = max(math.ceil(games * self._effort / len(self.stages)), FEWEST_GAMES)
        shares = box.draw(self._random, len(self.stages), each)
        bots = [[self.habits(style, one) for one in row] for row in shares]
        clues = self._play(self.stages, bots, "Trying habits")
        return Emulator(box, shares, clues, self._grades(style))

    def _grades(self, style: Mapping[str, Any]) -> Floats:
        """The game's grades, and steps between them."""
        spans = self.spans(style).items()
        own = [
            np.array([span.share_of(g[key]) for key, span in spans])
            for g in self._imitation.grades()
        ]
        steps = [
            np.linspace(weaker, stronger, 4, endpoint=False) for weaker, stronger in pairwise(own)
        ]
        return np.vstack([np.empty((0, len(spans))), *steps, *own[-1:]])

    def _play(
        self, stages: Sequence[Stage], bots: Sequence[Sequence[Settings]], label: str
    ) -> Floats:
        tasks = [
            Task(
                play_like,
                (
                    stage,
                    [habits.model_dump() for habits in own[first : first + CHUNK]],
                    int(self._random.integers(2**61, 2**62)),
                ),
            )
            for stage, own in zip(stages, bots, strict=True)
            for first in range(0, len(own), CHUNK)
        ]
        clues = [game for chunk in self._lab.run(tasks, len(tasks), label) for game in chunk]
        return np.array(clues, float).reshape(len(stages), len(bots[0]), -1)
