"""The platformers' bots: one player, with hands and habits of several grades."""

import copy
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import numpy as np
from pydantic import Field

from grovegym.engine.batch import Batch, aligned_rows
from grovegym.engine.episode import PLAYING, WON
from grovegym.engine.records import Array, Bytes, blank, fill
from grovegym.engine.world import Packer
from grovegym.env import GameEnv
from grovegym.platformer.controls import JUMP, NONE, RIGHT
from grovegym.platformer.game import Platformer
from grovegym.platformer.terrain import TILE
from grovegym.settings import Settings
from grovegym_agents.catalog import load
from grovegym_agents.platformer.bots.atlas import Atlas, atlas_of, empty_atlas
from grovegym_agents.platformer.bots.bot import Bot, Habits
from grovegym_agents.platformer.bots.costs import costs_to_go
from grovegym_agents.platformer.bots.deciding import ROWS, TIME_COST
from grovegym_agents.platformer.bots.moves import Pace, pace_of, repertoire
from grovegym_agents.platformer.bots.notes import Note, described
from grovegym_agents.platformer.bots.playing import HURT_AT, Mishap, play_loop
from grovegym_agents.platformer.bots.risks import FORMS, REAL_UNSEEN, odds_of, slips_of
from grovegym_agents.platformer.bots.sandbox import new_tree
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.planner import PlatformerPlanner
from grovegym_agents.players.graded import END, GradedPlayer, Moves, Traces, sparse
from grovegym_agents.players.player_files import read_habits

ENEMIES = "beetle", "wasp"  # of the causes of harm
RUN_UPS = 10  # that it tries for each move
PENALTY_SLOTS = 1024
TRIPS_WAITED = 4  # of the slowest moving platform, on top of its patience
LAPSE = 0.25  # s
PATIENCE = 15  # s
NO_NOTES = blank(Note, 0)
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
        self._local: Jumper | None = None  # who knows the latest generated level that needs a chart
        self._is_local = False  # such a bot plays once, so a rough chart must do
        self._noted: tuple[object, Array[Note]] = None, NO_NOTES  # a plan's start, and its notes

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
        is_careful = self.varies and not self._is_local
        return self._packed(atlas_of(self.course, is_careful) if needs_chart else empty_atlas())

    def _packed(self, atlas: Atlas) -> tuple[Atlas, Bytes, int]:
        """The atlas, and the memory layout and size of a Bot that uses it."""
        packer, pace = Packer(Bot), pace_of(self.course)
        moves, skill = repertoire(self.course, pace[0]), self._skill
        unit = max(move.unit * move.is_timed for move in moves)
        rate = self._game.ticks_per_second / self._game.frame_skip / unit
        real = slips_of(
            skill.spread * rate, skill.lateness * rate, skill.lapses, LAPSE * rate, REAL_UNSEEN
        )
        is_careful = atlas.chart.survey.is_careful
        odds = odds_of(slips_of(skill.caution * rate), real if is_careful else None)
        costs = costs_to_go(atlas, odds)
        packer.share("habits", self._habits(pace[0]))
        packer.share("pace", pace)
        packer.share("moves", moves)
        packer.share("prices", odds.prices)
        packer.share("feared", odds.feared)
        packer.share("real", odds.real)
        for name, items in costs._asdict().items():
            packer.share(name, items)
        tries = FORMS * max(RUN_UPS, atlas.chart.survey.run_ups)
        packer.reserve(
            ends=tries,
            terrain_ends=tries,
            endings=tries,
            penalties=PENALTY_SLOTS,
            tries=PENALTY_SLOTS,
        )
        return atlas, *packer.build()

    def _habits(self, pace: Pace) -> Array[Habits]:
        skill, game, habits = self._skill, self._game, blank(Habits, 1)
        rate = game.ticks_per_second / game.frame_skip  # steps a second
        trip = self.course.platforms()[1] / game.frame_skip
        goal_x, row = math.inf, self.course.row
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
            enemy_harms=sum(1 << n for n, cause in enumerate(game.harm_causes) if cause in ENEMIES),
            gems_needed=self.course.gems_needed if game.level else 0,
            first_gem_byte=self.course.gems_taken(row).ctypes.data - row.ctypes.data,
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

    def intent(self) -> str:
        """It plays its plan once more, and takes notes this time."""
        if not self._plan_start or self._skill.reflex != NONE:
            return ""
        if self._noted[0] is not self._plan_start:
            batch, notes = Batch(self._game, 1), blank(Note, self._game.step_budget)
            batch.set_state(0, self._plan_start)
            self._play(batch, np.zeros((1, 0), np.int64), False, notes)
            self._noted = self._plan_start, notes
        notes, reading = self._noted[1], self._game.reading
        made = np.flatnonzero(np.asarray(notes)["is_made"][: self._steps_made])
        if self._has_run_out or not len(made):
            return "Has given up"
        step_ms = 1000 * self._game.frame_skip / self._game.ticks_per_second
        return described(
            notes[made[-1]], step_ms, reading.in_editor if reading else lambda cell: cell
        )

    def _play(
        self, batch: Batch[Any], moves: Moves, following: bool, notes: Array[Note] = NO_NOTES
    ) -> Traces:
        if self._skill.reflex != NONE or following or not self._game.with_fixed_level(batch.row(0)):
            return self._play_at_once(batch, moves, following, notes)
        sums: dict[str, Counter[int]] = defaultdict(Counter)
        for slot in range(batch.size):
            for traces in self._play_charted(batch.row(slot), moves[slot], notes):
                for name, trace in traces.items():
                    sums[name].update(trace)
        episodes = batch.episodes
        unhurt_wins = (episodes["status"] == WON) & (episodes["events"]["harms"] == 0)
        sums["unhurt_wins"] = Counter({0: int(unhurt_wins.sum())})
        return {name: dict(trace) for name, trace in sums.items()}

    def _play_charted(self, row: Bytes, moves: Moves, notes: Array[Note]) -> Iterator[Traces]:
        """Plays each generated level of an episode as a game of its own, as if from a file."""
        world = self._game.world(row)
        while world.episode.status == PLAYING and (fixed := self._game.with_fixed_level(row)):
            game, own_row = fixed
            if not (self._local and self._local._game.fingerprint == game.fingerprint):
                self._local = local = Jumper(self._skill, self.env)
                local._game, local.varies, local._is_local = game, self.varies, True
            batch, made = _batch_of(game, own_row), np.full((1, game.step_budget), END, np.int64)
            yield self._local._play_at_once(batch, made, False, notes)
            count = int((made != END).sum())
            moves[:count] = made[0, : min(count, len(moves))]
            moves, notes = moves[count:], notes[count:]
            whole = _batch_of(self._game, row)  # only the real game goes on to a next level
            self._play_at_once(whole, np.append(made, [[END]], axis=1), True, NO_NOTES)
            row[:] = whole.memory[0]
            if batch.world(0).episode.status != WON:
                return

    def _play_at_once(
        self, batch: Batch[Any], moves: Moves, following: bool, notes: Array[Note]
    ) -> Traces:
        game = self._game
        atlas, layout, size = self._packed(empty_atlas()) if following else self._packed_bot
        table = np.asarray(blank(Mishap, batch.size * MOST_MISHAPS)).reshape(batch.size, -1)
        counts, deaths = np.zeros(batch.size, np.int64), np.zeros(len(game.harm_causes), np.int64)
        kind, row_bytes = self._course_type, batch.memory.shape[1]
        play_loop(game.feature_kernels, kind.pose_of, kind.may_meet_platform)(
            batch.memory,
            game.shared,
            self.course.shared,
            aligned_rows(ROWS, row_bytes),
            *new_tree(row_bytes, game.action_count, spans_waits=False),
            memory := np.zeros(size, np.uint8),
            layout,
            atlas.memory,
            atlas.layout,
            *atlas.guide,
            game.step_budget,
            moves,
            following,
            notes,
            table,
            counts,
            deaths,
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
            "deaths": sparse(deaths),  # by cause
            # These two measure its work without a clock.
            "tried": {0: int(Bot(memory, layout).memory.tried)},
            "charted": {0: int(atlas.chart.counts.outcomes) * batch.size},
            "gave_up": dict(Counter(places[~is_hurt].tolist())),
            "unhurt_wins": {0: int((unhurt & (batch.episodes["status"] == WON)).sum())},
        }


def _batch_of(game: Platformer[Any], row: Bytes) -> Batch[Any]:
    batch = Batch(game, 1)
    batch.memory[0], batch.started = row, True
    return batch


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
