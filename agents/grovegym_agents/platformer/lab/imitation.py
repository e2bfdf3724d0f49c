"""What a platformer's replay reveals of its player: above all, how near to trouble it jumps."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np

from grovegym.engine.episode import LOST, PLAYING, WON
from grovegym.engine.records import Bytes
from grovegym.platformer.controls import JUMP, NONE, UP
from grovegym.platformer.game import Platformer
from grovegym.platformer.terrain import TILE
from grovegym_agents.balance.kit import Imitation, Span
from grovegym_agents.platformer.bots.graded import AVERAGE, Jumper, JumperHabits, Skill
from grovegym_agents.platformer.solver.course import Course, Keys

# Edges of bins, as shares of a full jump's time. They lie between those of whole steps.
MARGINS = (0.05, 0.12, 0.2, 0.3, 0.45)  # from a press until running on would have gone wrong
HOLDS = (0.13, 0.24, 0.35, 0.45, 0.55, 0.65, 0.75)  # of the jump key
LOOK_AHEAD = 0.65
EDGE, WALL, HARM = range(3)  # what running on would have met
PAUSE = 0.25  # with no key down, from which it is a pause
COLLECTORS_GREED = 4


class JumperImitation(Imitation):
    habits = JumperHabits

    def styles(self, clues: Sequence[float]) -> list[dict[str, Any]]:
        has_pickups = cast(Platformer[Any], self.env.game).has_pickups
        return [{"greed": 0}, {"greed": COLLECTORS_GREED}] if has_pickups else [{"greed": 0}]

    def spans(self) -> dict[str, Span]:
        return {
            "spread": Span(0.015, 0.3, is_ratio=True),
            "lateness": Span(-0.04, 0.12),
            "lapses": Span(0.003, 0.3, is_ratio=True),  # replays hardly show them; few is likelier
            "caution": Span(0.02, 0.08),
            "pauses": Span(0, 1),
        }

    @cached_property
    def _model(self) -> Jumper:
        return Jumper(AVERAGE, self.env)

    def bot(self, habits: Mapping[str, Any]) -> Jumper:
        return self._model.with_skill(Skill(**habits))

    def clues(self, actions: Sequence[int], most_ticks: int) -> list[float]:
        game, course, row = self.env.game, self._model.course, self.env.batch.memory[0].copy()
        keys = np.repeat(np.array(actions, np.int64), game.frame_skip)[:most_ticks]
        episode, flight = game.world(row).episode, course.jump_ticks
        presses, releases = _runs((keys >= JUMP) & (keys < UP))
        margins, in_the_air, played = np.zeros((3, len(MARGINS) + 1)), 0, 0
        is_standing = True
        for press in presses:
            trail = course.play(row, keys[played:press], shared=game.shared)
            is_standing, played = trail[-1]["on_ground"] if len(trail) else is_standing, press
            if episode.status != PLAYING:
                break
            if not is_standing:
                in_the_air += 1
            elif met := _running_on(course, row, keys[press] - JUMP):
                margins[met[0], np.digitize(met[1] / flight, MARGINS)] += 1
        if episode.status == PLAYING:
            course.play(row, keys[played:], shared=game.shared)
        # A bot that has given up stands still to the end, which says nothing of its hands.
        busy = np.trim_zeros(keys[: episode.ticks], "b")
        stops, starts = _runs(busy == NONE)
        idle = (starts - stops) / flight
        holds = np.digitize((releases - presses)[presses < len(busy)] / flight, HOLDS)
        return [
            float(episode.status == WON),
            float(episode.events.harms),
            float(episode.events.goals),
            *margins.ravel().tolist(),
            *np.bincount(holds, minlength=len(HOLDS) + 1).tolist(),
            in_the_air,
            int((idle >= PAUSE).sum()),
            float(idle.clip(max=2).sum()),
            len(busy) / game.ticks_per_second,
            float(episode.score) / 10,
        ]


def _runs(flags: Any) -> tuple[Keys, Keys]:
    """Where each run of true values begins, and where it has ended."""
    changes = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return changes[::2], changes[1::2]


def _running_on(course: Course[Any], row: Bytes, key: int) -> tuple[int, int] | None:
    """What the hero would have met without the jump, and after how many ticks."""
    copy, ticks = row.copy(), round(LOOK_AHEAD * course.jump_ticks)
    trail = course.play(copy, np.full(ticks, key, np.int64), shared=course.game.shared)
    is_hurt = trail["lives"] < trail["lives"][0]
    is_hurt[-1] |= course.world(copy).episode.status == LOST
    is_stopped = abs(np.diff(trail["x"], append=np.inf)) < 1e-6 * TILE
    met = {EDGE: ~trail["on_ground"], WALL: is_stopped & (key != NONE), HARM: is_hurt}
    firsts = [(int(flags.argmax()), kind) for kind, flags in met.items() if flags.any()]
    return min(firsts)[::-1] if firsts else None
