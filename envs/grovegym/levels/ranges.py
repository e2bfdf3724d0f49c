"""The option `randomize`: rules that each episode draws from a range."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import compiled
from grovegym.engine.loops import Flags
from grovegym.engine.random import CHOOSING_LEVEL, CHOOSING_RULES, side_draw
from grovegym.engine.records import Bytes
from grovegym.engine.world import AnyWorld, shared_offset
from grovegym.errors import InputError
from grovegym.game import Game, patched
from grovegym.rulebook import undotted

SOURCE = "randomize"  # in messages
# Of the rules from which a game works out tables. Packing one takes as long as several episodes.
COMBINATIONS = 256
_LOW, _HIGH, _IS_WHOLE, _COLUMN, _WORD = range(5)  # the columns of Ranges.table

Floats = NDArray[np.float64]


class Range(NamedTuple):
    key: str
    low: float
    high: float
    is_whole: bool

    def typed(self, value: float) -> float:
        return int(value) if self.is_whole else float(value)


class Ranges:
    """A live rule is written straight into an env's memory. The others need a game packed anew."""

    def __init__(self, game: Game[Any], given: Mapping[str, tuple[float, float]]) -> None:
        self.all = [_checked(game, key, *ends) for key, ends in given.items()]
        paths = {path.rpartition(".")[2]: path for path in game.live_rules}
        self.packed = [column for column, each in enumerate(self.all) if each.key not in paths]
        self.combinations = _combinations([self.all[column] for column in self.packed])
        live = [
            (*each[1:], column, shared_offset(game.kernels.world, paths[each.key]) // 8)
            for column, each in enumerate(self.all)
            if each.key in paths
        ]
        self.table = np.array(live, np.float64).reshape(-1, 5)
        if len(self.all) > 1:
            _ = game.spec.with_rules(self.lowest(), SOURCE).game  # the ends must go together too

    def lowest(self) -> dict[str, float]:
        return {each.key: each.typed(each.low) for each in self.all}

    def highest(self) -> dict[str, float]:
        """With these, a game has room for every value."""
        return {each.key: each.typed(each.high) for each in self.all}

    def packed_values(self, combination: int) -> dict[str, float]:
        pairs = zip(self.packed, self.combinations[combination], strict=True)
        return {self.all[column].key: self.all[column].typed(value) for column, value in pairs}

    def combination_of(self, context: Sequence[float]) -> int:
        """Refuses values that no episode here could have drawn."""
        if len(context) == len(self.all):
            matches = (self.combinations == [context[at] for at in self.packed]).all(axis=1)
            fits = all(e.low <= value <= e.high for e, value in zip(self.all, context, strict=True))
            if fits and matches.any():
                return int(matches.argmax())
        raise InputError("this state comes from an env with another `randomize`")

    def with_live_values(self, game: Game[Any], context: Sequence[float]) -> Game[Any]:
        """As an env with this context plays it."""
        if not len(self.table):
            return game
        shared, values = game.shared.copy(), {}
        for column, word in self.table[:, [_COLUMN, _WORD]].astype(int).tolist():
            each = self.all[column]
            values[each.key] = each.typed(context[column])
            shared.view(np.int64 if each.is_whole else np.float64)[word] = values[each.key]
        options, rules = (
            game.spec.with_rules(values, SOURCE).options,
            game.rules.model_copy(update=values),
        )
        return patched(game, shared=shared, options=options, rules=rules)


def _checked(game: Game[Any], key: str, low: float, high: float) -> Range:
    if low > high:
        raise InputError(f"{SOURCE}: {key}: the low end, {low:g}, is above the high end, {high:g}")
    for end in (low, high):
        made = game.spec.with_rules({key: int(end) if end.is_integer() else end}, SOURCE).game
        value = _value_of(made, key)
        if isinstance(value, bool | str):
            raise InputError(f"{SOURCE}: {key}: this rule is not a number")
        if made.action_names != game.action_names or made.feature_count != game.feature_count:
            raise InputError(
                f"{SOURCE}: {key}: at {end:g} it changes the actions or the observation, which "
                "all episodes must share"
            )
    return Range(key, low, high, isinstance(value, int))


def _value_of(game: Game[Any], key: str) -> Any:
    """None for a key that the rules keep under another name."""
    value: Any = game.rules.model_dump(mode="json")
    step: Any = undotted({key: None})
    while step and value is not None:
        ((name, step),) = step.items()
        items = enumerate(value) if isinstance(value, list) else value.items()
        value = {str(place): item for place, item in items}.get(name)
    return value


def _combinations(ranges: Sequence[Range]) -> Floats:
    """A row for each: all of them if they are few, or else a sample that is even on each range."""
    counts = [e.high - e.low + 1 if e.is_whole or e.low == e.high else math.inf for e in ranges]
    if math.prod(counts) <= COMBINATIONS:
        values = (each.low + np.arange(count) for each, count in zip(ranges, counts, strict=True))
        return np.array(list(itertools.product(*values)), np.float64)
    columns = []
    for place, each in enumerate(ranges):
        order = np.random.RandomState(place).permutation(COMBINATIONS)  # the same in any NumPy
        spread = each.low + (order + 0.5) / COMBINATIONS * (each.high - each.low + each.is_whole)
        columns.append(np.floor(spread) if each.is_whole else spread)
    return np.stack(columns, axis=1)


@cache
def pick_loop() -> Callable[..., None]:
    def pick(
        memory: Bytes, slots: NDArray[np.int64], levels: int, combinations: int, out: NDArray[Any]
    ) -> None:
        """For each of these envs, which level and which combination its next episode draws."""
        for place in range(len(slots)):
            draws = AnyWorld(memory[slots[place]], memory[0]).episode.level_draws
            out[place, 0] = int(side_draw(draws, CHOOSING_LEVEL, 0) * levels)
            out[place, 1] = int(side_draw(draws, CHOOSING_LEVEL, 1) * combinations)

    return compiled(pick)


@cache
def live_draw_loop() -> Callable[..., None]:
    def draw_live_rules(
        memory: Bytes,
        chosen: Flags,
        table: Floats,
        contexts: Floats,
        floats: Floats,
        wholes: NDArray[np.int64],
    ) -> None:
        """`floats` and `wholes` are two views of the envs' own shared memory, [env, word]."""
        for slot in range(len(memory)):
            for rule in range(len(table) if chosen[slot] else 0):
                low, high = table[rule, _LOW], table[rule, _HIGH]
                column, word = int(table[rule, _COLUMN]), int(table[rule, _WORD])
                draws = AnyWorld(memory[slot], memory[0]).episode.level_draws
                share = side_draw(draws, CHOOSING_RULES, column)
                if table[rule, _IS_WHOLE]:
                    wholes[slot, word] = int(low + share * (high - low + 1))
                    contexts[slot, column] = wholes[slot, word]
                else:
                    floats[slot, word] = min(low + share * (high - low), high)
                    contexts[slot, column] = floats[slot, word]

    return compiled(draw_live_rules)
