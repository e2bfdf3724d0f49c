"""A bot whose errors are estimated from replays."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from grovegym.errors import InputError, suggest
from grovegym.files.outputs import Output
from grovegym.rulebook import as_toml
from grovegym_agents.balance.kit import kit_type
from grovegym_agents.balance.replays.attempts import (
    Attempt,
    Recordings,
    other_game,
    other_rules,
    read_attempts,
)
from grovegym_agents.balance.replays.fitting import Fitted, Fitter
from grovegym_agents.balance.replays.inference import USUAL_MISFIT
from grovegym_agents.balance.result import PLAYER, Finding, Result, Table, counted, listed, percent
from grovegym_agents.balance.running.workers import LOCAL, Lab
from grovegym_agents.balance.statistics.likeness import likeness
from grovegym_agents.evaluation import wilson_interval
from grovegym_agents.players.player_files import player_text

HELD_OUT = 4  # one replay in this many
ENOUGH_REPLAYS, MOST_REPLAYS = 20, 120
TEST_GAMES = 200
MISS = 2.24  # standard errors, by which wins or lives differ by chance in one test of 20
TOUCHED_UP = 0.8  # the likeness of a level that is taken for an edited copy of another
RARE = 0.25  # if it also has at most this share of the other's replays


def fit(
    replays: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    player: str | None = None,
    effort: float = 1,
    seed: int = 0,
    lab: Lab = LOCAL,
    force: bool = False,
) -> Result:
    """Fits a bot to a folder of replays. The result's `details["habits"]` are its errors.

    Args:
        replays: The folder. Those from another game or other rules than most are left out.
        out: A player file to write, which `load` and `--agent` take.
        player: Whose replays count. Default: everybody's.
        effort: Scales the number of games that bots play.
        seed: Of those games, and of the choice of replays to hold out.
        lab: From `open_lab`.
        force: Whether `out` may replace a file that `fit` did not write, or that was edited.
    """
    if not (0 < effort <= 100 and seed >= 0):
        raise InputError(
            f"effort is above 0 and up to 100, and seed from 0; got {effort} and {seed}"
        )
    output = Output(out, PLAYER, force) if out else None
    recordings = read_attempts(replays, lab)
    attempts = _comparable(recordings, player, str(replays))
    random = np.random.default_rng(seed)
    if len(attempts) > MOST_REPLAYS:
        attempts = [attempts[n] for n in sorted(random.permutation(len(attempts))[:MOST_REPLAYS])]
    is_held_out = random.permutation(len(attempts)) < len(attempts) // HELD_OUT

    fitter = Fitter(attempts, effort, seed, lab)
    fitted = fitter.fit(~is_held_out)
    habits = fitter.habits(fitted.style, fitted.whole.centre)
    tails = np.quantile(fitted.whole.samples, [0.025, 0.975], axis=0)
    lows, highs = (fitter.habits(fitted.style, tail) for tail in tails)
    ranges = {key: (getattr(lows, key), getattr(highs, key)) for key in fitter.spans(fitted.style)}
    remarks = {key: f"{low:g} to {high:g}" for key, (low, high) in ranges.items()}
    game = fitter.stages[0].setup.name
    if output:
        heading = (
            f"A bot, fitted to {counted(len(attempts), 'replay')} by `grovegym balance fit`. "
            "Beside a habit is its 95% interval."
        )
        output.write(player_text(game, habits, remarks, heading))

    names = list(dict.fromkeys(attempt.player for attempt in attempts))
    used = f"{counted(len(attempts), 'replay')} by {listed(names)}"
    if len(recordings.attempts) > MOST_REPLAYS:
        used += f", drawn from {len(recordings.attempts):,}"
    cells = [[key, as_toml(value), remarks.get(key, "not estimated")] for key, value in habits]
    estimates = Result(
        "",
        f"From {used}. A fitted bot's win rate is still a bot's.",
        recordings.findings(),
        [
            {"habit": key, "value": value}
            | dict(zip(("low", "high"), ranges.get(key, ()), strict=False))
            for key, value in habits
        ],
        [Table("", ["Habit", "Estimate", "95% interval"], cells), *recordings.tables()],
        details={"game": game, "seed": seed, "out": out and str(out), "habits": dict(habits)}
        | recordings.as_json(),
    )
    parts = [_held_out(fitter, fitted, is_held_out), _sureness(fitter, fitted), estimates]
    return Result.joined(f"{attempts[0].terms.game[0]}: a fitted bot", parts)


def _comparable(recordings: Recordings, player: str | None, folder: str) -> list[Attempt]:
    """Keeps those of the game and the rules that most have."""
    if player and recordings.attempts:
        names = sorted({each.player for each in recordings.attempts})
        recordings.attempts = [a for a in recordings.attempts if a.player.lower() == player.lower()]
        if not recordings.attempts:
            raise InputError(f"{folder}: no replay is by {player!r}; {suggest(player, names)}")
    if not recordings.attempts:
        name, reason = next(iter(recordings.left_out.items()))
        raise InputError(f"{folder}: no replay can be used; {name}: {reason}")
    usual = Counter(each.terms.game for each in recordings.attempts).most_common(1)[0][0]
    recordings.keep(["" if a.terms.game == usual else other_game(a) for a in recordings.attempts])
    game = recordings.attempts[0].replay.make_env().game
    if kit_type(type(game)).imitation is None:
        raise InputError(f"the lab cannot fit a bot for {game.title}: its Kit has no `imitation`")

    def level(attempt: Attempt) -> str:
        return json.dumps(attempt.terms.level, sort_keys=True)

    def scope(attempt: Attempt) -> str:
        """Where levels are rules files, each has rules of its own."""
        return level(attempt) if game.rulebook.map_keys else ""

    rules: dict[str, Counter[str]] = defaultdict(Counter)
    for attempt in recordings.attempts:
        rules[scope(attempt)][json.dumps(attempt.terms.rules, sort_keys=True)] += 1
    most = {key: json.loads(counts.most_common(1)[0][0]) for key, counts in rules.items()}
    recordings.keep([_unless_same(a, most[scope(a)]) for a in recordings.attempts])

    counts = Counter(map(level, recordings.attempts))
    examples = {level(attempt): attempt for attempt in reversed(recordings.attempts)}
    edited = {
        key: f"another version of the level in {other.name}"
        for key, one in examples.items()
        for other_key, other in examples.items()
        if counts[key] <= RARE * counts[other_key]
        and TOUCHED_UP <= likeness(one.outline, other.outline) < 1
    }
    recordings.keep([edited.get(level(attempt), "") for attempt in recordings.attempts])
    return recordings.attempts


def _unless_same(attempt: Attempt, rules: dict[str, Any]) -> str:
    return "" if attempt.terms.rules == rules else other_rules(attempt.terms.rules, rules)


def _held_out(fitter: Fitter, fitted: Fitted, is_held_out: Any) -> Result:
    if not (count := int(is_held_out.sum())):
        text = f"The fit is untested: it takes {HELD_OUT} replays to set one aside for a test."
        return Result("", findings=[Finding("note", text)], details={"held_out": None})
    habits = fitter.habits(fitted.style, fitted.trained.centre)
    real = fitter.seen[is_held_out, :2]
    bots = fitter.games_of(habits, is_held_out, TEST_GAMES)[:, :2]
    (rate, lives), (bot_rate, bot_lives) = real.mean(axis=0).tolist(), bots.mean(axis=0).tolist()
    low, high = wilson_interval(round(rate * count), count)
    # Both sides are uncertain: the one rests on the replays held out, and the bot on the others.
    variance = np.maximum(bots.var(axis=0), real.var(axis=0))
    errors = np.sqrt(variance * (1 / count + 1 / (len(is_held_out) - count)))
    agrees = bool((abs(real.mean(axis=0) - bots.mean(axis=0)) <= MISS * errors).all())
    text = (
        f"The fit {'agrees with' if agrees else 'misses'} the {counted(count, 'replay')} set aside "
        f"to test it. There the player wins {percent(rate)} ({percent(low)[:-1]}–{percent(high)}) "
        f"and loses {lives:.1f} lives a game. On the same levels, a bot fitted to the other "
        f"replays wins {percent(bot_rate)} and loses {bot_lives:.1f} lives."
    )
    text += "" if agrees else " Record more replays before you rely on this bot."
    details = {
        "replays": count,
        "win_rate": rate,
        "win_rate_interval": [low, high],
        "lives_lost": lives,
        "bot_win_rate": bot_rate,
        "bot_lives_lost": bot_lives,
        "agrees": agrees,
    }
    findings = [Finding("good" if agrees else "problem", text)]
    return Result("", findings=findings, details={"held_out": details})


def _sureness(fitter: Fitter, fitted: Fitted) -> Result:
    """Plays the estimate, and a strong and a weak one of the bots that fit about as well."""
    samples, count = fitted.whole.samples, len(fitter.stages)
    tail = len(samples) // 20
    candidates: Sequence[Any] = fitted.whole.centre, samples[:tail].mean(0), samples[-tail:].mean(0)
    bots, everywhere = (
        (fitter.habits(fitted.style, each) for each in candidates),
        np.ones(count, bool),
    )
    rates, lives = np.transpose(
        [fitter.games_of(bot, everywhere, TEST_GAMES)[:, :2].mean(axis=0) for bot in bots]
    ).tolist()
    recorded = float(fitter.seen[:, 0].mean())
    text = (
        f"The player wins {percent(recorded)} of the replays, and on the same levels the fitted "
        f"bot wins {percent(rates[0])}. Other bots that match the replays about as well win "
        f"{percent(min(rates))} to {percent(max(rates))} "
        f"and lose {min(lives):.1f} to {max(lives):.1f} lives a game. "
        "On harder levels they may differ more."
    )
    findings = [Finding("note", text)]
    if count < ENOUGH_REPLAYS:
        text = f"With only {counted(count, 'replay')}, the fit is unsure. Record about 30."
        findings.append(Finding("problem", text))
    if fitted.whole.misfit > USUAL_MISFIT:
        text = (
            "This player's manner is unlike any bot's, so the fitted bot mainly matches their wins "
            "and lives lost. The habits in the table may not be theirs."
        )
        findings.append(Finding("note", text))
    details = {
        "win_rate": recorded,
        "bot_win_rate": rates[0],
        "bot_win_rate_range": [min(rates), max(rates)],
        "has_enough_replays": count >= ENOUGH_REPLAYS,
        "misfit": fitted.whole.misfit,
    }
    return Result("", findings=findings, details=details)
