"""The designer's report: every tool's answer on one page, with the findings first."""

import os
import shlex
from collections.abc import Iterator, Sequence

from grovegym.errors import require_extra
from grovegym.outputs import Output
from grovegym_agents.balance.file_kinds import PAGE
from grovegym_agents.balance.kit import Kit, kit_for
from grovegym_agents.balance.result import Bars, Finding, Result, Series, percent
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.tally import Match, Tally, tally_table
from grovegym_agents.balance.tools.exploits import exploits
from grovegym_agents.balance.tools.levers import FEWEST_SAMPLES, MOST_SAMPLES, levers
from grovegym_agents.balance.trials import enlist, play
from grovegym_agents.balance.workers import LOCAL, Lab

EPISODES = 200  # by default; the other sizes are for this many, and scale with it
SAMPLES, EPISODES_PER_SAMPLE = 64, 8  # of the levers
EFFORT = 0.5  # of restricted play

EASY_ABOVE, HARD_BELOW = 0.6, 0.5  # win rates of the weakest skill, and of the strongest
TONES = ("problem", "note", "good")


def report(
    setup: Setup,
    out: str | os.PathLike[str] | None = None,
    players: Sequence[str] = (),
    episodes: int = EPISODES,
    seed: int = 0,
    lab: Lab = LOCAL,
    force: bool = False,
) -> Result:
    """Runs all the lab's tools, and writes one self-contained HTML page to `out`.

    `players` join the game's own bots, and `episodes` scales all the work. With `force`, `out`
    may replace a file that is not an earlier report.
    """
    for module in ("jinja2", "matplotlib", "SALib"):
        require_extra("lab", module, "balance report")
    from grovegym_agents.balance.page import page

    output = Output(out, PAGE, force) if out else None
    kit, scale = kit_for(setup), episodes / EPISODES
    bots = enlist(setup, [*kit.skills, *kit.styles, *players])
    tallies = play(lab, [Match(setup, bot, episodes, seed, True) for bot in bots], "Playing")
    sections = [_players(kit, tallies), *kit.sections(lab, tallies)]
    if setup.reading and (doubts := setup.reading.doubts()):
        method = "Every result rests on this. `grovegym level` shows it in full."
        notes = [Finding("note", sentence) for sentence in doubts]
        sections.insert(1, Result("How the level was read", method, notes))
    sections.append(exploits(setup, episodes, EFFORT * scale, seed, lab))
    if kit.lever_ranges() and not _is_stuck(tallies[len(kit.skills) - 1]):
        samples = 2 ** (max(round(SAMPLES * scale), FEWEST_SAMPLES).bit_length() - 1)
        samples = min(samples, MOST_SAMPLES)
        sections.append(levers(setup, None, None, samples, EPISODES_PER_SAMPLE, seed, lab))
    for section in sections:
        section.title = _capitalised(section.title.removeprefix(f"{kit.game.title}: "))

    whole = Result(
        f"{kit.game.title}: balance report",
        "Every rate is a bot's. They make human-like errors, but were not fitted to people.",
        sorted((f for each in sections for f in each.findings), key=lambda f: TONES.index(f.tone)),
        sections[0].rows,
        sections[0].tables,
        details={
            "game": setup.name,
            "seed": seed,
            "out": out and str(out),
            **({"reading": setup.reading.as_json()} if setup.reading else {}),
            "sections": [section.as_json() for section in sections],
        },
    )
    if output:
        words = ["grovegym", "balance", "report", *setup.arguments()]
        words += [word for name in players for word in ("--agent", str(name))]
        command = shlex.join([*words, "--episodes", str(episodes), "--seed", str(seed)])
        output.write(page(whole.title, whole.method, sections, command, tallies[: len(kit.skills)]))
    return whole


def maps(setup: Setup, episodes: int = 100, seed: int = 0, lab: Lab = LOCAL) -> Result:
    """The report's maps alone: where bots die, or where enemies fall and what cells are worth."""
    kit = kit_for(setup)
    bots = enlist(setup, kit.skills)
    return kit.maps(lab, [Match(setup, bot, episodes, seed, traced=True) for bot in bots])


def _players(kit: Kit, tallies: Sequence[Tally]) -> Result:
    wins = Series("wins", [tally.rate for tally in tallies], [tally.interval for tally in tallies])
    return Result(
        "Who wins",
        "Every bot plays the same seeds. The other columns are means.",
        list(_findings(tallies[0], tallies[len(kit.skills) - 1])),
        [tally.row() for tally in tallies],
        [tally_table("", tallies)],
        [Bars("Bots' win rates", [tally.name for tally in tallies], [wins], is_share=True)],
    )


def _findings(weakest: Tally, strongest: Tally) -> Iterator[Finding]:
    weak, strong = (f"the {tally.name} bot {tally.outcome()}" for tally in (weakest, strongest))
    if _is_stuck(strongest):
        text = (
            f"The {strongest.name} bot leaves {percent(strongest.unfinished / strongest.episodes)} "
            "of its games unfinished, so the rates say little here, and the levers are left out."
        )
        yield Finding("problem", text, strongest.replay(False))
        return
    if weakest.interval[0] > EASY_ABOVE:
        yield Finding("problem", f"The game is easy: even {weak}.", weakest.replay(True))
    if strongest.interval[1] < HARD_BELOW:
        yield Finding("problem", f"The game is hard: {strong}.", strongest.replay(False))
    if weakest is strongest or not (weakest.wins or strongest.wins):
        return
    if strongest.interval[0] > weakest.interval[1]:
        low, high = (f"{percent(t.rate)} for the {t.name} bot" for t in (weakest, strongest))
        text = f"Skill pays: wins rise from {low} to {high}."
        yield Finding("good", text, strongest.replay(True))
    else:
        yield Finding("problem", f"Skill makes no clear difference: {weak}, and {strong}.")


def _is_stuck(tally: Tally) -> bool:
    return tally.unfinished > tally.episodes / 2


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
