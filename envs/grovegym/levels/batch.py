"""A batch in which each env may have a level and rules of its own.

`randomize` draws two kinds of rule. A live rule is written straight into the env's copy of
`shared`, the game's read-only data. A packed rule needs a `Game` built anew, called a version.
An env's context is all the values that its episode drew. A slot is an env's index.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grovegym.engine.batch import Batch, Seeds, aligned_rows
from grovegym.engine.hardware import CACHE_LINE
from grovegym.engine.loops import Flags
from grovegym.engine.snapshot import Snapshot, check_snapshot
from grovegym.engine.starts import Starts
from grovegym.engine.step_config import StepConfigView
from grovegym.errors import InputError, naming
from grovegym.game import Game
from grovegym.levels.ranges import live_draw_loop, pick_loop
from grovegym.levels.variety import Stage, Variety
from grovegym.spec.level_choice import LevelChoice, level_choice

MAX_LEVEL_BYTES = 8 * 2**30  # of all envs together, each with room for the largest level
UNNAMED = -1  # the level_id of a chosen hand-made level

Indices = int | Iterable[int] | None


@dataclass(slots=True)
class LevelAssignment:
    """A choice of level that has been checked, and the stage that plays it."""

    choice: LevelChoice
    stage: Stage


Assignments = dict[int, LevelAssignment | None]  # by env; None leaves the level to chance


@dataclass(slots=True)
class _Env:
    """What Python keeps of one env, beside its memory."""

    stage: Stage
    version: Game[Any]  # the stage's game, under this episode's packed rules
    next_level: LevelAssignment | None = None  # from `set_levels`
    # The version with the drawn live rules too. It is made only when it is asked for.
    exact: Game[Any] | None = None
    exact_for: tuple[Game[Any], bytes] | None = None  # the cache key of `exact`


class _StartGame(NamedTuple):
    """What an env takes from a snapshot that it starts in, beside the memory."""

    stage: Stage
    version: Game[Any]
    exact: Game[Any]
    context: tuple[float, ...]


class _SeededReset(NamedTuple):
    seeds: Sequence[Any]  # by env
    levels: Assignments  # from its `options`


class VariedBatch(Batch[Any]):
    """All envs read one copy of the rules and the level, until one differs. Then each has its own.

    Attributes:
        contexts: [env, rule]: what each episode has drawn for `randomize`.
        can_refuse: Whether the game ever refuses an action.
    """

    game: Game[Any]

    def __init__(
        self, variety: Variety, size: int, max_steps: int | None = None, threads: int = 1
    ) -> None:
        first = variety.listed[0]
        super().__init__(first.game, size, max_steps, threads)
        self.variety, self.spec = variety, variety.spec
        StepConfigView(
            self.step_config, self.step_config
        ).step_config.sticky = self.spec.options.sticky
        self.contexts = np.tile([each.high for each in variety.ranges.all], (self.size, 1))
        self.can_refuse = len(self.game.refusals) > 1
        self._envs = [_Env(first, first.game) for _ in range(self.size)]
        self._last_seeded = _SeededReset((), {})
        self._start_games: list[_StartGame] = []  # for each of `starts`
        self._refusal_texts = np.array(self.game.refusals, object)
        # While these are false, a reset or a step runs no Python for each env.
        self._draws_live_rules = len(variety.ranges.table) > 0
        self._assigns_levels = bool(self.spec.level_names or variety.ranges.packed)
        self._refusals_differ = False
        self._make_room(stage.game for stage in variety.listed)

    def game_of(self, slot: int) -> Game[Any]:
        env = self._envs[slot]
        if not self._draws_live_rules:
            return env.version
        context = self.contexts[slot]
        if env.exact is None or env.exact_for != (env.version, context.tobytes()):
            env.exact = self.variety.ranges.with_live_values(env.version, context.tolist())
            env.exact_for = env.version, context.tobytes()
        return env.exact

    def refusal(self, slot: int, number: int) -> str:
        """In the words of that env's rules, whose prices may differ."""
        return self._envs[slot].version.refusals[number]

    def refusal_texts(self, numbers: NDArray[np.int64]) -> NDArray[np.object_]:
        """For each env, why its action was refused, or "" if it was not."""
        texts = self._refusal_texts.take(numbers)
        for slot in numbers.nonzero()[0].tolist() if self._refusals_differ else ():
            texts[slot] = self.refusal(slot, numbers[slot])
        return texts

    def slots(self, indices: Indices) -> list[int]:
        if indices is None:
            return list(range(self.size))
        given = np.array(list(indices) if isinstance(indices, Iterable) else [indices])
        if given.dtype == np.bool_ and given.shape == (self.size,):
            given = np.flatnonzero(given)
        if given.size and (given.dtype.kind not in "iu" or given.ndim > 1):
            raise InputError(f"indices: expected whole numbers, got {indices!r:.60}")
        for index in given[(given < 0) | (given >= self.size)]:
            raise InputError(f"indices: the envs run from 0 to {self.size - 1}, got {index}")
        return list(given.tolist())

    # Choosing levels

    def set_levels(self, choices: Any, indices: Indices = None) -> None:
        slots = self.slots(indices)
        for slot, assignment in zip(slots, self._assignments(choices, len(slots)), strict=True):
            self._envs[slot].next_level = assignment
        self._assigns_levels = True

    def get_level(self, slot: int) -> Any:
        self.require_started()
        return self.game_of(slot).level_of(self.row(slot))

    def begin(self, seeds: Seeds, chosen: Flags, options: Any = None) -> None:
        """Seeds and resets the chosen envs. `options` are those of `reset`, or a list of them."""
        levels = self._levels_in_options(chosen, options) if options else {}
        self.seed(seeds, chosen)
        if isinstance(seeds, Sequence) or np.ndim(cast(Any, seeds)):
            self._last_seeded = _SeededReset(list(cast(Any, seeds)), levels)
        elif seeds is not None:
            self._last_seeded = _SeededReset(range(seeds, int(seeds) + self.size), levels)
        self.reset_on_levels(chosen, levels)

    def reset_on_levels(self, chosen: Flags, levels: Assignments) -> None:
        """As `reset`, with a level for this one episode of some envs."""
        self._require_started_or_all(chosen)
        if self.starts:  # a level that is asked for by name begins at its true start
            given = np.isin(np.arange(self.size), [slot for slot in levels if levels[slot]])
            self._draw_starts(self.starts, chosen & ~given, self.metrics())
            chosen = chosen & given
        self._assigns_levels |= bool(levels)
        self._assign_games(chosen, levels)
        self._reset_prepared(chosen)

    def level_for_seed(self, seed: int) -> LevelAssignment | None:
        """The level chosen for the env that was last reset with this seed, or else for env 0."""
        seeds, levels = self._last_seeded
        if seed not in seeds:
            return self._envs[0].next_level
        slot = seeds.index(seed)
        return levels.get(slot, self._envs[slot].next_level)

    def _levels_in_options(self, chosen: Flags, options: Any) -> Assignments:
        for each in options if isinstance(options, list) else [options]:
            for key in (each or {}).keys() - {
                "level"
            }:  # an autoreset would drop it after one episode
                raise InputError(
                    f'reset() has no option {key!r}, only "level"; give others to gym.make'
                )
        if isinstance(options, list):
            levels = {slot: each["level"] for slot, each in enumerate(options) if each}
            assignments = self._assignments(list(levels.values()), len(levels))
            return dict(zip(levels, assignments, strict=True))
        assignments = self._assignments(options["level"], self.size)
        return {slot: assignments[slot] for slot in chosen.nonzero()[0].tolist()}

    def _assignments(self, choices: Any, count: int) -> list[LevelAssignment | None]:
        """From one choice for all, or a list with one for each. It changes no env."""
        is_one = type(choices) is dict or isinstance(choices, Mapping | str)
        if is_one or not isinstance(choices, Iterable):
            listed, copies = [choices], count
        elif len(listed := list(choices)) == count:
            copies = 1
        else:
            raise InputError(
                f"level: expected {count} choices, one for each env, got {len(listed)}"
            )
        assignments: list[LevelAssignment | None] = []
        stages: dict[Any, Stage] = {}
        try:
            for given in listed:
                assignments.append(
                    None if given is None else self._assignment(level_choice(given), stages)
                )
        except InputError as error:
            if len(listed) == 1:
                raise
            raise InputError(f"choice {len(assignments)}: {error}") from None
        self._make_room(stage.game for stage in stages.values())
        return assignments * copies

    def _assignment(self, choice: LevelChoice, stages: dict[Any, Stage]) -> LevelAssignment:
        """`stages` has those met so far in this call, so that a file is read only once."""
        choice = self.game.recognised(choice) if choice.rows else choice
        without_id = choice[1:]
        if (stage := stages.get(without_id)) is None:
            stage = stages[without_id] = self.variety.stage_of(choice)
        if choice.file is not None and isinstance(stage.source, LevelChoice):
            choice = stage.source  # which has a copy of the file's level
        return LevelAssignment(choice, stage)

    # Snapshots

    def get_state(self, slot: int) -> Snapshot:
        state, env = super().get_state(slot), self._envs[slot]
        if not (env.stage.source or env.next_level or self.contexts.size):
            return state
        later, context = env.next_level and env.next_level.choice, self.contexts[slot].tolist()
        return replace(state, level=env.stage.source, later_level=later, context=tuple(context))

    def set_state(self, slot: int, state: Snapshot) -> None:
        self.set_states([state], [slot])

    def set_states(self, states: Sequence[Snapshot] | Snapshot, indices: Indices = None) -> None:
        """If one does not fit, no env changes."""
        slots = self.slots(indices)
        if isinstance(states, Snapshot) and np.isscalar(indices):
            states = [states]
        if isinstance(states, Snapshot) or len(states) != len(slots):
            given = "one, not in a list" if isinstance(states, Snapshot) else len(states)
            raise InputError(f"expected {len(slots)} states, got {given}")
        restored = [self._env_of_snapshot(*each) for each in zip(slots, states, strict=True)]
        self._make_room({env.version for env in restored})
        for slot, state, env in zip(slots, states, restored, strict=True):
            is_same_game = state.fingerprint == self.game_of(slot).fingerprint
            self._envs[slot] = env
            if not is_same_game:
                self.contexts[slot] = state.context
                self._copy_shared(slot, self.game_of(slot))
            self._restore(slot, state)
            has_request = any(self.episodes["request"][slot].item())
            self._assigns_levels |= bool(state.level or env.next_level or has_request)

    def copy_of(self, part: slice) -> "VariedBatch":
        """A batch of its own with these envs, as they stand."""
        twin = VariedBatch(self.variety, part.stop - part.start, self.max_steps)
        twin.set_states([self.get_state(slot) for slot in range(part.start, part.stop)])
        twin._make_room({each.version for each in self._start_games})
        twin.starts, twin._start_games = self.starts, self._start_games
        return twin

    def set_starts(
        self, snapshots: Iterable[Snapshot] | None, weights: ArrayLike | None = None
    ) -> None:
        """If one does not fit, nothing changes."""
        if snapshots is None:
            if weights is not None:
                raise InputError("weights: they need snapshots to weigh")
            self.starts, self._start_games = None, []
            return
        listed = list(snapshots) if isinstance(snapshots, Iterable) else [snapshots]
        if not listed:
            raise InputError("set_starts needs at least one snapshot, or None to stop using them")
        known: dict[Any, _StartGame] = {}  # many snapshots come from one episode
        games = []
        for index, state in enumerate(listed):
            with naming(f"snapshot {index}"):
                if not isinstance(state, Snapshot):
                    raise InputError(f"expected a result of get_state, not {type(state).__name__}")
                if (key := (state.fingerprint, state.level, state.context)) not in known:
                    env = self._env_of_snapshot(0, state)
                    exact = self.variety.ranges.with_live_values(env.version, state.context)
                    known[key] = _StartGame(env.stage, env.version, exact, state.context)
                check_snapshot(known[key].exact, state)
            games.append(known[key])
        starts = Starts(listed, weights)
        self._make_room({each.version for each in known.values()})
        self.starts, self._start_games = starts, games
        # So that the resets after `set_starts(None)` ask for levels of their own again.
        self._assigns_levels |= any(state.level for state in listed) or any(
            starts.episodes["request"][name].any() for name in ("has_id", "difficulty")
        )

    def _draw_starts(self, starts: Starts, chosen: Flags, metrics: NDArray[np.int64]) -> None:
        super()._draw_starts(starts, chosen, metrics)
        for slot in chosen.nonzero()[0].tolist() if self.stride else ():  # or all share one game
            env, start = self._envs[slot], self._start_games[self.drawn_starts[slot]]
            if env.version is not start.version or self._draws_live_rules:
                env.stage, env.version = start.stage, start.version
                self._copy_shared(slot, start.exact)
                if start.context:
                    self.contexts[slot] = start.context

    def _env_of_snapshot(self, slot: int, state: Snapshot) -> _Env:
        """Refuses a snapshot that does not fit."""
        variety, ranges = self.variety, self.variety.ranges
        if not isinstance(state, Snapshot) or state.fingerprint == self.game_of(slot).fingerprint:
            check_snapshot(self.game_of(slot), state)
            env = replace(self._envs[slot])
        else:
            if isinstance(state.level, LevelChoice):
                stage = variety.stage_of(state.level)
            else:
                stage = variety.listed[min(state.level or 0, len(variety.listed) - 1)]
            env = _Env(stage, variety.version(stage, ranges.combination_of(state.context)))
            check_snapshot(ranges.with_live_values(env.version, state.context), state)
        env.next_level = state.later_level and self._assignment(state.later_level, {})
        return env

    # Giving each env its game, before it is reset

    def _prepare(self, chosen: Flags, actions: NDArray[Any] | None = None) -> None:
        if self._assigns_levels or self._draws_live_rules:
            if actions is not None:  # an invalid action must raise before any env changes level
                self._refuse_bad_actions(actions)
            self._assign_games(chosen, {})

    def _assign_games(self, chosen: Flags, levels: Assignments) -> None:
        if self._assigns_levels:
            self._assign_levels(chosen.nonzero()[0], levels)
        if self._draws_live_rules:
            blocks = self.shared.reshape(self.size, -1)
            words = blocks.view(np.float64), blocks.view(np.int64)
            live_draw_loop()(self.memory, chosen, self.variety.ranges.table, self.contexts, *words)

    def _assign_levels(self, slots: NDArray[np.int64], levels: Assignments) -> None:
        variety, ranges, has_list = self.variety, self.variety.ranges, bool(self.spec.level_names)
        picks = np.zeros((len(slots), 2), np.int64)
        if has_list or ranges.packed:
            pick_loop()(self.memory, slots, len(variety.listed), len(ranges.combinations), picks)
        requests, changes = [], []
        for slot, (place, combination) in zip(slots.tolist(), picks.tolist(), strict=True):
            env = self._envs[slot]
            if assignment := levels.get(slot, env.next_level):
                stage = assignment.stage
                requests.append(_request_of(assignment.choice))
            else:
                stage = variety.listed[place]
                requests.append(_request(label=place) if has_list else _request())
            if (version := variety.version(stage, combination)) is not env.version:
                changes.append((slot, _Env(stage, version, env.next_level)))
        self._make_room({env.version for _, env in changes})
        for slot, env in changes:
            self._envs[slot] = env
            self._copy_shared(slot, env.version)
        self.episodes["request"][slots] = requests
        if ranges.packed:
            self.contexts[slots[:, None], ranges.packed] = ranges.combinations[picks[:, 1]]

    def _copy_shared(self, slot: int, game: Game[Any]) -> None:
        self.shared[slot * self.stride :][: len(game.shared)] = game.shared

    def _make_room(self, games: Iterable[Game[Any]]) -> None:
        """Grows the buffers, so that every env can play any of these games."""
        for game in games:
            if game is self.game and not self._draws_live_rules:
                continue
            self._refusals_differ |= game.refusals != self.game.refusals
            if game.state_bytes > self.memory.shape[1]:
                self.memory = _widened(self.memory, game.state_bytes)
            if len(game.shared) > self.stride:
                needed = max(len(game.shared), len(self.game.shared))
                if self.size * needed > MAX_LEVEL_BYTES:
                    raise InputError(
                        f"level: {self.size:,} envs with room for {needed / 2**20:,.1f} MB each "
                        f"would pass the limit of {MAX_LEVEL_BYTES // 2**30} GB; use fewer envs"
                    )
                blocks = self.shared.reshape(self.size if self.stride else 1, -1)
                blocks = _widened(np.broadcast_to(blocks, (self.size, blocks.shape[1])), needed)
                self.shared, self.stride = blocks.reshape(-1), blocks.shape[1]


def _request_of(choice: LevelChoice) -> tuple[bool, bool, int, int]:
    if choice.is_generated:
        return _request(choice.id, choice.difficulty)
    return _request(label=UNNAMED if choice.id is None else choice.id)


def _request(
    level_id: int | None = None, difficulty: int | None = None, label: int | None = None
) -> tuple[bool, bool, int, int]:
    """An episode's LevelRequest, as a tuple for NumPy. A `label` is only reported as level_id."""
    if label is not None:
        return True, True, 0, label
    return level_id is not None, False, difficulty or 0, level_id or 0


def _widened(rows: NDArray[np.uint8], least: int) -> NDArray[np.uint8]:
    """A copy with rows of at least `least` bytes, and spare room so that regrowing is rare.

    An odd number of cache lines spreads the rows over the whole cache.
    """
    lines = -(-max(least, rows.shape[1] * 5 // 4) // CACHE_LINE) | 1
    wide = aligned_rows(len(rows), lines * CACHE_LINE)
    wide[:, : rows.shape[1]] = rows
    return wide
