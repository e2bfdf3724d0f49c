"""Finds a small change to the rules that meets the targets."""

import math
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from grovegym.errors import InputError, require_extra, suggest
from grovegym.files import note_input, tracking_files, user_path
from grovegym.files.outputs import Output
from grovegym.rulebook import refuse_idle
from grovegym_agents.balance.kit import Kit, Range
from grovegym_agents.balance.result import TUNED_RULES, Finding, Result, Table, counted, listed
from grovegym_agents.balance.running.workers import LOCAL, Lab
from grovegym_agents.balance.targets import Targets
from grovegym_agents.balance.tools.check import Goal, Verdict, goals_of, measure, summary
from grovegym_agents.balance.tools.tuned_rules import MapWriter, RulesWriter

Change = tuple[tuple[str, float], ...]  # only the levers that move

KEY_COST = 0.15  # the size of moving one more lever, where moving one across its range is 1
MISS_WEIGHT = 100  # against size, which among misses should only break ties
# Changes near the smallest tend to share its luck, so later tries on fresh seeds skip ahead.
CONFIRMED_RANKS = 0, 1, 3, 7, 15
FRESH = 10**9  # seeds between the search's, and each confirmation's


class _Judge:
    """Scores changes, each only once."""

    def __init__(
        self, kit: Kit, goals: Sequence[Goal], ranges: Mapping[str, Range], seed: int, lab: Lab
    ) -> None:
        self._kit, self._goals, self._ranges, self._seed, self._lab = kit, goals, ranges, seed, lab
        self._moving = _moving(goals)
        self.misses: dict[Change, float] = {}
        self.meeting: list[Change] = []  # the smallest first, and those with a margin before any

    def step(self, key: str) -> float:
        """A round number that cuts the range into 8 to 80 parts."""
        low, high = self._ranges[key]
        step = math.pow(10, math.floor(math.log10((high - low) / 8)))
        return max(step, 1) if isinstance(self._kit.lever_value(key), int) else step

    def starts(self, key: str) -> list[float]:
        """A lever's values now. Targets on different levels may have different ones."""
        return sorted({goal.kit.lever_value(key) for goal in self._moving})

    def change(self, values: Mapping[str, float]) -> Change:
        """A lever with no value stays where it is, unless that is outside its range."""
        moves = []
        for key, (low, high) in self._ranges.items():
            now = self._kit.lever_value(key)
            value = values.get(key, now)
            rounded = now if value == now else round(value / self.step(key)) * self.step(key)
            to = self._kit.fitted(key, allowed := min(max(rounded, low), high))
            is_outside = any(not low <= start <= high for start in self.starts(key))
            if now not in (allowed, to) or (is_outside and self.starts(key) != [to]):
                moves.append((key, to))
        return tuple(moves)

    def size(self, change: Change) -> float:
        spans = {key: high - low for key, (low, high) in self._ranges.items()}
        return sum(KEY_COST + abs(to - self._kit.lever_value(k)) / spans[k] for k, to in change)

    def score(self, change: Change) -> float:
        """The lower the better. Every miss is worse than every change that has none."""
        if change not in self.misses:
            self.misses[change] = self._miss(change)
            self.meeting.sort(key=self.score)
        miss = self.misses[change]
        return self.size(change) + (MISS_WEIGHT * miss + 2 * len(self._ranges) if miss else 0)

    def measure(self, change: Change, goals: Sequence[Goal], seed: int) -> list[Verdict]:
        return measure(_changed(goals, self._kit, change), seed, self._lab)

    def _miss(self, change: Change) -> float:
        try:
            self._kit.moved(dict(change)).make_env()
            _changed(self._goals, self._kit, change)
        except InputError:
            return 2.0 * len(self._goals)  # the levers' ends are valid alone, but not together
        verdicts = self.measure(change, [g for g in self._goals if not g.is_slow], self._seed)
        slow = [goal for goal in self._goals if goal.is_slow]
        sizes = [self.size(other) for other in self.meeting if not self.misses[other]]
        if not all(verdict.met for verdict in verdicts):
            return sum(verdict.miss for verdict in verdicts) + len(slow)
        # A slow target is worth measuring only for a change that could be the answer.
        if not slow or self.size(change) < min(sizes, default=math.inf):
            verdicts += self.measure(change, slow, self._seed)
            if all(verdict.met for verdict in verdicts):
                self.meeting.append(change)
        return sum(verdict.miss for verdict in verdicts)

    def shrink(self) -> None:
        """Takes each move of the best change back, whole or in part, for as long as that works."""
        best = None
        while self.meeting and best != self.meeting[0]:
            best = self.meeting[0]
            for key, value in best:
                now = self._kit.lever_value(key)
                for share in (0, 0.5, 0.8):
                    self.score(
                        self.change(dict(self.meeting[0]) | {key: now + share * (value - now)})
                    )


@tracking_files()
def tune(
    targets: Targets,
    ranges: Mapping[str, Range] | None = None,
    out: str | os.PathLike[str] | None = None,
    trials: int = 100,
    seed: int | None = None,
    lab: Lab = LOCAL,
    force: bool = False,
    level: str | os.PathLike[str] | None = None,
) -> Result:
    """Finds a small change to the rules that meets the targets.

    Args:
        targets: From `read_targets`.
        ranges: The rules that may move, each with its low and high end. Default: the file's.
        out: A rules file. It is written only if a change meets every target on fresh seeds too.
            Otherwise the nearest miss goes beside it, with "-nearest" in its name.
        trials: How many rule sets the search tries.
        seed: In place of the file's.
        lab: From `open_lab`.
        force: Whether `out` may replace a file that `tune` did not write.
        level: One of the targets' maps, by its file or its name. Only its own numbers move, only
            the targets that bear on it count, and `out` is a map to play in its place.
    """
    require_extra("lab", "optuna", "balance tune")
    for path in targets.inputs:
        note_input(path)
    for each in targets.unloaded:
        raise InputError(f"{targets.source}: mend this level first: {each.error}")
    goals = _on_one_map(goals_of(targets), level) if level else goals_of(targets)
    moving = _moving(goals)
    kit = moving[0].kit
    output = Output(out, TUNED_RULES, force) if out else None
    seed = targets.document.seed if seed is None else seed
    if not (ranges := dict(ranges or targets.document.tune)):
        raise InputError(f"{targets.source}: name the keys to move, in [tune] or with --move")
    games = [*kit.check_ranges(ranges, "tune"), *(goal.kit.game for goal in moving)]
    refuse_idle("tune", ranges, games)
    setups = list({goal.kit.setup.identity: goal.kit.setup for goal in moving}.values())
    writer = (MapWriter if level else RulesWriter)(setups, Path(targets.source).name)
    for key, ends in ranges.items():
        end = ends[ends[0] == kit.lever_value(key)]
        writer.check(key, kit.all_changes({key: kit.fitted(key, end)}))
    judge = _Judge(kit, goals, ranges, seed, lab.quiet())
    judge.score(least := judge.change({}))
    if judge.misses[least]:
        _search(judge, kit, ranges, trials, seed, lab)
        judge.shrink()

    nearest = min(judge.misses, key=judge.score)
    tries = [judge.meeting[n] for n in CONFIRMED_RANKS if n < len(judge.meeting)]
    for attempt, change in enumerate(tries or [nearest], 1):
        verdicts = measure(_changed(goals, kit, change), seed + attempt * FRESH, lab)
        result = summary(f"{kit.game.title}: tuning", verdicts)
        result.ok = result.ok and bool(tries)
        if result.ok:
            break
    moves = [
        [key, " or ".join(f"{now:g}" for now in judge.starts(key)), f"{value:g}"]
        for key, value in change
    ]
    said = listed([f"{key} from {old} to {new}" for key, old, new in moves]) or "nothing"
    searched = counted(len(judge.misses), "rule set")
    said += f" in {Path(level).name}" if level else ""
    if output and not result.ok:
        output = _for_the_nearest(output.path) if change else None
    if output:
        folder = output.path.resolve().parent
        output.write(writer.text(kit.all_changes(dict(change)), folder, result.ok))
    if result.ok:
        text = f"Change {said}. That meets every target, on fresh seeds too."
        if level and output:
            text += f" Try it with --level {output.path}, and then copy those numbers into the map."
        result.findings[0] = Finding("good", text)
    else:
        why = "met every target on fresh seeds" if tries else "met every target"
        saved = f", and is saved as {output.path}" if output else ""
        text = (
            f"None of {searched} {why}. The nearest changes {said}{saved}. "
            "Try wider ranges, other keys, more trials or more episodes."
        )
        result.findings = [
            Finding("problem", text),
            *(f for f in result.findings if f.tone != "good"),
        ]
    result.findings += dict.fromkeys(note for pack in targets.packs for note in pack.notes())
    result.method = f"It tried {searched}. The figures are from fresh seeds. {result.method}"
    result.tables.insert(0, Table("", ["Rule", "From", "To"], moves))
    result.details = {
        "game": targets.setup.name,
        "changes": dict(change),
        "rule_sets_tried": len(judge.misses),
        "seed": seed,
        "fresh_seed": seed + attempt * FRESH,
        "out": str(out) if result.ok and out else None,
        "nearest": str(output.path) if output and not result.ok else None,
    }
    return result


def _for_the_nearest(out: Path) -> Output | None:
    """None if a file of the user's has that name."""
    with suppress(InputError):
        return Output(out.with_stem(f"{out.stem}-nearest"), TUNED_RULES)
    return None


def _moving(goals: Sequence[Goal]) -> list[Goal]:
    """Those whose rules a change applies to."""
    return [each for goal in goals for each in (goal, goal.before) if each and not each.is_fixed]


def _on_one_map(goals: Sequence[Goal], level: str | os.PathLike[str]) -> list[Goal]:
    """The goals that bear on that map. The rules of their other maps stay as they are."""
    if not goals[0].kit.game.options.levels_are_rules:
        raise InputError("level: this game's levels hold no numbers; `balance fix` edits them")
    files = {goal.kit.setup.given.get("level") for goal in _moving(goals)} - {None, "random"}
    paths = {str(each): Path(str(each)) for each in files}
    chosen = {name for name, path in paths.items() if path.resolve() == user_path(level).resolve()}
    chosen = chosen or {
        name for name, path in paths.items() if str(level) in (path.name, path.stem)
    }
    if len({paths[name].resolve() for name in chosen}) != 1:
        advice = "give its path" if chosen else suggest(str(level), sorted(paths))
        raise InputError(f"level: {level} must name one of the targets' maps; {advice}")

    def marked(goal: Goal) -> Goal:
        is_other = str(goal.kit.setup.given.get("level")) not in chosen
        return replace(goal, is_fixed=is_other, before=goal.before and marked(goal.before))

    return [goal for goal in map(marked, goals) if _moving([goal])]


def _changed(goals: Sequence[Goal], kit: Kit, change: Change) -> list[Goal]:
    """All get the same rules, as they will from the file, whatever level each is on."""
    rules = kit.all_changes(dict(change))
    return [goal.changed(rules) for goal in goals]


def _search(
    judge: _Judge, kit: Kit, ranges: Mapping[str, Range], trials: int, seed: int, lab: Lab
) -> None:
    """One trial after another, so that the outcome does not depend on the number of workers."""
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        sampler = optuna.samplers.TPESampler(
            seed=seed % 2**32, n_startup_trials=5 + 4 * len(ranges)
        )
        study = optuna.create_study(sampler=sampler)
        unmoved = {key: kit.lever_value(key) for key in ranges} | dict(judge.change({}))
        for key, ends in ranges.items():  # first each lever alone, for a fix with one change
            for end in sorted(set(ends) - {unmoved[key]}):
                study.enqueue_trial(unmoved | {key: end})
        for _ in lab.progress(range(trials), trials, "Tuning"):
            trial = study.ask()
            values = {key: trial.suggest_float(key, *ends) for key, ends in ranges.items()}
            study.tell(trial, judge.score(judge.change(values)))
    finally:
        optuna.logging.set_verbosity(verbosity)
