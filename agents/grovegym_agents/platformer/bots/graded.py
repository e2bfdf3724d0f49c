"""The platformers' bots: one player, with hands and habits of several grades."""

import copy
import math
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import numpy as np
from pydantic import Field

from grovegym.engine.batch import Batch
from grovegym.engine.episode import WON
from grovegym.engine.records import Array, Bytes, blank, fill
from grovegym.engine.world import Packer
from grovegym.env import GameEnv
from grovegym.platformer.controls import JUMP, NONE, RIGHT
from grovegym.platformer.game import Platformer
from grovegym.platformer.terrain import TILE
from grovegym.settings import Settings
from grovegym_agents.catalog import load
from grovegym_agents.platformer.bots.charting import Atlas, atlas_of, empty_atlas
from grovegym_agents.platformer.bots.costs import costs_to_go
from grovegym_agents.platformer.bots.deciding import TIME_COST, Bot, Habits
from grovegym_agents.platformer.bots.moves import Pace, pace_of, repertoire
from grovegym_agents.platformer.bots.playing import HURT_AT, Mishap, play_loop
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.planner import PlatformerPlanner
from grovegym_agents.players.graded import GradedPlayer, Moves, Traces
from grovegym_agents.players.player_files import read_habits

RUN_UPS = 10  # that it tries for each move
PENALTY_SLOTS = 1024
TRIPS_WAITED = 4  # of the slowest moving platform, on top of its patience
LAPSE = 0.25  # s
PATIENCE = 15  # s
MOST_MISHAPS = 64  # kept for one episode
PLACES_IN_A_COLUMN = 2**16  # a mishap's index is its x times this, plus its y; both in px


class Skill(NamedTuple):
    """How well a bot times its keys. Habits explains the fields, but here times are in seconds."""

    spread: float = 0
    lateness: float = 0
    lapses: float = 0
    caution: float = 0
    pauses: float = 0  # a second
    greed: float = 0
    reflex: int = NONE


class Jumper(GradedPlayer):
    def __init__(self, skill: Skill, env: GameEnv) -> None:
        super().__init__(env)
        self._skill, self._game = skill, cast(Platformer[Any], env.game)
        self.varies = bool(skill.spread or skill.lapses or skill.pauses)
        self._course_type = cast(PlatformerPlanner, load("planner", env)).course_type
        self._local: Jumper | None = None  # who knows the latest maze

    def with_skill(self, skill: Skill) -> Self:
        """A copy with another skill. It is quicker than a new bot, as it keeps the chart."""
        other = copy.copy(self)
        other._skill, other.course, other.varies = skill, self.course, True
        vars(other).pop("_packed_bot", None)
        other._local = None
        return other

    @cached_property
    def course(self) -> Course[Any]:
        return self._course_type.at_start(self._game)

    @cached_property
    def _packed_bot(self) -> tuple[Atlas, Bytes, int]:
        needs_chart = self._game.level and self._skill.reflex == NONE
        return self._packed(atlas_of(self.course) if needs_chart else empty_atlas())

    def _packed(self, atlas: Atlas) -> tuple[Atlas, Bytes, int]:
        """The atlas, and the memory layout and size of a Bot that uses it."""
        packer, pace = Packer(Bot), pace_of(self.course)
        habits = packer.share("habits", self._habits(pace[0]))[0]
        packer.share("pace", pace)
        packer.share("moves", repertoire(self.course, pace[0]))
        packer.share(
            "costs", costs_to_go(atlas, habits.caution) if atlas.chart.counts.places else []
        )
        run_ups = max(RUN_UPS, atlas.chart.survey.run_ups)
        packer.reserve(ends=run_ups, scores=run_ups, penalties=PENALTY_SLOTS)
        return atlas, *packer.build()

    def _habits(self, pace: Pace) -> Array[Habits]:
        skill, game, habits = self._skill, self._game, blank(Habits, 1)
        rate = game.ticks_per_second / game.frame_skip  # steps a second
        trip = self.course.platforms()[1] / game.frame_skip
        goal_x = math.inf
        if game.level:
            goal_x = (
                game.level.flag.column + 0.5 if game.level.flag else game.level.columns
            ) * TILE
        fill(
            habits[0],
            spread=skill.spread * rate,
            lateness=skill.lateness * rate,
            lapses=skill.lapses,
            lapse=LAPSE * rate,
            caution=skill.caution * rate,
            pauses=skill.pauses / rate,
            greed=skill.greed * game.has_pickups,
            reflex=skill.reflex,
            varies=self.varies,
            look_ahead=max(round(0.6 * pace.flight), 2),
            wait=pace.flight // (2 if trip else 5),
            patience=round(PATIENCE * rate + TRIPS_WAITED * trip + 8 * TILE / pace.stride),
            idle_penalty=TIME_COST * pace.stride,
            trip=round(trip),
            goal_x=goal_x,
        )
        return habits

    def _play(self, batch: Batch[Any], moves: Moves, following: bool) -> Traces:
        if self._skill.reflex != NONE or following or not self._game.with_fixed_level(batch.row(0)):
            return self._play_at_once(batch, moves, following)
        sums: dict[str, Counter[int]] = defaultdict(Counter)
        for slot in range(batch.size):
            for name, trace in self._play_maze(batch.row(slot), moves[slot : slot + 1]).items():
                sums[name].update(trace)
        return {name: dict(trace) for name, trace in sums.items()}

    def _play_maze(self, row: Bytes, moves: Moves) -> Traces:
        """It has to chart the level, which it does as for one from a file."""
        game, own_row = cast(tuple[Platformer[Any], Bytes], self._game.with_fixed_level(row))
        if not (self._local and self._local._game.fingerprint == game.fingerprint):
            self._local = Jumper(self._skill, self.env)
            self._local._game, self._local.varies = game, self.varies
        batch = Batch(game, 1)
        batch.memory[0], batch.started = own_row, True
        traces = self._local._play_at_once(batch, moves, following=False)
        self._game.world(row).take_state(batch.world(0))
        return traces

    def _play_at_once(self, batch: Batch[Any], moves: Moves, following: bool) -> Traces:
        game = self._game
        atlas, layout, size = self._packed(empty_atlas()) if following else self._packed_bot
        table = np.asarray(blank(Mishap, batch.size * MOST_MISHAPS)).reshape(batch.size, -1)
        counts = np.zeros(batch.size, np.int64)
        play_loop(game.kernels, self._course_type.pose_of)(
            batch.memory,
            game.shared,
            np.empty((2, batch.memory.shape[1]), np.uint8),
            np.zeros(size, np.uint8),
            layout,
            atlas.memory,
            atlas.layout,
            *atlas.guide,
            game.step_budget,
            moves,
            following,
            table,
            counts,
        )
        kept = table[np.arange(MOST_MISHAPS) < counts[:, None]]
        x, y = (kept[axis].clip(0).astype(np.int64) for axis in "xy")
        places = x * PLACES_IN_A_COLUMN + y.clip(max=PLACES_IN_A_COLUMN - 1)
        is_hurt = kept["kind"] == HURT_AT
        unhurt = (counts == 0) | (table[:, 0]["kind"] != HURT_AT)
        # For each tile, one episode with a mishap there, known by its stream of levels.
        streams = np.repeat(batch.episodes["level_draws"]["counter"], counts).tolist()
        first = np.unique([x // TILE, y // TILE, is_hurt], axis=1, return_index=True)[1]
        examples = {(int(places[n]) << 1 | int(is_hurt[n])) << 64 | streams[n]: 1.0 for n in first}
        return {
            "examples": examples,  # by place, whether it hurt, and stream
            "hurt": dict(Counter(places[is_hurt].tolist())),
            "gave_up": dict(Counter(places[~is_hurt].tolist())),
            "unhurt_wins": {0: int((unhurt & (batch.episodes["status"] == WON)).sum())},
        }


def _player(skill: Skill) -> Callable[[GameEnv], Jumper]:
    return partial(Jumper, skill)


AVERAGE = Skill(spread=0.08, lateness=0.025, lapses=0.06, caution=0.05, pauses=0.15)

novice = _player(Skill(spread=0.12, lateness=0.05, lapses=0.1, caution=0.05, pauses=0.4))
average = _player(AVERAGE)
expert = _player(Skill(spread=0.035, lapses=0.005, caution=0.05))
scripted = _player(Skill(caution=0.02))
rusher = _player(AVERAGE._replace(caution=0.03, pauses=0))
collector = _player(AVERAGE._replace(greed=4, pauses=0.4))

# Mindless.
hold_right = _player(Skill(reflex=RIGHT))
hopper = _player(Skill(reflex=RIGHT + JUMP))


class JumperHabits(Settings):
    spread: float = Field(
        AVERAGE.spread,
        ge=0,
        le=2,
        description="Seconds: the standard deviation of when a key is pressed, and for how long.",
    )
    lateness: float = Field(
        AVERAGE.lateness, ge=-2, le=2, description="Seconds by which a press is late, on average."
    )
    lapses: float = Field(
        AVERAGE.lapses, ge=0, le=1, description="The chance that a press is a further 0.25 s late."
    )
    caution: float = Field(
        AVERAGE.caution,
        ge=0,
        le=0.5,
        description="Seconds: the spread that it allows for when it chooses a jump.",
    )
    pauses: float = Field(
        AVERAGE.pauses, ge=0, le=10, description="How often a second it stops for a moment."
    )
    greed: float = Field(
        AVERAGE.greed, ge=0, le=100, description="Pixels that it would go for a point of score."
    )


def read_player(env: GameEnv, path: Path) -> Jumper:
    return Jumper(Skill(**read_habits(path, env, JumperHabits).model_dump()), env)
