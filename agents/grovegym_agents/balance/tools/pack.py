"""A whole pack of levels on one page: what can be finished, the curve, and a better order."""

import os
from collections.abc import Sequence

from grovegym.errors import require_extra
from grovegym.files.folders import printable
from grovegym.files.outputs import Output
from grovegym_agents.balance.packs import Pack
from grovegym_agents.balance.replays import people
from grovegym_agents.balance.replays.attempts import read_attempts
from grovegym_agents.balance.result import PAGE, Finding, Result, by_tone, counted
from grovegym_agents.balance.running.workers import LOCAL, Lab
from grovegym_agents.balance.statistics.difficulty import Measured, measure_levels
from grovegym_agents.balance.tally import Tally
from grovegym_agents.balance.tools import pack_sections


def pack(
    levels: Pack,
    out: str | os.PathLike[str] | None = None,
    players: Sequence[str] = (),
    episodes: int | None = None,
    seed: int = 0,
    against: Pack | None = None,
    replays: str | os.PathLike[str] | None = None,
    lab: Lab = LOCAL,
    force: bool = False,
) -> Result:
    """Has bots play every level of a pack. The result's `details` have `levels` and `order`.

    Args:
        levels: From `read_pack`.
        out: An HTML page to write.
        players: In place of the game's graded bots.
        episodes: For each bot on each level. Default: 100, or fewer where bots are slow.
        seed: Of the first episode.
        against: The same levels under other rules, from `levels.under(rules)`.
        replays: A folder of recorded attempts, to show beside the bots.
        lab: From `open_lab`.
        force: Whether `out` may replace a file that is not an earlier page.
    """
    for module in ("jinja2", "matplotlib") if out else ():
        require_extra("lab", module, "a pack's page")
    output = Output(out, PAGE, force) if out else None
    for each in filter(None, [levels, against]):
        each.require_a_level()
    recordings = read_attempts(replays, lab) if replays else None

    def measured(which: Pack) -> dict[str, Measured]:
        return {m.name: m for m in measure_levels(which.loaded, players, episodes, seed, lab)}

    results = measured(levels)
    sections = [
        pack_sections.overview(levels, results),
        pack_sections.curve(levels, results),
        pack_sections.suggested_order(results),
    ]
    if against:
        sections.append(pack_sections.under_other_rules(results, against, measured(against)))
    recorded: dict[str, list[Tally]] = {}
    if recordings:
        attempts = recordings.on(levels.loaded)
        recorded = {
            name: people.tallies_of(results[name].kit, own) for name, own in attempts.items()
        }
        rows = [{"level": name} | people.player_row(t) for name in recorded for t in recorded[name]]
        played = counted(sum(map(bool, recorded.values())), "level")
        text = f"The replays hold {counted(len(recordings.attempts), 'attempt')} at {played}."
        bots = {name: each.tallies for name, each in results.items()}
        sections.append(
            Result(
                "Recorded players",
                people.METHOD,
                [Finding("note", text), *recordings.findings()],
                tables=[people.players_table(recorded, attempts), *recordings.tables()],
                charts=people.rates_by_level(recorded, bots),
                details={"players": rows, **recordings.as_json()},
            )
        )

    kit = next(iter(results.values())).kit
    folder = printable(levels.path.resolve().name)
    whole = Result.joined(f"{kit.game.title}: the levels of {folder}", sections)
    whole.method = "Every rate is a bot's" + (
        ", but for the recorded players'." if replays else "."
    )
    whole.findings = by_tone(whole.findings)
    whole.details = {
        "game": kit.setup.name,
        "seed": seed,
        "out": out and str(out),
        "levels": [
            pack_sections.level_json(each, results.get(each.name)) for each in levels.levels
        ],
        "passed_over": levels.passed_over,
    } | whole.details
    if output:
        from grovegym_agents.balance.page import page

        sections.append(pack_sections.pictures(levels, results, recorded))
        output.write(page(whole.title, whole.method, sections))
    return whole
