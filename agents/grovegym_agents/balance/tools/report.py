"""The designer's report: every tool's answer on one page, with the findings first."""

import os
import shlex
from collections.abc import Sequence

from grovegym.errors import require_extra
from grovegym.files.outputs import Output
from grovegym.web.hud import compile_ahead
from grovegym_agents.balance.deaths import deaths_json, deaths_table
from grovegym_agents.balance.kit import Kit, kit_for
from grovegym_agents.balance.replays.attempts import read_attempts
from grovegym_agents.balance.replays.people import beside_bots
from grovegym_agents.balance.result import PAGE, Bars, Finding, Result, Series, by_tone
from grovegym_agents.balance.running.workers import LOCAL, Lab
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.statistics.verdicts import distrust, verdicts
from grovegym_agents.balance.tally import Match, Tally, tally_table
from grovegym_agents.balance.tools.best_changes import best_changes
from grovegym_agents.balance.tools.exploits import exploits_of
from grovegym_agents.balance.tools.levers import (
    FEWEST_SAMPLES,
    MOST_SAMPLES,
    levers,
    nearest_to_even,
)
from grovegym_agents.balance.trials import load_players, play

EPISODES = 200  # by default; the other sizes are for this many, and scale with it
SHORT_EPISODES = 50  # by default, where the bots are slow
SAMPLES, EPISODES_PER_SAMPLE = 64, 6  # of the levers
FIRST_SCREEN = 5  # findings
EFFORT = 0.4  # of restricted play


def report(
    setup: Setup,
    out: str | os.PathLike[str] | None = None,
    players: Sequence[str] = (),
    episodes: int | None = None,
    seed: int = 0,
    lab: Lab = LOCAL,
    force: bool = False,
    replays: str | os.PathLike[str] | None = None,
) -> Result:
    """Runs all the lab's tools, and writes one self-contained HTML page to `out`.

    `players` join the game's own bots, and `episodes` scales all the work. Its default is 200,
    or 50 and no levers where the bots are slow. With `force`, `out` may replace a file that is
    not an earlier report. `replays` is a folder of recorded attempts, to show beside the bots.
    """
    for module in ("jinja2", "matplotlib", "SALib"):
        require_extra("lab", module, "balance report")
    from grovegym_agents.balance.page import page

    output = Output(out, PAGE, force) if out else None
    kit, recordings = kit_for(setup), read_attempts(replays, lab) if replays else None
    is_short = episodes is None and bool(kit.slowed_by)
    if episodes is None:
        episodes = SHORT_EPISODES if is_short else EPISODES
    scale = episodes / EPISODES
    bots = load_players(setup, [*kit.skills, *kit.styles, *players])
    if output and lab.workers != 1:
        compile_ahead(kit.game)
    tallies = play(lab, [Match(setup, bot, episodes, seed, True) for bot in bots], "Playing")
    skills, styles = tallies[: len(kit.skills)], tallies[len(kit.skills) :][: len(kit.styles)]
    simple = [(setup, name) for name in kit.scripts] + list(kit.mindless().values())
    matches = [Match(each, load_players(each, [name])[0], episodes, seed) for each, name in simple]
    simpler = play(lab, matches, "Checking the bots")
    doubt = distrust(skills, styles + simpler)
    judged = [doubt] if doubt else list(verdicts(skills, tallies + simpler))
    sections = [_players(kit, tallies, [*judged]), *kit.sections(lab, tallies)]
    recorded = [beside_bots(kit, recordings, skills, lab)] if recordings else []
    sections[1:1] = recorded
    doubts = setup.reading.doubts() if setup.reading else []
    if doubts:
        method = "Every result rests on this. `grovegym level` shows it in full."
        notes = [Finding("note", sentence) for sentence in doubts]
        sections.insert(1, Result("How the level was read", method, notes))
    exploits = exploits_of(kit, episodes, EFFORT * scale * kit.report_effort, seed, lab, tallies)
    sections.append(exploits)
    if is_short:
        text = (
            f"The bots are slow to plan for {kit.slowed_by}, so each played only {episodes} games, "
            "and the levers (which rules matter most) are left out. "
            f"`--episodes {EPISODES}` gives the full report."
        )
        sections[0].findings.append(Finding("note", text))
    elif kit.lever_ranges() and not doubt:
        samples = 2 ** (
            max(round(SAMPLES * scale * kit.report_effort), FEWEST_SAMPLES).bit_length() - 1
        )
        samples = min(samples, MOST_SAMPLES)
        bot = nearest_to_even(skills)
        sections.append(levers(setup, None, bot, samples, EPISODES_PER_SAMPLE, seed, lab))
    has_lead = any(finding.leads for section in sections for finding in section.findings)
    is_unwon = has_lead and not any(tally.wins for tally in tallies + simpler)
    blames_rules = any(section.details.get("blames_rules") for section in sections)
    can_advise = (is_unwon or not doubt) and not blames_rules
    changes = best_changes(kit, skills, lab, scale) if can_advise else None
    if has_lead:  # which says more than the verdicts, or would read as their opposite
        moot = [each for each in judged if is_unwon or each.tone == "good"]
        sections[0].findings = [each for each in sections[0].findings if each not in moot]
    for section in sections:
        section.title = _capitalised(section.title.removeprefix(f"{kit.game.title}: "))
        section.findings = [f for f in section.findings if not (doubt and f.rests_on_rates)]
    first = _first_screen(sections, doubt)

    method = "Every rate is a bot's. They make human-like errors, but were not fitted to people."
    if replays:
        method += " Only the section on recorded players comes from the replays."
    if doubts:
        method += " This rests on how the level was read, which a section below tells."
    whole = Result(
        f"{kit.game.title}: balance report for {setup.description()}",
        method,
        [*first, *by_tone(f for each in sections for f in each.findings if f not in first)],
        sections[0].rows,
        [table for each in [sections[0], *recorded] for table in each.tables],
        details={
            "game": setup.name,
            "seed": seed,
            "rates_are_trusted": not doubt,
            "out": out and str(out),
            **({"reading": setup.reading.as_json()} if setup.reading else {}),
            **(recorded[0].details if recorded else {}),
            **{key: at for key, at in exploits.details.items() if key == "simple_strategies"},
            **sections[0].details,
            "first_screen": [finding.text for finding in first],
            "best_changes": changes.rows if changes else [],
            "sections": [section.as_json() for section in sections],
        },
        first_screen=[Result("Findings", findings=first), *filter(None, [changes])],
    )
    if output:
        words = ["grovegym", "balance", "report", *setup.arguments()]
        words += [word for name in players for word in ("--agent", str(name))]
        words += ["--replays", str(replays)] if replays else []
        words += [] if is_short else ["--episodes", str(episodes)]
        command = shlex.join([*words, "--seed", str(seed)])
        caveat = doubt.text if doubt and not is_unwon else whole.method
        output.write(page(whole.title, caveat, sections, command, skills, whole.first_screen))
    return whole


def maps(setup: Setup, episodes: int = 100, seed: int = 0, lab: Lab = LOCAL) -> Result:
    """The report's maps alone: where bots die, or where enemies fall and what cells are worth."""
    kit = kit_for(setup)
    bots = load_players(setup, kit.skills)
    return kit.maps(lab, [Match(setup, bot, episodes, seed, traced=True) for bot in bots])


def _first_screen(sections: Sequence[Result], doubt: Finding | None) -> list[Finding]:
    """Any that leads, then doubts, problems and the rest; of those, each section's first."""

    def rank(finding: Finding, place: int) -> tuple[bool, ...]:
        is_problem = finding.tone == "problem"
        return (
            not finding.leads,
            finding != doubt,
            not is_problem,
            place > 0,
            finding.tone == "good",
        )

    ranked = [
        (rank(finding, place), finding)
        for section in sections
        for place, finding in enumerate(by_tone(f for f in section.findings if not f.is_minor))
    ]
    ranked.sort(key=lambda each: each[0])
    return [finding for _, finding in ranked[:FIRST_SCREEN]]


def _players(kit: Kit, tallies: Sequence[Tally], findings: list[Finding]) -> Result:
    deaths = deaths_table(kit.game, tallies)
    wins = Series("wins", [tally.rate for tally in tallies], [tally.interval for tally in tallies])
    return Result(
        "Who wins",
        "Every bot plays the same seeds. The other columns are means.",
        findings,
        [tally.row() for tally in tallies],
        [tally_table("", tallies), *deaths],
        [Bars("Bots' win rates", [tally.name for tally in tallies], [wins], is_share=True)],
        deaths_json(kit.game, tallies) if deaths else {},
    )


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
