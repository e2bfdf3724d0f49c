"""The part of the state that every game has, and through which it talks to the loops."""

from grovegym.engine.random import Stream
from grovegym.engine.records import Record

PLAYING, WON, LOST = range(3)
STATUS_NAMES = ("playing", "won", "lost")

ACCEPTED = 0  # the refusal of an action that was carried out
UNTIL_STOPPED = 2**62  # the ticks_left of a step that the game itself ends


class Episode(Record):
    # Written by the game.
    status: int
    score: int  # the game's own
    reward: float  # shaped, for this step
    refusal: int  # for this step: an index into Game.refusals
    ticks_left: int  # in this step: it starts at frame_skip, and the game may change it
    random: Stream  # seeded by level_id, so an id always gives the same level

    # Written by the loops.
    ticks: int
    steps: int
    finished: bool  # ended or truncated, and not yet reset
    level_id: int
    level_draws: Stream  # seeded by the user; all that outlives an episode
