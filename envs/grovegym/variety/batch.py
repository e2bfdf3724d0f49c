"""A batch in which each env may have a level and rules of its own."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.batch import Batch, Seeds, aligned_rows
from grovegym.engine.hardware import CACHE_LINE
from grovegym.engine.loops import Flags
from grovegym.engine.snapshot import Snapshot, check_snapshot
from grovegym.engine.terms import TermsView
from grovegym.errors import InputError
from grovegym.game import Game
from grovegym.level_choice import LevelChoice, level_choice
from grovegym.variety.ranges import live_draw_loop, pick_loop
from grovegym.variety.stages import Stage, variety_of

MAX_LEVEL_BYTES = 8 * 2**30  # of all envs together, each with room for the largest level
UNNAMED = -1  # the level_id of a chosen hand-made level
_BY_CHANCE = (False, False, 0, 0)  # an Order

Indices = int | Iterable[int] | None


# A choice of level that has been checked and packed, with its Order. Thousands are made at once,
# and a named tuple would take as long to make as a level.
Booking = tuple[LevelChoice, Stage, tuple[bool, bool, int, int]]


class Restoration(NamedTuple):
    """A snapshot that has been checked."""

    state: Snapshot
    stage: Stage
    version: Game[Any]
    later: Booking | None


class VariedBatch(Batch[Any]):
    """All envs read one copy of the rules and the level, until one differs. Then each has its own.

    Attributes:
        contexts: [env, rule]: what each episode has drawn for `randomize`.
    """

    game: Game[Any]

    def __init__(
        self, game: Game[Any], size: int, max_steps: int | None = None, threads: int = 1
    ) -> None:
        self.variety = variety = variety_of(game)
        first = variety.listed[0]
        super().__init__(first.game, size, max_steps, threads)
        TermsView(self.terms, self.terms).terms.sticky = variety.options.sticky
        self.contexts = np.tile([each.high for each in variety.ranges.all], (self.size, 1))
        self._stages, self._versions = [first] * self.size, [first.game] * self.size
        self._later: list[Booking | None] = [None] * self.size
        self._once: dict[int, Booking | None] = {}  # during a reset
        self._last_begun: tuple[Seeds, dict[int, Booking | None]] = None, {}
        self._exact: dict[int, tuple[Game[Any], bytes, Game[Any]]] = {}
        self._has_live_rules = len(variety.ranges.table) > 0
        self._has_choices = bool(variety.levels or variety.ranges.packed)
        self.can_refuse = len(self.game.refusals) > 1
        self._refusal_texts = np.array(self.game.refusals, object)
        self._refusals_differ = False  # in their words, between envs
        self._make_room(stage.game for stage in variety.listed)

    def game_of(self, slot: int) -> Game[Any]:
        version = self._versions[slot]
        if not self._has_live_rules:
            return version
        key = version, self.contexts[slot].tobytes()
        if slot not in self._exact or self._exact[slot][:2] != key:
            exact = self.variety.ranges.with_live_values(version, self.contexts[slot].tolist())
            self._exact[slot] = *key, exact
        return self._exact[slot][2]

    def refusal(self, slot: int, number: int) -> str:
        """In the words of that env's rules, whose prices may differ."""
        return self._versions[slot].refusals[number]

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

    def set_levels(self, choices: Any, indices: Indices = None) -> None:
        slots = self.slots(indices)
        for slot, booking in zip(slots, self._book(choices, len(slots)), strict=True):
            self._later[slot] = booking
        self._has_choices = True

    def begin(self, seeds: Seeds, chosen: Flags, options: Any = None) -> None:
        """Seeds and resets the chosen envs. `options` are those of `reset`, or a list of them."""
        once = self._asked_for(chosen, options) if options else {}
        self.seed(seeds, chosen)
        if seeds is not None:
            self._last_begun = seeds, once
        self.reset_to(chosen, once)

    def reset_to(self, chosen: Flags, once: dict[int, Booking | None]) -> None:
        """As `reset`, with a level for this one episode of some envs."""
        self._once, self._has_choices = once, self._has_choices or bool(once)
        try:
            self.reset(chosen)
        finally:
            self._once = {}

    def booking_for(self, seed: int) -> Booking | None:
        """The level of the env that was last reset with this seed, or else of the first env."""
        seeds, once = self._last_begun
        given = list(cast(Any, seeds)) if np.ndim(cast(Any, seeds)) else None
        if given is None and seeds is not None:
            given = [cast(int, seeds) + slot for slot in range(self.size)]
        if not given or seed not in given:
            return self._later[0]
        return once.get(slot := given.index(seed), self._later[slot])

    def get_level(self, slot: int) -> Any:
        self.require_started()
        return self.game_of(slot).level_of(self.row(slot))

    def get_state(self, slot: int) -> Snapshot:
        state, source, later = super().get_state(slot), self._stages[slot].source, self._later[slot]
        if not (source or later or self.contexts.size):
            return state
        context = tuple(self.contexts[slot].tolist())
        return replace(state, level=source, later_level=later and later[0], context=context)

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
        checked = [self._checked(*each) for each in zip(slots, states, strict=True)]
        self._make_room({each.version for each in checked})
        for slot, (state, stage, version, later) in zip(slots, checked, strict=True):
            self._stages[slot], self._later[slot] = stage, later
            self._load(slot, version)
            if state.context and self.contexts.size:
                self.contexts[slot] = state.context
                self._write(slot, self.game_of(slot))
            self._restore(slot, state)
            self._has_choices |= bool(
                state.level or later or any(self.episodes["order"][slot].item())
            )

    def _checked(self, slot: int, state: Snapshot) -> Restoration:
        stage, version, variety = self._stages[slot], self._versions[slot], self.variety
        if not isinstance(state, Snapshot) or state.fingerprint == self.game_of(slot).fingerprint:
            check_snapshot(self.game_of(slot), state)
            state = replace(state, context=()) if state.context else state
        else:
            if isinstance(state.level, LevelChoice):
                stage = variety.stage_of(state.level)
            else:
                stage = variety.listed[min(state.level or 0, len(variety.listed) - 1)]
            version = variety.version(stage, variety.ranges.combination_of(state.context))
            check_snapshot(variety.ranges.with_live_values(version, state.context), state)
        later = state.later_level
        return Restoration(state, stage, version, self._booking(later, {}) if later else None)

    def _asked_for(self, chosen: Flags, options: Any) -> dict[int, Booking | None]:
        for each in options if isinstance(options, list) else [options]:
            for key in each.keys() - {"level"}:  # an autoreset would drop it after one episode
                raise InputError(
                    f'reset() has no option {key!r}, only "level"; give others to gym.make'
                )
        if isinstance(options, list):
            levels = {slot: each["level"] for slot, each in enumerate(options) if each}
            return dict(zip(levels, self._book(list(levels.values()), len(levels)), strict=True))
        bookings = self._book(options["level"], self.size)
        return {slot: bookings[slot] for slot in chosen.nonzero()[0].tolist()}

    def _book(self, choices: Any, count: int) -> list[Booking | None]:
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
        bookings: list[Booking | None] = []
        stages: dict[Any, Stage] = {}
        try:
            for given in listed:
                bookings.append(
                    None if given is None else self._booking(level_choice(given), stages)
                )
        except InputError as error:
            raise InputError(f"choice {len(bookings)}: " * (len(listed) > 1) + str(error)) from None
        self._make_room(stage.game for stage in stages.values())
        return bookings * copies

    def _booking(self, choice: LevelChoice, stages: dict[Any, Stage]) -> Booking:
        """`stages` has those met so far in this call."""
        choice = self.game.recognised(choice) if choice.rows else choice
        number, difficulty, rows, _, file, _, _ = choice
        if (stage := stages.get(level := choice[1:])) is None:
            stage = stages[level] = self.variety.stage_of(choice)
        if rows is None and file is None:
            return choice, stage, (number is not None, False, difficulty or 0, number or 0)
        if file is not None and isinstance(stage.source, LevelChoice):
            choice = stage.source  # which has a copy of the file's level
        return choice, stage, (True, True, 0, UNNAMED if number is None else number)

    def _prepare(self, chosen: Flags, actions: NDArray[Any] | None = None) -> None:
        if not (self._has_choices or self._has_live_rules):
            return
        if actions is not None:  # a step that is refused must leave every env its level
            self._refuse_bad_actions(actions)
        if self._has_choices:
            self._deal_levels(chosen.nonzero()[0])
        if self._has_live_rules:
            blocks = self.shared.reshape(self.size, -1)
            words = blocks.view(np.float64), blocks.view(np.int64)
            live_draw_loop()(self.memory, chosen, self.variety.ranges.table, self.contexts, *words)

    def _deal_levels(self, slots: NDArray[np.int64]) -> None:
        variety, ranges = self.variety, self.variety.ranges
        picks = np.zeros((len(slots), 2), np.int64)
        if variety.levels or ranges.packed:
            pick_loop()(self.memory, slots, len(variety.listed), len(ranges.combinations), picks)
        orders, changes = [], []
        for slot, (place, combination) in zip(slots.tolist(), picks.tolist(), strict=True):
            if booking := self._once.get(slot, self._later[slot]):
                _, stage, order = booking
            else:
                stage = variety.listed[place]
                order = (True, True, 0, place) if variety.levels else _BY_CHANCE
            orders.append(order)
            if (version := variety.version(stage, combination)) is not self._versions[slot]:
                changes.append((slot, stage, version))
        self._make_room({version for _, _, version in changes})
        for slot, stage, version in changes:
            self._stages[slot] = stage
            self._load(slot, version)
        self.episodes["order"][slots] = orders
        if ranges.packed:
            self.contexts[slots[:, None], ranges.packed] = ranges.combinations[picks[:, 1]]

    def _load(self, slot: int, version: Game[Any]) -> None:
        if version is not self._versions[slot]:
            self._versions[slot] = version
            self._write(slot, version)

    def _write(self, slot: int, game: Game[Any]) -> None:
        self.shared[slot * self.stride :][: len(game.shared)] = game.shared

    def _make_room(self, games: Iterable[Game[Any]]) -> None:
        """For each env to play any of these."""
        for game in games:
            if game is self.game and not self._has_live_rules:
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


def _widened(rows: NDArray[np.uint8], least: int) -> NDArray[np.uint8]:
    """With some to spare, so that levels which keep growing seldom move the whole batch.

    An odd number of cache lines spreads the rows over the whole cache.
    """
    lines = -(-max(least, rows.shape[1] * 5 // 4) // CACHE_LINE) | 1
    wide = aligned_rows(len(rows), lines * CACHE_LINE)
    wide[:, : rows.shape[1]] = rows
    return wide
