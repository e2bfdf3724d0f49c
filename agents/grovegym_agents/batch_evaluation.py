"""Scores a policy on many episodes at once."""

import dataclasses
import functools
import inspect
import operator
import os
from collections.abc import Callable
from typing import Any, cast

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from grovegym import registry
from grovegym.engine.loops import Flags
from grovegym.engine.stopping import raise_if_cancelled
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.vector import GameVectorEnv
from grovegym_agents.catalog import batched_form, load
from grovegym_agents.episode_rows import Row, episode_row, info_of_env
from grovegym_agents.evaluation import ending_of, play_episodes

# From the observations, and which envs play an episode that counts.
_Act = Callable[[NDArray[Any], Flags], ArrayLike]
_BUDGETS_KEPT = 256  # each level and draw of the rules has its own


def evaluate(
    policy: Callable[..., ArrayLike] | str | os.PathLike[str],
    game: str,
    episodes: int = 100,
    *,
    seed: int = 0,
    num_envs: int = 256,
    max_steps: int | None = None,
    **options: Any,
) -> list[Row]:
    """Plays episodes side by side, and returns a dict for each, in the order of their seeds.

    Episode i has the seed `seed + i`, and is the one that `play_episodes` and `grovegym eval` play.
    A row has `seed`, `status`, `steps`, `return` and `illegal_actions`, then the game's figures,
    and then the numbers in the last step's `info`.

    Args:
        policy: A name or file that `load` takes, or a function from a batch of observations to an
            action for each. If the function has a parameter `action_masks`, it gets a row of
            legal actions for each env. If it has `episode_starts`, it gets a flag for each env,
            which is true on an episode's first observation.
        game: A name from `grovegym list`, or a Gymnasium id.
        episodes: How many.
        seed: Of the first.
        num_envs: The size of every batch, or `episodes` if that is less. An env keeps its place.
        max_steps: Where a stuck policy is stopped. Default: at the level's time limit.
        options: Those of `gym.make`, and `num_threads`.
    """
    episodes, seed = _at_least(1, "episodes", episodes), _at_least(0, "seed", seed)
    size = min(_at_least(1, "num_envs", num_envs), episodes)
    for name in {"max_episode_steps", "autoreset_mode"} & set(options):
        raise InputError(f"{name}: evaluate resets the envs itself; for a limit, give max_steps")
    if not (callable(policy) or isinstance(policy, str | os.PathLike)):
        raise InputError(f"policy: expected a function or an agent's name, got {policy!r:.60}")
    limit = None if max_steps is None else _at_least(1, "max_steps", max_steps)
    envs = _make_envs(game, size, {"time_limit": False} | options if limit else options)
    try:
        if callable(policy):
            return _play(envs, _calling(policy, envs), range(seed, seed + episodes), limit)
        agent = load(policy, env := GameEnv(envs.batch.variety))
        if batched := batched_form(agent, envs.batch):
            return _play(envs, batched.act, range(seed, seed + episodes), limit)
        return [outcome.row() for outcome in play_episodes(env, agent, episodes, seed, limit)]
    finally:
        envs.close()


def _play(envs: GameVectorEnv, act: _Act, seeds: range, limit: int | None) -> list[Row]:
    """An env that ends takes the next seed. Once none is left it plays on, and is not counted."""
    batch, size = envs.batch, envs.num_envs
    observations, _ = envs.reset(seed=seeds.start)
    seed_of, waiting, rows = list(seeds[:size]), iter(seeds[size:]), dict[int, Row]()
    counts, returns = batch.everyone(), np.zeros(size)
    steps, refused = np.zeros((2, size), np.int64)
    limit_of = functools.lru_cache(_BUDGETS_KEPT)(lambda game: limit or game.step_budget)
    limits = np.array([limit_of(batch.game_of(slot)) for slot in range(size)])
    while len(rows) < len(seeds):
        raise_if_cancelled()
        actions = np.asarray(act(observations, counts))
        observations, rewards, terminated, truncated, infos = envs.step(actions)
        returns += rewards
        steps += 1
        refused += infos.get("refusal", "") != ""
        restarting = np.zeros(size, np.bool_)
        for slot in np.flatnonzero(counts & (terminated | truncated | (steps >= limits))).tolist():
            status, results = ending_of(batch.game_of(slot), batch.world(slot))
            figures = int(steps[slot]), float(returns[slot]), int(refused[slot])
            first = seed_of[slot], status, *figures
            rows[seed_of[slot]] = episode_row(first, results, info_of_env(infos, slot))
            if (following := next(waiting, None)) is None:
                counts[slot] = False
            else:
                seed_of[slot], restarting[slot] = following, True
                batch.seed(following - slot, np.arange(size) == slot)  # env i gets the seed + i
        if restarting.any():
            returns[restarting] = steps[restarting] = refused[restarting] = 0
            batch.restart(restarting, observations)
            for slot in np.flatnonzero(restarting).tolist():
                limits[slot] = limit_of(batch.game_of(slot))
    return [rows[seed] for seed in seeds]


def _calling(function: Callable[..., ArrayLike], envs: GameVectorEnv) -> _Act:
    offered: dict[str, Callable[[], Flags]] = {
        "action_masks": envs.action_masks,
        "episode_starts": lambda: envs.batch.episodes["steps"] == 0,
    }
    try:
        wanted = [name for name in inspect.signature(function).parameters if name in offered]
    except ValueError:  # compiled code may have no signature
        wanted = []

    def act(observations: NDArray[Any], _: Flags) -> ArrayLike:
        actions = function(observations, **{name: offered[name]() for name in wanted})
        if isinstance(actions, tuple) and any(np.ndim(each) for each in actions):
            raise InputError("policy: it gave a tuple; return only the actions, as predict(...)[0]")
        return actions

    return act


def _make_envs(game: str, size: int, options: dict[str, Any]) -> GameVectorEnv:
    """Without the id's TimeLimit, like the unwrapped env that `play_episodes` takes."""
    if not isinstance(game, str):
        raise InputError(f"game: expected a name or an id, got a {type(game).__name__}")
    spec = gymnasium.registry[registry.find(game).env_id]
    unlimited = dataclasses.replace(spec, max_episode_steps=None)
    return cast(GameVectorEnv, gymnasium.make_vec(unlimited, size, **options))


def _at_least(lowest: int, name: str, value: Any) -> int:
    if not (isinstance(value, int | np.integer) and value >= lowest):
        raise InputError(f"{name}: expected a whole number of {lowest} or more, got {value!r:.60}")
    return operator.index(value)
