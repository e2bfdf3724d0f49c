"""A saved policy: weights in safetensors, and JSON that says what they are for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from grovegym.engine.loops import Flags
from grovegym.errors import InputError
from grovegym.game import Game
from grovegym_agents.learning.blas import one_blas_thread
from grovegym_agents.learning.board import BoardLayout
from grovegym_agents.learning.documents import Document, read_tensors
from grovegym_agents.learning.layers import Floats, Recurrent, Stack, Weights

DESCRIPTION, BEST, LAST = "policy.json", "best.safetensors", "last.safetensors"

Network = Stack | BoardLayout | Recurrent
Slots = NDArray[Any] | slice  # some envs of a batch, by index or by flag
_ALL = slice(None)


class Description(Document):
    game: str = Field(description="The game's title.")
    frame_skip: int = Field(ge=1)
    temperature: float = Field(ge=0, description="0 always takes the best action; 1 is training's.")
    observation_shape: tuple[int, ...]
    network: Network
    actions: list[str]

    @classmethod
    def of(cls, game: Game[Any], network: Network, temperature: float = 0) -> Self:
        return cls(
            game=game.title,
            frame_skip=game.frame_skip,
            temperature=temperature,
            observation_shape=game.observation_space.shape,
            network=network,
            actions=game.action_names,
        )

    def difference_from(self, game: Game[Any]) -> str | None:
        """Why the policy cannot read this game's observations or give its actions."""
        if self.game not in (game.title, *game.relatives):
            return f"it plays {self.game}, not {game.title}"
        if self.actions != game.action_names:
            ours, theirs = set(self.actions), set(game.action_names)
            detail = "they are in another order"
            if missing := [name for name in game.action_names if name not in ours]:
                detail = f"it lacks {missing[0]!r}"
            elif extra := [name for name in self.actions if name not in theirs]:
                detail = f"the env lacks {extra[0]!r}"
            if isinstance(self.network, BoardLayout):
                detail += f"; it plays a board of {self.network.width} × {self.network.height}"
            return f"it has {len(self.actions)} actions and the env {game.action_count}: {detail}"
        return observation_difference(self.observation_shape, game)


def observation_difference(shape: tuple[int, ...], game: Game[Any]) -> str | None:
    def in_words(shape: tuple[int, ...]) -> str:
        return f"{'×'.join(map(str, shape))} {'pixels' if len(shape) == 3 else 'features'}"

    given = game.observation_space.shape
    if shape == given:
        return None
    advice = "" if len(shape) == len(given) else "; change obs_type (--obs-type)"
    return f"it takes {in_words(shape)}, and the env gives {in_words(given)}{advice}"


@dataclass(frozen=True)
class Policy:
    description: Description
    weights: Weights

    def initial_states(self, count: int) -> Floats:
        """For each env, a recurrent network's state at an episode's start. Others have none."""
        network = self.description.network
        shape = network.state_shape if isinstance(network, Recurrent) else (0,)
        return np.zeros((count, *shape), np.float32)

    def logits(
        self, observations: NDArray[Any], states: Floats | None = None, slots: Slots = _ALL
    ) -> Floats:
        """A recurrent network also advances `states[slots]`, the rows of those observations."""
        network = self.description.network
        with one_blas_thread():
            if not isinstance(network, Recurrent):
                return network.logits(self.weights, observations)
            assert states is not None
            logits, states[slots] = network.step(self.weights, observations, states[slots])
        return logits

    def choose(
        self,
        observations: NDArray[Any],
        masks: Flags | None,
        random: np.random.Generator,
        states: Floats | None = None,
        slots: Slots = _ALL,
    ) -> NDArray[np.int64]:
        """An allowed action for each observation. `states` and `slots` are those of `logits`.

        A policy that always takes its best action can stand at a wall for ever, as nothing that
        it sees changes. A little temperature frees it.
        """
        logits: NDArray[Any] = self.logits(observations, states, slots)
        if temperature := self.description.temperature:
            logits = logits + temperature * random.gumbel(size=logits.shape)  # a softmax draw
        if masks is not None:
            logits = np.where(masks, logits, -np.inf)
        return np.asarray(logits.argmax(axis=1))

    def check_fit(self, game: Game[Any], source: Path) -> None:
        if difference := self.description.difference_from(game):
            raise misfit(source, difference)
        if not all(np.isfinite(tensor).all() for tensor in self.weights.values()):
            raise InputError(f"{source}: some weights are not finite; the training diverged")
        blank = np.zeros((1, *game.observation_space.shape), game.observation_space.dtype)
        try:
            shape = self.logits(blank, self.initial_states(1)).shape
        except KeyError as error:
            raise InputError(f"{source}: the weights lack {error}") from None
        except (ValueError, IndexError):
            shape = ()
        if shape != (1, game.action_count):
            raise InputError(f"{source}: the weights' shapes do not match the network described")


def misfit(source: Path, difference: str) -> InputError:
    return InputError(f"{source}: this policy does not fit the env: {difference}")


def read_policy(path: Path) -> Policy:
    """From a run folder, which gives its best weights, or from a weights file in one."""
    folder, weights = (path, path / BEST) if path.is_dir() else (path.parent, path)
    if path.exists() and not (folder / DESCRIPTION).exists():
        raise InputError(f"{folder}: not a run folder, as it has no {DESCRIPTION}")
    if path.is_dir() and not weights.exists():
        raise InputError(f"{path}: no policy yet; the run has not reached its first checkpoint")
    tensors = read_tensors(weights)
    return Policy(Description.read(folder / DESCRIPTION), tensors)
