"""What the benchmark table measures."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from grovegym_agents.evaluation import Outcome

SEEDS = (0, 1, 2)
PENALTY_WARMUP = 600_000  # steps; these runs are shorter than the default ones
TRAINED = "trained"
PLAYERS = ("random", "scripted", "planner", "pretrained", TRAINED)


class Figure(NamedTuple):
    name: str
    of: Callable[[Outcome], float]
    is_rate: bool = False


WON = Figure("won", lambda each: each.status == "won", is_rate=True)
# Leaf Leap starts with three lives, and the flag adds one.
UNHURT = Figure("won, no life lost", lambda each: each.results["lives"] == 4, is_rate=True)
LIVES = Figure("lives left", lambda each: each.results["lives"])
WAVE = Figure("wave reached", lambda each: each.results["wave"])
LEVELS = Figure("levels cleared", lambda each: each.results["levels_cleared"])
RETURN = Figure("return", lambda each: each.reward)


@dataclass(frozen=True)
class Training:
    """`grovegym train` with default settings but for the steps and warm-up, once for each seed."""

    name: str
    game: str
    steps: int
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Task:
    name: str
    title: str
    game: str
    options: dict[str, Any]
    episodes: dict[str, int]  # for each player that takes part; for `trained`, per seed
    training: Training
    figures: tuple[Figure, ...] = (WON,)


def _episodes(most: int, **others: int) -> dict[str, int]:
    return dict.fromkeys(PLAYERS, most) | others


def _trained_here(
    name: str,
    title: str,
    game: str,
    options: dict[str, Any],
    episodes: dict[str, int],
    steps: int,
    figures: tuple[Figure, ...] = (WON,),
) -> Task:
    return Task(name, title, game, options, episodes, Training(name, game, steps, options), figures)


_LEAF, _SLOPE, _GUARD = "leaf-leap", "slope-runner", "grove-guard"
_STEPS, _GUARD_STEPS = 1_000_000, 120_000
_LEAF_RUNS = Training(_LEAF, _LEAF, _STEPS)
_GUARD_RUNS = Training(_GUARD, _GUARD, _GUARD_STEPS)
_USUAL = _episodes(200, planner=100, pretrained=1000)
_ONE_GAME = _episodes(1, random=100)  # a fixed map has no chance in it


def _few_levels(count: int) -> list[Task]:
    runs = Training(f"{_LEAF}-{count}", _LEAF, _STEPS, {"num_levels": count})
    title, episodes = f"Leaf Leap, trained on {count} levels", {TRAINED: 200}
    return [
        Task(f"{runs.name}-seen", f"{title}: those levels", _LEAF, runs.options, episodes, runs),
        Task(f"{runs.name}-unseen", f"{title}: unseen levels", _LEAF, {}, episodes, runs),
    ]


TASKS = [
    Task(_LEAF, "Leaf Leap", _LEAF, {}, _USUAL, _LEAF_RUNS),
    Task(
        "leaf-leap-1-10",
        "Leaf Leap, difficulty 1–10",
        _LEAF,
        {"difficulty": (1, 10)},
        _USUAL,
        _LEAF_RUNS,
        (WON, UNHURT),
    ),
    Task(
        "leaf-leap-campaign",
        "Leaf Leap campaign (50 levels)",
        "leaf-leap-campaign",
        {},
        _episodes(20, scripted=3, planner=3),
        _LEAF_RUNS,
        (LEVELS,),
    ),
    _trained_here(_SLOPE, "Slope Runner", _SLOPE, {}, _USUAL, _STEPS),
    Task(_GUARD, "Grove Guard", _GUARD, {}, _ONE_GAME, _GUARD_RUNS, (LIVES,)),
    Task(
        "grove-guard-live",
        "Grove Guard, live",
        "grove-guard-live",
        {},
        _ONE_GAME,
        _GUARD_RUNS,
        (LIVES,),
    ),
    _trained_here(
        "grove-guard-random",
        "Grove Guard, random maps, `hp_growth` 1.375",
        _GUARD,
        {"level": "random", "rules": {"hp_growth": 1.375}},
        _episodes(200, planner=20, scripted=1000, pretrained=1000),
        _GUARD_STEPS,
    ),
    *_few_levels(10),
    *_few_levels(100),
    _trained_here(
        "leaf-leap-pixels",
        "Leaf Leap from pixels, difficulty 1",
        _LEAF,
        {"obs_type": "pixels", "difficulty": 1},
        {"random": 100, TRAINED: 100},
        200_000,
        (WON, RETURN),
    ),
    _trained_here(
        "leaf-leap-hard",
        "Leaf Leap, hard",
        _LEAF,
        {"difficulty": 40, "rules": {"start_lives": 1}},
        _episodes(100, planner=20),
        _STEPS,
    ),
    _trained_here(
        "slope-runner-hard",
        "Slope Runner, hard",
        _SLOPE,
        {"level": "needle"},
        _episodes(30, scripted=1, planner=1),
        _STEPS,
    ),
    _trained_here(
        "grove-guard-hard",
        "Grove Guard, hard",
        _GUARD,
        {"rules": {"hp_growth": 1.46}},
        _ONE_GAME,
        _GUARD_STEPS,
        (WAVE, LIVES),
    ),
]
