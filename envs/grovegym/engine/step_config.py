"""How a batch is stepped: how long a step is, what it pays, and when an episode is over."""

from typing import NamedTuple

import numpy as np

from grovegym.engine.records import Bytes, Record, blank, fill
from grovegym.engine.world import BaseWorld, Packer, Shared

# The rows of a step's reward parts. The first four add up to the shaped reward.
MAIN, BONUS, PENALTY, GOAL, WIN, SCORE = range(6)
PART_COUNT = 6
# The rows of its whole numbers.
METRICS = ("level_id", "difficulty", "score", "ending")
LEVEL_ID, DIFFICULTY, POINTS, ENDING = range(len(METRICS))

NO_STEP_LIMIT = 2**62


class Weights(NamedTuple):
    """By the rows of the reward's parts. The defaults give the shaped reward."""

    main: float = 1.0
    bonus: float = 1.0
    penalty: float = 1.0
    goal: float = 1.0
    win: float = 0.0
    score: float = 0.0


class WeightFields(Record):
    main: float
    bonus: float
    penalty: float
    goal: float
    win: float
    score: float


class StepConfig(Record):
    frame_skip: int
    action_count: int
    max_steps: int
    first_id: int  # that a reset may draw
    last_id: int
    split_low: float  # the span of content hashes that it keeps
    split_high: float
    sticky: float
    weights: WeightFields
    is_shaped: bool  # then the game's own sum is paid, which keeps its order of addition
    has_time_limit: bool


class StepConfigView(BaseWorld):
    """Lets a loop take them as bytes, which Numba passes faster than a record or many numbers."""

    step_config: Shared[StepConfig]


def pack_step_config(weights: Weights, **values: object) -> Bytes:
    packer = Packer(StepConfigView)
    step_config = packer.share("step_config", blank(StepConfig, 1))[0]
    fill(step_config, is_shaped=weights == Weights(), **values)
    fill(step_config.weights, **weights._asdict())
    return np.asarray(packer.build()[0])
