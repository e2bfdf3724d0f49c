"""Many envs of one game in one block of memory. The front ends translate to and from this."""

import operator
import secrets
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, SupportsIndex, cast

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from grovegym.engine import loops
from grovegym.engine.episode import STATUS_NAMES, Episode
from grovegym.engine.hardware import CACHE_LINE
from grovegym.engine.loops import Flags
from grovegym.engine.packed_game import PackedGame
from grovegym.engine.records import Bytes, dtype_of
from grovegym.engine.snapshot import Snapshot, check_snapshot, take_snapshot
from grovegym.engine.splits import SPANS
from grovegym.engine.starts import Starts
from grovegym.engine.step_config import (
    DIFFICULTY,
    LEVEL_ID,
    METRICS,
    NO_STEP_LIMIT,
    PART_COUNT,
    POINTS,
    pack_step_config,
)
from grovegym.engine.threads import in_parallel, split, unclaimed
from grovegym.engine.world import World
from grovegym.errors import InputError

Seeds = SupportsIndex | Sequence[SupportsIndex | None] | None

MAX_BATCH_BYTES = 256 * 2**30
EPISODE = dtype_of(Episode)
_WORTH_A_THREAD = 50  # resets; fewer take less time than waking one


class Transitions(NamedTuple):
    observations: NDArray[Any]
    rewards: NDArray[np.float64]
    terminated: Flags
    truncated: Flags
    won: Flags
    refusals: NDArray[np.int64]  # indices into Game.refusals
    metrics: NDArray[np.int64]  # [metric, env], as step_config.METRICS names them
    parts: NDArray[np.float64]  # [part, env]: only the rows of Game.reward_keys are written


class StepArrays:
    """All that a step writes to. Given to `Batch.step` again and again, it spares allocating."""

    def __init__(self, batch: "Batch[Any]") -> None:
        size = batch.size
        # With rows a power of two apart, the loop's writes would all fight for one cache set.
        metrics = np.empty((len(METRICS), size + CACHE_LINE // 8), np.int64)
        parts = np.empty((PART_COUNT, size + CACHE_LINE // 8))
        outputs = (
            batch.new_observations(),
            np.empty(size),
            np.empty(size, np.bool_),
            np.empty(size, np.bool_),
            np.empty(size, np.bool_),
            np.empty(size, np.int64),
        )
        self.metrics, self.finished = metrics, np.empty(size, np.bool_)
        self.transitions = Transitions(*outputs, metrics[:, :size], parts[:, :size])
        self.for_loop = *outputs, metrics, parts, self.finished


class Batch(Generic[World]):
    """Each row of `memory` is one env: its Episode record, then the rest of its World."""

    def __init__(
        self, game: PackedGame[World], size: int, max_steps: int | None = None, threads: int = 1
    ) -> None:
        self.game = game
        self.size = _positive("num_envs", size)
        self.threads = min(_positive("num_threads", threads), self.size)
        self.max_steps = (
            NO_STEP_LIMIT if max_steps in (None, -1) else _positive("max_episode_steps", max_steps)
        )
        self.memory = aligned_rows(self.size, game.state_bytes)
        self.shared, self.stride = game.shared, 0  # as the loops take them
        self.finished = np.zeros(self.size, np.bool_)  # mirrors Episode.finished, but contiguous
        self.finished_count = 0
        self.started = False
        self.starts: Starts | None = None  # what resets draw from, if not the level's true start
        self.drawn_starts = np.zeros(self.size, np.int64)  # by env: its latest draw of those
        self._restored: set[int] = set()
        self._unclaimed = unclaimed(self.size, self.threads)
        self.step_config = pack_step_config(
            game.weights,
            frame_skip=game.frame_skip,
            action_count=game.action_count,
            max_steps=self.max_steps,
            first_id=game.level_ids[0],
            last_id=game.level_ids[1],
            split_low=SPANS[game.split][0],
            split_high=SPANS[game.split][1],
            has_time_limit=game.has_time_limit,
        )
        self._level_draws[:] = np.random.default_rng(secrets.randbits(128)).integers(
            2**64, size=self.size, dtype=np.uint64
        )

    @property
    def episodes(self) -> NDArray[Any]:
        """A live view of every env's Episode record."""
        return np.ndarray(self.size, EPISODE, self.memory, 0, self.memory.strides[:1])

    @property
    def _level_draws(self) -> NDArray[np.uint64]:
        return self.episodes["level_draws"]["counter"]

    def everyone(self) -> Flags:
        return np.ones(self.size, np.bool_)

    def seed(self, seeds: Seeds, chosen: Flags) -> None:
        """One seed s gives env i the seed s + i. In a list, None leaves a stream running."""
        if isinstance(seeds, Sequence) or np.ndim(cast(Any, seeds)) == 1:
            listed = list(cast(Any, seeds))
            if len(listed) != self.size:
                raise InputError(f"seed: expected {self.size} seeds, got {len(listed)}")
            given = chosen & np.array([seed is not None for seed in listed])
            values = np.array([0 if seed is None else _seed(seed) for seed in listed], np.uint64)
            self._level_draws[given] = values[given]
        elif seeds is not None:
            values = np.uint64(_seed(seeds)) + np.arange(self.size, dtype=np.uint64)
            self._level_draws[chosen] = values[chosen]

    def reset(self, chosen: Flags) -> None:
        self._require_started_or_all(chosen)
        if self.starts:
            self._draw_starts(self.starts, chosen, np.empty((len(METRICS), self.size), np.int64))
        else:
            self._prepare(chosen)
            self._reset_prepared(chosen)

    def _draw_starts(self, starts: Starts, chosen: Flags, metrics: NDArray[np.int64]) -> None:
        starts.draw(self.memory, chosen, metrics, self.drawn_starts)
        self._set_finished(self.finished > chosen)
        self.started = True

    def _reset_prepared(self, chosen: Flags) -> None:
        loop = loops.reset_loop(self.game.feature_kernels)
        self._run(loop, [chosen], self.step_config, is_big=self._are_many(chosen))
        self._set_finished(self.finished > chosen)
        self.started = True

    def observe(self) -> NDArray[Any]:
        observations = self.new_observations()
        self.observe_into(observations, self.everyone())
        return observations

    def observe_into(self, observations: NDArray[Any], chosen: Flags) -> None:
        self.require_started()
        loop = loops.observe_loop(self.game.kernels)
        self._run(loop, [chosen, observations], is_big=self._are_many(chosen))

    def metrics(self) -> NDArray[np.int64]:
        """As in `Transitions`, for envs that have just been reset."""
        metrics, episodes = np.zeros((len(METRICS), self.size), np.int64), self.episodes
        for row, name in ((LEVEL_ID, "level_id"), (DIFFICULTY, "difficulty"), (POINTS, "score")):
            metrics[row] = episodes[name]
        return metrics

    def restart(self, chosen: Flags, observations: NDArray[Any]) -> None:
        """Resets the chosen envs, and puts their first observations in `observations`."""
        self.reset(chosen)
        self.observe_into(observations, chosen)

    def step(
        self, actions: ArrayLike, restarts: bool = False, out: StepArrays | None = None
    ) -> Transitions:
        """Steps the unfinished envs. With `restarts`, it resets the finished ones.

        Their rewards and flags are zero. Without `restarts`, their observations are unwritten.
        """
        self.require_started()
        given, out = np.asarray(actions), out or StepArrays(self)
        inputs = self.step_config, restarts, self._as_int64(given)
        starting = None  # the envs that draw from `starts`, which they do after the step's loop
        if restarts and self.finished_count:
            if self.starts:
                starting, inputs = self.finished.copy(), (inputs[0], False, inputs[2])
            else:
                self._prepare(self.finished, given)
        loop, claims = loops.batch_step_loop(self.game.kernels), self._unclaimed.copy()
        arguments = claims, self.memory, self.shared, self.stride, *inputs, *out.for_loop
        try:
            if self.threads == 1:
                count = loop(0, *arguments)
            else:
                count = sum(in_parallel(lambda thread: loop(thread, *arguments), self.threads))
        except BaseException:  # such as Ctrl-C: some or all of the envs have stepped
            self._set_finished(self.episodes["finished"].copy())
            raise
        if count < 0:  # BAD_ACTION, from each thread
            self._refuse_bad_actions(given)
        self.finished, self.finished_count = out.finished, count
        if starting is not None and self.starts:
            self._draw_starts(self.starts, starting, out.metrics)
            self.observe_into(out.transitions.observations, starting)
        return out.transitions

    def action_masks(self) -> Flags:
        self.require_started()
        masks = np.empty((self.size, self.game.action_count), np.bool_)
        self._run(loops.mask_loop(self.game.feature_kernels), [masks])
        return masks

    def game_of(self, slot: int) -> PackedGame[World]:
        """With the level and the rules of that env's present episode."""
        return self.game

    def row(self, slot: int) -> Bytes:
        """A live view of one env's memory, as its game lays it out."""
        return self.memory[slot, : self.game_of(slot).state_bytes]

    def world(self, slot: int) -> World:
        """A live view of one env."""
        return self.game_of(slot).world(self.memory[slot])

    def describe(self, slot: int) -> dict[str, Any]:
        self.require_started()
        episode = self.world(slot).episode
        events, game = episode.events, self.game_of(slot)
        return {
            "status": STATUS_NAMES[episode.status],
            "score": int(episode.score),
            "ticks": int(episode.ticks),
            "level_id": int(episode.level_id),
            "events": {
                "harms": int(events.harms),
                "last_harm": game.harm_causes[events.harm_cause] if events.harms else None,
                "goals": int(events.goals),
                "last_goal": game.goal_causes[events.goal_cause] if events.goals else None,
            },
            **game.describe(self.row(slot).copy()),
        }

    def get_state(self, slot: int) -> Snapshot:
        self.require_started()
        return take_snapshot(self.game_of(slot), self.row(slot).tobytes())

    def set_state(self, slot: int, state: Snapshot) -> None:
        """A batch that was never reset starts once each of its envs has a state."""
        check_snapshot(self.game, state)
        self._restore(slot, state)

    def _restore(self, slot: int, state: Snapshot) -> None:
        self.memory[slot, : len(state.memory)] = np.frombuffer(state.memory, np.uint8)
        was_finished, self.finished[slot] = self.finished[slot], self.episodes["finished"][slot]
        self.finished_count += int(self.finished[slot]) - int(was_finished)
        if not self.started:
            self._restored.add(slot)
            self.started = len(self._restored) == self.size

    def require_started(self) -> None:
        if not self.started:
            raise ResetNeeded("call reset() first")

    def _require_started_or_all(self, chosen: Flags) -> None:
        if not (self.started or chosen.all()):
            self.require_started()

    def _prepare(self, chosen: Flags, actions: NDArray[Any] | None = None) -> None:
        """Is called before these envs are reset, with the actions of a step that will do it."""

    def _refuse_bad_actions(self, actions: NDArray[Any]) -> None:
        for action in actions[(actions < 0) | (actions >= self.game.action_count)]:
            raise self.game.bad_action(action.item())

    def _set_finished(self, finished: Flags) -> None:
        self.finished, self.finished_count = finished, int(np.count_nonzero(finished))

    def _run(
        self,
        loop: Callable[..., None],
        per_env: list[NDArray[Any]],
        *more: Any,
        is_big: bool = True,
    ) -> None:
        if self.threads == 1 or not is_big:
            loop(self.memory, self.shared, self.stride, *per_env, *more)
            return
        parts = split(self.size, self.threads)

        def run_part(thread: int) -> None:
            part = parts[thread]
            shared, own = self.shared[part.start * self.stride :], (each[part] for each in per_env)
            loop(self.memory[part], shared, self.stride, *own, *more)

        in_parallel(run_part, self.threads)

    def _are_many(self, chosen: Flags) -> bool:
        return self.threads > 1 and int(np.count_nonzero(chosen)) > _WORTH_A_THREAD

    def new_observations(self) -> NDArray[Any]:
        space = self.game.observation_space
        return np.empty((self.size, *space.shape), space.dtype)

    def _as_int64(self, given: NDArray[Any]) -> NDArray[np.int64]:
        if given.shape != (self.size,) or given.dtype.kind not in "iu":
            raise InputError(
                f"expected {self.size} whole-number actions, "
                f"got {given.dtype} with shape {given.shape}"
            )
        is_usable = given.dtype == np.int64 and given.flags.carray
        return given if is_usable else np.array(given, np.int64)


def aligned_rows(count: int, row_bytes: int) -> Bytes:
    """Rows that start on a cache line touch fewer of them, and threads never share one."""
    if count * row_bytes > MAX_BATCH_BYTES:
        raise InputError(
            f"num_envs: {count:,} envs would take {count * row_bytes / 2**30:,.0f} GB; "
            f"the limit is {MAX_BATCH_BYTES // 2**30} GB"
        )
    block = np.zeros(count * row_bytes + CACHE_LINE, np.uint8)
    start = -block.ctypes.data % CACHE_LINE
    return block[start : start + count * row_bytes].reshape(count, row_bytes)


def _whole(name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise InputError(f"{name}: expected a whole number, got {value!r}") from None


def _positive(name: str, value: Any) -> int:
    if (number := _whole(name, value)) < 1:
        raise InputError(f"{name}: must be at least 1, got {number}")
    return number


def _seed(value: Any) -> int:
    if (number := _whole("seed", value)) < 0:
        raise InputError(f"seed: must not be negative, got {number}")
    return number % 2**64
