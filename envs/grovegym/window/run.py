"""One episode of a player, stepped on demand and remembered."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Protocol

from numpy.typing import NDArray

from grovegym.engine.records import Bytes
from grovegym.env import GameEnv
from grovegym.replay import Replay

if TYPE_CHECKING:
    from grovegym.window.reloading import Reloading


class Player(Protocol):
    def reset(self) -> None: ...
    def act(self, observation: NDArray[Any]) -> int: ...


class ReplayPlayer:
    def __init__(self, replay: Replay, env: GameEnv) -> None:
        self._replay, self._game = replay, env.game
        self._actions: Iterator[int] = iter(())

    def reset(self) -> None:
        self._actions = self._replay.action_numbers(self._game)

    def act(self, observation: NDArray[Any]) -> int:
        return next(self._actions)


class Run:
    """With the same seed, it is the episode that an evaluation plays.

    With a `source`, each restart takes the env and the player from there.
    """

    def __init__(
        self,
        env: GameEnv,
        player: Player,
        name: str,
        seed: int,
        max_steps: int | None,
        source: "Reloading[tuple[GameEnv, Player]] | None" = None,
    ) -> None:
        self.env, self.name, self.seed = env, name, seed
        self._player, self._max_steps, self._source = player, max_steps, source
        self.restart()

    @property
    def complaint(self) -> str:
        """Why its files could not be read again."""
        return self._source.complaint if self._source else ""

    def intent(self) -> str:
        """What the player meant by its latest decision, if it can say."""
        say = getattr(self._player, "intent", None)
        return str(say()) if self.actions and callable(say) else ""

    def restart(self) -> None:
        if self._source:
            self._source.refresh()
            self.env, self._player = self._source.made
        self._next_observation, _ = self.env.reset(seed=self.seed)
        self._limit = self._max_steps or self.env.game.step_budget
        self._player.reset()
        self.observation = self._next_observation  # the one that led to the latest action
        self.actions: list[int] = []
        self.reward = self.total = 0.0
        self.refused, self._ended = 0, False

    @property
    def row(self) -> Bytes:
        return self.env.batch.row(0)

    @property
    def is_over(self) -> bool:
        return self._ended or len(self.actions) >= self._limit

    def step(self) -> int:
        """Returns the action that was carried out, which `sticky` may have changed."""
        self.observation = self._next_observation
        action = int(self._player.act(self.observation))
        self._next_observation, self.reward, terminated, truncated, info = self.env.step(action)
        self._ended = terminated or truncated
        self.refused += bool(info.get("refusal"))
        self.total += self.reward
        self.actions.append(action)
        return int(self.env.batch.episodes["action"][0])

    def finish(self) -> None:
        while not self.is_over:
            self.step()
