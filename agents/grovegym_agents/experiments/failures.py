"""Where the episodes of a run's best policy end, when it does not win them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import dist
from pathlib import Path
from typing import Any

from grovegym import files
from grovegym.engine.episode import LOST, WON
from grovegym.engine.records import Bytes
from grovegym.env import GameEnv
from grovegym.game import Game, Whereabouts
from grovegym.levels.batch import VariedBatch
from grovegym.render import level_picture
from grovegym.spec.level_choice import LevelChoice
from grovegym_agents.balance.result import Overlay, Spot, listed, percent
from grovegym_agents.catalog import load
from grovegym_agents.evaluation.runner import rollout
from grovegym_agents.learning.player import VectorPolicy
from grovegym_agents.learning.run_folder import FAILURES, Run

FAILING = 0.5  # the win rate under which a run is explained
MOST_EPISODES, MOST_LEVELS, MOST_PLACES = 100, 4, 3
NEAR = 80  # px between two ends that count as one place


@dataclass
class Place:
    """Where some episodes on one level end in the same way."""

    ending: str
    where: Whereabouts
    count: int = 0

    def holds(self, ending: str, where: Whereabouts) -> bool:
        if self.where.point and where.point:
            return ending == self.ending and dist(self.where.point, where.point) < NEAR
        return (ending, where) == (self.ending, self.where)


@dataclass
class Level:
    game: Game[Any]
    row: Bytes  # the last state of the first episode that was not won
    places: list[Place] = field(default_factory=list)

    @property
    def count(self) -> int:
        return sum(place.count for place in self.places)

    def add(self, ending: str, where: Whereabouts) -> None:
        place = next((each for each in self.places if each.holds(ending, where)), None)
        if place is None:
            self.places.append(place := Place(ending, where))
        place.count += 1


@dataclass
class Failures:
    episodes: int
    levels: list[Level]  # the one with the most failures first
    has_one_level: bool
    picture: Path | None = None

    def endings(self) -> Counter[str]:
        places = (place for level in self.levels for place in level.places)
        return Counter(place.ending for place in places for _ in range(place.count))

    def places(self) -> list[Place]:
        """The commonest. Across levels, only a place that is no point, such as a wave, adds up."""
        merged: dict[tuple[str, Whereabouts], Place] = {}
        for place in (place for level in self.levels for place in level.places):
            if place.where.words and (self.has_one_level or not place.where.point):
                key = place.ending, place.where
                merged.setdefault(key, Place(*key)).count += place.count
        return sorted(merged.values(), key=lambda place: -place.count)[:MOST_PLACES]

    def lines(self) -> Iterator[str]:
        shares = [f"{self._share(n)} {ending}" for ending, n in self.endings().most_common()]
        yield f"Of {self.episodes} episodes that its best policy played, {listed(shares)}."
        for place in self.places():
            yield f"  {self._share(place.count)} {place.ending} {place.where.words}"
        if self.picture:
            yield f"{self.picture} shows where."

    def as_json(self) -> dict[str, Any]:
        places = [
            {"ending": each.ending, "where": each.where.words, "episodes": each.count}
            for each in self.places()
        ]
        return {
            "episodes": self.episodes,
            "endings": dict(self.endings()),
            "places": places,
            "picture": self.picture and str(self.picture),
        }

    def charts(self) -> Iterator[Overlay]:
        for level in self.levels[:MOST_LEVELS]:
            game, world = level.game, level.game.world(level.row)
            if game.drawing is None:
                continue
            size = game.drawing.level_size(world) if game.drawing.level_size else game.drawing.size
            ranked = sorted(level.places, key=lambda place: -place.count)
            spots = [
                Spot(
                    x=min(max(point[0] / size[0], 0), 0.999),
                    y=min(max(point[1] / size[1], 0), 0.999),
                    weight=place.count / level.count,
                    label=f"{place.ending}: {place.count}" if rank < MOST_PLACES else "",
                )
                for rank, place in enumerate(ranked)
                if (point := place.where.point)
            ]
            title = f"It {ranked[0].ending} {ranked[0].where.words}"
            if spots and self.has_one_level:
                title = f"Where {level.count} of {self.episodes} episodes end"
            picture = level_picture(game, level.row)
            yield Overlay(title, picture, spots=spots, is_one_of_many=not self.has_one_level)

    def _share(self, count: int) -> str:
        return percent(count / self.episodes)


def explain(run: Run, draws: bool = True) -> Failures | None:
    """Plays the best policy, and draws its failures. None for a run that wins often enough."""
    if run.progress().best.win_rate >= FAILING:
        return None
    failures = _play(run, min(run.record.settings.eval_episodes, MOST_EPISODES))
    picture = run.folder / FAILURES
    if draws and (charts := list(failures.charts())):
        from grovegym_agents.balance.charts import render  # slow to import

        with files.replacing(picture) as draft:
            draft.write_bytes(render(charts, "png"))
    failures.picture = picture if picture.exists() else None
    return failures if failures.levels else None


def _play(run: Run, episodes: int) -> Failures:
    variety = run.read(run.record.held_out_options())
    batch = VariedBatch(variety, episodes, limit := variety.step_budget)
    policy = VectorPolicy(load(run.folder, GameEnv(variety)), batch)  # type: ignore[arg-type]
    levels: dict[object, Level] = {}
    played = set[object]()
    for _, _, ended in rollout(batch, policy.act, range(episodes), limit):
        for slot in ended:
            game, world = batch.game_of(slot), batch.world(slot)
            episode = world.episode
            key = int(episode.level_id) if game.plays(LevelChoice()) else dict(game.origin)["level"]
            played.add(key)
            if episode.status != WON:
                level = levels.setdefault(key, Level(game, batch.row(slot).copy()))
                level.add(_ending(game, episode), game.whereabouts(world))
    ranked = sorted(levels.values(), key=lambda level: -level.count)
    return Failures(episodes, ranked, len(played) == 1)


def _ending(game: Game[Any], episode: Any) -> str:
    if episode.status != LOST:
        return "ran out of time"
    return f"lost ({game.harm_causes[episode.events.harm_cause]})"
