"""Whether a first guess does as well as the expert, under the designer's own rules."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple, cast

from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.rules import GroveGuardRules
from grovegym.games.grove_guard.rules.values import as_typed
from grovegym_agents.balance.kit import Kit
from grovegym_agents.balance.result import Finding, Result, Table, counted, listed
from grovegym_agents.balance.running.workers import Lab, Task
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.tally import Match, Player, Tally
from grovegym_agents.balance.trials import load_players, play
from grovegym_agents.catalog import load
from grovegym_agents.evaluation import play_seeds
from grovegym_agents.games.grove_guard import MINDLESS
from grovegym_agents.games.grove_guard.bots.simple import SimpleSearch
from grovegym_agents.games.grove_guard.lab.bars import allowed_towers

AS_WELL = 0.1  # of the starting lives: to keep this many fewer is to do about as well
EXPERT_GAMES = 20  # if it has not played already
ORDER_SHOWN, TOWERS_NAMED, ROWS_SHOWN = 7, 4, 12


class Played(NamedTuple):
    """One game under the designer's rules, by a simple strategy or by an agent."""

    name: str
    towers: list[str]  # the kinds that it keeps to
    won: bool
    lives: int
    wave: int
    commands: list[str]
    replay: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if key != "replay"}


def simple_play(
    kit: Kit, lab: Lab, seed: int, tallies: Sequence[Tally]
) -> tuple[Result, list[Played], list[str]]:
    """Also every win that was seen, and the towers with which a first guess matches the expert.

    The tallies are traced. One that wins with a single kind of tower counts as a first guess too.
    """
    (found,) = lab.run([Task(simple_strategies, (kit.setup, seed))], 1, "Trying simple strategies")
    strategies = [Played(*fields) for fields in found]
    if strategies:
        strategies[0] = strategies[0]._replace(replay=kit.setup.replay("simple", seed))
    agents = _wins_of(kit, lab, seed, tallies)
    wins = [at._replace(towers=_built(kit.game, at.commands)) for at in strategies if at.won]
    guesses = wins + [game for tally, game in agents if _is_a_guess(kit, tally, game)]
    method = (
        "A simple strategy builds one kind of tower, or two in turn, on the cells that cover most "
        "of the route, and upgrades first or last. Each was played under your rules."
    )
    findings: list[Finding] = []
    matching: list[Played] = []
    if guesses or any(_is_the_users(kit, tally) for tally, _ in agents):
        expert = _expert_on(kit, lab, seed, tallies)
        slack = AS_WELL * kit.start_lives
        matching = [each for each in guesses if each.lives >= expert.mean("lives") - slack]
        matching.sort(key=lambda each: (len(each.towers), -each.lives))
        findings += _on_guesses(kit, seed, guesses, matching, expert)
        findings += _on_users_agents(kit, agents, matching, expert)
    if strategies and not guesses:
        best = strategies[0]
        text = f"{_where(kit, seed)}no simple strategy wins: the best, {best.name}, falls on wave"
        findings.append(Finding("good", _sentence(f"{text} {best.wave}."), best.replay))
    result = Result(
        "Simple strategies",
        method,
        findings,
        tables=[_table(kit, strategies, seed)] if strategies else [],
        details={"simple_strategies": [each.as_json() for each in strategies]},
    )
    wins += [game for _, game in agents]
    simplest = (each for each in matching if len(each.towers) == len(matching[0].towers))
    return result, wins, sorted({name for each in simplest for name in each.towers})


def simple_strategies(setup: Setup, seed: int) -> list[Played]:
    env = setup.make_env()
    env.reset(seed=seed)
    words = env.game.action_names
    return [
        Played(at.name, at.towers, at.won, at.lives, at.wave, [words[n] for n in at.actions])
        for at in SimpleSearch(cast(GroveGuard, env.game), env.get_state()).best_of_each()
    ]


def one_game(setup: Setup, player: Player, seed: int) -> Played:
    env = setup.make_env()
    with player.file.opened() if player.file else nullcontext(player.name) as source:
        (outcome,) = play_seeds(load(source, env), range(seed, seed + 1))
    commands = [env.game.action_names[action] for action in outcome.actions]
    towers = _built(cast(GroveGuard, env.game), commands)
    lives, wave = (int(outcome.results[key]) for key in ("lives", "wave"))
    return Played(player.name, towers, outcome.status == "won", lives, wave, commands)


def _built(game: GroveGuard, commands: Sequence[str]) -> list[str]:
    """The kinds of tower."""
    openings = {command.rsplit(" ", 2)[0] for command in commands}
    return [name for name in game.rules.towers if f"build {as_typed(name)}" in openings]


def _wins_of(kit: Kit, lab: Lab, seed: int, tallies: Sequence[Tally]) -> list[tuple[Tally, Played]]:
    """One win of each player that has one on this map."""
    winners = [tally for tally in tallies if tally.wins]
    seeds = [tally.examples[True] if kit.has_one_level else seed for tally in winners]
    chosen = list(zip(winners, seeds, strict=True))
    tasks = [Task(one_game, (tally.match.setup, tally.match.player, s)) for tally, s in chosen]
    games = [Played(*fields) for fields in lab.run(tasks, len(tasks), "Studying wins")]
    return [
        (tally, game._replace(replay=tally.match.setup.replay(tally.name, own_seed)))
        for (tally, own_seed), game in zip(chosen, games, strict=True)
        if game.won
    ]


def _is_the_users(kit: Kit, tally: Tally) -> bool:
    return tally.name not in (*kit.skills, *kit.styles, *MINDLESS, "simple")


def _is_a_guess(kit: Kit, tally: Tally, game: Played) -> bool:
    """Whether it always keeps to one kind of tower, and mostly wins."""
    is_plain = _is_the_users(kit, tally) or tally.name in MINDLESS
    return is_plain and len(tally.traces["built"]) == len(game.towers) == 1 and tally.rate > 0.5


def _expert_on(kit: Kit, lab: Lab, seed: int, tallies: Sequence[Tally]) -> Tally:
    name = kit.skills[-1]
    if kit.has_one_level and (own := [tally for tally in tallies if tally.name == name]):
        return own[0]
    setup = kit.pinned(seed)
    return play(lab, [Match(setup, load_players(setup, [name])[0], EXPERT_GAMES, seed)], "Playing")[
        0
    ]


def _on_guesses(
    kit: Kit, seed: int, guesses: Sequence[Played], matching: Sequence[Played], expert: Tally
) -> Iterator[Finding]:
    if not guesses:
        return
    best = matching[0] if matching else max(guesses, key=lambda each: each.lives)
    kept = f"{best.lives} of {kit.start_lives} lives"
    experts = f"{round(expert.mean('lives'), 1):g}"
    if not matching:
        text = (
            f"{_where(kit, seed)}a first guess can win ({best.name}, with {kept}), but planning "
            f"pays: the expert bot keeps {experts}. If no first guess should win, strengthen the "
            "waves: `balance fix` with `--player simple --win-rate 0:0` finds how."
        )
        yield Finding("note", _sentence(text), best.replay)
        return
    towers = listed(best.towers)
    subject = f"{towers} towers alone win" if best.towers else "building nothing wins"
    text = (
        f"{_where(kit, seed)}{subject} your game with {kept}, about as well as the expert bot, "
        f"which keeps {experts}. {_build_order(best)}{_remedy(kit.game, matching)}"
    )
    replay = best.replay or kit.setup.replay("plan.txt", seed, "\n".join(best.commands))
    yield Finding("problem", _sentence(text), replay, leads=True)


def _on_users_agents(
    kit: Kit, agents: Sequence[tuple[Tally, Played]], matching: Sequence[Played], expert: Tally
) -> Iterator[Finding]:
    for tally, game in agents:
        if not _is_the_users(kit, tally):
            continue
        lives = tally.mean("lives") if kit.has_one_level else game.lives
        said = f"Your agent {tally.name} keeps {round(lives, 1):g} of {kit.start_lives} lives"
        if game in matching:
            text = (
                f"{said} with only {game.towers[0]} towers. After each change to the rules, run "
                "it again to see whether that still wins."
            )
            yield Finding("note", text, game.replay)
        elif lives > expert.mean("lives") + AS_WELL * kit.start_lives:
            text = (
                f"{said}, and the expert bot {round(expert.mean('lives'), 1):g}. Good players may "
                "find the game easier than the bots do, so test any hard mode with your agent."
            )
            yield Finding("note", text, game.replay)


def _build_order(game: Played) -> str:
    purchases = [command for command in game.commands if command not in ("start", "wait")]
    more = ", and so on" if purchases[ORDER_SHOWN:] else ""
    return f"The build order: {', '.join(purchases[:ORDER_SHOWN])}{more}. " if purchases else ""


def _remedy(game: GroveGuard, matching: Sequence[Played]) -> str:
    best, kinds = matching[0], allowed_towers(game)
    alone = list(dict.fromkeys(each.towers[0] for each in matching if len(each.towers) == 1))
    harder = "Raise hp_growth, or add enemies to the later waves."
    if not best.towers:
        return harder
    if len(kinds) <= len(best.towers):
        return f"{harder} Another kind of tower, and an enemy that needs it, would add a choice."
    if len(alone) > 1:
        others = alone[1:TOWERS_NAMED]
        others += [counted(len(alone) - TOWERS_NAMED, "other kind")] if alone[TOWERS_NAMED:] else []
        return f"Other towers also win alone ({listed(others)}), so the waves are weak. {harder}"
    if not alone:
        return f"Add an enemy that needs another tower. Or {harder[0].lower()}{harder[1:]}"
    return f"Make the {alone[0]} dearer or weaker, or add {_counter_to(game.rules, alone[0])}."


def _counter_to(rules: GroveGuardRules, name: str) -> str:
    tower = rules.towers[name]
    if not tower.hits_air:
        return "flying enemies, which it cannot hit"
    if tower.damage_type:
        return f"enemies that resist {tower.damage_type} damage"
    if tower.poison:
        return "enemies that are immune to poison"
    if tower.splash or tower.chain:
        return "a few tough enemies, far apart"
    return "swarms of small enemies" if tower.ignores_armour else "enemies with more armour"


def _table(kit: Kit, strategies: Sequence[Played], seed: int) -> Table:
    rows, replays = [], []
    for each in strategies[:ROWS_SHOWN]:
        rows.append(
            [each.name, "wins" if each.won else f"falls on wave {each.wave}", str(each.lives)]
        )
        text = "\n".join(each.commands)
        command = kit.setup.replay("plan.txt", seed, text)
        replays.append([("the build order, to save as plan.txt", text), ("then", command)])
    title = "The best simple strategies" if strategies[ROWS_SHOWN:] else "Simple strategies"
    return Table(title, ["Strategy", "Result", "Lives"], rows, replays)


def _where(kit: Kit, seed: int) -> str:
    return "" if kit.has_one_level else f"on the map of seed {seed}, "


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
