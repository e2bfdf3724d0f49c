"""The single changes that move a bot's wins the most, each confirmed on fresh seeds."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from grovegym.errors import InputError
from grovegym_agents.balance.edits import Cost, Edit, Edits, Proposer
from grovegym_agents.balance.kit import Kit
from grovegym_agents.balance.result import Finding, Result, counted, percent
from grovegym_agents.balance.running.workers import Lab
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.statistics.verdicts import EASY_ABOVE
from grovegym_agents.balance.tally import Tally
from grovegym_agents.balance.tools.compare import Pair, play_pairs
from grovegym_agents.balance.tools.edit_search import ENTRANTS, FRESH_SEEDS, STUCK, Aim, Race

SHOWN = 3
FRESH_SECONDS = 3.5  # of one core, to confirm each change, in a report of the usual size
FEWEST_FRESH, MOST_FRESH = 0.75, 3  # times the games that each bot has played


class _Levers(Proposer):
    """Where there is no level to edit: each lever at either end of its range."""

    def __init__(self, kit: Kit) -> None:
        super().__init__(kit.setup)
        self._kit = kit

    def propose(self, made: Edits, tally: Tally, easier: bool) -> Sequence[Edit]:
        edits = []
        for key, ends in self._kit.lever_ranges().items():
            now = self._kit.lever_value(key)
            for end in sorted({self._kit.fitted(key, end) for end in ends} - {now}):
                edits.append(Edit(f"change {key} from {now:g} to {end:g}", key, (key, end)))
        return edits

    def applied(self, edits: Edits) -> Setup:
        return self._kit.moved(dict(edit.change for edit in edits))  # type: ignore[misc]

    def cost(self, tally: Tally) -> Cost:
        return Cost(0, 0.012 * self._kit.slowness(tally.name))

    def ease(self, tally: Tally) -> float:
        return self._kit.closeness(tally)


def best_changes(kit: Kit, skills: Sequence[Tally], lab: Lab, scale: float) -> Result | None:
    """`skills` are traced, the weakest first. `scale` is the report's size, usually 1."""
    try:
        proposer: Proposer = kit.editor()
    except InputError:
        if kit.slowed_by or not kit.lever_ranges():
            return None
        proposer = _Levers(kit)
    tally = _most_telling(skills)
    like, easier = tally.match, tally.rate <= EASY_ABOVE
    race = Race(proposer, tally, lab, 0, scale)
    games = FRESH_SECONDS * scale / race.cost.game
    games = min(max(games, FEWEST_FRESH * like.episodes), MOST_FRESH * like.episodes)
    fresh = like._replace(episodes=max(round(games), 1), seed=like.seed + FRESH_SEEDS, traced=False)

    def confirmed(candidates: Sequence[Edits]) -> list[tuple[Edits, Pair]]:
        matches = [(fresh, fresh._replace(setup=proposer.applied(each))) for each in candidates]
        played = play_pairs(lab, matches, "Confirming changes", 1 if easier else -1)
        pairs = zip(candidates, played, strict=True)
        return [
            (edits, pair) for edits, pair in pairs if pair.is_real and easier == (pair.change > 0)
        ]

    if not any(each.wins for each in skills) and (mends := proposer.mend(lab, like.seed)):
        found = confirmed([mends])
    else:
        aim = Aim(1, 1) if easier else Aim(0.3, 0.5)
        by_place: dict[object, Edits] = {}
        for edits in race.heat((), aim, ENTRANTS):
            if aim.miss(race.standing(edits)) < aim.miss(race.standing(())):
                by_place.setdefault(edits[0].place, edits)
        candidates = iter(by_place.values())
        found = confirmed(list(islice(candidates, SHOWN)))
        found += confirmed(list(islice(candidates, SHOWN - len(found))))
        found.sort(key=lambda each: aim.miss(each[1].b.rate))

    rows = [_row(proposer, edits, pair) for edits, pair in found]
    findings = [Finding("note", row["text"]) for row in rows]
    if len(found) < SHOWN:
        text = f"No {'other ' if found else ''}single change that was tried made a clear difference"
        text += f" in up to {counted(fresh.episodes, 'game')}."
        text += "" if isinstance(proposer, _Levers) else " `balance fix` combines several."
        findings.append(Finding("note", text))
    return Result(
        f"Best changes, to make it {'easier' if easier else 'harder'}",
        f"Each is measured alone, on {fresh.episodes:,} seeds that played no part in choosing it.",
        findings,
        rows,
    )


def _most_telling(skills: Sequence[Tally]) -> Tally:
    """The middle bot; or the nearest to it, if that one finds the game too easy or hopeless."""
    middle = len(skills) // 2
    if skills[middle].rate > EASY_ABOVE:
        return next((t for t in skills[middle::-1] if t.rate <= EASY_ABOVE), skills[0])
    if skills[middle].rate >= STUCK:
        return skills[middle]
    return next((t for t in skills[middle:] if STUCK <= t.rate <= EASY_ABOVE), skills[middle])


def _row(proposer: Proposer, edits: Edits, pair: Pair) -> dict[str, Any]:
    edit = "; ".join(each.text for each in edits)
    effect = f"goes from {percent(pair.a.rate)} to {percent(pair.b.rate)} wins"
    if pair.a.is_exact:
        effect = f"then {pair.b.rate_text()}"
    return {
        "text": f"{edit[:1].upper()}{edit[1:]}: the {pair.a.name} bot {effect}.",
        "edits": [proposer.as_json(each) for each in edits],
        "bot": pair.a.name,
        "episodes": pair.a.episodes,
        "seed": pair.a.match.seed,
        "win_rate_before": pair.a.rate,
        "win_rate": pair.b.rate,
        "change_low": pair.interval[0],
        "change_high": pair.interval[1],
    }
