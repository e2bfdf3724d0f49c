"""How a person's keys, mouse and gamepad become actions. A playable game subclasses this."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic

from grovegym.engine.world import World
from grovegym.render.window import Input


class Controls(ABC, Generic[World]):
    instructions: tuple[str, ...] = ()  # for the title screen
    start_keys: ClassVar[tuple[str, ...]] = ("return", "enter", "space", "click", "pad a")

    @abstractmethod
    def handle(self, given: Input, world: World) -> None:
        """Takes in a press or a move of the mouse."""

    @abstractmethod
    def action(self, held: set[str], world: World) -> int:
        """The action for the next step. `held` names the keys that are down."""
