"""The platformers' own parts of the report."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise, takewhile
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.batch import Batch
from grovegym.engine.episode import WON
from grovegym.env import GameEnv
from grovegym.platformer.terrain import TILE
from grovegym.render import level_picture
from grovegym_agents.balance.kit import Kit
from grovegym_agents.balance.replays.people import RecordedTally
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
    from_rates,
    listed,
    percent,
)
from grovegym_agents.balance.running.workers import Lab
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.statistics.verdicts import EASY_ABOVE
from grovegym_agents.balance.tally import Match, Tally
from grovegym_agents.balance.trials import Solved, play, solve_levels
from grovegym_agents.catalog import load
from grovegym_agents.platformer.bots import graded as graded_bots
from grovegym_agents.platformer.bots.graded import PLACES_IN_A_COLUMN
from grovegym_agents.platformer.solver.attempt import attempt
from grovegym_agents.platformer.solver.course import Course, Trail
from grovegym_agents.platformer.solver.planner import PlatformerPlanner

MOST_DIFFICULTIES = 10  # on the curve
TICKS = 5_000_000  # for the solver, on each generated level
CLIFF = 0.3  # a fall in the win rate from one difficulty to the next
ROUTE_TICKS = 3  # between the points of a drawn route
HOT_SPOT = 3  # columns wide
ONE_PLACE = 0.2  # of the lives lost, from which a hot spot is worth easing
LABELLED = 0.1  # mishaps a game, from which a spot on a map shows its number


def every_section(kit: Kit, lab: Lab, tallies: Sequence[Tally]) -> Iterator[Result]:
    graded, like = [tally for tally in tallies if tally.name not in kit.styles], tallies[0].match
    if not (kit.game.level or kit.has_one_level):
        yield _curve(kit, lab, graded)
    is_easy = graded[0].rate > EASY_ABOVE
    if kit.game.level:
        yield _map_of(kit.setup, graded, "", is_easy)
    else:
        episodes = math.ceil(like.episodes / 2)
        matches = [tally.match._replace(episodes=episodes) for tally in graded]
        yield death_map(kit, lab, matches, is_easy)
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
        from_rates(_curve_findings(levels, curves[: len(kit.skills)])),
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
        beaten = levels[: len(list(takewhile(lambda tally: tally.rate >= 0.5, curve)))]
        reach = (
            f"up to difficulty {beaten[-1]}" if beaten else f"not even at difficulty {levels[0]}"
        )
        reach += " (the highest tried)" if levels[-1] in beaten else ""
        reaches.append(f"the {curve[0].name} bot {reach}")
        for (one, easier), (other, harder) in pairwise(zip(levels, curve, strict=True)):
            if easier.rate - harder.rate >= CLIFF and easier.interval[0] > harder.interval[1]:
                text = (
                    f"The game gets suddenly harder from difficulty {one} to {other}: the "
                    f"{easier.name} bot's wins fall from {percent(easier.rate)} to "
                    f"{percent(harder.rate)}. Lower the rules that grow with each level, or put a "
                    "level of your own between the two."
                )
                yield Finding("problem", text, harder.replay(False))
    yield Finding(
        "note",
        f"Bots win at least half their games: {listed(reaches)}. Have people try those "
        "difficulties before you choose where a campaign ends.",
    )


def death_map(kit: Kit, lab: Lab, matches: Sequence[Match], is_easy: bool = False) -> Result:
    """`is_easy` is for a game that the weakest bot mostly wins, even if it loses on this level."""
    setup, which = kit.setup, ""
    if not (kit.game.level or kit.has_one_level):
        setup = kit.pinned(matches[0].seed, difficulty=kit.game.difficulty[1])
        which = f", on one level of difficulty {kit.game.difficulty[1]}"
    tallies = play(lab, [match._replace(setup=setup) for match in matches], "Playing one level")
    return _map_of(setup, tallies, which, is_easy or tallies[0].rate > EASY_ABOVE)


def marked_map(setup: Setup, title: str, seed: int, tallies: Sequence[Tally]) -> Overlay:
    env = setup.make_env()
    env.reset(seed=seed)
    level, picture = env.batch.world(0).level, level_picture(env.game, env.batch.memory[0])
    spots = _spots(setup, tallies, int(level.columns), int(level.rows))
    return Overlay(title, picture, None, spots, int(level.columns), is_one_of_many=True)


def by_cell(
    tallies: Sequence[Tally], kind: str, columns: int, height: int
) -> Counter[tuple[int, int]]:
    cells: Counter[tuple[int, int]] = Counter()
    for place, count in (item for tally in tallies for item in tally.traces[kind].items()):
        cells[_cell_of(place, columns, height)] += count
    return cells


def _cell_of(place: int, columns: int, height: int) -> tuple[int, int]:
    x, y = divmod(place, PLACES_IN_A_COLUMN)
    return min(x // TILE, columns - 1), min(y // TILE, height - 1)


def _spots(setup: Setup, tallies: Sequence[Tally], columns: int, height: int) -> list[Spot]:
    games, spots = sum(tally.episodes for tally in tallies), []
    replays: dict[tuple[str, tuple[int, int]], Callable[[], str | None]] = {}
    for kind, place, make_replay in _examples(setup, tallies):
        replays.setdefault((kind, _cell_of(place, columns, height)), make_replay)
    for kind in ("hurt", "gave_up"):
        for cell, count in by_cell(tallies, kind, columns, height).items():
            replay = replays[kind, cell]() if (kind, cell) in replays else None
            x, y, share = (cell[0] + 0.5) / columns, (cell[1] + 0.5) / height, count / games
            if kind == "hurt":
                find_step = partial(_step_of_death, cell, columns, height)
                spots.append(Spot(x, y, share, "", replay, find_step))
            elif share >= LABELLED / 2:
                spots.append(Spot(x, y, share, f"{percent(share)} stuck", replay, _last_step))
    return spots


def _examples(
    setup: Setup, tallies: Sequence[Tally]
) -> Iterator[tuple[str, int, Callable[[], str | None]]]:
    """Kinds and places of mishaps, each with a way to get the command that shows it."""
    env = setup.make_env()
    env.reset(seed=0)
    first_stream = int(env.batch.world(0).episode.level_draws.counter)  # it grows as the seed does
    for tally in tallies:
        if isinstance(tally, RecordedTally):
            for recorded, traces in tally.attempts:
                for kind in ("hurt", "gave_up"):
                    yield from ((kind, place, recorded.shown) for place in traces[kind])
            continue
        for key in tally.traces["examples"]:
            (place, is_hurt), stream = divmod(key >> 64, 2), key % 2**64
            replay = partial(tally.match.setup.replay, tally.name, (stream - first_stream) % 2**64)
            yield "hurt" if is_hurt else "gave_up", place, replay


def _step_of_death(
    cell: tuple[int, int], columns: int, height: int, env: GameEnv, actions: Sequence[int]
) -> int:
    """Traces say where and not when, so it traces the episode up to each lost life in turn."""
    start, follower, harms = env.get_state(), graded_bots.expert(env), 0
    episode = env.batch.world(0).episode
    for step, action in enumerate(actions):
        env.step(action)
        if episode.events.harms > harms:
            harms, batch = int(episode.events.harms), Batch(env.game, 1)
            batch.set_state(0, start)
            places = follower.follow(batch, [actions[: step + 1]])["hurt"]
            if cell in (_cell_of(place, columns, height) for place in places):
                return step
    return 0


def _last_step(env: GameEnv, actions: Sequence[int]) -> int:
    return len(actions) - 1


def _map_of(setup: Setup, tallies: Sequence[Tally], which: str, is_easy: bool) -> Result:
    env = setup.make_env()
    env.reset(seed=tallies[0].match.seed)
    level = env.batch.world(0).level
    columns, height = int(level.columns), int(level.rows)
    games, spots = sum(tally.episodes for tally in tallies), _spots(setup, tallies, columns, height)
    hurt, stuck = (by_cell(tallies, kind, columns, height) for kind in ("hurt", "gave_up"))
    picture, trail = level_picture(env.game, env.batch.memory[0]), winning_route(env)
    route = np.column_stack([trail["x"], trail["y"]])[::ROUTE_TICKS]
    left, top = setup.reading.in_editor((0, 0)) if setup.reading else (0, 0)
    title = "Circles: where a failed jump began, or a life was lost. Larger is more."
    title += " Dashes: a way to win." if len(route) else ""
    charts: list[Chart] = [
        Overlay(
            title,
            picture,
            None,
            spots,
            columns,
            route / (columns * TILE, height * TILE),
            first_column=left,
        ),
        Lines(
            "Lives lost a game, up to each column",
            "column",
            list(range(left, left + columns)),
            [
                Series(
                    t.name,
                    (_by_column(t, columns).cumsum() / t.episodes).tolist(),
                )
                for t in tallies
            ],
        ),
    ]
    rows = [
        {"what": what, "column": left + x, "row": top + y, "per_game": count / games}
        for what, cells in (("life lost", hurt), ("stuck", stuck))
        for (x, y), count in sorted(cells.items())
    ]
    findings = []
    if hurt:
        along = np.sum([_by_column(each, columns) for each in tallies], axis=0)
        near = np.convolve(along, np.ones(HOT_SPOT))[HOT_SPOT // 2 :][:columns]
        column, share = np.where(near == near.max(), along, -1).argmax(), near.max() / hurt.total()
        text = (
            f"The deadliest place{which and ' on the mapped level'} is around column "
            f"{left + column}, which takes "
            f"{percent(share)} of all the lives that bots lose."
        )
        if is_easy:
            text += " The bots mostly win all the same, so it can stay."
        elif share >= ONE_PLACE:
            text += " Unless it is meant as the level's test, ease it first."
        else:
            text += " The danger is spread out, so easing one place will do little."
        findings.append(Finding("note", text, tallies[0].replay(False), is_minor=is_easy))
    if stuck.total() / games >= LABELLED:
        (x, y), _ = stuck.most_common(1)[0]
        text = (
            f"Bots give up in {percent(stuck.total() / games)} of their games, most often at "
            f"column {left + x}, row {top + y}. That may be a limit of the bots. Watch one, and "
            "add a ledge if a person would get stuck there too."
        )
        findings.append(Finding("note", text, tallies[-1].replay(False)))
    method = f"{counted(games, 'game')} by {counted(len(tallies), 'bot')}. Columns count from 0."
    return Result(f"Where bots die{which}", method, from_rates(findings), rows, charts=charts)


def course_of(env: GameEnv, seed: int | None = None) -> Course[Any]:
    """From the env's present state, or else from a reset with that seed."""
    if seed is not None:
        env.reset(seed=seed)
    return cast(PlatformerPlanner, load("planner", env)).course_type(env.game, env.batch.memory[0])


def winning_route(env: GameEnv) -> Trail:
    """The scripted bot's, which is the plainer; or else the solver's, if it has one."""
    course = course_of(env)
    keys = np.repeat(graded_bots.scripted(env).plan(env.game.step_budget), env.game.frame_skip)
    trail = course.play(row := course.row.copy(), keys.astype(np.int64))
    if course.world(row).episode.status == WON:
        return trail
    found = attempt(course, TICKS)
    return course.play(course.row.copy(), found.keys[: None if found.verdict == "solved" else 0])


def _by_column(tally: Tally, columns: int) -> NDArray[np.float64]:
    counts = np.zeros(columns)
    for place, count in tally.traces["hurt"].items():
        counts[min(int(place // PLACES_IN_A_COLUMN // TILE), columns - 1)] += count
    return counts


def _tone_of_failure(solved: Solved) -> Tone:
    """A search that ran out is no fault of the level."""
    return "problem" if solved.verdicts["impossible"] else "note"


def _solvability(kit: Kit, lab: Lab, like: Match) -> Result:
    if kit.has_one_level:
        solved = solve_levels(kit.setup, 1, 10 * TICKS, like.seed, lab, brief=False)
        tone: Tone = "good" if solved.solved else _tone_of_failure(solved)
        replay = kit.setup.replay("planner", like.seed)
        findings = [Finding(tone, solved.findings[0], replay, leads=not solved.solved)]
        for text, topic in zip(solved.findings[1:], solved.details["topics"][1:], strict=True):
            if topic == "mend":
                findings.append(Finding(tone, text, leads=not solved.details.get("least_jump")))
            elif topic == "trap":
                findings.append(Finding("problem", text))
            else:
                findings.append(Finding("note", text, is_minor=topic == "jump"))
    else:
        solved = solve_levels(kit.setup, math.ceil(like.episodes / 2), TICKS, like.seed, lab)
        text = f"The solver {solved.outcome()}."
        if solved.failed_seed is not None:
            text += f" `grovegym solve` with `--seed {solved.failed_seed}` shows where it stops."
        findings = [
            Finding(
                "good" if solved.failed_seed is None else _tone_of_failure(solved),
                text,
                solved.replay,
            )
        ]
    method = "The solver searches every way to move, and may press keys on any tick."
    details = {"blames_rules": bool(solved.details.get("least_jump"))}
    return Result("Can it be won at all?", method, findings, [solved.row()], details=details)
