"""The part of the state that every game has, and through which it talks to the loops."""

from grovegym.engine.jit import inlined
from grovegym.engine.random import Stream
from grovegym.engine.records import Int16, Int32, Record

PLAYING, WON, LOST = range(3)
STATUS_NAMES = ("playing", "won", "lost")

ACCEPTED = 0  # the refusal of an action that was carried out
UNTIL_STOPPED = 2**62  # the ticks_left of a step that the game itself ends


class Events(Record):
    """What has happened so far. Bots, search and the lab read these, and never the reward."""

    harms: Int32  # lives lost
    goals: Int32  # levels or waves cleared
    harm_cause: Int16  # of the latest: an index into Game.harm_causes
    goal_cause: Int16  # of the latest: an index into Game.goal_causes


class Episode(Record):
    # Written by the game.
    status: int
    score: int  # the game's own
    reward: float  # shaped, for this step
    refusal: int  # for this step: an index into Game.refusals
    ticks_left: int  # in this step: it starts at frame_skip, and the game may change it
    random: Stream  # seeded by level_id, so an id and the options give one level
    events: Events  # through count_harm and count_goal

    # Written by the loops.
    finished: bool  # ended or truncated, and not yet reset
    ticks: int
    steps: int
    total_reward: float  # of the kind that the env pays
    level_id: int
    level_draws: Stream  # seeded by the user; all that outlives an episode


@inlined
def count_harm(episode: Episode, cause: int, lives: int) -> None:
    """Records that the player lost lives. `cause` is an index into the game's `harm_causes`."""
    episode.events.harms += lives
    episode.events.harm_cause = cause


@inlined
def count_goal(episode: Episode, cause: int) -> None:
    """Records a level or wave cleared. `cause` is an index into the game's `goal_causes`."""
    episode.events.goals += 1
    episode.events.goal_cause = cause
