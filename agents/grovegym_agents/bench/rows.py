"""The rows of `grovegym bench`, in groups that can be run alone."""

import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any, NamedTuple

from grovegym.errors import require_extra
from grovegym_agents.balance.tutorial import play_restricted, play_scenarios
from grovegym_agents.bench.workloads import (
    random_batches,
    random_steps,
    rates,
    rollouts_and_updates,
    seconds_in_new_process,
    ticks_in_game,
    whole_games,
)
from grovegym_agents.learning.blas import one_blas_thread

YARDSTICK = "CartPole-v1"
LEAF_LEAP, SLOPE_RUNNER = "grovegym/LeafLeap-v1", "grovegym/SlopeRunner-v1"
GROVE_GUARD, QUEST = "grovegym/GroveGuard-v0", "grovegym/LeafLeapQuest-v0"
STEPS = "steps/s"
HUGE_BATCH = 65_536
_ROAD = [[7, 1], [7, 4], [2, 4], [2, 7]]
EVERY_MECHANIC = [  # of Grove Guard
    "wilds",
    {
        "paths": [[[-1, 1], *_ROAD, [8, 7], [8, 10]], [[10, 1], *_ROAD, [5, 7], [5, 10]]],
        "towers.dart": {"damage_type": "pierce", "stun": 0.05},
        "towers.cannon": {"min_range": 1.1, "stun": 0.2, "slow": 0.5, "slow_factor": 0.8},
        "towers.frost.slow_factor": 0.4,
        "towers.thorn.damage_type": "nature",
        "towers.storm": {"damage_type": "magic", "stun": 0.3},
        "enemies.brute.damage_taken": {"magic": 1.5, "pierce": 0.8},
        "enemies.slime.damage_taken": {"magic": 0.5},
        "waves": {6: {1: {"at": 1}}, 9: {1: {"at": 0}}},
    },
]


class Measurement(NamedTuple):
    work: str
    figure: float
    unit: str
    ratio: float
    against: str


def batched(seconds: float) -> Iterator[Measurement]:
    works = [random_batches(YARDSTICK, 1024)]
    works += [random_batches(game, 1024, frame_skip=4) for game in (LEAF_LEAP, SLOPE_RUNNER)]
    works.append(random_batches(LEAF_LEAP, 1024, frame_skip=4, copy=False))
    names = "V: CartPole", "Leaf Leap", "Slope Runner", "Leaf Leap with `copy=False`"
    found = rates(works, seconds)
    for name, rate in zip(names, found, strict=True):
        yield Measurement(f"{name}, 1,024 envs", rate, STEPS, rate / found[0], "V")


def pieces(seconds: float) -> Iterator[Measurement]:
    works = [random_batches(LEAF_LEAP, 1024, frame_skip=4, level=n) for n in (None, "summit")]
    classic, summit = rates(works, seconds)
    yield Measurement(
        "Leaf Leap, every piece, 1,024 envs", summit, STEPS, summit / classic, "classic"
    )


def single(seconds: float) -> Iterator[Measurement]:
    works = {
        "S: CartPole, one env": random_steps(YARDSTICK),
        "Leaf Leap, one env": random_steps(LEAF_LEAP, frame_skip=4),
        "Leaf Leap pixels, 64 envs": random_batches(LEAF_LEAP, 64, frame_skip=4, obs_type="pixels"),
    }
    found = rates(list(works.values()), seconds)
    for name, rate in zip(works, found, strict=True):
        yield Measurement(name, rate, STEPS, rate / found[0], "S")


def defence(seconds: float) -> Iterator[Measurement]:
    mixed = whole_games(GROVE_GUARD, 256, play_scenarios()[0].commands)
    commands = play_restricted("scripted", rules=EVERY_MECHANIC)[0].commands
    wilds = whole_games(GROVE_GUARD, 256, commands, rules=EVERY_MECHANIC)
    games, wild_games, v = rates([mixed, wilds, random_batches(YARDSTICK, 1024)], seconds)
    yield Measurement(
        "Grove Guard, mixed defence, 256 envs", games, "games/s", 1e6 * games / v, "V / 10^6"
    )
    classic_ticks = games * ticks_in_game(GROVE_GUARD, play_scenarios()[0].commands)
    ticks = wild_games * ticks_in_game(GROVE_GUARD, commands, rules=EVERY_MECHANIC)
    yield Measurement(
        "Grove Guard, every mechanic", 1e9 / ticks, "ns/tick", classic_ticks / ticks, "classic"
    )


def threads(seconds: float) -> Iterator[Measurement]:
    works = [random_batches(LEAF_LEAP, 16_384, frame_skip=4, num_threads=n) for n in (1, 2)]
    one, two = rates(works, seconds, time.perf_counter)
    yield Measurement("Leaf Leap, 16,384 envs, two threads", two, STEPS, two / one, "one thread")


def scale(seconds: float) -> Iterator[Measurement]:
    usual = random_batches(LEAF_LEAP, 1024, frame_skip=4)
    long_levels = random_batches(LEAF_LEAP, 1024, frame_skip=4, difficulty=50)
    tracemalloc.start()
    many = random_batches(LEAF_LEAP, HUGE_BATCH, frame_skip=4)
    megabytes = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    base, long_rate, many_rate = rates([usual, long_levels, many], seconds)
    yield Measurement("Leaf Leap, level 50", long_rate, STEPS, long_rate / base, "levels 1-5")
    yield Measurement("Leaf Leap, 65,536 envs", many_rate, STEPS, many_rate / base, "1,024 envs")
    yield Measurement(
        "Leaf Leap, 65,536 envs, peak memory", megabytes, "MB", megabytes / 1024, "1 GB"
    )


def startup(seconds: float) -> Iterator[Measurement]:
    for name, env_id in {
        "Leaf Leap": LEAF_LEAP,
        "Slope Runner": SLOPE_RUNNER,
        "Grove Guard": GROVE_GUARD,
    }.items():
        first_step = (
            f"import grovegym, gymnasium as gym; e = gym.make({env_id!r}); e.reset(); e.step(0)"
        )
        with tempfile.TemporaryDirectory() as cache:
            cold = seconds_in_new_process(first_step, cache)
            codes = first_step, "import gymnasium, numba"
            pairs = [[seconds_in_new_process(code, cache) for code in codes] for _ in range(3)]
        cached, imports = map(median, zip(*pairs, strict=True))
        for state, spent in ("nothing cached", cold), ("cached", cached):
            yield Measurement(
                f"{name}, first step, {state}", spent, "s", spent / imports, "the imports"
            )


def quest(seconds: float) -> Iterator[Measurement]:
    works = [random_batches(game, 1024) for game in (LEAF_LEAP, QUEST)]
    works.append(random_batches(LEAF_LEAP, 1024, randomize={"gravity": (1500, 2500)}))
    classic, quests, drawn = rates(works, seconds)
    yield Measurement("Leaf Leap Quest, 1,024 envs", quests, STEPS, quests / classic, "classic")
    yield Measurement(
        "Leaf Leap with `randomize`, 1,024 envs", drawn, STEPS, drawn / classic, "classic"
    )


def training(seconds: float) -> Iterator[Measurement]:
    require_extra("train", "stable_baselines3", "timing the training")
    cases: dict[str, tuple[str, dict[str, Any]]] = {
        "Leaf Leap": (LEAF_LEAP, {}),
        "Slope Runner": (SLOPE_RUNNER, {}),
        "Grove Guard": (GROVE_GUARD, {}),
        "Leaf Leap's pixels": (LEAF_LEAP, {"obs_type": "pixels"}),
    }
    for name, (game, options) in cases.items():
        with one_blas_thread():
            alone, products = rollouts_and_updates(game, 1, **options)
            rate, limit = rates([alone, products], seconds)
            shared = rollouts_and_updates(game, 2, **options)[0]
            one, two = rates([alone, shared], seconds, time.perf_counter)
        yield Measurement(f"Training on {name}", rate, STEPS, rate / limit, "NumPy's products")
        yield Measurement(f"Training on {name}, two cores", two, STEPS, two / one, "one core")


DEFAULT_GROUPS = "batched", "pieces", "quest", "single", "defence", "threads", "scale", "startup"
GROUPS: dict[str, Callable[[float], Iterator[Measurement]]] = {
    group.__name__: group
    for group in (batched, pieces, quest, single, defence, threads, scale, startup, training)
}
