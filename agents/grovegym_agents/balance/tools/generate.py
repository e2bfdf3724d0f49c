"""New levels that a given player wins at a given rate."""

import math
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from grovegym.errors import InputError, require_extra, suggest
from grovegym.files import user_path
from grovegym.files.outputs import EditableOutput, Output
from grovegym.levels.lists import find_levels
from grovegym_agents.balance.kit import Kit, kit_for
from grovegym_agents.balance.result import (
    LEVEL,
    SHEET,
    Chart,
    Finding,
    Overlay,
    Result,
    Table,
    counted,
    listed,
    percent,
)
from grovegym_agents.balance.running.workers import LOCAL, Lab, Task
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.statistics.likeness import Outline, likeness, outline_of, rows_of
from grovegym_agents.balance.tally import Match, Tally
from grovegym_agents.balance.tools.drafts import Request, calibrate, setup_with
from grovegym_agents.balance.trials import load_players

MOST_LEVELS = 100
EPISODES, FEWEST_EPISODES = 300, 100
ROUNDS = 8  # designs tried for each level
HOPELESS = 3  # rounds after which it stops, if no design has come near
LEEWAY = 0.06  # of a win rate, on each side of a level's own aim
EASING = 0.02  # added in each later round, though never beyond the range that was asked for
MOST_ALIKE = 0.5  # the likeness of any two levels
DESIGNS_PER_SEED = 2**16
SHEET_NAME = "sheet.png"
MOST_PIXELS = 450_000  # of a level's picture: about as many as it gets on the sheet


class _Candidate(NamedTuple):
    text: str
    tally: Tally
    verdict: str
    is_sound: bool  # solved, and with a rate that was measured in full
    outline: Outline

    def miss(self, low: float, high: float) -> float:
        return max(low - self.tally.rate, self.tally.rate - high, 0)


def generate(
    setup: Setup,
    player: str = "average",
    win_rate: tuple[float, float] = (0.4, 0.8),
    count: int = 4,
    out: str | os.PathLike[str] | None = None,
    pieces: Sequence[str] | None = None,
    episodes: int | None = None,
    seed: int = 0,
    lab: Lab = LOCAL,
    force: bool = False,
) -> Result:
    """Makes levels. The result's `details["levels"]` has each one's `name`, `text` and `win_rate`.

    Its `ok` is false if there are fewer than `count`, and `details["nearest"]` has the best misses.

    Args:
        setup: The game and its rules, with no level.
        player: Any agent.
        win_rate: Low and high. The levels are spread over this range, the easiest first.
        count: How many levels.
        out: A folder for their files, and for a sheet of their pictures.
        pieces: What they may hold, or "all" or "none". Default: what the rules use.
        episodes: The fresh games that confirm each rate. Default: 300, or fewer if they are slow.
        seed: Another gives other levels.
        lab: From `open_lab`.
        force: Whether files of the same names may be replaced.
    """
    low, high = sorted(win_rate)
    if not 0 <= low <= high <= 1:
        raise InputError(f"win_rate: rates run from 0 to 1, got {low:g} and {high:g}")
    kit = kit_for(setup)
    if episodes is None:
        episodes = max(int(round(EPISODES / kit.slowness(str(player)), -1)), FEWEST_EPISODES)
    if not (1 <= count <= MOST_LEVELS and episodes >= 1 and 0 <= seed < 2**40):
        raise InputError(
            f"count runs from 1 to {MOST_LEVELS}, episodes from 1, and seed from 0 to 2^40"
        )
    if setup.given.get("level") is not None:
        raise InputError("level: generate makes the levels, so leave this option out")
    allowed = _allowed(kit, pieces)
    example = setup_with(setup, kit.draft_level(0, 0.5, allowed))
    names = [f"level-{n:0{max(len(str(count)), 2)}}{kit.level_suffix}" for n in range(1, count + 1)]
    files, sheet = _outputs(user_path(out), names, force) if out else ([], None)
    request = Request(setup, load_players(example, [player])[0], allowed, low, high, episodes)

    made, nearest = _search(request, count, seed * DESIGNS_PER_SEED, lab)
    levels = dict(zip(names, sorted(made, key=lambda each: -each.tally.rate), strict=False))
    misses = {f"nearest miss {number}": each for number, each in enumerate(nearest, 1)}
    for file, level in zip(files, levels.values(), strict=False):
        file.write(level.text)
    result = _result(kit, request, count, levels, misses)
    result.details |= {"game": setup.name, "seed": seed, "out": out and str(out)}
    with suppress(InputError):  # the folder may hold no level, or be too large to search
        there = find_levels(type(kit.game), user_path(out)).levels if out else []
        if older := [each.name for each in there if each.name not in levels]:
            text = (
                f"The folder also holds {counted(len(older), 'earlier level')}, from {older[0]} on."
            )
            result.findings.append(Finding("note", text))
    if sheet and result.charts:
        from grovegym_agents.balance import charts

        across = {"whole": 1, "half": 2, "third": 4}[charts.shape_of(result.charts[0])]
        sheet.write(charts.render(result.charts, "png", min(across, len(result.charts))))
        result.details["sheet"] = str(sheet.path)
    return result


def _allowed(kit: Kit, words: Sequence[str] | None) -> tuple[str, ...]:
    """A piece may be named by a part of its name, in the singular or the plural."""
    known = kit.pieces()
    if words is None:
        return tuple(name for name, is_default in known.items() if is_default)

    def plain(name: str) -> str:
        return re.sub(r"[\s_-]+", " ", name.strip().lower()).removesuffix("s")

    chosen: set[str] = set()
    for word in [words] if isinstance(words, str) else words:
        found = [name for name in known if plain(name) == plain(word)]
        if not found and plain(word) in ("all", "none"):
            chosen.update(known if plain(word) == "all" else ())
            continue
        found = found or [name for name in known if plain(word) in plain(name)]
        if len(found) != 1:
            advice = suggest(word, known) if known else "it has none to choose from"
            raise InputError(f"{kit.game.title} has no piece called {word!r:.60}; {advice}")
        chosen.update(found)
    return tuple(name for name in known if name in chosen)


def _outputs(folder: Path, names: Sequence[str], force: bool) -> tuple[list[Output], Output]:
    require_extra("lab", "matplotlib", "the sheet of levels")
    files: list[Output] = [EditableOutput(folder / name, LEVEL, force) for name in names]
    for file in files:
        if file.path.exists() and not force:
            raise InputError(
                f"{file.path} exists, and may hold your edits; "
                "choose another folder, or replace it with --force"
            )
    return files, Output(folder / SHEET_NAME, SHEET, force)


def _bands(low: float, high: float, count: int) -> list[tuple[float, float]]:
    """For each level, the easiest first."""
    half = min(max((high - low) / count / 2, LEEWAY), (high - low) / 2)
    step = (high - low - 2 * half) / max(count - 1, 1)
    tops = (high - number * step for number in range(count))
    return [(round(top - 2 * half, 6), round(top, 6)) for top in tops]


def _search(
    request: Request, count: int, first: int, lab: Lab
) -> tuple[list[_Candidate], list[_Candidate]]:
    """The levels that meet the request, and the nearest miss for each that is lacking."""
    bands = dict(enumerate(_bands(request.low, request.high, count)))
    made: list[_Candidate] = []
    spare: list[_Candidate] = []

    def take(low: float, high: float) -> bool:
        for each in sorted(spare, key=lambda each: abs(each.tally.rate - (low + high) / 2)):
            is_new = all(likeness(each.outline, other.outline) <= MOST_ALIKE for other in made)
            if each.is_sound and is_new and not each.miss(low, high):
                made.append(spare.pop(spare.index(each)))
                return True
        return False

    for attempt in range(ROUNDS):
        tasks = [
            Task(calibrate, (request._replace(low=low, high=high), first + attempt * count + place))
            for place, (low, high) in bands.items()
        ]
        label = "Making levels" if attempt == 0 else f"Making the other {len(tasks)}"
        spare += [_candidate(request, draft) for draft in lab.run(tasks, len(tasks), label)]
        ease = EASING * (attempt > 0)
        bands = {
            place: (
                max(round(low - ease, 6), request.low),
                min(round(high + ease, 6), request.high),
            )
            for place, (low, high) in bands.items()
            if not take(low, high)
        }
        bands = {place: band for place, band in bands.items() if not take(*band)}
        is_near = any(each.miss(request.low, request.high) < 2 * LEEWAY for each in made + spare)
        if not bands or (attempt + 1 >= HOPELESS and not is_near):
            break
    lacking = sum(not take(request.low, request.high) for _ in bands)
    spare.sort(key=lambda each: (each.verdict != "solved", each.miss(request.low, request.high)))
    return made, spare[:lacking]


def _candidate(request: Request, draft: dict[str, Any]) -> _Candidate:
    setup = setup_with(request.setup, draft["text"])
    env = setup.make_env()
    env.reset(seed=0)
    tally = Tally(
        Match(setup, request.player, request.episodes, draft["seed"]),
        draft["episodes"],
        draft["wins"],
    )
    is_sound = draft["is_confirmed"] and draft["verdict"] == "solved"
    return _Candidate(draft["text"], tally, draft["verdict"], is_sound, outline_of(rows_of(env)))


def _shrunk(chart: Chart) -> Chart:
    """At its full size, each level would take about 25 MB until the sheet is drawn."""
    if not isinstance(chart, Overlay):
        return chart
    height, width, channels = chart.picture.shape
    step = min(math.ceil(math.sqrt(height * width / MOST_PIXELS)), height, width)
    blocks = chart.picture[: height - height % step, : width - width % step]
    blocks = blocks.reshape(height // step, step, width // step, step, channels)
    return chart._replace(picture=blocks.mean((1, 3), np.float32).round().astype(np.uint8))


def _result(
    kit: Kit,
    request: Request,
    count: int,
    levels: dict[str, _Candidate],
    misses: dict[str, _Candidate],
) -> Result:
    bot, wanted = request.player.name, f"{percent(request.low)} to {percent(request.high)}"
    text = f"The {bot} bot wins each of {counted(len(levels), 'new level')} at a rate of {wanted}."
    findings = [Finding("good", text)] if levels else []
    if misses:
        best = next(iter(misses.values()))
        why = "Widen the range, or change the player, the rules or the pieces."
        if request.player.repeats:
            why = "This player always plays the same game, so its rate is 0% or 100%. Try another."
        elif best.verdict != "solved":
            why = "The solver found no way through it; that may be the generator's limit."
        elif not best.miss(request.low, request.high):
            why = "But it was too like another, or the bot got stuck too often to judge it."
        text = (
            f"Could not make {count - len(levels)} of the {counted(count, 'level')} with a rate of "
            f"{wanted}. On the nearest, the {bot} bot {best.tally.outcome()}. {why}"
        )
        findings.append(Finding("problem", text))
    everything = levels | misses
    rows = [
        {
            "name": name,
            "met": name in levels,
            "verdict": each.verdict,
            "win_rate": each.tally.rate,
            "win_rate_low": each.tally.interval[0],
            "win_rate_high": each.tally.interval[1],
            "episodes": each.tally.episodes,
            "seed": each.tally.match.seed,
        }
        for name, each in everything.items()
    ]
    pictures: list[Chart] = []
    for name, each in everything.items():
        title = f"{name}: {each.tally.rate_text()}"
        pictures += map(_shrunk, kit_for(each.tally.match.setup).marked_map(title, 0, []))
    with_text = [row | {"text": everything[str(row["name"])].text} for row in rows]
    cells = [[name, each.tally.rate_text(), each.verdict] for name, each in everything.items()]
    return Result(
        f"{kit.game.title}: new levels for the {bot} bot",
        "Each rate is a bot's, with a 95% interval, on seeds that the search never saw."
        + (f" Pieces allowed: {listed(request.pieces) or 'none'}." if kit.pieces() else ""),
        findings,
        rows,
        [Table("", ["Level", "Wins", "The solver's verdict"], cells)],
        pictures,
        {
            "player": bot,
            "pieces": list(request.pieces),
            "levels": with_text[: len(levels)],
            "nearest": with_text[len(levels) :],
        },
        ok=not misses,
    )
