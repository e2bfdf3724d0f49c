"""The part of the state that every game has, and through which it talks to the loops."""

from grovegym.engine.jit import inlined
from grovegym.engine.random import Stream, between
from grovegym.engine.records import Int16, Int32, Record

PLAYING, WON, LOST = range(3)
STATUS_NAMES = ("playing", "won", "lost")

ACCEPTED = 0  # the refusal of an action that was carried out
UNTIL_STOPPED = 2**62  # the ticks_left of a step that the game itself ends

# For `info["ending"]`. A lost game has ENDED_BY_HARM plus the cause of its last harm.
GOING_ON, ENDED_IN_A_WIN, OUT_OF_TIME, ENDED_BY_HARM = range(4)


class Events(Record):
    """What has happened so far. Bots, search and the lab read these, and never the reward."""

    harms: Int32  # lives lost
    goals: Int32  # levels or waves cleared
    harm_cause: Int16  # of the latest: an index into Game.harm_causes
    goal_cause: Int16  # of the latest: an index into Game.goal_causes


class RewardParts(Record):
    """Of this step's shaped reward. What is left of it is the game's main part."""

    bonus: float
    penalty: float
    goal: float


class LevelRequest(Record):
    """What the user has asked of the next levels. All zeros leave them to chance."""

    has_id: bool
    is_label: bool  # the id only names a hand-made level, whose chance is drawn as usual
    difficulty: Int32
    level_id: int


class Episode(Record):
    # Written by the game.
    status: int
    score: int  # the game's own
    reward: float  # shaped, for this step
    parts: RewardParts  # through pay_bonus, pay_penalty and pay_for_goal
    refusal: int  # for this step: an index into Game.refusals
    ticks_left: int  # in this step: it starts at frame_skip, and the game may change it
    random: Stream  # seeded by level_id, so an id and the options give one level
    events: Events  # through count_harm and count_goal
    difficulty: Int32  # through draw_difficulty
    deadline: int  # the tick at which a time limit stops it, or 0 for none

    # Written by the loops.
    finished: bool  # ended or truncated, and not yet reset
    action: Int32  # that the latest step carried out
    ticks: int
    steps: int
    total_reward: float  # of the kind that the env pays
    level_id: int

    # All that outlives an episode.
    level_draws: Stream  # seeded by the user
    request: LevelRequest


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


@inlined
def pay_bonus(episode: Episode, reward: float) -> None:
    """Adds to the shaped reward, as the part that the game's `reward_parts.bonus` names."""
    episode.reward += reward
    episode.parts.bonus += reward


@inlined
def pay_penalty(episode: Episode, reward: float) -> None:
    """As `pay_bonus`, for a negative reward."""
    episode.reward += reward
    episode.parts.penalty += reward


@inlined
def pay_for_goal(episode: Episode, reward: float) -> None:
    """As `pay_bonus`, for reaching the goal."""
    episode.reward += reward
    episode.parts.goal += reward


@inlined
def draw_difficulty(episode: Episode, lowest: int, highest: int) -> int:
    """Or takes the user's. It draws even then, so that an id and a difficulty give one level."""
    episode.difficulty = between(episode.random, lowest, highest)
    if episode.request.difficulty > 0:
        episode.difficulty = episode.request.difficulty
    return episode.difficulty
