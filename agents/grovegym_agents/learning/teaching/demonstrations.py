"""The episodes that a teacher wins, as a run's folder keeps them."""

import logging
import os
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray
from pydantic import Field

from grovegym import registry
from grovegym.engine.episode import WON
from grovegym.env import GameEnv
from grovegym.errors import InputError, naming
from grovegym.files import user_path, write_text
from grovegym.game import Game
from grovegym.levels.variety import Stage, Variety
from grovegym.replay import Replay
from grovegym.settings import Settings
from grovegym.spec.level_choice import LevelChoice
from grovegym_agents.catalog import factory_of, is_named, load, names_code
from grovegym_agents.evaluation.runner import play_episode
from grovegym_agents.learning.documents import Document
from grovegym_agents.learning.policy import DESCRIPTION
from grovegym_agents.learning.settings import AUTO, UNTAUGHT

TRIES = 20  # at one level, for a teacher whose play varies
FEWEST_LEVELS = 10  # generated ones to try, since even a good teacher may lose the first few
UNDER_DRAWN_RULES = 20  # episodes on fixed levels, if `randomize` makes each one differ
MOST_BYTES = 192 * 2**20  # of the observations in all of them
MOST_NAMED = 3  # levels or replays, in a message

_log = logging.getLogger("grovegym")


class NoWinError(InputError):
    """The teacher has nothing to show."""


class Demonstration(Settings):
    """A win in the run's env, without its sticky actions."""

    seed: int = Field(ge=0, description="Of the reset.")
    level: dict[str, int] | None = Field(None, description="The reset's choice of a level, if any.")
    frame_skip: int = Field(ge=1)
    actions: list[int] = Field(min_length=1)


class Demonstrations(Document):
    episodes: list[Demonstration] = Field(min_length=1)

    def write(self, path: Path) -> None:
        write_text(path, self.model_dump_json() + "\n")  # not a line for each action


class Step(NamedTuple):
    observation: NDArray[Any]
    action: int


class Replayer:
    """Plays demonstrations again, each at its own frame skip."""

    def __init__(self, variety: Variety) -> None:
        self.variety, self._envs = variety, dict[int, GameEnv]()

    def env(self, frame_skip: int) -> GameEnv:
        if frame_skip not in self._envs:
            variety = self.variety
            if variety.spec.options.sticky or frame_skip != variety.root.frame_skip:
                variety = Variety(variety.spec.with_options(sticky=0, frame_skip=frame_skip))
            self._envs[frame_skip] = GameEnv(variety)
        return self._envs[frame_skip]

    def steps(self, shown: Demonstration) -> Iterator[Step]:
        """One for each step of the run's env. Meanwhile `env` is in the state before that step.

        A person presses keys on every tick, so such a step has the commonest of several actions.
        """
        env, root = self.env(shown.frame_skip), self.variety.root
        group = 1 if root.refuses_actions else max(root.frame_skip // shown.frame_skip, 1)
        level = {"level": shown.level} if shown.level else None
        observation, _ = env.reset(seed=shown.seed, options=level)
        for first in range(0, len(shown.actions), group):
            actions = shown.actions[first : first + group]
            yield Step(observation, max(actions, key=actions.count))
            for action in actions:
                observation, _, terminated, truncated, _ = env.step(action)
                if terminated or truncated:
                    return

    def wins(self, shown: Demonstration) -> bool:
        for _ in self.steps(shown):
            pass
        return bool(self.env(shown.frame_skip).batch.episodes["status"][0] == WON)


def is_generated(stage: Stage) -> bool:
    return stage.game.plays(LevelChoice())


def leaves_nothing_to_chance(variety: Variety) -> bool:
    """Whether the same actions always give the same episode on each of its levels."""
    varies = variety.ranges.all or variety.spec.options.sticky
    return not (varies or any(map(is_generated, variety.listed)))


def recorded_name(teacher: object, game: type[Game[Any]]) -> str:
    """As run.json has it: a name in lower case, or a whole path."""
    if not (isinstance(teacher, str | os.PathLike) and (name := os.fspath(teacher).strip())):
        raise InputError(f"teacher: expected an agent's name or a path, got {teacher!r:.60}")
    if names_code(name):
        return name
    if name.lower() in (AUTO, UNTAUGHT) or is_named(name, game):
        return name.lower()
    return str(path.resolve()) if (path := user_path(name)).exists() else name


def demonstrate(teacher: str, variety: Variety, most: int) -> list[Demonstration]:
    """Up to `most` wins by an agent, or from replays."""
    replayer, game, path = Replayer(variety), type(variety.root), user_path(teacher)
    if is_named(teacher, game) or not path.exists():
        has_replays = False
    else:
        has_replays = (
            not (path / DESCRIPTION).exists() if path.is_dir() else not factory_of(path, game)
        )
    found, size = [], 0.0
    with naming("teacher"):
        wins = (
            _from_replays(path, replayer) if has_replays else _from_agent(teacher, replayer, most)
        )
        for shown in islice(wins, most):
            found.append(shown)
            steps = len(shown.actions) * min(shown.frame_skip / variety.root.frame_skip, 1)
            if (size := size + steps * variety.root.observation_space.low.nbytes) > MOST_BYTES:
                break
    if not found:
        raise NoWinError(_why_none(teacher, variety.root, has_replays))
    return found


def _why_none(teacher: str, game: Game[Any], has_replays: bool) -> str:
    if has_replays:
        return f"teacher: no replay in {teacher} wins this run's level under its rules"
    if teacher != "planner":
        return (
            f"teacher: {teacher} won no episode, so it has nothing to show; try --teacher planner"
        )
    advice = "`grovegym solve` says what stands in the way"
    if game.frame_skip > 1 and not game.refuses_actions:
        advice += f", and if that wins, the level needs a --frame-skip below {game.frame_skip}"
    return f"teacher: the planner found no win; {advice}"


def _from_agent(teacher: str, replayer: Replayer, most: int) -> Iterator[Demonstration]:
    """One win on each fixed level. Where each episode is new, one try at each of many."""
    variety = replayer.variety
    env = replayer.env(variety.root.frame_skip)
    agent = load(teacher, env)
    generates, draws_rules = any(map(is_generated, variety.listed)), bool(variety.ranges.all)
    tries = TRIES if getattr(agent, "varies", False) else 1
    left = {stage: tries for stage in env.batch.variety.listed if not is_generated(stage)}
    new_episodes = (
        max(most, FEWEST_LEVELS) if generates else UNDER_DRAWN_RULES if draws_rules else 0
    )
    names = dict(zip(env.batch.variety.listed, variety.spec.level_names, strict=False))
    lost, has_won = [], False
    for seed in count():
        stage = _stage_drawn(env, seed)
        if not left and new_episodes <= 0:
            break
        if stage in left or (new_episodes > 0 and (draws_rules or is_generated(stage))):
            outcome = play_episode(env, agent, seed)
            is_won, new_episodes = outcome.status == "won", new_episodes - 1
            if stage in left:
                left[stage] -= 1
                if is_won or not left[stage]:
                    del left[stage]
                    lost += [] if is_won or stage not in names else [names[stage]]
            if is_won:
                has_won = True
                yield Demonstration(
                    seed=seed, frame_skip=env.game.frame_skip, actions=outcome.to_replay
                )
    if lost and has_won:
        _log.warning("%s won no episode on %s, and teaches only the rest.", teacher, _some(lost))


def _stage_drawn(env: GameEnv, seed: int) -> Stage:
    """Resets the env. In a list of levels, a level's id is its place."""
    place, variety = env.reset(seed=seed)[1]["level_id"], env.batch.variety
    return variety.listed[place if variety.spec.level_names else 0]


def _from_replays(path: Path, replayer: Replayer) -> Iterator[Demonstration]:
    """Those that win when their keys are pressed again in the run's env."""
    from grovegym.window.attempts import find_replays

    found, variety, used = find_replays(path), replayer.variety, set()
    env = replayer.env(variety.root.frame_skip)
    seeds: dict[Stage, int] = {}
    for seed in count():
        seeds.setdefault(_stage_drawn(env, seed), seed)
        if len(seeds) == len(variety.listed):
            break
    for name, replay in found.replays.items():
        if replay.result.get("status") == "won":
            for shown in filter(replayer.wins, _placed(replay, variety.root, seeds)):
                used.add(name)
                yield shown
                break
    others = [name for name in (*found.replays, *found.left_out) if name not in used]
    if others and used:
        _log.info("Left out, as no wins of this run's levels under its rules: %s.", _some(others))


def _placed(replay: Replay, root: Game[Any], seeds: dict[Stage, int]) -> Iterator[Demonstration]:
    """The replay on each of the run's levels that may be its own. `seeds` draw those levels."""
    if registry.find(replay.game).load().title != root.title:
        return
    env = replay.make_env()
    _, info = env.reset(seed=replay.seed)
    game, level = env.game, None
    if not {name for _, name in replay.actions} <= set(root.action_names) or not replay.actions:
        return
    if game.plays(LevelChoice()):
        level = {"id": info["level_id"]}
        level |= {"difficulty": info["difficulty"]} if info["difficulty"] else {}
    played = {"frame_skip": game.frame_skip, "actions": list(replay.action_numbers(root))}
    for stage, seed in seeds.items():
        if is_generated(stage) == bool(level) and (level or _is_same_level(stage.game, game)):
            yield Demonstration.checked({"seed": seed, "level": level, **played})


def _is_same_level(one: Game[Any], other: Game[Any]) -> bool:
    return dict(one.origin)["level"] == dict(other.origin)["level"]


def _some(names: list[Any]) -> str:
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(f"{name!s:.60}" for name in names[:MOST_NAMED]) + more
