"""Asks an agent what it would do in states that somebody else played, as imitation needs."""

import os
from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import PLAYING
from grovegym.engine.records import Bytes
from grovegym.engine.snapshot import Snapshot
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.game import Game
from grovegym.levels.batch import VariedBatch
from grovegym_agents.catalog import factory_of, load, vector_form
from grovegym_agents.vector_agent import VectorAgent

# From an env's game and its row of memory, an action and a cost to go. None leaves it to the agent.
LabelState = Callable[[Game[Any], Bytes], tuple[int, float] | None]

# By an agent's factory, a class that takes the agent and the number of envs, and is a LabelState.
_BOTS = f"{__package__}.platformer.bots"
_LABELLING_FORMS = {f"{_BOTS}.graded:scripted": f"{_BOTS}.labelling:ChartLabels"}


class Labels(NamedTuple):
    """One item for each state.

    Attributes:
        actions: What the agent would do next. It is 0 where the episode has ended.
        costs: Its estimate of the steps to the goal. That is infinite where it knows no way,
            and NaN where it has no chart or the episode has ended.
    """

    actions: NDArray[np.int64]
    costs: NDArray[np.float64]


class Labeller:
    """Labels states with a bot's action and cost to go, whoever played them. It changes no env.

    Args:
        envs: One env, or a native vector env, Gymnasium's or Stable-Baselines3's.
        agent: Any name or file that `load` takes.
    """

    def __init__(self, envs: Any, agent: str | os.PathLike[str] = "scripted") -> None:
        batch = getattr(getattr(envs, "unwrapped", envs), "batch", None)
        if not isinstance(batch, VariedBatch):
            raise InputError(
                "a Labeller takes a grovegym env or its native vector env, "
                f"not a {type(envs).__name__}"
            )
        self._batch, self._name = batch, agent
        self._spare: VariedBatch | None = None  # holds snapshots
        self._players: dict[VariedBatch, VectorAgent] = {}
        bot = load(agent, GameEnv(batch.variety))
        form = _LABELLING_FORMS.get(factory_of(agent, type(batch.game)) or "")
        self._label_state: LabelState | None = resolve_name(form)(bot, batch.size) if form else None

    def label(self, states: Sequence[Snapshot] | None = None) -> Labels:
        """Of any number of snapshots from `get_state`. Default: the envs' present states."""
        if isinstance(states, Snapshot):
            states = [states]
        if states is not None and not len(states):
            return Labels(np.zeros(0, np.int64), np.zeros(0))
        batch = self._batch if states is None else self._holding(states)
        batch.require_started()
        labels = Labels(np.zeros(batch.size, np.int64), np.full(batch.size, np.nan))
        unlabelled = ~batch.finished & (batch.episodes["status"] == PLAYING)
        for slot in np.flatnonzero(unlabelled).tolist():
            if self._label_state and (
                label := self._label_state(batch.game_of(slot), batch.row(slot))
            ):
                labels.actions[slot], labels.costs[slot] = label
                unlabelled[slot] = False
        if unlabelled.any():
            if batch not in self._players:
                self._players[batch] = vector_form(self._name, batch)
            if states is not None:
                self._players[batch].reset()
            actions = self._players[batch].act(batch.observe(), unlabelled)
            labels.actions[unlabelled] = actions[unlabelled]
        return labels

    def _holding(self, states: Sequence[Snapshot]) -> VariedBatch:
        if self._spare is None or self._spare.size != len(states):
            if self._spare:
                self._players.pop(self._spare, None)
            self._spare = VariedBatch(self._batch.variety, len(states))
        self._spare.set_states(states)
        return self._spare
