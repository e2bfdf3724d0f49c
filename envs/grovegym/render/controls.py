"""How a person's keys, mouse and gamepad become actions."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from typing import Generic, NamedTuple

from grovegym.engine.records import fill
from grovegym.engine.world import World
from grovegym.render.hud import NO_ACTION, POINTER, Button, Hud, Readout, literal
from grovegym.render.panels import Panels

# The keys that mean the same in every game, in the window and on the page.
SESSION_KEYS = {
    "start": ("return", "enter", "space", "click", "pad a", "pad start", "p"),
    "pause": ("p", "escape", "pad start", "blur"),
    "restart": ("r", "pad y"),
    "levels": ("l", "pad back"),
    "mute": ("m",),
    "choose": ("return", "enter", "space", "pad a"),  # in the level select
    "back": ("escape", "l", "pad back", "pad b"),
}
SESSION_HELP = "P pause · R restart · L levels · M mute"
ARROWS = {
    way: (way, letter, f"pad {way}")
    for way, letter in (("left", "a"), ("right", "d"), ("up", "w"), ("down", "s"))
}
ARROW_SIGNS = {"left": "◀", "right": "▶", "up": "▲", "down": "▼"}

_IDLE_NAMES = ("none", "noop", "no-op", "nothing", "idle", "stay", "wait", "stop", "still")
_ACTION_KEYS = (("space", "z", "pad a"), ("x", "pad b"), ("c", "pad x"))
_MOST_HELD = 30  # buttons, since each is a bit


class Input(NamedTuple):
    """A key's name from pygame, or: click, right click, point, pad a, pad left, blur, quit."""

    name: str
    x: float = 0  # the mouse, in the units of the frame
    y: float = 0


class Controls(ABC, Generic[World]):
    """A game may subclass this for the window. The web page uses only its declaration."""

    instructions: tuple[str, ...] = ()  # for the title screen
    start_keys: tuple[str, ...] = ("return", "enter", "space", "click", "pad a")

    @abstractmethod
    def handle(self, given: Input, world: World) -> None:
        """Takes in a press or a move of the mouse."""

    @abstractmethod
    def action(self, held: set[str], world: World) -> int:
        """The next step's action, or NO_ACTION to wait. `held` names the keys that are down."""


class DeclaredControls(Controls[World]):
    def __init__(self, readout: Readout, panels: Panels) -> None:
        self._readout, self._hud, self._panels = readout, readout.hud, panels
        self.instructions = (*self._hud.instructions, *self._hud.keys_help)
        self.start_keys = start_keys(self._hud)
        fill(readout.figures, **self._hud.start_of_play)
        self._commands: deque[int] = deque()
        self._tapped: set[str] = set()  # a key may be up again before the next step

    def handle(self, given: Input, world: World) -> None:
        readout, name = self._readout, given.name
        self._tapped.add(name)
        readout.call("read", world)
        button = self._panels.click(given.x, given.y) if name == "click" else None
        keyed = (each for each in self._hud.buttons if name in each.keys and not each.holds)
        if button := button or next(iter(readout.offered(keyed)), None):
            readout.call("press", world, pressed=button.code)
        elif name in POINTER and self._hud.grid:
            x, y = self._panels.cell_at(given.x, given.y)
            readout.call("press", world, pressed=POINTER[name], x=x, y=y)
        else:
            return
        if readout.figures.action != NO_ACTION:
            self._commands.append(int(readout.figures.action))

    def action(self, held: set[str], world: World) -> int:
        if self._commands:
            return self._commands.popleft()
        keys, self._tapped, chords = held | self._tapped, set(), self._hud.chords
        bits = sum({button.holds for button in self._hud.buttons if keys.intersection(button.keys)})
        best = max((each for each in chords if each & bits == each), key=int.bit_count, default=-1)
        self._readout.call("steer", world, held=bits, action=chords.get(best, NO_ACTION))
        return int(self._readout.figures.action)


def start_keys(hud: Hud) -> tuple[str, ...]:
    """A game also starts with the keys of its right thumb, such as those that jump."""
    own = (key for button in hud.buttons if button.place == "right thumb" for key in button.keys)
    return *SESSION_KEYS["start"], *own


def keys_by_name(actions: Sequence[str]) -> Hud:
    """Controls for a game that declares none. Without an action such as "none", it takes turns."""
    idle = next((n for n, name in enumerate(actions) if name.lower() in _IDLE_NAMES), None)
    singles = [
        name
        for number, name in enumerate(actions)
        if number != idle and not ("+" in name and set(name.split("+")) <= set(actions))
    ]
    is_held = idle is not None and len(singles) <= _MOST_HELD
    bits = {name: 1 << place for place, name in enumerate(singles)} if is_held else {}
    others = [name for name in singles if name.lower() not in ARROWS]
    is_few = len(others) <= len(_ACTION_KEYS)
    keys = dict(zip(others, _ACTION_KEYS if is_few else zip("123456789"), strict=False))
    buttons = []
    for name in singles:
        way, code, bit = name.lower(), actions.index(name), bits.get(name, 0)
        if way in ARROWS:
            buttons.append(Button("left thumb", ARROW_SIGNS[way], ARROWS[way], code, bit))
        else:
            button = Button("shop", literal(name), keys.get(name, ()), code, bit)
            buttons.append(button._replace(place="right thumb") if is_few else button)
    chords = {} if idle is None else {0: idle}
    for number, name in enumerate(actions if is_held else ()):
        if number != idle:
            chords[bits.get(name) or sum(bits.get(part, 0) for part in name.split("+"))] = number
    words = ["Arrows or WASD move"] if len(others) < len(singles) else []
    words += [f"{own[0].capitalize()} {name}" for name, own in keys.items()]
    return Hud(buttons=buttons, chords=chords, keys_help=(" · ".join(words),))
