"""Grove Guard's own parts of the report."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.batch import Batch
from grovegym.env import GameEnv
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.rules.wave_edits import wave_list
from grovegym.games.grove_guard.simulation.board import board_of, exit_of, place_on_board
from grovegym.games.grove_guard.state import GRASS, START, World
from grovegym.render import level_picture
from grovegym_agents.balance.kit import Kit
from grovegym_agents.balance.result import (
    Bars,
    Chart,
    Finding,
    HeatMap,
    Lines,
    Overlay,
    Result,
    Series,
    Spot,
    Table,
    counted,
    from_rates,
    listed,
    percent,
)
from grovegym_agents.balance.running.workers import Lab, Task
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.tally import Match, Tally, tally_table
from grovegym_agents.balance.trials import load_players, play
from grovegym_agents.balance.tutorial import PUBLISHED
from grovegym_agents.games.grove_guard.bots import graded as graded_bots
from grovegym_agents.games.grove_guard.copies import PLENTY
from grovegym_agents.games.grove_guard.lab.bars import allowed_towers

GAMES_SEARCHED = 8  # at a time, for one that shows a spike
QUIET = 0.05  # lives lost in a wave, on average, below which it is no threat
SPIKE = 2  # how many times the lives of the wave before, and of the wave after
MOST_ENEMIES, MOST_TOWERS = 12, 16  # in a chart; those that matter most are kept
NO_DAMAGE = (
    "No tower on any cell can hurt the last wave. Check the towers' range and hits_air, and the "
    "enemies' armour and damage_taken."
)
FEW_CELLS = 0.1  # of all, that come near the best


def every_section(kit: Kit, lab: Lab, tallies: Sequence[Tally]) -> Iterator[Result]:
    graded = [tally for tally in tallies if tally.name not in kit.styles]
    yield _difficulty(kit.game, lab, graded)
    skills = tallies[: len(kit.skills)]
    matches = [tally.match._replace(episodes=-(-tally.episodes // 2)) for tally in skills]
    yield _maps_of(kit, lab, skills) if kit.has_one_level else board_maps(kit, lab, matches)
    yield _towers(kit.game, tallies)
    yield _gold(kit.game, graded)
    if kit.is_the_tutorials:
        yield _scenarios(kit, lab, tallies[0].match)


def _per_wave(game: GroveGuard, tally: Tally, name: str) -> NDArray[np.float64]:
    """The mean over the games that reached each wave."""
    started = tally.trace("started", game.rules.wave_count)
    return tally.trace(name, len(started)) / np.where(started, started, np.nan)


def _charted(
    names: Iterable[str], shown: Sequence[str], weights: NDArray[Any], most: int
) -> dict[str, int]:
    """The `most` heaviest of the shown kinds, each with its number, in the rules' order."""
    kinds = {name: kind for kind, name in enumerate(names) if name in shown}
    kept = sorted(kinds, key=lambda name: -weights[kinds[name]])[:most]
    return {name: kind for name, kind in kinds.items() if name in kept}


def _difficulty(game: GroveGuard, lab: Lab, tallies: Sequence[Tally]) -> Result:
    waves = list(range(1, game.rules.wave_count + 1))
    alive, lost, rows = [], [], []
    for tally in tallies:
        left = tally.episodes - tally.trace("fell", len(waves)).cumsum()
        intervals = [tally.interval_of(count) for count in left]
        alive.append(Series(tally.name, (left / tally.episodes).tolist(), intervals))
        lost.append(Series(tally.name, _per_wave(game, tally, "lives_lost").tolist()))
        rows += [
            {"bot": tally.name, "wave": wave, "survived": share, "low": low, "high": high}
            for wave, share, (low, high) in zip(waves, alive[-1].values, intervals, strict=True)
        ]
    shape = len(waves), len(game.rules.enemies)
    leaks = [each.trace("leaks", *shape) / each.episodes for each in tallies[:2]]
    by_kind = np.sum(leaks, axis=(0, 1))
    kinds = _charted(game.rules.enemies, game.rules.shown_enemies, by_kind, MOST_ENEMIES)
    names, columns = list(kinds), list(kinds.values())
    maps = [
        HeatMap(f"Leaks a game: {tally.name}", "wave", waves, "", names, counts.T[columns].tolist())
        for tally, counts in zip(tallies, leaks, strict=False)
    ]
    return Result(
        "Difficulty by wave",
        "Bands are 95% intervals. Lives lost are means over the games that reached the wave.",
        from_rates(_difficulty_findings(game, lab, tallies[1], leaks[1])),
        rows,
        charts=[
            Lines("Bots still alive after each wave", "wave", waves, alive, is_share=True),
            Lines("Lives lost in each wave", "wave", waves, lost),
            *maps,
        ],
    )


def _difficulty_findings(
    game: GroveGuard, lab: Lab, bot: Tally, leaks: NDArray[Any]
) -> Iterator[Finding]:
    lost = np.nan_to_num(_per_wave(game, bot, "lives_lost"))
    if lost.max() < QUIET:
        return
    lives = [enemy.lives for enemy in game.rules.enemies.values()]
    by_enemy = leaks.sum(axis=0) * lives
    worst = list(game.rules.enemies)[by_enemy.argmax()]
    yield Finding(
        "note",
        f"Wave {lost.argmax() + 1} is the hardest: it costs the {bot.name} bot "
        f"{counted(lost.max(), 'life', 'lives')}. Over a whole game, the {worst} takes "
        f"{percent(by_enemy.max() / by_enemy.sum())} of the lives lost. To make the game easier "
        "or harder, start with that wave or that enemy.",
        bot.replay(False),
    )
    reached = bot.trace("started", len(lost)) > 0
    if len(quiet := np.flatnonzero(reached & (lost < QUIET)) + 1) > len(lost) / 2:
        yield Finding(
            "problem",
            f"{len(quiet)} of the {len(lost)} waves pose no threat: the {bot.name} bot hardly "
            f"ever loses a life in {wave_list(quiet.tolist())}. Add enemies to a few of them, "
            "or make the game shorter.",
        )
    for wave in range(1, int(reached.sum()) - 1):
        if lost[wave] >= max(1, SPIKE * lost[wave - 1], SPIKE * lost[wave + 1]):
            census = game.rules.census(wave + 1)
            through = list(game.rules.enemies)[(leaks[wave] * lives).argmax()]
            yield Finding(
                "problem",
                f"Wave {wave + 1} ({listed([f'{n} × {name}' for name, n in census.items()])}) is "
                f"a spike: the {bot.name} bot loses {lost[wave]:.1f} lives in it, most to the "
                f"{through}, against {lost[wave - 1]:.1f} before and {lost[wave + 1]:.1f} after. "
                "Unless it is meant as a boss wave, send fewer of them, or raise the bonus of "
                "the wave before.",
                _replay_of_wave(lab, bot, wave, lost[wave]),
            )


def _replay_of_wave(lab: Lab, bot: Tally, wave: int, usual: float) -> str | None:
    """One of its games that loses at least the usual lives in that wave. It counts from 0."""
    end = bot.match.seed + bot.episodes
    for first in range(bot.match.seed, end, GAMES_SEARCHED):
        seeds = range(first, min(first + GAMES_SEARCHED, end))
        for game in play(lab, [bot.match._replace(episodes=1, seed=s) for s in seeds], "Searching"):
            if game.traces["lives_lost"][wave] >= usual:
                return bot.match.setup.replay(bot.name, game.match.seed)
    return None


def board_maps(kit: Kit, lab: Lab, matches: Sequence[Match]) -> Result:
    setup = kit.pinned(matches[0].seed)
    return _maps_of(
        kit, lab, play(lab, [m._replace(setup=setup) for m in matches], "Playing one map")
    )


def kill_map(env: GameEnv, title: str, tallies: Sequence[Tally]) -> Overlay:
    """Of the board that `env` is playing. Without tallies it is only the picture."""
    world, games = env.batch.world(0), sum(tally.episodes for tally in tallies)
    config, shape = world.config, board_of(world).shape
    kills, escapes = (
        sum((tally.trace(name, *shape) / games for tally in tallies), np.zeros(shape))
        for name in ("kills", "escapes")
    )
    exits = (exit_of(world, route) for route in range(config.route_count if tallies else 0))
    cells = sorted({divmod(int(place_on_board(config, at.x, at.y)), shape[1]) for at in exits})
    loss = next(filter(None, (tally.replay(False) for tally in tallies)), None)
    spots = [
        Spot(
            (x + 0.5) / shape[1],
            (y + 0.5) / shape[0],
            escapes[y, x],
            f"{escapes[y, x]:.1f} get through",
            replay=loss,
        )
        for y, x in cells
    ]
    picture = level_picture(env.game, env.batch.memory[0])
    return Overlay(title, picture, np.where(kills > 0, kills, np.nan), spots)


def _maps_of(kit: Kit, lab: Lab, tallies: Sequence[Tally]) -> Result:
    first, rules = tallies[0].match, kit.game.rules
    setup = first.setup
    env = setup.make_env()
    env.reset(seed=first.seed)
    picture, world = level_picture(env.game, env.batch.memory[0]), env.batch.world(0)
    charts: list[Chart] = [
        kill_map(env, f"Where enemies die, a game: {tally.name}", [tally]) for tally in tallies
    ]

    towers = [n for n in allowed_towers(kit.game, on_grass=True) if rules.towers[n].fires]
    tasks = [Task(cell_worths, (setup, name, first.seed)) for name in towers]
    rows, is_grass = [], board_of(world)["ground"] == GRASS
    spent = sum(tally.trace("spent", len(rules.towers)) for tally in tallies)
    charted = _charted(rules.towers, towers, np.asarray(spent), MOST_TOWERS)
    for name, worths in zip(towers, list(lab.run(tasks, len(tasks), "Rating cells")), strict=True):
        if name in charted:
            cells = np.where(is_grass, worths, np.nan)
            charts.append(Overlay(f"What a cell is worth: {name}", picture, cells))
        rows += [
            {"tower": name, "x": column, "y": row, "damage": worths[row][column]}
            for row, column in np.argwhere(is_grass).tolist()
        ]
    which = "" if kit.has_one_level else f" The map is the one that seed {first.seed} gives."
    method = "A cell's worth is the damage that one new tower there, alone, does to the last wave."
    return Result("Maps", method + which, _cell_findings(rows), rows, charts=charts)


def cell_worths(setup: Setup, tower: str, seed: int) -> list[list[float]]:
    env = setup.make_env()
    game = GroveGuard(cast(GroveGuard, env.game).options)  # turn-based, so `start` plays the wave
    batch, worths = Batch(game, game.rules.width), []
    for y in range(game.rules.height):
        batch.seed([seed] * batch.size, batch.everyone())
        batch.reset(batch.everyone())
        for slot in range(batch.size):
            world: World = batch.world(slot)
            world.state.gold = world.state.lives = PLENTY
            world.state.wave = world.episode.score = game.rules.wave_count - 1
        scripts = [[game.parse_action(f"build {tower} {x} {y}"), START] for x in range(batch.size)]
        dealt = graded_bots.novice(env).follow(batch, scripts)["cell_dealt"]
        worths.append([dealt.get(y * batch.size + x, 0.0) for x in range(batch.size)])
    return worths


def _cell_findings(rows: Sequence[dict[str, Any]]) -> list[Finding]:
    best = max(rows, key=lambda row: row["damage"], default={"damage": 0})
    if not best["damage"]:
        return [Finding("problem", NO_DAMAGE)]
    same = np.array([row["damage"] for row in rows if row["tower"] == best["tower"]])
    good = (same >= 0.75 * same.max()).sum()
    advice = (
        "Few cells come close, so most players will build there. A rock on it would stop that."
        if good <= max(FEW_CELLS * len(same), 1)
        else f"{good} of the {len(same)} cells are nearly as good. To make placing matter more, "
        "put rocks on some of them."
    )
    text = (
        f"The best cell is ({best['x']}, {best['y']}): one {best['tower']} tower there does "
        f"{best['damage']:,.0f} damage to the last wave, against {np.median(same):,.0f} on a "
        f"typical cell. {advice}"
    )
    return [Finding("note", text, is_minor=True)]


def _towers(game: GroveGuard, tallies: Sequence[Tally]) -> Result:
    names, rows = list(game.rules.towers), []
    yields, shares, cells = [], [], []
    in_all = np.sum([tally.trace("spent", len(names)) for tally in tallies], axis=0)
    charted = _charted(names, game.rules.shown_towers, in_all, MOST_TOWERS)
    labels, kinds = list(charted), list(charted.values())
    for tally in tallies:
        built, spent, dealt = (tally.trace(k, len(names)) for k in ("built", "spent", "dealt"))
        per_gold = dealt / np.where(spent, spent, np.nan)
        share = spent / max(spent.sum(), 1)
        yields.append(Series(tally.name, per_gold[kinds].tolist()))
        shares.append(Series(tally.name, share[kinds].tolist()))
        for kind in np.flatnonzero(spent).tolist():
            row = {
                "bot": tally.name,
                "tower": names[kind],
                "built": built[kind] / tally.episodes,
                "share_of_gold": float(share[kind]),
                "damage_per_gold": per_gold[kind],
            }
            rows.append(row)
            numbers = f"{row['built']:.1f}", percent(row["share_of_gold"]), f"{per_gold[kind]:.1f}"
            cells.append([tally.name, names[kind], *numbers])
    return Result(
        "Towers",
        "Damage is the health really removed. A tower bought early has longer to earn it, and a "
        "slow or a stun shows up in the others' damage. For a tower's worth, see the exploits.",
        [],
        rows,
        [Table("", ["Bot", "Tower", "Built a game", "Share of gold", "Damage per gold"], cells)],
        [
            Bars("Damage per gold", labels, yields),
            Bars("Share of gold spent", labels, shares, True),
        ],
    )


def _gold(game: GroveGuard, tallies: Sequence[Tally]) -> Result:
    waves = list(range(1, game.rules.wave_count + 1))
    spent = [Series(t.name, _per_wave(game, t, "gold_spent").cumsum().tolist()) for t in tallies]
    kept = [Series(t.name, _per_wave(game, t, "gold_unspent").tolist()) for t in tallies]
    rows = [
        {"bot": paid.label, "wave": wave, "spent": total, "unspent": rest}
        for paid, left in zip(spent, kept, strict=True)
        for wave, total, rest in zip(waves, paid.values, left.values, strict=True)
        if np.isfinite(total)
    ]
    charts: list[Chart] = [
        Lines("Gold spent so far", "wave", waves, spent),
        Lines("Gold unspent as the wave starts", "wave", waves, kept),
    ]
    return Result("Gold", "Means over the games that reached the wave.", [], rows, charts=charts)


def _scenarios(kit: Kit, lab: Lab, like: Match) -> Result:
    episodes = max(like.episodes // 5, 1)
    matches = [
        Match(kit.setup, bot, episodes, like.seed) for bot in load_players(kit.setup, [*PUBLISHED])
    ]
    tallies = {tally.name: tally for tally in play(lab, matches, "Playing the scenarios")}
    table = tally_table("", list(tallies.values()))
    rows = [[*row, said] for row, said in zip(table.rows, PUBLISHED.values(), strict=True)]
    return Result(
        "The tutorial's scenarios",
        "Four fixed defences, beside what the tutorial reports for them.",
        [],
        [tally.row() for tally in tallies.values()],
        [table._replace(headers=[*table.headers, "In the tutorial"], rows=rows)],
    )
