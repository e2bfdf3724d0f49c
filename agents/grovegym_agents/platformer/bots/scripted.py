"""The scripted platformer player: it runs at the goal, and looks one jump ahead.

When running on would hurt or get it nowhere, it tries a fixed repertoire of jumps on a copy of the
game, so it keeps playing well when a designer changes the physics. It never plans a detour.
"""

import itertools
from collections import deque
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, cast

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import PLAYING
from grovegym.engine.jit import compiled, kernel
from grovegym.engine.loops import Kernels, stepper
from grovegym.engine.records import Bytes
from grovegym.env import GameEnv
from grovegym.platformer.controls import JUMP, LEFT, NONE, RIGHT
from grovegym_agents.agent import Agent

Plans = NDArray[np.int8]  # [plan, step]; each ends in the action that is held until landing

LONGEST_FLIGHT = 4  # in jump times; a rollout still airborne by then is judged where it is
DAWDLING_COST = 0.3  # px lost for each px that running would have covered in the time
TIGHT_LANDING_COST = 48.0  # px, for a landing that needs another jump at once
GOAL_VALUE, HURT_COST = 1000.0, 1e6  # px


class Runner(Agent):
    """A subclass gives the kernel that says how far right of the hero the goal is, in px."""

    goal_offset: ClassVar[Callable[[Any], float]]

    def __init__(self, env: GameEnv) -> None:
        super().__init__(env)
        game, rules = env.game, cast(Any, env.game.rules)
        steps_per_second = game.ticks_per_second / game.frame_skip
        jump_seconds = min(2 * rules.jump_speed / rules.gravity, 3.0)
        self._jump_steps = max(round(jump_seconds * steps_per_second), 2)
        self._stride = rules.run_speed / steps_per_second
        self._plans, self._lengths = _repertoire(self._jump_steps)
        self._scratch = np.empty_like(env.batch.memory[0])
        self._queue: deque[int] = deque()

    def reset(self) -> None:
        self._queue.clear()

    def act(self, observation: NDArray[Any]) -> int:
        if not self._queue:
            game = self.env.game
            best, steps, mirrored = _choose_loop(game.kernels, type(self).goal_offset)(
                self.env.batch.memory[0],
                game.shared,
                self._scratch,
                game.frame_skip,
                self._plans,
                self._lengths,
                self._stride,
            )
            actions = self._plans[best, :steps].tolist()
            self._queue.extend(_mirror(action) if mirrored else action for action in actions)
        return self._queue.popleft()


def _repertoire(jump_steps: int) -> tuple[Plans, NDArray[np.int64]]:
    """Plans for a goal to the right, and the least steps of each. The first is plain running."""

    def steps(*shares: float) -> list[int]:
        return sorted({max(round(share * jump_steps), 1) for share in shares})

    look_ahead = steps(0.5)[0]
    approaches = [[RIGHT] * n for n in [0, *steps(*np.linspace(0.05, 0.6, 12))]]
    approaches += [[key] * n for key in (NONE, LEFT) for n in steps(0, 0.25, 0.6)]
    flights = [[RIGHT] * jump_steps]
    flights += [[NONE] * n + [RIGHT] * jump_steps for n in steps(0.3)]
    flights += [[RIGHT] * n + [LEFT] * steps(0.25)[0] + [NONE] for n in steps(0.3, 0.55, 0.8)]
    plans = [([RIGHT], look_ahead)]
    for approach, hold, flight in itertools.product(approaches, steps(0, 0.2, 0.5), flights):
        keys = [key + JUMP * (step < hold) for step, key in enumerate(flight + flight[-1:] * hold)]
        plans.append((approach + keys, len(approach) + 1))
    plans += [(approach, len(approach)) for approach in approaches if approach]

    table = np.empty((len(plans), LONGEST_FLIGHT * jump_steps + look_ahead + 4), np.int8)
    for row, (actions, _) in zip(table, plans, strict=True):
        row[: len(actions)], row[len(actions) :] = actions, actions[-1]
    return table, np.array([length for _, length in plans])


@kernel
def _mirror(action: int) -> int:
    key = action % JUMP
    return action if key == NONE else action - key + LEFT + RIGHT - key


@cache
def _choose_loop(
    kernels: Kernels[Any], goal_offset: Callable[[Any], float]
) -> Callable[..., tuple[int, int, bool]]:
    open_world, play = kernels.world, stepper(kernels)

    @kernel
    def follow(
        world: Any, frame_skip: int, plan: Plans, least_steps: int, mirrored: bool
    ) -> tuple[int, float, bool]:
        """Until it has landed: the steps taken, the px gained, and whether it was hurt."""
        events = world.episode.events
        gained, harms, goals = 0.0, events.harms, events.goals
        for step in range(len(plan)):
            before = abs(goal_offset(world))
            play(world, _mirror(plan[step]) if mirrored else plan[step], frame_skip)
            if events.goals > goals:
                return step + 1, gained + GOAL_VALUE, False
            if events.harms > harms or world.episode.status != PLAYING:
                return step + 1, gained, True
            gained += before - abs(goal_offset(world))
            if step + 1 >= least_steps and world.state.hero.on_ground:
                return step + 1, gained, False
        return len(plan), gained, False

    def choose(
        row: Bytes,
        shared: Bytes,
        scratch: Bytes,
        frame_skip: int,
        plans: Plans,
        lengths: NDArray[np.int64],
        stride: float,
    ) -> tuple[int, int, bool]:
        """The best plan, how many of its steps to play, and whether left and right swap."""
        mirrored = goal_offset(open_world(row, shared)) < 0
        world = open_world(scratch, shared)
        best, best_steps, best_value = 0, 1, -np.inf
        for index in range(len(plans)):
            for byte in range(len(row)):
                scratch[byte] = row[byte]
            steps, gained, hurt = follow(world, frame_skip, plans[index], lengths[index], mirrored)
            if index == 0 and not hurt and gained > 0.7 * stride * steps:
                return 0, 1, mirrored
            value = gained - DAWDLING_COST * stride * steps - HURT_COST * hurt
            if value > best_value:
                if follow(world, frame_skip, plans[0], lengths[0] // 2, mirrored)[2]:
                    value -= TIGHT_LANDING_COST
                if value > best_value:
                    best, best_steps, best_value = index, steps, value
        return best, best_steps, mirrored

    return compiled(choose, kernels.name)
