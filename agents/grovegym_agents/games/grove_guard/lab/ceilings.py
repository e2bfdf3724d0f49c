"""Restricted play in Grove Guard: bar something, plan again, and see how much is lost."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from grovegym.errors import InputError, suggest
from grovegym.games.grove_guard.rules import BARRABLE_COMMANDS, as_typed
from grovegym_agents.balance.result import Bars, Finding, Result, Series, Table, listed, percent
from grovegym_agents.balance.workers import Lab, Task
from grovegym_agents.games.grove_guard.lab.climbing import HIGHEST, RUNG, climb

if TYPE_CHECKING:
    from grovegym_agents.games.grove_guard.lab.kit import GroveGuardKit

GAMES = 6_000  # for each restriction, at an effort of 1
ROUNDS = 3  # after each, every restriction may borrow the others' build orders
EACH_TOWER = "each tower"
NOUNS = {"upgrade": "upgrading", "sell": "selling", "target": "targeting"}

# Costs, as shares of the last wave's health.
USELESS_BELOW = 0.02  # if barring it costs less
SOUND_ALONE_BELOW = 0.35  # then it is only replaceable, if barring all the other towers costs less
DOMINANT_ALONE_BELOW = 0.1  # if barring all the other towers costs less
DOMINANT_ABOVE = 0.4  # if barring a tower costs more

Row = dict[str, Any]
Climbed = dict[str, Any]


def restricted_play(
    kit: "GroveGuardKit", lab: Lab, seed: int, effort: float, bars: Sequence[str]
) -> Result:
    rules = kit.game.rules
    if rules.wave_count == 1 or not kit.towers:
        if bars:
            raise InputError("the cost of barring needs two waves or more, and a tower to build")
        return Result("Restricted play", "Restricted play needs two waves or more, and a tower.")
    rows: list[Row] = [{"restriction": "nothing barred", "barred": []}]
    for name in _chosen(kit, bars):
        rows.append({"restriction": f"without {name}", "without": name, "barred": [name]})
    for name in kit.towers if not bars and len(kit.towers) > 1 else ():
        others = [other for other in kit.towers if other != name]
        rows.append({"restriction": f"only {name}", "only": name, "barred": others})

    games = max(round(GAMES * effort / ROUNDS), 1)
    plans, found = _climb_all(kit, lab, seed, games, [tuple(row["barred"]) for row in rows])
    method = (
        f"Under each restriction the planner played about {games * ROUNDS:,} games, and raised "
        "hp_growth whenever it won. The cost is how much less health the last wave may then have. "
        "Another seed or a longer search can move a cost by five points or so."
        + f" It played only the random map of seed {seed}."
        * kit.game.random_map
    )
    if (free := plans[()]) is None:
        if bars:
            raise InputError("the planner wins at no hp_growth, so barring has no cost to measure")
        text = "The planner finds no win, however slowly the enemies' health grows."
        return Result("Restricted play", method, [Finding("problem", text)])
    for row in rows:
        plan = plans[tuple(row["barred"])]
        row["hp_growth"] = plan and plan["hp_growth"]
        row["cost"] = 1 - RUNG ** (plan["rung"] - free["rung"]) if plan else 1.0
        # Unlike the cost, this goes on below 0, and so tells tuning how far a tower is from use.
        users = [each["rung"] for each in found if not _keeps_to(each, row["barred"])]
        row["lead"] = 1 - RUNG ** (plan["rung"] - max(users)) if plan and users else row["cost"]
        row["wins_these_rules"] = bool(plan and plan["rung"] >= 0)
        row["commands"] = plan["commands"] if plan else []
    for row in rows:
        row["verdict"] = _verdict(row, rows, kit.towers) if free["rung"] < HIGHEST else ""
    reached = [row for row in rows if row["hp_growth"]]
    return Result(
        "Restricted play",
        method,
        list(_findings(rows, free, rules.hp_growth)),
        rows,
        [_table(kit, rows, seed)],
        [
            Bars(
                "The highest hp_growth that the planner beat",
                [row["restriction"] for row in reached],
                [Series("hp_growth", [row["hp_growth"] for row in reached])],
                mark=(rules.hp_growth, "these rules"),
            )
        ],
        {
            verdict: list({_subject(row): None for row in rows if row["verdict"] == verdict})
            for verdict in ("dominant", "useless", "replaceable")
        },
    )


def _chosen(kit: "GroveGuardKit", bars: Sequence[str]) -> list[str]:
    game = kit.game
    verbs = {words.partition(" ")[0] for words in game.verbs}
    verbs -= game.options.barred_openings(game.rules.towers)
    known = {as_typed(name): [name] for name in kit.towers}
    known |= {verb: [verb] for verb in BARRABLE_COMMANDS if verb in verbs}
    if not bars:
        return [names[0] for names in known.values()]
    known[EACH_TOWER] = kit.towers
    for name in bars:
        if as_typed(name) not in known:
            raise InputError(f"barring: there is no {name!r} to bar; {suggest(name, known)}")
    return [name for bar in bars for name in known[as_typed(bar)]]


def _climb_all(
    kit: "GroveGuardKit", lab: Lab, seed: int, games: int, bars: Sequence[tuple[str, ...]]
) -> tuple[dict[tuple[str, ...], Climbed | None], list[Climbed]]:
    """The best plan that keeps to each restriction, whichever search found it; and every plan."""
    found: list[Climbed] = []
    setups = {barred: kit.barring(kit.setup, barred) for barred in bars}
    best: dict[tuple[str, ...], Climbed | None] = dict.fromkeys(setups)
    for number in range(1, ROUNDS + 1):
        lent = [plan["order"] for plan in best.values() if plan]
        tasks = [
            Task(climb, (setup, seed, games, plan["rung"] if plan else 0, lent if plan else []))
            for setup, plan in zip(setups.values(), best.values(), strict=True)
        ]
        label = f"Planning, round {number} of {ROUNDS}"
        for plan in filter(None, list(lab.run(tasks, len(tasks), label))):
            found.append(plan)
            for barred, held in best.items():
                if _keeps_to(plan, barred) and (held is None or plan["rung"] > held["rung"]):
                    best[barred] = plan
    return best, found


def _keeps_to(plan: Climbed, barred: Sequence[str]) -> bool:
    used = {command.rsplit(" ", 2)[0].removeprefix("build ") for command in plan["commands"]}
    used |= {command.partition(" ")[0] for command in plan["commands"]}
    return not used & set(map(as_typed, barred))


def _subject(row: Row) -> str:
    return str(row.get("without") or row["only"])


def _noun(row: Row) -> str:
    return NOUNS.get(row["without"], f"the {row['without']} tower")


def _verdict(row: Row, rows: Sequence[Row], towers: Sequence[str]) -> str:
    if "only" in row:
        return "dominant" if row["cost"] < DOMINANT_ALONE_BELOW else "weaker than a mix"
    if "without" not in row:
        return ""
    if row["cost"] < USELESS_BELOW:
        alone = [other["cost"] for other in rows if other.get("only") == row["without"]]
        return "replaceable" if alone and alone[0] < SOUND_ALONE_BELOW else "useless"
    is_one_of_several = row["without"] in towers and len(towers) > 1
    return "dominant" if row["cost"] > DOMINANT_ABOVE and is_one_of_several else "earns its place"


def _findings(rows: Sequence[Row], free: Climbed, growth: float) -> Iterator[Finding]:
    top = f"hp_growth {free['hp_growth']:g}"
    if free["rung"] >= HIGHEST:
        yield Finding("problem", f"The planner still wins at {top}, the highest that it tried.")
        return
    if free["rung"] < 0:
        yield Finding(
            "problem", f"The planner finds no win at hp_growth {growth:g}, only at {top}."
        )
    else:
        room = percent(RUNG ** free["rung"] - 1)
        yield Finding(
            "note",
            f"A searched build order holds to {top}, against {growth:g} in these rules: "
            f"{room} more health in the last wave.",
        )
    for row in rows:
        name, cost = row.get("without"), percent(row["cost"])
        if row["verdict"] == "useless":
            text = f"To a strong player {_noun(row)} is useless: the planner does as well without."
            yield Finding("problem", text)
        elif row["verdict"] == "replaceable":
            text = f"The {name} tower is sound, but this search did as well without it."
            yield Finding("note", text)
        elif row["verdict"] == "dominant" and name:
            text = f"The {name} tower is dominant: without it the planner beats {cost} less health."
            yield Finding("problem", text)
        elif row["verdict"] == "dominant":
            text = f"The {row['only']} tower is dominant: alone it comes within {cost} of the best."
            yield Finding("problem", text)
    useful = [row for row in rows if row["verdict"] == "earns its place"]
    if costs := [f"{percent(row['cost'])} without {_noun(row)}" for row in useful]:
        yield Finding("good", f"The health that the planner can beat falls by {listed(costs)}.")
    alone = [row for row in rows if row["verdict"] == "weaker than a mix"]
    if alone and not any(row["verdict"] == "dominant" for row in rows):
        best = min(alone, key=lambda row: row["cost"])
        yield Finding(
            "good",
            f"No tower dominates for a player who plans. The best one alone, {best['only']}, beats "
            f"{percent(best['cost'])} less health than a mix.",
        )
    if free["loses_at"]:
        yield Finding(
            "note",
            f"Winning is not monotone: the build order that wins at {top} loses at the easier "
            f"{free['loses_at']:g}.",
        )


def _table(kit: "GroveGuardKit", rows: Sequence[Row], seed: int) -> Table:
    cells, replays = [], []
    for row in rows:
        growth = row["hp_growth"]
        cost = percent(row["cost"]) if row["barred"] else ""
        cells.append(
            [row["restriction"], f"{growth:g}" if growth else "none", cost, row["verdict"]]
        )
        command = kit.setup.changed({"hp_growth": growth}).replay("plan.txt", seed)
        plan = [("the build order, to save as plan.txt", "\n".join(row["commands"]))]
        replays.append([*plan, ("then", command)] if growth else [])
    headers = ["The planner", "Holds to hp_growth", "Cost", "Verdict"]
    return Table("Restricted play", headers, cells, replays)
