"""Measures a game against its targets."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from grovegym.errors import InputError, suggest
from grovegym_agents.balance.kit import Kit, kit_for
from grovegym_agents.balance.result import Finding, Result, Table, counted, listed, percent
from grovegym_agents.balance.running.workers import LOCAL, Lab
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.tally import Match, Player, Tally
from grovegym_agents.balance.targets import Aim, Target, Targets
from grovegym_agents.balance.trials import load_players, play, solve_levels

COST_MARGIN = 0.02  # tuning aims this far above a cost, since another search may find less


class Verdict(NamedTuple):
    target: str
    measured: str
    met: bool
    value: float
    low: float
    high: float
    miss: float  # how far off it is, about 0 to 1; it is above 0 too if it is met only narrowly
    is_close: bool = False  # whether other seeds might give the other answer
    replay: str | None = None


@dataclass(frozen=True)
class Goal:
    where: str  # for messages
    target: Target
    kit: Kit
    player: Player | None
    episodes: int
    level: str = ""  # in a pack
    before: "Goal | None" = None  # the same on the level before, for `max_drop`
    is_fixed: bool = False  # whether `tune` must leave its level's rules alone

    @property
    def is_slow(self) -> bool:
        return self.player is None

    def changed(self, rules: Mapping[str, Any]) -> "Goal":
        setup = self.kit.setup.changed({} if self.is_fixed else rules, "tune")
        before = self.before and self.before.changed(rules)
        return replace(self, kit=kit_for(setup), before=before) if rules else self


def goals_of(targets: Targets) -> list[Goal]:
    def goal_on(level: str, setup: Setup, aim: Aim) -> Goal:
        where, target = f"{targets.source}: target {aim.number}", aim.target
        with _blaming(where):
            player = load_players(setup, [target.player])[0] if target.player else None
        episodes = target.episodes or targets.document.episodes
        return Goal(where, target, kit_for(setup), player, episodes, level)

    goals = []
    for aim in targets.goals:
        goal, before = goal_on(aim.level, aim.setup, aim), aim.before
        if before and before.setup:
            goal = replace(goal, before=goal_on(before.name, before.setup, aim))
        goals.append(goal)
    return goals


def check(targets: Targets, seed: int | None = None, lab: Lab = LOCAL) -> Result:
    """Measures a game against its targets. The result's `ok` says whether all are met."""
    seed = targets.document.seed if seed is None else seed
    goals, title = goals_of(targets), kit_for(targets.setup).game.title
    unloaded = [
        Verdict(f"the level loads ({level.name})", level.error, False, 0, 0, 0, 1)
        for level in targets.unloaded
    ]
    result = summary(f"{title}: targets", unloaded + measure(goals, seed, lab))
    result.findings += dict.fromkeys(note for pack in targets.packs for note in pack.notes())
    others = dict.fromkeys(name for pack in targets.packs for name in pack.passed_over)
    result.details |= {"game": targets.setup.name, "seed": seed, "passed_over": list(others)}
    return result


def measure(goals: Sequence[Goal], seed: int, lab: Lab) -> list[Verdict]:
    def match_of(goal: Goal, player: Player) -> Match:
        return Match(goal.kit.setup, player, goal.episodes, seed, bool(goal.target.wave))

    played = (each for goal in goals for each in (goal.before, goal) if each)
    matches = [match_of(goal, goal.player) for goal in played if goal.player]
    distinct = {repr(match): match for match in matches}  # a pack's level is in two comparisons
    results = dict(zip(distinct, play(lab, list(distinct.values()), "Checking"), strict=True))
    tallies, verdicts = (results[repr(match)] for match in matches), []
    for goal in goals:
        with _blaming(goal.where):
            if goal.before:
                verdict = _drop(goal, goal.before.level, next(tallies), next(tallies))
            elif goal.player:
                verdict = (_figure if goal.target.figure else _wins)(goal, next(tallies))
            else:
                verdict = (_solvable if goal.target.solvable else _barring)(goal, seed, lab)
        name = goal.target.name or verdict.target + _where(goal)
        verdicts.append(verdict._replace(target=f"{name} ({goal.level})" if goal.level else name))
    return verdicts


def summary(title: str, verdicts: Sequence[Verdict]) -> Result:
    findings = [
        Finding("problem", f"Missed: {each.target}. Measured: {each.measured}.", each.replay)
        for each in verdicts
        if not each.met
    ]
    is_met = not findings
    findings += [
        Finding(
            "note",
            f"Close: by luck alone, other seeds might {'miss' if each.met else 'meet'} "
            f"{each.target!r}. More `episodes` in the targets file may settle it.",
        )
        for each in verdicts
        if each.is_close
    ]
    if is_met:
        findings.insert(0, Finding("good", "Every target is met."))
    cells = [[each.target, each.measured, "met" if each.met else "MISSED"] for each in verdicts]
    rows = [{k: v for k, v in each._asdict().items() if k != "miss"} for each in verdicts]
    table = Table("", ["Target", "Measured", ""], cells)
    return Result(
        title, "Rates and means are bots', with 95% intervals.", findings, rows, [table], ok=is_met
    )


def _wins(goal: Goal, whole: Tally) -> Verdict:
    target = goal.target
    tally = goal.kit.of_wave(whole, target.wave)[0] if target.wave else whole
    low, high = target.win_rate or (float(target.result == "wins"),) * 2
    wanted = f"wins {percent(low)[:-1]}–{percent(high)}" if target.win_rate else target.result
    is_easy, met = tally.rate > high, low <= tally.rate <= high
    # Tuning aims a standard error inside each end, so that fresh seeds agree.
    inset = 0 if tally.is_exact else min(0.5 / math.sqrt(tally.episodes), (high - low) / 4)
    miss = max(low + inset * (low > 0) - tally.rate, tally.rate - high + inset * (high < 1), 0)
    if not met:
        closeness = goal.kit.closeness(whole)
        miss = miss / 2 + (closeness if is_easy else 1 - closeness)
    start, end = tally.interval
    is_close = any(start < bound < end for bound in (low, high) if 0 < bound < 1)
    measured = tally.outcome()
    if tally.is_exact:
        figures = [f"{name} {whole.mean(name):.4g}" for name in list(whole.sums)[:-2]]
        measured += f" ({', '.join(figures)})" if figures else ""
    replay = tally.replay(is_easy) or tally.replay(not is_easy)
    return Verdict(
        f"{tally.name} {wanted}", measured, met, tally.rate, start, end, miss, is_close, replay
    )


def _drop(goal: Goal, level_before: str, before: Tally, after: Tally) -> Verdict:
    most, drop = goal.target.max_drop or 0, before.rate - after.rate
    # Newcombe's interval for the difference of two rates.
    low = drop - math.hypot(before.rate - before.interval[0], after.interval[1] - after.rate)
    high = drop + math.hypot(before.interval[1] - before.rate, after.rate - after.interval[0])
    return Verdict(
        f"{after.name} wins at most {100 * most:g} points less than on the level before",
        f"{after.rate_text()}, after {before.rate_text()} on {level_before}",
        round(drop, 9) <= most,
        drop,
        low,
        high,
        max(round(drop, 9) - most, 0),
        low < most < high,
        after.replay(False),
    )


def _figure(goal: Goal, tally: Tally) -> Verdict:
    name, (low, high) = goal.target.figure or "", goal.target.between or (0, 0)
    wanted = f"{tally.name} averages {name} {low:g} to {high:g}"
    replay = tally.match.setup.replay(tally.name, tally.match.seed)
    if goal.target.wave:
        tally = goal.kit.of_wave(tally, goal.target.wave)[1]
    if name not in tally.sums:
        owner = "a wave" if goal.target.wave else "the game"
        raise InputError(f"figure: {owner} has no {name!r}; {suggest(name, tally.sums)}")
    if not tally.episodes:
        return Verdict(wanted, "no game reaches the wave", False, 0, 0, 0, 2, replay=replay)
    mean, margin = tally.mean(name), tally.margin(name)
    miss = max(low - mean, mean - high, 0) / (max(abs(low), abs(high), abs(mean)) or 1)
    start, end = mean - margin, mean + margin
    measured = f"{mean:.4g}" + ("" if tally.is_exact else f" ({start:.4g} to {end:.4g})")
    is_close = any(start < bound < end for bound in (low, high))
    return Verdict(wanted, measured, not miss, mean, start, end, miss, is_close, replay)


def _solvable(goal: Goal, seed: int, lab: Lab) -> Verdict:
    levels = 1 if goal.kit.has_one_level else goal.target.solvable or 1
    solved = solve_levels(goal.kit.setup, levels, goal.target.budget, seed, lab)
    share, measured = solved.solved / levels, f"the solver {solved.outcome()}"
    wanted = (
        "the level can be solved" if levels == 1 else f"{counted(levels, 'level')} can be solved"
    )
    return Verdict(
        wanted, measured, share == 1, share, share, share, 1 - share, False, solved.replay
    )


def _barring(goal: Goal, seed: int, lab: Lab) -> Verdict:
    target = goal.target
    rows = goal.kit.restricted_play(lab, seed, target.effort, [target.barring or ""]).rows
    rows = [row for row in rows if "without" in row]
    costs = {row["without"]: row["cost"] for row in rows}
    least, wanted = min(costs.values()), target.costs or 0
    return Verdict(
        f"barring {target.barring} costs the solver {percent(wanted)} or more",
        listed([f"{row['without']} {percent(row['cost'])}{_spread(row)}" for row in rows]),
        least >= wanted,
        least,
        least,
        least,
        sum(max(wanted + COST_MARGIN - max(row["lead"], -0.5), 0) for row in rows),
    )


def _where(goal: Goal) -> str:
    own = goal.target.model_dump(include={"wave", "level", "difficulty", "scenario", "barred"})
    given = [f"{key} {value}" for key, value in own.items() if value is not None]
    return f" ({', '.join(given)})" if given else ""


@contextmanager
def _blaming(where: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _spread(row: dict[str, Any]) -> str:
    """Of separate searches, where the game's kit measures it."""
    return (
        f" ({percent(row['cost_low'])[:-1]}–{percent(row['cost_high'])})"
        if "cost_low" in row
        else ""
    )
