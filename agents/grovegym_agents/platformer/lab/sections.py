"""The platformers' own parts of the report."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from grovegym.platformer.terrain import TILE
from grovegym.render import level_picture
from grovegym_agents.balance.kit import Kit
from grovegym_agents.balance.result import (
    Chart,
    Finding,
    Lines,
    Overlay,
    Result,
    Series,
    Spot,
    Table,
    Tone,
    counted,
    listed,
    percent,
)
from grovegym_agents.balance.solving import solve_levels
from grovegym_agents.balance.tally import Match, Tally
from grovegym_agents.balance.trials import play
from grovegym_agents.balance.workers import Lab
from grovegym_agents.platformer.bots.graded import PLACES_IN_A_COLUMN

MOST_DIFFICULTIES = 10  # on the curve
TICKS = 5_000_000  # for the solver, on each generated level
CLIFF = 0.3  # a fall in the win rate from one difficulty to the next
HOT_SPOT = 3  # columns wide
LABELLED = 0.1  # mishaps a game, from which a spot on a map shows its number


def every_section(kit: Kit, lab: Lab, tallies: Sequence[Tally]) -> Iterator[Result]:
    graded, like = [tally for tally in tallies if tally.name not in kit.styles], tallies[0].match
    if not (kit.game.level or kit.has_one_level):
        yield _curve(kit, lab, graded)
    episodes = like.episodes if kit.game.level else math.ceil(like.episodes / 2)
    yield death_map(kit, lab, [tally.match._replace(episodes=episodes) for tally in graded])
    yield _solvability(kit, lab, like)


def _curve(kit: Kit, lab: Lab, players: Sequence[Tally]) -> Result:
    like, (lowest, highest) = players[0].match, kit.game.difficulty
    if kit.setup.given.get("difficulty") is None or lowest == highest:
        lowest, highest = 1, max(highest, MOST_DIFFICULTIES)
    levels = sorted(
        set(np.linspace(lowest, highest, MOST_DIFFICULTIES).round().astype(int).tolist())
    )
    setups = [kit.setup.with_options(difficulty=level) for level in levels]
    episodes = math.ceil(like.episodes * 3 / 10)
    matches = [
        tally.match._replace(setup=setup, episodes=episodes)
        for tally in players
        for setup in setups
    ]
    played = play(lab, matches, "Playing each difficulty")
    curves = [played[first : first + len(levels)] for first in range(0, len(played), len(levels))]
    wins = [Series(c[0].name, [t.rate for t in c], [t.interval for t in c]) for c in curves]
    hurts = [Series(c[0].name, [t.traces["hurt"].total() / t.episodes for t in c]) for c in curves]
    cells = [
        [str(level), *(curve[index].rate_text() for curve in curves)]
        for index, level in enumerate(levels)
    ]
    replays = [
        [
            (f"{c[index].name}, {label}", command)
            for c in curves
            for label, command in c[index].replays()
        ]
        for index in range(len(levels))
    ]
    return Result(
        "Difficulty by level",
        f"Each bot plays {episodes} generated levels at each difficulty. Bands are 95% intervals.",
        list(_curve_findings(levels, curves[: len(kit.skills)])),
        [
            {"difficulty": level} | tally.row()
            for curve in curves
            for level, tally in zip(levels, curve, strict=True)
        ],
        [Table("", ["Difficulty", *(curve[0].name for curve in curves)], cells, replays)],
        [
            Lines("Bots' win rates", "difficulty", levels, wins, is_share=True),
            Lines("Lives lost a game", "difficulty", levels, hurts),
        ],
    )


def _curve_findings(levels: Sequence[int], curves: Sequence[Sequence[Tally]]) -> Iterator[Finding]:
    reaches = []
    for curve in curves:
        beaten = [level for level, tally in zip(levels, curve, strict=True) if tally.rate >= 0.5]
        reach = f"up to difficulty {beaten[-1]}" if beaten else "nowhere"
        reach += " (the highest tried)" * (levels[-1] in beaten)
        reaches.append(f"the {curve[0].name} bot {reach}")
        for (one, easier), (other, harder) in pairwise(zip(levels, curve, strict=True)):
            if easier.rate - harder.rate >= CLIFF and easier.interval[0] > harder.interval[1]:
                text = (
                    f"There is a cliff between difficulty {one} and {other}: the {easier.name} "
                    f"bot's wins fall from {percent(easier.rate)} to {percent(harder.rate)}."
                )
                yield Finding("problem", text, harder.replay(False))
    yield Finding("note", f"Bots win at least half their games: {listed(reaches)}.")


def death_map(kit: Kit, lab: Lab, matches: Sequence[Match]) -> Result:
    setup, title = kit.setup, "Where bots die"
    if not (kit.game.level or kit.has_one_level):
        setup = kit.pinned(matches[0].seed, difficulty=kit.game.difficulty[1])
        title += f", on one level of difficulty {kit.game.difficulty[1]}"
    tallies = play(lab, [match._replace(setup=setup) for match in matches], "Playing one level")
    env = setup.make_env()
    env.reset(seed=tallies[0].match.seed)
    level = env.batch.world(0).level
    columns, height = int(level.columns), int(level.rows)

    def by_cell(kind: str) -> Counter[tuple[int, int]]:
        cells: Counter[tuple[int, int]] = Counter()
        for place, count in (item for tally in tallies for item in tally.traces[kind].items()):
            cell = np.add(divmod(place, PLACES_IN_A_COLUMN), kit.game.hero_centre) // TILE
            cells[min(int(cell[0]), columns - 1), min(int(cell[1]), height - 1)] += count
        return cells

    games, hurt, stuck = sum(t.episodes for t in tallies), by_cell("hurt"), by_cell("gave_up")
    spots = [Spot((x + 0.5) / columns, (y + 0.5) / height, n / games) for (x, y), n in hurt.items()]
    spots += [
        Spot((x + 0.5) / columns, (y + 0.5) / height, n / games, f"{percent(n / games)} stuck")
        for (x, y), n in stuck.items()
        if n / games >= LABELLED / 2
    ]
    picture = level_picture(env.game, env.batch.memory[0])
    charts: list[Chart] = [
        Overlay("Lives lost; a larger circle is more", picture, None, spots, columns),
        Lines(
            "Lives lost a game, up to each column",
            "column",
            list(range(columns)),
            [
                Series(
                    t.name,
                    (
                        _by_column(t, columns, kit.game.hero_centre[0]).cumsum() / t.episodes
                    ).tolist(),
                )
                for t in tallies
            ],
        ),
    ]
    rows = [
        {"what": what, "column": x, "row": y, "per_game": count / games}
        for what, cells in (("life lost", hurt), ("stuck", stuck))
        for (x, y), count in sorted(cells.items())
    ]
    findings = []
    if hurt:
        along = np.sum(
            [_by_column(each, columns, kit.game.hero_centre[0]) for each in tallies], axis=0
        )
        near = np.convolve(along, np.ones(HOT_SPOT))[HOT_SPOT // 2 :][:columns]
        column = np.where(near == near.max(), along, -1).argmax()
        text = (
            f"The deadliest place on the mapped level is around column {column}: "
            f"{percent(near.max() / hurt.total())} of the lives that bots lose go there."
        )
        findings.append(Finding("note", text, tallies[0].replay(False)))
    if stuck.total() / games >= LABELLED:
        (x, y), _ = stuck.most_common(1)[0]
        text = (
            f"Bots give up in {percent(stuck.total() / games)} of their games, most often at "
            f"column {x}, row {y}. They never plan a detour, so see what the solver says."
        )
        findings.append(Finding("problem", text, tallies[-1].replay(False)))
    method = f"{counted(games, 'game')} by {counted(len(tallies), 'bot')}. Columns count from 0."
    return Result(title, method, findings, rows, charts=charts)


def _by_column(tally: Tally, columns: int, offset: float) -> NDArray[np.float64]:
    counts = np.zeros(columns)
    for place, count in tally.traces["hurt"].items():
        counts[min(int((place // PLACES_IN_A_COLUMN + offset) // TILE), columns - 1)] += count
    return counts


def _solvability(kit: Kit, lab: Lab, like: Match) -> Result:
    if kit.has_one_level:
        solved = solve_levels(kit.setup, 1, 10 * TICKS, like.seed, lab, brief=False)
        tone: Tone = "good" if solved.solved else "problem"
        findings = [Finding(tone, solved.findings[0], kit.setup.replay("planner", like.seed))]
        findings += [Finding("note", text) for text in solved.findings[1:]]
    else:
        solved = solve_levels(kit.setup, math.ceil(like.episodes / 2), TICKS, like.seed, lab)
        text = f"The planner {solved.outcome()}."
        findings = [
            Finding("good" if solved.failed_seed is None else "problem", text, solved.replay)
        ]
    method = "The planner searches every way to move, and may press keys on any tick."
    return Result("Can it be won at all?", method, findings, [solved.row()])
