"""The episodes behind a page's "replay" links, played again for its viewer."""

import logging
import tempfile
from pathlib import Path
from typing import NamedTuple

from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.replay import Replay
from grovegym.web.viewer import Viewer
from grovegym_agents.agent import Agent
from grovegym_agents.balance.result import BotGame, Shown, Spot
from grovegym_agents.catalog import load
from grovegym_agents.evaluation import play_episode
from grovegym_agents.players.graded import GradedPlayer


class _Played(NamedTuple):
    env: GameEnv
    seed: int
    actions: list[int]
    player: str


class Clips:
    """An episode that cannot be played in the page is left as its command."""

    def __init__(self) -> None:
        self.viewer = Viewer()
        self._clips: dict[tuple[str, str | None], tuple[int, _Played] | None] = {}
        self._envs: dict[str, GameEnv] = {}  # by a setup's identity
        self._agents: dict[tuple[str, str], Agent] = {}  # by that and a name
        self._has_no_viewer = False

    def index_of(self, command: str | None) -> int | None:
        clip = self._clip(command)
        return clip[0] if clip else None

    def step_of(self, spot: Spot) -> int | None:
        if not (spot.find_step and (clip := self._clip(spot.replay))):
            return None
        env, seed, actions, _ = clip[1]
        env.reset(seed=seed)
        return spot.find_step(env, actions)

    def _clip(self, command: str | None) -> tuple[int, _Played] | None:
        if self._has_no_viewer or not isinstance(command, Shown):
            return None
        episode = command.episode
        key = command, episode.text if isinstance(episode, BotGame) else None
        if key not in self._clips:
            self._clips[key] = self._add(episode)
        return self._clips[key]

    def _add(self, episode: BotGame | Replay) -> tuple[int, _Played] | None:
        try:
            played = self._play(episode)
        except InputError:  # the agent's file is no longer there
            return None
        try:
            return self.viewer.add(*played), played
        except InputError as error:
            self._has_no_viewer = True
            if played.env.game.drawing:
                logging.getLogger("grovegym").warning("Replays are given as commands: %s", error)
            return None

    def _play(self, episode: BotGame | Replay) -> _Played:
        if isinstance(episode, Replay):
            env = episode.make_env()
            return _Played(env, episode.seed, [*episode.action_numbers(env.game)], episode.player)
        setup, name, seed, text = episode
        if setup.identity not in self._envs:
            self._envs[setup.identity] = setup.make_env()
        env = self._envs[setup.identity]
        if text is not None:
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, name).write_text(text, "utf-8")
                agent = load(Path(folder, name), env)
        else:
            if (setup.identity, name) not in self._agents:
                self._agents[setup.identity, name] = load(name, env)
            agent = self._agents[setup.identity, name]
        if isinstance(agent, GradedPlayer):  # its plan ends where it gives up, as in the lab
            env.reset(seed=seed)
            return _Played(env, seed, agent.plan(env.game.step_budget), name)
        return _Played(env, seed, play_episode(env, agent, seed).to_replay, name)
