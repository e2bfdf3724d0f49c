"""A grid over any rules."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from grovegym.errors import InputError
from grovegym.rulebook import as_toml, refuse_idle
from grovegym_agents.balance.kit import Kit, kit_for
from grovegym_agents.balance.result import (
    Chart,
    Finding,
    HeatMap,
    Lines,
    Result,
    Series,
    listed,
    percent,
)
from grovegym_agents.balance.running.workers import LOCAL, Lab
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.tally import Match, Tally, tally_table
from grovegym_agents.balance.trials import load_players, play

MOST_POINTS = 20_000
DEFAULT_STEPS = 7
MOST_WHOLE_STEPS = 12  # a range of whole numbers up to this long takes each of them
MOST_NAMED = 24  # points in a sentence
SOURCE = "sweep"


def spaced(kit: Kit, key: str, low: float, high: float, count: int | None = None) -> list[float]:
    """Evenly spaced values of a lever."""
    if count is None:
        is_whole = low % 1 == high % 1 == 0 and 2 <= abs(high - low) <= MOST_WHOLE_STEPS
        count = round(abs(high - low)) + 1 if is_whole else DEFAULT_STEPS
    if not 2 <= count <= MOST_POINTS:
        raise InputError(f"{key}: a range has from 2 to {MOST_POINTS:,} values, not {count}")
    return list(dict.fromkeys(kit.fitted(key, x) for x in np.linspace(low, high, count).tolist()))


def sweep(
    setup: Setup,
    grid: Mapping[str, Sequence[Any]],
    players: Sequence[str] = (),
    episodes: int = 100,
    seed: int = 0,
    lab: Lab = LOCAL,
) -> Result:
    """Plays every combination of some rules' values, each on the same seeds.

    Args:
        setup: The game, from `Setup.of`.
        grid: For each rule, by its dotted key, the values to try.
        players: Agents' names or files. Default: the game's bots, from novice to expert.
        episodes: For each bot and combination.
        seed: Of the first episode.
        lab: From `open_lab`.
    """
    kit = kit_for(setup)
    grid = {
        key: np.asarray(v).tolist() if isinstance(v, np.ndarray) else v for key, v in grid.items()
    }
    size = math.prod(map(len, grid.values()))
    if not grid or not 1 <= size <= MOST_POINTS:
        raise InputError(f"a sweep has 1 to {MOST_POINTS:,} points, not {size * bool(grid):,}")
    for key, values in grid.items():
        for value in {0: values[0], len(values) - 1: values[-1]}.values():
            firsts = {other: grid[other][0] for other in grid}
            kit.moved(firsts | {key: value}, SOURCE).make_env()
    bots = load_players(setup, players or kit.skills)
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    setups = [kit.moved(point, SOURCE) for point in points]
    refuse_idle(SOURCE, grid, (each.make_env().game for each in setups))
    tallies = play(lab, [Match(s, b, episodes, seed) for s in setups for b in bots], "Sweeping")

    where = [point for point in points for _ in bots]
    columns = {key: [_shown(point[key]) for point in where] for key in grid}
    cube = np.empty(len(tallies), object)
    cube[:] = tallies
    cube = cube.reshape(*map(len, grid.values()), len(bots))
    return Result(
        f"{kit.game.title}: a sweep of {', '.join(grid)}",
        "Every point plays the same seeds. The other columns are means.",
        findings=list(_findings(grid, cube)),
        rows=[point | tally.row() for point, tally in zip(where, tallies, strict=True)],
        tables=[tally_table("", tallies, dict(columns))],
        charts=list(_charts(grid, cube)),
        details={"game": setup.name, "seed": seed, "grid": dict(grid)},
    )


def _findings(grid: Mapping[str, Sequence[Any]], cube: Any) -> Iterator[Finding]:
    """`cube` holds the tallies, with an axis for each key and a last one for the bots."""
    for bot in range(cube.shape[-1]):
        tallies = cube[..., bot]
        rates = _rates(tallies)
        ends = [np.unravel_index(index, rates.shape) for index in (rates.argmax(), rates.argmin())]
        best, worst = (tallies[end] for end in ends)
        if best.rate == worst.rate:
            yield Finding("note", f"The {best.name} bot {best.outcome()} at every point.")
            continue
        yield Finding("note", _summary(grid, tallies), worst.replay(False))
        for axis, (key, values) in enumerate(grid.items()):
            lines = np.moveaxis(tallies, axis, -1).reshape(-1, len(values))
            if turn := next(filter(None, (_reversal(line, values) for line in lines)), None):
                yield Finding(
                    "problem",
                    f"Wins go both up and down as {key} rises: the {best.name} bot wins {turn}. "
                    "Play each value that you consider, since its neighbours say little about it.",
                )


def _summary(grid: Mapping[str, Sequence[Any]], tallies: Any) -> str:
    """Every point is in it: by name, or in a large sweep by the count of those like it."""
    several = len(grid) > 1
    points = [
        ", ".join(
            f"{key} = {_shown(value)}" if several else _shown(value)
            for key, value in zip(grid, at, strict=True)
        )
        for at in product(*grid.values())
    ]
    flat, alike = list(tallies.flat), defaultdict(list)
    is_small = len(points) <= MOST_NAMED
    for point, tally in sorted(zip(points, flat, strict=True), key=lambda pair: -pair[1].rate):
        low = min(int(tally.rate * 4), 3) * 25
        outcome = f"wins {percent(tally.rate)}" if is_small else f"wins {low}–{low + 25}%"
        alike[tally.rate_text() if tally.is_exact else outcome].append(point)
    parts = []
    for outcome, named in alike.items():
        where = f"{len(named):,} points, such as {named[0]}"
        if len(named) <= MOST_NAMED // (1 if is_small or not several else 8):
            where = listed([f"({point})" if several else point for point in named])
        parts.append(f"{outcome} at {where}")
    opening = "The" if several else f"By {next(iter(grid))}, the"
    return f"{opening} {flat[0].name} bot {'; '.join(parts)}."


def _reversal(line: Sequence[Tally], values: Sequence[Any]) -> str | None:
    """A point whose interval lies wholly above, or wholly below, one on each side of it."""
    if not all(isinstance(value, int | float) for value in values):
        return None
    order = np.argsort(values)
    lows, highs = np.array([line[index].interval for index in order]).T
    for floors, ceilings in ((lows, highs), (-highs, -lows)):
        for middle in range(1, len(order) - 1):
            clear = np.flatnonzero(floors > ceilings[middle])
            before, after = clear[clear < middle], clear[clear > middle]
            if len(before) and len(after):
                trio = order[[before[-1], middle, after[0]]]
                return ", ".join(f"{percent(line[n].rate)} at {values[n]:g}" for n in trio)
    return None


def _charts(grid: Mapping[str, Sequence[Any]], cube: Any) -> Iterator[Chart]:
    keys, bots = list(grid), range(cube.shape[-1])
    rates = _rates(cube)
    names = [tally.name for tally in cube.reshape(-1, len(bots))[0]]
    if len(keys) == 1:
        x = grid[keys[0]]
        series = [Series(names[b], rates[:, b], [t.interval for t in cube[:, b]]) for b in bots]
        yield Lines("Bots' win rates", keys[0], x, series, is_share=True)
        for figure in list(cube.flat[0].sums)[:-2]:  # the game's own, without score and seconds
            means = [Series(names[b], [t.mean(figure) for t in cube[:, b]]) for b in bots]
            yield Lines(f"Mean {figure.replace('_', ' ')}", keys[0], x, means)
        return
    rest = ", averaged over the other keys" if len(keys) > 2 else ""
    for bot in bots:
        plane = rates[..., bot].mean(axis=tuple(range(2, len(keys))))
        title = f"The {names[bot]} bot's win rate{rest}"
        yield HeatMap(title, keys[0], grid[keys[0]], keys[1], grid[keys[1]], plane.T, is_share=True)
    for axis, key in enumerate(keys):
        line = rates.mean(axis=tuple(other for other in range(len(keys)) if other != axis))
        series = [Series(names[bot], line[:, bot]) for bot in bots]
        yield Lines("Bots' win rates, averaged over the other keys", key, grid[key], series, True)


def _rates(tallies: Any) -> Any:
    return np.vectorize(lambda tally: tally.rate, otypes=[float])(tallies)


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return value if isinstance(value, str) else as_toml(value)
