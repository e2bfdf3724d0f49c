"""The platformers' graded players."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, NamedTuple, cast

import numpy as np

from grovegym.engine.batch import Batch
from grovegym.engine.episode import WON
from grovegym.engine.records import Array, blank, fill
from grovegym.env import GameEnv
from grovegym.platformer.controls import JUMP, LEFT, NONE, RIGHT
from grovegym.platformer.game import Platformer
from grovegym_agents.catalog import load
from grovegym_agents.graded_player import GradedPlayer, Moves, Traces
from grovegym_agents.platformer.bots.jumping import HURT_AT, Habits, Jump, Memory, Mishap, run_loop
from grovegym_agents.platformer.bots.scripted import LONGEST_FLIGHT, Runner

LAPSE = 0.25  # s
PATIENCE = 10  # s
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
        game = cast(Platformer[Any], env.game)
        rules: Any = game.rules
        rate = game.ticks_per_second / game.frame_skip  # steps a second
        flight = max(round(min(2 * rules.jump_speed / rules.gravity, 3.0) * rate), 2)
        self.varies = skill.reflex == NONE
        self._goal_offset = type(cast(Runner, load("scripted", env))).goal_offset
        self._jumps = _repertoire(flight)
        self._habits = blank(Habits, 1)
        fill(
            self._habits[0],
            spread=skill.spread * rate,
            lateness=skill.lateness * rate,
            lapses=skill.lapses,
            lapse=LAPSE * rate,
            caution=skill.caution * rate,
            pauses=skill.pauses / rate,
            greed=skill.greed * game.has_pickups,
            reflex=skill.reflex,
            look_ahead=max(round(0.6 * flight), 2),
            longest_flight=LONGEST_FLIGHT * flight,
            patience=round(PATIENCE * rate) + flight,
            stride=rules.run_speed / rate,
            frame_skip=game.frame_skip,
        )

    def _play(self, batch: Batch[Any], moves: Moves, following: bool) -> Traces:
        game = self.env.game
        mishaps, counts = blank(Mishap, batch.size * MOST_MISHAPS), np.zeros(batch.size, np.int64)
        run_loop(game.kernels, self._goal_offset)(
            batch.memory,
            game.shared,
            np.empty_like(batch.memory[0]),
            game.step_budget,
            self._habits,
            blank(Memory, 1),
            self._jumps,
            np.zeros(self._habits[0].look_ahead + 2),
            moves,
            following,
            mishaps,
            counts,
        )
        table = np.asarray(mishaps).reshape(batch.size, -1)
        kept = table[np.arange(MOST_MISHAPS) < counts[:, None]]
        x, y = (kept[axis].clip(0).astype(np.int64) for axis in "xy")
        places = x * PLACES_IN_A_COLUMN + y.clip(max=PLACES_IN_A_COLUMN - 1)
        is_hurt = kept["kind"] == HURT_AT
        unhurt = (counts == 0) | (table[:, 0]["kind"] != HURT_AT)
        return {
            "hurt": dict(Counter(places[is_hurt].tolist())),
            "gave_up": dict(Counter(places[~is_hurt].tolist())),
            "unhurt_wins": {0: int((unhurt & (batch.episodes["status"] == WON)).sum())},
        }


def _repertoire(flight: int) -> Array[Jump]:
    """The plainest first. `flight` is the steps of a full jump on flat ground."""

    def steps(share: float) -> int:
        return max(round(share * flight), 1)

    full, never = steps(0.55), LONGEST_FLIGHT * flight * 4
    flights = [(full, 0, never), (steps(0.2), 0, never)]  # hold, straight_up, brake_at
    flights += [(full, 0, steps(share)) for share in (0.55, 0.8, 0.3)] + [(full, steps(0.3), never)]
    pauses = [(NONE, 0), (LEFT, steps(0.6)), (NONE, steps(0.6))]
    jumps = blank(Jump, len(pauses) * len(flights))
    for jump, ((key, pause), (hold, up, brake_at)) in zip(
        jumps, product(pauses, flights), strict=True
    ):
        fill(jump, pause_key=key, pause=pause, hold=hold, straight_up=up, brake_at=brake_at)
        fill(jump, brake=steps(0.25))
    return jumps


def _player(skill: Skill) -> Callable[[GameEnv], Jumper]:
    return partial(Jumper, skill)


_AVERAGE = Skill(spread=0.07, lateness=0.02, lapses=0.04, caution=0.07, pauses=0.15)

novice = _player(Skill(spread=0.12, lateness=0.05, lapses=0.1, caution=0.07, pauses=0.4))
average = _player(_AVERAGE)
expert = _player(Skill(spread=0.035, lapses=0.005, caution=0.05))
rusher = _player(_AVERAGE._replace(caution=0.045, pauses=0))
collector = _player(_AVERAGE._replace(greed=4, pauses=0.4))

# Mindless.
hold_right = _player(Skill(reflex=RIGHT))
hopper = _player(Skill(reflex=RIGHT + JUMP))
