"""What training takes from demonstrations: examples to imitate, states to start in, and routes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.loops import Flags
from grovegym.engine.snapshot import Snapshot
from grovegym_agents.learning.layers import Ramps
from grovegym_agents.learning.teaching import routes
from grovegym_agents.learning.teaching.demonstrations import Demonstration, Replayer
from grovegym_agents.learning.teaching.routes import Indices, Table

MOST_STARTS, MOST_START_BYTES = 20_000, 64 * 2**20
FEWEST_VALUES = 12  # that a feature takes, for it to count as a measurement
MOST_RAMPS, MOST_RAMPS_EACH = 256, 16


class Examples(NamedTuple):
    """What a teacher saw, was allowed and did, with a row for each step."""

    observations: NDArray[Any]
    masks: Flags
    actions: Indices


class Track(NamedTuple):
    """One demonstration, played again."""

    examples: Examples
    starts: list[Snapshot]  # the first is the true start
    start_steps: Indices
    route: Table  # a position before each step, and after the last
    is_repeatable: bool  # whether a policy that has every example right would play just this


class Lesson:
    """Several tracks, one after another in each array.

    Attributes:
        waypoints: The rows of their routes.
        waypoint_of: For each of the `starts`, the number of its waypoint.
    """

    def __init__(self, tracks: Sequence[Track]) -> None:
        self.tracks = list(tracks)
        self.examples = Examples(
            *map(np.concatenate, zip(*(t.examples for t in tracks), strict=True))
        )
        self.starts = [start for track in tracks for start in track.starts]
        lengths = np.array([len(track.route) for track in tracks])
        firsts = np.cumsum(lengths) - lengths
        self.waypoints = np.concatenate([track.route for track in tracks])
        self.waypoints[:, routes.FIRST] = np.repeat(firsts, lengths)
        self.waypoints[:, routes.LAST] = np.repeat(firsts + lengths - 1, lengths)
        steps = zip(firsts, tracks, strict=True)
        self.waypoint_of = np.concatenate([first + track.start_steps for first, track in steps])


def lesson_of(replayer: Replayer, demonstrations: Sequence[Demonstration]) -> Lesson:
    """If they are many, only every few steps give a start."""
    root = replayer.variety.root
    steps = sum(len(each.actions) * each.frame_skip for each in demonstrations) / root.frame_skip
    largest = max(stage.game.state_bytes for stage in replayer.variety.listed)
    stride = 1 + int(steps / min(MOST_STARTS, MOST_START_BYTES / largest))
    return Lesson([track_of(replayer, each, stride) for each in demonstrations])


def track_of(replayer: Replayer, shown: Demonstration, stride: int = 1) -> Track:
    env = replayer.env(shown.frame_skip)
    batch, locate = env.batch, routes.locator_of(env.game)
    route, starts = np.zeros((len(shown.actions) + 1, routes.COLUMNS)), []
    # By observation. Of two actions for one, such as waiting and leaving, the later leads on.
    examples: dict[bytes, tuple[NDArray[Any], Flags, int]] = {}
    allowed, step = np.ones(env.game.action_count, np.bool_), 0
    is_repeatable = shown.frame_skip == replayer.variety.root.frame_skip
    for step, (observation, action) in enumerate(replayer.steps(shown)):
        mask = env.action_masks() if env.game.refuses_actions else allowed
        if mask[action]:
            earlier = examples.get(key := observation.tobytes())
            is_repeatable &= earlier is None or earlier[2] == action
            examples[key] = observation, mask, action
        if step % stride == 0:
            starts.append(env.get_state())
        if locate:
            locate(batch.memory, batch.shared, batch.stride, route[step:])
    route = route[: step + 2]
    if locate:
        locate(batch.memory, batch.shared, batch.stride, route[-1:])
        routes.measure_route(route)
    columns = map(np.array, zip(*examples.values(), strict=True))
    return Track(Examples(*columns), starts, stride * np.arange(len(starts)), route, is_repeatable)


def ramps_for(observations: NDArray[np.float32]) -> list[Ramps]:
    """Magnifies each measurement, such as a platform's distance, over the range that was seen.

    From one step to the next these differ by a hundredth, which a network is slow to notice.
    """
    counts = [len(np.unique(column.round(3))) for column in observations.T]
    features = [feature for feature, count in enumerate(counts) if count >= FEWEST_VALUES]
    each = min(MOST_RAMPS // max(len(features), 1), MOST_RAMPS_EACH)
    lows, highs = (
        ends.astype(float).clip(-1, 1).round(3)
        for ends in np.quantile(observations, (0, 1), axis=0)
    )
    return [
        Ramps(feature=at, low=lows[at], high=highs[at], count=min(each, counts[at] // 4))
        for at in (features if each else ())
    ]
