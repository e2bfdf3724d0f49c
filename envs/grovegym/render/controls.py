"""How a person's keys, mouse and gamepad become actions. A playable game subclasses this."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, NamedTuple

from grovegym.engine.world import World


class Input(NamedTuple):
    """A key's name from pygame, or: click, right click, point, pad a, pad left, blur, quit."""

    name: str
    x: float = 0  # the mouse, in the units of the frame
    y: float = 0


class Controls(ABC, Generic[World]):
    instructions: tuple[str, ...] = ()  # for the title screen
    start_keys: ClassVar[tuple[str, ...]] = ("return", "enter", "space", "click", "pad a")

    @abstractmethod
    def handle(self, given: Input, world: World) -> None:
        """Takes in a press or a move of the mouse."""

    @abstractmethod
    def action(self, held: set[str], world: World) -> int:
        """The action for the next step. `held` names the keys that are down."""
