"""Recorded players, counted as the bots are, and shown beside them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from grovegym.engine.batch import Batch
from grovegym_agents.balance.kit import Kit, kit_for
from grovegym_agents.balance.replays.attempts import Attempt, Recordings
from grovegym_agents.balance.result import Bars, Chart, Finding, Result, Series, Table, counted
from grovegym_agents.balance.running.workers import Lab
from grovegym_agents.balance.tally import Match, Player, Tally, as_chunk
from grovegym_agents.balance.trials import play
from grovegym_agents.evaluation import Outcome
from grovegym_agents.players.graded import Traces

METHOD = (
    "These rates come from the replays, with 95% intervals. An attempt that was given up or "
    "restarted counts as not won. The intervals take attempts as independent, though people learn."
)
MOST_MAPS = 3  # of generated levels, the most played first
EPISODES_A_MAP = 50  # for each bot


@dataclass
class RecordedTally(Tally):
    attempts: list[tuple[Attempt, Traces]] = field(default_factory=list)


def tallies_of(kit: Kit, attempts: Sequence[Attempt]) -> list[Tally]:
    """One for each player, with where things happened."""
    tallies: dict[str, RecordedTally] = {}
    for attempt in attempts:
        env, actions = attempt.started()
        batch = Batch(env.game, 1)
        batch.set_state(0, env.get_state())
        traces = kit.trace(env, batch, [actions])
        for action in actions:
            if env.step(action)[2]:
                break
        player = Player(attempt.player, None, "", False, False)
        match = Match(kit.setup, player, 1, attempt.replay.seed, traced=True)
        tally = tallies.setdefault(player.name, RecordedTally(match))
        tally.add(as_chunk([Outcome.of(env.game, env.batch.world(0), match.seed)], traces))
        tally.attempts.append((attempt, traces))
    return list(tallies.values())


def player_row(tally: Tally) -> dict[str, Any]:
    return {
        "player": tally.name,
        "attempts": tally.episodes,
        "wins": tally.wins,
        "unfinished": tally.unfinished,
        "win_rate": tally.rate,
        "win_rate_low": tally.interval[0],
        "win_rate_high": tally.interval[1],
        "lives_lost": tally.lives_lost,
    }


def players_table(
    tallies: Mapping[str, Sequence[Tally]], attempts: Mapping[str, Sequence[Attempt]]
) -> Table:
    """Both are by level."""
    rows, replays = [], []
    for level, players in tallies.items():
        for tally in players:
            counts = tally.episodes, tally.unfinished, tally.rate_text(), f"{tally.lives_lost:.1f}"
            rows.append([*[level] * (len(tallies) > 1), tally.name, *map(str, counts)])
            own = {
                "a win" if each.replay.result["status"] == "won" else "a loss": each
                for each in attempts[level]
                if each.player == tally.name
            }
            replays.append([(label, each.shown()) for label, each in own.items()])
    headers = ["Player", "Attempts", "Given up", "Wins (95% interval)", "Lives lost"]
    return Table("Recorded players", ["Level"] * (len(tallies) > 1) + headers, rows, replays)


def recorded_map(kit: Kit, level: str, players: Sequence[Tally]) -> list[Chart]:
    attempts = counted(sum(tally.episodes for tally in players), "recorded attempt")
    return kit.marked_map(f"{level}: {attempts}", players[0].match.seed, players)


def beside_bots(kit: Kit, recordings: Recordings, bots: Sequence[Tally], lab: Lab) -> Result:
    """The report's section."""
    attempts = recordings.on({"this level": kit.setup})["this level"]
    players = tallies_of(kit, attempts)
    findings = [Finding("note", _placed(tally, bots)) for tally in players]
    if not players:
        findings = [
            Finding("note", "None of the replays was played on this level and these rules.")
        ]
    labels = [f"{tally.name} (recorded)" for tally in players] + [f"{t.name} (bot)" for t in bots]
    everyone = [*players, *bots]
    wins = Series("wins", [t.rate for t in everyone], [t.interval for t in everyone])
    charts: list[Chart] = [Bars("Win rates", labels, [wins], is_share=True)]
    rows = list(map(player_row, players))
    return Result(
        "Recorded players",
        METHOD,
        findings + recordings.findings(),
        rows,
        [players_table({"": players}, {"": attempts}), *recordings.tables()],
        charts + _maps(kit, attempts, bots, lab) if players else [],
        {"players": rows, **recordings.as_json()},
    )


def _placed(player: Tally, bots: Sequence[Tally]) -> str:
    low, high = player.interval
    alike = [bot.name for bot in bots if bot.interval[0] <= high and low <= bot.interval[1]]
    nearest = min(bots, key=lambda bot: abs(bot.rate - player.rate))
    text = f"In the replays, {player.name} {player.outcome()}. "
    if len(alike) > 1:
        names = ", ".join(alike)
        return text + f"That is in line with these bots: {names}. More replays may narrow it down."
    return text + f"The nearest bot is {nearest.name}, which {nearest.outcome()}."


def _maps(kit: Kit, attempts: Sequence[Attempt], bots: Sequence[Tally], lab: Lab) -> list[Chart]:
    if kit.has_one_level:
        maps = recorded_map(kit, "This level", tallies_of(kit, attempts))
        return maps + kit.marked_map("This level: the bots", bots[0].match.seed, bots)
    by_level = defaultdict(list)
    for attempt in attempts:
        by_level[attempt.level_id].append(attempt)
    charts: list[Chart] = []
    for same in sorted(by_level.values(), key=len, reverse=True)[:MOST_MAPS]:
        seed = same[0].replay.seed
        if maps := recorded_map(kit, f"The level of seed {seed}", tallies_of(kit, same)):
            setup = kit.pinned(seed)
            matches = [bot.match._replace(setup=setup, episodes=EPISODES_A_MAP) for bot in bots]
            there = play(lab, matches, "Playing a recorded level")
            title = f"The level of seed {seed}: the bots"
            charts += maps + kit_for(setup).marked_map(title, seed, there)
    return charts


def rates_by_level(
    players: Mapping[str, Sequence[Tally]], bots: Mapping[str, Sequence[Tally]]
) -> list[Chart]:
    """On the levels that have been played: each recorded player, and each bot."""
    levels = [name for name, own in players.items() if own]
    series = []
    for kind, tallies in (("recorded", players), ("bot", bots)):
        by_name = [{tally.name: tally for tally in tallies[level]} for level in levels]
        for name in dict.fromkeys(name for own in by_name for name in own):
            rates = [own[name].rate if name in own else math.nan for own in by_name]
            ends = [own[name].interval if name in own else (math.nan,) * 2 for own in by_name]
            series.append(Series(f"{name} ({kind})", rates, ends))
    return [Bars("Win rates", levels, series, is_share=True)] if levels else []
