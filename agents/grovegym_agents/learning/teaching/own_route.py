"""Searches for a win that is as nearly as possible the policy's own play.

A teacher's win is full of arbitrary choices, which a network learns slowly, and one step's
difference changes where every platform and enemy is met. The policy's own win is learnt at once,
since only the few actions that the search changed are new.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.snapshot import Snapshot
from grovegym.levels.batch import VariedBatch
from grovegym_agents.learning.policy import Policy
from grovegym_agents.learning.teaching import routes
from grovegym_agents.learning.teaching.demonstrations import Demonstration, Replayer
from grovegym_agents.learning.teaching.lesson import Lesson, Track

TRIES = 64  # side by side, in each round
PATIENCE = 60  # steps without a gain, beside any wait, after which a try is given up
RUN_UPS = (16, 32, 16, 64)  # steps by which the next rounds go back from the furthest point
LONGEST_HOLD, LONGEST_WAIT = 12, 160  # steps
IDLE = 0  # the action that presses nothing
MOST_SETBACKS = 8  # rounds in a row that get no further
BUDGET = 6  # times the teacher's steps


class _Path(NamedTuple):
    actions: list[int]
    reached: list[int]  # the waypoint before each action, and after the last
    is_won: bool = False


def find_own_route(
    policy: Policy,
    replayer: Replayer,
    shown: Demonstration,
    track: Track,
    random: np.random.Generator,
) -> Demonstration | None:
    """Plays the policy from the start of a teacher's `track`, which `shown` gave.

    Wherever it comes to grief, many copies go back a little, and each holds other keys for a
    few steps, or waits. The one that gets furthest is kept.
    """
    env = replayer.env(replayer.variety.root.frame_skip)
    search = _Search(policy, VariedBatch(env.batch.variety, TRIES), track, random)
    best, run_up, setbacks = _Path([], [0]), 0, 0
    while search.steps < BUDGET * len(track.route) + 1000 and setbacks < MOST_SETBACKS:
        kept = max(len(best.actions) - run_up, 0)
        env.set_state(track.starts[0])
        for action in best.actions[:kept]:
            env.step(action)
        more = search.round(env.get_state(), best.reached[kept], len(best.actions) - kept)
        path = _Path(best.actions[:kept] + more.actions, best.reached[:kept] + more.reached)
        if more.is_won:
            return shown.model_copy(
                update={"frame_skip": env.game.frame_skip, "actions": path.actions}
            )
        if search.to_go[path.reached[-1]] < search.to_go[best.reached[-1]] - routes.NEAR:
            best, setbacks = path, 0
        else:
            setbacks += 1
        run_up = RUN_UPS[setbacks % len(RUN_UPS)]
    return None


class _Search:
    def __init__(
        self, policy: Policy, batch: VariedBatch, track: Track, random: np.random.Generator
    ) -> None:
        self._policy, self._batch, self._random, self.steps = policy, batch, random, 0
        waypoints, locate = Lesson([track]).waypoints, routes.locator_of(batch.game)
        assert locate
        self._tracker = routes.Tracker(batch, locate, waypoints, PATIENCE + LONGEST_WAIT)
        self.to_go = waypoints[:, routes.TO_GO]

    def round(self, state: Snapshot, waypoint: int, run_up: int) -> _Path:
        """The try that wins or gets furthest, up to its last gain. Of equals, the likeliest."""
        batch, tracker = self._batch, self._tracker
        batch.set_states([state] * TRIES)
        tracker.start(slice(None), waypoint)
        changes = self._changes(run_up)
        playing, has_won = batch.everyone(), ~batch.everyone()
        lengths, (surprise, to_last_gain) = np.zeros(TRIES, int), np.zeros((2, TRIES))
        idle = np.zeros(TRIES, int)
        actions, reached = list[routes.Indices](), [tracker.reached.copy()]
        observations, is_unchanged = batch.observe(), ~batch.everyone()
        while playing.any() and not (has_won.any() and len(actions) > lengths[has_won].min() + 30):
            logits = self._logits(observations, playing)
            changed = changes[min(len(actions), len(changes) - 1)]
            chosen = np.where(changed >= 0, changed, logits.argmax(axis=1))
            surprise += logits.max(axis=1) - logits[np.arange(TRIES), chosen]
            if actions:  # a policy cannot count steps: it would have to make this change at once
                playing &= ~(is_unchanged & (chosen != actions[-1]))
            before, observations = observations, batch.step(chosen).observations
            is_unchanged = (before == observations).reshape(TRIES, -1).all(axis=1)
            tracker.update()
            actions.append(chosen)
            reached.append(tracker.reached.copy())
            has_won |= playing & (tracker.outcomes == routes.HAS_WON)
            gained = playing & ((tracker.gains > 0) | has_won)
            lengths[gained], to_last_gain[gained] = len(actions), surprise[gained]
            idle = np.where(gained, 0, idle + (changed < 0))
            playing &= (tracker.outcomes == routes.GOING_ON) & ~batch.finished & (idle < PATIENCE)
        self.steps += len(actions)
        history = np.array(reached)
        left = self.to_go[history[lengths, np.arange(TRIES)]] // routes.NEAR
        best = np.lexsort((to_last_gain, np.where(has_won, -1, left)))[0]
        steps = lengths[best]
        path = np.array(actions)[:steps, best].tolist(), history[: steps + 1, best].tolist()
        return _Path(*path, bool(has_won[best]))

    def _changes(self, run_up: int) -> routes.Indices:
        """[step, try]: the action in place of the policy's, or -1, as in all of the last row.

        Each try holds one action and then another. Random keys would be too hard to learn.
        """
        random, steps = self._random, np.arange(run_up + LONGEST_WAIT + 3 * LONGEST_HOLD)[:, None]
        first, second = random.integers(self._batch.game.action_count, size=(2, TRIES))
        lengths = random.integers(1, LONGEST_HOLD, size=(2, TRIES))
        waits = np.arange(TRIES) % 3 == 1
        first[waits], lengths[0, waits] = IDLE, random.integers(1, LONGEST_WAIT, size=waits.sum())
        lengths[1, ::2] = 0
        lengths[:, : 1 if run_up else TRIES] = 0
        begins = random.integers(run_up + LONGEST_HOLD // 2, size=TRIES)
        changes = np.where(steps < begins + lengths[0], first, second)
        return np.where((begins <= steps) & (steps < begins + lengths.sum(axis=0)), changes, -1)

    def _logits(self, observations: NDArray[Any], playing: Any) -> NDArray[np.float32]:
        logits = np.zeros((TRIES, self._batch.game.action_count), np.float32)
        logits[playing] = self._policy.logits(observations[playing])
        return logits
