"""Plays episodes: side by side in a batch if the agent allows it, or else one after another.

An episode depends only on its seed, so both ways give the same outcomes.
"""

import dataclasses
import functools
import inspect
import itertools
import operator
import os
from collections.abc import Callable, Iterator
from typing import Any, cast

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from grovegym import registry
from grovegym.engine.batch import Batch, Transitions
from grovegym.engine.loops import Flags
from grovegym.engine.stopping import raise_if_cancelled
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.game import Game
from grovegym.infos import ACTION_MASK, columns, one_info
from grovegym.levels.batch import VariedBatch
from grovegym.vector import GameVectorEnv
from grovegym_agents.agent import Agent
from grovegym_agents.catalog import batched_form, load
from grovegym_agents.evaluation.outcomes import Outcome
from grovegym_agents.players.graded import GradedPlayer, Traces

# An action for each env, from the observations and flags for the envs whose episodes count.
BatchPolicy = Callable[[NDArray[Any], Flags], ArrayLike]
Stepper = Callable[[NDArray[Any]], Transitions]

_NUM_ENVS = 256
_NUM_BOT_ENVS = 16  # a bot plans for each env in turn, so more would only delay the first outcome
_BATCH_BYTES = 64 * 2**20  # large levels or pictures get fewer envs
_BUDGETS_KEPT = 256  # each level and draw of the rules has its own


def play_episode(env: GameEnv, agent: Agent, seed: int, max_steps: int | None = None) -> Outcome:
    """A stuck player is stopped after `max_steps`, by default the game's step budget."""
    observation, info = env.reset(seed=seed)
    agent.reset()
    actions, refused, total = [], set(), 0.0
    for step in range(max_steps or env.game.step_budget):
        raise_if_cancelled()
        actions.append(agent.act(observation))
        observation, reward, terminated, truncated, info = env.step(actions[-1])
        total += reward
        if info.get("refusal"):
            refused.add(step)
        if terminated or truncated:
            break
    return _outcome(env.batch, 0, seed, actions, refused, total, info)


def play_episodes(
    env: GameEnv, agent: Agent, count: int, seed: int = 0, max_steps: int | None = None
) -> Iterator[Outcome]:
    """Plays episodes one after another in your env, and yields an outcome for each.

    Episode i has the seed `seed + i`, so any one of them can be watched on its own. An outcome
    has `seed`, `status` ("won", "lost" or "truncated"), `actions`, `reward` and `results`.

    Args:
        env: The unwrapped env that the agent was loaded for.
        agent: From `load`, or your own.
        count: How many episodes.
        seed: Of the first.
        max_steps: Where a stuck agent is stopped. Default: the game's `step_budget`.
    """
    return (play_episode(env, agent, seed + index, max_steps) for index in range(count))


def play_seeds(
    agent: Agent, seeds: range, max_steps: int | None = None, envs: GameVectorEnv | None = None
) -> Iterator[Outcome]:
    """The outcomes of `play_episodes`, played in a batch if the agent allows it.

    The batch is that of `envs`, or else a new one with the options of the agent's env.
    """
    variety = agent.env.batch.variety
    largest = max(each.game.state_bytes + len(each.game.shared) for each in variety.listed)
    room = _BATCH_BYTES // (largest + variety.root.observation_space.low.nbytes)
    size = min(len(seeds), room, _NUM_BOT_ENVS if isinstance(agent, GradedPlayer) else _NUM_ENVS)
    if envs or size > 1:
        batch = envs.batch if envs else VariedBatch(variety, size)
        if policy := _batch_policy(agent, batch):
            return _outcomes(batch, policy, seeds, max_steps, _stepper(envs) if envs else None)
    return play_episodes(agent.env, agent, len(seeds), seeds.start, max_steps)


def evaluate(
    policy: Callable[..., ArrayLike] | str | os.PathLike[str],
    game: str,
    episodes: int = 100,
    *,
    seed: int = 0,
    num_envs: int = 256,
    max_steps: int | None = None,
    **options: Any,
) -> list[dict[str, Any]]:
    """Plays episodes side by side, and returns a dict for each, in the order of their seeds.

    Episode i has the seed `seed + i`, and is the one that `play_episodes` and `grovegym eval` play.
    A row has `seed`, `status`, `steps`, `return` and `illegal_actions`, then the game's metrics,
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
    seeds = range(seed, seed + episodes)
    try:
        if callable(policy):
            act = _with_extra_arguments(policy, envs)
            outcomes = _outcomes(envs.batch, act, seeds, limit, _stepper(envs))
        else:
            outcomes = play_seeds(load(policy, GameEnv(envs.batch.variety)), seeds, limit, envs)
        return [outcome.row() for outcome in outcomes]
    finally:
        envs.close()


def play_compiled(bot: GradedPlayer, seeds: range) -> tuple[list[Outcome], Traces]:
    """The fastest way to play a compiled bot: in its own loop, which records no steps or rewards.

    Its env must have one level and one set of rules, and no sticky actions.
    """
    game = bot.env.game
    traces = bot.play(batch := started_batch(game, seeds))
    ends = zip(map(game.world, batch.memory), seeds, strict=True)
    return [Outcome.of(game, world, seed) for world, seed in ends], traces


def started_batch(game: Game[Any], seeds: range) -> Batch[Any]:
    """An env for each seed, at the start of its episode."""
    batch = Batch(game, len(seeds))
    batch.seed(seeds.start, batch.everyone())
    batch.reset(batch.everyone())
    return batch


def rollout(
    batch: VariedBatch,
    policy: BatchPolicy,
    seeds: range,
    max_steps: int | None,
    step: Stepper | None = None,
) -> Iterator[tuple[NDArray[Any], Transitions, dict[int, int]]]:
    """Plays an episode for each seed. An env whose episode ends takes the next seed.

    After each step it yields the actions, their results, and a seed for each env whose episode
    has just ended. Those envs still hold their last states.
    """
    step, size = step or batch.step, batch.size
    budget_of = functools.lru_cache(_BUDGETS_KEPT)(lambda game: game.step_budget)

    def limit_of(slot: int) -> int:
        return max_steps or int(budget_of(batch.game_of(slot)))

    batch.begin(seeds.start, playing := batch.everyone())
    observations, seed_of, waiting = batch.observe(), list(seeds[:size]), iter(seeds[size:])
    stops_at, unfinished = np.array([limit_of(slot) for slot in range(size)]), len(seeds)
    soonest_stop = 0  # no env needs stopping before this step
    for now in itertools.count(1):
        raise_if_cancelled()
        actions = np.asarray(policy(observations, playing))
        transitions, ends = step(actions), playing & batch.finished
        if now >= soonest_stop:
            ends |= playing & (now >= stops_at)
            soonest_stop = int(stops_at[playing].min())
        ended = {slot: seed_of[slot] for slot in ends.nonzero()[0].tolist()}
        yield actions, transitions, ended
        observations, unfinished = transitions.observations, unfinished - len(ended)
        if not unfinished:
            return
        if ended:
            playing, restarting = playing & ~ends, np.zeros(size, np.bool_)
            for slot, seed in zip(ended, waiting, strict=False):
                seed_of[slot], playing[slot], restarting[slot] = seed, True, True
                batch.seed(seed - slot, np.arange(size) == slot)  # env i gets the seed + i
            if slots := restarting.nonzero()[0].tolist():
                batch.restart(restarting, observations)
                stops_at[slots], soonest_stop = [now + limit_of(slot) for slot in slots], 0


def _outcomes(
    batch: VariedBatch,
    policy: BatchPolicy,
    seeds: range,
    max_steps: int | None,
    step: Stepper | None,
) -> Iterator[Outcome]:
    """Records the episodes of a rollout, and yields them in the order of their seeds."""
    slots, lengths = np.arange(batch.size), np.zeros(batch.size, np.int64)
    history = np.empty((batch.size, 1), np.int32)  # [env, step]: the present episodes' actions
    refused: list[set[int]] = [set() for _ in slots]
    done, next_seed = dict[int, Outcome](), seeds.start
    for actions, transitions, ended in rollout(batch, policy, seeds, max_steps, step):
        if lengths.max() == history.shape[1]:
            history = np.hstack([history, history])
        history[slots, lengths] = actions
        for slot in transitions.refusals.nonzero()[0].tolist():
            refused[slot].add(int(lengths[slot]))
        lengths += 1
        infos = columns(batch, transitions) if ended else {}
        for slot, seed in ended.items():
            played = history[slot, : lengths[slot]].tolist()
            reward, info = float(batch.episodes["total_reward"][slot]), one_info(infos, slot)
            done[seed] = _outcome(batch, slot, seed, played, refused[slot], reward, info)
            lengths[slot], refused[slot] = 0, set()
        while next_seed in done:
            yield done.pop(next_seed)
            next_seed += 1


def _outcome(
    batch: VariedBatch,
    slot: int,
    seed: int,
    actions: list[int],
    refused: set[int],
    reward: float,
    info: dict[str, Any],
) -> Outcome:
    """Of an env whose episode is over. `refused` has indices into `actions`."""
    outcome = Outcome.of(batch.game_of(slot), batch.world(slot), seed)
    accepted = [each for n, each in enumerate(actions) if n not in refused] if refused else actions
    outcome.actions, outcome.refused = accepted, len(refused)
    outcome.reward = reward
    outcome.info = {key: value for key, value in info.items() if key != ACTION_MASK}
    # With sticky actions, a refused one may be repeated later, so a replay needs it too.
    outcome.to_replay = actions if batch.spec.options.sticky > 0 else accepted
    return outcome


def _batch_policy(agent: Agent, batch: VariedBatch) -> BatchPolicy | None:
    """None for an agent that can play only one env at a time."""
    if not isinstance(agent, GradedPlayer) or batch.spec.options.sticky > 0:
        form = batched_form(agent, batch)
        return form.act if form else None
    plans: list[Iterator[int]] = [iter(())] * batch.size

    def follow_plans(_: NDArray[Any], playing: Flags) -> ArrayLike:
        """A compiled bot plans its whole episode at the start. Only sticky actions upset that."""
        for slot in np.flatnonzero(playing & (batch.episodes["steps"] == 0)).tolist():
            agent.env.set_state(batch.get_state(slot))
            plans[slot] = iter(agent.plan(agent.env.game.step_budget))
        return [next(plan, 0) for plan in plans]

    return follow_plans


def _stepper(envs: GameVectorEnv) -> Stepper:
    """Envs with no seed left play on uncounted, so that a function sees only real observations."""
    return functools.partial(envs.renderer.step, restarts=True)


def _with_extra_arguments(function: Callable[..., ArrayLike], envs: GameVectorEnv) -> BatchPolicy:
    """Gives a user's function the masks and the episode starts, if its signature asks for them."""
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
