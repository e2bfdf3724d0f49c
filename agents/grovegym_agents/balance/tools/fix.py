"""A few edits that bring a bot's win rate on one level into a range."""

import math
import os
import shlex
from contextvars import Context
from pathlib import Path

from grovegym.errors import InputError, require_extra
from grovegym.files import note_input, tracking_files, user_path
from grovegym.files.outputs import EditableOutput, Output, is_sealed
from grovegym_agents.balance.edits import Editor, Edits
from grovegym_agents.balance.kit import Kit, Range, kit_for
from grovegym_agents.balance.result import (
    EDITS_PICTURE,
    LEVEL,
    Finding,
    Result,
    Table,
    counted,
    percent,
)
from grovegym_agents.balance.running.workers import LOCAL, Lab
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.tally import Match, Tally
from grovegym_agents.balance.tools.edit_search import (
    FEWEST_IN_HEAT,
    FRESH_SEEDS,
    Aim,
    Race,
    approaches,
)
from grovegym_agents.balance.trials import load_players, play, play_more, solve_levels
from grovegym_agents.catalog import agent_names

BUDGET = 70.0  # seconds of one core, at an effort of 1
MARGIN = 0.2  # of the range's width: the search keeps this far inside, so that fresh seeds agree
FEWEST_FRESH, MOST_FRESH = 100, 2000  # games
FRESH_SECONDS = 15.0  # of one core, for more than the fewest


def fix(
    setup: Setup,
    player: str | None,
    win_rate: Range,
    out: str | os.PathLike[str],
    effort: float = 1,
    seed: int = 0,
    lab: Lab = LOCAL,
    force: bool = False,
) -> Result:
    """Edits a level until `player` wins a share of its games within `win_rate`.

    It writes the new level to `out`, and a picture of the edits beside it, as .png. If the range
    is not met, `ok` is false and those are of the nearest miss. `player` is by default the game's
    middle bot, and `effort` scales the search. `force` replaces any file but an input.
    """
    require_extra("lab", "matplotlib", "balance fix")
    from grovegym_agents.balance.charts import render

    aim, kit = Aim(*win_rate), kit_for(setup)
    if not 0 <= aim.low <= aim.high <= 1:
        raise InputError(f"win_rate: expected a low and a high end from 0 to 1, got {win_rate}")
    if not 0 < effort < math.inf:
        raise InputError(f"effort: expected a number above 0, got {effort}")
    editor = kit.editor()
    level_file, picture_file = _outputs(editor, out, force)
    bot = load_players(setup, [player or kit.skills[len(kit.skills) // 2]])[0]
    pilot = play(lab, [Match(setup, bot, FEWEST_IN_HEAT, seed, traced=True)], "Playing")[0]
    race = Race(editor, pilot, lab, BUDGET * effort)
    race.settle([()], aim)
    mends = () if race.tally(()).wins else editor.mend(lab, seed)
    edits, after, is_met = _search(kit, race, mends, aim)
    before = race.tally(())

    charts, written = editor.charts(edits), None
    if edits or is_met:
        with level_file.replacing() as draft:
            editor.write(edits, draft)
        picture_file.write(render(charts, "png"))
        # In a context of its own, since the one that tracks files forbids reading an output.
        written = Context().run(editor.reopened, level_file.path)
    findings = [_outcome(edits, before, after, aim, is_met)]
    if mends:
        text = "The solver could not win the original, so the first edits open a way for it."
        findings.append(Finding("note", text))
    findings += [
        Finding("note", text) for text in (setup.reading.doubts() if setup.reading else ())
    ]
    if written:
        command = shlex.join(["grovegym", "play", *written.arguments()])
        text = f"{picture_file.path} shows what changed. To play the new level:"
        text = text if edits else "To play the unchanged copy:"
        findings.append(Finding("note", text, command))
    rows = [editor.as_json(edit) for edit in edits]
    return Result(
        f"{kit.game.title}: edits to {setup.description()}",
        "Every rate is a bot's. The new level's comes from seeds that the search did not use.",
        findings,
        rows,
        [Table("", ["", "Edit"], [[str(n), edit.text] for n, edit in enumerate(edits, 1)])],
        charts,
        {
            "game": setup.name,
            "seed": seed,
            "player": bot.name,
            "target": list(aim),
            "edits": [edit.text for edit in edits],
            "episodes": after.episodes,
            "win_rate_before": before.rate,
            "win_rate": after.rate,
            "win_rate_low": after.interval[0],
            "win_rate_high": after.interval[1],
            "out": written and str(level_file.path),
            "picture": written and str(picture_file.path),
            "arguments": written and written.arguments(),
        },
        is_met,
    )


def _outputs(editor: Editor, out: str | os.PathLike[str], force: bool) -> tuple[Output, Output]:
    given = editor.setup.given
    with tracking_files():
        for source in (given.get("level"), *given["rules"]):
            if isinstance(source, str | os.PathLike) and user_path(source).is_file():
                note_input(user_path(source))
        level = EditableOutput(out, LEVEL._replace(suffixes=editor.suffixes), force)
    picture = level.path.with_suffix(".png")
    # An earlier run's level is refused only at the end, if this run's differs from it.
    is_ours = picture.is_file() and is_sealed(picture, EDITS_PICTURE.noun)
    if _holds_anything(level.path) and not (force or is_ours):
        raise InputError(f"{level.path} exists; choose another name, or replace it with --force")
    return level, Output(picture, EDITS_PICTURE, force)


def _holds_anything(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _search(kit: Kit, race: Race, mends: Edits, aim: Aim) -> tuple[Edits, Tally, bool]:
    """The edits, their games on fresh seeds, and whether those meet the aim."""
    # Enough for a standard error of an eighth of the range, if the time allows.
    wanted = 16 / max(aim.high - aim.low, 0.01) ** 2
    games = int(
        round(max(min(wanted, MOST_FRESH, FRESH_SECONDS / race.cost.game), FEWEST_FRESH), -2)
    )
    blocks = iter(range(race.seed + FRESH_SEEDS, 2**62, FRESH_SEEDS))
    race.budget -= min(race.price(games), race.budget / 3)  # for the last confirmation

    def confirmed(edits: Edits) -> Tally:
        race.budget -= race.price(games)
        match = Match(race.tally(edits).match.setup, race.player, games, next(blocks))
        return play(race.lab, [match], "Confirming")[0]

    def can_be_won(edits: Edits) -> bool:
        tally = race.tally(edits)
        if tally.wins or "planner" not in agent_names(type(kit.game)):
            return True
        race.budget -= race.price(race.final_games)
        return solve_levels(tally.match.setup, 1, kit.solver_budget, race.seed, race.lab).solved > 0

    # A level that is in the range already is left alone, however near to an end.
    race.settle([mends], aim)
    may_stay = aim.holds(race.tally(mends).rate) and can_be_won(mends)
    if may_stay and aim.holds((fresh := confirmed(mends)).rate):
        return mends, fresh, True
    for edits in approaches(race, mends, aim.narrowed(MARGIN)):
        if not can_be_won(edits):
            break
        if aim.holds((fresh := confirmed(edits)).rate):
            return edits, fresh, True
        if race.budget <= 0:
            break
        tally = race.tally(edits)
        race.budget -= race.price(games)
        play_more(race.lab, [tally], tally.episodes + games, "Trying edits")
    ranked = sorted(race.finalists(), key=lambda edits: race.loss(edits, aim.narrowed(MARGIN)))
    nearest = next(filter(can_be_won, ranked), mends)
    fresh = confirmed(nearest)
    is_met = aim.holds(fresh.rate) and aim.holds(race.tally(nearest).rate) and can_be_won(nearest)
    return nearest, fresh, is_met


def _outcome(edits: Edits, before: Tally, after: Tally, aim: Aim, is_met: bool) -> Finding:
    bot, target = f"the {after.name} bot", f"{percent(aim.low)} to {percent(aim.high)}"
    if not edits and is_met:
        return Finding("good", f"No edit is needed: {bot} {after.outcome()}, within {target}.")
    advice = "Try `--effort 3`, a wider range, or `balance tune` to change the rules."
    if not edits:
        text = f"No edit was found that brings {bot} nearer to {target}: it {after.outcome()}."
        return Finding("problem", f"{text} {advice}")
    was = f"it {before.rate_text()}" if before.is_exact else f"it won {percent(before.rate)}"
    change = f"ith {counted(len(edits), 'edit')} {bot} {after.outcome()}; without, {was}."
    if is_met:
        return Finding("good", f"W{change} That is within {target}.")
    return Finding("problem", f"{target} was not met. The nearest: w{change} {advice}")
