"""A resizable window, and the keys, mouse and gamepads as plain names."""

import os
import sys

from grovegym.engine.records import Bytes
from grovegym.errors import InputError
from grovegym.render.backend import pygame
from grovegym.render.controls import Input

FRAME_RATE = 60
DEAD_ZONE = 0.4  # of a stick's travel

_UNSEEN_DRIVERS = ("dummy", "offscreen")
_PAD_BUTTONS = dict(
    enumerate(f"pad {n}" for n in ("a", "b", "x", "y", "lb", "rb", "back", "start"))
)
_MOUSE_BUTTONS = {pygame.BUTTON_LEFT: "click", pygame.BUTTON_RIGHT: "right click"}
# By position, as in the originals, so that WASD and the digits work on any keyboard layout.
_BY_POSITION = {getattr(pygame, f"KSCAN_{name.upper()}"): name for name in "wasd0123456789"}


def require_display(advice: str) -> None:
    """With no display, SDL opens windows that nobody sees. SDL_VIDEODRIVER may ask for that."""
    if os.environ.get("SDL_VIDEODRIVER"):
        _start_display(advice)
        return
    has_server = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if not ((has_server or sys.platform != "linux") and _start_display(advice)):
        raise InputError(f"there is no display to open a window on; {advice}")


def _start_display(advice: str) -> bool:
    """True if its windows can be seen."""
    try:
        pygame.display.init()
    except pygame.error as error:
        raise InputError(f"cannot open a window ({error}); {advice}") from None
    return pygame.display.get_driver() not in _UNSEEN_DRIVERS


class Window:
    """It starts only pygame's display and joysticks, never its audio."""

    def __init__(self, title: str, size: tuple[int, int], scale: float = 1) -> None:
        self.visible = _start_display('use render_mode="rgb_array"')
        pygame.joystick.init()
        pygame.display.set_caption(title)
        pygame.display.set_mode([round(side * scale) for side in size], pygame.RESIZABLE)
        self.size = size
        self.held: set[str] = set()
        self._pads: dict[int, object] = {}  # a pad sends events only while it is held open
        self._clock = pygame.time.Clock()

    @property
    def is_open(self) -> bool:
        return pygame.display.get_init() and pygame.display.get_surface() is not None

    @property
    def scale(self) -> float:
        """Of the largest frame that fits."""
        width, height = pygame.display.get_window_size()
        return max(min(width / self.size[0], height / self.size[1]), 0.1)

    def show(self, picture: Bytes) -> None:
        screen = pygame.display.get_surface()
        assert screen is not None
        frame = pygame.image.frombuffer(picture.data, (picture.shape[1], picture.shape[0]), "RGB")
        if frame.get_size() != screen.get_size():
            screen.fill(0)
        screen.blit(frame, frame.get_rect(center=screen.get_rect().center))
        pygame.display.flip()

    def wait(self) -> float:
        """Sleeps until the next frame is due. Returns the seconds since the last, within reason."""
        return min(self._clock.tick(FRAME_RATE) / 1000, 0.25)

    def inputs(self) -> list[Input]:
        """The presses since the last call. It also brings `held` up to date."""
        found = []
        for event in pygame.event.get():
            for name, down in self._switches(event).items():
                if down and name not in self.held:
                    found.append(Input(name, *self._place(event)))
                self.held = self.held | {name} if down else self.held - {name}
            if event.type == pygame.MOUSEMOTION:
                found.append(Input("point", *self._place(event)))
            elif event.type == pygame.QUIT:
                found.append(Input("quit"))
            elif event.type == pygame.WINDOWFOCUSLOST:
                self.held.clear()
                found.append(Input("blur"))
            elif event.type == pygame.JOYDEVICEADDED:
                pad = pygame.joystick.Joystick(event.device_index)
                self._pads[pad.get_instance_id()] = pad
            elif event.type == pygame.JOYDEVICEREMOVED:
                self._pads.pop(event.instance_id, None)
                self.held = {name for name in self.held if not name.startswith("pad")}
        return found

    def close(self) -> None:
        pygame.display.quit()

    def _switches(self, event: pygame.event.Event) -> dict[str, bool]:
        """What an event says is down, and what up."""
        if event.type in (pygame.KEYDOWN, pygame.KEYUP):
            name = _BY_POSITION.get(getattr(event, "scancode", None)) or pygame.key.name(event.key)
            return {name: event.type == pygame.KEYDOWN}
        if event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            return {_MOUSE_BUTTONS.get(event.button, ""): event.type == pygame.MOUSEBUTTONDOWN}
        if event.type in (pygame.JOYBUTTONDOWN, pygame.JOYBUTTONUP):
            return {_PAD_BUTTONS.get(event.button, ""): event.type == pygame.JOYBUTTONDOWN}
        if event.type == pygame.JOYAXISMOTION and event.axis < 2:
            back, on = (("pad left", "pad right"), ("pad up", "pad down"))[event.axis]
            return {back: event.value < -DEAD_ZONE, on: event.value > DEAD_ZONE}
        if event.type == pygame.JOYHATMOTION:
            x, y = event.value
            return {"pad left": x < 0, "pad right": x > 0, "pad up": y > 0, "pad down": y < 0}
        return {}

    def _place(self, event: pygame.event.Event) -> tuple[float, float]:
        (x, y), (width, height) = getattr(event, "pos", (0, 0)), pygame.display.get_window_size()
        scale = self.scale
        return (x - width / 2) / scale + self.size[0] / 2, (y - height / 2) / scale + self.size[
            1
        ] / 2
